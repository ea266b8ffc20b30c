//! `Recorded` fields: whether the record in status binds, and what the reconciler should write to it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde_json::Value;

use super::decider::Decider;
use super::evaluation::{Evaluation, Pass};
use super::except::agree;
use super::flaw::{Flaw, Flaws};
use super::state::{Judge, Scope};
use super::view::View;
use crate::base::answers::{Clause, Reason, RecordWrite};
use crate::base::text::Quote;
use crate::json::clean::{clean, is_empty};
use crate::json::matches::Match;

/// The records of one stored object. Each answer is worked out once, so the stored object and its update get the same.
pub(super) struct Records<'a> {
    evaluation: &'a Evaluation<'a>,
    stored: &'a View<'a>,
    budget: Pass<'a>,
    applies_to_stored: RefCell<BTreeMap<usize, bool>>,
    is_bad: RefCell<Vec<(usize, &'a Value, Option<bool>)>>,
}

impl<'a> Records<'a> {
    pub fn new(evaluation: &'a Evaluation<'a>, stored: &'a View<'a>) -> Self {
        let budget = evaluation.pass();
        Self { evaluation, stored, budget, applies_to_stored: RefCell::default(), is_bad: RefCell::default() }
    }

    fn applies(&self, index: usize, normal: &Value) -> bool {
        let entry = &self.stored.rules.entries[index];
        let scene = self.evaluation.scene(normal);
        Decider::new(entry, &scene, normal, &self.budget).applies(&entry.path.location()) == Ok(true)
    }

    fn applies_to_stored(&self, index: usize) -> bool {
        *self.applies_to_stored.borrow_mut().entry(index).or_insert_with(|| self.applies(index, self.stored.normal()))
    }

    /// Whether the record would be bad as the field's value, in whole or in part. `None` if there is no room to tell.
    fn is_bad(&self, index: usize, record: &'a Value) -> Option<bool> {
        if let Some((.., known)) = self.is_bad.borrow().iter().find(|known| (known.0, known.1) == (index, record)) {
            return *known;
        }
        let (rules, stored) = (self.stored.rules, self.stored.normal());
        let is_bad = self.evaluation.affords(stored).then(|| {
            let own = &rules.entries[index].path;
            let (location, mut as_recorded) = (own.location(), stored.clone());
            location.put(&mut as_recorded, record.clone());
            let budget = self.evaluation.pass();
            let judge = Judge::new(self.evaluation, &as_recorded, Scope::Stored, &budget);
            let mut is_bad = false;
            for (index, _) in Scope::Stored.entries(rules).filter(|(_, entry)| own.covers(&entry.path)) {
                judge.entry(index, &mut |flaw| is_bad |= flaw.is_bad() && flaw.at.location.is_within(&location));
            }
            is_bad
        });
        self.is_bad.borrow_mut().push((index, record, is_bad));
        is_bad
    }

    /// The record, if it binds the field in `normal`.
    pub fn binding(&self, index: usize, normal: &'a Value) -> Option<&'a Value> {
        let record = self.stored.rules.entries[index].recorded(normal)?;
        let applies = self.applies_to_stored(index) || self.applies(index, normal);
        (applies && self.is_bad(index, record) != Some(true)).then_some(record)
    }

    /// The fields that disagree with their records. A status write answers only for the records that Lockstep keeps.
    pub fn mismatches(&self, normal: &'a Value, scope: Scope) -> impl Iterator<Item = Flaw<'a>> {
        self.stored.rules.entries.iter().enumerate().filter_map(move |(index, entry)| {
            let record = entry.recorded(normal).filter(|_| scope != Scope::Status || entry.keeps_its_record())?;
            let location = entry.path.location();
            let value = location.get(normal).filter(|value| !agree(entry, Some(value), Some(record)))?;
            let expected = Some(Quote::of(self.binding(index, normal)?));
            let at = Match { location, identity: Vec::new(), value: Some(value) };
            Some(Flaw { expected, ..Flaw::new(index, Clause::Policy, Reason::RecordMismatch, &at) })
        })
    }

    /// The writes that fill an empty record, or respell an alias in one.
    pub fn due(&self, flaws: &Flaws<'_>) -> Vec<RecordWrite> {
        let mut writes: Vec<RecordWrite> = Vec::new();
        for (index, entry) in self.stored.rules.entries.iter().enumerate() {
            let Some(record) = entry.record.as_ref().filter(|record| !record.read_only) else { continue };
            let keys: Vec<_> = record.path.keys().map(ToString::to_string).collect();
            if let Some(value) = self.value_to_record(index, flaws).filter(|value| !is_empty(value))
                && record.path.location().is_writable(self.stored.written)
                && self.applies_to_stored(index)
                && !writes.iter().any(|earlier| earlier.keys == keys)
            {
                writes.push(RecordWrite { field: entry.name.clone(), keys, value: value.clone() });
            }
        }
        writes
    }

    fn value_to_record(&self, index: usize, flaws: &Flaws<'_>) -> Option<&'a Value> {
        let (rules, normal) = (self.stored.rules, self.stored.normal());
        let entry = &rules.entries[index];
        let location = entry.path.location();
        let Some(written) = entry.recorded(self.stored.written).filter(|record| !is_empty(&clean(record))) else {
            // A value that a rule could not judge may be bad too, and a record is for good.
            let is_doubtful = flaws.kept.iter().any(|flaw| !flaw.only_warns && flaw.at.location.is_within(&location))
                || flaws.counted.keys().any(|(counted, ..)| entry.path.covers(&rules.entries[*counted].path));
            return location.get(normal).filter(|_| !is_doubtful);
        };
        let is_alias = rules.forms.at(normal, &location.0).here().any(|form| form.is_alias(written));
        entry.recorded(normal).filter(|record| is_alias && self.is_bad(index, record) == Some(false))
    }
}
