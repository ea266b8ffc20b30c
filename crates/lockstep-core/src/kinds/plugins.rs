//! What the API server's own admission plugins, which run before any webhook, do to a new object.

use serde_json::{Value, json};

/// A field that a plugin reads or fills in, so that a default from a webhook comes too late.
pub(crate) struct PluginField {
    pub kind: (&'static str, &'static str),
    pub keys: &'static [&'static str],
    pub plugin: &'static str,
    /// What becomes of a default.
    pub effect: &'static str,
    pub fix: &'static str,
    /// A `Derived` value takes the place of the plugin's, and stays.
    pub can_be_replaced: bool,
    /// The plugin acts only in a cluster that has a default class.
    pub needs_a_class: bool,
}

const POD: (&str, &str) = ("", "Pod");

const fn of_pod(keys: &'static [&'static str], plugin: &'static str, effect: &'static str) -> PluginField {
    let fix = "default it in the pod templates of the workloads";
    PluginField { kind: POD, keys, plugin, effect, fix, can_be_replaced: false, needs_a_class: false }
}

const fn class(kind: (&'static str, &'static str), keys: &'static [&'static str], plugin: &'static str) -> PluginField {
    let effect = "has already set it if the cluster has a default class";
    let fix = "if it has one, drop the default, or enforce the value with `updatePolicy: Derived` or a validation";
    PluginField { kind, keys, plugin, effect, fix, can_be_replaced: true, needs_a_class: true }
}

pub(crate) const PLUGIN_FIELDS: [PluginField; 8] = [
    of_pod(
        &["spec", "priorityClassName"],
        "Priority",
        "has already set spec.priority, so it refuses the pod once a class with another priority is named",
    ),
    of_pod(&["spec", "priority"], "Priority", "has already set it"),
    of_pod(&["spec", "preemptionPolicy"], "Priority", "has already set it"),
    PluginField {
        can_be_replaced: true,
        ..of_pod(&["spec", "serviceAccountName"], "ServiceAccount", "has already set it to `default`")
    },
    of_pod(&["spec", "automountServiceAccountToken"], "ServiceAccount", "has already mounted the token"),
    of_pod(&["spec", "tolerations"], "DefaultTolerationSeconds", "has already put two tolerations there"),
    class(("", "PersistentVolumeClaim"), &["spec", "storageClassName"], "DefaultStorageClass"),
    class(("networking.k8s.io", "Ingress"), &["spec", "ingressClassName"], "DefaultIngressClass"),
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
