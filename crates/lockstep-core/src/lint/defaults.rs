//! Defaults that make every CREATE fail, or are never written. Each check runs the engine, on objects made up for the purpose.

use lockstep_json::location::Location;
use serde_json::{Value, json};

use super::finding::{Check, Finding};
use super::states::{Random, Space, locations, skeleton};
use super::subject::{Subject, strict};
use super::trial::{Trial, bare_object, states};
use crate::base::answers::Reason;
use crate::base::request::Request;
use crate::contract::Contract;
use crate::expected::{self, NEVER_SETTLES, defaulter};
use crate::expression::{Expression, Mention, Root};
use crate::json::clean::clean;
use crate::rules::{Timing, reading};
use crate::spec::{ContractSpec, FieldSpec};

/// The states tried for each base object, when the defaults are run together.
const STATES: usize = 200;
const RETYPE: &str = "give the default the type that the rule expects";

/// Whether the rule of a finding from [`invalid`] failed to evaluate, rather than being false.
pub(super) fn is_error(finding: &Finding) -> bool {
    finding.fix == RETYPE
}

/// Whether a value that the subject may write fails a rule of `judge`, whatever the rest of the object is.
pub(super) fn invalid(subject: Subject<'_>, judge: &Contract) -> Option<Finding> {
    let literals = subject.literals();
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
        let fix = if is_error { RETYPE } else { "change the default, or the rule" };
        subject.finding(check, subject.value_key(), message, fix)
    })
}

/// The rules that surely apply to the subject's value, and that look at nothing else.
fn rules_on_the_value(subject: Subject<'_>, judge: &Contract) -> Option<Contract> {
    // Which branch of an expression is taken may depend on a param, and so may whether a rule allows it.
    let is_one_of_several =
        subject.entry.value_expression().is_some_and(|value| !value.mentions().is_empty() && reads_params(value));
    let cut_down = |other: Subject<'_>| {
        let own = other.spec();
        let surely_applies = other.always_applies() || own.when == subject.spec().when;
        let path = &subject.entry.path;
        let is_the_value = |mention: &Mention| {
            // Under a wildcard, anything but `self` may be another item's value.
            let is_plain =
                mention.input.root == Root::Value || !(path.has_wildcard() || other.entry.path.has_wildcard());
            let roots = reading::roots(&mention.input, &other.entry.path);
            is_plain && !roots.is_empty() && roots.iter().all(|root| path.covers(&root.join(&mention.input.steps())))
        };
        let kept = own.validations.iter().zip(&other.entry.checks).filter(|(_, check)| {
            let reads_only_the_value = check.rule.mentions().iter().all(is_the_value);
            surely_applies
                && reads_only_the_value
                && check.timing != Timing::Change
                && !(is_one_of_several && reads_params(&check.rule))
        });
        FieldSpec { validations: kept.map(|(validation, _)| validation.clone()).collect(), ..other.form() }
    };
    // A variable or a message may name any entry.
    let named = |other: Subject<'_>| FieldSpec {
        name: other.spec().name.clone(),
        path: other.spec().path.clone(),
        ..FieldSpec::default()
    };
    let overlaps = |other: Subject<'_>| subject.entry.path.overlaps(&other.entry.path);
    // A default is rewritten before it is judged.
    if Subject::all(judge).any(|other| overlaps(other) && other.entry.rewrite.is_some()) {
        return None;
    }
    let fields =
        Subject::all(judge).map(|other| if overlaps(other) { cut_down(other) } else { named(other) }).collect();
    Contract::compile(judge.name(), ContractSpec { fields, deletion: Vec::new(), ..judge.spec().clone() }).ok()
}

fn reads_params(expression: &Expression) -> bool {
    let of_variables = expression.variables().iter().map(|variable| variable.source.as_str());
    of_variables.chain([expression.source()]).any(|source| source.contains("params"))
}

/// A `rewrite` that goes on changing some value.
pub(super) fn restless_rewrite(subject: Subject<'_>) -> Option<Finding> {
    let FieldSpec { rewrite, when, .. } = subject.spec().clone();
    let alone = subject.with_only(FieldSpec { rewrite: Some(rewrite?), when, ..subject.form() })?;
    let mut tried = states(&[subject], |subject| subject.entry.when.iter().chain(&subject.entry.rewrite).collect());
    tried.truncate(STATES);
    let shown = tried.iter().find_map(|object| {
        let mut failures = defaulter::defaults(&alone.rules, object).failures.into_iter();
        let failure = failures.find(|failure| failure.violation.message.ends_with(NEVER_SETTLES))?;
        Some(crate::base::text::show(failure.location.get(object)))
    })?;
    let message = format!("`rewrite` never settles for {shown}, so a write of that value is refused");
    subject.finding(Check::UnsettledDefaults, "rewrite", message, "leave a value that is already rewritten as it is")
}

