//! The catalogue on the projects' real CRDs and samples, which are not part of this repository.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{repository, upstream};
use serde_json::Value;

use crate::both_ways::BothWays;
use crate::generate::{identified, varied_by_schema};
use crate::seeded;

/// The objects in the YAML files under a folder, in order of name.
fn objects(path: &Path) -> Result<Vec<Value>> {
    if path.is_file() {
        let is_yaml = path.extension().is_some_and(|extension| extension == "yaml");
        return Ok(if is_yaml { serde_saphyr::from_multiple(&fs::read_to_string(path)?)? } else { Vec::new() });
    }
    let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths.iter().map(|path| objects(path)).collect::<Result<Vec<_>>>()?.concat())
}

#[test]
#[ignore = "needs the real CRDs and samples: make test-upstream"]
fn variations_of_the_real_samples_get_the_same_verdicts_and_results() -> Result<()> {
    let upstream = upstream().context("set LOCKSTEP_UPSTREAM to a folder with crds/ and samples/KIND/")?;
    let (crds, samples) = (objects(&upstream.join("crds"))?, objects(&upstream.join("samples"))?);
    let mut contracts = Vec::new();
    for folder in fs::read_dir(repository("config/contracts"))? {
        let file = folder?.path().join("contract.yaml");
        contracts.extend(if file.is_file() { objects(&file)? } else { Vec::new() });
    }
    // The operator's own writes would race with the updates.
    for record in contracts.iter_mut().filter_map(|it| it["spec"].get_mut("fields")?.as_array_mut()).flatten() {
        if let Some(record) = record.get_mut("record") {
            record["readOnly"] = true.into();
        }
    }
    let (mut both, mut rng) = (BothWays::new("upstream", &crds, &contracts)?, seeded()?);

    let mut vary = |object: &Value| {
        let crd = crds.iter().find(|crd| crd["spec"]["names"]["kind"] == object["kind"]).unwrap();
        let version = object["apiVersion"].as_str().and_then(|text| text.rsplit('/').next()).unwrap();
        let served = crd["spec"]["versions"].as_array().unwrap().iter().find(|it| it["name"] == version).unwrap();
        varied_by_schema(object, &served["schema"]["openAPIV3Schema"], &mut rng)
    };
    let sent: Vec<_> =
        samples.iter().cycle().take(100).zip(0..).map(|(sample, id)| identified(vary(sample), id)).collect();
    let stored = both.create(&sent)?;
    both.update(&stored, &stored.iter().map(vary).collect::<Vec<_>>(), None)?;
    println!("{:?}", both.tally);
    ensure!(both.tally.admitted > 0 && both.tally.by_server > 0, "the objects are not varied enough");
    Ok(())
}
