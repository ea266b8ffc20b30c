//! HTTP by hand, so that a test can stop, stall or lie at any byte.

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::client::TlsStream;

use super::PATIENCE;

pub struct Client(pub(super) BufReader<TlsStream<TcpStream>>);

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    /// In lower case.
    pub headers: String,
    pub body: String,
}

pub fn head(path: &str, length: usize) -> String {
    format!("POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n")
}

impl Client {
    pub async fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.write_all(bytes.as_ref()).await.unwrap();
        self.0.flush().await.unwrap();
    }

    pub async fn post(&mut self, path: &str, body: impl AsRef<[u8]>) -> Response {
        self.send([head(path, body.as_ref().len()).as_bytes(), body.as_ref()].concat()).await;
        self.response().await
    }

    /// Sends a request's headers, and returns once the server is ready to read its body.
    pub async fn begin(&mut self, path: &str, length: usize) {
        self.send(head(path, length).replace("Host:", "Expect: 100-continue\r\nHost:")).await;
        assert_eq!(self.response().await.status, 100);
    }

    pub async fn response(&mut self) -> Response {
        let read = async {
            let mut headers = String::new();
            while !headers.ends_with("\r\n\r\n") {
                assert_ne!(self.0.read_line(&mut headers).await.unwrap(), 0, "closed with no response");
            }
            let headers = headers.to_lowercase();
            let length = headers.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut body = vec![0; length.unwrap_or(0)];
            self.0.read_exact(&mut body).await.unwrap();
            Response { status: headers[9..12].parse().unwrap(), headers, body: String::from_utf8(body).unwrap() }
        };
        timeout(PATIENCE, read).await.expect("no response")
    }

    pub async fn closed(&mut self) {
        let read = timeout(PATIENCE, self.0.read(&mut [0])).await.expect("the connection is still open");
        assert!(!matches!(read, Ok(1..)), "the server sent more");
    }
}

impl Response {
    /// The `response` of the AdmissionReview.
    #[track_caller]
    pub fn answer(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        assert!(self.headers.contains("content-type: application/json\r\n"), "{}", self.headers);
        let mut review: Value = serde_json::from_str(&self.body).unwrap();
        assert_eq!(review["apiVersion"], "admission.k8s.io/v1");
        assert_eq!(review["kind"], "AdmissionReview");
        review["response"].take()
    }

    #[track_caller]
    pub fn assert_failed(&self, status: u16, reason: &str) {
        let failure: Value = serde_json::from_str(&self.body).unwrap();
        assert_eq!((&failure["kind"], &failure["code"]), (&"Status".into(), &self.status.into()));
        let says_why = failure["message"].as_str().unwrap().contains(reason);
        assert!(self.status == status && says_why, "expected {status} {reason:?}, got {self:?}");
    }

    pub fn is_last(&self) -> bool {
        self.headers.contains("connection: close\r\n")
    }
}
