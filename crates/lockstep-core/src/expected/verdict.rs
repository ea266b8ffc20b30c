//! The validator: from judgements to a verdict.

use serde_json::Value;

use super::defaulter;
use crate::base::answers::{Reason, Verdict};
use crate::base::text::one_line;
use crate::expected::{self, Judgement};
use crate::rules::Rules;
use crate::spec::Enforcement;

/// The violations of a new object, and the reasons why its defaulter could not do its job.
pub(crate) fn judge_create(rules: &Rules, new: &Value) -> Vec<Judgement> {
    let mut judgements = expected::judge_create(rules, new);
    let has_drifted = judgements.iter().any(|judgement| judgement.violation.reason == Reason::Drifted);
    if has_drifted || rules.entries.iter().any(|entry| entry.source.is_some() && !entry.is_derived()) {
        judgements.splice(..0, defaulter::defaults(rules, new).failures);
    }
    judgements
}

pub(crate) fn verdict(judgements: Vec<Judgement>, enforcement: Enforcement) -> Verdict {
    let mut verdict = Verdict::default();
    for judgement in judgements {
        verdict.tripped.extend(judgement.tripped());
        let Judgement { violation, only_warns, .. } = judgement;
        let refuses = !only_warns && !violation.tolerated;
        let preface = match enforcement {
            Enforcement::Audit => None,
            Enforcement::Deny if refuses => None,
            Enforcement::Warn if refuses => Some("would be refused: "),
            _ if only_warns => Some(""),
            _ => Some("tolerated, as already stored: "),
        };
        verdict.allowed &= !(refuses && enforcement == Enforcement::Deny);
        verdict.warnings.extend(preface.map(|preface| one_line(&format!("{preface}{violation}"))));
        verdict.violations.extend((!only_warns).then_some(violation));
    }
    verdict.tripped.sort_unstable();
    verdict.tripped.dedup();
    verdict
}
