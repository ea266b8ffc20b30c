//! Resource rules and selectors, with the meaning that the API server gives them.

use lockstep_core::Operation;
use lockstep_core::spec::LabelSelector;
use serde::Deserialize;

use crate::discovery::Resource;
use crate::object::{Labels, Stored};

/// The label that the API server puts on every namespace, so it is known without reading one.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// An answer that may depend on something that cannot be read or evaluated here. `min` is "and"; `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    Maybe,
    Yes,
}

impl Match {
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().min().unwrap_or(Self::Yes)
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().max().unwrap_or(Self::No)
    }

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

impl From<bool> for Match {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

/// The matching fields of a webhook, a policy's `matchConstraints` or a binding's `matchResources`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Matcher {
    rules: Vec<Rule>,
    resource_rules: Vec<Rule>,
    exclude_resource_rules: Vec<Rule>,
    match_policy: Option<String>,
    namespace_selector: LabelSelector,
    object_selector: LabelSelector,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    operations: Vec<String>,
    api_groups: Vec<String>,
    api_versions: Vec<String>,
    resources: Vec<String>,
    resource_names: Vec<String>,
    scope: Option<String>,
}

fn lists(patterns: &[String], value: &str) -> bool {
    patterns.iter().any(|pattern| pattern == "*" || pattern == value)
}

impl Rule {
    fn names_group(&self, group: &str, operation: Operation) -> bool {
        lists(&self.operations, operation.as_str()) && lists(&self.api_groups, group)
    }

    fn names_kind(&self, resource: &Resource, operation: Operation) -> bool {
        let other_scope = if resource.namespaced { "Cluster" } else { "Namespaced" };
        // `pods/*` takes in `pods` itself, and `pods/status` does not.
        let mut main_resources = self.resources.iter().map(|name| name.strip_suffix("/*").unwrap_or(name));
        self.names_group(&resource.group, operation)
            && self.scope.as_deref() != Some(other_scope)
            && main_resources.any(|name| name == "*" || name == resource.plural)
    }
}

impl Matcher {
    /// In a binding, no resource rules means no restriction.
    pub fn or_any_resource(mut self) -> Self {
        if self.resource_rules.is_empty() {
            let any = || vec!["*".to_owned()];
            let rule = Rule::default();
            self.rules =
                vec![Rule { operations: any(), api_groups: any(), api_versions: any(), resources: any(), ..rule }];
        }
        self
    }

    fn included(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().chain(&self.resource_rules)
    }

    fn applies(&self, rule: &Rule, resource: &Resource, operation: Operation) -> Match {
        if !rule.names_kind(resource, operation) {
            Match::No
        } else if self.match_policy.as_deref() == Some("Exact") {
            lists(&rule.api_versions, &resource.version).into()
        } else if resource.versions.iter().any(|version| lists(&rule.api_versions, version)) {
            Match::Yes
        } else {
            // The API server may still convert to a version that it no longer serves.
            Match::Maybe
        }
    }

    pub fn covers_group(&self, group: &str, operation: Operation) -> bool {
        self.included().any(|rule| rule.names_group(group, operation))
    }

    pub fn covers(&self, resource: &Resource, operation: Operation) -> bool {
        let excludes_all =
            |rule: &Rule| rule.resource_names.is_empty() && self.applies(rule, resource, operation) == Match::Yes;
        self.included().any(|rule| self.applies(rule, resource, operation) != Match::No)
            && !self.exclude_resource_rules.iter().any(excludes_all)
    }

    /// Whether objects reach it in this version, unconverted.
    pub fn names_version_of(&self, resource: &Resource, operation: Operation) -> bool {
        self.included().any(|rule| rule.names_kind(resource, operation) && lists(&rule.api_versions, &resource.version))
    }

    pub fn needs_namespace(&self) -> bool {
        self.namespace_selector.keys().any(|key| key != NAME_LABEL)
    }

    pub fn selects(&self, stored: &Stored, operation: Operation) -> Match {
        let applies = |rule: &Rule| {
            let named = rule.resource_names.is_empty() || rule.resource_names.contains(&stored.metadata.name);
            self.applies(rule, &stored.resource, operation).min(named.into())
        };
        Match::all([
            Match::any(self.included().map(applies)),
            Match::any(self.exclude_resource_rules.iter().map(applies)).not(),
            holds(&self.object_selector, &stored.metadata.labels),
            self.selects_namespace_of(stored),
        ])
    }

