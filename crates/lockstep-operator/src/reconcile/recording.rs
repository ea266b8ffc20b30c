//! The `Recording` condition.

use std::sync::Arc;

use lockstep_core::Contract;
use lockstep_core::spec::Enforcement;

use crate::cautions;
use crate::condition::ConditionDraft;
use crate::contracts::Loaded;
use crate::discovery::Served;
use crate::objects::{Kinds, Trouble};

const NO_STATUS: &str = "NoStatusSubresource";

/// The reason and the message, if `recording` means that a `Recorded` field is not in force at all.
pub fn refusal(recording: &ConditionDraft) -> Option<(&'static str, String)> {
    (recording.reason == NO_STATUS).then(|| (NO_STATUS, recording.message.clone()))
}

fn writes_records(contract: &Contract) -> bool {
    contract.spec().fields.iter().filter_map(|field| field.record.as_ref()).any(|record| !record.read_only)
}

/// `None` for a contract that has nothing to say of records. `readable` are those of `served` that are being watched.
pub fn condition(
    loaded: &Arc<Loaded>,
    served: &[&Served],
    readable: &[&Served],
    kinds: &Kinds,
) -> Option<ConditionDraft> {
    let contract = &loaded.contract;
    let draft = |holds, reason, message| Some(ConditionDraft { type_: "Recording", holds, reason, message });
    if contract.spec().enforcement == Enforcement::Audit {
        return None;
    }
    let mut open: Vec<_> = served.iter().filter_map(|served| cautions::open_record(contract, served)).collect();
    open.dedup();
    if !open.is_empty() {
        return draft(false, NO_STATUS, open.join("\n"));
    }
    if readable.is_empty() || !writes_records(contract) {
        return None;
    }
    let problem = readable.iter().find_map(|served| {
        let kind = &served.resource.kind;
        let (trouble, object) = kinds.get(served)?.trouble(loaded)?;
        Some(match trouble {
            Trouble::Forbidden => {
                let grant = served.grant("/status", "patch");
                ("Forbidden", format!("The operator may not write the status of {kind}. {grant}"))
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
    match problem {
        Some((reason, message)) => draft(false, reason, message),
        None => draft(true, "Recording", "Records are written as they are needed.".to_owned()),
    }
}
