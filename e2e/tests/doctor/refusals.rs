//! Each way in which the API server refuses or changes an update, and who gets the blame.

use anyhow::Result;
use lockstep_e2e::fixtures::merged;
use lockstep_e2e::{ControlPlane, eventually};
use serde_json::{Value, json};

use crate::hook::{Hook, Reply, name, updates_of};
use crate::support::{DoctorOutput, PLANE, Ward, list, text};

fn setting(path: &'static str, value: Value) -> Result<Hook> {
    Hook::start(move |_| Reply::Patch(json!([{"op": "add", "path": path, "value": value}])))
}

#[test]
fn a_webhook_is_the_culprit_whatever_code_it_refuses_with() -> Result<()> {
    let ward = Ward::new("Coded")?;
    ward.store(["400", "401", "403", "404", "409", "422", "500", "fine"])?;
    let by_name = |request: &_| match name(request).parse() {
        Ok(code) => Reply::Deny(code, format!("coded/{} is wrong", name(request))),
        Err(_) => Reply::Allow,
    };
    Hook::start(by_name)?.validates(&ward.kubectl, "coded", ward.updates())?;
    assert_eq!(ward.report("")?.brief(), ["Frozen Webhook coded.example.com: 400 401 403 404 409 422 500"]);
    Ok(())
}

