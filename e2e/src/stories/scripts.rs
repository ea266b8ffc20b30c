//! What each story says, runs and expects.

use anstyle::Style;
use anyhow::{Result, ensure};
use serde_json::json;

use super::stage::{Refusal, Stage, quote, say};

const FILES: &str = "e2e/fixtures/stories";

pub(super) fn offset(stage: &Stage) -> Result<()> {
    const CONTRACT: &str = "kueue-mpijob-offset";
    let set_offset = |job: &str, offset: &str| {
        let template = json!({"metadata": {"annotations": {"kueue.x-k8s.io/pod-index-offset": offset}}});
        let patch = json!({"spec": {"mpiReplicaSpecs": {"Worker": {"template": template}}}});
        format!("patch mpijob {job} --type=merge -p '{patch}'")
    };
    let show_report = |violating: u64| {
        stage.kubectl.wait_for(&format!("fieldcontract/{CONTRACT}"), "/status/violating", violating)?;
        stage.run(&format!("get fieldcontract {CONTRACT}")).ok()
    };

    say("When an MPI job's launcher also works, it takes rank 0, and Kueue needs an annotation that starts the \
         workers at 1. Before any rule existed, somebody stored a job with the offset \"invalid\".");
    stage.run(&format!("create -f {FILES}/mpijob-legacy.yaml")).ok()?;

    say("One contract now says what the offset should be. Its report finds the old job.");
    stage.enforce_from_catalogue(CONTRACT)?;
    show_report(1)?;

    say("A new job, whose manifest has no offset, gets one.");
    stage.run(&format!("create -f {FILES}/mpijob.yaml")).ok_without_warning()?;
    stage
        .run("get mpijob train -o jsonpath='{.spec.mpiReplicaSpecs.Worker.template.metadata.annotations}'")
        .printed(r#"{"kueue.x-k8s.io/pod-index-offset":"1"}"#)?;

    say("Tampering is refused, and the refusal names the value that would be accepted.");
    let drifted = Refusal { contract: CONTRACT, field: "workerOffset", reason: "Drifted" };
    stage.refused(&set_offset("train", "5"), drifted, r#"must be "1""#)?;

    say("The old job is not stuck: it can be relabelled as it is, and repaired. The report follows.");
    stage.run("label mpijob legacy team=research").ok()?;
    stage.run(&set_offset("legacy", "1")).ok_without_warning()?;
    show_report(0).map(drop)
}

pub(super) fn deployment_mode(stage: &Stage) -> Result<()> {
    const CONTRACT: &str = "kserve-deployment-mode";
    let apply = format!("apply -f {FILES}/inferenceservice.yaml");

    say("KServe renamed its deployment mode \"Serverless\" to \"Knative\", but manifests in Git still use the old \
         name. This contract knows both, and records the mode in status so that it cannot change.");
    stage.enforce_from_catalogue(CONTRACT)?;
    stage.run(&apply).ok()?;

    say("The annotation keeps the user's spelling. The record has the current one.");
    stage.kubectl.wait_for("inferenceservice/classifier", "/status/deploymentMode", "Knative")?;
    stage
        .run(
            "get inferenceservice classifier -o jsonpath=\
             'written: {.metadata.annotations.serving\\.kserve\\.io/deploymentMode}, recorded: {.status.deploymentMode}'",
        )
        .printed("written: Serverless, recorded: Knative")?;

    say("Both spellings mean the same, so the new one is accepted, and the old manifest applies again cleanly.");
    let set_mode =
        |mode| format!("annotate --overwrite inferenceservice classifier serving.kserve.io/deploymentMode={mode}");
    stage.run(&set_mode("Knative")).ok_without_warning()?;
    stage.run(&apply).ok_without_warning()?.printed("inferenceservice.serving.kserve.io/classifier configured")?;

    say("A real change of mode is refused.");
    let mismatch = Refusal { contract: CONTRACT, field: "deploymentMode", reason: "RecordMismatch" };
    stage.refused(&set_mode("Standard"), mismatch, "cannot be changed from 'Knative' to 'Standard'")
}

pub(super) fn gpu_workload(stage: &Stage) -> Result<()> {
    const CONTRACT: &str = "grove-auto-mnnvl";

    say("Grove marks new GPU workloads for multi-node NVLink, and freezes the mark. This workload, which has a \
         finalizer, is older than that rule.");
    stage.run(&format!("create -f {FILES}/podcliqueset-legacy.yaml")).ok()?;
    stage.enforce_from_catalogue(CONTRACT)?;

    say("A new workload gets the mark. The old one does not, even when it is edited: a default written on update \
         would break the freeze, and then no update could ever pass.");
    stage.run(&format!("create -f {FILES}/podcliqueset.yaml")).ok()?;
    stage.run(r#"patch podcliqueset legacy --type=merge -p '{"spec":{"replicas":2}}'"#).ok_without_warning()?;
    stage
        .run(r"get podcliqueset fresh legacy -o custom-columns='NAME:.metadata.name,MARK:.metadata.annotations.grove\.io/auto-mnnvl'")
        .printed("NAME     MARK\nfresh    enabled\nlegacy   <none>")?;

    say("The freeze holds against a user who adds the mark later.");
    let frozen = Refusal { contract: CONTRACT, field: "autoMNNVL", reason: "Immutable" };
    stage.refused("annotate podcliqueset legacy grove.io/auto-mnnvl=enabled", frozen, "cannot be added")?;

    say("And the old workload can be deleted, because its finalizer can be removed.");
    stage.run("delete podcliqueset legacy --wait=false").ok()?;
    stage.run(r#"patch podcliqueset legacy --type=merge -p '{"metadata":{"finalizers":null}}'"#).ok()?;
    stage.run("get podcliqueset legacy").refused(&["NotFound"]).map(drop)
}

pub(super) fn selector(stage: &Stage) -> Result<()> {
    const CONTRACT: &str = "fleet-selector";
    let select = |version: &str| {
        format!(
            r#"patch fleets.{version}.example.com web --type=merge -p '{{"spec":{{"selector":{{"app":"shop"}}}}}}'"#
        )
    };

    say("Changing a workload's selector orphans its pods. The Fleet kind allowed that in v1beta1, and old clients \
         rely on it, so this contract freezes the selector and exempts that version.");
    stage.enforce(CONTRACT, &format!("-f {FILES}/fleet-contract.yaml"))?;
    stage.run(&format!("create -f {FILES}/fleet.yaml")).ok()?;

    say("Through v1 the change is refused.");
    let frozen = Refusal { contract: CONTRACT, field: "selector", reason: "Immutable" };
    stage.refused(&select("v1"), frozen, "is immutable")?;

    say("Through v1beta1 the same change to the same object goes ahead.");
    stage.run(&select("v1beta1")).ok()?;
    stage.run("get fleet web -o jsonpath='{.spec.selector}'").printed(r#"{"app":"shop"}"#).map(drop)
}

pub(super) fn well_known_config(stage: &Stage) -> Result<()> {
    const CONTRACT: &str = "kserve-llm-config";
    const CONFIG: &str = "llminferenceserviceconfig kserve-config-llm-template -n kserve";

    say("Every KServe LLM service builds on a few well-known configs. This contract looks after them.");
    stage.enforce_from_catalogue(CONTRACT)?;
    stage.run("create namespace kserve").ok()?;
    stage.run(&format!("create -f {FILES}/well-known-config.yaml")).ok()?;

    say("Editing one draws a warning.");
    stage
        .run(&format!(r#"patch {CONFIG} --type=merge -p '{{"spec":{{"replicas":2}}}}'"#))
        .warned(&["modifying well-known config kserve/kserve-config-llm-template is not recommended"])?;

    say("Deleting one is refused.");
    let protected = Refusal { contract: CONTRACT, field: "wellKnownProtected", reason: "Protected" };
    stage.refused(&format!("delete {CONFIG}"), protected, "kserve/kserve-config-llm-template cannot be deleted")
}

pub(super) fn counters(stage: &Stage) -> Result<()> {
    const REJECTIONS: &str = "lockstep_rejections_total";

    say("The operator's /metrics page counts refusals for Prometheus, by contract, field and reason. These are the \
         series that are no longer zero.");
    let metrics = (stage.scrape)()?;
    metrics.series(REJECTIONS, &[]).filter(|line| !line.ends_with(" 0")).for_each(|line| quote(Style::new(), line));

    let refusals = stage.refusals.borrow();
    ensure!(!refusals.is_empty(), "no story was played before this one");
    for Refusal { contract, field, reason } in refusals.iter() {
        // Not exactly one: the API server asks again if its cached copy of the object was stale.
        let counted = metrics.count(REJECTIONS, &[("contract", contract), ("field", field), ("reason", reason)]);
        ensure!(counted > 0, "the {reason} refusal by {contract} was not counted");
    }
    Ok(())
}
