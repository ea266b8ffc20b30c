//! Starts and stops the watches of the target kinds.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::task::JoinSet;

use super::kind::{Kind, Signals};
use super::scope::Scope;
use super::{records, watch};
use crate::context::Context;
use crate::contracts::Loaded;
use crate::discovery::Served;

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
            let kind = Arc::new(Kind::new(
                served.clone(),
                self.context.clone(),
                self.scope.clone(),
                self.signals.clone(),
                contracts,
            ));
            let (reader, writer, mut tasks) = (kind.clone(), kind.clone(), JoinSet::new());
            tasks.spawn(async move { watch::follow(&reader).await });
            tasks.spawn(async move { records::write_all(&writer).await });
            self.watched.insert(served, (kind, tasks));
        }
    }
}
