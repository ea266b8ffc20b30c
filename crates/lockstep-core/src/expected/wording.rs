//! Findings in words.

use lockstep_json::location::Location;
use serde_json::Value;

use super::finding::{Breach, Finding, Judgement};
use super::view::View;
use crate::base::answers::{Reason, Violation};
use crate::base::text::{one_line, shorten, show};
use crate::rules::template::Placeholder;
use crate::rules::{Entry, Rules};
use crate::spec::{Normalize, UpdatePolicy};

impl Judgement {
    /// A refusal by the entry with this index.
    pub fn new(
        rules: &Rules,
        index: usize,
        breach: Breach,
        location: Location,
        reason: Reason,
        message: String,
    ) -> Self {
        let field = if breach == Breach::Deletion { &rules.deletion[index].name } else { &rules.entries[index].name };
        let (contract, field, path) = (rules.name.clone(), field.clone(), location.to_string());
        let violation =
            Violation { contract, field, path, reason, message, tolerated: false, clause: breach, omitted_alike: 0 };
        Self { violation, index, breach, location, only_warns: false }
    }

    /// The refusal for a default that fails to evaluate.
    pub fn failed_default(rules: &Rules, index: usize, location: Location, error: &str) -> Self {
        Self::new(rules, index, Breach::Value, location, Reason::EvaluationError, failure("`valueExpression`", error))
    }
}

pub(super) fn failure(what: &str, error: &str) -> String {
    format!("{what} failed to evaluate: {error}")
}

impl Finding<'_> {
    pub fn judgement(&self, view: &View<'_>, tolerated: bool) -> Judgement {
        let location = view.written_location(&self.site.location);
        let actual = self.site.value.and_then(|_| location.get(view.written));
        let message = self.message(&view.rules.entries[self.entry], view.written, actual);
        let mut judgement = Judgement::new(view.rules, self.entry, self.breach, location, self.reason, message);
        judgement.violation.tolerated = tolerated;
        Judgement { only_warns: self.only_warns, ..judgement }
    }

    fn message(&self, entry: &Entry, object: &Value, actual: Option<&Value>) -> String {
        let expected = self.expected.as_ref();
        let error = self.detail.as_deref().unwrap_or_default();
        match (self.breach, &entry.message) {
            (Breach::When, _) => failure("`when`", error),
            (Breach::Value, _) => failure("`valueExpression`", error),
            (Breach::Check(position), _) => {
                let check = &entry.checks[position];
                let rule = || format!("the rule `{}`", shorten(&one_line(check.rule.source())));
                match &check.message {
                    _ if self.reason == Reason::EvaluationError => failure(&rule(), error),
                    Some(template) => template.render(object, actual, expected),
                    None => format!("{} fails {}", show(actual.or(self.site.value)), rule()),
                }
            }
            (Breach::Policy, Some(template)) => {
                let message = template.render(object, actual, expected);
                let names_it = expected.is_some() && template.mentions(Placeholder::Expected);
                if names_it { message } else { format!("{message}; expected {}", show(expected)) }
            }
            (Breach::Policy, None) => self.policy_message(entry, actual),
            (Breach::Required, Some(template)) if entry.policy == UpdatePolicy::Mutable => {
                template.render(object, actual, expected)
            }
            (Breach::Required, _) => "is required".to_owned(),
            (Breach::Normalize, _) => {
                format!("{} is not {}", show(actual.or(self.site.value)), description(entry.normalize))
            }
            (Breach::Removal(_) | Breach::Deletion, _) => format!("cannot be removed; it must stay {}", show(expected)),
        }
    }

    fn policy_message(&self, entry: &Entry, actual: Option<&Value>) -> String {
        let (expected, shown) = (show(self.expected.as_ref()), show(actual));
        if let Some(record) = &entry.record {
            return format!("must be {expected}, as recorded in {}, but is {shown}", record.path);
        }
        match (&self.expected, actual) {
            _ if entry.is_derived() => format!("must be {expected}, but is {shown}"),
            (None, _) => "is immutable and cannot be added; it must stay absent".to_owned(),
            (_, None) => format!("is immutable and cannot be removed; it must stay {expected}"),
            _ => {
                let first = self.detail.as_ref().map(|below| format!("; the first change is at {below}"));
                format!("is immutable and cannot be changed from {expected} to {shown}{}", first.unwrap_or_default())
            }
        }
    }
}

fn description(form: Option<Normalize>) -> &'static str {
    match form {
        Some(Normalize::Quantity) => "a quantity, such as 500m or 1Gi",
        Some(Normalize::Duration) => "a duration, such as 90s or 1h30m",
        Some(Normalize::Set) => "a list",
        Some(Normalize::Lowercase) | None => "a string",
    }
}
