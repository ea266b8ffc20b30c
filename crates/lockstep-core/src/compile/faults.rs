//! Gathers the faults of one contract.

use crate::base::fault::{Fault, SyntaxError};
use crate::expression::{Expression, Names};
use crate::rules::template::Template;

pub(super) const NOT_AN_IDENTIFIER: &str = "must be a CEL identifier: letters, digits and `_`, and not a reserved word";

#[derive(Debug, Default)]
pub(crate) struct FaultList(pub Vec<Fault>);

impl FaultList {
    pub(super) fn add(&mut self, place: impl Into<String>, message: impl Into<String>) {
        self.add_error(place, SyntaxError::whole(message));
    }

    pub(super) fn add_error(&mut self, place: impl Into<String>, error: SyntaxError) {
        self.0.push(Fault { place: place.into(), position: error.position, message: error.message });
    }

    pub(super) fn keep<T>(&mut self, place: String, result: Result<T, SyntaxError>) -> Option<T> {
        result.map_err(|error| self.add_error(place, error)).ok()
    }

    /// The items within a limit. Any beyond it are a fault, and are not looked at.
    pub(super) fn limited<'a, T>(&mut self, place: &str, items: &'a [T], limit: usize) -> &'a [T] {
        if items.len() > limit {
            self.add(place, format!("has {} items; the limit is {limit}", items.len()));
        }
        &items[..items.len().min(limit)]
    }

    pub(super) fn expression(&mut self, place: &str, source: Option<&str>, names: &Names<'_>) -> Option<Expression> {
        let compiled = Expression::compile(source?, names);
        compiled.map_err(|errors| errors.into_iter().for_each(|error| self.add_error(place, error))).ok()
    }

    /// Refuses each outside input in an expression whose answer must follow from the object and the contract alone.
    pub(super) fn refuse_outside(&mut self, place: &str, expression: Option<&Expression>, why: &str, way_out: &str) {
        let mut last = None;
        for mention in expression.into_iter().flat_map(Expression::mentions) {
            let Some(name) = mention.input.root.outside_name().filter(|_| last != Some(mention.position)) else {
                continue;
            };
            let through =
                mention.through.as_ref().map(|it| format!(", which variables.{it} reads,")).unwrap_or_default();
            let message = format!(
                "`{name}`{through} is an outside input, and cannot be read here: {why}, so it may depend only on the \
                 object and the contract; {way_out}"
            );
            self.add_error(place, SyntaxError { position: mention.position, message });
            last = Some(mention.position);
        }
    }

    pub(super) fn template(&mut self, place: String, source: Option<&str>) -> Option<Template> {
        self.keep(place, Template::parse(source?))
    }
}
