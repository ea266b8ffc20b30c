//! `kill -9` for a replica, through the API alone.
//!
//! Deleting a pod, even by force, sends SIGTERM first. And a container's first process can be killed only from
//! outside its PID namespace, so this takes a pod that sees the node's processes.

use anyhow::{Context, Result};
use lockstep_e2e::{Kubectl, eventually};
use serde_json::{Value, json};

use crate::installation::Installation;

/// Kills the operator in the pod whose uid matches `$1`, and then each time that the kubelet restarts it.
const SCRIPT: &str = r#"
strike() {
  for pid in $(pidof lockstep); do grep -q "$1" "/proc/$pid/cgroup" && kill -9 "$pid" && return; done
  false
}
strike "$1" || { echo "the pod has no process" >&2; exit 1; }
while sleep 0.1; do strike "$1"; done </dev/null >/dev/null 2>&1 &
"#;

pub struct Killer {
    kubectl: Kubectl,
    victim: String,
}

impl Killer {
    /// Starts on the node of `victim`, a pod.
    pub fn beside(installation: &Installation, victim: &Value) -> Result<Self> {
        let kubectl = installation.kubectl.new_namespace("lockstep-e2e-killer")?;
        kubectl.run("label namespace lockstep-e2e-killer pod-security.kubernetes.io/enforce=privileged").ok()?;
        let pod = json!({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "killer"},
            "spec": {
                "nodeName": victim["spec"]["nodeName"], "hostPID": true, "terminationGracePeriodSeconds": 1,
                "containers": [{
                    "name": "killer", "image": "docker.io/library/busybox:stable", "command": ["sleep", "3600"],
                    // As the operator's own user it needs no capability, and can signal little else.
                    "securityContext": {"runAsUser": 65532, "capabilities": {"drop": ["ALL"]}},
                }],
            },
        });
        eventually("the namespace to get its service account", || kubectl.create(&pod).ok())?;
        kubectl.wait_for("pod/killer", "/status/phase", "Running")?;
        // The systemd cgroup driver writes a uid with underscores.
        let victim = victim["metadata"]["uid"].as_str().context("the pod has no uid")?.replace('-', ".");
        Ok(Self { kubectl, victim })
    }

    /// Kills the victim, and keeps it dead until the test ends, so that it cannot win the Lease back.
    pub fn kill(&self) -> Result<()> {
        let line = format!("exec killer --stdin -- sh -s {}", self.victim);
        self.kubectl.run_with_input(&line, SCRIPT).ok().map(drop)
    }
}
