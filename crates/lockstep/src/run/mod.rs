//! `lockstep run`.
#![allow(clippy::needless_pass_by_value)]

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<crate::Outcome> {
    anyhow::bail!("not built yet")
}
