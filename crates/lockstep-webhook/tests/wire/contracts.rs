use serde_json::{Value, json};

use crate::support::{Server, admitted, contract, merged, review};

const CHECK: &str = "/check-contract";

fn broken(when: &str) -> Value {
    contract(&json!({"fields": [
        {"name": "a", "path": "spec.a", "required": true, "when": when},
        {"name": "b", "path": "status.b", "required": true},
    ]}))
}

#[tokio::test]
async fn a_contract_that_compiles_is_admitted_with_the_clusters_advice_on_one_line() {
    let answer = Server::start().await.ask(CHECK, &review(None, Some(contract(&json!({}))))).await;
    assert_eq!(answer, merged(admitted(), json!({"warnings": [r"advice for\nwidgets"]})));
}

#[tokio::test]
async fn a_contract_that_does_not_compile_is_refused_with_every_fault_and_its_position() {
    let server = Server::start().await;
    for old in [None, Some(contract(&json!({}))), Some(broken("another.fault"))] {
        let status = &server.ask(CHECK, &review(old, Some(broken("true && objetc.spec")))).await["status"];
        assert_eq!(status["code"], 422);
        let causes = status["details"]["causes"].as_array().unwrap();
        let places: Vec<_> = causes.iter().map(|cause| cause["field"].as_str().unwrap()).collect();
        assert!(places.len() == 2 && places.contains(&"spec.fields[1].path"), "{places:?}");
        assert!(status["message"].as_str().unwrap().contains("spec.fields[0].when: column 9: "), "{status}");
    }
}

#[tokio::test]
async fn a_stored_contract_that_does_not_compile_can_be_relabelled_finalized_and_deleted() {
    let server = Server::start().await;
    let relabelled = merged(broken("x"), json!({"metadata": {"labels": {"a": "b"}}}));
    let terminating = merged(broken("x"), json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}));
    for (old, new) in [(broken("x"), Some(relabelled)), (terminating, Some(broken("y"))), (broken("x"), None)] {
        assert_eq!(server.ask(CHECK, &review(Some(old), new)).await, admitted());
    }
}
