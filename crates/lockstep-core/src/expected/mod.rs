//! What is expected of a field. The defaulter writes it, the validator compares with it, the reconciler records it and
//! the command line prints it.
//!
//! Normalized values never leave this module, and everything that makes or compares them is private to it. Callers get
//! conclusions: a [`Judgement`], a write, a record. So none of them can have a comparison of its own.

mod change;
pub(crate) mod defaulter;
mod deletion;
mod except;
mod explain;
mod finding;
mod question;
mod record;
mod repair;
pub(crate) mod restore;
mod state;
mod tolerance;
pub(crate) mod verdict;
mod view;
mod wording;
mod writes;

use std::cell::LazyCell;

pub(crate) use deletion::judge_delete;
pub(crate) use explain::explain;
pub(crate) use finding::{Breach, Judgement};
use serde_json::Value;
pub(crate) use writes::{Draft, Proposal, dropped_values};

use self::repair::Repairs;
use self::state::Moment;
use self::view::View;
use crate::base::answers::RecordWrite;
use crate::rules::Rules;

pub(crate) fn judge_create(rules: &Rules, new: &Value) -> Vec<Judgement> {
    let new = View::of(rules, new, None);
    let findings = state::violations(rules, &new.normal, Moment::Create);
    findings.iter().map(|finding| finding.judgement(&new, false)).collect()
}

pub(crate) fn judge_update(rules: &Rules, old: &Value, new: &Value) -> Vec<Judgement> {
    let new = View::of(rules, new, old.get("status"));
    // Most updates are sound and meet no change rule, and then the old object is never looked at.
    let old = LazyCell::new(|| View::stored(rules, old));
    let stored = || &*old.normal;
    let now = record::with_mismatches(rules, &new.normal, &stored);
    let before = LazyCell::new(|| record::with_mismatches(rules, stored(), &stored));
    let repairs = LazyCell::new(|| Repairs::new(rules, &before, &now));

    let tolerated = if now.iter().any(|finding| tolerance::is_possible(finding, stored)) {
        tolerance::tolerated(rules, &before, &now, &repairs)
    } else {
        vec![false; now.len()]
    };
    let mut judgements: Vec<_> =
        now.iter().zip(tolerated).map(|(finding, tolerated)| finding.judgement(&new, tolerated)).collect();
    if rules.entries.iter().any(crate::rules::Entry::judges_changes) {
        let changes = change::violations(&old, &new, &|| &*repairs);
        judgements.extend(changes.iter().map(|finding| finding.judgement(&new, false)));
    }
    judgements
}

/// The state violations of a stored object, and the records that are due.
pub(crate) fn judge_stored(rules: &Rules, stored: &Value) -> (Vec<Judgement>, Vec<RecordWrite>) {
    let view = View::stored(rules, stored);
    let findings = record::with_mismatches(rules, &view.normal, &|| &*view.normal);
    (findings.iter().map(|finding| finding.judgement(&view, false)).collect(), record::due(&view, &findings))
}
