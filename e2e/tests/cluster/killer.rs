//! `kill -9` for a replica, through the API alone.
//!
//! Deleting a pod, even by force, sends SIGTERM first. And a container's first process can be killed only from
//! outside its PID namespace, so this takes a pod that sees the node's processes.

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{Kubectl, eventually};
use serde_json::{Value, json};

use crate::fence::Fence;
use crate::installation::{Installation, name};

/// Kills the operator in the pod whose uid matches `$1`.
const SCRIPT: &str = r#"
for pid in $(pidof lockstep); do grep -q "$1" "/proc/$pid/cgroup" && kill -9 "$pid" && exit; done
echo "the pod has no process" >&2
exit 1
"#;

pub struct Killer {
    kubectl: Kubectl,
    victim: String,
    cgroup: String,
    fence: Fence,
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
        let cgroup = victim["metadata"]["uid"].as_str().context("the pod has no uid")?.replace('-', ".");
        Ok(Self { kubectl, victim: name(victim).to_owned(), cgroup, fence: Fence::new(&installation.system) })
    }

    /// Kills the victim. The kubelet brings it back, but it cannot have the Lease again while this lives.
    pub fn kill(&self) -> Result<()> {
        self.fence.keep_out(&self.victim)?;
        let line = format!("exec killer --stdin -- sh -s {}", self.cgroup);
        self.kubectl.run_with_input(&line, SCRIPT).ok().map(drop)
    }

    /// The victim must have died of the signal, and another pod must lead.
    pub fn ensure_failover(&self, installation: &Installation) -> Result<()> {
        let exit_code = "/status/containerStatuses/0/lastState/terminated/exitCode";
        installation.system.wait_for(&format!("pod/{}", self.victim), exit_code, 128 + 9)?;
        eventually("another pod to hold the Lease", || {
            ensure!(name(&installation.leader()?) != self.victim, "the victim has it");
            Ok(())
        })
    }
}
