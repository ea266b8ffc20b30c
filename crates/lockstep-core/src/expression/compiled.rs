//! An expression of a contract, and its runs on one object.

use serde_json::Value;

use super::budget::Budget;
use super::call::Memo;
use super::evaluate::Run;
use super::input::{Locals, Mention, Root};
use super::meter::{Fallible, Meter};
use super::resolve::{Names, resolve};
use super::tree::Node;
use super::value::{Val, to_json};
use crate::base::fault::SyntaxError;
use crate::base::text::show;

#[derive(Debug)]
pub(crate) struct Expression {
    source: String,
    tree: Node,
    mentions: Vec<Mention>,
    /// The steps for one run, without its loops and large values.
    cost: usize,
}

impl Expression {
    pub fn compile(source: &str, names: &Names<'_>) -> Result<Self, Vec<SyntaxError>> {
        let (tree, mentions) = resolve(source, names)?;
        Ok(Self { source: source.to_owned(), cost: tree.cost(), tree, mentions })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn tree(&self) -> &Node {
        &self.tree
    }

    pub fn mentions(&self) -> &[Mention] {
        &self.mentions
    }

    pub fn reads(&self, root: &Root) -> bool {
        self.mentions.iter().any(|mention| mention.input.root == *root)
    }

    /// Prepares to run at any number of locations in one object.
    pub fn on<'a>(&'a self, object: &'a Value) -> Evaluator<'a> {
        Evaluator { expression: self, object, memo: Memo::default() }
    }
}

/// An expression on one object. A list that it searches is indexed once, however often it runs.
pub(crate) struct Evaluator<'a> {
    expression: &'a Expression,
    object: &'a Value,
    memo: Memo<'a>,
}

impl<'a> Evaluator<'a> {
    pub fn test(&self, locals: Locals<'a>, budget: &Budget) -> Result<bool, String> {
        budget.meter(|meter| match self.run(locals, meter)? {
            Val::Bool(flag) => Ok(flag),
            other => match to_json(&other, meter)? {
                Value::Bool(flag) => Ok(flag),
                other => Err(format!("expected true or false, got {}", show(Some(&other)))),
            },
        })
    }

    /// The result as JSON; `None` for `null` or an empty optional.
    pub fn compute(&self, locals: Locals<'a>, budget: &Budget) -> Result<Option<Value>, String> {
        let value = budget.meter(|meter| to_json(&self.run(locals, meter)?, meter))?;
        Ok(Some(value).filter(|value| !value.is_null()))
    }

    fn run(&self, locals: Locals<'a>, meter: &Meter) -> Fallible<Val<'a>> {
        meter.step(self.expression.cost)?;
        let mut run = Run { object: self.object, locals, meter, memo: &self.memo, scope: Vec::new() };
        run.evaluate(&self.expression.tree)
    }
}
