//! The `spec` of a FieldContract, as its author writes it. The doc comments are what `kubectl explain` shows.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use crate::selector::{LabelSelector, SelectorOperator, SelectorRequirement};

/// What fields of one or more kinds should hold. The default, the update check and the status record all follow from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct ContractSpec {
    /// The kinds that the contract guards. One that is not served yet is picked up when it appears.
    pub targets: Vec<Target>,
    /// Guards only objects in namespaces with these labels, as on a webhook.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace_selector: Option<LabelSelector>,
    /// Guards only objects with these labels, as on a webhook: an update is judged if either side matches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object_selector: Option<LabelSelector>,
    /// Requests that are neither judged nor patched.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exempt: Exempt,
    /// `Deny` (the default) refuses. `Warn` turns refusals into warnings and fails open, but still defaults and
    /// records. `Audit` only reports.
    #[serde(default, skip_serializing_if = "is_default")]
    pub enforcement: Enforcement,
    /// `Enforce` (the default) judges updates to a terminating object like any other; removing finalizers always
    /// passes. `Skip` admits them all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub while_terminating: WhileTerminating,
    /// Free-form values that expressions read as `params.NAME`: feature gates, cluster defaults, name lists.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "any_map")]
    pub params: Map<String, Value>,
    /// The rules for fields. Several entries may share a path, or nest.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<FieldSpec>,
    /// Rules that refuse a DELETE, or warn of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deletion: Vec<DeletionRule>,
}

/// A kind, built-in or custom. Requests through its other served versions are converted and judged once.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Target {
    /// The group and version that the paths are written for, such as `apps/v1`.
    pub api_version: String,
    /// The kind, such as `Deployment`.
    pub kind: String,
}

impl Target {
    /// The API group; empty for the core group.
    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// The version, without the group.
    pub fn version(&self) -> &str {
        self.api_version.split_once('/').map_or(&self.api_version, |(_, version)| version)
    }
}

pub(crate) fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Requests that a contract leaves alone. One match is enough.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Exempt {
    /// Requests made through these API versions, such as `apps/v1beta1`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub api_versions: Vec<String>,
    /// Requests by these users, such as `system:serviceaccount:NAMESPACE:NAME`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub users: Vec<String>,
    /// Requests by members of these groups.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
}

/// What a violation leads to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "a variant's doc comment would split the enum in the CRD schema")]
pub enum Enforcement {
    #[default]
    Deny,
    Warn,
    Audit,
}

/// Whether updates are judged once the stored object has a `deletionTimestamp`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "a variant's doc comment would split the enum in the CRD schema")]
pub enum WhileTerminating {
    #[default]
    Enforce,
    Skip,
}

/// The rules for one path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct FieldSpec {
    /// A CEL identifier, unique in the contract. It is the `field` label in metrics.
    pub name: String,
    /// Where the field is: `a.b`, `a["key.with/dots"]`, `a[*]` (each map value or list item), `a[name=*]` (each
    /// item, paired old to new by that key) or `a[name=main]` (one item).
    pub path: String,
    /// A CEL condition. Where it is false, the entry does not default, judge or record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    /// What the defaulter writes on CREATE.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_value")]
    pub value: Option<Value>,
    /// CEL for what the defaulter writes on CREATE. `null` or an empty optional means nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value_expression: Option<String>,
    /// What the field must be. `Mutable` (the default): anything. `Derived`: what the defaulter would compute for the
    /// new object. `Immutable`: what was stored, absence included. `SetOnce`: what was stored, once something was.
    /// `Recorded`: absent, or what the record in status says.
    #[serde(default, skip_serializing_if = "is_default")]
    pub update_policy: UpdatePolicy,
    /// Where a `Recorded` field's normalized value is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<RecordSpec>,
    /// For an update that drops the field. `Check` (the default): the policy judges it. `Restore`: the stored value is
    /// put back, unless it is bad or adds a violation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_removal: OnRemoval,
    /// Old spellings, each mapped to the current one. The object itself is never respelled.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "any_map")]
    pub aliases: BTreeMap<String, Value>,
    /// The value that absence stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_value")]
    pub absent_means: Option<Value>,
    /// The form in which values are compared: `Lowercase`, `Quantity` (an exact decimal string), `Duration` (seconds,
    /// as `90s`) or `Set` (sorted, without duplicates). A value that does not parse is `Invalid`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub normalize: Option<Normalize>,
    /// Paths, relative to this one, that the policy's comparison leaves out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
    /// The field must be present.
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    /// CEL rules, run where the field is present.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub validations: Vec<Validation>,
    /// Replaces the policy's own message. May use `{actual}`, `{expected}`, `{name}` and `{namespace}`; `{{` is a brace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Lint checks to silence for this entry, such as `LiftableFreeze`, each with the reason why that is safe.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub ignore_lint: BTreeMap<String, String>,
}

/// What a field must be after CREATE.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "a variant's doc comment would split the enum in the CRD schema")]
#[non_exhaustive]
pub enum UpdatePolicy {
    #[default]
    Mutable,
    Derived,
    Immutable,
    SetOnce,
    Recorded,
}

/// The record of a `Recorded` field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct RecordSpec {
    /// A path under `status`, without wildcards.
    pub path: String,
    /// Leaves the writing to the kind's own controller.
    #[serde(default, skip_serializing_if = "is_default")]
    pub read_only: bool,
}

/// What happens to an update that drops a field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "a variant's doc comment would split the enum in the CRD schema")]
#[non_exhaustive]
pub enum OnRemoval {
    #[default]
    Check,
    Restore,
}

/// The form in which values are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "a variant's doc comment would split the enum in the CRD schema")]
#[non_exhaustive]
pub enum Normalize {
    Lowercase,
    Quantity,
    Duration,
    Set,
}

/// A rule about a field's value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Validation {
    /// CEL that must be true. It sees the normalized value as `self`; with `oldSelf` it judges changes only.
    pub rule: String,
    /// What to say when the rule is false. May use `{actual}`, `{expected}`, `{name}` and `{namespace}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// `Invalid` (the default) or `Forbidden`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: ValidationReason,
    /// `Error` (the default) refuses; `Warning` only ever warns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub severity: Severity,
    /// Runs on CREATE alone, and never makes a stored value bad.
    #[serde(default, skip_serializing_if = "is_default")]
    pub create_only: bool,
}

/// The reason that a failed validation gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "a variant's doc comment would split the enum in the CRD schema")]
pub enum ValidationReason {
    #[default]
    Invalid,
    Forbidden,
}

/// Whether a rule refuses or warns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "a variant's doc comment would split the enum in the CRD schema")]
pub enum Severity {
    #[default]
    Error,
    Warning,
}

/// A rule about DELETE. It is off for an object or a namespace that is already terminating.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct DeletionRule {
    /// Unique among the deletion rules. It is the `field` label in metrics.
    pub name: String,
    /// A CEL condition on the stored object; without one, every DELETE matches. If it fails to evaluate, the DELETE is
    /// admitted with a warning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    /// What to say. May use `{name}` and `{namespace}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// `Error` (the default) refuses; `Warning` only warns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub severity: Severity,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn any_value(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"x-kubernetes-preserve-unknown-fields": true})
}

fn any_map(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}
