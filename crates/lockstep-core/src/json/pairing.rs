//! Which items of two versions of a list are the same ones.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use serde_json::Value;

/// The index of an item in the old list and in the new one, where it has one.
pub(crate) type IndexPair = (Option<usize>, Option<usize>);

/// The indices of the items that only the old list has, and of those that only the new one has.
pub(crate) fn differing_items(old: &[Value], new: &[Value]) -> (Vec<usize>, BTreeSet<usize>) {
    let (sources, gone) = equal_items(old, new);
    (gone, (0..new.len()).filter(|to| sources[*to].is_none()).collect())
}

/// For each new item the old one that equals it, in its own place if possible; and the old items that are left.
fn equal_items<T: Eq + Hash>(old: &[T], new: &[T]) -> (Vec<Option<usize>>, Vec<usize>) {
    let mut sources: Vec<_> = (0..new.len()).map(|to| Some(to).filter(|_| old.get(to) == Some(&new[to]))).collect();
    let mut unclaimed: HashMap<&T, Vec<usize>> = HashMap::new();
    for to in (0..new.len()).rev().filter(|to| sources[*to].is_none()) {
        unclaimed.entry(&new[to]).or_default().push(to);
    }
    let mut gone = Vec::new();
    for from in (0..old.len()).filter(|from| new.get(*from) != Some(&old[*from])) {
        match unclaimed.get_mut(&old[from]).and_then(Vec::pop) {
            Some(to) => sources[to] = Some(from),
            None => gone.push(from),
        }
    }
    (sources, gone)
}

/// Each new item with the old one that it continues: one with the same fingerprint, else one with the same `name`,
/// else the next that is left.
pub(crate) fn by_fingerprint(old: &[Value], new: &[Value], fingerprint: impl Fn(&Value) -> u64) -> Vec<IndexPair> {
    let fingerprints = |items: &[Value]| items.iter().map(&fingerprint).collect::<Vec<_>>();
    let (mut sources, gone) = equal_items(&fingerprints(old), &fingerprints(new));
    let mut named: HashMap<_, _> =
        gone.iter().rev().filter_map(|from| Some((old[*from].get("name")?, *from))).collect();
    let mut gone = BTreeSet::from_iter(gone);
    for (item, source) in new.iter().zip(&mut sources).filter(|(_, source)| source.is_none()) {
        *source = item.get("name").and_then(|name| named.remove(name)).filter(|from| gone.remove(from));
    }
    sources.into_iter().enumerate().map(|(to, from)| (from.or_else(|| gone.pop_first()), Some(to))).collect()
}
