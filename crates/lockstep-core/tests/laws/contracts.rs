//! Contracts over the world of [`objects`](crate::objects), and an account of their normalization that owes nothing to
//! the engine.

use lockstep_core::Contract;
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::objects::{Json, set};

const ANNOTATION: &str = r#"metadata.annotations["x.io/mode"]"#;
const WORD_PATHS: [&str; 6] =
    ["spec.mode", "spec.nested.mode", ANNOTATION, "spec.items[*].mode", "spec.tags[*]", "spec.map[*]"];
const OTHER_WORD_PATHS: [&str; 4] = ["spec.mode", "spec.items[name=*].mode", "spec.items[name=x].mode", "spec.map.k"];
const CONTAINER_PATHS: [&str; 8] =
    ["spec", "spec", "spec.nested", "spec.items", "spec.items[name=*]", "spec.tags", "spec.map", "metadata"];

const CONDITIONS: [&str; 9] = [
    "object.spec.flag",
    "object.spec.?flag.orValue(false)",
    "object.spec.?mode.orValue('') == 'a'",
    "!has(object.spec.nested)",
    "has(object.spec.nested.mode)",
    "'mode' in parent",
    "size(parent) < 2",
    "has(object.?status.mode)",
    "object.spec.?items.orValue([]).exists(item, item.?mode == optional.of('a'))",
];
const COMPUTED_WORDS: [&str; 6] = [
    "object.spec.?mode",
    "object.spec.?nested.?mode.orValue('b')",
    "object.spec.?flag.orValue(false) ? 'old' : null",
    "has(object.spec.nested) ? 'a' : 'b'",
    "parent.?name.orValue('') == 'x' ? 'c' : 'A'",
    "object.spec.?mode.orValue('') == 'a' ? 'b' : 'a'",
];
const WORD_RULES: [&str; 6] = [
    "self != 'bad'",
    "self in ['a', 'b']",
    "self.size() == 1",
    "self != 'b' || object.spec.flag",
    "self >= oldSelf",
    "self == oldSelf",
];
const CONTAINER_RULES: [&str; 4] =
    ["size(self) < 3", "!('odd' in self)", "size(self) >= size(oldSelf)", "self == oldSelf"];

fn validations(rules: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let validation = (select(rules), 0..10).prop_map(|(rule, kind)| match kind {
        _ if rule.contains("oldSelf") => json!({"rule": rule, "reason": "Forbidden"}),
        0 => json!({"rule": rule, "severity": "Warning"}),
        1 => json!({"rule": rule, "createOnly": true}),
        _ => json!({"rule": rule}),
    });
    vec(validation, 0..3).prop_map(Value::from)
}

fn word_entry() -> impl Strategy<Value = Value> {
    let source = prop_oneof![
        Just(json!({})),
        select(vec!["a", "b", "old", "bad"]).prop_map(|value| json!({"value": value})),
        select(&COMPUTED_WORDS[..]).prop_map(|expression| json!({"valueExpression": expression})),
    ];
    (select([&WORD_PATHS[..], &OTHER_WORD_PATHS].concat()), source, validations(&WORD_RULES)).prop_map(
        |(path, mut entry, validations)| {
            entry["path"] = path.into();
            entry["validations"] = validations;
            entry
        },
    )
}

fn container_entry() -> impl Strategy<Value = Value> {
    let except = weighted(0.3, select(vec!["mode", "nested.mode", "items[*].mode", "[name=y]", "k"]));
    let value = weighted(0.2, select(vec![json!({}), json!({"n": 1}), json!(["b", "a"])]));
    (select(&CONTAINER_PATHS[..]), except, value, validations(&CONTAINER_RULES)).prop_map(|(path, except, value, rules)| {
        json!({"path": path, "except": Vec::from_iter(except), "value": value, "validations": rules})
    })
}

fn entry() -> impl Strategy<Value = Value> {
    let size = validations(&["quantity(self).isLessThan(quantity('5'))", "quantity(self) >= quantity(oldSelf)"])
        .prop_map(|validations| json!({"path": "spec.size", "value": "1000m", "validations": validations}));
    let base = prop_oneof![6 => word_entry(), 3 => container_entry(), 1 => size];
    let policy = select(vec!["Mutable", "Derived", "Immutable", "Immutable", "SetOnce", "Recorded"]);
    (base, policy, weighted(0.4, select(&CONDITIONS[..])), 0..6, 0..4).prop_map(|(mut entry, policy, when, a, b)| {
        if policy == "Recorded" {
            entry["path"] = "spec.mode".into();
            entry["record"] = json!({"path": "status.mode"});
        }
        entry["updatePolicy"] = policy.into();
        entry["when"] = when.into();
        entry["required"] = (a == 0).into();
        entry["onRemoval"] = if b == 0 { "Restore" } else { "Check" }.into();
        entry
    })
}

