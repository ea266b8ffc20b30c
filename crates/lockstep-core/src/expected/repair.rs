//! Repairs: places where the old value was bad and the new one is not. No comparison may hold them against an update.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lockstep_json::location::{Key, Location, Segment};
use serde_json::Value;

use super::finding::Finding;
use crate::json::path::Step;
use crate::rules::Rules;

/// How many items are tried as the counterpart of one, which keeps the search linear.
pub(super) const MAX_CANDIDATES: usize = 256;

/// Where an object's bad values are, as a tree.
#[derive(Debug, Default)]
struct Marks {
    is_bad: bool,
    /// A rule names this key. Otherwise only wildcards lead here, and it is an item.
    is_named: bool,
    is_set: bool,
    keyed_by: Option<Key>,
    below: BTreeMap<Segment, Marks>,
}

static UNMARKED: Marks =
    Marks { is_bad: false, is_named: false, is_set: false, keyed_by: None, below: BTreeMap::new() };

impl Marks {
    fn of(rules: &Rules, findings: &[Finding<'_>]) -> Self {
        let mut root = Self::default();
        for finding in findings.iter().filter(|finding| finding.is_bad()) {
            let segments = &finding.site.location.0;
            let mut node = &mut root;
            for (depth, (segment, step)) in segments.iter().zip(&rules.entries[finding.entry].path.0).enumerate() {
                node.is_set = rules.forms.is_set(&segments[..depth]);
                node = node.below.entry(segment.clone()).or_default();
                match step {
                    Step::Key(_) => node.is_named = true,
                    Step::EachBy(key) | Step::One { key, .. } => node.keyed_by = Some(key.clone()),
                    Step::Each => {}
                }
            }
            node.is_bad = true;
        }
        root
    }

    fn at(&self, segments: &[Segment]) -> &Self {
        segments.iter().try_fold(self, |node, segment| node.below.get(segment)).unwrap_or(&UNMARKED)
    }
}

pub(super) struct Repairs {
    old: Marks,
    new: Marks,
}

impl Repairs {
    pub fn new(rules: &Rules, before: &[Finding<'_>], now: &[Finding<'_>]) -> Self {
        Self { old: Marks::of(rules, before), new: Marks::of(rules, now) }
    }

    /// What is known of two locations that correspond.
    pub fn between(&self, old: &Location, new: &Location) -> Spot<'_> {
        Spot { old: self.old.at(&old.0), new: self.new.at(&new.0) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Spot<'a> {
    old: &'a Marks,
    new: &'a Marks,
}

impl Spot<'_> {
    fn enter(self, old: Segment, new: Segment) -> Self {
        Self { old: self.old.at(&[old]), new: self.new.at(&[new]) }
    }

    fn enter_items(self, old: usize, new: usize) -> Self {
        self.enter(Segment::Index(old), Segment::Index(new))
    }

    /// Removing a whole item is a change, not a repair.
    fn is_item_removal(self, new: Option<&Value>) -> bool {
        new.is_none() && !self.old.is_named
    }

    pub fn is_repair(self, new: Option<&Value>) -> bool {
        self.old.is_bad && !self.new.is_bad && !self.is_item_removal(new)
    }

    pub fn has_bad_parts(self) -> bool {
        !self.old.below.is_empty()
    }

    fn mended(self, old: Option<&Value>, new: Option<&Value>) -> Option<Value> {
        if self.is_repair(new) { new.cloned() } else { self.with_parts_mended(old, new) }
    }

    /// The old value, with each descendant that the update repairs already repaired. Comparing that with the new value
    /// leaves the repairs out.
    pub fn with_parts_mended(self, old: Option<&Value>, new: Option<&Value>) -> Option<Value> {
        match (old, new) {
            _ if !self.has_bad_parts() || self.is_item_removal(new) => old.cloned(),
            (Some(Value::Array(old)), Some(Value::Array(new))) => {
                let item = |(from, to): (usize, Option<usize>)| match to {
                    Some(to) => self.mended_item(old, from, new, to),
                    None => old[from].clone(),
                };
                Some(self.align(old, new).into_iter().map(item).collect())
            }
            (None | Some(Value::Object(_)), None | Some(Value::Object(_))) => self.mended_map(old, new),
            _ => old.cloned(),
        }
    }

