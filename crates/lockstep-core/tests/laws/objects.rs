//! Objects from a small world, so that generated rules and values collide often.

use std::fmt;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

/// JSON that prints compactly in a failure.
#[derive(Clone)]
pub struct Json(pub Value);

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}

/// `A` and `old` are other spellings of `a` where a contract says so.
pub fn words() -> Vec<Value> {
    vec![json!("a"), json!("b"), json!("c"), json!("bad"), json!("A"), json!("old"), json!(""), json!(7), Value::Null]
}

pub fn sizes() -> Vec<Value> {
    vec![json!("1"), json!("1000m"), json!(1), json!("2"), json!("9"), json!("0"), json!("junk"), Value::Null]
}

pub fn timeouts() -> Vec<Value> {
    vec![json!("90s"), json!("1m30s"), json!("1h"), json!("0s"), json!("soon"), Value::Null]
}

/// Leaves out the `null`s: those stand for absence, except where a test puts one in on purpose.
fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
    entries.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// Mostly the usual value; sometimes none, or one of a type that nobody expects.
fn or_odd(usual: impl Strategy<Value = Value> + 'static) -> BoxedStrategy<Value> {
    let odd = select(vec![json!("odd"), json!(["odd"]), json!({}), json!([])]);
    prop_oneof![12 => usual, 3 => Just(Value::Null), 1 => odd].boxed()
}

fn item() -> impl Strategy<Value = Value> {
    let mode = prop_oneof![3 => select(words()), 1 => Just(Value::Null)];
    (select(vec!["x", "y", "z"]), mode).prop_map(|(name, mode)| map([("name", name.into()), ("mode", mode)]))
}

/// The parts of an object, each with its keys.
fn parts() -> Vec<(&'static [&'static str], BoxedStrategy<Value>)> {
    let word = || select(words()).boxed();
    let nested =
        (word(), select(vec![json!(1), json!(0), Value::Null])).prop_map(|(mode, n)| map([("mode", mode), ("n", n)]));
    vec![
        (&["spec", "mode"], word()),
        (&["spec", "size"], select(sizes()).boxed()),
        (&["spec", "timeout"], select(timeouts()).boxed()),
        (&["spec", "flag"], select(vec![json!(true), json!(true), json!(false), Value::Null]).boxed()),
        (&["spec", "nested"], or_odd(nested)),
        (&["spec", "items"], or_odd(vec(item(), 0..4).prop_map(Value::from))),
        (&["spec", "tags"], or_odd(vec(word(), 0..4).prop_map(Value::from))),
        (&["spec", "map"], or_odd((word(), word()).prop_map(|(k, l)| map([("k", k), ("l", l)])))),
        (&["spec", "other"], word()),
        (&["metadata", "annotations", "x.io/mode"], word()),
        (&["metadata", "labels", "team"], word()),
        (&["status", "phase"], word()),
    ]
}

/// Sets a value, creating maps on the way; `null` removes it.
pub fn set(object: &mut Value, keys: &[&str], value: Value) {
    let (last, above) = keys.split_last().unwrap();
    if value.is_null() && get(object, keys).is_null() {
        return;
    }
    let mut holder = object;
    for key in above {
        holder = match key.parse::<usize>() {
            Ok(index) if holder.is_array() => &mut holder[index],
            _ if holder.is_object() || holder.is_null() => &mut holder[*key],
            _ => return,
        };
    }
    match (last.parse::<usize>(), holder) {
        (Ok(index), Value::Array(items)) => items[index] = value,
        (_, Value::Object(map)) if value.is_null() => drop(map.remove(*last)),
        (_, holder @ (Value::Object(_) | Value::Null)) if !value.is_null() => holder[*last] = value,
        _ => {}
    }
}

/// Anything that may be stored, whatever the contract says.
pub fn object() -> impl Strategy<Value = Json> {
    let (keys, values): (Vec<_>, Vec<_>) = parts().into_iter().unzip();
    (values, select(words())).prop_map(move |(values, record)| {
        let metadata = json!({"name": "w", "finalizers": ["a/b", "c/d"], "ownerReferences": [{"name": "o"}]});
        let mut object = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "spec": {}});
        keys.iter().zip(values).for_each(|(keys, value)| set(&mut object, keys, value));
        set(&mut object, &["status", "mode"], record);
        Json(object)
    })
}

/// An object that leaves about half of its parts to the defaults.
pub fn manifest() -> impl Strategy<Value = Json> {
    let keys: Vec<_> = parts().into_iter().map(|(keys, _)| keys).collect();
    (object(), vec(any::<bool>(), keys.len())).prop_map(move |(Json(mut object), left_out)| {
        for (keys, _) in keys.iter().zip(left_out).filter(|(keys, is_left_out)| *is_left_out && keys[1] != "items") {
            set(&mut object, keys, Value::Null);
        }
        Json(object)
    })
}

/// New values for one or two parts.
#[derive(Clone, Debug)]
pub struct Edit(Vec<(&'static [&'static str], Json)>);

impl Edit {
    pub fn applied_to(&self, object: &Value) -> Value {
        let mut object = object.clone();
        self.0.iter().for_each(|(keys, value)| set(&mut object, keys, value.0.clone()));
        object
    }
}

pub fn edit() -> impl Strategy<Value = Edit> {
    let changes = parts().into_iter().map(|(keys, values)| values.prop_map(move |value| (keys, Json(value))));
    vec(proptest::strategy::Union::new(changes), 1..3).prop_map(Edit)
}

/// The keys and indices in a violation's path.
pub fn keys_of(path: &str) -> Vec<&str> {
    let (plain, quoted) = path.split_once("[\"").map_or((path, None), |(plain, key)| (plain, key.strip_suffix("\"]")));
    plain.split(['.', '[', ']']).filter(|key| !key.is_empty()).chain(quoted).collect()
}

pub fn get<'a>(object: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().fold(object, |holder, key| key.parse::<usize>().map_or(&holder[*key], |index| &holder[index]))
}
