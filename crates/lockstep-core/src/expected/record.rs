//! `Recorded` fields: what the record in status says, whether it binds, and what the reconciler should write to it.

use serde_json::Value;

use super::except::agree;
use super::finding::{Breach, Finding};
use super::question::Questions;
use super::state::{self, Moment};
use super::view::View;
use crate::base::answers::{Reason, RecordWrite};
use crate::expression::Budget;
use crate::json::clean::clean;
use crate::json::matches::Match;
use crate::rules::{Entry, Rules};

fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty(),
        _ => false,
    }
}

/// What an entry's record holds. A missing or empty record is nothing.
pub(super) fn recorded<'a>(entry: &Entry, object: &'a Value) -> Option<&'a Value> {
    entry.record.as_ref()?.path.location().get(object).filter(|record| !is_empty(record))
}

/// Gives each record the normal form of its field, so that expressions cannot forget an alias there either.
pub(super) fn normalize_records(rules: &Rules, normal: &mut Value) {
    for (index, entry) in rules.entries.iter().enumerate() {
        let Some(record) = &entry.record else { continue };
        let shares = |earlier: &Entry| earlier.record.as_ref().is_some_and(|other| other.path == record.path);
        if !rules.entries[..index].iter().any(shares)
            && let Some(written) = recorded(entry, normal)
            && let Some(value) = rules.forms.at(normal, &entry.path.location().0).normalized(Some(written))
        {
            record.path.location().put(normal, value);
        }
    }
}

/// Whether an entry without wildcards applies to an object.
fn applies(entry: &Entry, normal: &Value) -> bool {
    Questions::new(entry, normal, &Budget::default()).applies(&entry.path.location()) == Ok(true)
}

/// Whether the record would be bad as the field's value, in whole or in part.
fn is_bad(rules: &Rules, entry: &Entry, stored: &Value, record: &Value) -> bool {
    let location = entry.path.location();
    let mut as_recorded = stored.clone();
    location.put(&mut as_recorded, record.clone());
    let findings = state::violations(rules, &as_recorded, Moment::Stored);
    findings.iter().any(|finding| finding.is_bad() && finding.site.location.is_within(&location))
}

/// The record, if it binds the field in `normal`.
pub(super) fn binding<'a, 's>(
    rules: &Rules,
    entry: &Entry,
    normal: &'a Value,
    stored: &dyn Fn() -> &'s Value,
) -> Option<&'a Value> {
    let record = recorded(entry, normal)?;
    ((applies(entry, normal) || applies(entry, stored())) && !is_bad(rules, entry, stored(), record)).then_some(record)
}

/// Every state violation of an object that is stored, or is about to replace the stored one.
pub(super) fn with_mismatches<'a, 's>(
    rules: &'a Rules,
    normal: &'a Value,
    stored: &dyn Fn() -> &'s Value,
) -> Vec<Finding<'a>> {
    let mut findings = state::violations(rules, normal, Moment::Stored);
    for (index, entry) in rules.entries.iter().enumerate() {
        let Some(record) = recorded(entry, normal) else { continue };
        let location = entry.path.location();
        let value = location.get(normal);
        if value.is_some() && !agree(entry, value, Some(record)) && binding(rules, entry, normal, stored).is_some() {
            let site = Match { location, identity: Vec::new(), value };
            let mismatch = Finding::new(index, Breach::Policy, Reason::RecordMismatch, &site);
            findings.push(Finding { expected: Some(record.clone()), ..mismatch });
        }
    }
    findings
}

/// The writes that fill an empty record, or respell an alias in one.
pub(super) fn due(view: &View<'_>, findings: &[Finding<'_>]) -> Vec<RecordWrite> {
    let mut writes: Vec<RecordWrite> = Vec::new();
    for entry in &view.rules.entries {
        let Some(record) = entry.record.as_ref().filter(|record| !record.read_only) else { continue };
        let keys: Vec<_> = record.path.keys().map(ToString::to_string).collect();
        if let Some(value) = value_to_record(view, entry, findings).filter(|value| !is_empty(value))
            && record.path.location().is_writable(view.written)
            && applies(entry, &view.normal)
            && !writes.iter().any(|earlier| earlier.keys == keys)
        {
            writes.push(RecordWrite { field: entry.name.clone(), keys, value: value.clone() });
        }
    }
    writes
}

fn value_to_record<'a>(view: &'a View<'_>, entry: &Entry, findings: &[Finding<'_>]) -> Option<&'a Value> {
    let location = entry.path.location();
    let Some(written) = recorded(entry, view.written).filter(|record| !is_empty(&clean(record))) else {
        // A value that a rule could not judge may be bad too, and a record is for good.
        let is_doubtful =
            findings.iter().any(|finding| !finding.only_warns && finding.site.location.is_within(&location));
        return location.get(&view.normal).filter(|_| !is_doubtful);
    };
    let is_alias = view.rules.forms.at(&view.normal, &location.0).here().any(|form| form.is_alias(written));
    recorded(entry, &view.normal).filter(|record| is_alias && !is_bad(view.rules, entry, &view.normal, record))
}
