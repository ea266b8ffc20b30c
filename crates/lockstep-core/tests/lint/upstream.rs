//! The CEL rules of other projects' real CRDs, which are not in the repository, each against its own schema.
//! `make test-upstream` runs this on the folder that `LOCKSTEP_UPSTREAM` names, and on the `ports` beside it.

use std::fs;
use std::path::{Path, PathBuf};

use lockstep_core::{Contract, lint};
use serde_json::{Value, json};

fn crd_files() -> Vec<PathBuf> {
    let upstream = PathBuf::from(std::env::var_os("LOCKSTEP_UPSTREAM").expect("LOCKSTEP_UPSTREAM is not set"));
    let inside = |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let ports = inside(&upstream.join("../ports")).map(|port| port.join("crd.yaml")).filter(|file| file.is_file());
    inside(&upstream.join("crds")).chain(ports).collect()
}

/// An entry for each rule at or below a schema.
fn entries(schema: &Value, path: &str, found: &mut Vec<Value>) {
    let rules = schema["x-kubernetes-validations"].as_array().into_iter().flatten();
    for rule in rules.filter(|rule| rule["optionalOldSelf"] != true).filter_map(|rule| rule["rule"].as_str()) {
        found.push(match path {
            "" => json!({"path": "kind", "validations": [{"rule": format!("cel.bind(self, object, cel.bind(oldSelf, object, {rule}))")}]}),
            _ => json!({"path": path, "validations": [{"rule": rule}]}),
        });
    }
    for (key, field) in schema["properties"].as_object().into_iter().flatten() {
        entries(field, &format!("{path}[\"{key}\"]"), found);
    }
    if let Some(inner) = schema.get("items").or_else(|| schema.get("additionalProperties")) {
        let key = schema["x-kubernetes-list-map-keys"][0].as_str().map(|key| format!("{key}=")).unwrap_or_default();
        entries(inner, &format!("{path}[{key}*]"), found);
    }
}

#[test]
#[ignore = "needs the real CRDs in LOCKSTEP_UPSTREAM"]
fn every_rule_of_the_real_crds_lints_clean() {
    let (mut rules, mut problems) = (0, Vec::new());
    for file in crd_files() {
        let crd: Value = serde_saphyr::from_str(&fs::read_to_string(&file).unwrap()).unwrap();
        for version in crd["spec"]["versions"].as_array().unwrap() {
            let api_version =
                format!("{}/{}", crd["spec"]["group"].as_str().unwrap(), version["name"].as_str().unwrap());
            let target = json!({"apiVersion": api_version, "kind": crd["spec"]["names"]["kind"]});
            let mut found = Vec::new();
            entries(&version["schema"]["openAPIV3Schema"], "", &mut found);
            rules += found.len();
            for mut entry in found {
                entry["name"] = "rule".into();
                let spec = json!({"targets": [target], "subresources": ["scale", "status"], "fields": [entry]});
                let findings = match Contract::compile("c", serde_json::from_value(spec).unwrap()) {
                    Ok(contract) => lint::check(&contract, &[&crd], &[]).iter().map(ToString::to_string).collect(),
                    Err(faults) => vec![faults.to_string()],
                };
                problems.extend(findings.iter().map(|finding| format!("{finding} in {entry}")));
            }
        }
    }
    println!("{rules} rules");
    assert!(rules > 0 && problems.is_empty(), "{} problems:\n{}", problems.len(), problems.join("\n"));
}