#[derive(Clone, Debug)]
pub struct Sketch {
    entries: Vec<Json>,
    /// Words are lowercased and `old` means `a`; sizes are quantities.
    respells: bool,
    /// `spec.tags` is a set.
    sorts: bool,
    /// An absent `spec.mode` means `a`.
    implies: bool,
}

pub fn sketch() -> impl Strategy<Value = Sketch> {
    (vec(entry().prop_map(Json), 1..5), proptest::bool::weighted(0.7), any::<bool>(), proptest::bool::weighted(0.2))
        .prop_map(|(entries, respells, sorts, implies)| Sketch { entries, respells, sorts, implies })
}

impl Sketch {
    /// The contract; `None` if its entries conflict.
    pub fn contract(&self) -> Option<Contract> {
        let mut fields: Vec<_> = self.entries.iter().map(|entry| entry.0.clone()).collect();
        for path in WORD_PATHS {
            let mut form = json!({"path": path, "absentMeans": (self.implies && path == "spec.mode").then_some("a")});
            if self.respells {
                form["normalize"] = "Lowercase".into();
                form["aliases"] = json!({"old": "a"});
            }
            fields.extend((self.respells || !form["absentMeans"].is_null()).then_some(form));
        }
        fields.extend(self.respells.then(|| json!({"path": "spec.size", "normalize": "Quantity"})));
        fields.extend(self.sorts.then(|| json!({"path": "spec.tags", "normalize": "Set"})));
        fields.iter_mut().enumerate().for_each(|(index, field)| field["name"] = format!("f{index}").into());
        let spec = json!({"targets": [{"apiVersion": "example.com/v1", "kind": "Widget"}], "fields": fields});
        let compiled = Contract::compile("generated", serde_json::from_value(spec).unwrap());
        let conflicts = |faults: &lockstep_core::Faults| {
            assert!(faults.0.iter().all(|f| f.message.contains("`Derived`")), "{faults}");
        };
        compiled.inspect_err(conflicts).ok()
    }

    /// What a word or a size means.
    pub fn meaning(&self, keys: &[&str], value: &Value) -> Value {
        match value.as_str() {
            None if value.is_null() && self.implies && keys == ["spec", "mode"] => "a".into(),
            Some("A" | "old") if self.respells => "a".into(),
            _ if self.respells && (value == "1000m" || value == 1) => "1".into(),
            _ => value.clone(),
        }
    }

    /// The same object in other words.
    pub fn respelled(&self, object: &Value) -> Value {
        let mut object = object.clone();
        let other = |word: &mut Value| match word.as_str() {
            Some("a") if self.respells => *word = "old".into(),
            Some("old") if self.respells => *word = "A".into(),
            Some("A") if self.respells => *word = "a".into(),
            Some("1") if self.respells => *word = 1.0.into(),
            Some("1000m") if self.respells => *word = "1".into(),
            _ => {}
        };
        for pointer in
            ["/spec/mode", "/spec/size", "/spec/nested/mode", "/spec/map/k", "/metadata/annotations/x.io~1mode"]
        {
            object.pointer_mut(pointer).into_iter().for_each(other);
        }
        for index in 0..4 {
            object.pointer_mut(&format!("/spec/items/{index}/mode")).into_iter().for_each(other);
            object.pointer_mut(&format!("/spec/tags/{index}")).into_iter().for_each(other);
        }
        if let Some(Value::Array(tags)) = object.pointer_mut("/spec/tags").filter(|_| self.sorts) {
            tags.reverse();
            tags.extend(tags.first().cloned());
        }
        match object["spec"].get("mode").map(|mode| self.meaning(&[], mode)) {
            Some(mode) if self.implies && mode == "a" => set(&mut object, &["spec", "mode"], Value::Null),
            None => object["spec"]["mode"] = if self.implies { "a".into() } else { Value::Null },
            Some(_) => {}
        }
        object
    }

    /// Whether the object has a set whose items merge, so that replacing one may change how many there are.
    pub fn merges_tags(&self, object: &Value) -> bool {
        let tags: Vec<_> =
            object["spec"]["tags"].as_array().into_iter().flatten().map(|tag| self.meaning(&[], tag)).collect();
        self.sorts && tags.iter().enumerate().any(|(index, tag)| tags[..index].contains(tag))
    }
}
