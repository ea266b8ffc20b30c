//! `Schema::decode` makes of a built-in kind what the API server does. This is the check of `kinds/go_types.txt`.

use anyhow::{Context, Result, ensure};
use lockstep_core::schema::Schema;
use serde_json::{Value, json};

use crate::carried::published;
use crate::support::{SHOWN, Server, differences, server};

/// Fields that are left out: the API server or an admission plugin fills them in, or looks them up.
const NOT_SENT: [&str; 7] = [
    "managedFields",
    "ownerReferences",
    "runtimeClassName",
    "overhead",
    "preemptionPolicy",
    "taints",
    "currentCPUUtilizationPercentage",
];
/// Fields whose Go types have changed since the oldest release that is tested.
const CHANGED: [&str; 4] = ["resourceClaims", "onPodConditions", "hostIPs", "podIPs"];

/// A value with every struct that both schemas have, and one item in each list of structs. Its scalars are zero, or
/// else absent.
fn filled(carried: Schema<'_>, served: Schema<'_>, with_zeros: bool, left_out: &[&str]) -> Option<Value> {
    if let Some(fields) = carried.keyword("properties").as_object() {
        let keys = fields.keys().filter(|key| served.declares(key) && !left_out.contains(&key.as_str()));
        let field = |key: &String| {
            Some((key.clone(), filled(carried.property(key), served.property(key), with_zeros, left_out)?))
        };
        return Some(keys.filter_map(field).collect());
    }
    let zero = match carried.keyword("type").as_str()? {
        "array" => {
            return filled(carried.items(), served.items(), with_zeros, left_out)
                .filter(Value::is_object)
                .map(|item| json!([item]));
        }
        "string" if carried.keyword("format").is_null() => json!(""),
        "integer" => json!(0),
        "boolean" => json!(false),
        _ => return None,
    };
    with_zeros.then_some(zero)
}

fn carried(object: &Value) -> Option<Schema<'static>> {
    Schema::built_in(object["apiVersion"].as_str()?, object["kind"].as_str()?)
}

/// Where Lockstep and the API server disagree on these objects, which get a name here.
fn disagreements(server: &Server, prefix: &str, mut objects: Vec<Value>) -> Result<Vec<String>> {
    for (index, object) in objects.iter_mut().enumerate() {
        object["metadata"]["name"] = format!("{SHOWN}{prefix}-{index}").into();
    }
    let mut found = Vec::new();
    for (shown, mut object) in server.shown(&objects).into_iter().zip(objects) {
        let (schema, sent) = (carried(&object).context("no schema")?, object.to_string());
        let decoded = schema.decode(&mut object);
        schema.admit_built_in(&mut object);
        match (decoded, shown) {
            (Ok(_), Some(shown)) => {
                found.extend(differences(&object, &shown, "").iter().map(|line| format!("{}{line}", shown["kind"])));
            }
            (Err(_), None) => {}
            (decoded, _) => found.push(format!("only one of the two decodes {sent:.300}: {decoded:?}")),
        }
    }
    Ok(found)
}

#[test]
fn every_field_of_every_kind_is_omitted_and_defaulted_as_in_the_api_server() -> Result<()> {
    let server = server()?;
    let left_out = &[&NOT_SENT[..], if server.is_the_carried_release { &[] } else { &CHANGED }].concat();
    let mut objects = Vec::new();
    for name in published(server)["kinds"].as_object().context("no kinds")?.keys() {
        let (api_version, kind) = name.split_once(' ').context("no kind")?;
        let live = Schema::from_openapi(&server.documents[api_version], api_version, kind).context("not published")?;
        // A ComponentStatus cannot be created.
        let Some(carried) = Schema::built_in(api_version, kind).filter(|_| kind != "ComponentStatus") else { continue };
        for with_zeros in [true, false] {
            let mut object = filled(carried, live, with_zeros, left_out).context("no fields")?;
            (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
            objects.push(object);
        }
    }
    ensure!(objects.len() > 60, "only {} objects were made", objects.len());
    let found = disagreements(server, "filled", objects)?;
    ensure!(found.is_empty(), "{}", found.join("\n"));
    Ok(())
}

#[test]
fn defaults_that_depend_on_other_fields_and_values_that_go_respells_or_refuses_are_as_in_the_api_server() -> Result<()>
{
    let objects: Vec<Value> = serde_saphyr::from_str(include_str!("objects.yaml"))?;
    let found = disagreements(server()?, "written", objects)?;
    ensure!(found.is_empty(), "{}", found.join("\n"));
    Ok(())
}
