//! The list item that `addItem` appends.

use lockstep_json::location::{Location, Segment};
use serde_json::{Map, Value};

use crate::json::path::{Path, Step};

#[derive(Debug)]
pub(crate) struct AddedItem {
    /// The entry's path, up to the list.
    pub list: Path,
    /// Its `[name=X]`.
    pub step: Step,
    /// The rest of it.
    pub below: Location,
    /// The item with nothing but its keys.
    pub bare: Value,
}

impl AddedItem {
    /// `None` unless the last of the path's wildcards names one item.
    pub fn new(path: &Path, bare: Map<String, Value>) -> Option<Self> {
        let depth = path.0.iter().rposition(Step::is_wildcard)?;
        let step = Some(path.0[depth].clone()).filter(|step| matches!(step, Step::One { .. }))?;
        let (list, below) = (Path(path.0[..depth].to_vec()), Path(path.0[depth + 1..].to_vec()).location());
        Some(Self { list, step, below, bare: bare.into() })
    }

    /// The index of the item in a list, if it is there.
    pub fn position(&self, list: Option<&Value>) -> Option<usize> {
        list?.as_array()?.iter().position(|item| self.step.picks(item))
    }

    /// Where the entry's field is in the list at `at`, or would be once the item is appended.
    pub fn field_in(&self, at: &Location, list: Option<&Value>) -> Location {
        let index = self.position(list).or_else(|| Some(list?.as_array()?.len())).unwrap_or(0);
        Location([&at.0[..], &[Segment::Index(index)], &self.below.0].concat())
    }

    /// The least item that has this value in the entry's field. If that is the item itself, it gains the keys.
    pub fn holding(&self, value: Value) -> Value {
        let mut item = self.bare.clone();
        match value {
            Value::Object(map) if self.below.0.is_empty() && !self.step.picks(&Value::Object(map.clone())) => {
                map.into_iter().chain(self.bare.as_object().cloned().unwrap_or_default()).collect()
            }
            value => {
                self.below.put(&mut item, value);
                item
            }
        }
    }
}
