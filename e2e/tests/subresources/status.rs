//! Writes through `/status`.

use anyhow::Result;
use lockstep_e2e::fixtures;
use serde_json::json;

use crate::support::{Scene, frozen, pod};

#[test]
fn a_label_cannot_be_changed_through_the_status() -> Result<()> {
    let scene = Scene::new("labels")?;
    let patch = |patch| scene.kubectl.patch_status("pod/p", patch);
    let relabel = |team: &str| patch(json!({"metadata": {"labels": {"team": team}}}));
    scene.kubectl.create(pod("p")).ok()?;

    scene.guard("Pod", json!({"fields": [frozen("metadata.labels.team")]}))?;
    scene.passes_uncalled(|| relabel("b"))?;

    scene.guard("Pod", json!({"subresources": ["status"], "fields": [frozen("metadata.labels.team")]}))?;
    relabel("c").refused(&["metadata.labels.team", "Immutable"])?;
    scene.passes_uncalled(|| patch(json!({"metadata": {"labels": {"other": "x"}}, "status": {"message": "fine"}})))
}

#[test]
fn a_field_of_the_status_can_have_rules() -> Result<()> {
    let scene = Scene::new("disks")?;
    let patch = |status| scene.kubectl.patch_status("disk/d", json!({"status": status}));
    scene.kubectl.install_crd(fixtures::free_form_crd("Disk"))?;
    let id =
        json!({"name": "id", "path": "status.id", "updatePolicy": "SetOnce", "validations": [{"rule": "self > 0"}]});
    scene.guard("Disk", json!({"subresources": ["status"], "fields": [id]}))?;
    scene.kubectl.create(fixtures::object("Disk", "d", json!({}))).ok()?;

    patch(json!({"id": 0})).refused(&["status.id", "Invalid"])?;
    patch(json!({"id": 1})).ok()?;
    patch(json!({"id": 2})).refused(&["status.id", "Immutable"])?;
    scene.passes_uncalled(|| patch(json!({"phase": "Ready"})))
}
