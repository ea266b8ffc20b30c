//! The name of a new object.

use serde_json::Value;

/// The API server draws five characters. These are fixed, so that a run can be repeated.
const SUFFIX: &str = "x7k2p";
/// It cuts the prefix so that the name is a valid label.
const MAX_PREFIX_BYTES: usize = 63 - SUFFIX.len();

fn text<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"][key].as_str().filter(|text| !text.is_empty())
}

/// Names an object that has only a `generateName`, and returns that name.
pub(super) fn generate(object: &mut Value) -> Option<String> {
    let prefix = text(object, "generateName").filter(|_| text(object, "name").is_none())?;
    let name = format!("{}{SUFFIX}", &prefix[..prefix.floor_char_boundary(MAX_PREFIX_BYTES)]);
    object["metadata"]["name"] = name.as_str().into();
    Some(name)
}
