//! Where an object came back different.

use std::collections::BTreeSet;

use lockstep_json::location::write_key;
use serde_json::Value;

/// What the API server keeps up to date itself. It follows from other changes, and is never their cause.
const BOOKKEEPING: [&str; 4] =
    ["metadata.managedFields", "metadata.generation", "metadata.resourceVersion", "metadata.selfLink"];

/// The paths at which two objects differ, sorted, and spelled as in a contract. `null` counts as absence.
pub fn paths(sent: &Value, returned: &Value) -> Vec<String> {
    let mut found = BTreeSet::new();
    compare("", sent, returned, &mut found);
    found.into_iter().collect()
}

fn compare(path: &str, old: &Value, new: &Value, found: &mut BTreeSet<String>) {
    if old == new || BOOKKEEPING.contains(&path) {
        return;
    }
    let keys: BTreeSet<&String> = [old, new].into_iter().filter_map(Value::as_object).flat_map(|m| m.keys()).collect();
    match (old, new) {
        // A map that only one side has is named by its keys: the first annotation reads like any other.
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) if !keys.is_empty() => {
            for key in keys {
                compare(&child(path, key), &old[key], &new[key], found);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (old, new) in old.iter().zip(new) {
                compare(&format!("{path}[*]"), old, new, found);
            }
        }
        // 1 and 1.0 are one number. Two integers are not compared as floats, which would round them.
        (Value::Number(old), Value::Number(new)) if (old.is_f64() || new.is_f64()) && old.as_f64() == new.as_f64() => {}
        _ => {
            found.insert(path.to_owned());
        }
    }
}

fn child(path: &str, key: &str) -> String {
    let mut child = path.to_owned();
    let _ = write_key(&mut child, key, path.is_empty());
    child
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn additions_removals_and_changes_are_named_by_their_paths() {
        let sent = json!({"metadata": {}, "spec": {"gone": 1, "list": [{"a": 1}, {"a": 1}], "grown": [1]}});
        let returned = json!({
            "metadata": {"annotations": {"a.b/c": "x"}},
            "spec": {"list": [{"a": 2}, {"a": 3}], "grown": [1, 2], "empty": {}},
        });
        assert_eq!(
            paths(&sent, &returned),
            [r#"metadata.annotations["a.b/c"]"#, "spec.empty", "spec.gone", "spec.grown", "spec.list[*].a"]
        );
    }

    #[test]
    fn bookkeeping_nulls_and_the_spelling_of_numbers_are_no_change() {
        let sent = json!({"metadata": {"generation": 1, "managedFields": [{"time": "a"}]}, "spec": {"n": 1.0}});
        let returned = json!({"metadata": {"generation": 2}, "spec": {"n": 1, "none": null}});
        assert_eq!(paths(&sent, &returned), [""; 0]);
    }

    #[test]
    fn bookkeeping_names_count_anywhere_else() {
        let (sent, returned) = (json!({"spec": {"metadata": {"generation": 1}}}), json!({"spec": {}}));
        assert_eq!(paths(&sent, &returned), ["spec.metadata.generation"]);
    }

    #[test]
    fn large_integers_are_compared_exactly() {
        let (sent, returned) = (json!({"n": 9_007_199_254_740_993_u64}), json!({"n": 9_007_199_254_740_992_u64}));
        assert_eq!(paths(&sent, &returned), ["n"]);
    }
}
