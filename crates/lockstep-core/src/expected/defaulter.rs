//! The defaulter on CREATE: it takes the entries in order and repeats, revising its own writes, until nothing changes.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use crate::base::answers::{Mutation, Reason};
use crate::base::text::{one_line, show};
use crate::expected::{Breach, Draft, Judgement, Proposal};
use crate::expression::Budget;
use crate::json::patch::{self, Write};
use crate::json::path::Path;
use crate::rules::Rules;

/// How often the settled object is defaulted again before that counts as not settling.
const MAX_PASSES: usize = 8;
/// The steps charged for asking one entry once, which bounds the rounds of a contract with many defaults.
const STEPS_PER_TURN: u64 = 250;

pub(crate) struct Defaults<'a> {
    sent: &'a Value,
    object: Cow<'a, Value>,
    writes: Vec<Write>,
    /// Defaults that fail to evaluate or to settle. The validator reports them.
    pub failures: Vec<Judgement>,
    pub is_settled: bool,
}

/// The entries whose writes keep changing.
struct Unsettled(BTreeSet<usize>);

pub(crate) fn defaults<'a>(rules: &Rules, sent: &'a Value) -> Defaults<'a> {
    settle_fully(rules, sent).unwrap_or_else(|Unsettled(entries)| {
        let names: Vec<_> = entries.iter().map(|index| rules.entries[*index].name.as_str()).collect();
        let message = format!("the defaults do not settle, so none was written; still changing: {}", names.join(", "));
        let failure = |index: &usize| {
            let location = rules.entries[*index].path.location();
            Judgement::new(rules, *index, Breach::Value, location, Reason::EvaluationError, message.clone())
        };
        Defaults {
            sent,
            object: Cow::Borrowed(sent),
            writes: Vec::new(),
            failures: entries.iter().map(failure).collect(),
            is_settled: false,
        }
    })
}

/// Settles the object until settling it again would write nothing. Once a write is part of the object, its entry can
/// see the maps that it created, and so can the validator: only this makes defaulting twice equal defaulting once.
fn settle_fully<'a>(rules: &Rules, sent: &'a Value) -> Result<Defaults<'a>, Unsettled> {
    let budget = Budget::default();
    let mut object = Cow::Borrowed(sent);
    let mut writes: Vec<Write> = Vec::new();
    let mut last_writers = BTreeSet::new();
    for _ in 0..MAX_PASSES {
        let proposals = settle(rules, &object, &budget)?;
        let fresh = || proposals.iter().flat_map(|proposal| &proposal.writes);
        let may_go_on = fresh().any(|write| may_change_its_mind(rules, &object, write));
        if fresh().next().is_some() {
            object = Cow::Owned(patch::written(&object, fresh()));
            writes.extend(fresh().cloned());
        }
        if may_go_on {
            last_writers = fresh().map(|write| write.entry).collect();
            continue;
        }
        let mut failures = Vec::new();
        for (index, proposal) in proposals.into_iter().enumerate() {
            if proposal.surplus.iter().any(|location| location.get(sent) != location.get(&object)) {
                return Err(Unsettled([index].into()));
            }
            let failed = |(location, error): (_, String)| Judgement::failed_default(rules, index, location, &error);
            failures.extend(proposal.failures.into_iter().map(failed));
        }
        return Ok(Defaults { sent, object, writes, failures, is_settled: true });
    }
    Err(Unsettled(last_writers))
}

/// Whether an entry could want something else once its write is made: it can see the write, or the maps made for it, or
/// a wildcard or a normalization stands between the two.
fn may_change_its_mind(rules: &Rules, object: &Value, write: &Write) -> bool {
    let entry = &rules.entries[write.entry];
    let made = Path(entry.path.0[..patch::topmost_change(object, write).len()].to_vec());
    entry.path.has_wildcard()
        || rules.forms.paths().next().is_some()
        || entry.deciding_reads.iter().any(|reading| reading.sees(&made))
}

/// Each entry's proposal, given the writes of all the others.
fn settle(rules: &Rules, object: &Value, budget: &Budget) -> Result<Vec<Proposal>, Unsettled> {
    let writers: Vec<_> = (0..rules.entries.len()).filter(|index| rules.entries[*index].source.is_some()).collect();
    let mut proposals = vec![Proposal::default(); rules.entries.len()];
    let untouched = Draft::new(rules, object);
    // A chain of defaults needs a round for each link. Entries that still change after that are in a cycle.
    let last_round = writers.len() + 1;
    let mut restless = BTreeSet::new();
    let mut up_to_date = 0;
    for (round, &index) in (0..=last_round + 1).flat_map(|round| writers.iter().map(move |index| (round, index))) {
        if up_to_date == writers.len() {
            break;
        }
        if !budget.spend(STEPS_PER_TURN) && round > 0 {
            restless.insert(index);
            break;
        }
        let others = writes_visible_to(index, &proposals);
        let proposal = if others.is_empty() {
            untouched.proposal(index, budget)
        } else {
            Draft::new(rules, &patch::written(object, others)).proposal(index, budget)
        };
        let has_changed = proposal.writes != proposals[index].writes;
        up_to_date = if has_changed { 1 } else { up_to_date + 1 };
        restless.extend((has_changed && round >= last_round).then_some(index));
        proposals[index] = proposal;
    }
    if up_to_date == writers.len() { Ok(proposals) } else { Err(Unsettled(restless)) }
}

/// The writes of the other entries, except those made inside this entry's own: they would bring it back.
fn writes_visible_to(index: usize, proposals: &[Proposal]) -> Vec<&Write> {
    let own: HashSet<_> = proposals[index].writes.iter().map(|write| &write.location.0[..]).collect();
    let is_inside_own =
        |write: &Write| (1..write.location.0.len()).any(|length| own.contains(&write.location.0[..length]));
    let all = proposals.iter().flat_map(|proposal| &proposal.writes);
    all.filter(|write| write.entry != index && !is_inside_own(write)).collect()
}

impl Defaults<'_> {
    pub fn mutation(&self, rules: &Rules) -> Mutation {
        let overwrite = |write: &Write| {
            let (sent, now) = (write.location.get(self.sent)?, write.location.get(&self.object));
            let (contract, field) = (&rules.name, &rules.entries[write.entry].name);
            let change = format!("{} was overwritten with {}", show(Some(sent)), show(now));
            (Some(sent) != now)
                .then(|| one_line(&format!("{}: {change} (contract {contract}, field {field})", write.location)))
        };
        let mut warnings: Vec<_> = self.writes.iter().filter_map(overwrite).collect();
        warnings.dedup();
        Mutation { patch: patch::between(self.sent, &self.object, &self.writes), warnings }
    }
}
