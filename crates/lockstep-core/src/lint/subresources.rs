//! Records that cannot be kept, and rules that a write to a subresource goes round.

use super::finding::{Check, Finding};
use super::subject::{Reach, Subject};
use super::types::World;
use crate::expression::Expression;
use crate::json::path::Path;
use crate::kinds::side_writes::{SideWrite, side_writes};
use crate::rules::{self, Timing};
use crate::spec::{Subresource, Target, UpdatePolicy};

pub(super) fn entry(world: World<'_>, target: &Target, subject: Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if subject.entry.record.is_some() && !world.root.has_status() {
        let message = format!("{} has no status subresource, so its record cannot be kept", world.kind);
        let fix = if world.root.is_built_in() {
            "use `Immutable` or `SetOnce`"
        } else {
            "add `subresources: {status: {}}` to this version of the CRD"
        };
        findings.extend(subject.finding(Check::NoStatusSubresource, "record", message, fix));
    }
    let mut writes = side_writes(target.group(), &target.kind, world.root.has_status());
    let scale = |path: &'_ str| SideWrite {
        by: "/scale",
        listed_as: Subresource::Scale,
        path: Path::of_keys(path.trim_start_matches('.').split('.')),
    };
    writes.extend(world.root.replicas_path.map(scale));
    let listed = &world.contract.spec().subresources;
    for wanted in [Subresource::Scale, Subresource::Status].into_iter().filter(|wanted| !listed.contains(wanted)) {
        let mut unjudged = writes.iter().filter(|write| write.listed_as == wanted);
        findings.extend(unjudged.find_map(|write| goes_round(world, subject, write)));
    }
    findings
}

fn goes_round(world: World<'_>, subject: Subject<'_>, write: &SideWrite) -> Option<Finding> {
    let (entry, written) = (subject.entry, &write.path);
    let is_excepted = entry.except.iter().any(|except| entry.path.join(&except.0).covers(written));
    let is_compared = entry.policy != UpdatePolicy::Mutable && !is_excepted && entry.path.overlaps(written);
    // A scale leaves the replicas there, but the keys of a map can come and go.
    let is_inside = |path: &Path| written.covers(path) && !written.meets(path);
    let sees = |reach: &Reach| {
        let reach = reach.as_key().unwrap_or_else(|| reach.clone());
        reach.paths.iter().any(|path| is_inside(path) || (!reach.is_presence && path.covers(written)))
    };
    let reads = |expression: &Expression| subject.reaches(&expression.outline()).iter().any(sees);
    let refuses = |check: &rules::Check| check.timing != Timing::Create && !check.only_warns && reads(&check.rule);
    let key = if is_compared || (entry.required && is_inside(&entry.path)) {
        "path".to_owned()
    } else if let Some(index) = entry.checks.iter().position(refuses) {
        format!("validations[{index}].rule")
    } else if entry.is_derived() && entry.value_expression().is_some_and(reads) {
        "valueExpression".to_owned()
    } else {
        return None;
    };

    let mut wanted = world.contract.spec().subresources.clone();
    wanted.push(write.listed_as);
    let names: Vec<_> = wanted.iter().map(|subresource| format!("{subresource:?}").to_lowercase()).collect();
    let otherwise = match key.as_str() {
        "path" if entry.path.0.len() < written.0.len() => ", or leave it out with `except`",
        "valueExpression" => ", or derive the value from another field",
        _ => "",
    };
    let fix = format!("add `subresources: [{}]` to spec{otherwise}", names.join(", "));
    let message =
        format!("the {} subresource of {} changes {written}, and its writes are not judged", write.by, world.kind);
    let check = if write.listed_as == Subresource::Scale { Check::Scalable } else { Check::StatusWritable };
    subject.finding(check, &key, message, fix)
}
