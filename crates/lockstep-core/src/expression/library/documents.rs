//! JSON inside a string, as annotations hold it.

use serde_json::Value;

use crate::expression::call::Invocation;
use crate::expression::meter::Fallible;
use crate::expression::signature::Declaration;
use crate::expression::value::{Val, copy_json};

/// The most that parsing allocates for a map, and for any other value or key.
const MAP_BYTES: usize = 640;
const VALUE_BYTES: usize = 128;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("isJSON(string) -> bool", |call| Ok(Val::Bool(parse(call)?.is_ok()))),
    ("json(string) -> dyn", |call| copy_json(&parse(call)?.map_err(|error| call.error(error))?, call.meter)),
];

fn parse(call: &Invocation<'_, '_>) -> Fallible<serde_json::Result<Value>> {
    let text = call.text(0)?;
    call.meter.read(text.len() / 4)?;
    let bytes = |byte| match byte {
        b'{' => MAP_BYTES,
        b'[' | b',' | b':' => VALUE_BYTES,
        _ => 1,
    };
    call.meter.hold(text.bytes().map(bytes).sum())?;
    Ok(serde_json::from_str(text))
}
