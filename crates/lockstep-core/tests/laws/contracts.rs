//! Contracts over the world of [`objects`](crate::objects), and an account of their normalization that owes nothing to
//! the engine.

use std::cell::OnceCell;

use lockstep_core::{Contract, Violation};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::further_keys::{VARIABLES, further_keys};
use crate::match_conditions::Condition;
use crate::objects::{Json, set};

const ANNOTATION: &str = r#"metadata.annotations["x.io/mode"]"#;
const WORD_PATHS: [&str; 6] =
    ["spec.mode", "spec.nested.mode", ANNOTATION, "spec.items[*].mode", "spec.tags[*]", "spec.map[*]"];
const OTHER_WORD_PATHS: [&str; 4] = ["spec.mode", "spec.items[name=*].mode", "spec.items[name=x].mode", "spec.map.k"];
const CONTAINER_PATHS: [&str; 8] =
    ["spec", "spec", "spec.nested", "spec.items", "spec.items[name=*]", "spec.tags", "spec.map", "metadata"];

/// The entries that expressions name in `fields`.
const NAMED: [(&str, &str); 2] = [("mode", "spec.mode"), ("inner", "spec.nested.mode")];

const CONDITIONS: [&str; 11] = [
    "params.isOn",
    "fields.mode != 'b'",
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
const COMPUTED_WORDS: [&str; 8] = [
    "params.word",
    "fields.inner",
    "object.spec.?mode",
    "object.spec.?nested.?mode.orValue('b')",
    "object.spec.?flag.orValue(false) ? 'old' : null",
    "has(object.spec.nested) ? 'a' : 'b'",
    "parent.?name.orValue('') == 'x' ? 'c' : 'A'",
    "object.spec.?mode.orValue('') == 'a' ? 'b' : 'a'",
];
const WORD_RULES: [&str; 8] = [
    "self != params.word",
    "self != 'c' || fields.inner != null",
    "self != 'bad'",
    "self in ['a', 'b']",
    "self.size() == 1",
    "self != 'b' || object.spec.flag",
    "self >= oldSelf",
    "self == oldSelf",
];
const UNIQUE_NAMES: &str = "self.all(a, self.exists_one(b, a.name == b.name))";
const CONTAINER_RULES: [&str; 6] = [
    "size(self) < 3",
    "self.?mode.orValue('a') in ['a', 'b']",
    UNIQUE_NAMES,
    "!('odd' in self)",
    "size(self) >= size(oldSelf)",
    "self == oldSelf",
];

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
    let timeout = validations(&["duration(self) < duration('1h')", "self != '90s'"])
        .prop_map(|validations| json!({"path": "spec.timeout", "value": "90s", "validations": validations}));
    let in_a_list = (select(vec!["spec.items[*].mode", "spec.items[name=*].mode"]), select(vec!["a", "old"]))
        .prop_map(|(path, value)| json!({"path": path, "value": value}));
    let unique = Just(json!({"path": "spec.items", "validations": [{"rule": UNIQUE_NAMES}]}));
    let base =
        prop_oneof![11 => word_entry(), 1 => unique, 3 => in_a_list, 6 => container_entry(), 2 => size, 1 => timeout];
    let policy = select(vec!["Mutable", "Derived", "Immutable", "Immutable", "SetOnce", "Recorded"]);
    let removal = select(vec![None, None, None, Some("Restore"), Some("Check")]);
    (base, policy, weighted(0.4, select(&CONDITIONS[..])), 0..6, removal, 0..3).prop_map(
        |(mut entry, policy, when, a, removal, b)| {
            if policy == "Recorded" {
                entry["path"] = "spec.mode".into();
                entry["record"] = json!({"path": "status.mode"});
            }
            entry["updatePolicy"] = policy.into();
            entry["when"] = when.into();
            entry["required"] = (a == 0).into();
            entry["onRemoval"] = removal.into();
            entry["defaultOnUpdate"] =
                (b == 0 && !(entry["value"].is_null() && entry["valueExpression"].is_null())).into();
            entry
        },
    )
}

/// Two defaults, of which the first needs the second.
fn chain() -> impl Strategy<Value = [Json; 2]> {
    let links = vec![
        (ANNOTATION, "object.spec.?mode", "spec.mode"),
        ("spec.mode", "fields.inner", "spec.nested.mode"),
        ("spec.items[*].mode", "object.spec.?nested.?mode.orValue('b')", "spec.nested.mode"),
    ];
    (select(links), select(vec!["Mutable", "Derived", "Immutable"]), any::<bool>()).prop_map(|((path, expression, input), policy, on_update)| {
        let first = json!({"path": path, "valueExpression": expression, "updatePolicy": policy, "defaultOnUpdate": on_update});
        [first, json!({"path": input, "value": "a"})].map(Json)
    })
}

fn status_entry() -> impl Strategy<Value = Value> {
    let policy = select(vec!["Mutable", "Immutable", "SetOnce"]);
    (policy, weighted(0.3, select(&CONDITIONS[..])), vec(select(&WORD_RULES[..]), 0..3)).prop_map(
        |(policy, when, rules)| {
            let validations: Vec<_> = rules.into_iter().map(|rule| json!({"rule": rule})).collect();
            json!({"path": "status.phase", "updatePolicy": policy, "when": when, "validations": validations})
        },
    )
}

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "switches that shrink one by one")]
pub struct Sketch {
    entries: Vec<Json>,
    /// Words are lowercased and `old` means `a`; sizes are quantities, and timeouts durations.
    respells: bool,
    /// `spec.tags` is a set.
    sorts: bool,
    /// An absent `spec.mode` means `a`.
    implies: bool,
    /// An empty word is none.
    drops_empty: bool,
    /// The contract leaves out the objects of team `b`.
    selects: bool,
    params: Json,
}

