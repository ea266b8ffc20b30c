//! CEL as Kubernetes writes it, on top of the `cel` crate.
//!
//! The crate has no name check, no cost limit and no notion of what an expression reads. So each expression is
//! rewritten once, when its contract compiles: see [`rewrite`].

mod ast;
mod budget;
mod convert;
mod input;
mod library;
mod macros;
mod outline;
mod parse;
mod plain;
mod rewrite;
#[cfg(test)]
mod tests;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

pub(crate) use budget::Budget;
pub use budget::within_steps;
use cel::common::types::CelString;
use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;
use cel::{Context, ExecutionError, IdedExpr};
pub(crate) use input::{Input, Question, Root};
pub(crate) use outline::{Outcome, Outline, Reference};
pub(crate) use rewrite::Names;
use serde_json::Value;

use self::plain::Plain;
use crate::base::fault::SyntaxError;
use crate::base::text::show;

/// What a variable of the rewritten expression stands for.
#[derive(Debug)]
enum Slot {
    /// A param or a compiled pattern.
    Constant(Result<Box<dyn Val>, String>),
    Input(Input),
}

/// An input, and the line and column where the expression names it.
#[derive(Clone, Debug)]
pub(crate) struct Mention {
    pub input: Input,
    pub position: Option<(usize, usize)>,
}

#[derive(Debug)]
pub(crate) struct Expression {
    source: String,
    ast: IdedExpr,
    plain: Option<Box<Plain>>,
    slots: Vec<Slot>,
    mentions: Vec<Mention>,
    /// The steps for one run, without its loops and large values.
    cost: usize,
}

impl Expression {
    pub fn compile(source: &str, names: &Names<'_>) -> Result<Self, Vec<SyntaxError>> {
        let (parsed, info) = parse::parse(source).map_err(|error| vec![error])?;
        rewrite::rewrite(parsed, &info, names)
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn mentions(&self) -> &[Mention] {
        &self.mentions
    }

    pub fn reads(&self, root: &Root) -> bool {
        self.mentions.iter().any(|mention| mention.input.root == *root)
    }

    /// Prepares to run at any number of locations in one object.
    pub fn on<'a>(&'a self, object: &'a Value) -> Evaluator<'a> {
        Evaluator { expression: self, object, shared: self.empty_cache() }
    }

    fn empty_cache<'a>(&self) -> Cache<'a> {
        self.slots.iter().map(|_| OnceLock::new()).collect()
    }
}

/// The variables that differ from one location to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Locals<'a> {
    pub parent: Option<&'a Value>,
    pub value: Option<&'a Value>,
    pub old_value: Option<&'a Value>,
}

impl<'a> Locals<'a> {
    /// Where an input's chain starts.
    fn root(self, input: &Input, object: &'a Value) -> Option<&'a Value> {
        match &input.root {
            Root::Object => Some(object),
            Root::Field(path) => path.keys().try_fold(object, |holder, key| holder.get(&**key)),
            Root::Parent => Some(input::or_empty(self.parent)),
            Root::Value => self.value,
            Root::OldValue => self.old_value,
            Root::Params | Root::Param(_) => None,
        }
    }
}

/// Inputs that have been converted, by slot.
type Cache<'a> = Vec<OnceLock<Result<Box<dyn Val + 'a>, String>>>;

/// An expression on one object. What it reads of the object is converted once, however often it runs.
pub(crate) struct Evaluator<'a> {
    expression: &'a Expression,
    object: &'a Value,
    shared: Cache<'a>,
}

impl<'a> Evaluator<'a> {
    pub fn test(&self, locals: Locals<'a>, budget: &Budget) -> Result<bool, String> {
        match self.compute(locals, budget)? {
            Some(Value::Bool(flag)) => Ok(flag),
            other => Err(format!("expected true or false, got {}", show(Some(&other.unwrap_or_default())))),
        }
    }

    /// The result as JSON; `None` for `null` or an empty optional.
    pub fn compute(&self, locals: Locals<'a>, budget: &Budget) -> Result<Option<Value>, String> {
        let evaluate = || {
            budget::charge(self.expression.cost).map_err(|error| convert::describe(&error))?;
            let root = |input: &Input| locals.root(input, self.object);
            if let Some(answer) = self.expression.plain.as_ref().and_then(|plain| plain.answer(&root)) {
                return Ok(answer.clone());
            }
            let run = Run { evaluator: self, locals, local: self.expression.empty_cache() };
            let mut context = Context::with_env(Arc::clone(&library::ENV));
            context.set_variable_resolver(&run);
            convert::import(context.resolve(&self.expression.ast).map_err(|error| run.describe(&error))?)
        };
        let guarded =
            || catch_unwind(AssertUnwindSafe(evaluate)).unwrap_or_else(|_| Err("a function failed".to_owned()));
        Ok(Some(budget.meter(guarded)?).filter(|value| !value.is_null()))
    }
}

struct Run<'r, 'a> {
    evaluator: &'r Evaluator<'a>,
    locals: Locals<'a>,
    local: Cache<'a>,
}

impl<'a> Run<'_, 'a> {
    fn slot(&self, name: &str) -> Option<Result<&(dyn Val + 'a), &String>> {
        let index = ast::slot_index(name)?;
        let Evaluator { expression, object, shared } = self.evaluator;
        let input = match expression.slots.get(index)? {
            Slot::Constant(constant) => return Some(constant.as_ref().map(|value| &**value as &(dyn Val + 'a))),
            Slot::Input(input) => input,
        };
        let cache = if matches!(input.root, Root::Object | Root::Field(_)) { shared } else { &self.local };
        let answer = cache.get(index)?.get_or_init(|| {
            let answer = input.answer(self.locals.root(input, object), CelString::from)?;
            budget::charge_for(answer.as_ref(), budget::READS_PER_STEP).map_err(|error| convert::describe(&error))?;
            Ok(answer)
        });
        Some(answer.as_deref())
    }

    fn describe(&self, error: &ExecutionError) -> String {
        // A resolver cannot fail, so an input that does shows as a variable that is missing.
        if let ExecutionError::UndeclaredReference(name) = error
            && let Some(Err(message)) = self.slot(name)
        {
            return message.clone();
        }
        convert::describe(error)
    }
}

impl VariableResolver for Run<'_, '_> {
    fn resolve<'b>(&'b self, variable: &str) -> Option<CowVal<'b, 'b>> {
        Some(CowVal::Borrowed(self.slot(variable)?.ok()?))
    }
}
