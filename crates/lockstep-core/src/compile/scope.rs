//! Checks what a contract applies to: its name, targets, selectors and exemptions.

use super::Report;
use crate::limits::MAX_TARGETS;
use crate::spec::{ContractSpec, LabelSelector, SelectorOperator, Target};

/// A contract on these could lock a cluster out, or hand its author the cluster's keys.
const FORBIDDEN_GROUPS: [&str; 8] = [
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "authentication.k8s.io",
    "authorization.k8s.io",
    "certificates.k8s.io",
    "lockstep.dev",
    "rbac.authorization.k8s.io",
];
const FORBIDDEN_KINDS: [(&str, &str); 3] = [("", "Secret"), ("", "Node"), ("coordination.k8s.io", "Lease")];

const NOT_AN_API_VERSION: &str = "must be GROUP/VERSION, such as apps/v1, or v1 for the core group";

pub(super) fn check(name: &str, spec: &ContractSpec, report: &mut Report) {
    if !is_dns_subdomain(name) {
        report.add("metadata.name", "must be a name of lowercase letters, digits, `-` and `.`, as for any object");
    }
    if spec.targets.is_empty() {
        report.add("spec.targets", "needs at least one item, such as {apiVersion: apps/v1, kind: Deployment}");
    }
    for (index, target) in report.limited("spec.targets", &spec.targets, MAX_TARGETS).iter().enumerate() {
        check_target(&format!("spec.targets[{index}]"), target, report);
    }
    if !spec.deletion.is_empty() && spec.targets.iter().any(|target| is_kind(target, ("", "Namespace"))) {
        report.add("spec.deletion", "cannot protect Namespaces: no contract keeps a namespace from being deleted");
    }
    for (key, selector) in [("namespaceSelector", &spec.namespace_selector), ("objectSelector", &spec.object_selector)]
    {
        if let Some(selector) = selector {
            check_selector(&format!("spec.{key}"), selector, report);
        }
    }
    for (index, api_version) in spec.exempt.api_versions.iter().enumerate() {
        if !is_api_version(api_version) {
            report.add(format!("spec.exempt.apiVersions[{index}]"), NOT_AN_API_VERSION);
        }
    }
}

fn is_kind(target: &Target, (group, kind): (&str, &str)) -> bool {
    target.group() == group && target.kind.eq_ignore_ascii_case(kind)
}

fn check_target(place: &str, target: &Target, report: &mut Report) {
    if !is_api_version(&target.api_version) {
        report.add(format!("{place}.apiVersion"), NOT_AN_API_VERSION);
    }
    if !is_word(&target.kind, |c| c == '-') {
        report.add(format!("{place}.kind"), "must be one kind, such as Deployment");
    }
    if FORBIDDEN_GROUPS.contains(&target.group()) || FORBIDDEN_KINDS.into_iter().any(|kind| is_kind(target, kind)) {
        let Target { api_version, kind } = target;
        report.add(
            place,
            format!("{kind} in {api_version} is a forbidden target: the cluster's security or health rests on it"),
        );
    }
}

/// The API server would refuse a webhook configuration that had one of these faults.
fn check_selector(place: &str, selector: &LabelSelector, report: &mut Report) {
    let is_label_word = |text: &str| is_word(text, |c| "-_.".contains(c));
    let check_label = |report: &mut Report, place: &str, key: &str, values: &[String]| {
        let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
        if !is_label_word(name) || !prefix.is_none_or(is_dns_subdomain) {
            report.add(place, format!("{key:?} is not a label key"));
        }
        for value in values.iter().filter(|value| !value.is_empty() && !is_label_word(value)) {
            report.add(place, format!("{value:?} is not a label value"));
        }
    };
    for (key, value) in &selector.match_labels {
        check_label(report, &format!("{place}.matchLabels"), key, std::slice::from_ref(value));
    }
    for (index, requirement) in selector.match_expressions.iter().enumerate() {
        let place = format!("{place}.matchExpressions[{index}]");
        check_label(report, &place, &requirement.key, &requirement.values);
        if matches!(requirement.operator, SelectorOperator::In | SelectorOperator::NotIn)
            == requirement.values.is_empty()
        {
            report.add(place, "`In` and `NotIn` need values; `Exists` and `DoesNotExist` take none");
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
