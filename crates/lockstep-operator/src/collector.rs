//! Makes it known that a deletion rule refuses the garbage collector, which would otherwise try for ever, unseen.
//!
//! The replica that refused tells of it. The collector tries again at least every 17 minutes and an Event lasts an hour,
//! so the Events stay for as long as the object does.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use k8s_openapi::api::core::v1::ObjectReference;
use kube::runtime::events::{Event, EventType};
use lockstep_core::hosting::RefusedCollection;
use tokio::sync::{Mutex, mpsc};
use tokio::time::Instant;

use crate::context::Context;
use crate::events::Events;

const BACKLOG: usize = 1024;
/// An object gets one Event in this time, and a contract no more than [`EVENTS_PER_CONTRACT`].
const QUIET_FOR: Duration = Duration::from_mins(10);
const EVENTS_PER_CONTRACT: usize = 20;

/// The refusals that are still to be made known.
pub struct CollectorRefusals {
    pub sender: mpsc::Sender<RefusedCollection>,
    receiver: Mutex<mpsc::Receiver<RefusedCollection>>,
}

impl CollectorRefusals {
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        Self { sender, receiver: Mutex::new(receiver) }
    }

    /// Counts each refusal, and publishes Events on its contract.
    pub async fn announce(&self, context: &Context) -> Infallible {
        let events = Events::new(context);
        let mut announced = Announced::default();
        let mut receiver = self.receiver.lock().await;
        while let Some(refusal) = receiver.recv().await {
            // Counting must not bring back the series of a contract that is gone.
            let uid = context.contracts.borrow().as_ref().and_then(|all| Some(all.get(&refusal.contract)?.uid.clone()));
            let Some(uid) = uid else { continue };
            context.metrics.collector_refused(&refusal.contract);
            if announced.admit(&refusal, Instant::now()) {
                events.publish(&refusal.contract, &uid, event(&refusal)).await;
            }
        }
        std::future::pending().await
    }
}

fn event(refusal: &RefusedCollection) -> Event {
    let RefusedCollection { rule, kind, namespace, name, user, .. } = refusal;
    let object = if namespace.is_empty() { name.clone() } else { format!("{namespace}/{name}") };
    let note = format!(
        "The deletion rule {rule} keeps the garbage collector from deleting {kind} {object}. To let it go, change the \
         object so that the rule no longer holds, or add {user} to spec.exempt.users. To keep it, remove its \
         ownerReferences."
    );
    let related = ObjectReference {
        kind: Some(kind.clone()),
        namespace: (!namespace.is_empty()).then(|| namespace.clone()),
        name: Some(name.clone()),
        ..<_>::default()
    };
    Event {
        type_: EventType::Warning,
        reason: "GarbageCollectionBlocked".to_owned(),
        note: Some(note),
        action: "RefuseDeletion".to_owned(),
        secondary: Some(related),
    }
}

/// The refusals of the last [`QUIET_FOR`] that got an Event, by contract.
#[derive(Default)]
struct Announced(HashMap<String, Vec<(Instant, RefusedCollection)>>);

impl Announced {
    /// Whether this refusal is to get an Event.
    fn admit(&mut self, refusal: &RefusedCollection, now: Instant) -> bool {
        self.0.retain(|_, recent| {
            recent.retain(|(at, _)| now < *at + QUIET_FOR);
            !recent.is_empty()
        });
        let recent = self.0.entry(refusal.contract.clone()).or_default();
        let is_news = recent.len() < EVENTS_PER_CONTRACT && recent.iter().all(|(_, known)| known != refusal);
        recent.extend(is_news.then(|| (now, refusal.clone())));
        is_news
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(contract: &str, object: usize) -> RefusedCollection {
        let [contract, rule, kind, namespace, user] = [contract, "kept", "K", "ns", "collector"].map(str::to_owned);
        RefusedCollection { contract, rule, kind, namespace, name: object.to_string(), user }
    }

    #[test]
    fn many_blocked_objects_make_few_events_and_those_are_renewed() {
        let (mut announced, now) = (Announced::default(), Instant::now());
        assert!(announced.admit(&refusal("a", 0), now));
        assert!(!announced.admit(&refusal("a", 0), now));
        assert_eq!((1..1000).filter(|object| announced.admit(&refusal("a", *object), now)).count(), 19);
        assert!(announced.admit(&refusal("b", 0), now));
        assert!(announced.admit(&refusal("a", 0), now + QUIET_FOR));
    }
}
