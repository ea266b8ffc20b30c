//! Follows a contract's path through a schema.

use super::node::Schema;
use crate::json::path::{Path, Step};

/// A step that the schema does not allow.
pub(crate) struct Missing<'a> {
    /// Its index in the path.
    pub step: usize,
    pub holder: Schema<'a>,
    /// The key that is unknown; `None` if the holder has the wrong type for the step.
    pub key: Option<String>,
}

impl<'a> Schema<'a> {
    /// Whether the path leads into a map that an apply replaces whole.
    pub(crate) fn has_atomic_holder(self, path: &Path) -> bool {
        let mut holders = (1..path.0.len()).filter_map(|length| self.follow(&Path(path.0[..length].to_vec())).ok());
        holders.any(|holder| holder.keyword("x-kubernetes-map-type") == "atomic")
    }

    pub(crate) fn follow(self, path: &Path) -> Result<Self, Missing<'a>> {
        path.0.iter().enumerate().try_fold(self, |holder, (index, step)| {
            let key_of = |holder: Self, key: &str| {
                holder.kept(key).ok_or_else(|| Missing { step: index, holder, key: Some(key.to_owned()) })
            };
            match (step, holder.type_name()) {
                (Step::Key(key), None | Some("object")) => key_of(holder, key),
                (Step::Each, None | Some("object" | "array")) => Ok(holder.items()),
                (Step::EachBy(keys) | Step::One { keys, .. }, None | Some("array")) => {
                    keys.iter().try_fold(holder.items(), |items, key| key_of(items, key).map(|_| items))
                }
                _ => Err(Missing { step: index, holder, key: None }),
            }
        })
    }
}
