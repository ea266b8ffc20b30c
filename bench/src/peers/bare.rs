//! hyper and rustls, tuned as Lockstep tunes them, and nothing else.

use anyhow::Result;
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Collected, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::BufReader;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

const BUFFER_BYTES: usize = 32 * 1024;

pub async fn serve(
    listener: std::net::TcpListener,
    tls: TlsAcceptor,
    answer: impl Fn(Collected<Bytes>) -> Result<Bytes> + Clone + Send + Sync + 'static,
) -> Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    loop {
        let (socket, _) = listener.accept().await?;
        socket.set_nodelay(true)?;
        let (handshake, answer) = (tls.accept(BufReader::with_capacity(BUFFER_BYTES, socket)), answer.clone());
        tokio::spawn(async move {
            let service = service_fn(|request: Request<Incoming>| async {
                let body = Full::new(answer(request.into_body().collect().await?)?);
                anyhow::Ok(Response::builder().header("content-type", "application/json").body(body)?)
            });
            let mut http = http1::Builder::new();
            http.max_buf_size(BUFFER_BYTES).auto_date_header(false).writev(false);
            anyhow::Ok(http.serve_connection(TokioIo::new(handshake.await?), service).await?)
        });
    }
}