#[test]
fn a_default_on_update_is_shown_by_its_paths_and_blamed_only_on_a_mutator_that_matches() -> Result<()> {
    let ward = Ward::new("Defaulted")?;
    ward.store(["bare", "both"])?;
    ward.kubectl.create(ward.object("done", json!({"spec": {"a.b/c": 1}}))).ok()?;
    setting("/spec", json!({"a.b/c": 1}))?.mutates(&ward.kubectl, "defaulted", ward.updates())?;
    let only_both = json!({"matchConditions": [{"name": "n", "expression": "request.name == 'both'"}]});
    Hook::start(|_| Reply::Allow)?.mutates(&ward.kubectl, "bystander", merged(ward.updates(), only_both))?;

    let report = ward.report("")?;
    assert_eq!(
        report.brief(),
        ["MutatedOnUpdate Mutation -: both", "MutatedOnUpdate Mutation defaulted.example.com: bare"]
    );
    assert_eq!(report.findings()[0]["mutators"].as_array().map(Vec::len), Some(2));
    assert_eq!(report.findings()[1]["paths"], json!([r#"spec["a.b/c"]"#]));
    Ok(())
}

#[test]
fn finalizers_are_stuck_if_their_removal_is_refused_or_undone() -> Result<()> {
    let ward = Ward::new("Held")?;
    for name in ["free", "refused", "undone"] {
        ward.store_terminating(name)?;
    }
    let hook = Hook::start(|request| match (name(request), request["object"]["metadata"]["finalizers"].is_null()) {
        ("refused", true) => Reply::Deny(403, "the finalizer stays".into()),
        ("undone", true) => {
            Reply::Patch(json!([{"op": "add", "path": "/metadata/finalizers", "value": ["example.com/hold"]}]))
        }
        _ => Reply::Allow,
    })?;
    hook.mutates(&ward.kubectl, "held", ward.updates())?;
    assert_eq!(
        ward.report("")?.brief(),
        ["StuckTerminating Webhook held.example.com: refused", "StuckTerminating Mutation held.example.com: undone"]
    );
    assert_eq!(ward.kubectl.get("held/free")?["metadata"]["finalizers"], json!(["example.com/hold"]));
    Ok(())
}

#[test]
fn a_refusal_by_the_schema_says_so_and_names_the_mutator_that_matches() -> Result<()> {
    let ward = Ward::new("Typed")?;
    ward.store(["a", "b"])?;
    setting("/spec", json!({"size": "large"}))?.mutates(&ward.kubectl, "typed", ward.updates())?;
    let path = "/spec/versions/0/schema/openAPIV3Schema/properties";
    let schema = json!({"spec": {"type": "object", "properties": {"size": {"type": "integer"}}}});
    let change = json!([{"op": "add", "path": path, "value": schema}]);
    ward.kubectl.run(&format!("patch crd/typeds.example.com --type=json -p '{change}'")).ok()?;
    eventually("the schema", || ward.kubectl.run("label typed/a x=y --dry-run=server").refused(&["spec.size"]))?;

    let report = ward.report("")?;
    assert_eq!(report.brief(), ["Frozen Validation -: a b"]);
    assert!(report.message(0).contains("must be of type integer"), "{}", report.0);
    assert_eq!(report.findings()[0]["mutators"][0]["name"], "typed.example.com");
    Ok(())
}

#[test]
fn built_in_validation_pod_security_and_quotas_are_told_from_missing_permission() -> Result<()> {
    let ward = Ward::new("Builtin")?;
    let pod = json!({"containers": [{"name": "c", "image": "a"}]});
    let object = |api_version, kind, name, spec| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec});
    let labels = json!({"app": "a"});
    let template = json!({"metadata": {"labels": labels}, "spec": pod});
    let objects = [
        object("apps/v1", "Deployment", "selected", json!({"selector": {"matchLabels": labels}, "template": template})),
        object("v1", "Pod", "unconfined", pod),
        object("v1", "Service", "exposed", json!({"ports": [{"port": 80}]})),
    ];
    ward.kubectl.create(list(objects)).ok()?;
    ward.kubectl.run("label namespace/builtin pod-security.kubernetes.io/enforce=restricted").ok()?;
    ward.kubectl.run("create quota none --hard=services.nodeports=0").ok()?;
    let zero = json!({"services.nodeports": "0"});
    ward.kubectl.patch_status("quota/none", json!({"status": {"hard": zero, "used": zero}})).ok()?;
    for (resource, path, value) in [
        ("deployments.apps", "/spec/selector/matchLabels/app", "b"),
        ("pods", "/spec/containers/0/image", "b"),
        ("services", "/spec/type", "NodePort"),
    ] {
        setting(path, value.into())?.mutates(&ward.kubectl, resource, ward.updates_of(resource))?;
    }

    let report = DoctorOutput::of(ward.plane.kubeconfig(), "deploy,po,svc -n builtin")?;
    assert_eq!(
        report.brief(),
        [
            "Frozen Validation -: selected",
            "Frozen BuiltInAdmission -: unconfined",
            "Frozen BuiltInAdmission -: exposed"
        ]
    );
    for (index, reason) in ["field is immutable", "violates PodSecurity", "exceeded quota"].into_iter().enumerate() {
        assert!(report.message(index).contains(reason), "{}", report.0);
    }
    Ok(())
}

#[test]
fn a_match_condition_that_errs_and_a_patch_that_does_not_apply_are_traced_to_their_webhooks() -> Result<()> {
    let ward = Ward::new("Nameless")?;
    ward.store(["condition", "patch"])?;
    let only = |name: &str| merged(ward.updates(), json!({"objectSelector": {"matchLabels": {"name": name}}}));
    let erring = json!({"matchConditions": [{"name": "n", "expression": "object.spec.size > 1"}]});
    Hook::start(|_| Reply::Allow)?.validates(&ward.kubectl, "condition", merged(only("condition"), erring))?;
    setting("/spec/missing/size", 1.into())?.mutates(&ward.kubectl, "patch", only("patch"))?;
    assert_eq!(
        ward.report("")?.brief(),
        ["Frozen MatchCondition condition.example.com: condition", "Frozen Mutation patch.example.com: patch"]
    );
    Ok(())
}

#[test]
fn objects_left_behind_by_a_removed_namespace_are_not_taken_for_deleted() -> Result<()> {
    let ward = Ward::new("Stray")?;
    ward.store(["live"])?;
    ward.store_terminating("terminating")?;
    ward.kubectl.run("delete namespace/stray --wait=false").ok()?;
    let forced = merged(ward.kubectl.get("namespace/stray")?, json!({"spec": {"finalizers": []}}));
    ward.kubectl.run_with_input("replace --raw /api/v1/namespaces/stray/finalize -f -", forced).ok()?;
    eventually("the namespace to go", || {
        ward.kubectl.run("label stray/live a=b --dry-run=server").refused(&["not found"])
    })?;
    assert_eq!(
        DoctorOutput::of(ward.plane.kubeconfig(), "strays -A")?.brief(),
        ["StuckTerminating NamespaceMissing -: terminating", "Frozen NamespaceMissing -: live"]
    );
    Ok(())
}

#[test]
fn a_mutating_policy_that_denies_is_the_culprit_and_no_missing_permission() -> Result<()> {
    let version = PLANE.get()?.kubectl().run("get --raw /version").json()?;
    if text(&version["minor"]).parse::<u32>()? < 34 {
        eprintln!("SKIPPED: Kubernetes {} has no MutatingAdmissionPolicy in v1beta1", version["gitVersion"]);
        return Ok(());
    }
    let plane = ControlPlane::builder()
        .api_server_arg("--feature-gates=MutatingAdmissionPolicy=true")
        .api_server_arg("--runtime-config=admissionregistration.k8s.io/v1beta1=true")
        .start()?;
    let kubectl = plane.kubectl().new_namespace("shop")?;
    let patch = json!({"expression": "[JSONPatch{op: 'add', path: '/data/a/b', value: 'c'}]"});
    for (name, resource, params) in [
        ("bad-patch", "configmaps", json!(null)),
        ("bad-params", "serviceaccounts", json!({"apiVersion": "example.com/v1", "kind": "Missing"})),
    ] {
        kubectl.run(&format!("create {} a", resource.trim_end_matches('s'))).ok()?;
        let policy = json!({
            "matchConstraints": {"resourceRules": updates_of(resource)["rules"]}, "paramKind": params,
            "reinvocationPolicy": "Never", "mutations": [{"patchType": "JSONPatch", "jsonPatch": patch}],
        });
        let object = |kind: &str, spec: Value| json!({"apiVersion": "admissionregistration.k8s.io/v1beta1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        kubectl.create(object("MutatingAdmissionPolicy", policy)).ok()?;
        kubectl.create(object("MutatingAdmissionPolicyBinding", json!({"policyName": name}))).ok()?;
        eventually("the policy", || kubectl.run(&format!("label {resource}/a x=y --dry-run=server")).refused(&[name]))?;
    }
    let found = DoctorOutput::of(plane.kubeconfig(), "-n shop")?;
    assert_eq!(found.brief(), ["Frozen Policy bad-params: a", "Frozen Policy bad-patch: a"], "{}", found.0);
    Ok(())
}
