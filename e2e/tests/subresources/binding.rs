//! What a scheduler sends.

use anyhow::Result;
use lockstep_e2e::Answer;
use serde_json::{Value, json};

use crate::support::{Scene, frozen, pod, rule};

/// `resource` is `pods/NAME/binding` or `bindings`.
fn bind(scene: &Scene, resource: &str, pod: &str, node: &str, annotations: &Value) -> Answer {
    let metadata = json!({"name": pod, "annotations": annotations});
    let binding = json!({"apiVersion": "v1", "kind": "Binding", "metadata": metadata, "target": {"name": node}});
    scene.kubectl.run_with_input(&format!("create --raw /api/v1/namespaces/binding/{resource} -f -"), binding)
}

#[test]
fn a_binding_is_judged_by_the_node_and_the_annotations_that_it_writes() -> Result<()> {
    let scene = Scene::new("binding")?;
    for name in ["p", "q"] {
        scene.kubectl.create(pod(name)).ok()?;
    }
    let none = &Value::Null;
    let own_node = rule("spec.nodeName", "self.startsWith(object.metadata.labels.team)", "another team's node");
    scene.guard("Pod", json!({"subresources": ["status"], "fields": [own_node]}))?;
    for resource in ["pods/p/binding", "bindings"] {
        bind(&scene, resource, "p", "b-1", none).refused(&["spec.nodeName", "another team's node"])?;
    }
    bind(&scene, "pods/absent/binding", "absent", "a-1", none).refused(&["NotFound"])?;
    bind(&scene, "pods/p/binding", "p", "a-1", none).ok()?;
    assert_eq!(scene.kubectl.get("pod/p")?["spec"]["nodeName"], "a-1");

    scene.guard("Pod", json!({"subresources": ["status"], "fields": [frozen("metadata.annotations.owner")]}))?;
    bind(&scene, "pods/q/binding", "q", "b-1", &json!({"owner": "b"})).refused(&["annotations.owner", "Immutable"])?;
    scene.passes_uncalled(|| bind(&scene, "pods/q/binding", "q", "b-1", &json!({"other": "b"})))
}
