//! Objects that cost much to judge.

use std::thread;

use anyhow::{Result, ensure};
use lockstep_e2e::fixtures;
use serde_json::{Value, json};

use crate::stage::{Stage, list};

const SMALL_ITEM: &str = r#"{"a":1}"#;

fn items(item: &str, count: usize) -> String {
    format!(r#"{{"items":{}}}"#, list(item, count))
}

fn rule(path: &str, rule: &str) -> Value {
    json!({"name": "checked", "path": path, "validations": [{"rule": rule}]})
}

pub fn many_stored_violations_are_reported(stage: &Stage) -> Result<()> {
    stage.create("empty-items", &items("{}", 90_000)).ok()?;
    let required = |n| json!({"name": format!("f{n}"), "path": format!("spec.items[*].f{n}"), "required": true});
    stage.guard("required", (0..20).map(required).collect::<Value>())?;
    stage.kubectl.wait_for("fieldcontract/required", "/status/violating", 1)?;
    let status = &stage.kubectl.get("fieldcontract/required")?["status"];
    ensure!(status["violations"][0]["object"] == "limits/empty-items", "{status}");
    stage.laws_hold("empty-items")
}

pub fn one_mistake_in_many_items_is_one_line(stage: &Stage) -> Result<()> {
    stage.guard("positive", [rule("spec.items[*]", "self > 0")])?;
    for count in [400, 200_000] {
        let refusal = stage.create("zeros", &items("0", count)).refused(&[&format!("and {} more", count - 1)])?;
        ensure!(refusal.stderr.lines().count() == 1 && refusal.stderr.len() < 1024, "{refusal}");
    }
    Ok(())
}

pub fn a_new_violation_cannot_hide_among_many(stage: &Stage) -> Result<()> {
    stage.create("crowd", &items("0", 12_000)).ok()?;
    stage.guard("positive", [rule("spec.items[*]", "self > 0")])?;
    for (op, path, value) in [("add", "/spec/items/-", "0"), ("replace", "/spec/items/11999", "-1")] {
        stage.patch("crowd", op, path, value).refused(&["contract positive"])?;
    }
    stage.patch("crowd", "replace", "/spec/items/11999", "1").warned(&["tolerated"])?;
    stage.laws_hold("crowd")
}

pub fn too_many_defaults_are_refused(stage: &Stage) -> Result<()> {
    let too_many = items("{}", 50_001);
    stage.create("stored", &too_many).ok()?;
    let default = json!({"name": "a", "path": "spec.items[*].a", "value": 1});
    stage.guard("defaults", [default.clone()])?;
    stage.create("undefaulted", &too_many).warned(&["more than 50000 values"])?;
    stage.guard("defaults", [default, rule("spec.size", "self > 0")])?;
    stage.create("new", &too_many).refused(&["more than 50000 values"])?;
    stage.laws_hold("stored")
}

pub fn a_deep_value_can_be_repaired_but_not_changed(stage: &Stage) -> Result<()> {
    let nested = |depth, leaf| format!("{}{leaf}{}", "[".repeat(depth), "]".repeat(depth));
    let depths = [130, 5000];
    for depth in depths {
        let deep = nested(depth, 0);
        stage.create(&format!("deep-{depth}"), &format!(r#"{{"frozen":{deep},"a":{deep},"b":{deep}}}"#)).ok()?;
    }
    let frozen = json!({"name": "frozen", "path": "spec.frozen", "updatePolicy": "Immutable"});
    stage.guard("deep", [frozen, rule("spec[*]", "size(self) > 0")])?;
    for depth in depths {
        let name = format!("deep-{depth}");
        stage.laws_hold(&name)?;
        stage.typed_client_can_finalize(&name)?;
        stage.patch(&name, "replace", "/spec/a", "[1]").ok()?;
        stage.patch(&name, "remove", "/spec/b", "null").ok()?;
        stage.patch(&name, "replace", "/spec/frozen", &nested(depth, 1)).refused(&["limit of 120 levels"])?;
        stage.patch(&name, "replace", "/spec/frozen", "[1]").refused(&["Immutable"])?;
    }
    Ok(())
}

pub fn a_review_twelve_times_its_object_is_judged(stage: &Stage) -> Result<()> {
    guard_a_page(stage)?;
    let kubectl = &stage.kubectl;
    kubectl.patch("configmap/page", json!({"data": {"mode": "b"}})).ok()?;
    kubectl.patch("configmap/page", json!({"data": {"mode": "bad"}})).refused(&["contract mode"]).map(drop)
}

/// Stores `configmap/page`, an edit of whose `mode` makes a review of 12 MB.
pub fn guard_a_page(stage: &Stage) -> Result<()> {
    let kubectl = &stage.kubectl;
    let data = json!({"page": "<>".repeat(500_000), "mode": "a"});
    let page = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "page"}, "data": data});
    // kubectl would escape it too, past the API server's limit for a request.
    kubectl.run_with_input("create --raw /api/v1/namespaces/limits/configmaps -f -", page).ok()?;
    let targets = json!({"spec": {"targets": [{"apiVersion": "v1", "kind": "ConfigMap"}]}});
    kubectl.apply_contract(&fixtures::merged(Stage::contract("mode", [rule("data.mode", "self != 'bad'")]), targets))
}

pub fn two_freezes_of_a_dense_list_hold_under_many_updates(stage: &Stage) -> Result<()> {
    stage.create("frozen", &items(SMALL_ITEM, 48_000)).ok()?;
    for name in ["first", "second"] {
        stage.guard(name, [json!({"name": "spec", "path": "spec", "updatePolicy": "Immutable"})])?;
    }
    let change = || stage.patch("frozen", "replace", "/spec/items/47999/a", "2");
    change().refused(&["spec.items[47999].a", "Immutable"])?;
    // On a busy machine some time out, which refuses them too.
    for answer in thread::scope(|scope| [(); 4].map(|()| scope.spawn(change)).map(thread::ScopedJoinHandle::join)) {
        ensure!(answer.is_ok_and(|answer| answer.code == Some(1)), "a change to a frozen spec was not refused");
    }
    stage.laws_hold("frozen")?;
    stage.typed_client_can_finalize("frozen")
}

pub fn what_can_be_created_can_be_updated(stage: &Stage) -> Result<()> {
    stage.guard("not-empty", [rule("spec.items", "size(self) > 0")])?;
    stage.create("large", &items(SMALL_ITEM, 64_000)).ok()?;
    stage.patch("large", "replace", "/spec/items/0/a", "2").ok()?;
    stage.patch("large", "replace", "/spec/items", "[]").refused(&["contract not-empty"]).map(drop)
}

pub fn past_the_limit_the_laws_hold_and_a_refusal_names_it(stage: &Stage) -> Result<()> {
    const LIMIT: &str = "limit of 64 MiB";
    let too_large = items(SMALL_ITEM, 110_000);
    stage.create("stored", &too_large).ok()?;
    stage.guard("not-empty", [rule("spec.items", "size(self) > 0")])?;

    stage.create("new", &too_large).refused(&[LIMIT])?;
    stage.patch("stored", "replace", "/spec/items/0/a", "2").refused(&[LIMIT])?;
    stage.patch("stored", "replace", "/spec/items/0/a", "1").ok()?;
    stage.laws_hold("stored")?;
    stage.typed_client_can_finalize("stored")?;
    stage.patch("stored", "replace", "/spec/items", "[1]").ok().map(drop)
}
