//! What the API server's own admission plugins, which run before any webhook, do to a new object.

use serde_json::{Value, json};

/// A field that a plugin reads or fills in, so that a default from a webhook comes too late.
pub(crate) struct PluginField {
    pub kind: (&'static str, &'static str),
    pub keys: &'static [&'static str],
    pub plugin: &'static str,
    /// What becomes of a default.
    pub effect: &'static str,
}

const POD: (&str, &str) = ("", "Pod");

pub(crate) const PLUGIN_FIELDS: [PluginField; 6] = [
    PluginField {
        kind: POD,
        keys: &["spec", "priorityClassName"],
        plugin: "Priority",
        effect: "has already set spec.priority, so it refuses the pod once a class with another priority is named",
    },
    PluginField { kind: POD, keys: &["spec", "priority"], plugin: "Priority", effect: "has already set it" },
    PluginField { kind: POD, keys: &["spec", "preemptionPolicy"], plugin: "Priority", effect: "has already set it" },
    PluginField {
        kind: POD,
        keys: &["spec", "serviceAccountName"],
        plugin: "ServiceAccount",
        effect: "has already set it to `default`",
    },
    PluginField {
        kind: POD,
        keys: &["spec", "automountServiceAccountToken"],
        plugin: "ServiceAccount",
        effect: "has already mounted the token",
    },
    PluginField {
        kind: POD,
        keys: &["spec", "tolerations"],
        plugin: "DefaultTolerationSeconds",
        effect: "has already put two tolerations there",
    },
];

/// Does what the plugins that are on by default do in a cluster that has no classes, limit ranges or accounts.
pub(crate) fn run_plugins(kind: (&str, &str), object: &mut Value) {
    let Some(spec) = object.get_mut("spec").and_then(Value::as_object_mut).filter(|_| kind == POD) else { return };
    if !spec.contains_key("priorityClassName") {
        spec.entry("priority").or_insert(json!(0));
        spec.entry("preemptionPolicy").or_insert(json!("PreemptLowerPriority"));
    }
    let Some(tolerations) = spec.entry("tolerations").or_insert(json!([])).as_array_mut() else { return };
    for taint in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let is_any_or = |field: &Value, wanted: &str| field.is_null() || field == wanted;
        if !tolerations.iter().any(|own| is_any_or(&own["key"], taint) && is_any_or(&own["effect"], "NoExecute")) {
            tolerations
                .push(json!({"key": taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}));
        }
    }
}
