//! Compiles one item of `spec.fields`.

use super::faults::FaultList;
use crate::base::answers::Reason;
use crate::base::fault::SyntaxError;
use crate::base::limits::MAX_RULES_PER_ENTRY;
use crate::base::text::is_identifier;
use crate::expression::{Expression, Names, Root};
use crate::json::metadata::stripped_key;
use crate::json::path::{Path, Step};
use crate::rules::form::Form;
use crate::rules::{Check, Entry, Record, Restoring, Source, Timing, reading};
use crate::spec::{FieldSpec, OnRemoval, Severity, UpdatePolicy, Validation, ValidationReason};

/// An entry whose path parses, though other parts of it may have faults.
pub(super) struct Declared {
    pub place: String,
    pub entry: Entry,
    pub form: Form,
}

pub(super) fn compile(
    index: usize,
    field: &FieldSpec,
    path: Result<Path, SyntaxError>,
    (names, judges_status, all): (&Names<'_>, bool, &[FieldSpec]),
    faults: &mut FaultList,
) -> Option<Declared> {
    let place = format!("spec.fields[{index}]");
    let at = |key: &str| format!("{place}.{key}");
    let names = Names { has_parent: true, ..*names };

    if !is_identifier(&field.name) {
        faults.add(at("name"), "must be a CEL identifier: letters, digits and `_`, and not a reserved word");
    } else if names.fields[..index].iter().any(|(earlier, _)| *earlier == field.name) {
        faults.add(at("name"), format!("another entry is named `{}`", field.name));
    }
    let path = faults.keep(at("path"), path.and_then(|path| guardable(path, judges_status)));
    let when = faults.expression(&at("when"), field.when.as_deref(), &names);
    let literal = field.value.clone().filter(|value| !value.is_null());
    if literal.is_some() && field.value_expression.is_some() {
        faults.add(at("valueExpression"), "an entry has either `value` or `valueExpression`, not both");
    }
    let computed = faults.expression(&at("valueExpression"), field.value_expression.as_deref(), &names);
    let record = record(&place, field, path.as_ref(), faults);
    let (form, form_faults) = Form::of(field);
    for (key, message) in form_faults {
        faults.add(at(key), message);
    }
    let except = faults.limited(&at("except"), &field.except, MAX_RULES_PER_ENTRY).iter().enumerate();
    let except = except.filter_map(|(n, text)| faults.keep(at(&format!("except[{n}]")), Path::parse(text))).collect();
    let checks = faults.limited(&at("validations"), &field.validations, MAX_RULES_PER_ENTRY).iter().enumerate();
    let checks: Vec<_> =
        checks.filter_map(|(n, rule)| check(&at(&format!("validations[{n}]")), rule, &names, faults)).collect();
    let message = faults.template(at("message"), field.message.as_deref());

    if field.default_on_update && literal.is_none() && field.value_expression.is_none() {
        faults.add(at("defaultOnUpdate"), "needs a default: give the entry `value` or `valueExpression`");
    }

    let (path, source) = (path?, computed.map(Source::Computed).or(literal.map(Source::Literal)));
    let restoring = match field.written_on_removal() {
        Some(OnRemoval::Restore) => Restoring::Always,
        None if source.is_some() && (path.has_wildcard() || is_empty_absent(&path, all, &names)) => Restoring::InLists,
        _ => Restoring::Never,
    };
    let with_reads = |check: Check| Check { reads: reading::of_expression(&check.rule, &path).collect(), ..check };
    let checks = checks.into_iter().map(with_reads).collect();
    let mut entry = Entry {
        name: field.name.clone(),
        path,
        when,
        source,
        policy: field.update_policy,
        record,
        restoring,
        defaults_on_update: field.default_on_update,
        normalize: field.normalize,
        except,
        sets_within: Vec::new(),
        required: field.required,
        checks,
        message,
        deciding_reads: Vec::new(),
    };
    entry.deciding_reads =
        entry.deciding_expressions().flat_map(|deciding| reading::of_expression(deciding, &entry.path)).collect();
    if entry.is_derived() {
        refuse_reading_the_name(&place, &entry, faults);
    }
    if entry.is_in_status() {
        refuse_writing_status(&place, field, faults);
    }
    Some(Declared { place, entry, form })
}

/// Whether any entry says `emptyIsAbsent` of a path. An apply then sends the empty value again, over the default.
fn is_empty_absent(path: &Path, all: &[FieldSpec], names: &Names<'_>) -> bool {
    let mut declared = all.iter().zip(names.fields).filter(|(field, _)| field.empty_is_absent);
    declared.any(|(_, (_, other))| other.is_some_and(|other| other.0.len() == path.0.len() && other.covers(path)))
}

fn guardable(path: Path, judges_status: bool) -> Result<Path, SyntaxError> {
    let problem = match (path.0.first(), stripped_key(&path)) {
        (_, Some(key)) => {
            format!("metadata.{key} cannot be guarded: a rule on it could keep objects from being deleted")
        }
        (Some(Step::Key(root)), _) if &**root == "status" && !judges_status => {
            "status cannot be guarded without `subresources: [status]`; to bind a field to it, use `Recorded`"
                .to_owned()
        }
        (Some(Step::Key(_)), _) => return Ok(path),
        _ => "must start with a key, such as spec".to_owned(),
    };
    Err(SyntaxError::whole(problem))
}

/// Status is the controllers' to write, so an entry there only judges what they wrote.
fn refuse_writing_status(place: &str, field: &FieldSpec, faults: &mut FaultList) {
    let keys = [
        ("value", field.value.is_some()),
        ("valueExpression", field.value_expression.is_some()),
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

fn record(place: &str, field: &FieldSpec, own: Option<&Path>, faults: &mut FaultList) -> Option<Record> {
    let is_recorded = field.update_policy == UpdatePolicy::Recorded;
    if is_recorded && own.is_some_and(Path::has_wildcard) {
        faults.add(format!("{place}.path"), "a `Recorded` field has one record, so its path cannot have a wildcard");
    }
    let Some(record) = &field.record else {
        if is_recorded {
            faults.add(
                format!("{place}.updatePolicy"),
                "`Recorded` needs a record, such as `record: {path: status.mode}`",
            );
        }
        return None;
    };
    if !is_recorded {
        faults.add(format!("{place}.record"), "is only for `updatePolicy: Recorded`");
    }
    let path = Path::parse(&record.path).and_then(|path| {
        let is_under_status = path.0.len() > 1 && path.0[0] == Step::Key("status".into()) && !path.has_wildcard();
        is_under_status
            .then_some(path)
            .ok_or_else(|| SyntaxError::whole("must be a path under status, without wildcards"))
    });
    Some(Record { path: faults.keep(format!("{place}.record.path"), path)?, read_only: record.read_only })
}

fn check(place: &str, validation: &Validation, names: &Names<'_>, faults: &mut FaultList) -> Option<Check> {
    let rule = faults.expression(&format!("{place}.rule"), Some(&validation.rule), &Names { has_self: true, ..*names });
    let message = faults.template(format!("{place}.message"), validation.message.as_deref());
    let rule = rule?;
    let timing = match (rule.reads(&Root::OldValue), validation.create_only) {
        (true, true) => {
            faults.add(format!("{place}.createOnly"), "the rule would never run: a CREATE has no `oldSelf`");
            return None;
        }
        (true, false) => Timing::Change,
        (false, true) => Timing::Create,
        (false, false) => Timing::Always,
    };
    let reason = match validation.reason {
        ValidationReason::Invalid => Reason::Invalid,
        ValidationReason::Forbidden => Reason::Forbidden,
    };
    Some(Check {
        rule,
        reads: Vec::new(),
        message,
        reason,
        only_warns: validation.severity == Severity::Warning,
        timing,
    })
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
