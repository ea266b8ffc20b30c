//! Seeded variations of an object.

use fastrand::Rng;
use serde_json::{Value, json};

/// The annotation by which an object is known again, whatever name it got.
pub const ID: &str = "/metadata/annotations/id";

/// Every fourth object has only a `generateName`, and every eighth one that is too long for a name.
pub fn identified(mut object: Value, id: usize) -> Value {
    put(&mut object, ID, &id.to_string().into());
    put(&mut object, "/metadata/name", &Value::Null);
    put(&mut object, "/metadata/namespace", &Value::Null);
    match id % 8 {
        0 => put(&mut object, "/metadata/generateName", &format!("made-{}", "x".repeat(60)).into()),
        4 => put(&mut object, "/metadata/generateName", &"made-".into()),
        _ => put(&mut object, "/metadata/name", &format!("named-{id}").into()),
    }
    object
}

/// Writes a value at a JSON pointer, making the maps on the way. Null removes it.
fn put(object: &mut Value, pointer: &str, value: &Value) {
    let Some((above, key)) = pointer.rsplit_once('/') else { return };
    if object.pointer(above).is_none() && !value.is_null() {
        put(object, above, &json!({}));
    }
    match object.pointer_mut(above).and_then(Value::as_object_mut) {
        Some(map) if value.is_null() => drop(map.remove(key)),
        Some(map) => drop(map.insert(key.to_owned(), value.clone())),
        None => {}
    }
}

/// The object with one or two of `edits`, which lists the values for each JSON pointer.
pub fn edited(object: &Value, edits: &Value, rng: &mut Rng) -> Value {
    let mut object = object.clone();
    for _ in 0..rng.usize(1..=2) {
        let (pointer, values) = rng.choice(edits.as_object().unwrap()).unwrap();
        put(&mut object, pointer, rng.choice(values.as_array().unwrap()).unwrap());
    }
    object
}

/// The object with one key in its `spec` set, removed or misspelt. Most new values fit the schema's type.
pub fn varied_by_schema(object: &Value, schema: &Value, rng: &mut Rng) -> Value {
    let (mut object, mut holders) = (object.clone(), Vec::new());
    find_holders(&object["spec"], &schema["properties"]["spec"], "/spec", &mut holders);
    let Some((pointer, holder)) = rng.choice(holders) else { return object };
    let (key, field) = rng.choice(holder["properties"].as_object().unwrap()).unwrap();
    let map = object.pointer_mut(&pointer).unwrap().as_object_mut().unwrap();
    match rng.u8(..10) {
        0 => map.remove(key),
        1 => map.insert(key.clone(), Value::Null),
        2 => map.insert(format!("{key}z"), json!(1)),
        3 => map.insert(key.clone(), rng.choice([json!("text"), json!(7), json!([]), json!({})]).unwrap()),
        _ => map.insert(key.clone(), value_of(field, rng)),
    };
    object
}

fn find_holders<'a>(value: &Value, schema: &'a Value, pointer: &str, found: &mut Vec<(String, &'a Value)>) {
    if value.is_object() && schema["properties"].as_object().is_some_and(|fields| !fields.is_empty()) {
        found.push((pointer.to_owned(), schema));
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        let field = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
        find_holders(inner, field, &format!("{pointer}/{}", key.replace('/', "~1")), found);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        find_holders(item, &schema["items"], &format!("{pointer}/{index}"), found);
    }
}

fn value_of(schema: &Value, rng: &mut Rng) -> Value {
    if let Some(choices) = schema["enum"].as_array() {
        return rng.choice(choices).unwrap().clone();
    }
    match schema["type"].as_str() {
        Some("boolean") => rng.bool().into(),
        Some("integer" | "number") => rng.choice([-1, 0, 1, 3, 100]).into(),
        Some("array") => (0..rng.usize(..3)).map(|_| value_of(&schema["items"], rng)).collect(),
        Some("object") => {
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            required.map(|key| (key, value_of(&schema["properties"][key], rng))).collect()
        }
        _ => rng.choice(["", "a", "b", "2", "Some Text"]).into(),
    }
}
