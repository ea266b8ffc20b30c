//! Puts a certificate into service.

use super::pair::Pair;
use crate::context::Context;

pub fn serve(context: &Context, pair: &Pair) {
    if context.trust.serving.replace(&pair.certified) {
        context.metrics.set_certificate_expiry(pair.not_after);
        tracing::info!(expires = %pair.not_after, "certificate loaded");
    }
}
