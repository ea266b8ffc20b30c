//! The serving certificate, and the CA bundle that the webhook configurations publish.

mod directory;
mod pair;
mod rotation;
mod secret;

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio::sync::watch;
use tokio::time::Instant;

pub use pair::CertificateError;

use crate::operator::Context;
use directory::Directory;
use pair::Pair;
use secret::SharedSecret;

/// A dry run shows that one API server trusts a bundle. The others get this long to follow.
const SETTLING: Duration = Duration::from_secs(5);

/// The certificate that this replica serves.
#[derive(Debug, Default)]
pub struct Serving(watch::Sender<Option<Arc<CertifiedKey>>>);

impl Serving {
    pub fn is_loaded(&self) -> bool {
        self.0.borrow().is_some()
    }
}

impl ResolvesServerCert for Serving {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.0.borrow().clone()
    }
}

/// Where certificates and registration meet.
#[derive(Default)]
pub struct Trust {
    pub serving: Arc<Serving>,
    /// The CA bundle to publish.
    pub bundle: watch::Sender<Option<String>>,
    /// The bundle that every configuration is known to have in force, and since when.
    in_force: watch::Sender<Option<(String, Instant)>>,
}

impl Trust {
    pub fn set_in_force(&self, bundle: Option<&str>) {
        if self.in_force.borrow().as_ref().map(|(known, _)| known.as_str()) != bundle {
            self.in_force.send_replace(bundle.map(|bundle| (bundle.to_owned(), Instant::now())));
        }
    }

    fn has_settled(&self, bundle: &str) -> bool {
        self.in_force.borrow().as_ref().is_some_and(|(known, since)| known == bundle && since.elapsed() >= SETTLING)
    }

    fn publish(&self, bundle: &str) {
        if self.bundle.borrow().as_deref() != Some(bundle) {
            self.bundle.send_replace(Some(bundle.to_owned()));
        }
    }
}

fn serve(context: &Context, pair: &Pair) {
    let serving = &context.trust.serving.0;
    if serving.borrow().as_ref().is_none_or(|key| key.cert != pair.certified.cert) {
        serving.send_replace(Some(pair.certified.clone()));
        context.metrics.set_certificate_expiry(pair.not_after);
        tracing::info!(expires = %pair.not_after, "certificate loaded");
    }
}

/// Where the certificates come from.
pub enum Source {
    Secret(Box<SharedSecret>),
    Directory(Box<Directory>),
}

impl Source {
    pub fn open(directory: Option<PathBuf>, context: &Context) -> Result<Self, CertificateError> {
        Ok(match directory {
            Some(path) => Self::Directory(Box::new(Directory::open(path, context)?)),
            None => Self::Secret(Box::default()),
        })
    }

    /// Every replica's part: serves what the source has.
    pub async fn maintain(&self, context: &Context) -> Infallible {
        match self {
            Self::Secret(secret) => secret.maintain(context).await,
            Self::Directory(directory) => directory.maintain(context).await,
        }
    }

    /// The leader's part: issues, renews and heals.
    pub async fn renew(&self, context: &Context) -> Infallible {
        match self {
            Self::Secret(secret) => secret.renew(context).await,
            Self::Directory(_) => std::future::pending().await,
        }
    }
}
