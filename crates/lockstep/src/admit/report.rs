//! Prints the verdict on one object, for people or for programs.

use std::io::{self, Write};
use std::num::NonZeroUsize;

use anstyle::{AnsiColor, Style};
use lockstep_core::schema::Mismatch;
use lockstep_core::spec::Enforcement;
use lockstep_core::{Contract, Explanation, Served, Violation, escape_controls, group_repeats};
use lockstep_json::location::{Location, Segment};
use serde::Serialize;
use serde_json::Value;

use super::change::Change;
use super::judge::Judgement;

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const WARY: Style = AnsiColor::Yellow.on_default().bold();
const PLAIN: Style = Style::new().bold();

const WOULD_BE_LOST: &str = "the answer is 403, not 422: neither this object nor the stored one could be created, so \
                             `kubectl apply --force` must not delete it";

#[derive(Serialize)]
struct Line<'a> {
    allowed: bool,
    operation: &'static str,
    object: &'a Value,
    warnings: &'a [String],
    violations: &'a [Violation],
    #[serde(rename = "serverErrors", skip_serializing_if = "<[_]>::is_empty")]
    server_errors: &'a [Mismatch],
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted: Option<NonZeroUsize>,
    #[serde(rename = "wouldBeLost", skip_serializing_if = "std::ops::Not::not")]
    would_be_lost: bool,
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
        server_errors: &[],
        omitted: None,
        would_be_lost: false,
        skipped: None,
        explain: None,
    };
    let line = match judgement {
        Judgement::Untargeted => Line { skipped: Some("no contract targets this kind"), ..unjudged },
        Judgement::Skipped(reason) => Line { skipped: Some(reason), ..unjudged },
        Judgement::Unknown(reason) => Line { allowed: false, skipped: Some(reason), ..unjudged },
        Judgement::Judged { served, explanations } => Line {
            allowed: served.admission.allowed,
            object: &served.admission.object,
            warnings: &served.admission.warnings,
            violations: &served.admission.violations,
            server_errors: &served.mismatches,
            omitted: NonZeroUsize::new(served.admission.omitted),
            would_be_lost: served.admission.would_be_lost,
            explain: explanations.as_deref(),
            ..unjudged
        },
    };
    writeln!(out, "{}", escape_controls(&serde_json::to_string(&line)?))
}

pub fn text(out: &mut impl Write, change: &Change, judgement: &Judgement, contracts: &[Contract]) -> io::Result<()> {
    let object = &change.object;
    let title = format!("{} {} ({}:{})", change.operation().as_str(), change.id(), object.file(), object.line());
    match judgement {
        Judgement::Untargeted => Ok(()),
        Judgement::Skipped(reason) => line(out, "", PLAIN, "skipped", &format!("{title}: {reason}")),
        Judgement::Unknown(reason) => line(out, "", BAD, "not judged", &format!("{title}: {reason}")),
        Judgement::Judged { served, explanations } => {
            let (style, verdict) = if served.admission.allowed { (GOOD, "admitted") } else { (BAD, "refused") };
            line(out, "", style, verdict, &title)?;
            details(out, change, served, contracts)?;
            explanations.iter().flatten().try_for_each(|explanation| explain(out, explanation))
        }
    }
}

fn details(out: &mut impl Write, change: &Change, served: &Served, contracts: &[Contract]) -> io::Result<()> {
    let admission = &served.admission;
    for (at, value) in written(Location::default(), &change.object.value, served.patched()) {
        match value {
            Some(value) => line(out, "  ", PLAIN, "set", &format!("{at} = {value}"))?,
            None => line(out, "  ", PLAIN, "removed", &at.to_string())?,
        }
    }
    for mismatch in &served.mismatches {
        let diagnostic = change.object.diagnostic(&mismatch.path, format!("{mismatch} (API server)"));
        line(out, "  ", BAD, "error", &diagnostic.to_string())?;
    }
    // Tolerated violations, and those under `Warn`, are among the warnings.
    for repeated in group_repeats(admission.violations.iter().filter(|violation| !violation.tolerated)) {
        let violation = repeated.first;
        let contract = contracts.iter().find(|contract| contract.name() == violation.contract);
        let (style, label) = match contract.map(|contract| contract.spec().enforcement) {
            Some(Enforcement::Warn) => continue,
            Some(Enforcement::Audit) => (WARY, "audit"),
            _ => (BAD, "error"),
        };
        line(out, "  ", style, label, &change.object.diagnostic(&violation.path, repeated.to_string()).to_string())?;
    }
    if admission.would_be_lost {
        line(out, "  ", PLAIN, "note", WOULD_BE_LOST)?;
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
    let mut rows = vec![
        ("written", shown(&explanation.written, "absent")),
        ("normalized", shown(&explanation.normalized, "absent")),
        ("expected", shown(&explanation.expected, "anything")),
        ("stored", shown(&explanation.stored, "absent")),
    ];
    let Explanation { key, rewritten, unless, variables, .. } = explanation;
    rows.extend(key.as_ref().map(|key| ("key", key.to_string())));
    rows.extend(rewritten.is_some().then(|| ("rewritten", shown(rewritten, ""))));
    let effect = |holds| if holds { "holds, so changes are not judged" } else { "does not hold" };
    rows.extend(unless.map(|holds| ("unless", effect(holds).to_owned())));
    rows.extend(variables.iter().map(|(name, value)| ("variable", format!("{name} = {value}"))));
    rows.iter().try_for_each(|(label, value)| writeln!(out, "    {label:<11}{}", escape_controls(value)))
}

fn line(out: &mut impl Write, indent: &str, style: Style, label: &str, text: &str) -> io::Result<()> {
    writeln!(out, "{indent}{style}{label}{style:#}: {}", escape_controls(text))
}

/// The innermost values that the defaulters wrote or took back, each with its place.
fn written<'a>(at: Location, sent: &Value, defaulted: &'a Value) -> Vec<(Location, Option<&'a Value>)> {
    let below = |key: &str| at.child(Segment::Key(key.into()));
    match (sent, defaulted) {
        _ if sent == defaulted => Vec::new(),
        (_, Value::Object(map)) if !map.is_empty() || sent.is_object() => {
            let removed = sent.as_object().into_iter().flatten().filter(|(key, _)| !map.contains_key(*key));
            let changed = map.iter().flat_map(|(key, value)| written(below(key), &sent[key], value));
            changed.chain(removed.map(|(key, _)| (below(key), None))).collect()
        }
        (Value::Array(before), Value::Array(after)) if before.len() == after.len() => (before.iter().zip(after))
            .enumerate()
            .flat_map(|(index, (before, after))| written(at.child(Segment::Index(index)), before, after))
            .collect(),
        _ => vec![(at, Some(defaulted))],
    }
}
