//! Laws 1 and 2 for objects that are too large to judge: they are compared as text, which the API server writes in
//! one way.

use std::collections::BTreeMap;

use lockstep_core::STRIPPED_METADATA;
use lockstep_json::{JsonError, JsonReader, Projection};

type Members<'a> = BTreeMap<String, &'a str>;

/// Whether a review's objects are the same in each key of theirs, and of their metadata, that a rule reads.
pub(crate) fn is_unchanged(review: &[u8], reads: &Projection) -> Result<bool, JsonError> {
    let review = members(review, |key| key == "request")?;
    let request = members(text(&review, "request"), |key| matches!(key, "object" | "oldObject"))?;
    let outline = |side| {
        let mut object = members(text(&request, side), |key| reads.of_key(key).is_some())?;
        let is_read = |key: &str| {
            !STRIPPED_METADATA.contains(&key) && reads.of_key("metadata").is_some_and(|read| read.of_key(key).is_some())
        };
        let metadata = members(text(&object, "metadata"), is_read)?;
        object.remove("metadata");
        Ok::<_, JsonError>((object, metadata))
    };
    Ok(outline("object")? == outline("oldObject")?)
}

fn text<'a>(members: &Members<'a>, key: &str) -> &'a [u8] {
    members.get(key).unwrap_or(&"{}").as_bytes()
}

/// The text of each wanted value of a map.
fn members(map: &[u8], is_wanted: impl Fn(&str) -> bool) -> Result<Members<'_>, JsonError> {
    let mut found = Members::new();
    JsonReader::new(map)?.members(|reader, key| {
        let text = reader.text()?;
        if is_wanted(key) {
            found.insert(key.to_owned(), text);
        }
        Ok::<_, JsonError>(())
    })?;
    Ok(found)
}
