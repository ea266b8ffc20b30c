//! Match conditions on the plain interpreter. The end-to-end tests run them on an API server.

use std::sync::Arc;

use lockstep_core::{Contract, Request, admit};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::check;
use crate::objects::Json;

/// A compiled match condition.
pub struct Condition(Arc<cel::Env>, cel::Program);

impl Condition {
    pub fn new(text: &str) -> Self {
        let env = Arc::new(cel::Env::stdlib());
        let program = env.compile(text).unwrap();
        Self(env, program)
    }

    pub fn matches(&self, old: &Value, new: &Value) -> bool {
        let mut context = cel::Context::with_env(Arc::clone(&self.0));
        for (name, value) in [("request", &json!({"operation": "UPDATE"})), ("oldObject", old), ("object", new)] {
            context.add_variable(name, value).unwrap();
        }
        self.1.execute(&context).unwrap() == cel::Value::Bool(true)
    }
}

fn steps(count: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    let step = select(vec![".a", ".a", ".b", ".n", "[*]", "[n=*]", "[n=x]", "[n=1]", "[b=x]"]);
    vec(step, count).prop_map(|steps| steps.concat())
}

/// Entries whose paths and exceptions cross each other in every way.
fn entry() -> impl Strategy<Value = Json> {
    let rule = |rule: &str| json!({"validations": [{"rule": rule}]});
    let frozen = json!({"updatePolicy": "Immutable"});
    let others = vec![
        json!({"updatePolicy": "SetOnce"}),
        json!({"updatePolicy": "Immutable", "onRemoval": "Restore"}),
        json!({"updatePolicy": "Immutable", "when": "parent.b == 'x'"}),
        json!({"updatePolicy": "Derived", "value": {"a": "x"}}),
        json!({"updatePolicy": "Derived", "value": {"a": "x"}, "defaultOnUpdate": true}),
        json!({"value": "x", "defaultOnUpdate": true}),
        json!({"value": "x"}),
        json!({"required": true}),
        json!({"required": true, "emptyIsAbsent": true}),
        json!({"normalize": "Lowercase"}),
        json!({"absentMeans": "x"}),
        rule("self.a == 'x'"),
        rule("!has(self.b)"),
        rule("!('x' in self)"),
        rule("self != parent.b"),
        rule("self.a != oldSelf.a"),
    ];
    (steps(0..4), prop_oneof![1 => Just(frozen), 2 => select(others)], vec(steps(1..4), 0..4)).prop_map(
        |(path, mut entry, except)| {
            entry["path"] = format!("spec{path}").into();
            if entry.get("updatePolicy").is_some() {
                entry["except"] = except.iter().map(|path| path.trim_start_matches('.')).collect();
            }
            Json(entry)
        },
    )
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = select(vec![json!("x"), json!("x"), json!("X"), json!("1"), json!(1), json!(""), Value::Null]);
    leaf.prop_recursive(4, 40, 3, |inner| {
        let map = btree_map(select(vec!["a", "b", "n"]), inner.clone(), 0..4).prop_map(|map| json!(map));
        let name = select(vec![json!("x"), json!("X"), json!("y"), json!(1)]);
        let item = (name, inner.clone()).prop_map(|(name, a)| json!({"n": name, "a": a}));
        prop_oneof![2 => map, 1 => vec(prop_oneof![3 => item, 1 => inner], 0..4).prop_map(Value::from)]
    })
}

fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    for (key, below) in value.as_object().into_iter().flatten() {
        pointers(below, format!("{at}/{key}"), found);
    }
    for (index, below) in value.as_array().into_iter().flatten().enumerate() {
        pointers(below, format!("{at}/{index}"), found);
    }
    found.push(at);
}

/// One small change at each place in `spec`: `part` replaces it, joins it, or its first member goes.
fn neighbours(old: &Value, part: &Value, choice: Index) -> Vec<Value> {
    let mut places = Vec::new();
    pointers(&old["spec"], "/spec".to_owned(), &mut places);
    let changed = |place: &str, way| {
        let mut new = old.clone();
        match (way, new.pointer_mut(place)?) {
            (0, value) => *value = part.clone(),
            (1, Value::Array(items)) => items.insert(choice.index(items.len() + 1), part.clone()),
            (1, Value::Object(map)) => drop(map.insert((*choice.get(&["a", "b", "n"])).to_owned(), part.clone())),
            (2, Value::Array(items)) if !items.is_empty() => drop(items.remove(choice.index(items.len()))),
            (2, Value::Object(map)) => drop(map.remove(*choice.get(&["a", "b", "n"]))),
            (3, Value::Array(items)) => items.reverse(),
            _ => return None,
        }
        Some(new).filter(|new| new != old)
    };
    places.iter().flat_map(|place| (0..4).filter_map(|way| changed(place, way))).collect()
}

