//! Offline equals live: generated objects go to a real API server with the operator, and to `lockstep admit`.
#![cfg(test)]

mod both_ways;
mod generate;
mod upstream;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use lockstep_e2e::{ControlPlane, Operator, Shared, fixtures};
use serde_json::{Value, json};

use crate::both_ways::{BothWays, Tally};
use crate::generate::{edited, identified, varied_by_schema};

static CLUSTER: Shared<(ControlPlane, Operator)> = Shared::new(|| {
    let plane = ControlPlane::start()?;
    let operator = Operator::start(&plane)?;
    Ok((plane, operator))
});

fn seeded() -> Result<Rng> {
    Ok(Rng::with_seed(std::env::var("OFFLINE_SEED").map_or(Ok(1), |seed| seed.parse())?))
}

/// Sends variations of one kind in `kinds.yaml`: creates, then replacements of those that were admitted.
fn compare(name: &str, count: usize) -> Result<Tally> {
    let kinds: Value = serde_saphyr::from_str(include_str!("kinds.yaml"))?;
    let (kind, mut rng) = (&kinds[name], seeded()?);
    let mut spec = kind["contract"].clone();
    spec["namespaceSelector"] = json!({"matchLabels": {"kubernetes.io/metadata.name": name}});
    let crds = Vec::from_iter(kind.get("crd").cloned());
    let mut both = BothWays::new(name, &crds, &[fixtures::contract(name, "", spec)])?;

    let vary = |object: &Value, rng: &mut Rng| match kind.pointer("/crd/spec/versions/0/schema/openAPIV3Schema") {
        Some(schema) if rng.bool() => varied_by_schema(object, schema, rng),
        _ => edited(object, &kind["edits"], rng),
    };
    let sent: Vec<_> = (0..count).map(|id| identified(vary(&vary(&kind["base"], &mut rng), &mut rng), id)).collect();
    let mut stored = both.create(&sent)?;
    for subresource in kind["updates"].as_array().context("no updates")? {
        let sent: Vec<_> = stored.iter().map(|object| vary(object, &mut rng)).collect();
        stored = both.update(&stored, &sent, subresource.as_str().filter(|name| *name != "object"))?;
    }
    let tally = both.tally;
    println!("{name}: {tally:?}");
    ensure!(tally.admitted > 0 && tally.by_contract > 0, "the objects are not varied enough: {tally:?}");
    Ok(tally)
}

#[test]
fn built_in_kinds_get_the_same_verdicts_and_results() -> Result<()> {
    let mut by_server = 0;
    for name in ["deployments", "cronjobs", "pods", "configmaps", "autoscalers"] {
        by_server += compare(name, 32).context(name)?.by_server;
    }
    ensure!(by_server > 0, "the API server refused nothing");
    Ok(())
}

#[test]
fn a_custom_kind_gets_the_same_verdicts_and_results() -> Result<()> {
    ensure!(compare("gadgets", 120)?.by_server > 0, "the API server refused nothing");
    Ok(())
}

#[test]
fn another_version_of_a_custom_kind_gets_the_same_verdicts_and_results() -> Result<()> {
    compare("gizmos", 20).map(drop)
}
