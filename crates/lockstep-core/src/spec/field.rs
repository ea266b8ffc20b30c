//! One item of `spec.fields`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::keys::{any_map, any_value, is_default};

/// The rules for one path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "FieldSpec")]
#[non_exhaustive]
#[expect(clippy::struct_excessive_bools, reason = "each is a key of the manifest")]
pub struct FieldSpec {
    /// A CEL identifier, unique in the contract. It is the `field` label in metrics.
    pub name: String,
    /// Where the field is: `a.b`, `a["key.with/dots"]`, `a[*]` (each map value or list item), `a[name=*]` (each
    /// item, paired old to new by that key) or `a[name=main]` (one item). Several keys go as `a[port=*,protocol=*]`.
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
    /// The defaulter also acts where an update removes the field or adds its list item or map entry, and for `Derived`
    /// where it changes the field or its inputs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub default_on_update: bool,
    /// With `[name=X]` in the path: the defaulter appends that item if the list lacks it, and rules see the field as
    /// absent there. Of several such steps it is the last.
    #[serde(default, skip_serializing_if = "is_default")]
    pub add_item: bool,
    /// CEL over `self` for what to store in place of a value that the request sets or changes. `null` removes the
    /// field. It must settle: applied to its own result, it must come to give that result back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewrite: Option<String>,
    /// What the field must be. `Mutable` (the default): anything. `Derived`: what the defaulter would compute for the
    /// new object. `Immutable`: what was stored, absence included. `SetOnce`: what was stored, once something was.
    /// `Recorded`: absent, or what the record in status says.
    #[serde(default, skip_serializing_if = "is_default")]
    pub update_policy: UpdatePolicy,
    /// A CEL condition on the new object. While it holds, `Immutable`, `SetOnce` and the validations that judge changes
    /// do not apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unless: Option<String>,
    /// Where a `Recorded` field's normalized value is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<RecordSpec>,
    /// Set where the manifest says `onRemoval: Check`, which is not the same as saying nothing.
    #[serde(rename(serialize = "onRemoval"), skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub(crate) written_check: Option<OnRemoval>,
    /// For an update that drops the field. `Check`: the policy judges it. `Restore`: the stored value is put back,
    /// unless it is bad or adds a violation. Left out it is `Check`, but a default in a list item is put back, as an
    /// apply replaces the list whole.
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
    /// `""`, `[]` and `{}` count as absent here, for the defaulter too. Go sends `""` for an unset string.
    #[serde(default, skip_serializing_if = "is_default")]
    pub empty_is_absent: bool,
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
    /// CEL for the policy's message. If it fails or gives no text, `message` is used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message_expression: Option<String>,
    /// Lint checks to silence for this entry, such as `LiftableFreeze`, each with the reason why that is safe.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub ignore_lint: BTreeMap<String, String>,
}

impl FieldSpec {
    /// `onRemoval`, if the entry has the key.
    pub fn written_on_removal(&self) -> Option<OnRemoval> {
        Some(self.on_removal).filter(|written| *written != OnRemoval::Check).or(self.written_check)
    }
}

// `remote = "Self"` makes the derived code inherent functions, which these two wrap.
impl Serialize for FieldSpec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let written_check = self.written_check.filter(|_| self.on_removal == OnRemoval::Check);
        Self::serialize(&Self { written_check, ..self.clone() }, serializer)
    }
}

impl<'de> Deserialize<'de> for FieldSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = Value::deserialize(deserializer)?;
        let written_check = (written["onRemoval"] == "Check").then_some(OnRemoval::Check);
        Ok(Self { written_check, ..Self::deserialize(written).map_err(D::Error::custom)? })
    }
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
    /// CEL for what to say when the rule is false. It sees what the rule sees. If it fails or gives no text, `message`
    /// is used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message_expression: Option<String>,
    /// `Invalid` (the default) or `Forbidden`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: ValidationReason,
    /// `Error` (the default) refuses; `Warning` only ever warns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub severity: Severity,
    /// Runs on CREATE alone, and never makes a stored value bad.
    #[serde(default, skip_serializing_if = "is_default")]
    pub create_only: bool,
    /// Runs only where an update sets or changes the value, and never makes a stored value bad. The field can be
    /// removed, even if the rule mentions `oldSelf`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub update_only: bool,
    /// `oldSelf` is an optional, and the rule also runs where there is no stored value: on CREATE, and where an update
    /// adds the field.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional_old_self: bool,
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