pub fn sketch() -> impl Strategy<Value = Sketch> {
    let entries = (
        vec((entry(), further_keys()).prop_map(|(entry, keys)| Json(keys.added_to(entry))), 1..4),
        weighted(0.2, chain()),
        weighted(0.25, status_entry().prop_map(Json)),
    );
    let switches = [0.7, 0.5, 0.2, 0.3, 0.2, 0.7].map(proptest::bool::weighted);
    (entries, switches, select(vec!["a", "b", "bad"])).prop_map(|((mut entries, chain, in_status), switches, word)| {
        let [respells, sorts, implies, drops_empty, selects, is_on] = switches;
        entries.extend(chain.into_iter().flatten().chain(in_status));
        let params = Json(json!({"word": word, "isOn": is_on}));
        Sketch { entries, respells, sorts, implies, drops_empty, selects, params }
    })
}

/// A sketch whose entries do not conflict.
pub struct Generated {
    pub sketch: Sketch,
    pub contract: Contract,
    unselective: OnceCell<Contract>,
    condition: OnceCell<Condition>,
}

fn compile(spec: Value) -> Result<Contract, lockstep_core::Faults> {
    Contract::compile("generated", serde_json::from_value(spec).unwrap())
}

impl Generated {
    /// The contract with each of its entries edited.
    pub fn changed(&self, edit: impl Fn(usize, &mut Value)) -> Contract {
        let mut spec = self.sketch.spec();
        spec["fields"].as_array_mut().unwrap().iter_mut().enumerate().for_each(|(index, field)| edit(index, field));
        compile(spec).unwrap()
    }

    /// When the API server calls the webhooks for an update.
    pub fn condition(&self) -> &Condition {
        self.condition.get_or_init(|| Condition::new(&self.contract.change_condition()))
    }

    /// The contract without its selector.
    pub fn unselective(&self) -> &Contract {
        let anew = || compile(Sketch { selects: false, ..self.sketch.clone() }.spec()).unwrap();
        if self.sketch.selects { self.unselective.get_or_init(anew) } else { &self.contract }
    }

    /// The state violations of an object, whether or not it is selected.
    pub fn violations(&self, object: &Value) -> Vec<Violation> {
        self.unselective().audit(object).violations
    }
}

impl Sketch {
    /// `None` if its entries conflict.
    pub fn compiled(self) -> Option<Generated> {
        let conflicts = |faults: &lockstep_core::Faults| {
            assert!(faults.0.iter().all(|f| f.message.contains("`Derived`")), "{faults}");
        };
        let contract = compile(self.spec()).inspect_err(conflicts).ok()?;
        Some(Generated { sketch: self, contract, unselective: OnceCell::new(), condition: OnceCell::new() })
    }

    fn spec(&self) -> Value {
        let mut fields: Vec<_> = self.entries.iter().map(|entry| entry.0.clone()).collect();
        let text = json!(fields).to_string();
        for path in WORD_PATHS {
            let implied = (self.implies && path == "spec.mode").then_some("a");
            let mut form = json!({"path": path, "absentMeans": implied, "emptyIsAbsent": self.drops_empty});
            if self.respells {
                form["normalize"] = "Lowercase".into();
                form["aliases"] = json!({"old": "a"});
            }
            fields.extend((self.respells || self.drops_empty || implied.is_some()).then_some(form));
        }
        fields.extend(self.respells.then(|| json!({"path": "spec.size", "normalize": "Quantity"})));
        fields.extend(self.respells.then(|| json!({"path": "spec.timeout", "normalize": "Duration"})));
        fields.extend(self.sorts.then(|| json!({"path": "spec.tags", "normalize": "Set"})));
        for (index, field) in fields.iter_mut().enumerate() {
            field["name"] = format!("f{index}").into();
            field.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        }
        let named = NAMED.iter().filter(|(name, _)| text.contains(&format!("fields.{name}")));
        fields.extend(named.map(|(name, path)| json!({"name": name, "path": path})));
        let variables = VARIABLES.iter().filter(|_| text.contains("variables."));
        let variables = variables.map(|(name, expression)| json!({"name": name, "expression": expression}));
        let not_of_team_b = || json!({"matchExpressions": [{"key": "team", "operator": "NotIn", "values": ["b"]}]});
        json!({
            "targets": [{"apiVersion": "example.com/v1", "kind": "Widget"}],
            "objectSelector": self.selects.then(not_of_team_b),
            "subresources": Vec::from_iter(text.contains("status.phase").then_some("status")),
            "params": self.params.0,
            "variables": variables.collect::<Vec<_>>(),
            "fields": fields,
        })
    }

    /// What a word, a size or a timeout means.
    pub fn meaning(&self, keys: &[&str], value: &Value) -> Value {
        let is_word = !matches!(keys, [.., "size" | "timeout" | "phase"]);
        let value = if self.drops_empty && is_word && value == "" { &Value::Null } else { value };
        match value.as_str() {
            Some("90s") if self.respells => "1m30s".into(),
            None if value.is_null() && self.implies && keys == ["spec", "mode"] => "a".into(),
            Some("A" | "old") if self.respells && is_word => "a".into(),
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
            Some("90s") if self.respells => *word = "1.5m".into(),
            _ => {}
        };
        for pointer in [
            "/spec/mode",
            "/spec/size",
            "/spec/timeout",
            "/spec/nested/mode",
            "/spec/map/k",
            "/metadata/annotations/x.io~1mode",
        ] {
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
}
