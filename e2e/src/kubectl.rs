//! The real kubectl, against any cluster.

use std::fmt::Display;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::answer::Answer;
use crate::locate::{repository, tool};
use crate::process::Scratch;
use crate::wait::eventually;

/// Runs kubectl in the repository's root, so that a command may name `config/...`. A manifest is anything that prints
/// as YAML or JSON, and an object is named as kubectl names it: `widget/w`.
#[derive(Clone)]
pub struct Kubectl {
    program: PathBuf,
    kubeconfig: PathBuf,
    flags: Vec<String>,
    cache: Arc<Scratch>,
}

impl Kubectl {
    /// For the cluster that `kubeconfig` describes.
    pub fn new(kubeconfig: &Path) -> Result<Self> {
        let (program, cache) = (tool("kubectl")?, Arc::new(Scratch::new()?));
        Ok(Self { program, kubeconfig: path::absolute(kubeconfig)?, flags: Vec::new(), cache })
    }

    /// For the cluster that `KUBECONFIG` names. It never falls back to `~/.kube/config`, which may be production.
    pub fn from_env() -> Result<Self> {
        let kubeconfig = std::env::var_os("KUBECONFIG").filter(|path| !path.is_empty());
        Self::new(Path::new(&kubeconfig.context("set KUBECONFIG to a cluster that the tests may change")?))
    }

    /// The kubeconfig in use.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// A kubectl that adds `flag` to every command, such as `--as=alice` or `--dry-run=server`.
    #[must_use]
    pub fn with_flag(&self, flag: &str) -> Self {
        let mut copy = self.clone();
        copy.flags.push(flag.to_owned());
        copy
    }

    /// A kubectl that works in an existing namespace.
    #[must_use]
    pub fn in_namespace(&self, name: &str) -> Self {
        self.with_flag(&format!("--namespace={name}"))
    }

    /// Creates a namespace and returns a kubectl that works in it.
    pub fn new_namespace(&self, name: &str) -> Result<Self> {
        self.run(&format!("create namespace {name}")).ok()?;
        Ok(self.in_namespace(name))
    }

    /// Runs `kubectl LINE`. The line is split as a shell would split it, but nothing is expanded.
    #[must_use]
    pub fn run(&self, line: &str) -> Answer {
        self.run_with_input(line, "")
    }

    /// [`Kubectl::run`], with `input` on standard input.
    #[must_use]
    pub fn run_with_input(&self, line: &str, input: impl Display) -> Answer {
        let typed = format!("kubectl {line}");
        let Some(words) = shlex::split(line) else { return Answer::not_run(typed, "a quote is not closed") };
        let (own, after_dashes) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
        let (verb, rest) = own.split_at(own.len().min(1));
        let mut command = Command::new(&self.program);
        command.current_dir(repository("")).args(verb).args(&self.flags).args(rest).args(after_dashes);
        command.env("KUBECONFIG", &self.kubeconfig).env("KUBECACHEDIR", self.cache.path());
        // The user's own aliases and defaults must not change a test.
        command.env("KUBERC", "off");
        Answer { command: typed, ..Answer::of(&mut command, &input.to_string()) }
    }

    /// `kubectl create -f -`.
    #[must_use]
    pub fn create(&self, manifest: impl Display) -> Answer {
        self.run_with_input("create --validate=false -f -", manifest)
    }

    /// `kubectl apply -f -`.
    #[must_use]
    pub fn apply(&self, manifest: impl Display) -> Answer {
        self.run_with_input("apply -f -", manifest)
    }

    /// `kubectl replace -f -`.
    #[must_use]
    pub fn replace(&self, manifest: impl Display) -> Answer {
        self.run_with_input("replace --validate=false -f -", manifest)
    }

    /// Sends a JSON merge patch.
    #[must_use]
    pub fn patch(&self, object: &str, patch: impl Display) -> Answer {
        self.run_with_input(&format!("patch {object} --type=merge --patch-file=/dev/stdin"), patch)
    }

    /// Sends a JSON merge patch to the status subresource.
    #[must_use]
    pub fn patch_status(&self, object: &str, patch: impl Display) -> Answer {
        self.patch(&format!("{object} --subresource=status"), patch)
    }

    /// An object, or a list, as JSON.
    pub fn get(&self, object: &str) -> Result<Value> {
        self.run(&format!("get {object} -o json")).json()
    }

    /// Waits until the value at a JSON pointer of an object is `expected`; absence equals `Value::Null`.
    pub fn wait_for(&self, object: &str, pointer: &str, expected: impl Into<Value>) -> Result<()> {
        let expected = expected.into();
        eventually(&format!("{pointer} of {object} to be {expected}"), || {
            let stored = self.get(object)?;
            let actual = stored.pointer(pointer).unwrap_or(&Value::Null);
            ensure!(*actual == expected, "it is {actual}, and the status is {}", stored["status"]);
            Ok(())
        })
    }

    /// Waits until an object no longer exists.
    pub fn wait_until_gone(&self, object: &str) -> Result<()> {
        let line = format!("get {object} --ignore-not-found -o yaml");
        eventually(&format!("{object} to go"), || self.run(&line).printed("").map(drop))
    }

    /// Installs the CRDs in a file, a folder or a kustomization, and waits until they are served.
    pub fn install_crds(&self, path: &Path) -> Result<()> {
        let flag = if path.join("kustomization.yaml").exists() { "-k" } else { "-f" };
        self.apply_crds(&format!("{flag} {}", shlex::try_quote(&path.to_string_lossy())?), "")
    }

    /// Installs a CRD from its manifest, and waits until it is served.
    pub fn install_crd(&self, manifest: impl Display) -> Result<()> {
        self.apply_crds("-f -", manifest)
    }

    fn apply_crds(&self, source: &str, input: impl Display) -> Result<()> {
        // Server-side, because a large CRD does not fit in the last-applied annotation.
        let line = format!("apply --server-side --force-conflicts --validate=false -o name {source}");
        let applied = self.run_with_input(&line, input).ok()?.stdout;
        for name in applied.lines().filter_map(|line| line.split_once('/')).map(|(_, name)| name) {
            eventually(&format!("{name} to be served"), || self.run(&format!("get {name} -o name")).ok())?;
        }
        Ok(())
    }

    /// Applies a contract and waits until it is in force.
    pub fn apply_contract(&self, contract: &Value) -> Result<()> {
        self.apply(contract).ok()?;
        self.wait_ready(contract["metadata"]["name"].as_str().context("the contract has no name")?)
    }

    /// Waits until the current generation of a contract is `Ready`.
    pub fn wait_ready(&self, contract: &str) -> Result<()> {
        self.wait_for_readiness(contract, "status", "True").map(drop)
    }

    /// Waits until the current generation's `Ready` condition has `reason`, and returns that condition.
    pub fn wait_for_reason(&self, contract: &str, reason: &str) -> Result<Value> {
        self.wait_for_readiness(contract, "reason", reason)
    }

    fn wait_for_readiness(&self, contract: &str, key: &str, expected: &str) -> Result<Value> {
        eventually(&format!("the Ready condition of {contract} to have the {key} {expected}"), || {
            let stored = self.get(&format!("fieldcontract/{contract}"))?;
            let status = &stored["status"];
            ensure!(status["observedGeneration"] == stored["metadata"]["generation"], "the status is stale: {status}");
            let mut conditions = status["conditions"].as_array().into_iter().flatten();
            let ready = conditions.find(|condition| condition["type"] == "Ready" && condition[key] == expected);
            ready.cloned().with_context(|| format!("the status is {status}"))
        })
    }
}
