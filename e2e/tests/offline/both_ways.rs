//! Sends the same writes to the cluster and to `lockstep admit`, and compares.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{Answer, Kubectl, Scratch, lockstep_binary};
use serde_json::{Value, json};

use crate::CLUSTER;
use crate::generate::ID;

/// How the writes ended, so that a test can tell that it met each outcome.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub admitted: usize,
    pub by_contract: usize,
    pub by_server: usize,
}

pub struct BothWays {
    kubectl: Kubectl,
    scratch: Scratch,
    flags: String,
    pub tally: Tally,
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

fn documents(objects: &[Value]) -> String {
    objects.iter().map(Value::to_string).collect::<Vec<_>>().join("\n")
}

fn stream(text: &str) -> Result<Vec<Value>> {
    let documents = serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<Value>, _>>()?;
    let items = |document: Value| document["items"].as_array().cloned().unwrap_or_else(|| vec![document]);
    Ok(documents.into_iter().flat_map(items).collect())
}

impl BothWays {
    pub fn new(namespace: &str, crds: &[Value], contracts: &[Value]) -> Result<Self> {
        let (kubectl, scratch) = (CLUSTER.get()?.0.kubectl().new_namespace(namespace)?, Scratch::new()?);
        crds.iter().try_for_each(|crd| kubectl.install_crd(crd))?;
        contracts.iter().try_for_each(|contract| kubectl.apply_contract(contract))?;
        scratch.write("crds.json", list(crds))?;
        scratch.write("contracts.json", list(contracts))?;
        let schemas = if crds.is_empty() { "--api-server" } else { "--crd crds.json" };
        let flags = format!("admit -o json -c contracts.json -f - -n {namespace} {schemas}");
        Ok(Self { kubectl, scratch, flags, tally: Tally::default() })
    }

    /// Returns the objects that were stored.
    pub fn create(&mut self, sent: &[Value]) -> Result<Vec<Value>> {
        let live = self.kubectl.run_with_input("create --validate=false -o json -f -", documents(sent));
        let stored = stream(&live.stdout)?;
        self.compare(sent, "", &stored, &live.stderr)?;
        Ok(stored)
    }

    /// Replaces each object, or its subresource. Returns the objects as they are afterwards.
    pub fn update(&mut self, stored: &[Value], sent: &[Value], subresource: Option<&str>) -> Result<Vec<Value>> {
        let flag = subresource.map(|name| format!("--subresource={name}")).unwrap_or_default();
        let (changed, refusals) =
            if subresource == Some("scale") { self.scale(sent)? } else { self.replace(sent, &flag)? };
        self.scratch.write("stored.json", list(stored))?;
        self.compare(sent, &format!("--old stored.json {flag}"), &changed, &refusals)?;
        Ok(stored.iter().map(|object| same_in(&changed, object).unwrap_or(object).clone()).collect())
    }

    fn replace(&self, sent: &[Value], flag: &str) -> Result<(Vec<Value>, String)> {
        let live =
            self.kubectl.run_with_input(&format!("replace --validate=false -o json -f - {flag}"), documents(sent));
        Ok((stream(&live.stdout)?, live.stderr))
    }

    fn scale(&self, sent: &[Value]) -> Result<(Vec<Value>, String)> {
        let (mut changed, mut refusals) = (Vec::new(), String::new());
        for object in sent {
            let name = format!("{}/{}", object["kind"], object["metadata"]["name"]);
            let patch = json!({"spec": {"replicas": object["spec"]["replicas"]}});
            let live = self.kubectl.patch(&format!("{name} --subresource=scale"), patch);
            refusals += &live.stderr;
            if live.code == Some(0) {
                changed.push(self.kubectl.get(&name)?);
            }
        }
        Ok((changed, refusals))
    }

    fn compare(&mut self, sent: &[Value], flags: &str, live: &[Value], refusals: &str) -> Result<()> {
        let mut command = Command::new(lockstep_binary()?);
        command.current_dir(self.scratch.path()).args(format!("{} {flags}", self.flags).split_whitespace());
        let answer = Answer::of(&mut command, &list(sent));
        let verdicts = stream(&answer.stdout)?;
        ensure!(matches!(answer.code, Some(0 | 1)) && verdicts.len() == sent.len(), "{}", answer.stderr);

        let mut found = Vec::new();
        for (object, verdict) in sent.iter().zip(&verdicts) {
            let name = format!("{} {}", object.pointer(ID).context("no id")?, object["metadata"]["name"]);
            let (errors, violations) = (&verdict["serverErrors"], &verdict["violations"]);
            match (verdict["allowed"] == true, same_in(live, object)) {
                (true, Some(live)) => {
                    self.tally.admitted += 1;
                    let (ours, theirs) = (comparable(&verdict["object"]), comparable(live));
                    found
                        .extend((ours != theirs).then(|| format!("{name} needs {}", json_patch::diff(&ours, &theirs))));
                }
                (false, None) if errors.is_null() => self.tally.by_contract += 1,
                (false, None) => self.tally.by_server += 1,
                (true, None) => found.push(format!("{name} is admitted only offline")),
                (false, Some(_)) => found.push(format!("{name} is refused only offline: {errors} {violations}")),
            }
        }
        ensure!(found.is_empty(), "with `{flags}`:\n{}\nThe cluster said:\n{refusals}", found.join("\n"));
        Ok(())
    }
}

fn same_in<'a>(objects: &'a [Value], object: &Value) -> Option<&'a Value> {
    objects.iter().find(|other| other.pointer(ID) == object.pointer(ID))
}

/// The object without what no two runs share, and without the status that a built-in kind starts with.
fn comparable(object: &Value) -> Value {
    let mut object = without_null_times(object);
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.retain(|key, _| !lockstep_core::STRIPPED_METADATA.contains(&key.as_str()));
    if metadata.contains_key("generateName") {
        metadata["name"] = metadata["name"].as_str().map(str::len).into();
    }
    if !object["apiVersion"].as_str().unwrap().contains('.') {
        object.as_object_mut().unwrap().remove("status");
    }
    object
}

/// Before 1.34, the metadata of a template has `creationTimestamp: null`.
fn without_null_times(value: &Value) -> Value {
    let Some(map) = value.as_object() else { return value.clone() };
    let kept = map.iter().filter(|(key, inner)| !(*key == "creationTimestamp" && inner.is_null()));
    kept.map(|(key, inner)| (key, without_null_times(inner))).collect()
}
