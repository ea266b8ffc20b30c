//! Prints the verdict on one object, for people or for programs.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use lockstep_core::spec::Enforcement;
use lockstep_core::{Admission, Contract, Explanation, Violation};
use serde::Serialize;
use serde_json::Value;

use super::change::Change;
use super::judge::Judgement;
use crate::input::{printable, printable_json};

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const WARY: Style = AnsiColor::Yellow.on_default().bold();
const PLAIN: Style = Style::new().bold();

#[derive(Serialize)]
struct Line<'a> {
    allowed: bool,
    operation: &'static str,
    object: &'a Value,
    warnings: &'a [String],
    violations: &'a [Violation],
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explain: Option<&'a [Explanation]>,
}

pub fn json(out: &mut impl Write, change: &Change, judgement: &Judgement) -> io::Result<()> {
    let unjudged = Line {
        allowed: true,
        operation: change.operation().as_str(),
        object: &change.object.value,
        warnings: &[],
        violations: &[],
        skipped: None,
        explain: None,
    };
    let line = match judgement {
        Judgement::Untargeted => Line { skipped: Some("no contract targets this kind"), ..unjudged },
        Judgement::Skipped(reason) => Line { skipped: Some(reason), ..unjudged },
        Judgement::Judged { admission, explanations } => Line {
            allowed: admission.allowed,
            object: &admission.object,
            warnings: &admission.warnings,
            violations: &admission.violations,
            explain: explanations.as_deref(),
            ..unjudged
        },
    };
    writeln!(out, "{}", printable_json(&serde_json::to_string(&line)?))
}

pub fn text(out: &mut impl Write, change: &Change, judgement: &Judgement, contracts: &[Contract]) -> io::Result<()> {
    let object = &change.object;
    let title = format!("{} {} ({}:{})", change.operation().as_str(), change.id(), object.file(), object.line());
    match judgement {
        Judgement::Untargeted => Ok(()),
        Judgement::Skipped(reason) => line(out, "", PLAIN, "skipped", &format!("{title}: {reason}")),
        Judgement::Judged { admission, explanations } => {
            let (style, verdict) = if admission.allowed { (GOOD, "admitted") } else { (BAD, "refused") };
            line(out, "", style, verdict, &title)?;
            details(out, change, admission, contracts)?;
            explanations.iter().flatten().try_for_each(|explanation| explain(out, explanation))
        }
    }
}

fn details(out: &mut impl Write, change: &Change, admission: &Admission, contracts: &[Contract]) -> io::Result<()> {
    for (path, value) in written(String::new(), &change.object.value, &admission.object) {
        line(out, "  ", PLAIN, "set", &format!("{path} = {value}"))?;
    }
    // Tolerated violations, and those under `Warn`, are among the warnings.
    for violation in admission.violations.iter().filter(|violation| !violation.tolerated) {
        let contract = contracts.iter().find(|contract| contract.name() == violation.contract);
        let (style, label) = match contract.map(|contract| contract.spec().enforcement) {
            Some(Enforcement::Warn) => continue,
            Some(Enforcement::Audit) => (WARY, "audit"),
            _ => (BAD, "error"),
        };
        line(out, "  ", style, label, &change.object.diagnostic(&violation.path, violation.to_string()).to_string())?;
    }
    admission.warnings.iter().try_for_each(|warning| line(out, "  ", WARY, "warning", warning))
}

fn explain(out: &mut impl Write, explanation: &Explanation) -> io::Result<()> {
    let Explanation { contract, field, path, .. } = explanation;
    let state = match (explanation.applied, &explanation.skipped) {
        (true, _) => "applied".to_owned(),
        (false, Some(reason)) => format!("did not apply: {reason}"),
        (false, None) => "did not apply".to_owned(),
    };
    line(out, "  ", PLAIN, "entry", &format!("{contract}/{field} at {path} {state}"))?;
    let shown = |value: &Option<Value>, none: &str| match value {
        None => none.to_owned(),
        Some(Value::Null) => "absent".to_owned(),
        Some(value) => value.to_string(),
    };
    let rows = [
        ("written", shown(&explanation.written, "absent")),
        ("normalized", shown(&explanation.normalized, "absent")),
        ("expected", shown(&explanation.expected, "anything")),
        ("stored", shown(&explanation.stored, "absent")),
    ];
    rows.iter().try_for_each(|(label, value)| writeln!(out, "    {label:<11}{}", printable(value)))
}

fn line(out: &mut impl Write, indent: &str, style: Style, label: &str, text: &str) -> io::Result<()> {
    writeln!(out, "{indent}{style}{label}{style:#}: {}", printable(text))
}

/// The innermost values that the defaulters wrote, each with its path. They never remove anything.
fn written<'a>(path: String, sent: &Value, defaulted: &'a Value) -> Vec<(String, &'a Value)> {
    match (sent, defaulted) {
        _ if sent == defaulted => Vec::new(),
        (_, Value::Object(map)) if !map.is_empty() => {
            map.iter().flat_map(|(key, value)| written(with_key(&path, key), &sent[key], value)).collect()
        }
        (Value::Array(before), Value::Array(after)) if before.len() == after.len() => (before.iter().zip(after))
            .enumerate()
            .flat_map(|(index, (before, after))| written(format!("{path}[{index}]"), before, after))
            .collect(),
        _ => vec![(path, defaulted)],
    }
}

fn with_key(path: &str, key: &str) -> String {
    let bare = !key.is_empty() && key.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    match (bare, path) {
        (true, "") => key.to_owned(),
        (true, _) => format!("{path}.{key}"),
        (false, _) => format!("{path}[{}]", Value::from(key)),
    }
}
