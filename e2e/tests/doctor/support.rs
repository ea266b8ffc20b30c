//! Running doctor, reading its report, and a kind and a namespace for each test.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{Answer, ControlPlane, Kubectl, Shared, eventually, fixtures, lockstep_binary};
use serde_json::{Value, json};

use crate::hook::updates_of;

pub static PLANE: Shared<ControlPlane> = Shared::new(|| ControlPlane::builder().audit_log().start());

/// `lockstep doctor LINE`, not yet started.
pub fn command(kubeconfig: &Path, line: &str) -> Result<Command> {
    let mut command = Command::new(lockstep_binary()?);
    command.arg("doctor").args(line.split_whitespace()).env("KUBECONFIG", kubeconfig);
    Ok(command)
}

pub fn doctor(kubeconfig: &Path, line: &str) -> Result<Answer> {
    Ok(Answer::of(&mut command(kubeconfig, line)?, ""))
}

/// The JSON output of a run that finished.
pub struct DoctorOutput(pub Value);

impl DoctorOutput {
    /// Runs doctor, and checks that its exit status and its counts agree with its findings.
    pub fn of(kubeconfig: &Path, line: &str) -> Result<Self> {
        let answer = doctor(kubeconfig, &format!("{line} -o json"))?;
        let report = Self(serde_json::from_str(&answer.stdout).with_context(|| answer.to_string())?);
        ensure!(answer.code == Some(i32::from(!report.findings().is_empty())), "status {:?}: {answer}", answer.code);
        ensure!(answer.stderr.is_empty(), "expected silence when no terminal is watching: {answer}");
        let listed: usize = report.findings().iter().map(|finding| items(&finding["objects"]).len()).sum();
        let accounted = listed as u64 + report.count("healthy") + report.count("deleted");
        ensure!(accounted == report.count("objects"), "the counts do not add up: {answer}");
        Ok(report)
    }

    pub fn findings(&self) -> &[Value] {
        items(&self.0["findings"])
    }

    pub fn count(&self, result: &str) -> u64 {
        self.0["summary"][result].as_u64().unwrap_or(u64::MAX)
    }

    /// Each finding as `TYPE CAUSE CULPRIT: OBJECT...`, with `-` for no culprit, and with what could not be listed.
    pub fn brief(&self) -> Vec<String> {
        let line = |finding: &Value| {
            let head = [&finding["type"], &finding["cause"], &finding["culprit"]["name"]].map(text).join(" ");
            let names = items(&finding["objects"]).iter().map(|object| &object["name"]);
            format!("{head}: {}", names.chain(items(&finding["unlisted"])).map(text).collect::<Vec<_>>().join(" "))
        };
        self.findings().iter().map(line).collect()
    }

    pub fn message(&self, finding: usize) -> &str {
        text(&self.0["findings"][finding]["message"])
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("-")
}

pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items.into_iter().collect::<Vec<_>>()})
}

/// The requests that doctor has made, once the audit log has at least this many updates among those that `keep` takes.
pub fn audited(plane: &ControlPlane, updates: usize, keep: impl Fn(&Value) -> bool) -> Result<Vec<Value>> {
    eventually("the audit log", || {
        let mut events = plane.audit_events()?;
        events.retain(|event| text(&event["userAgent"]).starts_with("lockstep-doctor/") && keep(event));
        let logged = events.iter().filter(|event| event["verb"] == "update").count();
        ensure!(logged >= updates, "it has {logged} of {updates} updates");
        Ok(events)
    })
}

/// A free-form kind and a namespace that one test has to itself, both named after the kind.
pub struct Ward {
    pub plane: &'static ControlPlane,
    pub kubectl: Kubectl,
    pub name: String,
    kind: &'static str,
}

impl Ward {
    pub fn new(kind: &'static str) -> Result<Self> {
        Self::on(PLANE.get()?, kind)
    }

    pub fn on(plane: &'static ControlPlane, kind: &'static str) -> Result<Self> {
        let name = kind.to_lowercase();
        let kubectl = plane.kubectl().new_namespace(&name)?;
        kubectl.install_crd(fixtures::free_form_crd(kind))?;
        Ok(Self { plane, kubectl, name, kind })
    }

    pub fn object(&self, name: &str, rest: Value) -> Value {
        fixtures::object(self.kind, name, rest)
    }

    /// Creates objects that have only a name, and a label `name` that repeats it.
    pub fn store(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
        let object = |name: &str| self.object(name, json!({"metadata": {"labels": {"name": name}}}));
        self.kubectl.create(list(names.into_iter().map(|name| object(name.as_ref())))).ok().map(drop)
    }

    /// Creates an object that a finalizer holds in termination.
    pub fn store_terminating(&self, name: &str) -> Result<()> {
        self.kubectl.create(self.object(name, json!({"metadata": {"finalizers": ["example.com/hold"]}}))).ok()?;
        self.kubectl.run(&format!("delete {}/{name} --wait=false", self.name)).ok().map(drop)
    }

    /// Webhook settings that take in the updates of the kind.
    pub fn updates(&self) -> Value {
        updates_of(&format!("{}s.example.com", self.name))
    }

    /// Webhook settings that take in the updates of another resource, in this namespace only.
    pub fn updates_of(&self, resource: &str) -> Value {
        let here = json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.name}}});
        let mut settings = fixtures::merged(updates_of(resource), here);
        settings["rules"][0]["scope"] = "Namespaced".into();
        settings
    }

    /// The arguments that name the kind and the namespace.
    pub fn arguments(&self) -> String {
        format!("{0}s -n {0}", self.name)
    }

    pub fn report(&self, flags: &str) -> Result<DoctorOutput> {
        DoctorOutput::of(self.plane.kubeconfig(), &format!("{} {flags}", self.arguments()))
    }
}
