//! `kubectl apply --force` on a kind that has several contracts.

use anyhow::Result;
use lockstep_e2e::fixtures;
use serde_json::json;

use crate::support::Subject;

#[test]
fn an_object_is_kept_if_another_contract_in_its_namespace_would_not_let_it_come_back() -> Result<()> {
    let subject = Subject::new("Ingot")?;
    let (kubectl, elsewhere) = (&subject.kubectl, subject.kubectl.new_namespace("unselected-ingots")?);
    let ingot = |size: u8| subject.object("i", json!({"metal": "tin", "size": size}));
    for namespace in [kubectl, &elsewhere] {
        namespace.apply(ingot(1)).ok()?;
    }
    subject.guard(json!({"fields": [{"name": "size", "path": "spec.size", "updatePolicy": "Immutable"}]}))?;
    let gold = json!({
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": subject.name}},
        "fields": [{"name": "metal", "path": "spec.metal", "validations": [{"rule": "self == 'gold'"}]}],
    });
    kubectl.apply_contract(&fixtures::contract("gold-ingots", subject.kind, gold))?;

    kubectl.run_with_input("apply --force -f -", ingot(2)).refused(&["(Forbidden)", "spec.size"])?;
    assert_eq!(kubectl.get("ingot/i")?["spec"]["size"], 1);
    elsewhere.run_with_input("apply --force -f -", ingot(2)).ok()?;
    assert_eq!(elsewhere.get("ingot/i")?["spec"]["size"], 2);
    Ok(())
}
