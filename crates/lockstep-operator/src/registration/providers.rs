//! The terms that a cluster's provider adds to every webhook's `namespaceSelector`, and would add again if they went.
//!
//! They are known by what they say. Any other term is an edit, or whoever added one could take a namespace out of a contract.

use std::collections::BTreeSet;

use k8s_openapi::api::admissionregistration::v1::MutatingWebhook;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement as Term};
use lockstep_core::hosting::{Revision, Route};
use serde::Deserialize;

use super::configuration::Configuration;
use super::kept::kept_spec;
use super::selectors::NAMESPACE_LABEL;

/// AKS leaves out the namespaces that have these labels.
const LABEL: &str = "control-plane";
const LABEL_PREFIX: &str = "kubernetes.azure.com/";
/// GKE Autopilot leaves out its own namespaces by name, and has more of them with each release.
const NAMESPACE_PREFIXES: [&str; 4] = ["kube-", "gke-", "gmp-", "aks-"];

fn is_providers(term: &Term) -> bool {
    let is_system = |name: &String| NAMESPACE_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    match (term.key.as_str(), term.operator.as_str()) {
        (NAMESPACE_LABEL, "NotIn") => term.values.iter().flatten().all(is_system),
        (key, "NotIn" | "DoesNotExist") => key == LABEL || key.starts_with(LABEL_PREFIX),
        _ => false,
    }
}

fn terms(hook: &MutatingWebhook) -> &[Term] {
    hook.namespace_selector.as_ref().and_then(|selector| selector.match_expressions.as_deref()).unwrap_or_default()
}

/// The terms that the contract itself had in the generations that a configuration names.
fn authored(configuration: &Configuration) -> Vec<Term> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Spec {
        namespace_selector: LabelSelector,
    }
    let Some(revision) = configuration.route().and_then(Route::revision) else {
        return Vec::new();
    };
    let of = |generation| {
        let spec: Spec = serde_json::from_str(kept_spec(configuration, Revision { generation, ..revision })?).ok()?;
        spec.namespace_selector.match_expressions
    };
    configuration.generations(revision.uid).into_iter().filter_map(of).flatten().collect()
}

/// Adds to each desired webhook what a provider has added to the stored one.
pub fn carry_over(stored: &Configuration, desired: &mut Configuration) {
    // A term that an edit takes out of the contract must go, whatever it looks like.
    let authored = if stored.route() == desired.route() { Vec::new() } else { authored(stored) };
    for hook in &mut desired.webhooks {
        let Some(found) = stored.webhooks.iter().find(|found| found.name == hook.name).map(terms) else { continue };
        let own = terms(hook);
        let stays = |term: &&Term| own.contains(term) || (is_providers(term) && !authored.contains(term));
        // In the stored order, so that the two compare equal wherever the provider put its terms.
        let missing = own.iter().filter(|term| !found.contains(term));
        let merged: Vec<_> = found.iter().filter(stays).chain(missing).cloned().collect();
        hook.namespace_selector.get_or_insert_default().match_expressions = (!merged.is_empty()).then_some(merged);
    }
}

/// The provider's terms in a configuration, as `kubectl --selector` takes them.
pub fn provider_terms(configuration: &Configuration) -> BTreeSet<String> {
    let found: Vec<_> = configuration.webhooks.iter().flat_map(terms).filter(|term| is_providers(term)).collect();
    let authored = if found.is_empty() { Vec::new() } else { authored(configuration) };
    let spelled = |term: &Term| match &term.values {
        Some(values) => format!("{} notin ({})", term.key, values.join(",")),
        None => format!("!{}", term.key),
    };
    found.into_iter().filter(|term| !authored.contains(term)).map(spelled).collect()
}
