//! Large bodies that arrive slowly, beside the API server's own.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::json;

use crate::objects::guard_a_page;
use crate::stage::Stage;

/// Two of these take all the memory that large bodies share.
const BODY_BYTES: usize = 20 << 20;

pub fn a_large_review_is_served_beside_slow_ones(stage: &Stage) -> Result<()> {
    guard_a_page(stage)?;
    let tls = trusting_the_operator(stage)?;
    let unfinished = format!(
        "POST /check-contract HTTP/1.1\r\nHost: localhost\r\nContent-Length: {BODY_BYTES}\r\n\r\n{}",
        " ".repeat(BODY_BYTES - 1)
    );
    let mut slow = Vec::new();
    for _ in 0..3 {
        let connection = ClientConnection::new(tls.clone(), stage.webhook.ip().into())?;
        let mut stream = StreamOwned::new(connection, TcpStream::connect(stage.webhook)?);
        stream.write_all(unfinished.as_bytes())?;
        slow.push(stream);
    }

    stage.kubectl.patch("configmap/page", json!({"data": {"mode": "b"}})).ok()?;
    for stream in slow {
        let status = BufReader::new(stream).lines().next().context("no answer")??;
        ensure!(status.contains(" 408 "), "a body that never ended got {status}");
    }
    Ok(())
}

fn trusting_the_operator(stage: &Stage) -> Result<Arc<ClientConfig>> {
    let configurations = stage.kubectl.get("validatingwebhookconfigurations")?;
    let bundle = configurations["items"][0]["webhooks"][0]["clientConfig"]["caBundle"].as_str().context("no CA")?;
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(&BASE64_STANDARD.decode(bundle)?) {
        roots.add(certificate?)?;
    }
    #[expect(deprecated, reason = "ring lacks only post-quantum key exchange")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()))
}
