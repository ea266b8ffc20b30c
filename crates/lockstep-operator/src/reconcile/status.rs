//! Writes a contract's status, and an Event for each condition that changes.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::api::PostParams;
use kube::runtime::events::{Event, EventType};
use lockstep_core::{API_VERSION, KIND};
use serde_json::json;

use super::conditions::StatusDraft;
use crate::client::{ApiError, call};
use crate::condition::ConditionDraft;
use crate::context::Context;
use crate::contracts::{self, Stored};
use crate::events::Events;
use crate::resource::ContractStatus;

/// The API's limit for a condition's message.
const MESSAGE_BYTES: usize = 32_768;

pub fn status_of(stored: &Stored, draft: StatusDraft) -> ContractStatus {
    let condition = |draft: ConditionDraft| {
        let status = draft.status();
        let unchanged = stored.condition(draft.type_).filter(|before| before.status == status);
        Condition {
            type_: draft.type_.to_owned(),
            status: status.to_owned(),
            reason: draft.reason.to_owned(),
            message: draft.message[..draft.message.floor_char_boundary(MESSAGE_BYTES)].to_owned(),
            observed_generation: Some(stored.generation),
            last_transition_time: unchanged.map_or_else(|| Time(Timestamp::now()), |c| c.last_transition_time.clone()),
        }
    };
    let StatusDraft { conditions, enforced_generation, report } = draft;
    ContractStatus {
        observed_generation: Some(stored.generation),
        enforced_generation,
        conditions: conditions.into_iter().map(condition).collect(),
        target_kinds: stored.target_kinds.clone(),
        objects: report.as_ref().map(|report| report.objects),
        violating: report.as_ref().map(|report| report.violating),
        total_violations: report.as_ref().map(|report| report.total_violations),
        violations: report.map(|report| report.violations).unwrap_or_default(),
    }
}

pub async fn write(
    context: &Context,
    events: &Events,
    stored: &Stored,
    status: &ContractStatus,
) -> Result<(), ApiError> {
    let mut metadata = json!(stored.metadata);
    (metadata["name"], metadata["resourceVersion"]) = (json!(stored.name), json!(stored.version));
    let body = json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": metadata, "status": status});
    let params = PostParams { dry_run: false, field_manager: Some("lockstep".to_owned()) };
    call(contracts::api(&context.client).replace_subresource("status", &stored.name, &params, &body)).await?;

    for condition in status.conditions.iter().filter(|condition| is_news(stored, condition)) {
        let Condition { type_, status, reason, message, .. } = condition;
        tracing::info!(
            contract = stored.name,
            condition = type_,
            status,
            reason,
            detail = message,
            "condition changed"
        );
        let event = Event {
            type_: if status == "True" { EventType::Normal } else { EventType::Warning },
            reason: reason.clone(),
            note: Some(message.clone()),
            action: format!("Set{type_}"),
            secondary: None,
        };
        events.publish(&stored.name, &stored.uid, event).await;
    }
    Ok(())
}

/// That all is well besides `Ready` is news only if it was not so before.
fn is_news(stored: &Stored, condition: &Condition) -> bool {
    match stored.condition(&condition.type_) {
        Some(before) => before.status != condition.status || before.reason != condition.reason,
        None => condition.type_ == "Ready" || condition.status == "False",
    }
}
