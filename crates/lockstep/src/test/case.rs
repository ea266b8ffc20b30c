//! One case: checks that it can fail, then plays its steps.

use std::rc::Rc;

use anyhow::{Result, bail};
use lockstep_core::Contract;
use lockstep_core::kinds::subresources::SUBRESOURCES;
use serde_json::Value;

use super::coverage::Coverage;
use super::expect;
use super::format::{self, Expect, Requester};
use super::report::Status;
use super::store::{Store, Write};
use super::suite::{Suite, set_params};
use crate::input::{Diagnostic, Document};
use crate::other_objects::OtherObjects;

const STEP_ONLY_KEYS: [&str; 5] = ["stored", "create", "update", "delete", "expect"];

pub struct Case<'a> {
    suite: &'a Suite,
    steps: Vec<Step>,
}

struct Step {
    document: Document,
    manifest: Document,
    contract: Rc<Contract>,
    stored: Option<Value>,
    write: Option<Write>,
    requester: Requester,
    cluster: OtherObjects,
    expect: Expect,
}

impl<'a> Case<'a> {
    pub fn load(suite: &'a Suite, document: &Document) -> Result<Self> {
        let case: format::Case = format::read(document)?;
        let own_keys = document.part("", case.others.into());
        let own: format::Step = format::read(&own_keys)?;
        let mut manifest = suite.contract_of(document, case.contract.as_ref())?;
        set_params(&mut manifest, &own.params, document)?;

        let requester = own.request.clone().unwrap_or_default();
        let cluster = suite.cluster_of(&own_keys, own.cluster.as_deref(), &suite.cluster)?;
        let load = |step, document| Step::load(suite, step, document, manifest.clone(), &requester, &cluster);
        let steps = match case.steps {
            None => vec![load(own, own_keys)?],
            Some(steps) => {
                if let Some(key) = STEP_ONLY_KEYS.iter().find(|key| own_keys.value.get(key).is_some()) {
                    bail!(document.diagnostic(key, format!("in a case with `steps`, `{key}` belongs in one of them")));
                }
                let place = |index: usize| document.part(&format!("steps[{index}]"), Value::Null);
                steps.into_iter().enumerate().map(|(index, step)| load(step, place(index))).collect::<Result<_>>()?
            }
        };
        if steps.iter().all(|step| step.expect == Expect::default()) {
            bail!(document.diagnostic("name", "this case expects nothing, so it cannot fail").with_fix("add `expect`"));
        }
        Ok(Self { suite, steps })
    }

    pub fn play(&self, coverage: &mut Coverage) -> Result<Status> {
        let mut store = Store::new(self.suite);
        for (index, step) in self.steps.iter().enumerate() {
            let Step { document, contract, .. } = step;
            if let Some(stored) = &step.stored {
                store.put(contract, stored).map_err(|mistake| document.diagnostic("stored", mistake.to_string()))?;
            }
            let answer = match &step.write {
                None => store.look(contract),
                Some(write) => store
                    .submit(contract, write, &step.requester, &step.cluster)
                    .map_err(|mistake| document.diagnostic(write.key(), mistake.to_string()))?,
            };
            coverage.watch(&step.manifest, contract).extend(&answer.tripped);

            let mismatches = expect::compare(&step.expect, &answer);
            if !mismatches.is_empty() {
                let step = (self.steps.len() > 1).then(|| (index + 1, document.line()));
                return Ok(Status::Failed { step, mismatches });
            }
        }
        Ok(Status::Passed)
    }
}

impl Step {
    fn load(
        suite: &Suite,
        step: format::Step,
        document: Document,
        mut manifest: Document,
        requester: &Requester,
        cluster: &OtherObjects,
    ) -> Result<Self> {
        set_params(&mut manifest, &step.params, &document)?;
        let contract = suite.compile(&manifest)?;
        let object = |key, manifest| suite.object(&document, key, manifest);
        let stored = step.stored.as_ref().map(|stored| object("stored", stored)).transpose()?;
        let write = match (&step.create, &step.update, step.delete) {
            (None, None, None) if stored.is_some() => None,
            (None, None, None) => bail!(document.diagnostic("", "expected `create`, `update`, `delete` or `stored`")),
            (Some(create), None, None) => Some(Write::Create(object("create", create)?)),
            (None, Some(update), None) => Some(Write::Update(object("update", update)?)),
            (None, None, Some(true)) => Some(Write::Delete),
            (None, None, Some(false)) => bail!(document.diagnostic("delete", "`delete` can only be true")),
            _ => bail!(
                document
                    .diagnostic("", "a step has at most one of `create`, `update` and `delete`")
                    .with_fix("list them under `steps`")
            ),
        };
        let requester = step.request.unwrap_or_else(|| requester.clone());
        let cluster = suite.cluster_of(&document, step.cluster.as_deref(), cluster)?;
        let step = Self { document, manifest, contract, stored, write, requester, cluster, expect: step.expect };
        step.check_verdict_is_expected()?;
        step.check_names()?;
        step.check_subresource()?;
        Ok(step)
    }

    fn check_verdict_is_expected(&self) -> Result<(), Diagnostic> {
        let Expect { allowed, would_be_lost, warnings, patch, .. } = &self.expect;
        match &self.write {
            Some(write) if allowed.is_none() => Err(self
                .document
                .diagnostic(write.key(), format!("this {} expects no verdict", write.key()))
                .with_fix("add `allowed: true` or `allowed: false` under `expect`")),
            None if allowed.or(*would_be_lost).is_some() || warnings.is_some() || patch.is_some() => Err(self
                .document
                .diagnostic("expect", "`stored` is not judged, so it has no `allowed`, `warnings` or `patch`")
                .with_fix("add `create`, `update` or `delete`")),
            _ => Ok(()),
        }
    }

    fn check_subresource(&self) -> Result<(), Diagnostic> {
        let mistake = |message: String| Err(self.document.diagnostic("request.subresource", message));
        match (self.requester.subresource.as_deref(), &self.write) {
            (Some(name), _) if !SUBRESOURCES.contains(&name) => {
                mistake(format!("`{name}` is none of {}", SUBRESOURCES.join(", ")))
            }
            (Some(_), Some(Write::Create(_) | Write::Delete)) => {
                mistake("only an `update` has a subresource".to_owned())
            }
            _ => Ok(()),
        }
    }

    fn check_names(&self) -> Result<(), Diagnostic> {
        let (spec, expect) = (self.contract.spec(), &self.expect);
        let entries = spec.fields.iter().map(|entry| entry.name.as_str());
        let known = entries.chain(spec.deletion.iter().map(|rule| rule.name.as_str())).collect::<Vec<_>>();

        let listed = expect.violations.iter().flatten().enumerate();
        let mut named = (expect.field.iter().map(|name| ("field".to_owned(), name)))
            .chain(listed.filter_map(|(at, one)| Some((format!("violations[{at}].field"), one.field.as_ref()?))))
            .chain(expect.record.iter().flatten().map(|(name, _)| (format!("record.{name}"), name)));
        match named.find(|(_, name)| !known.contains(&name.as_str())) {
            None => Ok(()),
            Some((place, name)) => Err(self
                .document
                .diagnostic(&format!("expect.{place}"), format!("the contract has no entry named `{name}`"))
                .with_fix(format!("use one of: {}", known.join(", ")))),
        }
    }
}
