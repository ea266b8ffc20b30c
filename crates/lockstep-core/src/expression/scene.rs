//! One object as all expressions see it: with its variables, and with the outside inputs if there are any.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::budget::Budget;
use super::call::{Answer, Memo};
use super::evaluate::{Inputs, Run};
use super::input::Locals;
use super::meter::Fallible;
use super::outside::Outside;
use super::tree::Variable;
use super::value::to_json;
use crate::base::limits::MAX_EXPRESSION_MEMORY;

pub(crate) struct Scene<'a> {
    pub(super) object: &'a Value,
    /// In the order of their indices.
    variables: &'a [Arc<Variable>],
    outside: Option<&'a Outside<'a>>,
    values: RefCell<BTreeMap<usize, Answer<'a>>>,
    /// The memory that they keep in use together.
    held: Cell<usize>,
}

impl<'a> Scene<'a> {
    pub fn new(object: &'a Value, variables: &'a [Arc<Variable>], outside: Option<&'a Outside<'a>>) -> Self {
        Self { object, variables, outside, values: RefCell::default(), held: Cell::new(0) }
    }

    /// The same request, with another object.
    pub(super) fn of<'b>(&'b self, object: &'b Value) -> Scene<'b> {
        Scene::new(object, self.variables, self.outside)
    }

    /// A variable's value as JSON, for people.
    pub fn show(&self, variable: &Variable, budget: &Budget) -> Fallible<Value> {
        let value = self.value(variable.index, budget)?;
        budget.meter(|meter| to_json(&value, meter))
    }

    /// It has a meter of its own, so that its value does not depend on which expression needs it first.
    fn value(&self, index: usize, budget: &Budget) -> Answer<'a> {
        if let Some(known) = self.values.borrow().get(&index) {
            return known.clone();
        }
        let variable = self.variables.iter().find(|variable| variable.index == index).ok_or("no such variable")?;
        let answer = budget.meter(|meter| {
            meter.step(variable.tree.cost())?;
            meter.hold(self.held.get())?;
            let (before, memo) = (meter.held(), &Memo::default());
            let (object, locals, scope) = (self.object, Locals::default(), Vec::new());
            let value = Run { object, inputs: self, locals, budget, meter, memo, scope }.evaluate(&variable.tree)?;
            self.held.set((self.held.get() + meter.held().saturating_sub(before)).min(MAX_EXPRESSION_MEMORY));
            Ok(value)
        });
        let answer = answer.map_err(|error| format!("variables.{}: {error}", variable.name));
        self.values.borrow_mut().insert(index, answer.clone());
        answer
    }
}

impl<'own: 'a, 'a> Inputs<'a> for Scene<'own> {
    fn variable(&self, index: usize, budget: &Budget) -> Answer<'a> {
        self.value(index, budget)
    }

    fn outside(&self) -> Fallible<&'a Outside<'a>> {
        self.outside.ok_or_else(|| "there is no request, so there are no outside inputs".to_owned())
    }
}
