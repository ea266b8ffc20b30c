//! What the webhook configurations should say. Every default is spelled out, so that a stored one compares equal.

use std::collections::BTreeSet;

use k8s_openapi::api::admissionregistration::v1::{MatchCondition, MutatingWebhook, RuleWithOperations};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement, OwnerReference};
use lockstep_core::hosting::Route;
use lockstep_core::spec::{self, Enforcement, SelectorOperator, WhileTerminating};
use lockstep_core::{Contract, Operation};

use super::configuration::{Configuration, OWN_CONFIGURATION, Phase, Resource, configuration_name};
use crate::client::managed;
use crate::contracts::Stored;
use crate::endpoint::Endpoint;

const CONTRACT_LABEL: &str = "lockstep.dev/contract";
/// On the dry runs that ask whether a phase's configurations are in force; its value is the phase.
pub const PROBE_LABEL: &str = "lockstep.dev/probe";
pub const CRD_NAME: &str = "fieldcontracts.lockstep.dev";
const NAMESPACE_LABEL: &str = "kubernetes.io/metadata.name";

const LIVE: &str = "oldObject == null || !has(oldObject.metadata.deletionTimestamp)";
const LEAVING: &str = "request.operation == 'DELETE' || has(oldObject.metadata.deletionTimestamp)";
/// A stored contract that does not compile can still be relabelled and lose its finalizers.
const SPEC_CHANGED: &str = "oldObject == null || object.spec != oldObject.spec";

/// Builds configurations for one endpoint and CA bundle.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub endpoint: &'a Endpoint,
    pub bundle: &'a str,
}

impl Shape<'_> {
    /// A contract's configuration for one phase, if it needs one.
    pub fn of_contract(
        self,
        phase: Phase,
        stored: &Stored,
        contract: &Contract,
        resources: &BTreeSet<Resource>,
    ) -> Option<Configuration> {
        let (operations, route) = match phase {
            Phase::Mutating => (contract.mutated_operations(), Route::Mutate(stored.revision())),
            Phase::Validating => (contract.validated_operations(), Route::Validate(stored.revision())),
        };
        let spec = contract.spec();
        let mut namespaces = selector(spec.namespace_selector.as_ref());
        let unguarded = requirement(NAMESPACE_LABEL, "NotIn", &self.endpoint.unguarded_namespaces());
        namespaces.match_expressions.get_or_insert_default().push(unguarded);

        let entry = |infix: &str, policy, wanted: &[Operation], side: MatchCondition| {
            let operations: Vec<_> = operations.iter().filter(|operation| wanted.contains(operation)).collect();
            if operations.is_empty() || resources.is_empty() {
                return None;
            }
            let changed = operations.contains(&&Operation::Update).then(|| contract.change_condition());
            let conditions: Vec<_> = std::iter::once(side)
                .chain(contract.exemption_condition().map(|expression| condition("not-exempt", expression)))
                .chain(changed.map(|expression| condition("changed", expression)))
                .collect();
            let operations: Vec<_> = operations.iter().map(|operation| operation.as_str()).collect();
            Some(MutatingWebhook {
                rules: Some(resources.iter().map(|resource| rule(resource, &operations)).collect()),
                namespace_selector: Some(namespaces.clone()),
                object_selector: Some(selector(spec.object_selector.as_ref())),
                match_conditions: Some(conditions),
                reinvocation_policy: (phase == Phase::Mutating).then(|| "IfNeeded".to_owned()),
                ..self.webhook(&format!("{}.{infix}", stored.name), route, policy)
            })
        };

        // An outage refuses live writes, but never keeps an object from leaving.
        let policy = if spec.enforcement == Enforcement::Deny { "Fail" } else { "Ignore" };
        let live = entry("live", policy, &[Operation::Create, Operation::Update], condition("live", LIVE));
        let while_leaving: &[_] = match spec.while_terminating {
            WhileTerminating::Enforce => &[Operation::Update, Operation::Delete],
            WhileTerminating::Skip => &[Operation::Delete],
        };
        let leaving = entry("leaving", "Ignore", while_leaving, condition("leaving", LEAVING));
        let webhooks: Vec<_> = live.into_iter().chain(leaving).collect();

        let mut metadata = managed(&configuration_name(&stored.name));
        metadata.labels.get_or_insert_default().insert(CONTRACT_LABEL.to_owned(), stored.name.clone());
        metadata.owner_references =
            Some(vec![owner(lockstep_core::API_VERSION, lockstep_core::KIND, &stored.name, &stored.uid)]);
        (!webhooks.is_empty()).then_some(Configuration { metadata, webhooks })
    }

    /// The operator's own configuration: the probe and, when validating, the check of contracts. It goes with the CRD.
    pub fn own(self, phase: Phase, token: &str, crd_uid: &str) -> Configuration {
        let only = |key: &str, value: &str| LabelSelector {
            match_expressions: Some(vec![requirement(key, "In", &[value])]),
            match_labels: None,
        };
        // It fails closed so that the dry run's error says why the webhook was not reached. Nothing else matches it.
        let mut webhooks = vec![MutatingWebhook {
            rules: Some(vec![rule(&Resource::new("coordination.k8s.io", "v1", "leases"), &["CREATE"])]),
            namespace_selector: Some(only(NAMESPACE_LABEL, &self.endpoint.namespace)),
            object_selector: Some(only(PROBE_LABEL, phase.as_str())),
            reinvocation_policy: (phase == Phase::Mutating).then(|| "Never".to_owned()),
            timeout_seconds: Some(3),
            ..self.webhook("probe", Route::Probe(token), "Fail")
        }];
        if phase == Phase::Validating {
            let contracts = Resource::new("lockstep.dev", "v1alpha1", "fieldcontracts");
            webhooks.push(MutatingWebhook {
                rules: Some(vec![rule(&contracts, &["CREATE", "UPDATE"])]),
                match_conditions: Some(vec![condition("changed", SPEC_CHANGED)]),
                ..self.webhook("check-contract", Route::CheckContract, "Ignore")
            });
        }
        let mut metadata = managed(OWN_CONFIGURATION);
        metadata.owner_references =
            Some(vec![owner("apiextensions.k8s.io/v1", "CustomResourceDefinition", CRD_NAME, crd_uid)]);
        Configuration { metadata, webhooks }
    }

    fn webhook(self, name: &str, route: Route<'_>, failure_policy: &str) -> MutatingWebhook {
        MutatingWebhook {
            name: format!("{name}.lockstep.dev"),
            admission_review_versions: vec!["v1".to_owned()],
            client_config: self.endpoint.client_config(route, self.bundle),
            failure_policy: Some(failure_policy.to_owned()),
            match_policy: Some("Equivalent".to_owned()),
            namespace_selector: Some(LabelSelector::default()),
            object_selector: Some(LabelSelector::default()),
            side_effects: "None".to_owned(),
            timeout_seconds: Some(10),
            ..<_>::default()
        }
    }
}

