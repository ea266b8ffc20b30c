//! Outside inputs on a real API server, with an operator that has only the permissions that it is given.

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{ControlPlane, Kubectl, Operator, fixtures};
use serde_json::{Value, json};

const CONTRACT: &str = r#"
fields:
- name: creator
  path: metadata.annotations.creator
  valueExpression: request.userInfo.username
  updatePolicy: Immutable
  validations: [{rule: self == request.userInfo.username, createOnly: true}]
- {name: team, path: spec.team, valueExpression: namespaceObject.metadata.labels.?team}
- {name: seen, path: spec.seen, valueExpression: "'%s %s'.format([request.dryRun, request.userInfo.uid])"}
- name: tea
  path: spec.tea
  when: has(parent.menu)
  valueExpression: lookup('v1', 'ConfigMap', object.metadata.namespace, parent.menu).?data.tea
- name: settings
  path: spec.settings
  validations:
  - rule: oldSelf == optional.of(self) || lookup('v1', 'ConfigMap', object.metadata.namespace, self).hasValue()
    optionalOldSelf: true
    message: no such ConfigMap
- {name: zone, path: "spec.env[name=ZONE].value", value: east, addItem: true}
- {name: version, path: spec.version, rewrite: "self.startsWith('v') ? self : 'v' + self", updatePolicy: Immutable}
deletion:
- {name: admins, when: "!('admins' in request.userInfo.groups)", messageExpression: "request.userInfo.username + ' is no admin'"}
"#;

fn grant(kubectl: &Kubectl, name: &str, subjects: &str, rules: &Value) -> Result<()> {
    let metadata = json!({"name": name});
    let role = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": metadata, "rules": rules});
    kubectl.create(role).ok()?;
    kubectl.run(&format!("create clusterrolebinding {name} --clusterrole={name} {subjects}")).ok().map(drop)
}

fn widget(name: &str, spec: &Value) -> Value {
    fixtures::widget(name, json!({"metadata": {"finalizers": ["example.com/hold"]}, "spec": spec}))
}

#[test]
fn the_user_the_namespace_and_other_objects_are_read_with_the_operators_role() -> Result<()> {
    let plane = ControlPlane::start()?;
    plane.kubectl().new_namespace("lockstep-system")?;
    let admin = plane.kubectl().new_namespace("shop")?;
    let all =
        |groups: &[&str], resources: &[&str]| json!({"apiGroups": groups, "resources": resources, "verbs": ["*"]});
    let groups = [
        "admissionregistration.k8s.io",
        "apiextensions.k8s.io",
        "coordination.k8s.io",
        "events.k8s.io",
        "lockstep.dev",
    ];
    let widgets = all(&["example.com"], &["*"]);
    grant(
        &admin,
        "own",
        "--user=operator",
        &json!([all(&groups, &["*"]), all(&[""], &["namespaces", "secrets"]), widgets]),
    )?;
    grant(&admin, "tenant", "--user=ann --user=bob", &json!([widgets]))?;
    let _operator = Operator::builder(&plane).kubeconfig(&plane.kubeconfig_for("operator", None)?).start()?;
    admin.install_crd(fixtures::free_form_crd("Widget"))?;
    admin.run("label namespace shop team=retail").ok()?;
    admin.run("create configmap prices --from-literal=tea=cheap").ok()?;

    let misused = json!({"fields": [{"name": "a", "path": "spec.a", "when": "request.dryRun"}]});
    admin.apply(fixtures::contract("outside", "Widget", serde_saphyr::from_str(CONTRACT)?)).ok()?;
    let ready = admin.wait_for_reason("outside", "Forbidden")?;
    admin.apply(fixtures::contract("misused", "Widget", misused)).refused(&["column 1", "outside input"])?;

    let ann = admin.with_flag("--as=ann").with_flag("--as-uid=7");
    for spec in [json!({"settings": "prices"}), json!({"menu": "prices"})] {
        ann.create(widget("w", &spec)).refused(&["EvaluationError", "may not get"])?;
    }
    let message = ready["message"].as_str().context("no message")?;
    let advised: Value = serde_saphyr::from_str(&message[message.find('{').context("no rule")?..])?;
    grant(&admin, "lookups", "--user=operator", &json!([advised]))?;
    admin.wait_ready("outside")?;

    create(&ann)?;
    outlive_the_referent(&admin)
}

fn create(ann: &Kubectl) -> Result<()> {
    for missing in ["taxes", "prices?x", "../prices"] {
        ann.create(widget("w", &json!({"settings": missing}))).refused(&["no such ConfigMap"])?;
    }
    let forged = fixtures::widget("w", json!({"metadata": {"annotations": {"creator": "bob"}}}));
    ann.create(forged).refused(&["creator"])?;
    let manifest =
        widget("w", &json!({"settings": "prices", "menu": "prices", "version": "1", "env": [{"name": "A"}]}));
    let rehearsed = ann.run_with_input("create --dry-run=server -o json -f -", &manifest).json()?;
    ensure!(rehearsed["spec"]["seen"] == "true 7", "{rehearsed}");

    ann.apply(&manifest).ok_without_warning()?;
    ann.apply(&manifest).ok_without_warning()?;
    let stored = ann.get("widget/w")?;
    let env = json!([{"name": "A"}, {"name": "ZONE", "value": "east"}]);
    let written = json!({"team": "retail", "seen": "false 7", "tea": "cheap", "version": "v1", "env": env});
    ensure!(stored["spec"] == fixtures::merged(manifest["spec"].clone(), written), "{stored}");
    ensure!(stored["metadata"]["annotations"]["creator"] == "ann" && stored["metadata"]["generation"] == 1, "{stored}");
    Ok(())
}

fn outlive_the_referent(admin: &Kubectl) -> Result<()> {
    let bob = admin.with_flag("--as=bob");
    admin.run("delete configmap prices").ok()?;
    bob.run("annotate widget/w creator=bob --overwrite").refused(&["Immutable"])?;
    bob.patch("widget/w", json!({"spec": {"settings": "taxes"}})).refused(&["no such ConfigMap"])?;
    bob.patch("widget/w", json!({"spec": {"size": 2, "env": []}})).ok()?;
    bob.run("delete widget/w --wait=false").refused(&["bob is no admin"])?;
    bob.run("delete widget/w --wait=false --as-group=admins").ok()?;
    bob.patch("widget/w", json!({"metadata": {"finalizers": null}})).ok_without_warning()?;
    admin.wait_until_gone("widget/w")
}
