//! Fetches the objects that the engine wants for one review, so that it can be asked again.

use std::sync::Arc;
use std::time::Instant;

use futures::future::join_all;
use lockstep_core::hosting::Cluster;
use lockstep_core::{Contract, Fetched, Referents};
use lockstep_json::{JsonReader, Projection};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::limits::{KIB, MAX_LOOKUP_MEMORY, MIB};
use crate::review::read_object;
use crate::review_error::{ObjectLimit, ReviewError};
use crate::scheduler::Scheduler;

/// Objects that one review fetches side by side.
const CONCURRENT: usize = 8;
/// A review that has fetched more text than this takes a turn among the few that may.
const SMALL_BYTES: usize = 128 * KIB;

/// What a server lends to the look-ups of each review.
pub(crate) struct Means<'a, C> {
    pub(crate) cluster: &'a C,
    pub(crate) scheduler: &'a Scheduler,
    pub(crate) turns: &'a Arc<Semaphore>,
}

/// The look-ups of one review. They cost nothing until a contract needs some.
#[derive(Default)]
pub(crate) struct Lookups {
    referents: Option<Arc<Referents>>,
    began: Option<Instant>,
    bytes: usize,
    memory: usize,
    turn: Option<OwnedSemaphorePermit>,
}

impl Lookups {
    /// What to ask these contracts among.
    pub(crate) fn for_contracts(&mut self, contracts: &[Arc<Contract>]) -> Option<Arc<Referents>> {
        let looks_up = contracts.iter().any(|contract| !contract.looked_up_kinds().is_empty());
        looks_up.then(|| self.referents.get_or_insert_default().clone())
    }

    /// Whether the last answer lacked an object, and so does not count.
    pub(crate) fn are_wanted(&self) -> bool {
        self.referents.as_ref().is_some_and(|referents| !referents.wanted().is_empty())
    }

    /// Gives each wanted object an answer, if only an error.
    pub(crate) async fn fetch<C: Cluster>(&mut self, means: Means<'_, C>, contract: &Contract) {
        let (known, began) = (self.referents.take().unwrap_or_default(), *self.began.get_or_insert_with(Instant::now));
        let mut fetched = Vec::new();
        for wanted in known.wanted().chunks(CONCURRENT) {
            let reads: Vec<_> =
                wanted.iter().map(|referent| means.cluster.referent(contract, referent, began)).collect();
            for (referent, read) in wanted.iter().zip(join_all(reads).await) {
                let answer = match read {
                    Ok(Some(json)) => self.parse(&means, contract, json).await,
                    other => other.map(|_| None),
                };
                fetched.push((referent.clone(), answer));
            }
        }
        self.referents = Some(Arc::new(known.with(fetched)));
    }

    async fn parse<C>(&mut self, means: &Means<'_, C>, contract: &Contract, json: Vec<u8>) -> Fetched {
        let (bytes, left) = (json.len(), MAX_LOOKUP_MEMORY.saturating_sub(self.memory));
        self.bytes += bytes;
        if self.bytes > SMALL_BYTES && self.turn.is_none() {
            self.turn = means.turns.clone().acquire_owned().await.ok();
        }
        let parse = move |memory: usize| {
            let (reader, keep) = (&mut JsonReader::new(&json)?, &Projection::whole());
            match read_object(reader, "a looked-up object", keep, memory.min(left), ObjectLimit::Memory) {
                Ok(object) if object.sealed.is_empty() => Ok(Ok((object.value, object.memory))),
                Ok(_) => Ok(Err("it is nested too deeply".to_owned())),
                Err(ReviewError::PastLimit(_)) if memory >= left => Ok(Err(format!(
                    "one request's look-ups may take at most {} MiB of memory",
                    MAX_LOOKUP_MEMORY / MIB
                ))),
                Err(error) => Err(error),
            }
        };
        let parsed = means.scheduler.run(contract.name(), bytes, parse).await;
        let (object, memory) = parsed.map_err(|failure| failure.to_string())??;
        self.memory += memory;
        Ok(Some(Arc::new(object)))
    }
}
