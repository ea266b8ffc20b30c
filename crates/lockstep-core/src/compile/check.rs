//! Compiles one item of an entry's `validations`.

use super::faults::FaultList;
use crate::base::answers::Reason;
use crate::expression::{Names, OldSelf, Root};
use crate::rules::{Check, Timing, Transitions};
use crate::spec::{Severity, Validation, ValidationReason};

pub(super) fn compile(
    place: &str,
    validation: &Validation,
    names: &Names<'_>,
    faults: &mut FaultList,
) -> Option<Check> {
    let at = |key: &str| format!("{place}.{key}");
    let Validation { create_only, update_only, optional_old_self, .. } = *validation;
    let old_self = if optional_old_self { OldSelf::Optional } else { OldSelf::Plain };
    let names = Names { has_self: true, old_self, ..*names };
    let rule = faults.expression(&at("rule"), Some(&validation.rule), &names);
    let message = faults.template(at("message"), validation.message.as_deref());

    let reads_old = rule.as_ref().is_none_or(|rule| rule.reads(&Root::OldValue));
    let names = Names { old_self: if reads_old { old_self } else { OldSelf::Unknown }, ..names };
    let message_expression =
        faults.expression(&at("messageExpression"), validation.message_expression.as_deref(), &names);
    let rule = rule?;

    if create_only && (reads_old || update_only) {
        let why = if update_only { "it is `updateOnly` too" } else { "a CREATE has no `oldSelf`" };
        faults.add(at("createOnly"), format!("the rule would never run: {why}"));
        return None;
    }
    if optional_old_self && !reads_old {
        faults.add(at("optionalOldSelf"), "is only for a rule that mentions `oldSelf`");
    }
    let (timing, transitions) = if reads_old || update_only {
        let transitions = Transitions {
            judges_create: optional_old_self && !update_only,
            judges_addition: optional_old_self || !reads_old,
            forbids_removal: !update_only,
        };
        (Timing::Change, transitions)
    } else {
        (if create_only { Timing::Create } else { Timing::Always }, Transitions::default())
    };
    if timing == Timing::Always {
        let way_out = "make the rule `createOnly` or `updateOnly`, or compare with `oldSelf`";
        faults.refuse_outside(&at("rule"), Some(&rule), "this rule also judges stored objects", way_out);
    }
    let reason = match validation.reason {
        ValidationReason::Invalid => Reason::Invalid,
        ValidationReason::Forbidden => Reason::Forbidden,
    };
    let only_warns = validation.severity == Severity::Warning;
    Some(Check { rule, reads: Vec::new(), message, message_expression, reason, only_warns, timing, transitions })
}
