//! `lockstep schema`.

use lockstep_core::spec::manifest_schema;

const EXAMPLES: &str = "\
Examples:
  lockstep schema > fieldcontract.schema.json

Then start a contract with this line:
  # yaml-language-server: $schema=fieldcontract.schema.json";

/// Print a JSON Schema of a FieldContract, for editors
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run() -> anyhow::Result<crate::exit::Exit> {
    super::print(format!("{:#}\n", manifest_schema()))
}
