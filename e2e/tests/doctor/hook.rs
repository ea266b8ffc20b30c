//! A small admission webhook whose answers a test decides.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use lockstep_e2e::fixtures::merged;
use lockstep_e2e::{Authority, Kubectl, eventually, free_address};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

pub enum Reply {
    Allow,
    Deny(u16, String),
    Patch(Value),
    /// Keeps the connection open, and never answers.
    Hang,
}

/// A server that runs until the tests end.
pub struct Hook {
    address: SocketAddr,
    authority: String,
    calls: Arc<AtomicUsize>,
}

impl Hook {
    /// Serves `judge`, which gets the `request` of each AdmissionReview.
    pub fn start(judge: impl Fn(&Value) -> Reply + Send + Sync + 'static) -> Result<Self> {
        let authority = Authority::new()?;
        let identity = authority.server()?;
        let chain = vec![CertificateDer::from_pem_slice(identity.certificate.as_bytes())?];
        let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes())?;
        #[expect(deprecated, reason = "ring lacks only post-quantum key exchange")]
        let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let tls = Arc::new(
            builder.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(chain, key)?,
        );
        let hook = Self { authority: authority.certificate(), ..Self::dead()? };
        let (listener, calls) = (TcpListener::bind(hook.address)?, Arc::clone(&hook.calls));
        let judge = Arc::new(move |request: &Value| {
            calls.fetch_add(1, Ordering::SeqCst);
            judge(request)
        });
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (tls, judge) = (Arc::clone(&tls), Arc::clone(&judge));
                thread::spawn(move || serve(socket, tls, &*judge));
            }
        });
        Ok(hook)
    }

    /// A loopback port on which nothing listens.
    pub fn dead() -> Result<Self> {
        Ok(Self { address: free_address()?, authority: String::new(), calls: Arc::default() })
    }

    pub fn calls(&self) -> usize {
        self.calls.load(Ordering::SeqCst)
    }

    /// Registers it as `NAME.example.com` in the configuration NAME, and waits until that is in force.
    pub fn validates(&self, kubectl: &Kubectl, name: &str, settings: Value) -> Result<()> {
        self.register(kubectl, "ValidatingWebhookConfiguration", name, settings)
    }

    /// As [`Hook::validates`], as a mutator.
    pub fn mutates(&self, kubectl: &Kubectl, name: &str, settings: Value) -> Result<()> {
        self.register(kubectl, "MutatingWebhookConfiguration", name, settings)
    }

    fn register(&self, kubectl: &Kubectl, kind: &str, name: &str, settings: Value) -> Result<()> {
        // A configuration comes into force as a whole, so a second webhook that blocks one ConfigMap shows when.
        let marker = format!("{}-{name}", kind.to_lowercase());
        let sentinel = json!({
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}],
            "objectSelector": {"matchLabels": {"sentinel": marker}},
        });
        let webhooks = [self.entry(name, settings), Self::dead()?.entry("sentinel", sentinel)];
        let api_version = "admissionregistration.k8s.io/v1";
        let configuration =
            json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "webhooks": webhooks});
        kubectl.create(configuration).ok()?;
        let probe =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "p", "labels": {"sentinel": marker}}});
        let dry_run = kubectl.with_flag("--dry-run=server");
        eventually(&format!("{marker} to be in force"), || dry_run.create(&probe).refused(&["sentinel"]).map(drop))
    }

    fn entry(&self, name: &str, settings: Value) -> Value {
        let entry = json!({
            "name": format!("{name}.example.com"),
            "admissionReviewVersions": ["v1"], "sideEffects": "None", "timeoutSeconds": 30,
            "clientConfig": {"url": format!("https://{}", self.address), "caBundle": BASE64_STANDARD.encode(&self.authority)},
        });
        merged(entry, settings)
    }
}

/// Webhook settings that take in the updates of one resource, named as `PLURAL` or `PLURAL.GROUP`.
pub fn updates_of(resource: &str) -> Value {
    let (plural, group) = resource.split_once('.').unwrap_or((resource, ""));
    json!({"rules": [{"apiGroups": [group], "apiVersions": ["*"], "resources": [plural], "operations": ["UPDATE"]}]})
}

/// The name of the object under review.
pub fn name(request: &Value) -> &str {
    request["name"].as_str().unwrap_or_default()
}

fn serve(socket: TcpStream, tls: Arc<ServerConfig>, judge: &dyn Fn(&Value) -> Reply) -> Result<()> {
    socket.set_nodelay(true)?;
    let mut stream = BufReader::new(StreamOwned::new(ServerConnection::new(tls)?, socket));
    loop {
        let review = read_review(&mut stream)?;
        let mut response = match judge(&review["request"]) {
            Reply::Allow => json!({"allowed": true}),
            Reply::Deny(code, message) => json!({"allowed": false, "status": {"code": code, "message": message}}),
            Reply::Patch(patch) => {
                json!({"allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string())})
            }
            Reply::Hang => continue,
        };
        response["uid"] = review["request"]["uid"].clone();
        let body =
            json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}).to_string();
        let head = format!("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
        stream.get_mut().write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
        stream.get_mut().flush()?;
    }
}

fn read_review(stream: &mut BufReader<impl Read>) -> Result<Value> {
    let head: Vec<String> = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")).context("no more requests")?;
    let mut body = vec![0; length.parse()?];
    stream.read_exact(&mut body)?;
    Ok(serde_json::from_slice(&body)?)
}
