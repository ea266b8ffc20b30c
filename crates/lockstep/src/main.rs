//! The `lockstep` command.

mod admit;
mod cli;
mod doctor;
mod input;
mod lint;
mod run;
mod test;

use std::process::ExitCode;

use clap::Parser;

/// How a command that did its job ended. A command that could not do its job returns an error instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    /// All is well.
    Clean,
    /// Something was refused or found.
    Found,
}

fn main() -> ExitCode {
    match cli::Cli::parse().run() {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::Found) => ExitCode::from(1),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
