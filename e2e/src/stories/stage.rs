//! Runs a story's commands in public.

use std::cell::RefCell;
use std::io;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::Result;

use crate::answer::Answer;
use crate::kubectl::Kubectl;
use crate::locate::repository;
use crate::metrics::Metrics;

/// The cluster on which stories play.
pub struct Stage<'a> {
    pub(super) kubectl: Kubectl,
    pub(super) scrape: &'a dyn Fn() -> Result<Metrics>,
    pub(super) refusals: RefCell<Vec<Refusal>>,
}

/// The rule that should refuse a command.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Refusal {
    pub contract: &'static str,
    pub field: &'static str,
    pub reason: &'static str,
}

impl<'a> Stage<'a> {
    /// `scrape` returns the metrics of all the operator's replicas.
    pub fn new(kubectl: Kubectl, scrape: &'a dyn Fn() -> Result<Metrics>) -> Self {
        Self { kubectl, scrape, refusals: RefCell::default() }
    }

    /// Installs the CRDs of `e2e/fixtures`, which have every kind that the stories use.
    pub fn install_crds(&self) -> Result<()> {
        self.kubectl.install_crds(&repository("e2e/fixtures/crds"))
    }

    /// Shows `kubectl LINE`, runs it, and shows its answer.
    pub(super) fn run(&self, line: &str) -> Answer {
        print(Style::new().bold(), &format!("  $ kubectl {line}"));
        let answer = self.kubectl.run(line);
        let colour = if answer.code == Some(0) { AnsiColor::Yellow } else { AnsiColor::Red };
        quote(colour.on_default(), &answer.stderr);
        quote(Style::new(), &answer.stdout);
        answer
    }

    /// Runs a command that `rule` must refuse with `message`.
    pub(super) fn refused(&self, line: &str, rule: Refusal, message: &str) -> Result<()> {
        let Refusal { contract, field, reason } = rule;
        self.run(line).refused(&[message, &format!("({reason}: contract {contract}, field {field})")])?;
        self.refusals.borrow_mut().push(rule);
        Ok(())
    }

    /// Applies a contract with its role, and waits until it is in force.
    pub(super) fn enforce(&self, contract: &str, source: &str) -> Result<()> {
        self.run(&format!("apply {source}")).ok()?;
        self.run(&format!("wait --for=condition=Ready --timeout=2m fieldcontract/{contract}")).ok().map(drop)
    }

    /// [`Stage::enforce`] for a contract of the catalogue.
    pub(super) fn enforce_from_catalogue(&self, contract: &str) -> Result<()> {
        self.enforce(contract, &format!("-k config/contracts/{contract}"))
    }
}

pub(super) fn heading(title: &str) {
    print(AnsiColor::Green.on_default().bold(), &format!("\n\n{title}\n{}", "=".repeat(title.len())));
}

/// Prints a paragraph of narration, wrapped for a narrow terminal.
pub(super) fn say(text: &str) {
    const WIDTH: usize = 80;
    let mut wrapped = String::new();
    let mut column = WIDTH;
    for word in text.split_whitespace() {
        let fits = column + 1 + word.len() <= WIDTH;
        column = word.len() + if fits { column + 1 } else { 0 };
        wrapped.extend([if fits { " " } else { "\n" }, word]);
    }
    print(AnsiColor::Cyan.on_default(), &(wrapped + "\n"));
}

/// Prints a command's output, indented.
pub(super) fn quote(style: Style, output: &str) {
    output.lines().for_each(|line| print(style, &format!("  {line}")));
}

fn print(style: Style, text: &str) {
    let style = if AutoStream::choice(&io::stdout()) == ColorChoice::Never { Style::new() } else { style };
    // Only the macro is captured by the test harness, which then shows a story only if it fails.
    println!("{style}{text}{style:#}");
}
