//! How a command ends.

use std::io::{self, Write};

use anstyle::AnsiColor;
use lockstep_core::escape_controls;

use crate::input::{Diagnostic, Diagnostics};

/// How a command that did its job ended. A command that could not do its job returns an error instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// All is well.
    Clean,
    /// Something was refused or found.
    Found,
}

/// Writes an error and its causes to standard error.
pub fn report_error(error: &anyhow::Error) {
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
        let _ = writeln!(anstream::stderr(), "{style}error{style:#}: {}", escape_controls(&message.join(": ")));
    }
}
