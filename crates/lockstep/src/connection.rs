//! kubectl's flags for choosing a cluster and an identity.

use std::path::PathBuf;

use anyhow::Context;
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

const USE_A_PROXY: &str = "or run `kubectl proxy`, and use a kubeconfig whose server is http://127.0.0.1:8001";

/// What kubectl can use and the client library cannot: words of the library's error, and how to get on.
const SHORTFALLS: [(&[&str], &str); 4] = [
    (&["UnsupportedCertVersion"], "Lockstep cannot use an X.509 v1 certificate; have it issued again as v3"),
    (
        &["failed to parse private key", "UnsupportedSignatureAlgorithm", "HandshakeFailure"],
        "Lockstep can use RSA, P-256, P-384 and Ed25519 keys, but not P-521; have the certificate issued again for one",
    ),
    (&["invalid bearer token"], "a token must not end in a line break; remove that from the tokenFile"),
    (
        &["NO_PROXY"],
        "NO_PROXY may hold only hosts, addresses and ranges; remove any comma that is doubled or at an end",
    ),
];

/// Adds how to get on to an error that kubectl would not have met.
pub fn with_advice(error: anyhow::Error) -> anyhow::Error {
    let text = format!("{error:#}");
    match SHORTFALLS.iter().find(|(signs, _)| signs.iter().any(|sign| text.contains(sign))) {
        Some((_, advice)) => anyhow::anyhow!("{text}. {advice}, {USE_A_PROXY}"),
        None => error,
    }
}

/// The client library would panic on a server with no scheme, and take an empty namespace for all of them.
pub fn checked(mut config: Config) -> anyhow::Result<Config> {
    let server = &config.cluster_url;
    anyhow::ensure!(
        matches!(server.scheme_str(), Some("https" | "http")),
        "the kubeconfig's server {server} must start with https:// or http://"
    );
    if config.default_namespace.is_empty() {
        "default".clone_into(&mut config.default_namespace);
    }
    Ok(config)
}

/// Which cluster to talk to, and as whom.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// The kubeconfig file [default: those in $KUBECONFIG, or ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The user to impersonate
    #[arg(long = "as", value_name = "USER")]
    as_user: Option<String>,
    /// A group to impersonate; may be repeated
    #[arg(long = "as-group", value_name = "GROUP", requires = "as_user")]
    as_groups: Vec<String>,
}

impl Connection {
    /// Reads the client's settings. Nothing is sent to the cluster yet.
    pub async fn config(&self) -> anyhow::Result<Config> {
        let mut config = match self.kubeconfig()? {
            Some(kubeconfig) => self.choose_context(kubeconfig).await?,
            None => Config::incluster().ok().context(
                "no cluster is configured: pass --kubeconfig, set KUBECONFIG or run in a pod with a service account",
            )?,
        };
        if let Some(user) = &self.as_user {
            config.auth_info.impersonate = Some(user.clone());
            config.auth_info.impersonate_groups = Some(self.as_groups.clone());
        }
        checked(config)
    }

    /// The kubeconfig, or `None` if none was asked for and the usual file does not exist.
    fn kubeconfig(&self) -> anyhow::Result<Option<Kubeconfig>> {
        let listed = std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty());
        let paths: Vec<PathBuf> = match (&self.kubeconfig, &listed) {
            (Some(path), _) => vec![path.clone()],
            // Like kubectl, pass over listed files that do not exist.
            (None, Some(list)) => std::env::split_paths(list).filter(|path| path.exists()).collect(),
            (None, None) => {
                std::env::home_dir().map(|home| home.join(".kube/config")).into_iter().filter(|p| p.exists()).collect()
            }
        };
        if paths.is_empty() {
            if let Some(list) = listed {
                anyhow::bail!("no file in KUBECONFIG ({}) exists", list.display());
            }
            anyhow::ensure!(self.context.is_none(), "--context needs a kubeconfig, and none was found");
            return Ok(None);
        }
        let mut merged = Kubeconfig::default();
        for path in paths {
            // Only the first line: the rest of a parse error quotes the file, credentials included.
            merged = Kubeconfig::read_from(&path).and_then(|next| merged.merge(next)).map_err(|error| {
                let error = error.to_string();
                anyhow::anyhow!("cannot use {}: {}", path.display(), error.lines().next().unwrap_or_default())
            })?;
            // kubectl writes an empty one into a new file, and it must not hide that of the next.
            merged.current_context.take_if(|name| name.is_empty());
        }
        Ok(Some(merged))
    }

    async fn choose_context(&self, kubeconfig: Kubeconfig) -> anyhow::Result<Config> {
        let known: Vec<&str> = kubeconfig.contexts.iter().map(|context| context.name.as_str()).collect();
        let choices = if known.is_empty() { "it has none".to_owned() } else { format!("it has {}", known.join(", ")) };
        let name = (self.context.as_deref().filter(|name| !name.is_empty()).or(kubeconfig.current_context.as_deref()))
            .with_context(|| format!("the kubeconfig has no current context: pass --context ({choices})"))?;
        anyhow::ensure!(known.contains(&name), "the kubeconfig has no context {name:?} ({choices})");
        let name = name.to_owned();
        let options = KubeConfigOptions { context: Some(name.clone()), ..KubeConfigOptions::default() };
        Config::from_custom_kubeconfig(kubeconfig, &options).await.map_err(|error| {
            let is_url = matches!(error, KubeconfigError::ParseClusterUrl(_));
            let hint = if is_url { "; its server must be a URL that starts with https://" } else { "" };
            anyhow::anyhow!("cannot use the kubeconfig context {name:?}: {error}{hint}")
        })
    }
}
