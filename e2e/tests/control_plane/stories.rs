//! The demo's stories, and the sample that `make dev` suggests.

use anyhow::Result;
use lockstep_e2e::stories::{self, Stage, Story};
use serde_json::json;

use crate::cluster::Cluster;

fn play(story: Story) -> Result<()> {
    let cluster = Cluster::shared()?;
    let scrape = || cluster.operator.metrics();
    let stage = Stage::new(cluster.kubectl.clone(), &scrape);
    story.play(&stage)?;
    stories::COUNTERS.play(&stage)
}

#[test]
fn an_offset_is_written_tampering_is_refused_and_a_legacy_value_is_repaired() -> Result<()> {
    play(stories::OFFSET)
}

#[test]
fn serverless_is_recorded_as_knative_and_applies_again() -> Result<()> {
    play(stories::DEPLOYMENT_MODE)
}

#[test]
fn a_legacy_gpu_workload_is_not_mutated_and_can_be_deleted() -> Result<()> {
    play(stories::GPU_WORKLOAD)
}

#[test]
fn a_selector_changes_through_the_old_version_but_not_the_new() -> Result<()> {
    play(stories::SELECTOR)
}

#[test]
fn a_well_known_config_is_protected() -> Result<()> {
    play(stories::WELL_KNOWN_CONFIG)
}

#[test]
fn the_sample_does_what_its_comments_say() -> Result<()> {
    let cluster = Cluster::shared()?;
    let kubectl = &cluster.kubectl;
    let patch = |spec| kubectl.patch("database/orders", json!({"spec": spec}));
    kubectl.run("apply -k config/samples").ok_without_warning()?;
    kubectl.wait_ready("database")?;
    kubectl.run("apply -f config/samples/database.yaml").ok_without_warning()?;

    assert_eq!(kubectl.get("database/orders")?["spec"]["storageClass"], "standard");
    patch(json!({"storageClass": "fast"})).refused(&["(Immutable: contract database, field storageClass)"])?;
    kubectl.wait_for("database/orders", "/status/engine", "postgresql")?;
    patch(json!({"engine": "mysql"})).refused(&["(RecordMismatch: contract database, field engine)"])?;
    patch(json!({"engine": "postgresql", "storage": "10240Mi"})).ok_without_warning()?;
    patch(json!({"storage": "5Gi"})).refused(&["cannot shrink", "5Gi"])?;
    patch(json!({"storage": "1Ti"})).ok()?;
    kubectl.run("delete database orders").refused(&["orders is in production"])?;
    kubectl.run("label database orders tier-").ok()?;
    kubectl.run("delete database orders").ok()?;
    Ok(())
}
