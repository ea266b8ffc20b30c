//! Checks what a contract applies to: its name, targets, selectors and exemptions.

use super::faults::FaultList;
use crate::analysis::conditions::exemption::not_exempt;
use crate::base::limits::{MAX_EXEMPTION_CHARS, MAX_TARGETS};
use crate::kinds;
use crate::spec::{ContractSpec, Enforcement, LabelSelector, SelectorOperator, Target};

const MAX_NAME_BYTES: usize = 63;

const NOT_AN_API_VERSION: &str = "must be GROUP/VERSION, such as apps/v1, or v1 for the core group";

pub(super) fn check(name: &str, spec: &ContractSpec, faults: &mut FaultList) {
    if !is_dns_subdomain(name) {
        faults.add("metadata.name", "must be a name of lowercase letters, digits, `-` and `.`, as for any object");
    } else if name.len() > MAX_NAME_BYTES {
        faults.add("metadata.name", format!("may have at most {MAX_NAME_BYTES} characters, as it becomes a label"));
    }
    if spec.targets.is_empty() {
        faults.add("spec.targets", "needs at least one item, such as {apiVersion: apps/v1, kind: Deployment}");
    }
    for (index, target) in faults.limited("spec.targets", &spec.targets, MAX_TARGETS).iter().enumerate() {
        check_target(&format!("spec.targets[{index}]"), target, faults);
    }
    if !spec.deletion.is_empty() && spec.targets.iter().any(|target| kinds::is_namespace(target.group(), &target.kind))
    {
        faults.add("spec.deletion", "cannot protect Namespaces: no contract keeps a namespace from being deleted");
    }
    if spec.timeout_seconds.is_some_and(|seconds| !(1..=30).contains(&seconds)) {
        faults.add("spec.timeoutSeconds", "must be a whole number from 1 to 30");
    }
    for (key, selector) in [("namespaceSelector", &spec.namespace_selector), ("objectSelector", &spec.object_selector)]
    {
        if let Some(selector) = selector {
            check_selector(&format!("spec.{key}"), selector, faults);
        }
    }
    for (index, api_version) in spec.exempt.api_versions.iter().enumerate() {
        if !is_api_version(api_version) {
            faults.add(format!("spec.exempt.apiVersions[{index}]"), NOT_AN_API_VERSION);
        }
    }
    let length = not_exempt(&spec.exempt).map_or(0, |condition| condition.chars().count());
    if length > MAX_EXEMPTION_CHARS && spec.enforcement != Enforcement::Audit {
        let limit = format!("the API server takes {MAX_EXEMPTION_CHARS}; exempt a group in place of its users");
        faults.add("spec.exempt", format!("needs a match condition of {length} characters, and {limit}"));
    }
}

fn check_target(place: &str, target: &Target, faults: &mut FaultList) {
    if !is_api_version(&target.api_version) {
        faults.add(format!("{place}.apiVersion"), NOT_AN_API_VERSION);
    }
    if !is_word(&target.kind, |c| c == '-') {
        faults.add(format!("{place}.kind"), "must be one kind, such as Deployment");
    }
    if kinds::is_forbidden(target.group(), &target.kind) {
        let Target { api_version, kind } = target;
        faults.add(
            place,
            format!("{kind} in {api_version} is a forbidden target: the cluster's security or health rests on it"),
        );
    }
}

/// The API server would refuse a webhook configuration that had one of these faults.
fn check_selector(place: &str, selector: &LabelSelector, faults: &mut FaultList) {
    let is_label_word = |text: &str| is_word(text, |c| "-_.".contains(c));
    let check_label = |faults: &mut FaultList, place: &str, key: &str, values: &[String]| {
        let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
        if !is_label_word(name) || !prefix.is_none_or(is_dns_subdomain) {
            faults.add(place, format!("{key:?} is not a label key"));
        }
        for value in values.iter().filter(|value| !value.is_empty() && !is_label_word(value)) {
            faults.add(place, format!("{value:?} is not a label value"));
        }
    };
    for (key, value) in &selector.match_labels {
        check_label(faults, &format!("{place}.matchLabels"), key, std::slice::from_ref(value));
    }
    for (index, requirement) in selector.match_expressions.iter().enumerate() {
        let place = format!("{place}.matchExpressions[{index}]");
        check_label(faults, &place, &requirement.key, &requirement.values);
        if matches!(requirement.operator, SelectorOperator::In | SelectorOperator::NotIn)
            == requirement.values.is_empty()
        {
            faults.add(place, "`In` and `NotIn` need values; `Exists` and `DoesNotExist` take none");
        }
    }
}

/// Up to 63 letters, digits and `inner` characters, with none of the last at either end.
fn is_word(text: &str, inner: fn(char) -> bool) -> bool {
    (1..=63).contains(&text.len())
        && text.trim_matches(inner) == text
        && text.chars().all(|c| c.is_ascii_alphanumeric() || inner(c))
}

fn is_dns_subdomain(text: &str) -> bool {
    let is_part = |part: &str| {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        part.starts_with(is_plain) && part.ends_with(is_plain) && part.chars().all(|c| is_plain(c) || c == '-')
    };
    text.len() <= 253 && text.split('.').all(is_part)
}

fn is_api_version(text: &str) -> bool {
    match text.split_once('/') {
        Some((group, version)) => is_dns_subdomain(group) && is_dns_subdomain(version) && !version.contains('.'),
        None => text.starts_with('v') && is_dns_subdomain(text) && !text.contains('.'),
    }
}