fn rule(resource: &Resource, operations: &[&str]) -> RuleWithOperations {
    RuleWithOperations {
        api_groups: Some(vec![resource.group.clone()]),
        api_versions: Some(vec![resource.version.clone()]),
        resources: Some(vec![resource.plural.clone()]),
        operations: Some(strings(operations)),
        scope: Some("*".to_owned()),
    }
}

fn condition(name: &str, expression: impl Into<String>) -> MatchCondition {
    MatchCondition { name: name.to_owned(), expression: expression.into() }
}

fn owner(api_version: &str, kind: &str, name: &str, uid: &str) -> OwnerReference {
    let [api_version, kind, name, uid] = [api_version, kind, name, uid].map(str::to_owned);
    OwnerReference { api_version, kind, name, uid, controller: Some(true), block_owner_deletion: None }
}

fn selector(selector: Option<&spec::LabelSelector>) -> LabelSelector {
    let spec::LabelSelector { match_labels, match_expressions } = selector.cloned().unwrap_or_default();
    let expressions = match_expressions.iter().map(|term| {
        let operator = match term.operator {
            SelectorOperator::In => "In",
            SelectorOperator::NotIn => "NotIn",
            SelectorOperator::Exists => "Exists",
            SelectorOperator::DoesNotExist => "DoesNotExist",
        };
        requirement(&term.key, operator, &term.values)
    });
    LabelSelector {
        match_labels: (!match_labels.is_empty()).then_some(match_labels),
        match_expressions: (!match_expressions.is_empty()).then(|| expressions.collect()),
    }
}

fn requirement(key: &str, operator: &str, values: &[impl AsRef<str>]) -> LabelSelectorRequirement {
    let values = (!values.is_empty()).then(|| strings(values));
    LabelSelectorRequirement { key: key.to_owned(), operator: operator.to_owned(), values }
}

fn strings(texts: &[impl AsRef<str>]) -> Vec<String> {
    texts.iter().map(|text| text.as_ref().to_owned()).collect()
}
