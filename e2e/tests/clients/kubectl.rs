//! `kubectl apply`, on either side, with `--force`, and `kubectl replace`.

use anyhow::Result;
use lockstep_e2e::{fixtures, widget};
use serde_json::{Value, json};

use crate::cluster::{DEPLOYMENT, Tenant, WIDGET};

#[test]
fn a_manifest_whose_list_was_given_defaults_can_be_applied_again() -> Result<()> {
    let tenant = Tenant::new("replay")?;
    let state =
        json!({"name": "state", "path": "spec.rules[name=*].state", "value": "any", "updatePolicy": "Immutable"});
    let role = json!({"name": "role", "path": "spec.users[*].role", "value": "guest", "required": true});
    tenant.guard(WIDGET, json!({"fields": [state, role]}))?;

    for (side, kubectl) in tenant.appliers() {
        let object = format!("widget/{side}");
        let manifest = |users: Value| widget(side, json!({"spec": {"rules": [{"name": "a"}], "users": users}}));
        let first = manifest(json!([{"id": "ann", "role": "admin"}, {"id": "bob"}]));
        kubectl.apply(&first).ok_without_warning()?;
        let created = tenant.stored(&object, "/spec")?;
        assert_eq!((&created["rules"][0]["state"], &created["users"][1]["role"]), (&json!("any"), &json!("guest")));

        kubectl.apply(&first).ok_without_warning()?;
        tenant.kubectl.with_flag("--dry-run=server").replace(&first).ok_without_warning()?;
        assert_eq!(tenant.stored(&object, "/spec")?, created);
        assert_eq!(tenant.stored(&object, "/metadata/generation")?, 1);

        // The first place in the list changes hands, and its role must not go with it.
        kubectl.apply(manifest(json!([{"id": "eve"}, {"id": "bob"}]))).refused(&["spec.users[0].role", "Required"])?;
    }
    Ok(())
}

#[test]
fn an_overwritten_value_can_be_applied_again_only_with_default_on_update() -> Result<()> {
    let tenant = Tenant::new("overwritten")?;
    let derived = |name: &str, on_update| json!({"name": name, "path": format!("spec.{name}"), "value": "z", "updatePolicy": "Derived", "defaultOnUpdate": on_update});
    tenant.guard(WIDGET, json!({"fields": [derived("once", false), derived("always", true)]}))?;

    let once = widget("once", json!({"spec": {"once": "x"}}));
    tenant.kubectl.apply(&once).warned(&["spec.once", "refused"])?;
    tenant.kubectl.apply(&once).refused(&["spec.once", "Drifted"])?;
    for (side, kubectl) in tenant.appliers() {
        for _ in 0..2 {
            kubectl.apply(widget(side, json!({"spec": {"always": "x"}}))).warned(&["spec.always"])?;
        }
        assert_eq!(tenant.stored(&format!("widget/{side}"), "/spec")?, json!({"once": "z", "always": "z"}));
        assert_eq!(tenant.stored(&format!("widget/{side}"), "/metadata/generation")?, 1);
    }
    Ok(())
}

#[test]
fn force_recreates_an_object_only_if_it_can_come_back() -> Result<()> {
    let tenant = Tenant::new("force")?;
    let manifest = |name, metal, size| widget(name, json!({"spec": {"metal": metal, "size": size}}));
    let force = |manifest| tenant.kubectl.run_with_input("apply --force -f -", manifest);
    let uid = |name| tenant.stored(&format!("widget/{name}"), "/metadata/uid");
    tenant.kubectl.apply(manifest("legacy", "tin", 1)).ok()?;
    tenant.kubectl.apply(manifest("sound", "gold", 1)).ok()?;
    let metal = json!({"name": "metal", "path": "spec.metal", "validations": [{"rule": "self == 'gold'"}]});
    tenant.guard(
        WIDGET,
        json!({"fields": [metal, {"name": "size", "path": "spec.size", "updatePolicy": "Immutable"}]}),
    )?;

    let legacy = uid("legacy")?;
    for (doomed, field) in [(manifest("legacy", "lead", 1), "spec.metal"), (manifest("legacy", "tin", 2), "spec.size")]
    {
        let refusal = force(doomed).refused(&["(Forbidden)", field])?.stderr;
        // Flux deletes on these words, whatever the code.
        assert!(!refusal.contains("is immutable") && !refusal.contains("immutable field"), "{refusal}");
        assert_eq!(uid("legacy")?, legacy);
    }

    let sound = uid("sound")?;
    tenant.kubectl.apply(manifest("sound", "gold", 2)).refused(&["is invalid", "is immutable"])?;
    force(manifest("sound", "gold", 2)).ok()?;
    assert_ne!(uid("sound")?, sound);
    // The new object is refused as a create too, so kubectl creates the stored one again.
    force(manifest("sound", "lead", 2)).refused(&["spec.metal"])?;
    assert_eq!(tenant.stored("widget/sound", "/spec")?, json!({"metal": "gold", "size": 2}));
    Ok(())
}

