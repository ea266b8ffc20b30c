//! The authoring tools against real kubectl and a real API server.
#![cfg(test)]

mod live;
mod merge;
mod reading;
mod tutorial;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use lockstep_e2e::{Answer, ControlPlane, Scratch, Shared, lockstep_binary};
use serde_json::Value;

/// No operator runs here, so what the cluster does is the doing of kubectl and the API server alone.
static PLANE: Shared<ControlPlane> = Shared::new(ControlPlane::start);

/// Runs `lockstep admit -o json` with one contract on a manifest.
fn admit(contract: &Value, manifest: &str, flags: &str, kubeconfig: &Path) -> Result<Answer> {
    let scratch = Scratch::new()?;
    let mut command = Command::new(lockstep_binary()?);
    command.args(["admit", "-o", "json", "-f", "-", "-c"]).arg(scratch.write("contract.json", contract.to_string())?);
    Ok(Answer::of(command.args(flags.split_whitespace()).env("KUBECONFIG", kubeconfig), manifest))
}

fn verdict(answer: &Answer) -> Result<Value> {
    serde_json::from_str(&answer.stdout).with_context(|| format!("expected one verdict:\n{answer}"))
}