    fn mended_item(self, old: &[Value], from: usize, new: &[Value], to: usize) -> Value {
        let present = |item| Some(item).filter(|item: &&Value| !item.is_null());
        self.enter_items(from, to).mended(present(&old[from]), present(&new[to])).unwrap_or_default()
    }

    fn mended_map(self, old: Option<&Value>, new: Option<&Value>) -> Option<Value> {
        let mut map = old.and_then(Value::as_object).cloned().unwrap_or_default();
        let mut is_mended = false;
        for segment in self.old.below.keys() {
            let Segment::Key(key) = segment else { continue };
            let (before, now) = (old.and_then(|old| segment.get(old)), new.and_then(|new| segment.get(new)));
            let mended = self.enter(segment.clone(), segment.clone()).mended(before, now);
            is_mended |= mended.as_ref() != before;
            match mended {
                Some(value) => map.insert(key.to_string(), value),
                None => map.remove(&**key),
            };
        }
        // A map emptied by a repair counts as absent.
        if is_mended { (!map.is_empty() || new.is_some()).then_some(Value::Object(map)) } else { old.cloned() }
    }

    /// The indices of the old items, each with the new item that repairs it, if any. They keep their order, except that
    /// a replaced item, or a repaired one in a set, moves to where its successor stands.
    pub fn align(self, old: &[Value], new: &[Value]) -> Vec<(usize, Option<usize>)> {
        let (gone, mut fresh) = differing_items(old, new);
        let mut successors = vec![None; old.len()];
        let mut moved = BTreeMap::new();
        for from in gone {
            let Some(marks) = self.old.below.get(&Segment::Index(from)) else { continue };
            let name = |item: &'_ Value| marks.keyed_by.as_ref().map(|key| item.get(&**key).cloned());
            let in_place = fresh.get(&from).copied();
            let candidates = in_place.into_iter().chain(fresh.iter().copied().take(MAX_CANDIDATES));
            let exact = candidates.clone().find(|to| {
                (!marks.is_bad || name(&old[from]) == name(&new[*to]))
                    && self.mended_item(old, from, new, *to) == new[*to]
            });
            let alike = || match marks.keyed_by {
                Some(_) => candidates.clone().find(|to| name(&old[from]) == name(&new[*to])),
                None => in_place,
            };
            let Some(to) = exact.or_else(alike) else { continue };
            fresh.remove(&to);
            successors[from] = Some(to);
            if self.old.is_set || (marks.is_bad && marks.keyed_by.is_none()) {
                moved.insert(to, from);
            }
        }
        let has_moved: BTreeSet<_> = moved.values().copied().collect();
        let mut staying = (0..old.len()).filter(|from| !has_moved.contains(from));
        let mut next =
            |position| moved.remove(&position).or_else(|| staying.next()).or_else(|| Some(moved.pop_first()?.1));
        (0..old.len()).filter_map(&mut next).map(|from| (from, successors[from])).collect()
    }
}

/// The indices of the items that only the old list has, and of those that only the new one has.
fn differing_items(old: &[Value], new: &[Value]) -> (Vec<usize>, BTreeSet<usize>) {
    let differs = |index: &usize| old.get(*index) != new.get(*index);
    let mut unclaimed: HashMap<&Value, Vec<usize>> = HashMap::new();
    for index in (0..new.len()).rev().filter(differs) {
        unclaimed.entry(&new[index]).or_default().push(index);
    }
    let is_gone = |index: &usize| unclaimed.get_mut(&old[*index]).and_then(Vec::pop).is_none();
    let gone = (0..old.len()).filter(differs).filter(is_gone).collect();
    (gone, unclaimed.into_values().flatten().collect())
}
