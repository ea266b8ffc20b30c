//! The generated match conditions on a real API server. Each guards a webhook at an address where nothing listens, so
//! a write passes if it was skipped, and its error tells a call from a condition that failed.

use anyhow::{Result, bail, ensure};
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, PostParams};
use kube::config::{Config, KubeConfigOptions, Kubeconfig};
use lockstep_core::{Contract, Request, admit};
use lockstep_e2e::{eventually, fixtures, free_address};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::cluster::CLUSTER;

/// One contract's change condition, on a kind of its own. A client library, since kubectl is too slow for thousands of
/// writes.
struct Gate {
    contract: Contract,
    kind: &'static str,
    api: Api<DynamicObject>,
    runtime: Runtime,
}

impl Gate {
    fn new(kind: &'static str, mut fields: Vec<Value>) -> Result<Self> {
        fields.iter_mut().enumerate().for_each(|(index, field)| field["name"] = format!("f{index}").into());
        let name = kind.to_lowercase();
        let contract = Contract::from_manifest(&fixtures::contract(&name, kind, json!({"fields": fields})))?;
        let (_, plane) = CLUSTER.get()?;
        plane.kubectl().install_crd(fixtures::free_form_crd(kind))?;
        let rule = json!({
            "apiGroups": ["example.com"], "apiVersions": ["v1"], "resources": [format!("{name}s")], "operations": ["UPDATE"],
        });
        let configuration = json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": name},
            "webhooks": [{
                "name": "gate.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": [rule],
                "clientConfig": {"url": format!("https://{}", free_address()?)},
                "matchConditions": [{"name": "changed", "expression": contract.change_condition()}],
            }],
        });
        plane.kubectl().create(configuration).ok()?;

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let client = runtime.block_on(async {
            let kubeconfig = Kubeconfig::read_from(plane.kubeconfig())?;
            let config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
            anyhow::Ok(kube::Client::try_from(config)?)
        })?;
        let resource =
            ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk("example.com", "v1", kind), &format!("{name}s"));
        let gate = Self { contract, kind, api: Api::default_namespaced_with(client, &resource), runtime };
        let probe = gate.store("probe", json!("before"))?;
        eventually("the webhook to be in force", || {
            ensure!(gate.calls(&probe, "/spec", Some(json!("after")))?, "it is not called");
            Ok(())
        })?;
        Ok(gate)
    }

    fn store(&self, name: &str, spec: Value) -> Result<Value> {
        let mut object = fixtures::object(self.kind, name, json!({}));
        object["spec"] = spec;
        let stored =
            self.runtime.block_on(self.api.create(&PostParams::default(), &serde_json::from_value(object)?))?;
        Ok(serde_json::to_value(stored)?)
    }

    /// Whether the webhook is called when the value at `pointer` is set or removed. Fails if the condition does, or if
    /// it skips a write that the engine would refuse or patch.
    fn calls(&self, old: &Value, pointer: &str, value: Option<Value>) -> Result<bool> {
        let what = format!("{pointer} = {:.200}", json!(value).to_string());
        let mut new = old.clone();
        if old.pointer(pointer).is_some() {
            json_patch::patch(&mut new, &[serde_json::from_value(json!({"op": "remove", "path": pointer}))?])?;
        }
        if let Some(value) = value {
            json_patch::patch(
                &mut new,
                &[serde_json::from_value(json!({"op": "add", "path": pointer, "value": value}))?],
            )?;
        }
        let (name, dry_run) =
            (old["metadata"]["name"].as_str().unwrap(), PostParams { dry_run: true, ..<_>::default() });
        match self.runtime.block_on(self.api.replace(name, &dry_run, &serde_json::from_value(new.clone())?)) {
            Ok(_) => {
                let admission = admit([&self.contract], &Request::update(old, &new));
                ensure!(admission.allowed && admission.object == new, "{what} was skipped, but: {admission:?}");
                Ok(false)
            }
            Err(error) if error.to_string().contains("failed calling webhook") => Ok(true),
            Err(error) => bail!("{what}: {error}"),
        }
    }

    /// Puts a value of each type, and none, at every place in the spec.
    fn try_odd_values(&self, old: &Value, pointer: &str) -> Result<()> {
        let odd =
            [json!("x"), json!(80), json!(0.5), Value::Null, json!({}), json!([]), json!([null, {"name": []}, [1]])];
        for value in odd.into_iter().map(Some).chain([None]) {
            self.calls(old, pointer, value)?;
        }
        let below: Vec<_> = match old.pointer(pointer) {
            Some(Value::Object(map)) => map.keys().cloned().collect(),
            Some(Value::Array(items)) => (0..items.len()).map(|index| index.to_string()).collect(),
            _ => Vec::new(),
        };
        below.iter().try_for_each(|key| self.try_odd_values(old, &format!("{pointer}/{key}")))
    }

    fn expect(&self, old: &Value, is_called: bool, edits: &[(&str, Value)]) -> Result<()> {
        for (pointer, value) in edits {
            let value = Some(value.clone()).filter(|value| !value.is_null());
            ensure!(self.calls(old, pointer, value)? == is_called, "{pointer}: expected a call to be {is_called}");
        }
        Ok(())
    }
}

