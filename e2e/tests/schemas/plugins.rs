//! What lint says of the API server's own admission plugins is what they do. This checks `kinds/plugins.rs`.

use anyhow::{Context, Result, ensure};
use lockstep_core::lint::Check;
use lockstep_e2e::{ControlPlane, Operator, eventually, fixtures};
use serde_json::{Value, json};

use crate::support::advice;

#[test]
fn a_default_is_late_exactly_where_a_plugin_keeps_it_from_working() -> Result<()> {
    let plane = ControlPlane::builder().every_default_plugin().start()?;
    let _operator = Operator::start(&plane)?;
    let kubectl = plane.kubectl().new_namespace("plugins")?;
    let file: Value = serde_saphyr::from_str(include_str!("plugins.yaml"))?;
    kubectl.create(json!({"apiVersion": "v1", "kind": "List", "items": file["cluster"]})).ok()?;

    let mut all = Vec::new();
    for group in file["kinds"].as_array().context("no kinds")? {
        for case in group["cases"].as_array().context("no cases")? {
            let (object, name) = (&group["object"], format!("c{}", all.len()));
            let entry = fixtures::merged(case["entry"].clone(), json!({"name": "late"}));
            let spec = json!({
                "targets": [{"apiVersion": object["apiVersion"], "kind": object["kind"]}],
                "objectSelector": {"matchLabels": {"case": name}},
                "fields": [entry],
            });
            all.push((fixtures::contract(&name, "", spec), name, object, entry, case));
        }
    }
    let contracts: Vec<_> = all.iter().map(|(contract, ..)| contract).collect();
    kubectl.create(json!({"apiVersion": "v1", "kind": "List", "items": contracts})).ok()?;

    for (_, name, object, entry, case) in &all {
        kubectl.wait_ready(name)?;
        let is_late = advice(object, entry, &[])?.iter().any(|finding| finding.check == Check::LateDefault);
        let sent = fixtures::merged((*object).clone(), json!({"metadata": {"name": name, "labels": {"case": name}}}));
        // The plugins learn of classes from a watch.
        eventually(&format!("{case} to hold"), || {
            let answer = kubectl.run_with_input("create --dry-run=server -o json -f -", &sent);
            if let Some(reason) = case["refused"].as_str() {
                ensure!(is_late, "lint is silent");
                return answer.refused(&[reason]).map(drop);
            }
            let stored = answer.json()?;
            let at = |path: &Value| stored.pointer(&format!("/{}", path.as_str()?.replace('.', "/")));
            let works = at(&entry["path"]) == Some(&entry["value"]) && at(&case["butHas"]).is_none();
            ensure!(works != is_late, "lint finds it late: {is_late}, and the API server stores {stored}");
            Ok(())
        })?;
    }
    Ok(())
}
