//! `admit --live` judges the very object that `kubectl apply` goes on to store.

use anyhow::Result;
use lockstep_e2e::{Kubectl, eventually, fixtures};
use serde_json::{Value, json};

use crate::{PLANE, admit, verdict};

/// A namespace for each kind of apply, and the flags that kubectl and Lockstep both take for it.
const APPLIES: [(&str, &str); 2] = [("client", ""), ("server", "--server-side --field-manager=pipeline")];

fn apply(kubectl: &Kubectl, flags: &str, manifest: &Value) -> Result<Value> {
    let force = if flags.is_empty() { "" } else { "--force-conflicts" };
    kubectl.run_with_input(&format!("apply -f - -o json {flags} {force}"), manifest).json()
}

/// Asks Lockstep, then applies for real, and compares.
fn assert_foreseen(kubectl: &Kubectl, namespace: &str, flags: &str, manifest: &Value) -> Result<()> {
    let target = json!({"apiVersion": manifest["apiVersion"], "kind": manifest["kind"]});
    let fields = json!([{"name": "named", "path": "metadata.name", "required": true}]);
    let contract = fixtures::contract("any", "", json!({"targets": [target], "fields": fields}));
    let live = format!("--live -n {namespace} {flags}");
    let foreseen = eventually("the kind's schema to be published", || {
        verdict(&admit(&contract, &manifest.to_string(), &live, kubectl.kubeconfig())?)
    })?;
    let stored = apply(kubectl, flags, manifest)?;
    let server_set = json!({"metadata": {
        "uid": null, "resourceVersion": null, "generation": null, "creationTimestamp": null, "managedFields": null,
    }});
    let [foreseen, stored] =
        [foreseen["object"].clone(), stored].map(|object| fixtures::merged(object, server_set.clone()));
    assert_eq!(json_patch::diff(&foreseen, &stored).to_string(), "[]", "after applying {flags} {manifest}");
    Ok(())
}

#[test]
fn a_custom_resource_keeps_defaults_and_loses_what_the_manifest_dropped() -> Result<()> {
    let kubectl = PLANE.get()?.kubectl();
    let port = json!({"type": "object", "properties": {
        "port": {"type": "integer"}, "protocol": {"type": "string", "default": "TCP"},
    }});
    let mut crd = fixtures::free_form_crd("Gateway");
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"] = json!({
        "type": "object", "x-kubernetes-preserve-unknown-fields": true,
        "properties": {"class": {"type": "string", "default": "shared"}, "ports": {"type": "array", "items": port}},
    });
    kubectl.install_crd(crd)?;
    for (side, flags) in APPLIES {
        let namespace = format!("custom-{side}");
        let kubectl = kubectl.new_namespace(&namespace)?;
        let foresee = |spec: Value| {
            let mut manifest = fixtures::object("Gateway", "g", json!({}));
            manifest["spec"] = spec;
            assert_foreseen(&kubectl, &namespace, flags, &manifest)
        };

        foresee(json!({"class": "own", "ports": [{"port": 80}], "tls": {"mode": "on"}, "note": "a"}))?;
        let by_others =
            json!({"metadata": {"labels": {"a": "b"}}, "spec": {"zone": "z", "note": "b", "tls": {"ca": "x"}}});
        kubectl.patch("gateway/g", by_others).ok()?;
        foresee(json!({"class": "own", "ports": [{"port": 80}], "tls": {"mode": "on"}, "note": "a"}))?;
        foresee(json!({"ports": [{"port": 443}, {"port": 53, "protocol": "UDP"}], "tls": {}}))?;
        foresee(json!({"zone": null}))?;
    }
    Ok(())
}

#[test]
fn a_built_in_kind_merges_its_lists_by_key() -> Result<()> {
    let deployment = |image: &str, env: Value, strategy: Value| {
        let container = json!({
            "name": "app", "image": image, "env": env, "ports": [{"containerPort": 80}], "stdin": false,
            "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}},
        });
        json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "d"},
            "spec": {
                "selector": {"matchLabels": {"app": "d"}}, "strategy": strategy,
                "template": {"metadata": {"labels": {"app": "d"}}, "spec": {"containers": [container], "tolerations": []}},
            },
        })
    };
    let variable = |name: &str| json!({"name": name, "value": "1"});
    let rolling = json!({"type": "RollingUpdate"});
    let first = deployment("app:1", json!([variable("A"), variable("B")]), rolling.clone());
    for (side, flags) in APPLIES {
        let namespace = format!("built-in-{side}");
        let kubectl = PLANE.get()?.kubectl().new_namespace(&namespace)?;
        apply(&kubectl, flags, &first)?;
        let sidecar =
            json!({"spec": {"replicas": 3, "template": {"spec": {"containers": [{"name": "mesh", "image": "m:1"}]}}}});
        kubectl.run(&format!("patch deployment/d -p '{sidecar}'")).ok()?;
        kubectl.run("set env deployment/d -c app INJECTED=1").ok()?;

        assert_foreseen(&kubectl, &namespace, flags, &first)?;
        assert_foreseen(
            &kubectl,
            &namespace,
            flags,
            &deployment("app:2", json!([variable("C"), variable("B")]), rolling.clone()),
        )?;
        // Only a client-side apply drops the defaults of the strategy that it leaves.
        let last = if flags.is_empty() { json!({"type": "Recreate"}) } else { rolling.clone() };
        assert_foreseen(&kubectl, &namespace, flags, &deployment("app:2", json!([variable("B")]), last))?;
    }
    Ok(())
}