fn frozen(path: &str) -> Value {
    json!({"path": path, "updatePolicy": "Immutable"})
}

#[test]
fn wildcards_are_followed_to_the_leaves_that_are_read() -> Result<()> {
    let gate = Gate::new(
        "Leafy",
        vec![
            frozen("spec.containers[name=*].securityContext"),
            frozen("spec.containers[name=main].env[name=MODE].value"),
            json!({"path": "spec.pools[*].zone", "required": true}),
            frozen("spec.ports[port=80].protocol"),
        ],
    )?;
    let env = json!([{"name": "LOG", "value": "a"}, {"name": "MODE", "value": "b"}]);
    let old = gate.store(
        "o",
        json!({
            "containers": [{"name": "main", "image": "a", "env": env}, {"name": "side", "securityContext": {"uid": 1}}],
            "pools": {"a": {"zone": "x", "size": 1}},
            "ports": [{"port": 80, "protocol": "TCP"}, {"port": 443}],
        }),
    )?;
    let unread = [
        ("/spec/containers/0/image", json!("b")),
        ("/spec/containers/0/env/0", Value::Null),
        ("/spec/containers/1/env", json!([{"name": "MODE", "value": "c"}])),
        ("/spec/pools/a/size", json!(2)),
        ("/spec/ports/1/protocol", json!("UDP")),
        ("/spec/ports/2", json!({"port": 8080})),
    ];
    gate.expect(&old, false, &unread)?;
    let read = [
        ("/spec/containers/0/securityContext", json!({})),
        ("/spec/containers/0/env/1/value", json!("c")),
        ("/spec/containers/1/name", json!("other")),
        ("/spec/containers/2", json!({"name": "added"})),
        ("/spec/pools/b", json!({})),
        ("/spec/ports/0/protocol", json!("UDP")),
    ];
    gate.expect(&old, true, &read)?;
    gate.try_odd_values(&old, "/spec")?;

    let odd = json!({"containers": [null, 1, [2], {"name": {}, "env": "x"}], "pools": [null, "a", {}], "ports": {"port": 80}});
    let odd = gate.store("odd", odd)?;
    gate.expect(&odd, false, &[("/spec/other", json!(1))])?;
    gate.try_odd_values(&odd, "/spec")
}

#[test]
fn what_a_freeze_excepts_is_left_out() -> Result<()> {
    let except = [
        "replicas",
        r#"annotations["a.b/at"]"#,
        "containers[name=main].image",
        "containers[name=proxy]",
        "pools[*].size",
    ];
    let gate = Gate::new("Excepting", vec![json!({"path": "spec", "updatePolicy": "Immutable", "except": except})])?;
    let containers = json!([{"name": "main", "image": "a", "args": []}, {"name": "side", "image": "a"}]);
    let old =
        gate.store("o", json!({"replicas": 1, "class": "a", "containers": containers, "pools": {"a": {"size": 1}}}))?;
    let excepted = [
        ("/spec/replicas", json!(2)),
        ("/spec/replicas", Value::Null),
        ("/spec/annotations", json!({"a.b/at": "noon"})),
        ("/spec/containers/0/image", json!("b")),
        ("/spec/containers/2", json!({"name": "proxy", "image": "p"})),
        ("/spec/pools/a/size", json!(2)),
    ];
    gate.expect(&old, false, &excepted)?;
    let rest = [
        ("/spec/class", Value::Null),
        ("/spec/added", json!(1)),
        ("/spec/annotations", json!({"other": "x"})),
        ("/spec/containers/1/image", json!("b")),
        ("/spec/pools/a/zone", json!("x")),
    ];
    gate.expect(&old, true, &rest)?;
    gate.try_odd_values(&old, "/spec")?;

    let twins = gate.store("twins", json!({"containers": [{"name": "main"}, {"name": "main", "image": "a"}]}))?;
    gate.expect(&twins, true, &[("/spec/containers/1/image", json!("b"))])
}

