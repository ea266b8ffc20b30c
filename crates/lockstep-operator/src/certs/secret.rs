//! The Secret through which the replicas share their certificate.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::api::{ApiResource, PostParams};
use kube::{Api, ResourceExt};
use tokio::sync::watch;
use tracing::Instrument;

use super::pair::Pair;
use super::rotation::{self, Keys, Situation};
use super::serve::serve;
use crate::client::mirror::{self, Mirror};
use crate::client::{Raw, call, managed};
use crate::context::Context;
use crate::metrics::Reconciler;

const NAME: &str = "lockstep-webhook-tls";
/// Asks for a new CA and certificate, whatever its value.
const ROTATE: &str = "lockstep.dev/rotate";
const ROTATED_AT: &str = "lockstep.dev/rotated-at";
const CHECK_EVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct SharedSecret {
    stored: Mirror<Secret>,
    served: watch::Sender<Option<Keys>>,
}

impl SharedSecret {
    pub async fn maintain(&self, context: &Context) -> Infallible {
        let resource = ApiResource::erase::<Secret>(&());
        let api = Api::<Raw>::namespaced_with(context.client.clone(), &context.endpoint.namespace, &resource);
        let config = mirror::watch_config().fields(&format!("metadata.name={NAME}"));
        mirror::maintain(&self.stored, api, config, &context.metrics, |raw, _| {
            let secret = raw.parse().ok()?;
            // Whatever else is stored, the last good certificate stays in service.
            if let Some(keys) = decode(&secret).filter(|keys| keys.serving.is_trusted(&keys.bundle, Timestamp::now())) {
                context.trust.publish(&keys.bundle);
                serve(context, &keys.serving);
                self.served.send_replace(Some(keys));
            }
            Some(secret)
        })
        .await
    }

    pub async fn renew(&self, context: &Context) -> Infallible {
        mirror::filled(&self.stored).await;
        let mut changes = self.stored.subscribe();
        loop {
            let secret = changes.borrow_and_update().as_ref().and_then(|all| all.get(NAME)).cloned();
            let span = context.metrics.pass(Reconciler::Certificates);
            if let Err(error) = self.advance(context, secret).instrument(span.clone()).await {
                context.metrics.failed(Reconciler::Certificates);
                tracing::warn!(parent: &span, "cannot update the Secret {NAME}: {error}");
            }
            let _ = tokio::time::timeout(CHECK_EVERY, changes.changed()).await;
        }
    }

    async fn advance(&self, context: &Context, secret: Option<Secret>) -> Result<(), Box<dyn std::error::Error>> {
        let stored = secret.as_ref().and_then(decode);
        let step = rotation::step(Situation {
            stored: stored.as_ref(),
            served: self.served.borrow().as_ref(),
            settled: stored.as_ref().is_some_and(|keys| context.trust.has_settled(&keys.bundle)),
            host: &context.endpoint.host(),
            now: Timestamp::now(),
        })?;
        let Some((keys, why)) = step else { return Ok(()) };

        let api = Api::<Secret>::namespaced(context.client.clone(), &context.endpoint.namespace);
        let params = PostParams::default();
        let written = if let Some(secret) = secret {
            call(api.replace(NAME, &params, &encode(keys, secret))).await
        } else {
            let type_ = Some("kubernetes.io/tls".to_owned());
            call(api.create(&params, &encode(keys, Secret { metadata: managed(NAME), type_, ..<_>::default() }))).await
        };
        match written {
            Ok(_) => tracing::info!("{why}"),
            Err(error) if error.is_stale() => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}

fn decode(secret: &Secret) -> Option<Keys> {
    let text = |key: &str| String::from_utf8(secret.data.as_ref()?.get(key)?.0.clone()).ok();
    let pair = |cert, key| Pair::read(text(cert)?, text(key)?).ok();
    Some(Keys {
        bundle: text("ca.crt")?,
        serving: pair("tls.crt", "tls.key")?,
        next: pair("next.crt", "next.key"),
        rotated_at: secret.annotations().get(ROTATED_AT).and_then(|at| at.parse().ok()),
        requested: secret.annotations().contains_key(ROTATE),
    })
}

fn encode(keys: Keys, mut secret: Secret) -> Secret {
    let mut files = vec![("ca.crt", keys.bundle), ("tls.crt", keys.serving.cert), ("tls.key", keys.serving.key)];
    files.extend(keys.next.into_iter().flat_map(|next| [("next.crt", next.cert), ("next.key", next.key)]));
    let files = files.into_iter().map(|(name, text)| (name.to_owned(), ByteString(text.into_bytes())));
    secret.data = Some(files.collect::<BTreeMap<_, _>>());

    let annotations = secret.annotations_mut();
    annotations.retain(|key, _| key != ROTATED_AT && (key != ROTATE || keys.requested));
    annotations.extend(keys.rotated_at.map(|at| (ROTATED_AT.to_owned(), format!("{at:.0}"))));
    secret
}
