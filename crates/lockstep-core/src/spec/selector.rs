//! Label selectors, with the meaning that Kubernetes gives them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::names::{is_dns_subdomain, is_word};

/// Selects by labels. All of its terms must hold; an empty selector selects everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LabelSelector {
    /// Labels that must have exactly these values.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub match_labels: BTreeMap<String, String>,
    /// Further requirements on labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub match_expressions: Vec<SelectorRequirement>,
}

/// A requirement on one label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SelectorRequirement {
    /// The label's key.
    pub key: String,
    /// `In`, `NotIn`, `Exists` or `DoesNotExist`.
    pub operator: SelectorOperator,
    /// At least one value for `In` and `NotIn`; none for the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

/// How a label is tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "a variant's doc comment would split the enum in the CRD schema")]
pub enum SelectorOperator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl LabelSelector {
    /// Whether the selector holds, given a way to look up a label's value.
    pub fn matches<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.keys().all(|key| self.allows(key, label(key)))
    }

    /// Whether no set of labels matches both selectors.
    pub(crate) fn excludes(&self, other: &Self) -> bool {
        self.keys().any(|key| {
            let listed = [self, other].into_iter().flat_map(|selector| {
                let required = selector.match_expressions.iter().flat_map(|requirement| &requirement.values);
                selector.match_labels.values().chain(required).map(|value| Some(value.as_str()))
            });
            // No label has a space in its value, so that one stands for all that are not listed.
            !listed.chain([None, Some(" ")]).any(|value| self.allows(key, value) && other.allows(key, value))
        })
    }

    /// Whether the terms about one label hold.
    fn allows(&self, key: &str, found: Option<&str>) -> bool {
        self.match_labels.get(key).is_none_or(|value| found == Some(value))
            && self.match_expressions.iter().filter(|requirement| requirement.key == key).all(|requirement| {
                let listed = found.is_some_and(|found| requirement.values.iter().any(|value| value == found));
                match requirement.operator {
                    SelectorOperator::In => listed,
                    SelectorOperator::NotIn => !listed,
                    SelectorOperator::Exists => found.is_some(),
                    SelectorOperator::DoesNotExist => found.is_none(),
                }
            })
    }

    /// What the API server would refuse in it, each with its place.
    pub(crate) fn faults(&self) -> Vec<(String, String)> {
        let mut faults = Vec::new();
        let is_label_word = |text: &str| is_word(text, |c| "-_.".contains(c));
        let check_label = |faults: &mut Vec<_>, place: &str, key: &str, values: &[String]| {
            let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
            if !is_label_word(name) || !prefix.is_none_or(is_dns_subdomain) {
                faults.push((place.to_owned(), format!("{key:?} is not a label key")));
            }
            for value in values.iter().filter(|value| !value.is_empty() && !is_label_word(value)) {
                faults.push((place.to_owned(), format!("{value:?} is not a label value")));
            }
        };
        for (key, value) in &self.match_labels {
            check_label(&mut faults, "matchLabels", key, std::slice::from_ref(value));
        }
        for (index, SelectorRequirement { key, operator, values }) in self.match_expressions.iter().enumerate() {
            let place = format!("matchExpressions[{index}]");
            check_label(&mut faults, &place, key, values);
            if matches!(operator, SelectorOperator::In | SelectorOperator::NotIn) == values.is_empty() {
                faults.push((place, "`In` and `NotIn` need values; `Exists` and `DoesNotExist` take none".to_owned()));
            }
        }
        faults
    }

    /// Its keys and values.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        let listed = self.match_expressions.iter().flat_map(|requirement| &requirement.values);
        self.keys().chain(self.match_labels.values().chain(listed).map(String::as_str))
    }

    /// The label keys that the selector looks at.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let required = self.match_expressions.iter().map(|requirement| &requirement.key);
        self.match_labels.keys().chain(required).map(String::as_str)
    }
}
