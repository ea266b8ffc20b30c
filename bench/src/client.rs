//! HTTP/1.1 over TLS, on kept-alive connections.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::header::{CONTENT_TYPE, HOST};
use http::{Method, Request, Response, Uri};
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use lockstep_e2e::Identity;
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::tls;

/// Runs requests on the calling thread. Connections end with the future that made them.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

pub fn decode_base64(value: &Value) -> Result<String> {
    Ok(String::from_utf8(BASE64_STANDARD.decode(value.as_str().context("expected base64 text")?)?)?)
}

/// An `https://IP:PORT/PATH` URL, and whom to trust there.
#[derive(Clone)]
pub struct Endpoint {
    pub url: Uri,
    address: SocketAddr,
    tls: TlsConnector,
}

pub struct Connection(SendRequest<Full<Bytes>>);

impl Endpoint {
    pub fn new(url: &str, authorities: &str, identity: Option<&Identity>) -> Result<Self> {
        let url: Uri = url.parse()?;
        let address = url.authority().context("the URL has no host")?.as_str().parse()?;
        Ok(Self { url, address, tls: tls::connector(authorities, identity)? })
    }

    pub async fn connect(&self) -> Result<Connection> {
        let socket = TcpStream::connect(self.address).await.with_context(|| format!("cannot reach {}", self.url))?;
        socket.set_nodelay(true)?;
        let stream = self.tls.connect(self.address.ip().into(), socket).await?;
        let (sender, connection) = handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(Connection(sender))
    }
}

impl Connection {
    pub async fn send(&mut self, method: Method, path: &str, body: Bytes) -> Result<Response<Bytes>> {
        let content_type = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let request = Request::builder().method(method).uri(path).header(HOST, "localhost");
        let request = request.header(CONTENT_TYPE, content_type).body(Full::new(body))?;
        self.0.ready().await?;
        let (head, body) = self.0.send_request(request).await?.into_parts();
        Ok(Response::from_parts(head, body.collect().await?.to_bytes()))
    }

    /// As [`send`](Self::send), but any status other than success is an error.
    pub async fn call(&mut self, method: Method, path: &str, body: Bytes) -> Result<Bytes> {
        let response = self.send(method, path, body).await?;
        let status = response.status();
        anyhow::ensure!(status.is_success(), "{path}: {status}: {}", String::from_utf8_lossy(response.body()));
        Ok(response.into_body())
    }
}
