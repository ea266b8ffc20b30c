//! Violations as the defaulter weighs them, and the places on which they depend.

use std::collections::HashSet;

use lockstep_json::location::Location;

use crate::base::answers::{Clause, Reason};
use crate::rules::{Rules, Timing};

/// A violation that is not put in words, for the defaulter to weigh.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Objection {
    pub entry: usize,
    pub clause: Clause,
    /// In the object as written.
    pub location: Location,
    pub reason: Reason,
    pub tolerated: bool,
}

impl Objection {
    /// Whether it is about a difference from the stored value, the record or the derived one, and not about a value.
    pub fn is_for_a_change(&self, rules: &Rules) -> bool {
        match self.clause {
            Clause::Policy | Clause::Removal(_) | Clause::Rewrite | Clause::Unless => true,
            Clause::Check(check) => rules.entries[self.entry].checks[check].timing == Timing::Change,
            _ => false,
        }
    }

    /// The places on which it depends, each with whether all that is inside counts too.
    fn grounds(&self, rules: &Rules) -> Vec<(Location, bool)> {
        let entry = &rules.entries[self.entry];
        let (own, rule) = match self.clause {
            Clause::Check(check) if !self.is_for_a_change(rules) => (false, &entry.checks[check].reads[..]),
            Clause::Check(check) => (true, &entry.checks[check].reads[..]),
            _ => (true, &[][..]),
        };
        let read =
            rule.iter().chain(&entry.deciding_reads).map(|reading| (reading.at(&self.location), reading.is_whole));
        read.chain([(self.location.clone(), own)]).collect()
    }
}

/// All that some refusals depend on.
#[derive(Default)]
pub(super) struct Grounds {
    /// Each place, and all that hold one.
    places: HashSet<Location>,
    whole: HashSet<Location>,
}

impl Grounds {
    pub fn of<'o>(rules: &Rules, objections: impl IntoIterator<Item = &'o Objection>) -> Self {
        let mut grounds = Self::default();
        for (mut location, is_whole) in objections.into_iter().flat_map(|objection| objection.grounds(rules)) {
            grounds.whole.extend(is_whole.then(|| location.clone()));
            while grounds.places.insert(location.clone()) && location.0.pop().is_some() {}
        }
        grounds
    }

    /// Whether a change at this location could make a difference to one of them.
    pub fn include(&self, location: &Location) -> bool {
        let mut holder = location.clone();
        while !self.whole.contains(&holder) {
            if holder.0.pop().is_none() {
                return self.places.contains(location);
            }
        }
        true
    }
}
