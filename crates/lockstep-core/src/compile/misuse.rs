//! Keys of one entry that cannot work together.

use super::faults::FaultList;
use crate::base::fault::SyntaxError;
use crate::expression::Expression;
use crate::json::path::Path;
use crate::rules::{Entry, reading};
use crate::spec::{FieldSpec, OnRemoval, UpdatePolicy};

pub(super) fn check(place: &str, field: &FieldSpec, entry: &Entry, faults: &mut FaultList) {
    for (key, why) in idle_keys(field, entry) {
        faults.add(format!("{place}.{key}"), why);
    }
    refuse_outside_inputs(place, entry, faults);
    if entry.is_derived() {
        refuse_reading_the_name(place, entry, faults);
    }
    if entry.is_in_status() {
        refuse_writing_status(place, field, faults);
    }
}

fn idle_keys(field: &FieldSpec, entry: &Entry) -> impl Iterator<Item = (&'static str, &'static str)> {
    const NO_DEFAULT: &str = "needs a default: give the entry `value` or `valueExpression`";
    let literal = field.value.as_ref().filter(|value| !value.is_null());
    let lacks_default = literal.is_none() && field.value_expression.is_none();
    let is_the_item = entry.added_item.as_ref().is_some_and(|item| item.below.0.is_empty());
    // A validation that does not compile may be the one that judges changes.
    let judges_no_change = !entry.judges_changes() && entry.checks.len() == field.validations.len();
    let rewrites = field.rewrite.is_some();
    let identity: [&[&str]; 4] = [&["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
    let is_identity = identity.iter().any(|keys| entry.path == Path::of_keys(keys.iter().copied()));
    let is_a_key = entry.added_item.as_ref().is_some_and(|item| !is_the_item && item.below.get(&item.bare).is_some());
    let faults = [
        ("rewrite", rewrites && is_identity, "would make it another object than the one that was sent"),
        (
            "addItem",
            is_a_key,
            "would overwrite the key that names the item; end the path at the item, with `value: {}`",
        ),
        ("defaultOnUpdate", field.default_on_update && lacks_default, NO_DEFAULT),
        ("addItem", field.add_item && lacks_default, NO_DEFAULT),
        (
            "addItem",
            field.add_item && entry.added_item.is_none(),
            "needs a path that names the item, with no wildcard after it, as in env[name=ZONE].value",
        ),
        (
            "value",
            is_the_item && literal.is_some_and(|value| !value.is_object()),
            "must be a map: it is the whole item",
        ),
        ("rewrite", rewrites && entry.is_derived(), "a `Derived` field is always what its value says; spell it there"),
        (
            "rewrite",
            rewrites && entry.path == Path::of_keys(["metadata"]),
            "would drop the finalizers and owners, which no rule sees; rewrite a key of metadata",
        ),
        (
            "unless",
            field.unless.is_some() && judges_no_change,
            "lifts only `Immutable`, `SetOnce` and validations that judge changes, and the entry has none; use `when`",
        ),
        (
            "messageExpression",
            field.message_expression.is_some() && entry.policy == UpdatePolicy::Mutable && !entry.required,
            "is the message of `updatePolicy` or `required`, and the entry has neither; put it in a validation",
        ),
    ];
    faults.into_iter().filter(|(_, applies, _)| *applies).map(|(key, _, why)| (key, why))
}

fn refuse_outside_inputs(place: &str, entry: &Entry, faults: &mut FaultList) {
    let derived = entry.value_expression().filter(|_| entry.is_derived());
    let uses = [
        (
            "when",
            entry.when.as_ref(),
            "`when` is also asked of stored objects",
            "move it into the value, a `createOnly` rule or `unless`",
        ),
        (
            "valueExpression",
            derived,
            "a `Derived` value is also computed for stored objects",
            "use `Immutable` to keep what a CREATE wrote",
        ),
        (
            "rewrite",
            entry.rewrite.as_ref(),
            "`rewrite` must spell a manifest the same way each time it is applied",
            "use a default",
        ),
    ];
    for (key, expression, why, way_out) in uses {
        faults.refuse_outside(&format!("{place}.{key}"), expression, why, way_out);
    }
}

/// Status is the controllers' to write, so an entry there only judges what they wrote.
fn refuse_writing_status(place: &str, field: &FieldSpec, faults: &mut FaultList) {
    let keys = [
        ("value", field.value.is_some()),
        ("valueExpression", field.value_expression.is_some()),
        ("rewrite", field.rewrite.is_some()),
        ("required", field.required),
        ("onRemoval", field.on_removal == OnRemoval::Restore),
        ("updatePolicy", matches!(field.update_policy, UpdatePolicy::Derived | UpdatePolicy::Recorded)),
        ("validations", field.validations.iter().any(|validation| validation.create_only)),
    ];
    for (key, _) in keys.into_iter().filter(|(_, is_used)| *is_used) {
        let why = "an entry in status takes only `Immutable`, `SetOnce` and validations that are not `createOnly`";
        faults.add(format!("{place}.{key}"), why);
    }
}

/// With `generateName` the defaulter sees no name and the validator does, so they would disagree.
fn refuse_reading_the_name(place: &str, entry: &Entry, faults: &mut FaultList) {
    const WHY: &str = "a `Derived` entry cannot read metadata.name: with generateName, only the validator sees it";
    let name = Path::of_keys(["metadata", "name"]);
    if entry.path.covers(&name) {
        faults.add(format!("{place}.path"), WHY);
    }
    for (key, expression) in [("when", entry.when.as_ref()), ("valueExpression", entry.value_expression())] {
        let mut mentions = expression.into_iter().flat_map(Expression::mentions);
        let reads_name = |input| reading::of_input(input, &entry.path).iter().any(|reading| reading.sees(&name));
        if let Some(mention) = mentions.find(|mention| reads_name(&mention.input)) {
            faults.add_error(
                format!("{place}.{key}"),
                SyntaxError { position: mention.position, message: WHY.to_owned() },
            );
        }
    }
}
