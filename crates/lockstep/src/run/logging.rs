//! The log.

use anyhow::{Context, anyhow};
use tracing_subscriber::EnvFilter;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum LogFormat {
    /// For people
    Text,
    /// One JSON object a line
    Json,
}

pub fn start(format: LogFormat) -> anyhow::Result<()> {
    let level = std::env::var("RUST_LOG").ok().filter(|level| !level.is_empty());
    // The client library logs whole answers, which hold values from target objects. Its errors are logged where they
    // are handled.
    let filter = EnvFilter::try_new(format!("kube=off,{}", level.as_deref().unwrap_or("info")))
        .context("RUST_LOG is not a log filter, such as `debug`")?;
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).log_internal_errors(false);
    let started = match format {
        LogFormat::Text => {
            let colour = anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never;
            log.with_ansi(colour).with_target(false).try_init()
        }
        LogFormat::Json => log.json().flatten_event(true).try_init(),
    };
    started.map_err(|error| anyhow!(error))
}
