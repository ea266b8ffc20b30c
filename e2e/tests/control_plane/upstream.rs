//! The catalogue on the projects' real CRDs and samples, which are not part of this repository.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lockstep_e2e::stories::{self, Stage};
use lockstep_e2e::{ControlPlane, Kubectl, Operator, fixtures, repository, upstream};
use serde_json::{Value, json};

const OFFSET: &str = "kueue.x-k8s.io~1pod-index-offset";

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    ensure!(!paths.is_empty(), "{} is empty", folder.display());
    paths.sort();
    Ok(paths)
}

// One test, since the stories must come before the rest of the catalogue and the real CRDs take long to load.
#[test]
#[ignore = "needs the real CRDs and samples: make test-upstream"]
fn the_stories_and_the_real_samples_hold_on_the_real_crds() -> Result<()> {
    let upstream = upstream().context("set LOCKSTEP_UPSTREAM to a folder with crds/ and samples/KIND/")?;
    let plane = ControlPlane::start()?;
    let kubectl = plane.kubectl();
    kubectl.install_crds(&upstream.join("crds"))?;
    kubectl.install_crds(&fixtures::crd("fleet"))?;
    let operator = Operator::start(&plane)?;

    let scrape = || operator.metrics();
    let stage = Stage::new(kubectl.clone(), &scrape);
    stories::ALL.iter().try_for_each(|story| story.play(&stage))?;

    for contract in entries(&repository("config/contracts"))?.iter().filter(|path| path.is_dir()) {
        let name = contract.file_name().unwrap().to_str().unwrap();
        kubectl.run(&format!("apply -k config/contracts/{name}")).ok_without_warning()?;
        kubectl.wait_ready(name)?;
    }
    let kubectl = kubectl.new_namespace("samples")?;
    for kind in entries(&upstream.join("samples"))? {
        for sample in entries(&kind)? {
            live_through(&kubectl, &fs::read_to_string(&sample)?).with_context(|| sample.display().to_string())?;
        }
    }
    let sample = |path| fs::read_to_string(upstream.join("samples").join(path));
    a_real_job_gets_its_offset(&kubectl, &sample("mpijob/pi.yaml")?)?;
    a_queued_set_keeps_its_offset_through_a_replace(&kubectl, &sample("leaderworkerset/lws-multi-template.yaml")?)
}

/// A sample can be created, applied again, relabelled and deleted.
fn live_through(kubectl: &Kubectl, sample: &str) -> Result<()> {
    let created = kubectl.run_with_input("apply --validate=false -o json -f -", sample).ok_without_warning()?.json()?;
    let object = format!("{}/{}", created["kind"].as_str().unwrap(), created["metadata"]["name"].as_str().unwrap());
    if created["kind"] == "InferenceService" {
        let mode = match created["metadata"]["annotations"]["serving.kserve.io/deploymentMode"].as_str() {
            Some("RawDeployment") => "Standard",
            written => written.context("no deployment mode was written")?,
        };
        kubectl.wait_for(&object, "/status/deploymentMode", mode)?;
    }
    if created["kind"] == "PodCliqueSet" {
        let mark = created["metadata"]["annotations"]["grove.io/auto-mnnvl"].as_str();
        assert_eq!(mark, created["spec"].to_string().contains("nvidia.com/gpu").then_some("enabled"), "{object}");
    }
    kubectl.run_with_input("apply --validate=false -f -", sample).ok_without_warning()?;
    kubectl.run(&format!("label {object} example.com/seen=yes")).ok_without_warning()?;
    kubectl.run(&format!("delete {object}")).ok().map(drop)
}

fn edited(kubectl: &Kubectl, sample: &str, patch: Value) -> Result<Value> {
    let parsed = kubectl.run_with_input("create --dry-run=client --validate=false -o json -f -", sample).json()?;
    Ok(fixtures::merged(parsed, patch))
}

fn a_real_job_gets_its_offset(kubectl: &Kubectl, sample: &str) -> Result<()> {
    kubectl.create(edited(kubectl, sample, json!({"spec": {"runLauncherAsWorker": true}}))?).ok()?;
    let pointer = format!("/spec/mpiReplicaSpecs/Worker/template/metadata/annotations/{OFFSET}");
    assert_eq!(kubectl.get("mpijob/pi")?.pointer(&pointer), Some(&json!("1")));
    let removal = json!([{"op": "remove", "path": pointer}]);
    kubectl
        .run(&format!("patch mpijob pi --type=json -p '{removal}'"))
        .refused(&["Drifted", r#"must be "1""#])
        .map(drop)
}

fn a_queued_set_keeps_its_offset_through_a_replace(kubectl: &Kubectl, sample: &str) -> Result<()> {
    let queued = json!({"metadata": {"name": "queued", "labels": {"kueue.x-k8s.io/queue-name": "main"}}});
    let manifest = edited(kubectl, sample, queued)?;
    kubectl.create(&manifest).ok()?;
    kubectl.replace(fixtures::merged(manifest, json!({"spec": {"replicas": 7}}))).ok()?;
    let stored = kubectl.get("leaderworkerset/queued")?;
    let pointer = format!("/spec/leaderWorkerTemplate/workerTemplate/metadata/annotations/{OFFSET}");
    assert_eq!((&stored["spec"]["replicas"], stored.pointer(&pointer)), (&json!(7), Some(&json!("1"))));
    Ok(())
}
