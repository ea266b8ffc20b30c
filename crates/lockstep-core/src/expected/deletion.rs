//! The rules about DELETE.

use lockstep_json::location::Location;
use serde_json::Value;

use super::evaluation::Evaluation;
use super::judgement::Judgement;
use super::messages::failure;
use super::view::View;
use super::wording::Wording;
use crate::base::answers::{Clause, Reason};
use crate::expression::Locals;
use crate::kinds;

pub(super) fn judge(evaluation: &Evaluation<'_>, stored: &Value, user: Option<&str>) -> Vec<Judgement> {
    let rules = evaluation.rules;
    let (view, budget) = (View::stored(rules, stored), evaluation.pass());
    let (scene, wording) = (evaluation.scene(view.normal()), Wording::new(evaluation, view.normal()));
    let mut judgements = Vec::new();
    for (index, rule) in rules.deletion.iter().enumerate() {
        let matches = rule.when.as_ref().map_or(Ok(true), |when| when.within(&scene).test(Locals::default(), &budget));
        let computed = || wording.say(rule.message_expression.as_ref()?, Locals::default(), false);
        let (reason, mut message) = match (matches, &rule.message) {
            (Ok(false), _) => continue,
            (Ok(true), _) if let Some(text) = computed() => (Reason::Protected, text),
            (Ok(true), Some(template)) => (Reason::Protected, template.render(stored, None, None)),
            (Ok(true), None) => (Reason::Protected, "this object is protected from deletion".to_owned()),
            (Err(error), _) => (Reason::EvaluationError, failure("`when`", &error)),
        };
        // An object must never become undeletable because a rule cannot read it.
        let only_warns = rule.only_warns || reason == Reason::EvaluationError;
        if let Some(user) = user.filter(|user| !only_warns && kinds::is_garbage_collector(user)) {
            let way_out = "if its owner is gone, the garbage collector retries until the rule no longer matches";
            message = format!("{message}; {way_out}, its ownerReferences are removed, or exempt.users has {user}");
        }
        let judgement = Judgement::new(rules, index, Clause::Deletion, Location::default(), reason, message);
        judgements.push(Judgement { only_warns, ..judgement });
    }
    judgements
}
