//! One client's connection, which says what it is waiting for so that the server can tell when that takes too long.

use std::convert::Infallible;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use lockstep_core::hosting::Cluster;
use tokio::io::{AsyncRead, AsyncWrite, BufReader, ReadBuf};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use crate::handler::Handler;
use crate::limits::{BUFFER_BYTES, Limits};

/// The longest that an API server waits for a webhook.
const ANSWER_TIME: Duration = Duration::from_secs(30);
const LINGER_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Handshake,
    Idle,
    Headers,
    Answering,
    Closing,
}

impl Phase {
    pub(crate) fn time_allowed(self, limits: &Limits) -> Duration {
        match self {
            Self::Handshake => limits.handshake,
            Self::Idle => limits.idle,
            Self::Headers => limits.headers,
            Self::Answering => limits.body + ANSWER_TIME,
            Self::Closing => LINGER_TIME,
        }
    }
}

/// A connection's phase, and when it began.
pub(crate) struct Activity(Mutex<(Phase, Instant)>);

impl Activity {
    pub(crate) fn new() -> Self {
        Self(Mutex::new((Phase::Handshake, Instant::now())))
    }

    pub(crate) fn get(&self) -> (Phase, Instant) {
        *self.lock()
    }

    fn enter(&self, phase: Phase) {
        *self.lock() = (phase, Instant::now());
    }

    fn lock(&self) -> MutexGuard<'_, (Phase, Instant)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Serves a connection until its client is done with it.
pub(crate) async fn run<C: Cluster>(
    socket: TcpStream,
    tls: &TlsAcceptor,
    handler: &Handler<C>,
    activity: &Arc<Activity>,
) -> io::Result<()> {
    socket.set_nodelay(true)?;
    // rustls reads 4 KiB at a time, and system calls are most of what a review costs.
    let mut stream = tls.accept(BufReader::with_capacity(BUFFER_BYTES, socket)).await?;
    activity.enter(Phase::Idle);

    let service = service_fn(|request| async {
        activity.enter(Phase::Answering);
        let response = handler.respond(request).await;
        activity.enter(Phase::Idle);
        Ok::<_, Infallible>(response)
    });
    let served = http1::Builder::new()
        .header_read_timeout(None)
        .max_buf_size(BUFFER_BYTES)
        .auto_date_header(false)
        .writev(false)
        .serve_connection(TokioIo::new(Watched { stream: &mut stream, activity }), service)
        .await;

    // Closing with data unread resets the connection, and the client would lose the answer that says why.
    activity.enter(Phase::Closing);
    served.map_err(io::Error::other)?;
    tokio::io::copy_buf(stream.get_mut().0, &mut tokio::io::sink()).await.map(drop)
}

/// A stream that notes the first byte of each request.
struct Watched<'a, S> {
    stream: S,
    activity: &'a Activity,
}

impl<S: AsyncRead + Unpin> AsyncRead for Watched<'_, S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let before = buf.filled().len();
        let poll = Pin::new(&mut self.stream).poll_read(cx, buf);
        if buf.filled().len() > before && self.activity.get().0 == Phase::Idle {
            self.activity.enter(Phase::Headers);
        }
        poll
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Watched<'_, S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, buf)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
