//! One control plane, with a webhook that notes what the API server shows it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use lockstep_core::Contract;
use lockstep_core::lint::{self, Finding};
use lockstep_core::schema::built_in_version;
use lockstep_e2e::{ControlPlane, Kubectl, Shared};
use serde_json::{Value, json};

use crate::hook::{self, Hook, Reply};

/// Objects with a name that starts so are noted and refused.
pub const SHOWN: &str = "shown-";

pub struct Server {
    pub plane: ControlPlane,
    pub kubectl: Kubectl,
    /// The `/openapi/v3` document of each built-in `apiVersion`.
    pub documents: BTreeMap<String, Value>,
    /// Whether it is the release that the carried schemas describe.
    pub is_the_carried_release: bool,
    seen: Arc<Mutex<BTreeMap<String, Value>>>,
}

pub fn server() -> Result<&'static Server> {
    static SERVER: Shared<Server> = Shared::new(start);
    SERVER.get()
}

fn start() -> Result<Server> {
    let plane = ControlPlane::start()?;
    let kubectl = plane.kubectl().new_namespace("schemas")?;
    let get = |path: &str| kubectl.run(&format!("get --raw {path}")).json();
    let mut documents = BTreeMap::new();
    for path in get("/openapi/v3")?["paths"].as_object().context("no OpenAPI paths")?.keys() {
        let grouped = path.strip_prefix("apis/").filter(|api_version| api_version.contains('/'));
        if let Some(api_version) = grouped.or_else(|| path.strip_prefix("api/")) {
            documents.insert(api_version.to_owned(), get(&format!("/openapi/v3/{path}"))?);
        }
    }
    let version = get("/version")?["gitVersion"].take();
    let is_the_carried_release =
        version.as_str().is_some_and(|text| text.starts_with(&format!("v{}.", built_in_version())));

    let seen = Arc::new(Mutex::new(BTreeMap::new()));
    let notes = Arc::clone(&seen);
    let hook = Hook::start(move |request| {
        if !hook::name(request).starts_with(SHOWN) {
            return Reply::Allow;
        }
        let mut notes = notes.lock().unwrap_or_else(PoisonError::into_inner);
        notes.insert(hook::name(request).to_owned(), request["object"].clone());
        Reply::Deny(403, "noted".to_owned())
    })?;
    let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE"]});
    let only_dry_runs = json!({"name": "dry", "expression": "request.dryRun"});
    hook.mutates(&kubectl, "notes", json!({"rules": [rule], "matchConditions": [only_dry_runs]}))?;
    Ok(Server { plane, kubectl, documents, is_the_carried_release, seen })
}

impl Server {
    /// Sends each object as a dry run, in one call. Returns what the first mutating webhook saw of each, if anything.
    pub fn shown(&self, objects: &[Value]) -> Vec<Option<Value>> {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        let _refusals = self.kubectl.with_flag("--dry-run=server").create(list);
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        objects.iter().map(|object| seen.remove(object["metadata"]["name"].as_str()?)).collect()
    }
}

/// What lint says of a contract with this one entry on the object's kind, notes included.
pub fn advice(object: &Value, entry: &Value, crds: &[&Value]) -> Result<Vec<Finding>> {
    let spec = json!({"targets": [{"apiVersion": object["apiVersion"], "kind": object["kind"]}], "fields": [entry]});
    let contract = Contract::compile("c", serde_json::from_value(spec)?)?;
    Ok(lint::advise(&contract, &lint::check_targets(&contract, crds), &[]))
}

/// Where two objects differ, apart from what no rule sees. `null` is absence.
pub fn differences(ours: &Value, theirs: &Value, path: &str) -> Vec<String> {
    let is_hidden = |key: &str| lockstep_core::STRIPPED_METADATA.contains(&key) || key == "namespace";
    match (ours, theirs) {
        (Value::Object(a), Value::Object(b)) => {
            let keys = a.keys().chain(b.keys().filter(|key| !a.contains_key(*key)));
            let keys = keys.filter(|key| !(path == ".metadata" && is_hidden(key)));
            keys.flat_map(|key| differences(&ours[key], &theirs[key], &format!("{path}.{key}"))).collect()
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).flat_map(|(a, b)| differences(a, b, &format!("{path}[]"))).collect()
        }
        _ if ours == theirs => Vec::new(),
        _ => vec![format!("{path}: Lockstep has {ours}, and the API server {theirs}")],
    }
}
