//! kubectl's flags for choosing a cluster and an identity.

use std::path::PathBuf;

use anyhow::Context;
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig};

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
        Ok(config)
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
        }
        Ok(Some(merged))
    }

    async fn choose_context(&self, kubeconfig: Kubeconfig) -> anyhow::Result<Config> {
        let known: Vec<&str> = kubeconfig.contexts.iter().map(|context| context.name.as_str()).collect();
        let choices = if known.is_empty() { "it has none".to_owned() } else { format!("it has {}", known.join(", ")) };
        let name = (self.context.as_deref().or(kubeconfig.current_context.as_deref()))
            .filter(|name| !name.is_empty())
            .with_context(|| format!("the kubeconfig has no current context: pass --context ({choices})"))?;
        anyhow::ensure!(known.contains(&name), "the kubeconfig has no context {name:?} ({choices})");
        let name = name.to_owned();
        let options = KubeConfigOptions { context: Some(name.clone()), ..KubeConfigOptions::default() };
        Config::from_custom_kubeconfig(kubeconfig, &options)
            .await
            .map_err(|error| anyhow::anyhow!("cannot use the kubeconfig context {name:?}: {error}"))
    }
}
