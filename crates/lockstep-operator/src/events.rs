//! Publishes Events on contracts.

use k8s_openapi::api::core::v1::ObjectReference;
use kube::runtime::events::{Event, Recorder, Reporter};
use lockstep_core::{API_VERSION, KIND};

use crate::client::call;
use crate::context::Context;

/// The API's limit for an Event's note.
const NOTE_BYTES: usize = 1024;

pub struct Events(Recorder);

impl Events {
    pub fn new(context: &Context) -> Self {
        let reporter =
            Reporter { controller: "lockstep.dev/operator".into(), instance: Some(context.identity.clone()) };
        Self(Recorder::new(context.client.clone(), reporter))
    }

    /// Cuts the note to fit. A failure is only logged.
    pub async fn publish(&self, contract: &str, uid: &str, mut event: Event) {
        if let Some(note) = &mut event.note {
            note.truncate(note.floor_char_boundary(NOTE_BYTES));
        }
        let reference = ObjectReference {
            api_version: Some(API_VERSION.to_owned()),
            kind: Some(KIND.to_owned()),
            name: Some(contract.to_owned()),
            uid: Some(uid.to_owned()),
            ..<_>::default()
        };
        if let Err(error) = call(self.0.publish(&event, &reference)).await {
            tracing::warn!(contract, "cannot publish an Event: {error}");
        }
    }
}
