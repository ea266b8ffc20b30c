//! Sends one review again and again, and measures the server that answers.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures::future::try_join_all;
use http::Method;
use serde_json::Value;

use crate::client::{Endpoint, block_on};
use crate::machine::Pid;
use crate::plan::Plan;

/// A review, and the webhook and process to put it to.
pub struct Load<'a> {
    pub webhook: &'a Endpoint,
    pub server: Pid,
    pub review: Bytes,
    pub connections: usize,
}

/// What a turn, or the median of several, measured.
#[derive(Clone, Copy)]
pub struct Sample {
    /// The server's user and system time for each review, in microseconds.
    pub cpu: f64,
    /// In milliseconds.
    pub p99: f64,
    pub per_second: f64,
}

/// The `response` to one review.
pub fn ask(webhook: &Endpoint, review: Bytes) -> Result<Value> {
    let answer = block_on(async { webhook.connect().await?.call(Method::POST, webhook.url.path(), review).await })?;
    Ok(serde_json::from_slice::<Value>(&answer)?["response"].take())
}

/// Gives the loads their turns in rotation, so that a change in the machine's speed falls on all alike.
pub fn in_turns<const N: usize>(plan: &Plan, loads: &[Load<'_>; N]) -> Result<[Sample; N]> {
    plan.cpus.on_client(|| {
        let mut turns = [const { Vec::new() }; N];
        for load in loads {
            block_on(load.run(plan.turn / 4)).context("in the warm-up")?;
        }
        for _ in 0..plan.rounds {
            for (load, samples) in loads.iter().zip(&mut turns) {
                samples.push(block_on(load.run(plan.turn))?);
            }
        }
        Ok(turns.map(|samples| {
            let middle = |figure: fn(&Sample) -> f64| percentile(samples.iter().map(figure).collect(), 50);
            Sample { cpu: middle(|s| s.cpu), p99: middle(|s| s.p99), per_second: middle(|s| s.per_second) }
        }))
    })
}

impl Load<'_> {
    /// Each connection sends its next review as soon as it has an answer, and every answer must equal its first.
    async fn run(&self, duration: Duration) -> Result<Sample> {
        let path = self.webhook.url.path();
        let connections = try_join_all((0..self.connections).map(|_| async {
            let mut connection = self.webhook.connect().await?;
            let first = connection.call(Method::POST, path, self.review.clone()).await?;
            anyhow::Ok((connection, first))
        }));
        let connections = connections.await?;

        let (cpu_before, started) = (self.server.cpu_time()?, Instant::now());
        let latencies = try_join_all(connections.into_iter().map(|(mut connection, first)| async move {
            let mut latencies = Vec::new();
            while started.elapsed() < duration {
                let sent = Instant::now();
                let answer = connection.call(Method::POST, path, self.review.clone()).await?;
                latencies.push(sent.elapsed().as_secs_f64() * 1e3);
                ensure!(answer == first, "{} changed its answer under load", self.webhook.url);
            }
            Ok(latencies)
        }));
        let latencies = latencies.await?.concat();
        let (cpu, count) = (self.server.cpu_time()?.saturating_sub(cpu_before), latencies.len() as f64);
        let per_second = count / started.elapsed().as_secs_f64();
        Ok(Sample { cpu: cpu.as_secs_f64() * 1e6 / count, p99: percentile(latencies, 99), per_second })
    }
}

/// By nearest rank; not a number if there are no values.
pub fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get((values.len() * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_the_least_value_with_that_share_at_or_below_it() {
        let descending = |count| (1..=count).rev().map(f64::from).collect();
        let found = [(5, 50), (200, 99), (10, 99), (1, 50)].map(|(count, rank)| percentile(descending(count), rank));
        assert_eq!(found.to_vec(), [3.0, 198.0, 10.0, 1.0]);
        assert!(percentile(Vec::new(), 50).is_nan());
    }
}
