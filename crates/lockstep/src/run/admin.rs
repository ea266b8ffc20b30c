//! The admin port: metrics and probes, over plain HTTP.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use lockstep_operator::Host;
use prometheus::{Registry, TextEncoder};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

/// Past this, the oldest connection is closed, so that idle ones cannot keep the kubelet's probes out.
const MAX_CONNECTIONS: usize = 64;
/// A connection carries one request, and has this long for it.
const CONNECTION_DEADLINE: Duration = Duration::from_secs(10);
const MAX_HEAD_BYTES: usize = 16 * 1024;

pub struct Pages {
    pub registry: Registry,
    pub host: Arc<Host>,
    pub stopping: CancellationToken,
}

impl Pages {
    fn answer<B>(&self, request: &Request<B>) -> Response<String> {
        if !matches!(*request.method(), Method::GET | Method::HEAD) {
            let mut response = text(StatusCode::METHOD_NOT_ALLOWED, "use GET");
            response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
            return response;
        }
        match request.uri().path() {
            "/healthz" => text(StatusCode::OK, "ok"),
            "/readyz" if self.stopping.is_cancelled() => text(StatusCode::SERVICE_UNAVAILABLE, "stopping"),
            "/readyz" => match self.host.waiting_for() {
                Some(what) => text(StatusCode::SERVICE_UNAVAILABLE, &format!("waiting for {what}")),
                None => text(StatusCode::OK, "ok"),
            },
            "/metrics" => match TextEncoder::new().encode_to_string(&self.registry.gather()) {
                Ok(metrics) => typed(metrics, prometheus::TEXT_FORMAT),
                Err(error) => text(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
            },
            _ => text(StatusCode::NOT_FOUND, "try /metrics, /healthz or /readyz"),
        }
    }
}

fn typed(body: String, content_type: &'static str) -> Response<String> {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

fn text(status: StatusCode, line: &str) -> Response<String> {
    let mut response = typed(format!("{line}\n"), "text/plain; charset=utf-8");
    *response.status_mut() = status;
    response
}

pub async fn serve(listener: TcpListener, pages: Arc<Pages>) -> Infallible {
    let mut connections = VecDeque::<JoinHandle<()>>::new();
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!("cannot accept a connection on the admin port: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        connections.retain(|connection| !connection.is_finished());
        if connections.len() >= MAX_CONNECTIONS
            && let Some(oldest) = connections.pop_front()
        {
            oldest.abort();
        }
        let pages = pages.clone();
        connections.push_back(tokio::spawn(async move {
            let service = service_fn(|request| std::future::ready(Ok::<_, Infallible>(pages.answer(&request))));
            let mut http = http1::Builder::new();
            let connection =
                http.keep_alive(false).max_buf_size(MAX_HEAD_BYTES).serve_connection(TokioIo::new(stream), service);
            // A client that goes away or stalls is no fault of the server's.
            let _ = tokio::time::timeout(CONNECTION_DEADLINE, connection).await;
        }));
    }
}