fn contract(fields: impl IntoIterator<Item = Value>) -> Option<Contract> {
    let mut fields = Vec::from_iter(fields);
    fields.iter_mut().enumerate().for_each(|(index, field)| field["name"] = format!("f{index}").into());
    let spec = json!({"targets": [{"apiVersion": "example.com/v1", "kind": "Widget"}], "fields": fields});
    Contract::compile("generated", serde_json::from_value(spec).unwrap()).ok()
}

fn widget(spec: Value) -> Value {
    let mut widget = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}});
    widget["spec"] = spec;
    widget
}

#[test]
fn whatever_the_paths_and_the_object_a_condition_does_not_err_or_skip_a_refusal_or_a_patch() {
    let cases = (vec(entry(), 1..3), value().prop_map(Json), value().prop_map(Json), any::<Index>());
    check(&cases, 10, |(entries, Json(spec), Json(part), choice)| {
        let Some(contract) = contract(entries.into_iter().map(|entry| entry.0)) else { return Ok(false) };
        let (condition, old) = (Condition::new(&contract.change_condition()), widget(spec));
        prop_assert!(!condition.matches(&old, &old));
        let skipped =
            neighbours(&old, &part, choice).into_iter().filter(|new| !condition.matches(&old, new)).collect::<Vec<_>>();
        for new in &skipped {
            let admission = admit([&contract], &Request::update(&old, new));
            prop_assert!(admission.allowed && admission.object == *new, "{new}: {admission:?}");
        }
        Ok(!skipped.is_empty())
    });
}

#[test]
fn only_what_an_update_can_break_is_compared() {
    let contract = contract([
        json!({"path": "spec", "updatePolicy": "Immutable", "except": ["replicas", "template"]}),
        json!({"path": "spec.template.size", "validations": [{"rule": "self > 0"}]}),
        json!({"path": "spec.template.class", "value": "standard"}),
    ])
    .unwrap();
    for keys in [&["spec"][..], &["spec", "selector"], &["spec", "template"], &["spec", "template", "size"]] {
        assert!(contract.compares_on_update(keys), "{keys:?}");
    }
    for keys in [&["spec", "replicas"][..], &["spec", "template", "class"], &["metadata", "labels"], &["status"]] {
        assert!(!contract.compares_on_update(keys), "{keys:?}");
    }
}

#[test]
fn more_exemptions_than_a_condition_can_hold_are_a_fault_unless_no_webhook_is_needed() {
    let compile = |count, enforcement| {
        let users: Vec<_> = (0..count).map(|n| format!("system:serviceaccount:team-{n}:deployer")).collect();
        let targets = json!([{"apiVersion": "v1", "kind": "ConfigMap"}]);
        let spec = json!({"targets": targets, "enforcement": enforcement, "exempt": {"users": users}});
        Contract::compile("crowded", serde_json::from_value(spec).unwrap())
    };
    assert!(compile(2000, "Deny").is_ok() && compile(3000, "Audit").is_ok());
    let faults = compile(3000, "Deny").unwrap_err().to_string();
    assert!(faults.contains("spec.exempt") && faults.contains("the API server takes 100000"), "{faults}");
}

#[test]
fn the_status_counts_only_in_a_write_to_the_status() {
    let entry = json!({"path": "spec.size", "validations": [{"rule": "self >= object.status.used"}]});
    let contract = contract([entry]).unwrap();
    let (old, mut new) = (widget(json!({"size": 1})), widget(json!({"size": 1})));
    let [main, status] = [contract.change_condition(), contract.status_condition()].map(|text| Condition::new(&text));
    new["status"] = json!({"used": 2});
    assert!(status.matches(&old, &new) && !main.matches(&old, &new));
    let mut newer = new.clone();
    newer["status"]["phase"] = "Done".into();
    assert!(!status.matches(&new, &newer));
}
