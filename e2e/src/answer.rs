//! What a command answered, and checks on it.

use std::fmt;
use std::io::{Seek, Write};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const WARNING: &str = "Warning: ";

/// A finished command. Each check returns the answer, so that checks chain.
#[derive(Debug, Clone)]
pub struct Answer {
    /// The command as a person would type it.
    pub command: String,
    /// The exit status; `None` if the command did not start or a signal ended it.
    pub code: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error, where kubectl prints refusals and warnings.
    pub stderr: String,
}

impl Answer {
    /// Runs any command to its end, with `input` on its standard input.
    #[must_use]
    pub fn of(command: &mut Command, input: &str) -> Self {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let typed = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        // A file, since a pipe would block if the command wrote much before it read.
        let output = tempfile::tempfile().and_then(|mut file| {
            file.write_all(input.as_bytes())?;
            file.rewind()?;
            command.stdin(file).output()
        });
        match output {
            Ok(output) => Self {
                command: typed,
                code: output.status.code(),
                stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
                stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            },
            Err(error) => Self::not_run(typed, error),
        }
    }

    pub(crate) fn not_run(command: String, why: impl fmt::Display) -> Self {
        Self { command, code: None, stdout: String::new(), stderr: format!("cannot run the command: {why}") }
    }

    /// The command must have succeeded.
    pub fn ok(self) -> Result<Self> {
        ensure!(self.code == Some(0), "expected success:\n{self}");
        Ok(self)
    }

    /// The command must have failed, and its error must contain every one of `reasons`. Warnings do not count.
    pub fn refused(self, reasons: &[&str]) -> Result<Self> {
        ensure!(!reasons.is_empty(), "name the reason for which `{}` should be refused", self.command);
        ensure!(self.code.is_some_and(|code| code != 0), "expected a refusal with {reasons:?}:\n{self}");
        for reason in reasons {
            let given = self.stderr.lines().any(|line| !line.starts_with(WARNING) && line.contains(reason));
            ensure!(given, "expected the refusal to say {reason:?}:\n{self}");
        }
        Ok(self)
    }

    /// The command must have succeeded, with a warning that contains every one of `fragments`.
    pub fn warned(self, fragments: &[&str]) -> Result<Self> {
        let found = self.warnings().any(|warning| fragments.iter().all(|fragment| warning.contains(fragment)));
        ensure!(found, "expected a warning with {fragments:?}:\n{self}");
        self.ok()
    }

    /// The command must have succeeded with no warning.
    pub fn ok_without_warning(self) -> Result<Self> {
        ensure!(self.warnings().next().is_none(), "expected no warning:\n{self}");
        self.ok()
    }

    /// The command must have succeeded and printed exactly `expected`, apart from surrounding white space.
    pub fn printed(self, expected: &str) -> Result<Self> {
        ensure!(self.stdout.trim() == expected, "expected the output {expected:?}:\n{self}");
        self.ok()
    }

    /// The command must have succeeded and printed JSON.
    pub fn json(self) -> Result<Value> {
        let answer = self.ok()?;
        serde_json::from_str(&answer.stdout).with_context(|| format!("expected JSON:\n{answer}"))
    }

    fn warnings(&self) -> impl Iterator<Item = &str> {
        self.stderr.lines().filter_map(|line| line.strip_prefix(WARNING))
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "$ {}\n{}{}", self.command, self.stderr, self.stdout)
    }
}
