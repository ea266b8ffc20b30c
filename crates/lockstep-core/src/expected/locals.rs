//! What an entry's expressions see of the place where they run: `parent` and `key`.

use lockstep_json::location::{Location, Segment, lookup};
use serde_json::Value;

use crate::expression::Locals;
use crate::json::path::Step;
use crate::rules::Entry;

/// The item that `addItem` would append counts as there already, with nothing but its keys.
pub(super) fn locals_at<'a>(entry: &'a Entry, root: &'a Value, location: &Location) -> Locals<'a> {
    let bare = || entry.added_item.as_ref().filter(|item| item.below.0.len() == 1).map(|item| &item.bare);
    let key = entry.reads_key.then(|| key_at(entry, root, location)).flatten().unwrap_or_default();
    Locals { parent: location.parent(root).or_else(bare), key, ..Locals::default() }
}

fn key_at(entry: &Entry, root: &Value, location: &Location) -> Option<Value> {
    let depth = entry.path.0.iter().rposition(Step::is_wildcard)?;
    let item = || {
        let found = location.0.get(..=depth).and_then(|item| lookup(root, item));
        found.or_else(|| Some(&entry.added_item.as_ref()?.bare))
    };
    match entry.path.0[depth].item_keys() {
        [] => Some(match location.0.get(depth)? {
            Segment::Key(key) => Value::from(&**key),
            Segment::Index(index) => Value::from(*index),
        }),
        [key] => item()?.get(&**key).cloned(),
        keys => Some(keys.iter().filter_map(|key| Some((&**key, item()?.get(&**key)?.clone()))).collect()),
    }
}
