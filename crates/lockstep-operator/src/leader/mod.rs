//! The leader's work: the watches that only it needs, and the loop that reconciles whenever one of them moves.

mod assess;
mod linter;
mod pass;
mod status;
mod targets;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use crate::api::Backoff;
use crate::kinds::{Discovery, Scope, Signals};
use crate::metrics::Reconciler;
use crate::mirror::filled;
use crate::operator::Context;
use crate::registration::Registry;
use pass::Passes;

/// The least time between two passes, in which changes gather.
const GATHER: Duration = Duration::from_millis(50);
/// The least time between two writes of a status in which only the report has changed.
const REPORT_EVERY: Duration = Duration::from_secs(1);
const RETRY_LIMIT: Duration = Duration::from_secs(3);

/// What the leader sees of the cluster, besides the contracts and their objects.
struct World {
    context: Arc<Context>,
    discovery: Discovery,
    registry: Registry,
    scope: Arc<Scope>,
    signals: Arc<Signals>,
}

/// Leads until the future is dropped. Nothing is carried over from an earlier term.
pub async fn lead(context: &Arc<Context>) -> Infallible {
    context.trust.set_in_force(None);
    let world = World {
        context: context.clone(),
        discovery: Discovery::default(),
        registry: Registry::default(),
        scope: Arc::new(Scope::new(context.endpoint.clone())),
        signals: Arc::default(),
    };
    tokio::select! {
        never = world.discovery.maintain(context) => never,
        never = world.registry.maintain(context) => never,
        never = world.scope.maintain(context) => never,
        never = reconcile(&world) => never,
    }
}

async fn reconcile(world: &World) -> Infallible {
    let World { context, discovery, registry, scope, signals } = world;
    filled(&context.contracts).await;
    filled(&discovery.definitions).await;
    filled(&registry.mutating).await;
    filled(&registry.validating).await;
    filled(&scope.namespaces).await;

    let mut contracts = context.contracts.subscribe();
    let mut bundle = context.trust.bundle.subscribe();
    let mut definitions = discovery.definitions.subscribe();
    let mut answers = discovery.answers.subscribe();
    let mut mutating = registry.mutating.subscribe();
    let mut validating = registry.validating.subscribe();
    let mut namespaces = scope.changes();

    let mut passes = Passes::new(world);
    let mut backoff = Backoff::up_to(RETRY_LIMIT);
    loop {
        context.metrics.ran(Reconciler::Contracts);
        let settled = passes.run().await;
        if settled {
            backoff.reset();
        }
        let report_changed = async {
            tokio::select! {
                () = signals.report.notified() => {}
                _ = namespaces.changed() => {}
            }
            sleep(REPORT_EVERY / 4).await;
        };
        tokio::select! {
            _ = contracts.changed() => {}
            _ = bundle.changed() => {}
            _ = definitions.changed() => {}
            _ = answers.changed() => {}
            _ = mutating.changed() => {}
            _ = validating.changed() => {}
            () = signals.state.notified() => {}
            () = report_changed => {}
            () = sleep(if settled { Duration::ZERO } else { backoff.delay() }), if !settled => {}
        }
        sleep(GATHER).await;
    }
}
