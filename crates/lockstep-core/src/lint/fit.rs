//! The checks that need a CustomResourceDefinition.

use serde_json::Value;

use super::finding::{Check, Finding};
use super::subject::{Reach, Subject};
use crate::base::fault::nearest;
use crate::contract::Contract;
use crate::expression::{Expression, Possibility};
use crate::json::path::Path;
use crate::rules::{self, Timing};
use crate::schema::{Missing, Schema, served_versions, type_of};
use crate::spec::{Normalize, Target, UpdatePolicy};

const OTHER_VALUE: &str = "write a value that the schema takes";

pub(super) fn check(contract: &Contract, target: &Target, crd: &Value) -> Vec<Finding> {
    let Some(root) = Schema::from_crd(crd, &target.api_version, &target.kind) else {
        let index = contract.spec().targets.iter().position(|own| own == target).unwrap_or_default();
        let names: Vec<_> = served_versions(crd).filter_map(|version| version["name"].as_str()).collect();
        let (place, fix) = (format!("spec.targets[{index}].apiVersion"), format!("use one of: {}", names.join(", ")));
        let message = format!("{} is not served in version {}", target.kind, target.version());
        return vec![Finding::new(contract, Check::UnknownVersion, place, message, fix)];
    };
    let mut checker = Checker { contract, kind: &target.kind, root, findings: Vec::new() };
    Subject::all(contract).for_each(|subject| checker.entry(subject));
    for (index, rule) in contract.rules.deletion.iter().enumerate() {
        if let Some(when) = &rule.when {
            checker.expression(&format!("spec.deletion[{index}].when"), when, &Path::default());
        }
    }
    checker.findings
}

struct Checker<'a> {
    contract: &'a Contract,
    kind: &'a str,
    root: Schema<'a>,
    findings: Vec<Finding>,
}

impl<'a> Checker<'a> {
    fn entry(&mut self, subject: Subject<'_>) {
        let entry = subject.entry;
        let node = self.follow(subject, "path", &entry.path, entry.source.as_ref().map(|_| "default"));
        if let Some(node) = node {
            self.value(subject, node);
            for (index, except) in entry.except.iter().enumerate() {
                self.follow(subject, &format!("except[{index}]"), &entry.path.join(&except.0), None);
            }
        }
        if !subject.ignores(Check::UnknownField) {
            subject
                .expressions()
                .for_each(|(key, expression)| self.expression(&subject.place(&key), expression, &entry.path));
        }
        self.record(subject, node);
        self.scale(subject);
    }

    /// What is wrong with a path, and the fix.
    fn describe(&self, path: &Path, missing: &Missing<'_>) -> (String, String) {
        let above = Path(path.0[..missing.step].to_vec());
        let holder = if above.0.is_empty() { "the top level".to_owned() } else { above.to_string() };
        let Some(key) = &missing.key else {
            let kind = missing.holder.type_name().unwrap_or_default();
            let fix = if kind == "array" { "go through its items with [*] or [name=*]" } else { "correct the path" };
            return (
                format!("in the schema of {}, {holder} is of type {kind}, so {path} leads nowhere", self.kind),
                fix.to_owned(),
            );
        };
        let fix = nearest(key, missing.holder.keys()).map_or_else(
            || "correct the name, or add the field to the CRD".to_owned(),
            |near| format!("did you mean `{near}`?"),
        );
        (format!("the schema of {} has no `{key}` in {holder}", self.kind), fix)
    }

