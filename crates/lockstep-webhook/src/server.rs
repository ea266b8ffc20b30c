//! Accepts connections, closes those that are too slow or too many, and drains the rest on shutdown.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lockstep_core::hosting::Cluster;
use rustls::ServerConfig;
use rustls::server::ResolvesServerCert;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, Id, JoinError, JoinSet};
use tokio::time::{MissedTickBehavior, interval, sleep};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use crate::connection::{self, Activity, Phase};
use crate::handler::Handler;
use crate::limits::Limits;
use crate::metrics::{CloseReason, Metrics};

/// How often deadlines are checked. One sweep for all connections spares each request its timers.
const SWEEP_PERIOD: Duration = Duration::from_millis(250);
/// The pause after a failed accept, which for want of file descriptors would fail again at once.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Serves admission reviews until `shutdown` is cancelled and the connections have drained.
///
/// `certs` is asked at each handshake, so a renewed certificate needs no restart.
pub async fn serve(
    listener: TcpListener,
    certs: Arc<dyn ResolvesServerCert>,
    cluster: Arc<impl Cluster>,
    metrics: Arc<Metrics>,
    shutdown: CancellationToken,
) {
    serve_with_limits(listener, certs, cluster, metrics, shutdown, Limits::default()).await;
}

/// As [`serve`], with other limits than the defaults.
pub async fn serve_with_limits(
    listener: TcpListener,
    certs: Arc<dyn ResolvesServerCert>,
    cluster: Arc<impl Cluster>,
    metrics: Arc<Metrics>,
    shutdown: CancellationToken,
    limits: Limits,
) {
    let mut server = Server {
        tls: acceptor(certs),
        handler: Arc::new(Handler::new(cluster, metrics.clone(), limits)),
        metrics,
        limits,
        tasks: JoinSet::new(),
        open: HashMap::new(),
    };
    server.accept_until(&listener, &shutdown).await;
    server.handler.start_draining();
    server.accept_backlog(listener);
    server.drain().await;
}

fn acceptor(certs: Arc<dyn ResolvesServerCert>) -> TlsAcceptor {
    #[expect(deprecated, reason = "ring lacks only post-quantum key exchange")]
    let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    #[expect(clippy::expect_used, reason = "it depends on no input")]
    let builder = builder.with_safe_default_protocol_versions().expect("ring supports TLS 1.2 and 1.3");
    let mut config = builder.with_no_client_auth().with_cert_resolver(certs);
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    TlsAcceptor::from(Arc::new(config))
}

struct Server<C> {
    tls: TlsAcceptor,
    handler: Arc<Handler<C>>,
    metrics: Arc<Metrics>,
    limits: Limits,
    tasks: JoinSet<()>,
    open: HashMap<Id, (AbortHandle, Arc<Activity>)>,
}

impl<C: Cluster> Server<C> {
    async fn accept_until(&mut self, listener: &TcpListener, shutdown: &CancellationToken) {
        let mut sweeps = interval(SWEEP_PERIOD);
        sweeps.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                () = shutdown.cancelled() => return,
                Some(ended) = self.tasks.join_next_with_id() => self.forget(ended),
                _ = sweeps.tick() => self.close_overdue(),
                accepted = listener.accept() => match accepted {
                    Ok((socket, _)) => self.admit(socket),
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        self.evict();
                        sleep(ACCEPT_PAUSE).await;
                    }
                },
            }
        }
    }

    /// Takes the connections that the kernel has already accepted, which closing the listener would reset.
    fn accept_backlog(&mut self, listener: TcpListener) {
        let Ok(listener) = listener.into_std() else { return };
        for socket in listener.incoming().map_while(Result::ok).take(self.limits.connections) {
            if let Ok(socket) = socket.set_nonblocking(true).and_then(|()| TcpStream::from_std(socket)) {
                self.admit(socket);
            }
        }
    }

    /// Closing an idle connection races with the client's next request, which the API server does not retry. So each
    /// is left to end after its next answer, and only those that stay unused while all is quiet are closed.
    async fn drain(&mut self) {
        let started = Instant::now();
        let mut last_busy = started;
        while !self.open.is_empty()
            && last_busy.elapsed() < self.limits.drain_quiet
            && started.elapsed() < self.limits.drain
        {
            let ended = tokio::select! {
                ended = self.tasks.join_next_with_id() => ended,
                () = sleep(SWEEP_PERIOD) => None,
            };
            if ended.is_some() || self.open.values().any(|(_, activity)| activity.get().0 != Phase::Idle) {
                last_busy = Instant::now();
            }
            if let Some(ended) = ended {
                self.forget(ended);
            }
            self.close_overdue();
        }
        self.tasks.shutdown().await;
    }

    fn admit(&mut self, socket: TcpStream) {
        if self.open.len() >= self.limits.connections && !self.evict() {
            self.metrics.count_closure(CloseReason::Refused);
            return;
        }
        let activity = Arc::new(Activity::new());
        let (tls, handler, shared) = (self.tls.clone(), self.handler.clone(), activity.clone());
        let task = self.tasks.spawn(async move {
            if let Err(error) = connection::run(socket, &tls, &handler, &shared).await {
                tracing::debug!(%error, "a connection failed");
            }
        });
        self.open.insert(task.id(), (task, activity));
    }

    /// Closes the connection that has gone longest without a request, so that silent ones cannot lock others out.
    fn evict(&mut self) -> bool {
        let silent = self.open.iter().filter_map(|(id, (_, activity))| {
            let (phase, since) = activity.get();
            (phase != Phase::Answering).then_some((since, *id))
        });
        let Some((task, _)) = silent.min_by_key(|(since, _)| *since).and_then(|(_, id)| self.open.remove(&id)) else {
            return false;
        };
        task.abort();
        self.metrics.count_closure(CloseReason::Evicted);
        true
    }

    fn close_overdue(&mut self) {
        self.open.retain(|_, (task, activity)| {
            let (phase, since) = activity.get();
            let overdue = since.elapsed() > phase.time_allowed(&self.limits);
            if overdue {
                self.metrics.count_closure(CloseReason::Timeout);
                task.abort();
            }
            !overdue
        });
    }

    fn forget(&mut self, ended: Result<(Id, ()), JoinError>) {
        self.open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
    }
}
