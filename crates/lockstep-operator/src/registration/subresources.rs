//! The webhooks that a contract's `subresources` ask for.

use std::collections::BTreeSet;

use lockstep_core::kinds::is_built_in;
use lockstep_core::kinds::subresources::{BINDING_RESOURCES, PartialWrite};
use lockstep_core::spec::Subresource;
use lockstep_core::{Contract, Operation, scale_condition};

use super::configuration::Resource;
use crate::parents::ParentKinds;

/// The operator's record writes. A field manager proves nothing, but whoever has this right could remove the webhook.
const NOT_A_RECORD: &str = "request.options.?fieldManager.orValue('') != 'lockstep' || \
     !authorizer.group('admissionregistration.k8s.io').resource('validatingwebhookconfigurations').check('delete').allowed()";

/// The writes through one subresource that a validator is called for.
pub struct SubresourceCalls<'a> {
    pub subresource: &'static str,
    pub operation: Operation,
    /// Whether the API server sends the object itself, and so can match its labels and tell if it is terminating.
    pub sends_parent: bool,
    /// Each resource, with the names by which a rule matches these writes.
    pub rules: Vec<(&'a Resource, Vec<String>)>,
    pub conditions: Vec<(&'static str, String)>,
}

/// Each resource comes with the names of the subresources that it has.
pub fn calls<'a>(
    contract: &Contract,
    resources: &[(&'a Resource, &BTreeSet<String>)],
    parents: &ParentKinds,
) -> Vec<SubresourceCalls<'a>> {
    let through = |subresource: &'static str| {
        let having = resources.iter().filter(|(_, names)| names.contains(subresource));
        let rules = having.map(|(resource, _)| (*resource, vec![format!("{}/{subresource}", resource.plural)]));
        let (rules, conditions) = (rules.collect(), Vec::new());
        SubresourceCalls { subresource, operation: Operation::Update, sends_parent: false, rules, conditions }
    };
    let lists = |subresource| contract.spec().subresources.contains(&subresource);
    let mut all = Vec::new();
    if lists(Subresource::Scale) {
        let mut scale = through(PartialWrite::Scale.subresource());
        // A kind whose path is not known yet is guarded.
        scale.rules.retain(|(Resource { group, version, plural }, _)| {
            let path = parents.replicas_path(group, version, plural);
            path.is_none_or(|keys| contract.compares_on_update(&keys.iter().map(String::as_str).collect::<Vec<_>>()))
        });
        let is_custom = scale.rules.iter().any(|(resource, _)| !is_built_in(&resource.group));
        all.push(SubresourceCalls { conditions: vec![("changed", scale_condition(is_custom))], ..scale });
    }
    if lists(Subresource::Status) {
        let conditions = vec![("changed", contract.status_condition()), ("not-a-record", NOT_A_RECORD.to_owned())];
        all.push(SubresourceCalls { sends_parent: true, conditions, ..through("status") });
        if let Some(condition) = contract.binding_condition() {
            let mut binding = through(PartialWrite::Binding.subresource());
            binding.rules.iter_mut().for_each(|(_, names)| *names = BINDING_RESOURCES.map(str::to_owned).into());
            all.push(SubresourceCalls {
                operation: Operation::Create,
                conditions: vec![("changed", condition)],
                ..binding
            });
        }
    }
    all.retain(|calls| !calls.rules.is_empty());
    all
}
