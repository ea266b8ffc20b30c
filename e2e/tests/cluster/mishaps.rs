//! What must not cost the widgets' contract its webhooks. The suite `rollout` plays these too.
//!
//! Each runs under a stream of writes, and leaves the contract as it found it.

use anyhow::{Context, Result, ensure};
use lockstep_e2e::fixtures::{free_form_crd, merged};
use lockstep_e2e::{Kubectl, Metrics, eventually};
use serde_json::{Value, json};

use crate::guarded::{CONTRACT, ROLE, contract_with, role, wait_for_a_record};
use crate::traffic;

/// The operator, as pods or as processes.
pub trait Replicas {
    /// Returns once none runs.
    fn stop(&mut self) -> Result<()>;
    /// Returns once all are ready.
    fn start(&mut self) -> Result<()>;
    fn metrics(&self) -> Result<Metrics>;
}

pub fn a_typo_while_no_replica_runs(widgets: &Kubectl, replicas: &mut impl Replicas) -> Result<()> {
    let good = generation(widgets)?;
    let tally = traffic::during(widgets, || {
        replicas.stop()?;
        let typo = json!({"name": "colour", "path": "spec.colour", "validations": [{"rule": "slef != ''"}]});
        widgets.apply(contract_with(&[typo])).ok()?;
        replicas.start()?;
        // The last good generation keeps its records too.
        wait_for_a_record(widgets, "despite-the-typo")
    })?;
    tally.ensure_nothing_bad_admitted()?;

    let tally = traffic::during(widgets, || {
        expect_degraded(widgets, replicas, "InvalidContract", &good, &["slef", "stays in force"])?;
        recover(widgets, replicas)
    })?;
    tally.ensure_undisturbed()
}

pub fn the_role_is_removed(widgets: &Kubectl, replicas: &mut impl Replicas) -> Result<()> {
    let tally = traffic::during(widgets, || {
        widgets.run(&format!("delete clusterrole/{ROLE}")).ok()?;
        let can_list = "auth can-i list widgets.example.com --as=system:serviceaccount:lockstep-system:lockstep";
        eventually("the permission to go", || {
            let answer = widgets.run(can_list);
            ensure!(answer.stdout.starts_with("no"), "{answer}");
            Ok(())
        })?;
        // A watch that is open outlasts its permission.
        replicas.stop()?;
        replicas.start()?;
        widgets.wait_for_reason(CONTRACT, "Forbidden").map(drop)
    })?;
    tally.ensure_nothing_bad_admitted()?;

    let tally = traffic::during(widgets, || {
        expect_degraded(widgets, replicas, "Forbidden", &generation(widgets)?, &["Writes are judged", "list, watch"])?;
        widgets.apply(role()).ok()?;
        recover(widgets, replicas)
    })?;
    tally.ensure_undisturbed()
}

/// The contract names only `v1beta1`, and the writers use `v1`.
pub fn the_target_version_ends(widgets: &Kubectl, replicas: &impl Replicas) -> Result<()> {
    let set_beta = |served: Option<bool>| {
        let v1 = free_form_crd("Widget")["spec"]["versions"][0].take();
        let beta =
            served.map(|served| merged(v1.clone(), json!({"name": "v1beta1", "served": served, "storage": false})));
        let versions: Vec<_> = std::iter::once(v1).chain(beta).collect();
        widgets.patch("crd/widgets.example.com", json!({"spec": {"versions": versions}})).ok()
    };
    set_beta(Some(true))?;
    let targets = json!({"spec": {"targets": [{"apiVersion": "example.com/v1beta1", "kind": "Widget"}]}});
    widgets.apply_contract(&merged(contract_with(&[]), targets))?;

    let tally = traffic::during(widgets, || {
        set_beta(Some(false))?;
        expect_degraded(widgets, replicas, "TargetNotFound", &generation(widgets)?, &["through example.com/v1 are"])?;
        set_beta(None).map(drop)
    })?;
    tally.ensure_undisturbed()?;
    recover(widgets, replicas)
}

fn generation(widgets: &Kubectl) -> Result<Value> {
    Ok(widgets.get(&format!("fieldcontract/{CONTRACT}"))?["metadata"]["generation"].take())
}

/// The status, an Event and the metric must all say it.
fn expect_degraded(
    widgets: &Kubectl,
    replicas: &impl Replicas,
    reason: &str,
    enforced: &Value,
    fragments: &[&str],
) -> Result<()> {
    let uid = eventually(&format!("the status to say {reason}, with {fragments:?}"), || {
        let ready = widgets.wait_for_reason(CONTRACT, reason)?;
        let message = ready["message"].as_str().unwrap_or_default();
        ensure!(ready["status"] == "False" && fragments.iter().all(|it| message.contains(it)), "it says {ready}");
        let contract = widgets.get(&format!("fieldcontract/{CONTRACT}"))?;
        ensure!(contract["status"]["enforcedGeneration"] == *enforced, "it is {}", contract["status"]);
        Ok(contract["metadata"]["uid"].as_str().context("the contract has no uid")?.to_owned())
    })?;
    let events = format!("events --field-selector=involvedObject.uid={uid},type=Warning,reason={reason}");
    eventually("an Event", || {
        widgets.in_namespace("default").get(&events)?["items"].get(0).map(drop).context("there is none")
    })?;
    wait_for_degraded_replicas(replicas, 2)
}

fn recover(widgets: &Kubectl, replicas: &impl Replicas) -> Result<()> {
    widgets.apply_contract(&contract_with(&[]))?;
    wait_for_degraded_replicas(replicas, 0)
}

fn wait_for_degraded_replicas(replicas: &impl Replicas, expected: u64) -> Result<()> {
    eventually(&format!("{expected} replicas to call the contract degraded"), || {
        let count = replicas.metrics()?.count("lockstep_contract_degraded", &[("contract", CONTRACT)]);
        ensure!(count == expected, "{count} do");
        Ok(())
    })
}
