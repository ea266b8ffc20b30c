//! `lockstep run`: the operator and its webhook server, in one process.

mod admin;
mod args;
mod listener;
mod logging;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
pub use args::Args;
use hyper::header::{HeaderValue, USER_AGENT};
use kube::{Client, Config};
use lockstep_operator::{LeaseThread, Operator, StartError};
use prometheus::Registry;
use tokio::runtime::{Builder, Handle};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::exit::Exit;

pub fn run(args: Args) -> anyhow::Result<Exit> {
    logging::start(args.log_format)?;
    // Reviews have threads of their own, and so has the Lease, so that no other work can delay either.
    let serving = Builder::new_multi_thread().thread_name("serve").enable_all().build()?;
    let leasing = Builder::new_multi_thread().worker_threads(1).thread_name("lease").enable_all().build()?;
    let reconciling = Builder::new_current_thread().enable_all().build()?;
    let ended = reconciling.block_on(Box::pin(operate(args, serving.handle(), leasing.handle())));
    // A name look-up that hangs must not hold up the exit.
    reconciling.shutdown_background();
    serving.shutdown_background();
    leasing.shutdown_background();
    ended.map(|()| Exit::Clean)
}

async fn operate(args: Args, serving: &Handle, leasing: &Handle) -> anyhow::Result<()> {
    let mut signals = Signals::listen()?;
    let registry = Registry::new();
    #[cfg(target_os = "linux")]
    registry.register(Box::new(prometheus::process_collector::ProcessCollector::for_self()))?;
    let admission_metrics = lockstep_webhook::Metrics::register(&registry)?;
    let config = configure().await?;
    let lease = LeaseThread { client: connect(config.clone(), leasing)?, runtime: leasing.clone() };
    let client = connect(config, &Handle::current())?;
    let operator = match Operator::new(client, args.settings(), &registry, admission_metrics.clone()) {
        Err(StartError::CertDir(error)) => return Err(anyhow!(error).context("--cert-dir has no usable certificate")),
        operator => operator?,
    };
    let webhook_listener = listener::bind(args.listen, "--listen", serving)?;
    let admin_listener = listener::bind(args.admin_listen, "--admin-listen", serving)?;
    let (webhook, admin) = (webhook_listener.local_addr()?, admin_listener.local_addr()?);
    tracing::info!(version = env!("CARGO_PKG_VERSION"), %webhook, %admin, "listening");

    let host = operator.host();
    let (stopping, draining) = (CancellationToken::new(), CancellationToken::new());
    let pages = admin::Pages { registry, host: host.clone(), stopping: stopping.clone() };
    serving.spawn(admin::serve(admin_listener, Arc::new(pages)));
    let certificates = host.certificates();
    let server = lockstep_webhook::serve(webhook_listener, certificates, host, admission_metrics, draining.clone());
    let server = serving.spawn(server);

    let stop = async {
        signals.next().await;
        let delay = args.shutdown_delay();
        tracing::info!("stopping; serving for {delay:?} more");
        stopping.cancel();
        // The API server goes on calling until it learns that this endpoint is withdrawn.
        let _ = tokio::time::timeout(delay, signals.next()).await;
        draining.cancel();
        signals.next().await;
    };
    let work = async {
        let led = async {
            operator.lead(lease, stopping.clone()).await;
            Ok(())
        };
        tokio::try_join!(led, server).context("the webhook server failed")
    };
    tokio::select! {
        never = operator.follow() => match never {},
        ended = work => drop(ended?),
        () = stop => tracing::warn!("not waiting for the last reviews"),
    }
    tracing::info!("stopped");
    Ok(())
}

async fn configure() -> anyhow::Result<Config> {
    let mut config = Config::infer()
        .await
        .context("no cluster to connect to: set KUBECONFIG, or run in a pod with a service account")?;
    config.connect_timeout = Some(Duration::from_secs(5));
    config.headers.push((USER_AGENT, HeaderValue::from_static(concat!("lockstep/", env!("CARGO_PKG_VERSION")))));
    // Each caller has its own deadline and backoff.
    config.default_retry = false;
    crate::connection::checked(config)
}

fn connect(config: Config, runtime: &Handle) -> anyhow::Result<Client> {
    let _entered = runtime.enter();
    Client::try_from(config).context("the credentials in the kubeconfig cannot be used")
}

/// SIGTERM and SIGINT. The first begins an orderly stop, and each further one skips a step of it.
struct Signals([Signal; 2]);

impl Signals {
    fn listen() -> std::io::Result<Self> {
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}