/// What the defaults do to each other.
pub(super) fn together(contract: &Contract, samples: &[&Value]) -> Vec<Finding> {
    let writers: Vec<_> = Subject::all(contract).filter(|subject| subject.entry.source.is_some()).collect();
    let has_inputs = writers.iter().any(|writer| writer.entry.deciding_expressions().any(|e| !e.mentions().is_empty()));
    if !has_inputs && writers.iter().all(|writer| rival(*writer, &writers).is_none()) {
        return Vec::new();
    }
    let mut random = Random::new(0);
    let bases =
        std::iter::once(bare_object(&writers)).chain(samples.iter().map(|sample| contract.reads().project(sample)));
    let mut objects = Vec::new();
    for base in bases {
        let space = Space::new(&writers, &base);
        objects.push(base.clone());
        objects.extend((0..STATES).map(|_| space.any_state(&base, &mut random)));
    }
    if let Some(finding) = unsettled(contract, &writers, &objects) {
        return vec![finding];
    }
    let whole = std::cell::LazyCell::new(|| strict(contract));
    writers.iter().filter_map(|writer| unused(*writer, rival(*writer, &writers)?, whole.as_ref()?, &objects)).collect()
}

/// A default for every object that may stand in the subject's way.
fn rival<'a>(subject: Subject<'_>, writers: &[Subject<'a>]) -> Option<Subject<'a>> {
    writers.iter().copied().find(|other| {
        let is_seen = subject.entry.deciding_reads.iter().any(|reading| reading.sees(&other.entry.path));
        let is_ahead = other.constant().is_some() && other.entry.path.overlaps(&subject.entry.path);
        other.index != subject.index
            && other.entry.when.is_none()
            && (is_ahead || (is_seen && other.index > subject.index))
    })
}

/// A default that is written if it is the only one, and never if it is not.
fn unused(subject: Subject<'_>, rival: Subject<'_>, whole: &Contract, objects: &[Value]) -> Option<Finding> {
    let (alone, constant) = (Trial::of_default(subject).filter(|_| !subject.entry.is_derived())?, subject.constant());
    let mut chances = objects.iter().filter(|object| alone.writes(object).is_some()).peekable();
    chances.peek()?;
    let is_written = |object: &Value| {
        let mut result = object.clone();
        json_patch::patch(&mut result, &whole.mutate(&Request::create(object)).patch).ok();
        let gained = locations(&subject.entry.path, &result).into_iter().filter(|at| at.get(object).is_none());
        gained.filter_map(|at| at.get(&result)).any(|value| constant.as_ref().is_none_or(|own| is_part_of(own, value)))
    };
    let (name, path) = (&rival.entry.name, &rival.entry.path);
    let message = if path.overlaps(&subject.entry.path) {
        format!("this default is never written: entry `{name}` fills {path} first")
    } else {
        format!("this default is always taken back, once entry `{name}` has written {path}")
    };
    let fix = "defaults are judged on the finished object, not in order: put both in one entry, or drop one";
    subject.finding(Check::UnusedDefault, subject.value_key(), message, fix).filter(|_| !chances.any(is_written))
}

fn is_part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(map), Value::Object(_)) => map.iter().all(|(key, inner)| is_part_of(inner, &whole[key])),
        (Value::Array(items), Value::Array(all)) => {
            items.len() == all.len() && items.iter().zip(all).all(|(a, b)| is_part_of(a, b))
        }
        _ => clean(part) == clean(whole),
    }
}

fn unsettled(contract: &Contract, writers: &[Subject<'_>], objects: &[Value]) -> Option<Finding> {
    objects.iter().find_map(|object| {
        let defaults = defaulter::defaults(&contract.rules, object);
        let restless: Vec<_> =
            writers.iter().filter(|w| defaults.failures.iter().any(|f| f.index == w.index)).collect();
        let names: Vec<_> = restless.iter().map(|writer| format!("`{}`", writer.entry.name)).collect();
        let shown = crate::base::text::show(Some(object));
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
