//! Holds the election on a thread of its own, and does the leader's work during each term.

use std::convert::Infallible;
use std::sync::Arc;

use kube::Client;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::election::Election;
use crate::context::Context;

/// Where the Lease is renewed, so that no other work can make a renewal late.
pub struct LeaseThread {
    /// A runtime that runs nothing else.
    pub runtime: Handle,
    /// A client that was made in that runtime, which then drives its connections.
    pub client: Client,
}

/// Runs `work` whenever this replica holds the Lease. On `stop` it drops the work, and only then releases the Lease.
pub async fn while_leading<F: Future<Output = Infallible>>(
    context: &Arc<Context>,
    thread: LeaseThread,
    stop: CancellationToken,
    work: impl Fn() -> F,
) {
    let (won, mut terms) = mpsc::unbounded_channel::<CancellationToken>();
    let resign = CancellationToken::new();
    let (context, resigned) = (context.clone(), resign.clone());
    let election = thread.runtime.spawn(async move {
        let mut election = Election::new(&context, thread.client);
        resigned.run_until_cancelled(Box::pin(election.run(&won))).await;
        election.release().await;
    });

    let resign = resign.drop_guard();
    let serve_terms = async {
        while let Some(term) = terms.recv().await {
            tokio::select! {
                // After a pause, the work must not take one more step if the term has ended meanwhile.
                biased;
                () = term.cancelled() => {}
                never = work() => match never {},
            }
        }
    };
    stop.run_until_cancelled(Box::pin(serve_terms)).await;
    drop(resign);
    if let Err(Ok(panic)) = election.await.map_err(tokio::task::JoinError::try_into_panic) {
        std::panic::resume_unwind(panic);
    }
}
