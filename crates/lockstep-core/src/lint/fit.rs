//! Whether a contract's paths, expressions and values fit a kind's schema.

use serde_json::Value;

use super::finding::{Check, Finding};
use super::subject::{Subject, reads_the_kind};
use super::types::{Checker, Type, World, no_such_field};
use crate::json::path::Path;
use crate::schema::{Missing, Schema, type_of};

const OTHER_VALUE: &str = "write a value that the schema takes";
const QUOTES: &str = "put it in quotes, or in CEL use string()";

pub(super) fn entry<'a>(world: World<'a>, subject: Subject<'a>) -> Vec<Finding> {
    let entry = subject.entry;
    let mut findings = Vec::new();
    let mut follow = |key: &str, path: &Path, written: Option<&str>| {
        let found = world.root.follow(path);
        found.map_err(|missing| findings.extend(dead_end(world, subject, key, path, &missing, written))).ok()
    };
    let field = follow("path", &entry.path, entry.source.as_ref().map(|_| "default"));
    for (index, except) in entry.except.iter().enumerate().filter(|_| field.is_some()) {
        follow(&format!("except[{index}]"), &entry.path.join(&except.0), None);
    }
    let record = entry.record.as_ref().and_then(|record| follow("record.path", &record.path, Some("record")));

    let mut parts = Vec::new();
    for (key, expression) in subject.expressions() {
        let mut checker = Checker::new(world, &entry.path, subject.place(&key));
        if key == "valueExpression" {
            parts = checker.parts(expression.tree(), &entry.path);
        } else {
            checker.condition(expression.tree());
        }
        let is_guarded = (key != "when" && entry.when.is_some()) || reads_the_kind(expression);
        let kept = checker.findings.into_iter().filter(|finding| !subject.ignores(finding.check));
        findings.extend(kept.map(|finding| Finding { may_be_meant: finding.may_be_meant || is_guarded, ..finding }));
    }
    if let Some(field) = field {
        let literal = subject.literals().into_iter().find_map(|value| literal(world, subject, field, value));
        findings.extend(literal.or_else(|| parts.iter().find_map(|(path, part)| computed(world, subject, path, part))));
        findings.extend(absent_means(subject, field));
        findings.extend(record.and_then(|record| recorded(world, subject, record)));
    }
    findings
}

pub(super) fn deletion(world: World<'_>) -> Vec<Finding> {
    let top = Path::default();
    let mut findings = Vec::new();
    for (index, rule) in world.contract.rules.deletion.iter().enumerate() {
        let mut checker = Checker::new(world, &top, format!("spec.deletion[{index}].when"));
        rule.when.iter().for_each(|when| drop(checker.condition(when.tree())));
        findings.append(&mut checker.findings);
    }
    findings
}

/// One of an entry's paths leads nowhere. `written` names what Lockstep would write there.
fn dead_end(
    world: World<'_>,
    subject: Subject<'_>,
    key: &str,
    path: &Path,
    missing: &Missing<'_>,
    written: Option<&str>,
) -> Option<Finding> {
    let above = Path(path.0[..missing.step].to_vec());
    let (message, fix) = if let Some(name) = &missing.key {
        no_such_field(world.kind, missing.holder, &above, name)
    } else {
        let found = missing.holder.type_name().unwrap_or_default();
        let is_in_a_map = |(_, holder): (_, &[_])| world.root.follow(&Path(holder.to_vec())).is_ok_and(Schema::is_map);
        let fix = match found {
            "array" => "go through its items with [*] or [name=*]",
            _ if above.0.split_last().is_some_and(is_in_a_map) => "write a key that has dots as [\"example.com/key\"]",
            _ => "correct the path",
        };
        (
            format!("in the schema of {}, {above} is of type {found}, so {path} leads nowhere", world.kind),
            fix.to_owned(),
        )
    };
    let finding = match written {
        Some(what) => subject.finding(Check::Pruned, key, format!("{message}, so the {what} would be pruned"), fix),
        None => subject.finding(Check::UnknownField, key, message, fix),
    }?;
    let position = missing.key.as_ref().filter(|_| key == "path").and_then(|name| {
        let (text, skipped) = (&subject.spec().path, above.to_string().len());
        Some((1, text[..skipped + text.get(skipped..)?.find(name)?].chars().count() + 1))
    });
    let may_be_meant = subject.entry.when.is_some() || (written.is_none() && !subject.entry.required);
    Some(Finding { position, may_be_meant, ..finding })
}

fn literal(world: World<'_>, subject: Subject<'_>, field: Schema<'_>, mut value: Value) -> Option<Finding> {
    let path = &subject.entry.path;
    let fix = if field.type_name() == Some("string") && !value.is_string() { QUOTES } else { OTHER_VALUE };
    let (pruned, undecodable) = field.decode_part(&mut value);
    // Another entry may supply what a map lacks.
    let is_inside = |other: Subject<'_>| {
        other.entry.source.is_some() && other.entry.path.0.len() > path.0.len() && path.covers(&other.entry.path)
    };
    let is_unfinished = value.is_object() && field.takes("object") && Subject::all(world.contract).any(is_inside);
    let mut mismatches = undecodable.into_iter().chain(field.validate(&value));
    if let Some(mismatch) =
        mismatches.find(|mismatch| !(is_unfinished && (mismatch.path.is_empty() || mismatch.is_absence())))
    {
        let inside = if mismatch.path.is_empty() { String::new() } else { format!(" (at {})", mismatch.path) };
        return subject.finding(
            Check::WrongType,
            subject.value_key(),
            format!("{path}{inside}: {}", mismatch.message),
            fix,
        );
    }
    let message = format!(
        "the schema of {} has no {} in {path}, so it would be pruned from the default",
        world.kind,
        pruned.first()?
    );
    subject.finding(Check::Pruned, subject.value_key(), message, "correct the name")
}

/// `part` is the type of what the entry's expression writes at `path`.
fn computed(world: World<'_>, subject: Subject<'_>, path: &Path, part: &Type<'_>) -> Option<Finding> {
    let (own, wanted) = match world.root.follow(path) {
        Ok(field) => part.misfit(field)?,
        Err(missing) => return dead_end(world, subject, "valueExpression", path, &missing, Some("default")),
    };
    let message = format!("{path}: the value is of type {own}, and the schema wants {wanted}");
    subject.finding(Check::WrongType, "valueExpression", message, if wanted == "string" { QUOTES } else { OTHER_VALUE })
}

fn absent_means(subject: Subject<'_>, field: Schema<'_>) -> Option<Finding> {
    let own = type_of(subject.spec().absent_means.as_ref().filter(|_| subject.entry.normalize.is_none())?);
    let wanted = field.type_name().filter(|_| !field.takes(own) && subject.spec().aliases.is_empty())?;
    let message = format!("{}: the value is of type {own}, and the schema wants {wanted}", subject.entry.path);
    subject.finding(Check::WrongType, "absentMeans", message, if wanted == "string" { QUOTES } else { OTHER_VALUE })
}

fn recorded(world: World<'_>, subject: Subject<'_>, schema: Schema<'_>) -> Option<Finding> {
    let record = subject.entry.record.as_ref().filter(|record| !record.read_only)?;
    let (own, wanted) = world.type_at(&subject.entry.path).misfit(schema)?;
    let message = format!("the normalized value is of type {own}, and the schema wants {wanted} in {}", record.path);
    subject.finding(Check::WrongType, "record.path", message, "give the record that type in the CRD")
}