#[test]
fn a_broken_rule_on_the_spec_does_not_block_a_field_that_it_does_not_read() -> Result<()> {
    let tenant = Tenant::new("unread")?;
    let manifest = |most, image| widget("w", json!({"spec": {"replicas": 0, "maxUnavailable": most, "image": image}}));
    tenant.kubectl.apply(manifest(2, "a")).ok()?;
    let within =
        json!({"name": "within", "path": "spec", "validations": [{"rule": "self.maxUnavailable <= self.replicas"}]});
    tenant.guard(WIDGET, json!({"fields": [within]}))?;

    tenant.kubectl.apply(manifest(2, "b")).ok()?;
    assert_eq!(tenant.count("lockstep_admission_requests_total", "widget", "UPDATE")?, 0);
    tenant.kubectl.apply(manifest(3, "b")).refused(&["field within"])?;

    // With a second entry that reads the image, the API server calls, and the engine has to tolerate.
    tenant.guard(
        WIDGET,
        json!({"fields": [within, {"name": "image", "path": "spec.image", "validations": [{"rule": "self != ''"}]}]}),
    )?;
    tenant.kubectl.apply(manifest(2, "c")).warned(&["tolerated", "field within"])?;
    Ok(())
}

#[test]
fn a_refusal_names_what_changed_and_the_way_out() -> Result<()> {
    let tenant = Tenant::new("wording")?;
    let frozen = json!({"name": "pod", "path": "spec.template", "updatePolicy": "Immutable"});
    tenant.guard(DEPLOYMENT, json!({"fields": [frozen]}))?;
    tenant.kubectl.apply(fixtures::deployment("web", json!({"spec": {"replicas": 0}}))).ok()?;
    let change = ["containers[0].image", "app:1", "app:2"];
    let refusal = tenant.kubectl.run("set image deployment/web main=app:2").refused(&change)?.stderr;
    assert!(!refusal.contains("terminationMessagePath"), "{refusal}");

    let zero = json!({"name": "ready", "path": "spec.minReadySeconds", "value": 0, "updatePolicy": "Derived"});
    tenant.guard_as("zero", DEPLOYMENT, json!({"fields": [zero]}))?;
    tenant.kubectl.apply(fixtures::deployment("other", json!({}))).refused(&["spec.minReadySeconds", "absentMeans"])?;

    let plain = json!({"name": "note", "path": "spec.note", "validations": [{"rule": "self == ''", "message": "not {actual}"}]});
    tenant.guard(WIDGET, json!({"fields": [plain]}))?;
    let refusal =
        tenant.kubectl.create(widget("w", json!({"spec": {"note": "\u{1b}[2J\u{7}"}}))).refused(&["[2J"])?.stderr;
    assert!(!refusal.trim_end().contains(char::is_control) && !refusal.contains("^["), "{refusal:?}");
    Ok(())
}

#[test]
fn a_default_in_an_atomic_map_outlives_a_second_apply() -> Result<()> {
    let tenant = Tenant::new("atomic")?;
    let team = json!({"name": "team", "path": "spec.selector.matchLabels.team", "value": "a", "required": true});
    tenant.guard(("policy/v1", "PodDisruptionBudget"), json!({"fields": [team]}))?;
    for (side, kubectl) in tenant.appliers() {
        let spec = json!({"minAvailable": 1, "selector": {"matchLabels": {"app": "shop"}}});
        for _ in 0..2 {
            let metadata = json!({"name": side});
            kubectl
                .apply(json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec}))
                .ok_without_warning()?;
        }
        assert_eq!(tenant.stored(&format!("pdb/{side}"), "/spec/selector/matchLabels/team")?, "a");
        assert_eq!(tenant.stored(&format!("pdb/{side}"), "/metadata/generation")?, 1);
    }
    Ok(())
}
