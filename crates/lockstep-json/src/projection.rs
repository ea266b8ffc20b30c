//! The parts of a JSON document that somebody reads, so that the rest need not be parsed, cached or compared.

use std::collections::BTreeMap;

use serde_json::Value;

/// A tree of the paths to keep. The default keeps nothing but the root's type.
///
/// A kept map holds the keys named here, or all of them under a wildcard. A kept list holds all of its items, so that
/// indices stay true. A value of another type than its path expects is kept whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Projection {
    /// Everything below is kept.
    whole: bool,
    /// Presence and type matter here, and not only what is below.
    shape: bool,
    /// Each of these already includes `each`.
    keys: BTreeMap<String, Projection>,
    each: Option<Box<Projection>>,
}

impl Projection {
    /// Keeps everything.
    pub const fn whole() -> Self {
        Self { whole: true, shape: false, keys: BTreeMap::new(), each: None }
    }

    /// Keeps a value's presence and type, but nothing inside a map or list.
    pub fn shape() -> Self {
        Self { shape: true, ..Self::default() }
    }

    /// This projection, applied to the value that `keys` lead to.
    #[must_use]
    pub fn under(self, keys: &[&str]) -> Self {
        keys.iter().rev().fold(self, |inner, key| Self { keys: [((*key).to_owned(), inner)].into(), ..Self::default() })
    }

    /// This projection, applied to each value of a map or item of a list.
    #[must_use]
    pub fn under_each(self) -> Self {
        Self { each: Some(Box::new(self)), ..Self::default() }
    }

    /// Also keeps what `other` keeps.
    pub fn add(&mut self, other: &Self) {
        if self.whole || other.whole {
            *self = Self::whole();
            return;
        }
        self.shape |= other.shape;
        for (key, below) in &other.keys {
            self.keys
                .entry(key.clone())
                .or_insert_with(|| self.each.as_deref().cloned().unwrap_or_default())
                .add(below);
        }
        if let Some(each) = &other.each {
            self.each.get_or_insert_default().add(each);
            self.keys.values_mut().for_each(|below| below.add(each));
        }
    }

    /// The kept parts of `value`.
    pub fn project(&self, value: &Value) -> Value {
        match value {
            _ if self.whole => value.clone(),
            Value::Object(map) => {
                let kept = map.iter().filter_map(|(key, value)| Some((key.clone(), self.of_key(key)?.project(value))));
                Value::Object(kept.collect())
            }
            Value::Array(items) => match self.of_items() {
                Some(each) => items.iter().map(|item| each.project(item)).collect(),
                None => Value::Array(Vec::new()),
            },
            scalar => scalar.clone(),
        }
    }

    /// Whether every part of a map or list is looked at, by a wildcard or because all of it is kept.
    pub fn reaches_every_part(&self) -> bool {
        self.whole || self.each.is_some()
    }

    /// Whether presence and type matter here, and not only what is below.
    pub fn keeps_shape(&self) -> bool {
        self.shape
    }

    /// The keys that are named here, each with what is kept of its value.
    pub fn keys(&self) -> &BTreeMap<String, Self> {
        &self.keys
    }

    /// What is kept of a map's value at `key`, if anything.
    pub fn of_key(&self, key: &str) -> Option<&Self> {
        if self.whole { Some(self) } else { self.keys.get(key).or(self.each.as_deref()) }
    }

    /// What is kept of a list's items, if anything.
    pub fn of_items(&self) -> Option<&Self> {
        static WHOLE: Projection = Projection::whole();
        if self.whole || !self.keys.is_empty() { Some(&WHOLE) } else { self.each.as_deref() }
    }
}
