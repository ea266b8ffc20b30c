//! Entries that cannot do what they say, whatever the kind.

use super::finding::{Check, Finding, IGNORABLE};
use super::subject::Subject;
use crate::base::fault::suggestion;

pub(super) fn invalid_ignores(subject: Subject<'_>) -> Vec<Finding> {
    let names = IGNORABLE.map(|check| check.to_string());
    let problem = |(name, reason): (&String, &String)| {
        let (message, fix) = if !names.contains(name) {
            let hint = suggestion(name, names.iter().map(String::as_str));
            (format!("no check is named `{name}`{hint}"), "use the name that the finding gives")
        } else if reason.trim().is_empty() {
            (format!("`{name}` is ignored without a reason"), "say why it is safe here")
        } else {
            return None;
        };
        Some(Finding::new(subject.contract, Check::InvalidIgnore, subject.place("ignoreLint"), message, fix))
    };
    subject.spec().ignore_lint.iter().filter_map(problem).collect()
}

pub(super) fn stripped_fields(subject: Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (key, expression) in subject.expressions() {
        for reach in subject.reaches(&expression.outline()) {
            let Some(stripped) = reach.paths.iter().find_map(crate::json::metadata::stripped_key) else { continue };
            let message = format!("metadata.{stripped} is stripped before any rule runs, so it is always absent");
            let fix = "drop it; to spare terminating objects, set `whileTerminating: Skip`";
            let finding = subject.finding(Check::StrippedField, &key, message, fix);
            findings.extend(finding.map(|finding| Finding { position: reach.position(&reach.paths[0], 1), ..finding }));
        }
    }
    findings
}
