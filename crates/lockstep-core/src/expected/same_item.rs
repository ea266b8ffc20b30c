//! Tells whether the items of `[*]` lists are still the same ones, so that one's value never passes to another.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use lockstep_json::location::{Location, Segment};
use serde_json::Value;

use super::except::leave_out;
use super::pairs::{Pair, without_written_parts};
use super::view::View;
use crate::json::path::{Path, Step};
use crate::rules::Entry;
use crate::rules::item::AddedItem;

pub(super) struct SameItems<'a> {
    views: [&'a View<'a>; 2],
    /// An inner item that may come or go.
    ignored: Option<Path>,
    known: RefCell<HashMap<Location, bool>>,
}

impl<'a> SameItems<'a> {
    pub fn new(views: [&'a View<'a>; 2]) -> Self {
        Self { views, ignored: None, known: RefCell::default() }
    }

    pub fn apart_from(item: &AddedItem, views: [&'a View<'a>; 2]) -> Self {
        Self { ignored: Some(item.list.join(std::slice::from_ref(&item.step))), ..Self::new(views) }
    }

    /// Whether it is so for each item that the pair lies in.
    pub fn holds(&self, entry: &Entry, pair: &Pair<'_>) -> bool {
        let [before, now] = self.views;
        let steps = entry.path.0.iter().zip(&pair.new.location.0).enumerate();
        let mut by_position = steps.filter(|(_, step)| matches!(step, (Step::Each, Segment::Index(_))));
        by_position.all(|(depth, _)| {
            let [from, to] = [&pair.old, &pair.new].map(|side| Location(side.location.0[..=depth].to_vec()));
            *self.known.borrow_mut().entry(to.clone()).or_insert_with(|| {
                let compared = |item: &'a Value| {
                    let mut item = Cow::Borrowed(item);
                    self.ignored.iter().for_each(|ignored| _ = leave_out(&ignored.0[depth + 1..], item.to_mut()));
                    item
                };
                let rest = |item: &Value| without_written_parts(now.rules, &to.0[..depth], item);
                let items = before.as_written(&from).map(compared).zip(now.as_written(&to).map(compared));
                items.is_some_and(|(old, new)| is_part_of(&new, &old) && rest(&old) == rest(&new))
            })
        })
    }
}

/// Whether `part` is `whole` with some keys dropped.
pub(super) fn is_part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(_)) => part.iter().all(|(key, value)| is_part_of(value, &whole[key])),
        (Value::Array(part), Value::Array(whole)) => {
            part.len() == whole.len() && part.iter().zip(whole).all(|(part, whole)| is_part_of(part, whole))
        }
        _ => part.is_null() || part == whole,
    }
}
