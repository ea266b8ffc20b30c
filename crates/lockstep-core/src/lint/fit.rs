//! Whether a contract's paths, expressions and values fit a kind's schema.

use serde_json::{Value, json};

use super::finding::{Check, Finding};
use super::reads;
use super::subject::{Subject, reads_the_kind};
use super::types::{Checker, Type, World, no_such_field};
use crate::base::text::show;
use crate::json::path::{Path, Step};
use crate::rules::form::parses;
use crate::schema::{Missing, Schema, check_metadata, type_of};
use crate::spec::Normalize;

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

    let (mut parts, mut rewritten) = (Vec::new(), Vec::new());
    for (key, expression) in subject.expressions().chain(subject.messages()) {
        let mut checker = Checker::new(world, &entry.path, subject.place(&key));
        if key == "valueExpression" {
            parts = checker.parts(expression.tree(), &entry.path);
        } else if key == "rewrite" {
            rewritten = checker.parts(expression.tree(), &entry.path);
        } else if key.ends_with("messageExpression") {
            checker.message(expression.tree());
        } else {
            checker.condition(expression.tree());
        }
        // A rule runs only where its own field is there.
        checker.demanded.retain(|(path, _)| !(key.starts_with("validations") && *path == entry.path));
        let guards: Vec<_> = entry.when.iter().chain([expression]).collect();
        checker.findings.extend(reads::unguarded(world, &subject.place(&key), &checker.demanded, &guards));
        let is_guarded = (key != "when" && entry.when.is_some()) || reads_the_kind(expression);
        let kept = checker.findings.into_iter().filter(|finding| !subject.ignores(finding.check));
        findings.extend(kept.map(|finding| Finding { may_be_meant: finding.may_be_meant || is_guarded, ..finding }));
    }
    if let Some(field) = field {
        let literal = subject.literals().into_iter().find_map(|value| literal(world, subject, field, value));
        findings.extend(
            literal.or_else(|| {
                parts.iter().find_map(|(path, part)| computed(world, subject, "valueExpression", path, part))
            }),
        );
        findings.extend(rewritten.iter().find_map(|(path, part)| computed(world, subject, "rewrite", path, part)));
        findings.extend(added_item(world, subject));
        findings.extend(absent_means(subject, field));
        findings.extend(normalized(subject, field));
        findings.extend(item_name(world, subject));
        findings.extend(subject.literals().into_iter().find_map(|value| label(world, subject, value)));
        findings.extend(record.and_then(|record| recorded(world, subject, record)));
    }
    findings
}

pub(super) fn deletion(world: World<'_>) -> Vec<Finding> {
    let top = Path::default();
    let mut findings = Vec::new();
    for (index, rule) in world.contract.rules.deletion.iter().enumerate() {
        let place = format!("spec.deletion[{index}].when");
        let mut checker = Checker::new(world, &top, place.clone());
        rule.when.iter().for_each(|when| drop(checker.condition(when.tree())));
        findings.extend(reads::unguarded(world, &place, &checker.demanded, &Vec::from_iter(&rule.when)));
        findings.append(&mut checker.findings);
        let mut checker = Checker::new(world, &top, format!("spec.deletion[{index}].messageExpression"));
        rule.message_expression.iter().for_each(|message| checker.message(message.tree()));
        findings.append(&mut checker.findings);
    }
    findings
}

pub(super) fn variables(world: World<'_>) -> Vec<Finding> {
    let top = Path::default();
    let mut findings = Vec::new();
    for variable in &world.contract.rules.variables {
        let mut checker = Checker::new(world, &top, format!("spec.variables[{}].expression", variable.index));
        checker.parts(&variable.tree, &top);
        // It is lazy, so it may be meant for only some of the targets.
        findings.extend(checker.findings.into_iter().map(|finding| Finding { may_be_meant: true, ..finding }));
    }
    findings
}

