//! A Go controller reads a custom resource into its types and writes it back. The API server's own types stand in for
//! the controller's: a pod template goes through them, and what the server then defaulted is taken out again.

use anyhow::Result;
use lockstep_e2e::{Kubectl, widget};
use serde_json::{Value, json};

use crate::cluster::{Tenant, WIDGET};

/// As a person writes it. Go adds empty maps to it, drops its zero values and respells its quantities.
fn template() -> Value {
    let main = json!({
        "name": "main", "image": "app:1", "args": [], "env": [{"name": "EMPTY", "value": ""}],
        "resources": {"limits": {"cpu": 1, "memory": "1024Mi"}, "requests": {"cpu": 0.5}},
        "volumeMounts": [{"name": "data", "mountPath": "/data", "readOnly": false}],
    });
    let volumes = json!([{"name": "data", "emptyDir": {"sizeLimit": "0.5Gi"}}]);
    let containers = json!([main, {"name": "side", "image": "side:1"}]);
    json!({"spec": {"hostNetwork": false, "nodeSelector": {}, "containers": containers, "volumes": volumes}})
}

fn through_go(kubectl: &Kubectl, template: &Value) -> Result<Value> {
    let holder = json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "t"}, "template": template});
    let mut typed = kubectl.run_with_input("create --dry-run=server -o json -f -", holder).json()?["template"].take();
    remove_defaults(&mut typed, template);
    Ok(typed)
}

/// Removes each scalar that was not sent and is not zero.
fn remove_defaults(typed: &mut Value, sent: &Value) {
    match typed {
        Value::Object(map) => map.retain(|key, value| {
            remove_defaults(value, &sent[key]);
            sent.get(key).is_some()
                || value.is_object()
                || [Value::Null, json!(""), json!(0), json!(false)].contains(value)
        }),
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(index, item)| remove_defaults(item, &sent[index]));
        }
        _ => {}
    }
}

fn held(name: &str, label: &str) -> Value {
    let metadata = json!({"finalizers": ["example.com/hold"], "labels": {"rule": label}});
    widget(name, json!({"metadata": metadata, "spec": {"template": template()}}))
}

/// The stored object as a Go client would send it back.
fn read_by_go(tenant: &Tenant, name: &str) -> Result<Value> {
    let mut object = tenant.kubectl.get(&format!("widget/{name}"))?;
    object["spec"]["template"] = through_go(&tenant.kubectl, &object["spec"]["template"])?;
    Ok(object)
}

#[test]
fn a_go_controller_can_remove_its_finalizer_under_every_kind_of_rule() -> Result<()> {
    let tenant = Tenant::new("finalizers")?;
    let cpu = "spec.template.spec.containers[name=*].resources.limits.cpu";
    let read_only = "spec.template.spec.containers[*].volumeMounts[*].readOnly";
    let rule = |path: &str, rule: &str| json!({"path": path, "validations": [{"rule": rule}]});
    let entries = [
        ("immutable", json!({"path": "spec", "updatePolicy": "Immutable"})),
        ("set-once", json!({"path": cpu, "updatePolicy": "SetOnce"})),
        ("derived", json!({"path": "spec.template.spec.hostNetwork", "value": false, "updatePolicy": "Derived"})),
        ("required", json!({"path": read_only, "required": true})),
        ("unchanged", rule("spec.template", "self == oldSelf")),
        ("integer", rule(cpu, "self < 4")),
        ("tolerated", rule("spec.template.spec.containers", "size(self) == 1")),
        ("non-empty", rule("spec.template.spec.containers[name=*].resources", "has(self.limits)")),
    ];
    let objects: Vec<_> = entries.iter().map(|(name, _)| held(name, name)).collect();
    tenant.kubectl.create(json!({"apiVersion": "v1", "kind": "List", "items": objects})).ok()?;
    let typed = through_go(&tenant.kubectl, &template())?;
    let main = &typed["spec"]["containers"][0];
    assert_eq!(main["resources"], json!({"limits": {"cpu": "1", "memory": "1Gi"}, "requests": {"cpu": "500m"}}));
    assert_eq!((&typed["spec"]["containers"][1]["resources"], main.get("args")), (&json!({}), None));

    for (name, mut entry) in entries {
        entry["name"] = "rule".into();
        tenant.guard_as(name, WIDGET, json!({"objectSelector": {"matchLabels": {"rule": name}}, "fields": [entry]}))?;
        let object = format!("widget/{name}");
        tenant.kubectl.run(&format!("delete {object} --wait=false")).ok()?;
        let mut released = tenant.kubectl.get(&object)?;
        released["metadata"]["finalizers"].take();
        released["spec"]["template"] = typed.clone();
        // The warning shows that the update would have been refused as it was sent.
        tenant.kubectl.replace(released).warned(&[&format!("finalizers-{name}")])?;
        tenant.kubectl.wait_until_gone(&object)?;
    }
    Ok(())
}

#[test]
fn a_frozen_spec_keeps_its_spelling_and_a_real_change_is_named() -> Result<()> {
    let tenant = Tenant::new("round-trip")?;
    tenant.guard(WIDGET, json!({"fields": [{"name": "all", "path": "spec", "updatePolicy": "Immutable"}]}))?;
    tenant.kubectl.create(held("w", "any")).ok()?;

    let mut labelled = read_by_go(&tenant, "w")?;
    labelled["metadata"]["labels"]["seen"] = "yes".into();
    tenant.kubectl.replace(labelled).warned(&["round-trip-widget"])?;
    assert_eq!(tenant.stored("widget/w", "/spec/template")?, template());
    assert_eq!(tenant.stored("widget/w", "/metadata/labels/seen")?, "yes");
    assert_eq!(tenant.stored("widget/w", "/metadata/generation")?, 1);

    let mut changed = read_by_go(&tenant, "w")?;
    changed["spec"]["template"]["spec"]["volumes"][0]["emptyDir"]["sizeLimit"] = "1Gi".into();
    tenant.kubectl.replace(&changed).refused(&["volumes[0].emptyDir.sizeLimit"])?;
    changed["metadata"]["finalizers"].take();
    tenant.kubectl.replace(&changed).refused(&["volumes[0].emptyDir.sizeLimit"])?;

    // A person means an added `false`, so it is refused and not silently undone.
    let hardened = json!({"spec": {"template": {"spec": {"automountServiceAccountToken": false}}}});
    tenant.kubectl.patch("widget/w", hardened).refused(&["automountServiceAccountToken", "absentMeans"])?;
    Ok(())
}
