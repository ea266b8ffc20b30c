//! `lockstep schema`.

use lockstep_core::spec::ContractSpec;
use lockstep_core::{API_VERSION, KIND};
use schemars::generate::SchemaSettings;
use serde_json::json;

const EXAMPLES: &str = "\
Examples:
  lockstep schema > fieldcontract.schema.json

Then start a contract with this line:
  # yaml-language-server: $schema=fieldcontract.schema.json";

/// Print a JSON Schema of a FieldContract, for editors
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run() -> anyhow::Result<crate::Outcome> {
    // Draft 7 is the newest that the common YAML editors know in full.
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut spec = settings.into_generator().into_root_schema_for::<ContractSpec>();
    spec.remove("title");
    let schema = json!({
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
            "status": {"type": "object", "description": "The operator's report."},
        },
    });
    super::print(format!("{schema:#}\n"))
}