    fn selects_namespace_of(&self, stored: &Stored) -> Match {
        let selector = &self.namespace_selector;
        if stored.resource.is("", "namespaces") {
            holds(selector, &stored.metadata.labels)
        } else if !stored.resource.namespaced {
            Match::Yes
        } else if self.needs_namespace() {
            stored.namespace_labels.as_ref().map_or(Match::Maybe, |labels| holds(selector, labels))
        } else {
            selector.matches(|_name_label| Some(&stored.metadata.namespace)).into()
        }
    }
}

fn holds(selector: &LabelSelector, labels: &Labels) -> Match {
    selector.matches(|key| labels.get(key).map(String::as_str)).into()
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use serde_json::{Value, json};

    use super::*;
    use crate::discovery::tests::resource;
    use crate::object::tests::stored;

    fn widget() -> Stored {
        let resource = Resource { versions: vec!["v2".into(), "v1".into()], ..resource("a.dev", "v2", "Widget") };
        stored(resource, &json!({"metadata": {"name": "w", "namespace": "n", "labels": {"a": "b"}}}))
    }

    fn rule(changes: &Value) -> Value {
        let mut rule =
            json!({"operations": ["UPDATE"], "apiGroups": ["a.dev"], "apiVersions": ["v2"], "resources": ["widgets"]});
        rule.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        rule
    }

    fn selects(mut matcher: Value, object: &Stored) -> Match {
        matcher.as_object_mut().unwrap().entry("rules").or_insert(json!([rule(&json!({}))]));
        serde_json::from_value::<Matcher>(matcher).unwrap().selects(object, Operation::Update)
    }

    #[test]
    fn a_rule_must_name_the_update_of_the_main_resource() {
        for (changes, expected) in [
            (json!({}), Match::Yes),
            (json!({"resources": ["*"], "apiGroups": ["*"], "operations": ["*"], "scope": "*"}), Match::Yes),
            (json!({"resources": ["widgets/*"]}), Match::Yes),
            (json!({"resources": ["*/*"]}), Match::Yes),
            (json!({"resources": ["widgets/status", "*/scale"]}), Match::No),
            (json!({"operations": ["CREATE", "DELETE"]}), Match::No),
            (json!({"apiGroups": [""]}), Match::No),
            (json!({"scope": "Cluster"}), Match::No),
            (json!({"resourceNames": ["other"]}), Match::No),
            (json!({"apiVersions": ["v1"]}), Match::Yes),
            (json!({"apiVersions": ["v0"]}), Match::Maybe),
        ] {
            assert_eq!(selects(json!({"rules": [rule(&changes)]}), &widget()), expected, "{changes}");
        }
    }

    #[test]
    fn an_exact_match_policy_leaves_other_versions_out() {
        let matcher = json!({"matchPolicy": "Exact", "rules": [rule(&json!({"apiVersions": ["v1"]}))]});
        assert_eq!(selects(matcher, &widget()), Match::No);
    }

    #[test]
    fn exclusions_and_object_selectors_leave_objects_out() {
        let excluding = |name| json!({"excludeResourceRules": [rule(&json!({"resourceNames": [name]}))]});
        assert_eq!(selects(excluding("w"), &widget()), Match::No);
        assert_eq!(selects(excluding("other"), &widget()), Match::Yes);
        assert_eq!(selects(json!({"objectSelector": {"matchLabels": {"a": "b"}}}), &widget()), Match::Yes);
        assert_eq!(selects(json!({"objectSelector": {"matchLabels": {"a": "c"}}}), &widget()), Match::No);
    }

    #[test]
    fn a_namespace_selector_is_undecided_without_the_labels_unless_it_asks_only_for_the_name() {
        let selecting = |key: &str, value: &str| json!({"namespaceSelector": {"matchLabels": {key: value}}});
        let mut object = widget();
        assert_eq!(selects(selecting(NAME_LABEL, "n"), &object), Match::Yes);
        assert_eq!(selects(selecting(NAME_LABEL, "m"), &object), Match::No);
        assert_eq!(selects(selecting("team", "x"), &object), Match::Maybe);
        object.namespace_labels = Some(Rc::new([("team".into(), "x".into())].into()));
        assert_eq!(selects(selecting("team", "x"), &object), Match::Yes);
        assert_eq!(selects(selecting("team", "y"), &object), Match::No);
    }
}
