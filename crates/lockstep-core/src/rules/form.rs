//! The normalization of one path: `normalize`, `aliases` and `absentMeans`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::base::text::show;
use crate::json::clean::clean;
use crate::json::duration;
use crate::json::quantity::normalize_quantity;
use crate::spec::{FieldSpec, Normalize};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Form {
    pub(crate) normalize: Option<Normalize>,
    /// Both sides have been through `normalize`.
    aliases: BTreeMap<String, Value>,
    pub(crate) absent_means: Option<Value>,
    pub(crate) empty_is_absent: bool,
}

impl Form {
    /// The form that an entry declares, and its faults, each with the key that it is in.
    pub fn of(field: &FieldSpec) -> (Self, Vec<(&'static str, String)>) {
        let mut form = Self { normalize: field.normalize, empty_is_absent: field.empty_is_absent, ..Self::default() };
        let mut faults = Vec::new();
        for (spelling, meaning) in &field.aliases {
            let key = form.canonical(&Value::from(spelling.as_str()));
            let meaning = form.canonical(meaning);
            let earlier = form.aliases.insert(key.as_str().unwrap_or_default().to_owned(), meaning.clone());
            if meaning.is_null() {
                faults.push(("aliases", format!("the alias {spelling:?} needs a value")));
            } else if earlier.is_some_and(|earlier| earlier != meaning) {
                faults.push(("aliases", format!("two aliases normalize to {key}, and have different meanings")));
            }
        }
        for (spelling, meaning) in form.aliases.iter().filter(|(_, meaning)| form.is_alias(meaning)) {
            let message =
                format!("alias chain: {spelling:?} leads to {meaning}, which is an alias too; name the final value");
            faults.push(("aliases", message));
        }
        form.absent_means = field.absent_means.as_ref().map(|value| form.canonical(value)).filter(|v| !v.is_null());
        if form.absent_means.as_ref().is_some_and(|value| form.is_alias(value)) {
            faults.push((
                "absentMeans",
                format!("{} is an alias; name the current value", show(field.absent_means.as_ref())),
            ));
        }
        (form, faults)
    }

    pub fn is_empty(&self) -> bool {
        !self.respells() && self.absent_means.is_none() && !self.empty_is_absent
    }

    pub(crate) fn respells(&self) -> bool {
        self.normalize.is_some() || !self.aliases.is_empty()
    }

    /// Whether both can hold at a location that a wildcard and a narrower path share.
    pub fn fits_with(&self, other: &Self) -> bool {
        let spell_alike = (self.normalize, &self.aliases) == (other.normalize, &other.aliases);
        let absence_fits = |own: &Self, other: &Self| {
            own.absent_means.as_ref().is_none_or(|value| {
                !other.is_alias(value) && other.absent_means.as_ref().is_none_or(|theirs| theirs == value)
            })
        };
        (spell_alike || !self.respells() || !other.respells()) && absence_fits(self, other) && absence_fits(other, self)
    }

    /// Whether the value is an old spelling of another.
    pub(crate) fn is_alias(&self, value: &Value) -> bool {
        let canonical = self.canonical(value);
        canonical.as_str().and_then(|text| self.aliases.get(text)).is_some_and(|meaning| *meaning != canonical)
    }

    fn canonical(&self, value: &Value) -> Value {
        self.normalize.and_then(|form| parsed(form, value)).map_or_else(|| clean(value), Value::String)
    }

    /// Applies `normalize`, then `aliases`. A set is sorted elsewhere, after its items.
    pub(crate) fn respell(&self, value: &mut Value) {
        if let Some(text) = self.normalize.and_then(|form| parsed(form, value)) {
            *value = Value::String(text);
        }
        if let Some(meaning) = value.as_str().and_then(|text| self.aliases.get(text)) {
            *value = meaning.clone();
        }
    }
}

fn parsed(form: Normalize, value: &Value) -> Option<String> {
    match form {
        Normalize::Lowercase => value.as_str().map(str::to_lowercase),
        Normalize::Quantity => normalize_quantity(value),
        Normalize::Duration => value.as_str().and_then(duration::parse).map(duration::format),
        Normalize::Set => None,
    }
}

pub(crate) fn parses(form: Normalize, value: &Value) -> bool {
    if form == Normalize::Set { value.is_array() } else { parsed(form, value).is_some() }
}