    /// The schema at one of an entry's paths. `written` names what Lockstep would write there.
    fn follow(&mut self, subject: Subject<'_>, key: &str, path: &Path, written: Option<&str>) -> Option<Schema<'a>> {
        let missing = match self.root.follow(path) {
            Ok(node) => return Some(node),
            Err(missing) => missing,
        };
        let (message, fix) = self.describe(path, &missing);
        let finding = match written {
            Some(what) => subject.finding(Check::Pruned, key, format!("{message}, so the {what} would be pruned"), fix),
            None => subject.finding(Check::UnknownField, key, message, fix),
        };
        let column = missing.key.filter(|_| key == "path").and_then(|name| {
            let (text, skipped) = (&subject.spec().path, Path(path.0[..missing.step].to_vec()).to_string().len());
            Some((1, text[..skipped + text.get(skipped..)?.find(&name)?].chars().count() + 1))
        });
        self.findings.extend(finding.map(|finding| Finding { position: column, ..finding }));
        None
    }

    fn expression(&mut self, place: &str, expression: &Expression, own: &Path) {
        for reach in
            expression.outline().references.iter().filter_map(|reference| Reach::of(self.contract, own, reference))
        {
            let is_map = |path: &Path| self.root.follow(path).is_ok_and(|node| node.type_name() == Some("object"));
            let reach = reach.as_key().filter(|_| reach.paths.iter().all(is_map)).unwrap_or(reach);
            let mut failures = reach.paths.iter().map(|path| Some((path, self.root.follow(path).err()?)));
            // A step of an entry's own path is reported there.
            if let Some(Some((path, missing))) = failures.next()
                && failures.all(|failure| failure.is_some())
                && reach.spells(path, missing.step)
            {
                let (message, fix) = self.describe(path, &missing);
                let finding = Finding::new(self.contract, Check::UnknownField, place.to_owned(), message, fix);
                self.findings.push(Finding { position: reach.position(path, missing.step), ..finding });
            }
        }
    }

    fn value(&mut self, subject: Subject<'_>, node: Schema<'_>) {
        let path = &subject.entry.path;
        let fix =
            if node.type_name() == Some("string") { "put it in quotes, or in CEL use string()" } else { OTHER_VALUE };
        let of_type = |kind: &str| {
            let wanted = node.type_name().filter(|_| !node.takes(kind))?;
            Some(format!("{path}: the value is of type {kind}, and the schema wants {wanted}"))
        };
        for possibility in subject.possibilities() {
            let problem = match &possibility {
                Possibility::Literal(value) => {
                    let mut value = value.clone();
                    let (pruned, _) = node.decode_part(&mut value);
                    if let Some(at) = pruned.first() {
                        let message = format!(
                            "the schema of {} has no {at} in {path}, so it would be pruned from the default",
                            self.kind
                        );
                        let fix = "correct the name, or add the field to the CRD";
                        self.findings.extend(subject.finding(Check::Pruned, subject.value_key(), message, fix));
                    }
                    node.validate(&value).first().map(|mismatch| format!("{path}: {mismatch}"))
                }
                Possibility::Like(value) => of_type(type_of(value)),
                Possibility::Reference(reference) => Reach::of(self.contract, path, reference)
                    .and_then(|reach| self.normalized_kind(reach.paths.first()?))
                    .and_then(of_type),
            };
            let fix = if matches!(possibility, Possibility::Literal(Value::String(_))) { OTHER_VALUE } else { fix };
            self.findings.extend(
                problem.and_then(|problem| subject.finding(Check::WrongType, subject.value_key(), problem, fix)),
            );
        }
        let implied = subject.spec().absent_means.as_ref().map(type_of).and_then(of_type);
        if let (Some(problem), None) = (implied, subject.entry.normalize) {
            self.findings.extend(subject.finding(Check::WrongType, "absentMeans", problem, fix));
        }
    }

    /// The type that rules see at a path.
    fn normalized_kind(&self, path: &Path) -> Option<&'a str> {
        let makes_text = |subject: Subject<'_>| subject.entry.normalize.is_some_and(|form| form != Normalize::Set);
        let is_text = Subject::all(self.contract).any(|subject| subject.entry.path.meets(path) && makes_text(subject));
        if is_text { Some("string") } else { self.root.follow(path).ok()?.type_name() }
    }

    fn record(&mut self, subject: Subject<'_>, field: Option<Schema<'_>>) {
        let Some(record) = &subject.entry.record else { return };
        if !self.root.has_status() {
            let message = format!("{} has no status subresource, so its record cannot be kept", self.kind);
            let fix = "add `subresources: {status: {}}` to this version of the CRD";
            self.findings.extend(subject.finding(Check::NoStatusSubresource, "record", message, fix));
        }
        if let Some(node) = self.follow(subject, "record.path", &record.path, Some("record"))
            && let Some(kind) = field.and_then(|_| self.normalized_kind(&subject.entry.path))
            && let Some(wanted) = node.type_name().filter(|_| !record.read_only && !node.takes(kind))
        {
            let message =
                format!("the normalized value is of type {kind}, and the schema wants {wanted} in {}", record.path);
            self.findings.extend(subject.finding(
                Check::WrongType,
                "record.path",
                message,
                "give the record that type in the CRD",
            ));
        }
    }

    fn scale(&mut self, subject: Subject<'_>) {
        let Some(replicas) = self.root.replicas_path else { return };
        let replicas = Path::of_keys(replicas.trim_start_matches('.').split('.'));
        let entry = subject.entry;
        let is_excepted = entry.except.iter().any(|except| entry.path.join(&except.0).covers(&replicas));
        let is_compared = entry.policy != UpdatePolicy::Mutable && !is_excepted;
        let wants_value = |reach: &Reach| !reach.is_presence && reach.as_key().is_none();
        let sees = |reach: &Reach| wants_value(reach) && reach.paths.iter().any(|path| path.covers(&replicas));
        let reads = |expression: &Expression| subject.reaches(&expression.outline()).iter().any(sees);
        let refuses = |check: &rules::Check| check.timing != Timing::Create && !check.only_warns && reads(&check.rule);
        let (key, fix) = if is_compared && entry.path.meets(&replicas) {
            ("path".to_owned(), "drop the policy, or state it in the CRD's schema, which /scale obeys")
        } else if is_compared && entry.path.covers(&replicas) {
            ("path".to_owned(), "leave it out with `except`, or bound it in the CRD's schema, which /scale obeys")
        } else if let Some(index) = entry.checks.iter().position(refuses) {
            (format!("validations[{index}].rule"), "move the rule to the CRD's schema, which /scale obeys")
        } else if entry.is_derived() && entry.value_expression().is_some_and(reads) {
            ("valueExpression".to_owned(), "derive it from another field, or make it a default with `Mutable`")
        } else {
            return;
        };
        let message =
            format!("the /scale subresource of {} changes {replicas}, and its writes are not judged", self.kind);
        self.findings.extend(subject.finding(Check::Scalable, &key, message, fix));
    }
}
