//! The stored objects of the target kinds: one watch for each kind, however many contracts share it.

pub mod discovery;
mod follow;
mod ledger;
mod queue;
mod records;
mod scope;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;

pub use discovery::{Discovery, Served};
pub use ledger::Report;
pub use queue::Trouble;
pub use scope::Scope;

use crate::contracts::Loaded;
use crate::operator::Context;
use ledger::Ledger;
use queue::Queue;
use records::Records;

/// Names an object of a known kind. The namespace of a cluster-scoped one is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    namespace: String,
    name: String,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.namespace.is_empty() {
            write!(f, "{}/", self.namespace)?;
        }
        f.write_str(&self.name)
    }
}

/// Whether a target can be listed and watched.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    Unknown,
    Granted,
    NotFound,
    Forbidden,
    Unavailable(String),
}

/// How the watches wake the reconciler.
#[derive(Default)]
pub struct Signals {
    /// A list is complete, or access has changed.
    pub state: Notify,
    /// Only a report has changed, which can wait a moment.
    pub report: Notify,
}

#[derive(Default)]
struct State {
    access: Access,
    ledger: Ledger,
    queue: Queue<Records>,
}

/// One watched kind.
pub struct Kind {
    served: Served,
    context: Arc<Context>,
    scope: Arc<Scope>,
    signals: Arc<Signals>,
    contracts: watch::Sender<Vec<Arc<Loaded>>>,
    record_wanted: Notify,
    state: Mutex<State>,
}

impl Kind {
    pub fn access(&self) -> Access {
        self.state().access.clone()
    }

    /// Adds this kind's objects to a contract's report. False if they have not been evaluated for it yet.
    pub fn add_to(&self, report: &mut Report, loaded: &Arc<Loaded>) -> bool {
        let covers = |namespace: &str| self.scope.covers(&loaded.contract, namespace);
        self.state().ledger.add_to(report, loaded, &self.served.resource.kind, covers)
    }

    /// The gravest trouble with a contract's records, and the first object that has it.
    pub fn trouble(&self, loaded: &Arc<Loaded>) -> Option<(Trouble, Key)> {
        let state = self.state();
        let own = state.queue.troubles().filter(|(_, job)| job.records.iter().any(|(owner, _)| owner == loaded));
        own.map(|(trouble, job)| (trouble, &job.key)).min().map(|(trouble, key)| (trouble.clone(), key.clone()))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_wanted(&self, loaded: &Arc<Loaded>) -> bool {
        self.contracts.borrow().contains(loaded)
    }

    fn set_access(&self, access: Access) {
        let mut state = self.state();
        if state.access != access {
            if access != Access::Granted {
                (state.ledger, state.queue) = <_>::default();
            }
            state.access = access;
            self.signals.state.notify_one();
        }
    }
}

/// The watched kinds. Dropping it ends their watches and their writes.
pub struct Kinds {
    context: Arc<Context>,
    scope: Arc<Scope>,
    signals: Arc<Signals>,
    watched: HashMap<Served, (Arc<Kind>, JoinSet<std::convert::Infallible>)>,
}

impl Kinds {
    pub fn new(context: Arc<Context>, scope: Arc<Scope>, signals: Arc<Signals>) -> Self {
        Self { context, scope, signals, watched: HashMap::new() }
    }

    pub fn get(&self, served: &Served) -> Option<&Kind> {
        self.watched.get(served).map(|(kind, _)| &**kind)
    }

    /// Watches exactly these kinds, each for these contracts.
    pub fn watch(&mut self, wanted: HashMap<Served, Vec<Arc<Loaded>>>) {
        self.watched.retain(|served, _| wanted.contains_key(served));
        for (served, contracts) in wanted {
            if let Some(kind) = self.get(&served) {
                if *kind.contracts.borrow() != contracts {
                    kind.contracts.send_replace(contracts);
                }
                continue;
            }
            let kind = Arc::new(Kind {
                served: served.clone(),
                context: self.context.clone(),
                scope: self.scope.clone(),
                signals: self.signals.clone(),
                contracts: watch::Sender::new(contracts),
                record_wanted: Notify::new(),
                state: Mutex::default(),
            });
            let (reader, writer, mut tasks) = (kind.clone(), kind.clone(), JoinSet::new());
            tasks.spawn(async move { follow::follow(&reader).await });
            tasks.spawn(async move { records::write_all(&writer).await });
            self.watched.insert(served, (kind, tasks));
        }
    }
}
