//! The values of a running expression. What comes from the object is borrowed, and what is built is shared.

mod compare;
mod json;
mod search;
mod tag;
mod text;
mod url;
mod val;

pub(super) use compare::{equal, order};
pub(super) use json::{copy_json, to_json};
pub(super) use search::Indexes;
pub(crate) use tag::TypeTag;
pub(super) use text::Text;
pub(super) use url::Url;
pub(super) use val::{List, Map, Timestamp, Val, unexpected};
