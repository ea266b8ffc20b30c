//! `addItem`: the lists that lack an entry's item, and what the defaulter appends to them.

use serde_json::Value;

use super::decider::Decider;
use super::evaluation::Evaluation;
use super::pairs::{Aligner, Pair, Side, Visit, by_content, each_pair, is_left_in_place, match_alike};
use super::proposal::{Occasion, Proposal, has_new_inputs};
use super::view::View;
use crate::expression::Budget;
use crate::json::matches::{Match, each_match};
use crate::rules::Entry;
use crate::rules::item::AddedItem;
use lockstep_json::location::Location;

/// Visits each list that lacks the item, as a match without a value, and with the location that the field would get.
pub(super) fn each_gap<'a>(entry: &Entry, normal: &'a Value, visit: &mut dyn FnMut(&Match<'a>, &Location)) {
    let Some(item) = &entry.added_item else { return };
    each_match(&item.list, normal, &mut |list| {
        if item.position(list.value).is_none() {
            visit(&Match { value: None, ..list.clone() }, &item.field_in(&list.location, list.value));
        }
    });
}

/// A list in a stored object and its update, of which at least one lacks the item.
pub(super) struct ListPair<'a> {
    pub lists: Pair<'a>,
    /// The entry's field in each, which is absent where the item is.
    pub fields: Pair<'a>,
    pub had_item: bool,
    pub has_item: bool,
}

pub(super) fn each_list_pair<'a>(
    item: &AddedItem,
    objects: [&'a Value; 2],
    aligner: &Aligner<'_>,
    visit: &mut dyn FnMut(ListPair<'a>),
) {
    each_pair(&item.list, objects, (Visit::All, aligner), &mut |lists| {
        let [had_item, has_item] = [&lists.old, &lists.new].map(|list| item.position(list.value).is_some());
        if (had_item && has_item) || (item.list.ends_in_wildcard() && lists.new.value.is_none()) {
            return;
        }
        let field = |list: &Side<'a>| {
            let found = item.position(list.value).and_then(|index| list.value?.get(index));
            let value = found.and_then(|found| item.below.get(found));
            Side { location: item.field_in(&list.location, list.value), value }
        };
        let fields = Pair { old: field(&lists.old), new: field(&lists.new), is_added: !had_item };
        visit(ListPair { lists, fields, had_item, has_item });
    });
}

/// As [`is_left_in_place`], and the lists are the same ones too.
pub(super) fn are_lists_left_in_place(entry: &Entry, item: &AddedItem, views: [&View<'_>; 2]) -> bool {
    is_left_in_place(entry, views) && match_alike(&item.list, views.map(View::normal), |_, _| true)
}

pub(super) fn propose(
    evaluation: &Evaluation<'_>,
    draft: &View<'_>,
    index: usize,
    occasion: &Occasion<'_>,
    budget: &Budget,
) -> Proposal {
    let (entry, normal, mut proposal) = (&draft.rules.entries[index], draft.normal(), Proposal::default());
    let Some(item) = &entry.added_item else { return proposal };
    let scene = evaluation.scene(normal);
    let seen = super::decider::seen_by(draft.rules, entry, normal);
    let decider = Decider::new(entry, &scene, &seen, budget);
    let mut fill = |list: &Location, field: &Location| {
        if proposal.is_too_much() || decider.applies(field) != Ok(true) {
            return;
        }
        let value = decider.value(field);
        for list in draft.written_locations(list) {
            match &value {
                Ok(Some(value)) => proposal.append(draft, index, list, &item.holding(value.clone().into_owned())),
                // The validator asks about a `Derived` value itself.
                Err(error) if !entry.is_derived() => proposal.fail(list, error),
                Ok(None) | Err(_) => {}
            }
        }
    };
    match occasion.stored {
        None => each_gap(entry, normal, &mut |list, field| fill(&list.location, field)),
        Some(stored) if are_lists_left_in_place(entry, item, [stored, draft]) => {}
        Some(stored) => {
            let objects = [stored.normal(), normal];
            each_list_pair(item, objects, &by_content(draft.rules), &mut |pair| {
                let is_touched = pair.lists.is_added || pair.had_item || has_new_inputs(entry, &pair.fields, objects);
                if is_touched && !pair.has_item {
                    fill(&pair.lists.new.location, &pair.fields.new.location);
                }
            });
        }
    }
    proposal
}
