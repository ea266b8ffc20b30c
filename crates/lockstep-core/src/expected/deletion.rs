//! The rules about DELETE.

use lockstep_json::location::Location;
use serde_json::Value;

use super::finding::{Breach, Judgement};
use super::view::View;
use super::wording::failure;
use crate::base::answers::Reason;
use crate::expression::{Budget, Locals};
use crate::rules::Rules;

pub(crate) fn judge_delete(rules: &Rules, stored: &Value) -> Vec<Judgement> {
    let (view, budget) = (View::stored(rules, stored), Budget::default());
    let mut judgements = Vec::new();
    for (index, rule) in rules.deletion.iter().enumerate() {
        let matches =
            rule.when.as_ref().map_or(Ok(true), |when| when.on(&view.normal).test(Locals::default(), &budget));
        let (reason, message) = match (matches, &rule.message) {
            (Ok(false), _) => continue,
            (Ok(true), Some(template)) => (Reason::Protected, template.render(stored, None, None)),
            (Ok(true), None) => (Reason::Protected, "this object is protected from deletion".to_owned()),
            (Err(error), _) => (Reason::EvaluationError, failure("`when`", &error)),
        };
        // An object must never become undeletable because a rule cannot read it.
        let only_warns = rule.only_warns || reason == Reason::EvaluationError;
        let judgement = Judgement::new(rules, index, Breach::Deletion, Location::default(), reason, message);
        judgements.push(Judgement { only_warns, ..judgement });
    }
    judgements
}
