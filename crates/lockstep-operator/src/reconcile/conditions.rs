//! What a contract's status should say.

use std::sync::Arc;

use lockstep_core::Contract;
use lockstep_core::spec::Enforcement;

use super::targets::Resolved;
use crate::condition::ConditionDraft;
use crate::contracts::Loaded;
use crate::discovery::Served;
use crate::objects::{Access, Kinds, ObjectReport, Trouble};

const GRANT: &str = "Put this rule in a ClusterRole with the label lockstep.dev/aggregate-to-operator=true";

#[derive(Debug)]
pub struct StatusDraft {
    pub conditions: Vec<ConditionDraft>,
    /// `None` if no target can be read.
    pub report: Option<ObjectReport>,
}

/// How far a contract's webhook configurations have come.
pub enum Registration {
    InForce,
    /// Written a moment ago.
    Pending,
    Failed(String),
    Unreachable(String),
}

fn ready(holds: bool, reason: &'static str, message: String) -> ConditionDraft {
    ConditionDraft { type_: "Ready", holds, reason, message }
}

pub fn invalid(faults: &str) -> StatusDraft {
    StatusDraft { conditions: vec![ready(false, "InvalidContract", faults.to_owned())], report: None }
}

/// `None` while something is about to be known, so that no passing state is ever written.
pub fn draft(
    loaded: &Arc<Loaded>,
    targets: &[Resolved<'_>],
    kinds: &Kinds,
    registration: Registration,
) -> Option<StatusDraft> {
    let mut report = None;
    let mut problems = Vec::new();
    let mut readable = Vec::new();
    for kind in targets {
        let name = format!("{} {}", kind.target.api_version, kind.target.kind);
        match (kind.access(kinds), kind.served.first()) {
            (Access::Granted, Some(served)) => {
                kinds.get(served)?.add_to(report.get_or_insert_default(), loaded).then_some(())?;
                readable.push(served);
            }
            (Access::Forbidden, Some(served)) => {
                let rule = rule(served, "", "list, watch");
                problems.push(("Forbidden", format!("The operator may not list and watch {name}. {GRANT}: {rule}")));
            }
            (Access::NotFound, _) => {
                problems.push(("TargetNotFound", format!("{name} is not served. It is picked up when it appears.")));
            }
            (Access::Unavailable(why), _) => {
                problems.push(("TargetUnavailable", format!("{name} cannot be listed: {why}.")));
            }
            _ => return None,
        }
    }

    let auditing = loaded.contract.spec().enforcement == Enforcement::Audit;
    match registration {
        Registration::Failed(why) => problems.insert(0, ("RegistrationFailed", why)),
        _ if auditing || readable.is_empty() => {}
        Registration::Unreachable(why) => problems.insert(0, ("WebhookUnreachable", why)),
        Registration::Pending => return None,
        Registration::InForce if problems.is_empty() => {}
        Registration::InForce => problems.push(("InForce", "The other targets are guarded.".to_owned())),
    }
    let ready = match problems.first() {
        Some((reason, _)) => {
            ready(false, reason, problems.iter().map(|(_, message)| message.as_str()).collect::<Vec<_>>().join("\n"))
        }
        None if auditing => ready(true, "Auditing", "Stored objects are reported. No write is judged.".to_owned()),
        None => ready(true, "InForce", "The webhooks are in force.".to_owned()),
    };
    let records = !auditing && !readable.is_empty() && writes_records(&loaded.contract);
    let conditions = std::iter::once(ready).chain(records.then(|| recording(loaded, &readable, kinds))).collect();
    Some(StatusDraft { conditions, report })
}

fn writes_records(contract: &Contract) -> bool {
    contract.spec().fields.iter().filter_map(|field| field.record.as_ref()).any(|record| !record.read_only)
}

fn recording(loaded: &Arc<Loaded>, readable: &[&Served], kinds: &Kinds) -> ConditionDraft {
    let problem = readable.iter().find_map(|served| {
        let kind = &served.resource.kind;
        if !served.has_status {
            return Some((
                "NoStatusSubresource",
                format!("{kind} has no status subresource to write records through."),
            ));
        }
        let (trouble, object) = kinds.get(served)?.trouble(loaded)?;
        Some(match trouble {
            Trouble::Forbidden => {
                let rule = rule(served, "/status", "patch");
                ("Forbidden", format!("The operator may not write the status of {kind}. {GRANT}: {rule}"))
            }
            Trouble::Pruned => (
                "RecordPruned",
                format!("The API server dropped the record of {kind} {object}. Add record.path to the kind's schema."),
            ),
            Trouble::Rejected(why) => ("RecordRejected", format!("The record of {kind} {object} was refused: {why}.")),
            Trouble::Reverted => (
                "RecordReverted",
                format!(
                    "Something keeps reverting the record of {kind} {object}, so it is written ever more rarely. \
                     If the kind's own controller owns that field, set record.readOnly."
                ),
            ),
        })
    });
    let holds = problem.is_none();
    let (reason, message) =
        problem.unwrap_or_else(|| ("Recording", "Records are written as they are needed.".to_owned()));
    ConditionDraft { type_: "Recording", holds, reason, message }
}

fn rule(served: &Served, subresource: &str, verbs: &str) -> String {
    let api = &served.resource;
    format!(r#"{{apiGroups: ["{}"], resources: ["{}{subresource}"], verbs: [{verbs}]}}"#, api.group, api.plural)
}
