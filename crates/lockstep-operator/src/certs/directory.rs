//! Certificates that something else, such as cert-manager, keeps in a folder.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use kube::Api;
use tokio::time::{Instant, sleep};

use super::pair::{self, CertificateError, Pair};
use super::serve::serve;
use crate::client::call;
use crate::context::Context;
use crate::metrics::Reconciler;
use crate::registration::OWN_CONFIGURATION;
use crate::trust::SETTLING;

/// Polled, because a mounted Secret changes by a swap of links that file watches miss.
const READ_EVERY: Duration = Duration::from_secs(1);
/// How long a replaced CA stays published. Each kubelet updates its pod's files in its own time.
const OVERLAP: Duration = Duration::from_mins(10);

#[derive(Clone)]
struct Files {
    ca: String,
    pair: Pair,
}

impl Files {
    fn read(directory: &Path) -> Result<Self, CertificateError> {
        let text = |name| {
            let path = directory.join(name);
            std::fs::read_to_string(&path).map_err(|reason| CertificateError::File { path, reason })
        };
        let pair = Pair::read(text("tls.crt")?, text("tls.key")?)?;
        let ca = text("ca.crt")?;
        pair::certificates(&ca).ok_or(CertificateError::Certificate("ca.crt"))?;
        Ok(Self { ca, pair })
    }
}

pub struct Directory {
    path: PathBuf,
    first: Files,
}

impl Directory {
    pub fn open(path: PathBuf, context: &Context) -> Result<Self, CertificateError> {
        let first = Files::read(&path)?;
        context.trust.publish(&first.ca);
        serve(context, &first.pair);
        Ok(Self { path, first })
    }

    pub async fn maintain(&self, context: &Context) -> Infallible {
        let mut served = self.first.clone();
        let mut retired: Option<(String, Instant)> = None;
        let mut last_error = None;
        loop {
            sleep(READ_EVERY).await;
            context.metrics.ran(Reconciler::Certificates);
            let files = match Files::read(&self.path) {
                Ok(files) => files,
                Err(error) => {
                    context.metrics.failed(Reconciler::Certificates);
                    if last_error.replace(error.to_string()) != last_error {
                        tracing::warn!("keeping the last good certificate from --cert-dir: {error}");
                    }
                    continue;
                }
            };
            last_error = None;

            let now = Timestamp::now();
            if files.ca != served.ca {
                context.trust.publish(&pair::join(&served.ca, &files.ca));
                if now < served.pair.not_after {
                    if !is_published(context, &files.ca).await {
                        continue;
                    }
                    sleep(SETTLING).await;
                }
                retired = Some((served.ca, Instant::now()));
            } else if served.pair.is_trusted(&served.ca, now) && !files.pair.is_trusted(&files.ca, now) {
                // The files are changing one by one, and `ca.crt` is still to come.
                continue;
            }
            retired.take_if(|(_, since)| since.elapsed() >= OVERLAP);
            let bundle = retired.as_ref().map_or_else(|| files.ca.clone(), |(old, _)| pair::join(old, &files.ca));
            context.trust.publish(&bundle);
            serve(context, &files.pair);
            served = files;
        }
    }
}

/// Whether the leader, which may be another replica, has published this CA. It writes its own configuration last.
async fn is_published(context: &Context, ca: &str) -> bool {
    let api = Api::<ValidatingWebhookConfiguration>::all(context.client.clone());
    let Ok(configuration) = call(api.get(OWN_CONFIGURATION)).await else { return false };
    let mut bundles = configuration.webhooks.iter().flatten().filter_map(|hook| hook.client_config.ca_bundle.as_ref());
    bundles.any(|bundle| String::from_utf8_lossy(&bundle.0).contains(ca))
}
