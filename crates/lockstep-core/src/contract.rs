//! A compiled contract, and the questions that it answers.

use lockstep_json::Projection;
use serde_json::Value;

use crate::analysis::reads;
use crate::base::answers::{Audit, Explanation, Mutation, Verdict};
use crate::base::fault::Faults;
use crate::base::request::{Request, Write};
use crate::expected::{defaulter, restore, verdict};
use crate::rules::Rules;
use crate::spec::{ContractSpec, Enforcement, Subresource, WhileTerminating, group_of};
use crate::{compile, expected};

/// A contract that compiles. It is immutable, and cheap to share between threads.
#[derive(Debug)]
pub struct Contract {
    spec: ContractSpec,
    pub(crate) rules: Rules,
    reads: Projection,
}

impl Contract {
    /// Compiles a whole FieldContract manifest. Its `status`, and all metadata but the name, are ignored.
    pub fn from_manifest(manifest: &Value) -> Result<Self, Faults> {
        let (name, spec, mut faults) = compile::read_manifest(manifest);
        let compiled = Self::compile(&name, spec);
        if faults.is_empty() {
            return compiled;
        }
        // A fault in the placeholder for a malformed part would only repeat the first one.
        let mut further = compiled.err().map(|faults| faults.0).unwrap_or_default();
        further.retain(|fault| manifest.is_object() && !faults.iter().any(|malformed| fault.is_within(malformed)));
        faults.extend(further);
        Err(Faults(faults))
    }

    /// Compiles a spec.
    pub fn compile(name: &str, spec: ContractSpec) -> Result<Self, Faults> {
        let rules = compile::compile(name, &spec)?;
        Ok(Self { reads: reads::always(&rules, &spec), rules, spec })
    }

    /// The contract's name.
    pub fn name(&self) -> &str {
        &self.rules.name
    }

    /// The spec, as written.
    pub fn spec(&self) -> &ContractSpec {
        &self.spec
    }

    /// Whether the object's group and kind are among the targets.
    pub fn targets(&self, object: &Value) -> bool {
        let group = object["apiVersion"].as_str().map(group_of);
        self.spec.targets.iter().any(|target| Some(target.group()) == group && object["kind"] == target.kind)
    }

    /// Whether `objectSelector` holds for the object. The caller answers for `namespaceSelector`.
    pub fn selects(&self, object: &Value) -> bool {
        let label = |key: &str| object["metadata"]["labels"][key].as_str();
        self.spec.object_selector.as_ref().is_none_or(|selector| selector.matches(label))
    }

    /// All that any method here reads of an object: the answers for a projected object and a whole one are the same.
    pub fn reads(&self) -> &Projection {
        &self.reads
    }

    /// The part of [`reads`](Self::reads) that is enough for [`validate`](Self::validate), [`audit`](Self::audit), and
    /// [`mutate`](Self::mutate) on a CREATE.
    pub fn reads_to_judge(&self) -> &Projection {
        &self.reads
    }

    /// Why the contract leaves a request alone, if it does.
    fn reason_to_skip(&self, request: &Request<'_>) -> Option<&'static str> {
        let exempt = &self.spec.exempt;
        let lists = |list: &[String], name: Option<&str>| list.iter().any(|listed| Some(listed.as_str()) == name);
        let is_terminating = request.stored().is_some_and(|old| !old["metadata"]["deletionTimestamp"].is_null());
        let is_delete = matches!(request.write, Write::Delete { .. });
        if lists(&exempt.api_versions, request.api_version.or_else(|| request.object()["apiVersion"].as_str()))
            || lists(&exempt.users, request.user)
            || request.groups.iter().any(|group| lists(&exempt.groups, Some(group)))
        {
            Some("the request is exempt")
        } else if !self.selects(request.object()) && !request.stored().is_some_and(|old| self.selects(old)) {
            Some("objectSelector does not match")
        } else if request.writes_status && !self.spec.subresources.contains(&Subresource::Status) {
            Some("the contract does not judge status")
        } else if is_terminating && (is_delete || self.spec.while_terminating == WhileTerminating::Skip) {
            Some("the object is terminating")
        } else {
            None
        }
    }

    /// Whether `exempt`, `objectSelector` or `whileTerminating` leave the request unjudged. This reads only the objects'
    /// `apiVersion`, labels and `deletionTimestamp`.
    pub fn skips(&self, request: &Request<'_>) -> bool {
        self.reason_to_skip(request).is_some()
    }

    /// The defaulter: defaults on CREATE, restored values on UPDATE. It honours `exempt`, `objectSelector`,
    /// `whileTerminating` and `enforcement`, and takes for granted that the object is of a target kind.
    pub fn mutate(&self, request: &Request<'_>) -> Mutation {
        let rules = &self.rules;
        match request.write {
            _ if self.spec.enforcement == Enforcement::Audit || self.reason_to_skip(request).is_some() => {
                Mutation::default()
            }
            Write::Create { new } => defaulter::defaults(rules, new).mutation(rules),
            Write::Update { old, new } => restore::restore(rules, old, new),
            Write::Delete { .. } => Mutation::default(),
        }
    }

    /// The validator. It honours what [`mutate`](Self::mutate) does. Before refusing a DELETE in a namespace, the
    /// caller must make sure that the namespace is live.
    pub fn validate(&self, request: &Request<'_>) -> Verdict {
        let judgements = match request.write {
            _ if self.reason_to_skip(request).is_some() => Vec::new(),
            Write::Create { new } => verdict::judge_create(&self.rules, new),
            Write::Update { old, new } => expected::judge_update(&self.rules, old, new),
            Write::Delete { old } => expected::judge_delete(&self.rules, old),
        };
        verdict::verdict(judgements, self.spec.enforcement)
    }

    /// The state violations of a stored object, and the records that it lacks. Empty if it is not selected.
    pub fn audit(&self, stored: &Value) -> Audit {
        if !self.selects(stored) {
            return Audit::default();
        }
        let (judgements, mut records) = expected::judge_stored(&self.rules, stored);
        if self.spec.enforcement == Enforcement::Audit {
            records.clear();
        }
        Audit { violations: verdict::verdict(judgements, Enforcement::Audit).violations, omitted: 0, records }
    }

    /// How each entry sees each of its locations in a CREATE or an UPDATE.
    pub fn explain(&self, request: &Request<'_>) -> Vec<Explanation> {
        let (Write::Create { new } | Write::Update { new, .. }) = request.write else { return Vec::new() };
        let explanations = expected::explain(&self.rules, request.stored(), new);
        let Some(reason) = self.reason_to_skip(request) else { return explanations };
        let skip = |seen| Explanation { applied: false, skipped: Some(reason.to_owned()), expected: None, ..seen };
        explanations.into_iter().map(skip).collect()
    }
}
