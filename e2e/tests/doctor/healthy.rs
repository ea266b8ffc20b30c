//! A whole cluster behind a webhook that takes in everything and objects to nothing.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use lockstep_e2e::{ControlPlane, eventually, fixtures};
use serde_json::{Value, json};

use crate::hook::{Hook, Reply, updates_of};
use crate::support::{DoctorOutput, audited, items, list, text};

const OBJECTS: &str = include_str!("healthy.yaml");

#[test]
fn a_wildcard_webhook_yields_no_false_finding_and_an_unavailable_group_does_not_stop_the_scan() -> Result<()> {
    let plane = ControlPlane::builder().controller_manager().audit_log().start()?;
    let kubectl = plane.kubectl().new_namespace("shop")?;
    for crd in ["widget", "fleet"] {
        kubectl.install_crds(&fixtures::crd(crd))?;
    }
    kubectl.run("create -f e2e/fixtures/stories/fleet.yaml").ok()?;
    kubectl.run_with_input("apply --server-side -f -", OBJECTS).ok()?;
    kubectl.run("delete configmap/leaving --wait=false").ok()?;
    Hook::start(|_| Reply::Allow)?.mutates(&kubectl, "everything", updates_of("*/*.*"))?;

    let report = DoctorOutput::of(plane.kubeconfig(), "-A --rate 0")?;
    assert_eq!(report.brief(), [""; 0], "{:#}", report.0["findings"]);
    let checked = |resource: &str| -> Vec<&Value> {
        items(&report.0["resources"])
            .iter()
            .filter(|each| each["resource"] == resource)
            .map(|each| &each["healthy"])
            .collect()
    };
    for resource in
        ["horizontalpodautoscalers.autoscaling", "fleets.example.com", "widgets.example.com", "pods", "nodes"]
    {
        assert_eq!(checked(resource), [1], "{resource}");
    }
    for resource in ["secrets", "events.events.k8s.io", "bindings", "componentstatuses"] {
        assert_eq!(checked(resource), [0; 0], "{resource}");
    }
    assert_eq!(report.0["skipped"][0]["resource"], "secrets");

    let events = audited(&plane, usize::try_from(report.count("objects"))?, |_| true)?;
    assert!(events.iter().all(|event| event["objectRef"]["resource"] != "secrets"));
    let updates = events.iter().filter(|event| event["verb"] == "update");
    let uris: BTreeSet<&str> = updates.map(|event| text(&event["requestURI"])).collect();
    assert!(uris.iter().all(|uri| uri.ends_with("?dryRun=All")), "{uris:#?}");
    assert!(uris.iter().any(|uri| uri.ends_with("/clusterroles/odd%20name%3Fa%3Db%23c?dryRun=All")), "{uris:#?}");

    let service = json!({"namespace": "shop", "name": "missing"});
    let spec = json!({"group": "gone.example.com", "version": "v1", "service": service, "groupPriorityMinimum": 1, "versionPriority": 1});
    let metadata = json!({"name": "v1.gone.example.com"});
    kubectl.create(json!({"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": metadata, "spec": spec})).ok()?;
    eventually("the group", || kubectl.run("get --raw /apis/gone.example.com/v1").refused(&["ServiceUnavailable"]))?;
    let report = DoctorOutput::of(plane.kubeconfig(), "-n shop --rate 0")?;
    assert_eq!(report.brief(), ["Unknown Unavailable -: gone.example.com/v1"]);
    assert!(report.count("healthy") >= 15, "{}", report.0);
    assert_eq!(DoctorOutput::of(plane.kubeconfig(), "widgets -n shop")?.brief(), [""; 0]);
    Ok(())
}

#[test]
fn a_scan_that_outlives_its_snapshot_goes_on_from_the_same_object() -> Result<()> {
    let forgetful =
        ControlPlane::builder().api_server_arg("--etcd-compaction-interval=1s").api_server_arg("--watch-cache=false");
    let plane = forgetful.audit_log().start()?;
    let kubectl = plane.kubectl().new_namespace("slow")?;
    kubectl
        .create(list(
            ["a", "b", "c"].map(|name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})),
        ))
        .ok()?;

    let (meddler, waited) = (kubectl.clone(), AtomicBool::new(false));
    let outwait_snapshot = move || {
        let page = "get --raw /api/v1/namespaces/slow/configmaps?limit=1";
        let token = meddler.run(page).json()?["metadata"]["continue"].clone();
        eventually("the snapshot to expire", || {
            meddler.run(&format!("{page}&continue={}", text(&token))).refused(&["too old"])
        })
    };
    let hook = Hook::start(move |_| match (!waited.swap(true, Ordering::SeqCst)).then(&outwait_snapshot) {
        Some(Err(error)) => Reply::Deny(400, error.to_string()),
        _ => Reply::Allow,
    })?;
    hook.validates(&kubectl, "slow", updates_of("configmaps"))?;

    let report = DoctorOutput::of(plane.kubeconfig(), "-n slow --chunk-size 1 --concurrency 1")?;
    assert_eq!((report.brief(), report.count("healthy")), (vec![], 3));
    assert!(audited(&plane, 3, |_| true)?.iter().any(|event| event["responseStatus"]["code"] == 410));
    Ok(())
}
