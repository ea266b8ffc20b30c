//! The log.

use std::any::Any;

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
        LogFormat::Json => log.json().flatten_event(true).with_span_list(false).try_init(),
    };
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), cause = literal(panic.payload()), "panicked");
    }));
    started.map_err(|error| anyhow!(error))
}

/// A panic's message, unless it was formatted: then it may quote an object.
fn literal(payload: &(dyn Any + Send)) -> Option<&'static str> {
    payload.downcast_ref().copied()
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;
    use std::panic::catch_unwind;

    use super::*;

    #[test]
    fn a_panic_that_quotes_a_value_is_logged_without_its_message() {
        let quoting = catch_unwind(|| black_box("hunter2").split_at(99)).unwrap_err();
        assert_eq!(literal(&*quoting), None);
        let plain = catch_unwind(|| panic!("on purpose")).unwrap_err();
        assert_eq!(literal(&*plain), Some("on purpose"));
    }
}
