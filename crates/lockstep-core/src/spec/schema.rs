//! The one schema of a whole manifest: editors get it, and manifests are read against it.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::contract::{API_VERSION, ContractSpec, KIND};

/// The JSON Schema of a FieldContract, in draft 7: the newest that the common YAML editors know in full.
pub fn manifest_schema() -> &'static Value {
    static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
        let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
        let mut spec = settings.into_generator().into_root_schema_for::<ContractSpec>();
        spec.remove("title");
        json!({
            "$schema": spec.remove("$schema"),
            "title": KIND,
            "type": "object",
            "required": ["apiVersion", "kind", "metadata", "spec"],
            "additionalProperties": false,
            "properties": {
                "apiVersion": {"const": API_VERSION},
                "kind": {"const": KIND},
                "metadata": {
                    "type": "object",
                    "required": ["name"],
                    "properties": {"name": {"type": "string", "description": "Unique in the cluster."}},
                },
                "spec": spec,
                "status": {"description": "The operator's report."},
            },
        })
    });
    &SCHEMA
}
