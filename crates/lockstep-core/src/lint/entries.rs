//! Entries that cannot do what they say, whatever the kind.

use super::finding::{Check, Finding};
use super::freezes::is_fixed;
use super::subject::Subject;
use crate::base::fault::suggestion;
use crate::json::path::{Path, Step};
use crate::rules::Restoring;
use crate::spec::UpdatePolicy;

pub(super) fn entry(subject: Subject<'_>) -> Vec<Finding> {
    let single = [self_derived(subject), missing_item(subject), never_gained(subject), create_only_default(subject)];
    [invalid_ignores(subject), stripped_fields(subject), single.into_iter().flatten().collect()].concat()
}

fn invalid_ignores(subject: Subject<'_>) -> Vec<Finding> {
    let ignorable = Check::ALL.iter().filter(|check| **check != Check::InvalidIgnore);
    let names: Vec<_> = ignorable.map(Check::to_string).collect();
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

fn stripped_fields(subject: Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (key, expression) in subject.expressions().chain(subject.messages()) {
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

fn self_derived(subject: Subject<'_>) -> Option<Finding> {
    let own = &subject.entry.path;
    let mut deciding = subject
        .expressions()
        .filter(|(key, _)| subject.entry.is_derived() && matches!(key.as_str(), "when" | "valueExpression"));
    deciding.find_map(|(key, expression)| {
        let reaches = subject.reaches(&expression.outline());
        // A loop over a map that holds the path is there for the other keys.
        let is_own = |path: &Path| {
            own.covers(path) && own.0.iter().zip(&path.0).all(|(own, read)| own.is_wildcard() || own == read)
        };
        let reach = reaches
            .iter()
            .flat_map(|reach| [Some(reach.clone()), reach.as_key()])
            .flatten()
            .find(|reach| reach.paths.iter().any(is_own))?;
        let message =
            format!("a `Derived` entry sees its own path as absent, so this never reads what was sent in {own}");
        let fix = "derive it from other fields; to keep what was sent, drop `Derived`";
        let finding = subject.finding(Check::SelfDerived, &key, message, fix)?;
        Some(Finding { position: reach.position(&reach.paths[0], own.0.len() - 1), ..finding })
    })
}

fn missing_item(subject: Subject<'_>) -> Option<Finding> {
    let steps =
        &subject.entry.source.as_ref().filter(|_| subject.entry.added_item.is_none()).map(|_| &subject.entry.path)?.0;
    let item = Path(steps[..=steps.iter().rposition(|step| matches!(step, Step::One { .. }))?].to_vec());
    let message = format!("the default adds no item: an object that lacks {item} stays as it is");
    let fix = "to append it, add `addItem: true`; if that is not meant, add `ignoreLint: {MissingItem: REASON}`";
    subject.finding(Check::MissingItem, "path", message, fix)
}

fn never_gained(subject: Subject<'_>) -> Option<Finding> {
    let entry = subject.entry;
    let applies = entry.policy == UpdatePolicy::Immutable && entry.source.is_some() && !entry.required;
    let message = format!("an object that was stored without {} can never gain it", entry.path);
    let finding = subject.finding(
        Check::NeverGained,
        "updatePolicy",
        message,
        "if it should, add `required: true` or use `SetOnce`",
    );
    finding.filter(|_| applies && subject.spec().absent_means.is_none()).map(Finding::note)
}

fn create_only_default(subject: Subject<'_>) -> Option<Finding> {
    let (entry, spec) = (subject.entry, subject.spec());
    let mut inputs = entry.deciding_expressions().flat_map(|expression| subject.reaches(&expression.outline()));
    let has_moving_input = inputs.any(|reach| !reach.paths.iter().any(|path| is_fixed(subject, path)));
    let change = if entry.source.is_none()
        || spec.default_on_update
        || entry.is_frozen()
        || !(entry.is_derived() || entry.required)
    {
        return None;
    } else if entry.path.0.iter().any(|step| matches!(step, Step::Each | Step::EachBy(_))) {
        "adds an item"
    } else if has_moving_input && (entry.is_derived() || entry.when.is_some()) {
        "changes what the value depends on"
    } else if !entry.is_derived() && entry.restoring != Restoring::Always && !entry.path.has_wildcard() {
        "stops setting the field"
    } else {
        return None;
    };
    let message =
        format!("the default is written only on CREATE, so a chart that {change} can be installed but not upgraded to");
    subject
        .finding(Check::CreateOnlyDefault, subject.value_key(), message, "add `defaultOnUpdate: true`")
        .map(Finding::note)
}
