//! An object as the rules see it: stripped, normalized once, and with a way back to what the user wrote.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use lockstep_json::location::{Location, Segment};
use serde_json::{Map, Value};

use crate::base::text::Quote;
use crate::json::clean::{clean, clean_map, entries, is_clean};
use crate::json::metadata::STRIPPED_METADATA;
use crate::rules::{Entry, Rules};

pub(super) struct View<'a> {
    pub rules: &'a Rules,
    pub written: &'a Value,
    status: Option<&'a Value>,
    /// `None` inside if the written object is normal as it is.
    normal: OnceCell<Option<Value>>,
    /// For each set that has been asked about, by its written location: where its sorted items came from.
    origins: RefCell<HashMap<Location, Vec<Vec<usize>>>>,
}

impl<'a> View<'a> {
    pub fn stored(rules: &'a Rules, written: &'a Value) -> Self {
        Self::of(rules, written, written.get("status"))
    }

    /// The object, with `status` in place of its own.
    pub fn of(rules: &'a Rules, written: &'a Value, status: Option<&'a Value>) -> Self {
        Self { rules, written, status, normal: OnceCell::new(), origins: RefCell::default() }
    }

    pub fn normal(&self) -> &Value {
        let Self { rules, written, status, .. } = *self;
        let normalize = || (!is_normal(rules, written, status)).then(|| Self::normalize(rules, written, status));
        self.normal.get_or_init(normalize).as_ref().unwrap_or(written)
    }

    fn normalize(rules: &Rules, written: &Value, status: Option<&Value>) -> Value {
        let mut root = Map::new();
        for (key, value) in entries(written).filter(|(key, _)| *key != "status") {
            let value = if key == "metadata" && value.is_object() { stripped(value) } else { clean(value) };
            root.insert(key.to_owned(), value);
        }
        root.extend(status.filter(|status| !status.is_null()).map(|status| ("status".to_owned(), clean(status))));
        let mut normal = Value::Object(root);
        rules.forms.root().apply(&mut normal);
        normalize_records(rules, &mut normal);
        normal
    }

    /// Where the user wrote what is now at `location`. Only sets make a difference: they are sorted, and their
    /// duplicates merged.
    pub fn written_locations(&self, location: &Location) -> Vec<Location> {
        if self.rules.forms.sets().next().is_none() {
            return vec![location.clone()];
        }
        let mut found = vec![Location::default()];
        let (mut cursor, mut holder) = (self.rules.forms.root(), Some(self.normal()));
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

    /// Whether the user left out, or left empty where that is the same, what is at a location and was `written` there.
    pub fn is_unwritten(&self, location: &Location, written: &Location) -> bool {
        let value = written.get(self.written);
        value.is_none() || self.rules.forms.at(self.normal(), &location.0).counts_as_absent(value)
    }

    /// What a message shows of the value at a written location.
    pub fn quote(&self, written: &Location) -> Option<Quote> {
        let value = written.get(self.written)?;
        let is_metadata = matches!(&written.0[..], [Segment::Key(key)] if &**key == "metadata") && value.is_object();
        Some(if is_metadata { Quote::of(&stripped(value)) } else { Quote::of(value) })
    }
}

fn stripped(metadata: &Value) -> Value {
    clean_map(entries(metadata).filter(|(key, _)| !STRIPPED_METADATA.contains(key)))
}

/// Gives each record the normal form of its field, so that expressions cannot forget an alias there either.
fn normalize_records(rules: &Rules, normal: &mut Value) {
    for (index, entry) in rules.entries.iter().enumerate() {
        let Some(record) = &entry.record else { continue };
        let shares = |earlier: &Entry| earlier.record.as_ref().is_some_and(|other| other.path == record.path);
        if !rules.entries[..index].iter().any(shares)
            && let Some(written) = entry.recorded(normal)
            && let Some(value) = rules.forms.at(normal, &entry.path.location().0).normalized(Some(written))
        {
            record.path.location().put(normal, value);
        }
    }
}

/// Whether normalizing would change nothing that a rule can see, as for most objects that are cut down to what is read.
fn is_normal(rules: &Rules, written: &Value, status: Option<&Value>) -> bool {
    rules.forms.paths().next().is_none()
        && written.is_object()
        && written.get("status") == status
        && !(rules.reaches_stripped_metadata
            && entries(&written["metadata"]).any(|(key, _)| STRIPPED_METADATA.contains(&key)))
        && is_clean(written)
}
