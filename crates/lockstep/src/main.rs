//! The `lockstep` command.

mod admit;
mod cli;
mod connection;
mod doctor;
mod input;
mod lint;
mod print;
mod run;
mod test;

use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::AnsiColor;

use crate::input::{Diagnostic, Diagnostics, printable};

/// How a command that did its job ended. A command that could not do its job returns an error instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    /// All is well.
    Clean,
    /// Something was refused or found.
    Found,
}

fn main() -> ExitCode {
    match cli::Cli::from_arguments().run() {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::Found) => ExitCode::from(1),
        Err(error) => {
            report(&error);
            ExitCode::from(2)
        }
    }
}

fn report(error: &anyhow::Error) {
    // Whoever closed the pipe, such as `head`, has read enough and needs no message.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return;
    }
    let mut message = Vec::new();
    for cause in error.chain() {
        if let Some(diagnostic) = cause.downcast_ref::<Diagnostic>() {
            diagnostic.report();
        } else if let Some(Diagnostics(diagnostics)) = cause.downcast_ref() {
            diagnostics.iter().for_each(Diagnostic::report);
        } else {
            // Many errors already end with their source.
            let text = cause.to_string();
            if !message.last().is_some_and(|outer: &String| outer.ends_with(&text)) {
                message.push(text);
            }
        }
    }
    if !message.is_empty() {
        let style = AnsiColor::Red.on_default().bold();
        let message = message.join(": ").lines().map(printable).collect::<Vec<_>>().join("\n");
        let _ = writeln!(anstream::stderr(), "{style}error{style:#}: {message}");
    }
}
