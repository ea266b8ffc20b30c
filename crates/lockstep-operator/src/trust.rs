//! The certificate that is served, and the CA bundle that the webhook configurations publish.

use std::sync::Arc;
use std::time::Duration;

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio::sync::watch;
use tokio::time::Instant;

/// A dry run shows that one API server trusts a bundle. The others get this long to follow.
pub const SETTLING: Duration = Duration::from_secs(5);

/// The certificate that this replica serves.
#[derive(Debug, Default)]
pub struct Serving(watch::Sender<Option<Arc<CertifiedKey>>>);

impl Serving {
    pub fn is_loaded(&self) -> bool {
        self.0.borrow().is_some()
    }

    /// Serves this certificate from now on, and says whether it is a new one.
    pub fn replace(&self, key: &Arc<CertifiedKey>) -> bool {
        let is_new = self.0.borrow().as_ref().is_none_or(|served| served.cert != key.cert);
        if is_new {
            self.0.send_replace(Some(key.clone()));
        }
        is_new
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

    pub fn has_settled(&self, bundle: &str) -> bool {
        self.in_force.borrow().as_ref().is_some_and(|(known, since)| known == bundle && since.elapsed() >= SETTLING)
    }

    pub fn publish(&self, bundle: &str) {
        if self.bundle.borrow().as_deref() != Some(bundle) {
            self.bundle.send_replace(Some(bundle.to_owned()));
        }
    }
}
