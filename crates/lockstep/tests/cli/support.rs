//! A scratch folder to run the binary in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// The binary under test: `LOCKSTEP_BIN`, else the one that cargo built.
pub fn binary() -> String {
    std::env::var("LOCKSTEP_BIN").unwrap_or_else(|_| env!("CARGO_BIN_EXE_lockstep").to_owned())
}

/// Every sandbox has this as `contract.yaml`.
pub const CONTRACT: &str = "\
apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata:
  name: widgets
spec:
  targets:
  - apiVersion: example.com/v1
    kind: Widget
  params:
    tier: silver
  fields:
  - name: tier
    path: spec.tier
    valueExpression: params.tier
    aliases: {premium: gold}
    updatePolicy: Immutable
    validations:
    - rule: self in ['gold', 'silver']
      message: must be gold or silver
  deletion:
  - name: keep
    when: object.?spec.?tier.orValue('') == 'gold'
    message: gold widgets are kept
";

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The contract with one more line in its `spec`.
pub fn contract_with(line: &str) -> String {
    format!("{CONTRACT}  {line}\n")
}

/// A Widget, from `NAME` or `NAMESPACE/NAME`.
pub fn widget(name: &str, tier: &str) -> Value {
    let metadata = match name.split_once('/') {
        Some((namespace, name)) => json!({"name": name, "namespace": namespace}),
        None => json!({"name": name}),
    };
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "spec": {"tier": tier}})
}

pub fn yaml(objects: &[Value]) -> String {
    objects.iter().map(|object| serde_saphyr::to_string(object).unwrap()).collect::<Vec<_>>().join("---\n")
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap()).with("contract.yaml", CONTRACT)
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The environment is empty, so no test can reach a developer's cluster.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(binary());
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).env_clear().env("HOME", self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.pipe("", arguments)
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments), input.as_ref())
    }

    pub fn admit(&self, arguments: &str) -> Run {
        self.run(&format!("admit -c contract.yaml {arguments}"))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A command that fails early never reads its input.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn remarks(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    /// The command could not do its job, printed no verdict, and said all of this.
    #[track_caller]
    pub fn fails_with(self, texts: &[&str]) {
        let mut run = self.exits(2);
        assert_eq!(run.stdout, "");
        for text in texts {
            run = run.remarks(text);
        }
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Each line of `-o json` as `OPERATION NAME OUTCOME`, where a refusal's outcome is its first reason.
    pub fn verdicts(&self) -> Vec<String> {
        let verdict = |line: Value| {
            let outcome = match (line["allowed"].as_bool().unwrap(), line.get("skipped")) {
                (true, None) => "admitted",
                (true, Some(_)) => "skipped",
                (false, _) => line["violations"][0]["reason"].as_str().unwrap(),
            };
            let name = line["object"]["metadata"]["name"].as_str().unwrap_or("-");
            format!("{} {name} {outcome}", line["operation"].as_str().unwrap())
        };
        self.lines().into_iter().map(verdict).collect()
    }
}
