//! A kind for each step, and the check of memory that follows it.

use std::fs;
use std::net::SocketAddr;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{Answer, ControlPlane, Kubectl, Replica, eventually, fixtures};
use serde_json::{Value, json};

const MOST_MIB: u64 = 256;
const KIND: &str = "Widget";
const FINALIZERS: &str = "/metadata/finalizers";
const HOLD: &str = r#"["example.com/hold"]"#;
const COLLECTION: &str = "/apis/example.com/v1/namespaces/limits/widgets";

pub struct Stage {
    pub kubectl: Kubectl,
    pub webhook: SocketAddr,
    operator: u32,
}

impl Stage {
    pub fn new(plane: &ControlPlane, replica: &mut Replica) -> Result<Self> {
        let kubectl = plane.kubectl().new_namespace("limits")?;
        kubectl.install_crd(fixtures::free_form_crd(KIND))?;
        Ok(Self { kubectl, webhook: replica.webhook_address(), operator: replica.process()?.id() })
    }

    /// Runs a step, checks the operator's peak memory so far, and clears the stage.
    pub fn step(&self, name: &str, step: fn(&Self) -> Result<()>) -> Result<()> {
        let started = Instant::now();
        step(self).with_context(|| name.to_owned())?;
        let status = fs::read_to_string(format!("/proc/{}/status", self.operator))?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
        let mib = peak.context("the operator has ended")?.parse::<u64>()? / 1024;
        println!("{name}: {:.1?}, and a peak of {mib} MiB so far", started.elapsed());
        ensure!(mib < MOST_MIB, "after {name} the operator has peaked at {mib} MiB");

        self.kubectl.run("delete fieldcontracts,widgets,configmaps --all").ok()?;
        let configurations = "get mutatingwebhookconfigurations,validatingwebhookconfigurations -o name";
        let of_contracts = format!("{configurations} -l lockstep.dev/contract");
        eventually("the webhooks to go", || self.kubectl.run(&of_contracts).printed("")).map(drop)
    }

    /// The longest timeout, since an unoptimized operator on a busy machine is slow.
    pub fn contract(name: &str, fields: impl Into<Value>) -> Value {
        fixtures::contract(name, KIND, json!({"fields": fields.into(), "timeoutSeconds": 30}))
    }

    pub fn guard(&self, name: &str, fields: impl Into<Value>) -> Result<()> {
        self.kubectl.apply_contract(&Self::contract(name, fields))
    }

    /// Creates a Widget. The spec is text, because a `Value` can be neither as deep nor, cheaply, as large.
    pub fn create(&self, name: &str, spec: &str) -> Answer {
        let head = fixtures::widget(name, json!({"spec": "SPEC"}));
        self.kubectl
            .run_with_input(&format!("create --raw {COLLECTION} -f -"), head.to_string().replace("\"SPEC\"", spec))
    }

    /// Applies a JSON Patch of one operation.
    pub fn patch(&self, name: &str, op: &str, path: &str, value: &str) -> Answer {
        self.send(name, "json", &format!(r#"[{{"op":"{op}","path":"{path}","value":{value}}}]"#))
    }

    fn send(&self, name: &str, kind: &str, patch: &str) -> Answer {
        self.kubectl
            .run_with_input(&format!("patch widget {name} --type={kind} -o name --patch-file=/dev/stdin"), patch)
    }

    /// Laws 1 and 2: an update that changes nothing passes, and so does one that only removes a finalizer.
    pub fn laws_hold(&self, name: &str) -> Result<()> {
        self.patch(name, "add", FINALIZERS, HOLD).ok()?;
        self.patch(name, "replace", FINALIZERS, HOLD).ok()?;
        self.patch(name, "remove", FINALIZERS, "null").ok().map(drop)
    }

    /// Law 2 for a Go client, which adds an empty map as it goes. No match condition can answer for the operator here.
    pub fn typed_client_can_finalize(&self, name: &str) -> Result<()> {
        self.patch(name, "add", FINALIZERS, HOLD).ok()?;
        self.send(name, "merge", r#"{"metadata":{"finalizers":null},"spec":{"resources":{}}}"#).ok().map(drop)
    }
}

/// A JSON list that has one item many times.
pub fn list(item: &str, count: usize) -> String {
    format!("[{}]", vec![item; count].join(","))
}