#[test]
fn a_rule_or_a_default_on_a_collection_is_called_only_for_what_it_reads_of_it() -> Result<()> {
    let gate = Gate::new(
        "Reading",
        vec![
            json!({"path": "spec.scale", "validations": [{"rule": "self.most <= self.replicas && !has(self.old)"}]}),
            json!({"path": "spec.hosts", "required": true}),
            json!({"path": "spec.users[*].limits", "value": {"cpu": 1}, "defaultOnUpdate": true}),
            json!({"path": "spec.users[*].home", "valueExpression": "'/' + parent.id", "updatePolicy": "Derived", "defaultOnUpdate": true}),
        ],
    )?;
    let users = json!([{"id": "ann", "home": "/old", "limits": {"cpu": 2}}, {"id": "bob"}]);
    let scale = json!({"most": 2, "replicas": 1, "old": [1], "note": "a"});
    let old = gate.store("o", json!({"scale": scale, "hosts": ["a"], "users": users}))?;
    let unread = [
        ("/spec/scale/note", json!("b")),
        ("/spec/scale/old/0", json!(2)),
        ("/spec/hosts/1", json!("b")),
        ("/spec/users/0/limits/cpu", json!(3)),
        ("/spec/users/1/shell", json!("sh")),
    ];
    gate.expect(&old, false, &unread)?;
    let read = [
        ("/spec/scale/most", json!(3)),
        ("/spec/hosts", Value::Null),
        ("/spec/users/0/limits", Value::Null),
        ("/spec/users/1/id", json!("eve")),
        ("/spec/users/2", json!({"id": "eve"})),
    ];
    gate.expect(&old, true, &read)?;
    gate.try_odd_values(&old, "/spec")?;
    gate.try_odd_values(&gate.store("odd", json!({"scale": "x", "hosts": 1, "users": [{"limits": []}]}))?, "/spec")
}

#[test]
fn a_collection_too_large_for_a_loop_is_compared_whole() -> Result<()> {
    let gate =
        Gate::new("Bulky", vec![frozen("spec.list[*].a"), frozen("spec.map[*].a"), frozen("spec.grid[*][*].a")])?;
    let items = |count: usize, b: u8| Value::from(vec![json!({"a": 1, "b": b}); count]);
    let entries = |count: usize| (0..count).map(|key| (format!("k{key}"), json!({"a": 1, "b": 1}))).collect::<Value>();

    let ordinary = gate.store("ordinary", json!({"list": items(100, 1), "map": entries(100)}))?;
    gate.expect(&ordinary, false, &[("/spec/list/99/b", json!(2)), ("/spec/map/k99/b", json!(2))])?;
    gate.expect(&ordinary, true, &[("/spec/list/99/a", json!(2)), ("/spec/map/k99/a", json!(2))])?;

    let large = gate.store("large", json!({"list": items(20_000, 1), "map": entries(2000)}))?;
    gate.expect(&large, false, &[("/spec/other", json!(1))])?;
    gate.expect(&large, true, &[("/spec/list/19999/a", json!(2)), ("/spec/map/k1999/b", json!(2))])?;

    // Every round of both loops is made, at each size that could be their limit.
    for side in [16, 32, 64, 128] {
        let grid = |b| Value::from(vec![items(side, b); side]);
        gate.calls(&gate.store(&format!("grid{side}"), json!({"grid": grid(1)}))?, "/spec/grid", Some(grid(2)))?;
    }
    Ok(())
}

#[test]
fn the_largest_contracts_have_conditions_that_the_api_server_takes() -> Result<()> {
    let deep = ["[*]", ".a", "[name=x]"].map(|step| frozen(&format!("spec.deep{}", step.repeat(30))));
    let wide = (0..125).map(|index| frozen(&format!("spec.wide.list{index}[name=*].env[name=*].value")));
    let required = (0..127).map(|index| json!({"path": format!("spec.deep.a.a.key{index}"), "required": true}));
    let required = required.chain([deep[1].clone()]).collect();
    for (kind, fields) in [("Deep", deep.to_vec()), ("Wide", wide.chain(deep).collect()), ("Needy", required)] {
        let gate = Gate::new(kind, fields)?;
        let nested = (0..30).fold(json!(1), |inner, _| json!({"a": inner}));
        let old = gate.store("o", json!({"deep": nested}))?;
        gate.expect(&old, false, &[("/spec/other", json!(1))])?;
        gate.expect(&old, true, &[(&format!("/spec/deep{}", "/a".repeat(30)), json!(2))])?;
    }
    Ok(())
}
