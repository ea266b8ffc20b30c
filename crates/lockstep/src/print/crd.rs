//! `lockstep crd`.

/// Print the definition of the FieldContract resource
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  lockstep crd | kubectl apply -f -")]
pub struct Args {}

pub fn run() -> anyhow::Result<crate::exit::Exit> {
    super::print(serde_saphyr::to_string(&lockstep_operator::crd())?)
}
