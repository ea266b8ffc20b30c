//! Other writers of the same objects: a second mutating webhook, and a tool that restores backups.

use anyhow::Result;
use lockstep_e2e::fixtures::{self, merged};
use lockstep_e2e::widget;
use serde_json::json;

use crate::cluster::{Tenant, WIDGET};

#[test]
fn a_derived_value_follows_a_later_mutator_without_a_warning_about_its_own_write() -> Result<()> {
    let tenant = Tenant::new("mutators")?;
    let count = json!({
        "name": "count", "path": "spec.count", "updatePolicy": "Derived",
        "valueExpression": "size(object.spec.?sidecars.orValue([])) + 1",
    });
    // The API server calls mutating webhooks in order of name, and the first again once the second has written.
    tenant.guard_as("1", WIDGET, json!({"fields": [count]}))?;
    tenant.guard_as(
        "2",
        WIDGET,
        json!({"fields": [{"name": "inject", "path": "spec.sidecars", "value": ["proxy"]}]}),
    )?;

    tenant.kubectl.create(widget("w", json!({"spec": {"size": 1}}))).ok_without_warning()?;
    assert_eq!(tenant.stored("widget/w", "/spec")?, json!({"count": 2, "sidecars": ["proxy"], "size": 1}));
    tenant.kubectl.create(widget("wrong", json!({"spec": {"count": 9}}))).warned(&["spec.count", "9"])?;
    Ok(())
}

#[test]
fn an_exempt_restore_tool_brings_back_a_tolerated_value_as_it_was() -> Result<()> {
    let tenant = Tenant::new("backups")?;
    let backup = widget("legacy", json!({"spec": {"metal": "tin"}}));
    tenant.kubectl.create(&backup).ok()?;
    let contract = json!({"fields": [
        {"name": "metal", "path": "spec.metal", "validations": [{"rule": "self == 'gold'"}]},
        {"name": "size", "path": "spec.size", "value": 1, "updatePolicy": "Immutable"},
    ]});
    tenant.guard(WIDGET, contract.clone())?;
    tenant.kubectl.run("delete widget/legacy").ok()?;

    let account = "system:serviceaccount:backups:restore";
    let tool = tenant.kubectl.with_flag(&format!("--as={account}")).with_flag("--as-group=system:masters");
    tool.create(&backup).refused(&["spec.metal"])?;
    tenant.guard(WIDGET, merged(contract, json!({"exempt": {"users": [account]}})))?;
    tenant.kubectl.create(&backup).refused(&["spec.metal"])?;
    tool.create(&backup).ok_without_warning()?;

    assert_eq!(tenant.stored("widget/legacy", "/spec")?, backup["spec"]);
    tenant.kubectl.wait_for("fieldcontract/backups-widget", "/status/violating", 1)?;
    tenant.kubectl.patch("widget/legacy", json!({"spec": {"metal": "gold"}})).ok_without_warning()?;
    Ok(())
}

#[test]
fn a_long_list_of_exempt_users_works_or_is_refused_when_it_is_applied() -> Result<()> {
    let tenant = Tenant::new("crowds")?;
    let user = |number| format!("system:serviceaccount:team-{number}:deployer");
    let spec = |count| {
        let users: Vec<_> = (0..count).map(user).collect();
        json!({"exempt": {"users": users}, "fields": [{"name": "size", "path": "spec.size", "required": true}]})
    };
    tenant.guard(WIDGET, spec(1200))?;
    let as_user = |number| tenant.kubectl.with_flag(&format!("--as={}", user(number)));
    let create = |number| as_user(number).with_flag("--as-group=system:masters").create(widget("w", json!({})));
    create(1200).refused(&["spec.size"])?;
    create(1199).ok()?;

    let too_long = fixtures::contract("too-long", "Widget", spec(3000));
    tenant.kubectl.create(too_long).refused(&["spec.exempt", "exempt a group"])?;
    Ok(())
}
