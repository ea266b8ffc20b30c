//! A webhook that admits everything and keeps the last review, so that the load is what an API server really sends.

use std::net::TcpListener;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use bytes::Bytes;
use lockstep_core::Projection;
use lockstep_e2e::fixtures::merged;
use lockstep_e2e::{Authority, ControlPlane, eventually};
use lockstep_webhook::Review;
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use super::bare;
use super::webhooks::registration;
use crate::fixtures::{JOB_GROUP, install_jobs, job, set_offset};
use crate::{api, tls};

pub struct Recorder {
    last: Arc<Mutex<Option<Bytes>>>,
    _runtime: Runtime,
}

/// Reviews of `kubectl apply`.
pub struct Captured {
    /// A new job that needs the default.
    pub create: Bytes,
    /// An update that gives the launcher a good offset.
    pub admitted: Bytes,
    /// An update that gives the workers a wrong one.
    pub refused: Bytes,
}

impl Recorder {
    /// Registers for the jobs of an API group.
    pub fn start(plane: &ControlPlane, group: &str) -> Result<Self> {
        let (authority, listener) = (Authority::new()?, TcpListener::bind("127.0.0.1:0")?);
        let url = format!("https://{}/", listener.local_addr()?);
        let last = Arc::new(Mutex::new(None));
        let recorded = last.clone();
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        runtime.spawn(bare::serve(listener, tls::acceptor(&authority.server()?)?, move |body| {
            let body = body.to_bytes();
            let response = json!({"uid": Review::parse(&body, &Projection::default())?.envelope.uid, "allowed": true});
            *recorded.lock().unwrap_or_else(PoisonError::into_inner) = Some(body);
            Ok(api::body(
                &json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}),
            ))
        }));
        plane.kubectl().apply(registration(&url, &authority.certificate(), group, &["CREATE", "UPDATE"])).ok()?;
        Ok(Self { last, _runtime: runtime })
    }

    /// The last review, once.
    pub fn take(&self) -> Result<Bytes> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner).take().context("the webhook was not called")
    }
}

impl Captured {
    /// Installs the job's kind, and leaves one good job stored.
    pub fn from(plane: &ControlPlane) -> Result<Self> {
        install_jobs(plane, JOB_GROUP)?;
        let (kubectl, recorder) = (plane.kubectl(), Recorder::start(plane, JOB_GROUP)?);
        let dry_run = |job| {
            kubectl.with_flag("--dry-run=server").apply(job).ok()?;
            recorder.take()
        };
        let create = eventually("the recorder to be in force", || dry_run(job(JOB_GROUP)))?;
        let good = merged(job(JOB_GROUP), set_offset("Worker", Some("1")));
        kubectl.apply(&good).ok()?;
        let admitted = dry_run(merged(good.clone(), set_offset("Launcher", Some("0"))))?;
        let refused = dry_run(merged(good, set_offset("Worker", Some("5"))))?;
        kubectl.run(&format!("delete validatingwebhookconfiguration {JOB_GROUP}")).ok()?;
        Ok(Self { create, admitted, refused })
    }
}
