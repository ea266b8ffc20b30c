//! The schemas that the binary carries are the API server's own. `make schemas` writes them again.

use std::fs;

use anyhow::{Context, Result, ensure};
use lockstep_core::kinds::is_forbidden;
use lockstep_core::schema::built_in_version;
use lockstep_e2e::repository;
use serde_json::{Map, Value, json};

use crate::support::{Server, server};

const FILE: &str = "crates/lockstep-core/src/schema/built_in.json";
const KIND_KEY: &str = "x-kubernetes-group-version-kind";

fn referred(schema: &Value) -> Option<&str> {
    schema.get("$ref").unwrap_or(&schema["allOf"][0]["$ref"]).as_str()?.rsplit('/').next()
}

/// A schema without its prose. The types that it refers to are added to `types`.
fn slim(schema: &Value, document: &Value, types: &mut Map<String, Value>) -> Value {
    let mut slimmed = Map::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let value = match (keyword.as_str(), value) {
            ("description" | "allOf" | "$ref" | "x-kubernetes-unions" | KIND_KEY, _) => continue,
            ("items" | "additionalProperties", _) => slim(value, document, types),
            ("properties", Value::Object(fields)) => {
                fields.iter().map(|(name, field)| (name, slim(field, document, types))).collect()
            }
            _ => value.clone(),
        };
        slimmed.insert(keyword.clone(), value);
    }
    if let Some(name) = referred(schema) {
        slimmed.insert("$ref".to_owned(), name.into());
        if !types.contains_key(name) {
            types.insert(name.to_owned(), Value::Null);
            let body = slim(&document["components"]["schemas"][name], document, types);
            types.insert(name.to_owned(), body);
        }
    }
    slimmed.into()
}

/// The kinds that can be stored and targeted, with their types.
pub fn published(server: &Server) -> Value {
    let (mut kinds, mut types) = (Map::new(), Map::new());
    for (api_version, document) in &server.documents {
        let paths = document["paths"].as_object().into_iter().flatten();
        for (_, verbs) in paths.filter(|(path, _)| path.ends_with("{name}") && !path.contains("/watch/")) {
            let text = |key: &str| verbs["get"][KIND_KEY][key].as_str();
            if let Some((_, kind)) = text("group").zip(text("kind")).filter(|(group, kind)| !is_forbidden(group, kind))
            {
                let answer = &verbs["get"]["responses"]["200"]["content"]["application/json"]["schema"];
                kinds.insert(format!("{api_version} {kind}"), slim(answer, document, &mut types)["$ref"].take());
            }
        }
    }
    json!({"version": built_in_version(), "kinds": kinds, "types": types})
}

/// One line for each kind and type, so that a new release reads well as a diff.
fn text(table: &Value) -> String {
    let lines = |key: &str| {
        let entries = table[key].as_object().into_iter().flatten();
        entries.map(|(name, value)| format!("\"{name}\":{value}")).collect::<Vec<_>>().join(",\n")
    };
    format!(
        "{{\"version\":{},\n\"kinds\":{{\n{}\n}},\n\"types\":{{\n{}\n}}}}\n",
        table["version"],
        lines("kinds"),
        lines("types")
    )
}

#[test]
fn the_carried_schemas_are_those_that_the_api_server_publishes() -> Result<()> {
    let server = server()?;
    let mut published = published(server);
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        let version = server.kubectl.run("get --raw /version").json()?;
        published["version"] = format!("1.{}", version["minor"].as_str().context("no minor version")?).into();
        return Ok(fs::write(repository(FILE), text(&published))?);
    }
    let carried: Value = serde_json::from_str(&fs::read_to_string(repository(FILE))?)?;
    ensure!(!server.is_the_carried_release || carried == published, "{FILE} is out of date: run `make schemas`");

    // In another release a field may be missing, but none has another type.
    let mut compared = 0;
    for (name, body) in published["types"].as_object().context("no types")? {
        for (key, field) in body["properties"].as_object().into_iter().flatten() {
            if let Some(own) = carried["types"][name]["properties"].get(key) {
                ensure!((&own["type"], &own["format"]) == (&field["type"], &field["format"]), "{name}.{key} differs");
                compared += 1;
            }
        }
    }
    ensure!(compared > 1000, "only {compared} fields were compared");
    Ok(())
}
