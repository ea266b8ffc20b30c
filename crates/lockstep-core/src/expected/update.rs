//! What is wrong with an update: its state violations, tolerated or not, and its change violations.

use std::cell::LazyCell;

use serde_json::Value;

use super::evaluation::Evaluation;
use super::flaw::{Flaw, Flaws};
use super::judgement::Judgement;
use super::objection::Objection;
use super::record::Records;
use super::repair::{Repairs, bad_values};
use super::state::{self, Judge, Scope};
use super::view::View;
use super::{change, judgement, rewrite, tolerance};
use crate::base::answers::Reason;

/// A stored object, against which any number of updates can be tried.
pub(super) struct Stored<'a> {
    pub evaluation: &'a Evaluation<'a>,
    pub view: View<'a>,
}

impl<'a> Stored<'a> {
    pub fn new(evaluation: &'a Evaluation<'a>, object: &'a Value) -> Self {
        Self { evaluation, view: View::stored(evaluation.rules, object) }
    }

    /// An update as the rules outside `status` see it: with the stored status.
    pub fn updated<'n>(&self, new: &'n Value) -> View<'n>
    where
        'a: 'n,
    {
        View::of(self.view.rules, new, self.view.written.get("status"))
    }

    pub fn judge(&self, new: &Value) -> Vec<Judgement> {
        let new = self.updated(new);
        judgement::in_words(self.evaluation, &flaws(self.evaluation, &self.view, &new, Scope::Stored), &new)
    }

    /// What a write to the status subresource does to `status` itself.
    pub fn judge_status(&self, new: &Value) -> Vec<Judgement> {
        let new = View::stored(self.view.rules, new);
        judgement::in_words(self.evaluation, &flaws(self.evaluation, &self.view, &new, Scope::Status), &new)
    }

    pub fn objections(&self, new: &Value) -> Vec<Objection> {
        let new = self.updated(new);
        let objection = |flaw: &Flaw<'_>| Objection {
            entry: flaw.entry,
            clause: flaw.clause,
            location: new.written_location(&flaw.at.location),
            reason: flaw.reason,
            tolerated: flaw.tolerated,
        };
        let flaws = flaws(self.evaluation, &self.view, &new, Scope::Stored);
        flaws.kept.iter().filter(|flaw| !flaw.only_warns).map(objection).collect()
    }
}

fn flaws<'a>(evaluation: &'a Evaluation<'a>, old: &'a View<'a>, new: &'a View<'a>, scope: Scope) -> Flaws<'a> {
    let (rules, records) = (evaluation.rules, Records::new(evaluation, old));
    let of_state = |view: &'a View<'a>| {
        // The records come first, while there is surely room to weigh them.
        let mismatches: Vec<_> = records.mismatches(view.normal(), scope).collect();
        let mut flaws = Flaws::default();
        state::find(evaluation, view.normal(), scope, &mut flaws);
        flaws.kept.extend(mismatches);
        flaws
    };
    let mut now = of_state(new);
    // Most updates are sound and meet no change rule, and then the stored object is never looked at.
    let before = LazyCell::new(|| of_state(old));
    // With some of the new bad values unknown, no change can be told to be a repair.
    let bad_now = now.is_complete().then(|| bad_values(&now));
    let repairs = LazyCell::new(|| {
        bad_now.map_or_else(Repairs::default, |bad_now| Repairs::new([old, new], &bad_values(&before), &bad_now))
    });

    if !now.is_complete() || now.kept.iter().any(|flaw| tolerance::is_possible(flaw, old)) {
        if now.is_complete() && before.is_complete() {
            tolerance::excuse([old, new], &before.kept, &mut now.kept, &repairs);
        } else {
            let is_mismatch = |flaw: &Flaw<'_>| flaw.reason == Reason::RecordMismatch;
            let mut mismatches: Vec<_> = now.kept.into_iter().filter(is_mismatch).collect();
            let stored_mismatches: Vec<_> = records.mismatches(old.normal(), scope).collect();
            tolerance::excuse([old, new], &stored_mismatches, &mut mismatches, &Repairs::default());
            let budgets = [evaluation.pass(), evaluation.pass()];
            let judge = |view: &'a View<'a>, side: usize| Judge::new(evaluation, view.normal(), scope, &budgets[side]);
            now = tolerance::excuse_in_a_crowd(rules, &judge(old, 0), &judge(new, 1));
            now.kept.extend(mismatches);
        }
    }
    change::find(evaluation, [old, new], scope, &|| &*repairs, &mut now);
    if scope == Scope::Stored && rules.rewrites() {
        rewrite::find_failures(evaluation, [old, new], &|| &*repairs, &mut now);
    }
    now
}
