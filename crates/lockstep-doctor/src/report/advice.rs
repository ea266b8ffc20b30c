//! What to try next.

use super::diagnosis::Diagnosis;
use super::{Cause, Culprit, CulpritKind, FindingType};

pub fn advice(diagnosis: &Diagnosis) -> Vec<String> {
    let Diagnosis { r#type, cause, culprit, mutators, message, .. } = diagnosis;
    let mut steps = vec![match (r#type, cause) {
        (FindingType::WebhookUnreachable, _) => {
            "Check the webhook's pods, Service and certificate. If its operator was uninstalled, delete the \
             configuration that it left behind."
        }
        (FindingType::StuckTerminating, Cause::Webhook | Cause::Policy) => {
            "Correct what the message names in the same request that removes the finalizers, or make the rule skip \
             objects that have a deletionTimestamp. If it admits only their controller, check again with --as."
        }
        (FindingType::StuckOrphan, Cause::Webhook | Cause::Policy) => {
            "Their owners are gone or waiting for them, and the garbage collector cannot delete them. To let them go, \
             change what the message names and delete them. To keep them, remove their ownerReferences. To let all \
             such objects go, exempt system:serviceaccount:kube-system:generic-garbage-collector from the rule, and \
             check again with --as."
        }
        (_, Cause::Webhook) => {
            "Correct what the message names. If that is refused too, upgrade the webhook, or leave these objects out \
             of it while you repair them."
        }
        (_, Cause::Policy) => {
            "Correct what the message names, or make the policy accept a value that equals the one in oldObject."
        }
        (_, Cause::MatchCondition) => "Guard the fields that the webhook's matchConditions read with has() or .?.",
        (_, Cause::Mutation) if message.is_some() => "A mutator's patch does not fit these objects: fix or upgrade it.",
        (FindingType::StuckTerminating, Cause::Mutation) => {
            "A mutator puts the finalizers back: make it skip objects that have a deletionTimestamp."
        }
        (_, Cause::Mutation) => {
            "The next write of any kind will change these paths. Make sure that the new values are wanted and that \
             nothing freezes them; a default belongs on CREATE only."
        }
        (_, Cause::Validation | Cause::BuiltInAdmission) if mutators.is_empty() => {
            "Correct what the message names, or relax the schema, quota or setting that refuses it."
        }
        (_, Cause::Validation | Cause::BuiltInAdmission) => "Correct what the message names.",
        (_, Cause::NamespaceMissing) => "Create the namespace again. Its objects can then be updated and deleted.",
        (_, Cause::Permission) => {
            "Check again as a user who may list, update and delete these: a dry run needs the verb."
        }
        (_, Cause::DryRunRefused) => "Only a real update can tell. The webhook should judge a dry run like any other.",
        (_, Cause::Conflict) => "Something keeps changing these objects. Check again when it has settled.",
        (_, Cause::Throttled) => "Check again with a lower --rate or --concurrency.",
        (_, Cause::Timeout) => "These may be behind the webhook that hangs. Check again when it answers.",
        (_, Cause::Unavailable) => "Check again when the API answers. `kubectl get apiservices` shows its groups.",
    }];
    let refused = matches!(cause, Cause::Webhook | Cause::Policy | Cause::Validation | Cause::BuiltInAdmission);
    if refused && !mutators.is_empty() {
        steps.push("If the refused value is not in the stored objects, fix the mutator that adds it.");
    }
    let command = culprit.as_ref().map(|culprit| format!("kubectl get {} -o yaml", definition(culprit)));
    steps.into_iter().map(str::to_owned).chain(command).collect()
}

fn definition(Culprit { kind, name, configuration, .. }: &Culprit) -> String {
    match (kind, configuration) {
        (CulpritKind::MutatingWebhook, Some(name)) => format!("mutatingwebhookconfiguration/{name}"),
        (CulpritKind::ValidatingWebhook, Some(name)) => format!("validatingwebhookconfiguration/{name}"),
        (CulpritKind::MutatingAdmissionPolicy, _) => format!("mutatingadmissionpolicy/{name}"),
        (CulpritKind::ValidatingAdmissionPolicy, _) => format!("validatingadmissionpolicy/{name}"),
        _ => "mutatingwebhookconfigurations,validatingwebhookconfigurations".to_owned(),
    }
}
