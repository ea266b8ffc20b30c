//! The subcommands.

use crate::{Outcome, admit, doctor, lint, run, test};

/// Field contracts for Kubernetes: default, validate and record from one declaration.
#[derive(Debug, clap::Parser)]
#[command(name = "lockstep", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Run(run::Args),
    Admit(admit::Args),
    Test(test::Args),
    Lint(lint::Args),
    Doctor(doctor::Args),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<Outcome> {
        match self.command {
            Command::Run(args) => run::run(args),
            Command::Admit(args) => admit::run(args),
            Command::Test(args) => test::run(args),
            Command::Lint(args) => lint::run(args),
            Command::Doctor(args) => doctor::run(args),
        }
    }
}
