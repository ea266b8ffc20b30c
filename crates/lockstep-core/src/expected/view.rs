//! An object as the rules see it: stripped, normalized once, and with a way back to what the user wrote.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use lockstep_json::location::{Location, Segment};
use serde_json::{Map, Value};

use super::record;
use crate::json::clean::{clean, clean_map, entries, is_clean};
use crate::json::metadata::STRIPPED_METADATA;
use crate::rules::Rules;

pub(super) struct View<'a> {
    pub rules: &'a Rules,
    pub written: &'a Value,
    pub normal: Cow<'a, Value>,
    /// For each set that has been asked about, by its written location: where its sorted items came from.
    origins: RefCell<HashMap<Location, Vec<Vec<usize>>>>,
}

impl<'a> View<'a> {
    pub fn stored(rules: &'a Rules, written: &'a Value) -> Self {
        Self::of(rules, written, written.get("status"))
    }

    /// The object, with `status` in place of its own.
    pub fn of(rules: &'a Rules, written: &'a Value, status: Option<&Value>) -> Self {
        let normal = if is_normal(rules, written, status) {
            debug_assert_eq!(*written, Self::normalize(rules, written, status));
            Cow::Borrowed(written)
        } else {
            Cow::Owned(Self::normalize(rules, written, status))
        };
        Self { rules, written, normal, origins: RefCell::default() }
    }

    fn normalize(rules: &Rules, written: &Value, status: Option<&Value>) -> Value {
        let mut root = Map::new();
        for (key, value) in entries(written).filter(|(key, _)| *key != "status") {
            let value = match value {
                Value::Object(_) if key == "metadata" => {
                    clean_map(entries(value).filter(|(key, _)| !STRIPPED_METADATA.contains(key)))
                }
                _ => clean(value),
            };
            root.insert(key.to_owned(), value);
        }
        root.extend(status.filter(|status| !status.is_null()).map(|status| ("status".to_owned(), clean(status))));
        let mut normal = Value::Object(root);
        rules.forms.root().apply(&mut normal);
        record::normalize_records(rules, &mut normal);
        normal
    }

    /// Where the user wrote what is now at `location`. Only sets make a difference: they are sorted, and their
    /// duplicates merged.
    pub fn written_locations(&self, location: &Location) -> Vec<Location> {
        if self.rules.forms.sets().next().is_none() {
            return vec![location.clone()];
        }
        let mut found = vec![Location::default()];
        let (mut cursor, mut holder) = (self.rules.forms.root(), Some(&*self.normal));
        for segment in &location.0 {
            let mut origins = self.origins.borrow_mut();
            let mut segments_in = |list: &Location| match (segment, list.get(self.written)) {
                (Segment::Index(index), Some(Value::Array(items))) if cursor.is_set() => {
                    let origins = origins.entry(list.clone()).or_insert_with(|| cursor.origins(items));
                    origins.get(*index).into_iter().flatten().copied().map(Segment::Index).collect()
                }
                _ => vec![segment.clone()],
            };
            let extend = |above: &Location| {
                segments_in(above)
                    .into_iter()
                    .map(|last| Location([&above.0[..], &[last]].concat()))
                    .collect::<Vec<_>>()
            };
            found = found.iter().flat_map(extend).collect();
            cursor = cursor.enter(holder, segment);
            holder = holder.and_then(|holder| segment.get(holder));
        }
        found
    }

    pub fn written_location(&self, location: &Location) -> Location {
        self.written_locations(location).into_iter().next().unwrap_or_else(|| location.clone())
    }

    /// The value at a location, as the user spelled it.
    pub fn as_written(&self, location: &Location) -> Option<&'a Value> {
        self.written_location(location).get(self.written)
    }
}

/// Whether normalizing would only make a copy, as it does for most objects that are cut down to what is read.
fn is_normal(rules: &Rules, written: &Value, status: Option<&Value>) -> bool {
    rules.forms.paths().next().is_none()
        && written.is_object()
        && written.get("status") == status
        && !entries(&written["metadata"]).any(|(key, _)| STRIPPED_METADATA.contains(&key))
        && is_clean(written)
}