/// The keys of the item that `addItem` appends have the types that the path gives them.
fn added_item(world: World<'_>, subject: Subject<'_>) -> Option<Finding> {
    let item = subject.entry.added_item.as_ref()?;
    let schema = world.root.follow(&item.list).ok()?.items();
    item.bare.as_object()?.iter().find_map(|(key, value)| {
        let (own, field) = (type_of(value), schema.property(key));
        let wanted = field.type_name().filter(|_| !field.takes(own))?;
        let message = format!("the added item's `{key}` is of type {own}, and the schema wants {wanted}");
        subject.finding(
            Check::WrongType,
            "path",
            message,
            "in a path a quoted name is a string, and a bare number is not",
        )
    })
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
fn computed(world: World<'_>, subject: Subject<'_>, key: &str, path: &Path, part: &Type<'_>) -> Option<Finding> {
    let (own, wanted) = match world.root.follow(path) {
        Ok(field) => part.misfit(field)?,
        Err(missing) => return dead_end(world, subject, key, path, &missing, Some("default")),
    };
    let message = format!("{path}: the value is of type {own}, and the schema wants {wanted}");
    subject.finding(Check::WrongType, key, message, if wanted == "string" { QUOTES } else { OTHER_VALUE })
}

fn absent_means(subject: Subject<'_>, field: Schema<'_>) -> Option<Finding> {
    let own = type_of(subject.spec().absent_means.as_ref().filter(|_| subject.entry.normalize.is_none())?);
    let wanted = field.type_name().filter(|_| !field.takes(own) && subject.spec().aliases.is_empty())?;
    let message = format!("{}: the value is of type {own}, and the schema wants {wanted}", subject.entry.path);
    subject.finding(Check::WrongType, "absentMeans", message, if wanted == "string" { QUOTES } else { OTHER_VALUE })
}

/// A `normalize` that takes no value that the field can have.
fn normalized(subject: Subject<'_>, field: Schema<'_>) -> Option<Finding> {
    let form = subject.entry.normalize?;
    let takes_type = match form {
        Normalize::Set => field.takes("array"),
        Normalize::Quantity => field.takes("string") || field.takes("integer"),
        Normalize::Lowercase | Normalize::Duration => field.takes("string"),
    };
    let (choices, is_time) = (field.keyword("enum"), field.keyword("format") == "date-time");
    // An alias may give a meaning to what does not parse.
    let listed = choices.as_array().filter(|_| subject.spec().aliases.is_empty());
    let own = match form {
        _ if !takes_type => format!("of type {}", field.type_name()?),
        _ if listed.is_some_and(|all| !all.iter().any(|choice| parses(form, choice))) => {
            format!("one of {}", show(Some(choices)))
        }
        Normalize::Quantity | Normalize::Duration if is_time => "a time".to_owned(),
        Normalize::Duration if field.is_quantity() => "a quantity".to_owned(),
        _ => return None,
    };
    let message = format!("{} is {own}, which `normalize: {form:?}` does not take", subject.entry.path);
    let is_for_the_parts = form != Normalize::Set && (field.takes("array") || field.is_map());
    let fix = if is_for_the_parts { "end the path with [*]" } else { "drop `normalize`, or correct the path" };
    subject.finding(Check::WrongType, "normalize", message, fix)
}

/// A `[key=name]` that no item can match.
fn item_name(world: World<'_>, subject: Subject<'_>) -> Option<Finding> {
    let steps = &subject.entry.path.0;
    let mut names = steps.iter().enumerate().flat_map(|(index, step)| step.names().map(move |name| (index, name)));
    names.find_map(|(index, (key, name))| {
        let field = world.root.follow(&Path(steps[..=index].to_vec())).ok()?.property(key);
        // Numbers and booleans go by their text.
        let bare = name.parse::<Value>().ok().filter(|bare| bare.is_number() || bare.is_boolean());
        let flaw = |value: Value| field.validate(&value).into_iter().next();
        let mismatch = bare.into_iter().chain([json!(&**name)]).map(flaw).collect::<Option<Vec<_>>>()?.pop()?;
        let message = format!("no item matches [{key}={name}]: {}", mismatch.message);
        subject.finding(Check::WrongType, "path", message, OTHER_VALUE)
    })
}

/// A default with a label, or an annotation's key, that the API server refuses.
fn label(world: World<'_>, subject: Subject<'_>, value: Value) -> Option<Finding> {
    let steps = &subject.entry.path.0;
    let is_metadata = |end: &usize| world.root.follow(&Path(steps[..*end].to_vec())).is_ok_and(Schema::is_metadata);
    let inside = &steps[(1..=steps.len()).find(is_metadata)?..];
    let metadata = inside.iter().rev().fold(value, |inner, step| match step {
        Step::Key(key) => json!({&**key: inner}),
        _ => json!({"any": inner}),
    });
    let mismatch = check_metadata(&json!({"metadata": metadata})).into_iter().find(|it| it.path != "metadata.name")?;
    let message = format!("{}: {}", subject.entry.path, mismatch.message);
    subject.finding(Check::WrongType, subject.value_key(), message, "write what the API server takes there")
}

fn recorded(world: World<'_>, subject: Subject<'_>, schema: Schema<'_>) -> Option<Finding> {
    let record = subject.entry.record.as_ref().filter(|record| !record.read_only)?;
    let (own, wanted) = world.type_at(&subject.entry.path).misfit(schema)?;
    let message = format!("the normalized value is of type {own}, and the schema wants {wanted} in {}", record.path);
    subject.finding(Check::WrongType, "record.path", message, "give the record that type in the CRD")
}
