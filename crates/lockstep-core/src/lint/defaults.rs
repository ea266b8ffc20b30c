//! Defaults that make every CREATE fail. Both checks run the engine, on objects made up for the purpose.

use lockstep_json::location::Location;
use serde_json::{Value, json};

use super::finding::{Check, Finding};
use super::states::{Random, Space, skeleton};
use super::subject::Subject;
use crate::base::answers::Reason;
use crate::contract::Contract;
use crate::expected::{self, defaulter};
use crate::expression::{Mention, Possibility, Root};
use crate::rules::{Timing, reading};
use crate::spec::{ContractSpec, FieldSpec};

/// The states tried for each base object, in the search for defaults that do not settle.
const STATES: usize = 200;

/// Whether a value that the subject may write fails a rule of `judge`, whatever the rest of the object is.
pub(super) fn invalid(subject: Subject<'_>, judge: &Contract) -> Option<Finding> {
    let literals: Vec<_> = subject
        .possibilities()
        .into_iter()
        .filter_map(|o| if let Possibility::Literal(v) = o { Some(v) } else { None })
        .collect();
    if literals.is_empty() {
        return None;
    }
    let rules = rules_on_the_value(subject, judge)?;
    literals.into_iter().find_map(|value| {
        let mut object = json!({});
        let location = skeleton(&subject.entry.path, &mut object);
        location.put(&mut object, value.clone());
        let judgements = expected::judge_create(&rules.rules, &object);
        let is_about_it = |at: &Location| at.is_within(&location) || location.is_within(at);
        let refusal = judgements.into_iter().find(|j| !j.only_warns && is_about_it(&j.location))?.violation;
        let (check, whose) = if judge.name() == subject.contract.name() {
            (Check::InvalidDefault, String::new())
        } else {
            (Check::Conflict, format!(" of contract {}", judge.name()))
        };
        let is_error = refusal.reason == Reason::EvaluationError;
        let message =
            format!("the default {value} is refused by entry `{}`{whose}: {}", refusal.field, refusal.message);
        let fix = if is_error {
            "give the default the type that the rule expects"
        } else {
            "change the default, or the rule"
        };
        subject.finding(check, subject.value_key(), message, fix)
    })
}

/// The rules that surely apply to the subject's value, and that look at nothing else.
fn rules_on_the_value(subject: Subject<'_>, judge: &Contract) -> Option<Contract> {
    // Which branch of an expression is taken may depend on a param, and so may whether a rule allows it.
    let is_one_of_several = subject
        .entry
        .value_expression()
        .is_some_and(|value| !value.mentions().is_empty() && value.source().contains("params"));
    let cut_down = |other: Subject<'_>| {
        let own = other.spec();
        let surely_applies = other.always_applies() || own.when == subject.spec().when;
        let path = &subject.entry.path;
        let is_the_value = |mention: &Mention| {
            // Under a wildcard, anything but `self` may be another item's value.
            let is_plain =
                mention.input.root == Root::Value || !(path.has_wildcard() || other.entry.path.has_wildcard());
            let roots = reading::roots(&mention.input, &other.entry.path);
            is_plain && roots.iter().all(|root| path.covers(&root.join(&mention.input.steps())))
        };
        let kept = own.validations.iter().zip(&other.entry.checks).filter(|(validation, check)| {
            let reads_only_the_value = check.rule.mentions().iter().all(is_the_value);
            surely_applies
                && reads_only_the_value
                && check.timing != Timing::Change
                && !(is_one_of_several && validation.rule.contains("params"))
        });
        FieldSpec {
            name: own.name.clone(),
            path: own.path.clone(),
            aliases: own.aliases.clone(),
            absent_means: own.absent_means.clone(),
            normalize: own.normalize,
            validations: kept.map(|(validation, _)| validation.clone()).collect(),
            ..FieldSpec::default()
        }
    };
    let fields =
        Subject::all(judge).filter(|other| subject.entry.path.overlaps(&other.entry.path)).map(cut_down).collect();
    Contract::compile(judge.name(), ContractSpec { fields, deletion: Vec::new(), ..judge.spec().clone() }).ok()
}

pub(super) fn unsettled(contract: &Contract, samples: &[&Value]) -> Option<Finding> {
    let writers: Vec<_> = Subject::all(contract).filter(|subject| subject.entry.source.is_some()).collect();
    if !writers.iter().any(|writer| writer.entry.deciding_expressions().any(|e| !e.mentions().is_empty())) {
        return None;
    }
    let mut bare = json!({"metadata": {"name": "sample"}, "spec": {}});
    for writer in writers.iter().filter(|writer| writer.entry.path.has_wildcard()) {
        skeleton(&writer.entry.path, &mut bare);
    }
    let mut random = Random::new(0);
    let bases = std::iter::once(bare).chain(samples.iter().map(|sample| contract.reads().project(sample)));
    let mut objects = bases.flat_map(|base| {
        let space = Space::new(&writers, &base);
        std::iter::once(base.clone())
            .chain((0..STATES).map(|_| space.any_state(&base, &mut random)))
            .collect::<Vec<_>>()
    });
    objects.find_map(|object| {
        let defaults = defaulter::defaults(&contract.rules, &object);
        let restless: Vec<_> =
            writers.iter().filter(|w| defaults.failures.iter().any(|f| f.index == w.index)).collect();
        let names: Vec<_> = restless.iter().map(|writer| format!("`{}`", writer.entry.name)).collect();
        let shown = crate::base::text::show(Some(&object));
        let message =
            format!("the defaults of {} never settle for {shown}, so its CREATE is refused", names.join(" and "));
        let first = restless
            .first()
            .filter(|_| !defaults.is_settled && !restless.iter().any(|w| w.ignores(Check::UnsettledDefaults)))?;
        first.finding(
            Check::UnsettledDefaults,
            first.value_key(),
            message,
            "break the cycle: let one of them not depend on the others",
        )
    })
}
