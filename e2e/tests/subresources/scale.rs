//! `kubectl scale`.

use anyhow::Result;
use lockstep_e2e::fixtures::{self, merged};
use serde_json::{Value, json};

use crate::support::{Scene, frozen, rule};

pub const EVEN: &str = "an even count has no majority";

pub fn odd_replicas() -> Value {
    json!({"subresources": ["scale"], "fields": [rule("spec.replicas", "self % 2 == 1", EVEN)]})
}

#[test]
fn a_scale_is_judged_as_an_update_of_its_parent() -> Result<()> {
    let scene = Scene::new("scale")?;
    let kubectl = &scene.kubectl;
    let scale = |name: &str, replicas: u8| kubectl.run(&format!("scale deployment {name} --replicas={replicas}"));
    for name in ["quorum", "other"] {
        kubectl.run(&format!("create deployment {name} --image=app")).ok()?;
    }
    let selected = json!({"objectSelector": {"matchLabels": {"app": "quorum"}}, "exempt": {"users": ["root"]}});
    let spec = merged(odd_replicas(), selected);
    scene.guard("Deployment", spec.clone())?;

    for even in [2, 0] {
        scale("quorum", even).refused(&["spec.replicas", EVEN])?;
    }
    scale("quorum", 3).ok()?;
    scene.passes_uncalled(|| scale("quorum", 3))?;
    scale("other", 2).ok()?;
    scene
        .passes_uncalled(|| kubectl.run("scale deployment quorum --replicas=4 --as=root --as-group=system:masters"))?;

    scene.guard("Deployment", merged(spec.clone(), json!({"enforcement": "Warn"})))?;
    scale("quorum", 6).warned(&[EVEN])?;
    scene.guard("Deployment", merged(spec.clone(), json!({"subresources": null})))?;
    scene.passes_uncalled(|| scale("quorum", 8))?;
    scene.guard("Deployment", merged(spec, json!({"fields": [frozen("spec.template")]})))?;
    scene.passes_uncalled(|| scale("quorum", 10))
}

#[test]
fn a_custom_resource_is_scaled_where_its_crd_says_and_rules_see_the_rest_of_it() -> Result<()> {
    let scene = Scene::new("pools")?;
    let kubectl = &scene.kubectl;
    let mut crd = fixtures::free_form_crd("Pool");
    crd["spec"]["scope"] = json!("Cluster");
    crd["spec"]["versions"][0]["subresources"]["scale"] =
        json!({"specReplicasPath": ".spec.nodes.count", "statusReplicasPath": ".status.count"});
    kubectl.install_crd(crd)?;
    let within = rule("spec.nodes.count", "self >= 1 && self <= parent.most", "out of range");
    scene.guard("Pool", json!({"subresources": ["scale"], "fields": [within]}))?;
    kubectl.create(fixtures::object("Pool", "p", json!({"spec": {"nodes": {"most": 5}}}))).ok()?;

    // A Scale shows no difference between absence and zero.
    kubectl.run("scale pool p --replicas=0").refused(&["out of range"])?;
    kubectl.run("scale pool p --replicas=6").refused(&["spec.nodes.count", "out of range"])?;
    kubectl.run("scale pool p --replicas=5").ok()?;
    assert_eq!(kubectl.get("pool/p")?["spec"]["nodes"]["count"], 5);
    Ok(())
}
