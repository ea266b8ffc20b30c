//! What real clients send for the objects of [`objects`](crate::objects). It owes nothing to the engine.

use serde_json::{Value, json};

use crate::objects::{get, set};

/// The fields of a Go type for `spec`, each with its zero value. A struct comes before its fields.
fn fields(object: &Value) -> Vec<(String, Value)> {
    let own = json!([
        ["mode", ""],
        ["other", ""],
        ["size", "0"],
        ["timeout", "0s"],
        ["flag", false],
        ["items", []],
        ["tags", []],
        ["map", {}],
        ["nested", {}],
        ["nested.mode", ""],
        ["nested.n", 0],
        ["resources", {"limits": {}}],
    ]);
    let own = own.as_array().unwrap().iter().map(|field| (field[0].as_str().unwrap().to_owned(), field[1].clone()));
    let items = object["spec"]["items"].as_array().into_iter().flatten().enumerate();
    let of_items = items.filter(|(_, item)| item.is_object()).flat_map(|(index, _)| {
        [(format!("items.{index}.mode"), json!("")), (format!("items.{index}.resources"), json!({}))]
    });
    own.chain(of_items).map(|(path, zero)| (format!("spec.{path}"), zero)).collect()
}

/// The object as a Go client writes it back. Each bit of `tags` says whether one field has `omitempty`.
pub fn through_go(object: &Value, tags: u32) -> Value {
    let mut object = object.clone();
    for (bit, (path, zero)) in fields(&object).into_iter().enumerate() {
        let keys: Vec<_> = path.split('.').collect();
        let (value, omits_empty) = (get(&object, &keys), tags >> bit & 1 == 1);
        let written = match value.as_str() {
            _ if value.is_null() || *value == zero => (!omits_empty).then_some(zero).into(),
            _ if path == "spec.size" && (value == 1 || value == "1000m") => "1".into(),
            Some("90s") => "1m30s".into(),
            Some("1h") => "1h0m0s".into(),
            _ => continue,
        };
        set(&mut object, &keys, written);
    }
    object
}

/// What `kubectl apply` sends for a custom resource: maps merge, and lists are replaced whole.
pub fn applied(stored: &Value, manifest: &Value) -> Value {
    let mut object = stored.clone();
    json_patch::merge(&mut object, manifest);
    object
}
