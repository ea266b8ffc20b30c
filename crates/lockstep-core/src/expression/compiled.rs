//! An expression of a contract, and its runs on one object.

use std::ptr;
use std::sync::Arc;

use serde_json::Value;

use super::budget::Budget;
use super::call::Memo;
use super::evaluate::{Inputs, Run};
use super::input::{Locals, Mention, Root};
use super::meter::{Fallible, Meter};
use super::resolve::{Names, Resolved, resolve};
use super::scene::Scene;
use super::tree::{Node, Variable};
use super::value::{Val, to_json};
use crate::base::fault::SyntaxError;
use crate::base::limits::MAX_EXPRESSION_DEPTH;
use crate::base::text::show;

#[derive(Debug)]
pub(crate) struct Expression {
    source: String,
    tree: Node,
    mentions: Vec<Mention>,
    variables: Vec<Arc<Variable>>,
    /// The steps for one run, without its loops and large values.
    cost: usize,
}

impl Expression {
    pub fn compile(source: &str, names: &Names<'_>) -> Result<Self, Vec<SyntaxError>> {
        let Resolved { tree, mentions, variables } = resolve(source, names)?;
        Ok(Self { source: source.to_owned(), cost: tree.cost(), tree, mentions, variables })
    }

    /// Makes this the item of `spec.variables` with this index.
    pub fn into_variable(self, index: usize, name: &str) -> Result<Variable, SyntaxError> {
        let Self { source, tree, mentions: all, variables: uses, .. } = self;
        let depth = tree.depth();
        if depth > MAX_EXPRESSION_DEPTH && !uses.is_empty() {
            let limit = format!("the limit is {MAX_EXPRESSION_DEPTH} levels");
            return Err(SyntaxError::whole(format!("with the variables that it uses, is nested too deeply; {limit}")));
        }
        let mut mentions: Vec<Mention> = Vec::new();
        for mention in all {
            if mentions.iter().all(|known| known.input != mention.input) {
                mentions.push(mention);
            }
        }
        Ok(Variable { index, name: name.into(), source, tree, mentions, uses, depth })
    }

    /// The variables that it uses, directly or not, in their order.
    pub fn variables(&self) -> &[Arc<Variable>] {
        &self.variables
    }

    pub fn reads_outside(&self) -> bool {
        self.mentions.iter().any(|mention| mention.input.root.outside_name().is_some())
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

    /// Prepares to run on an object that is part of no request.
    pub fn on<'a>(&'a self, object: &'a Value) -> Evaluator<'a> {
        let scene = SceneRef::Own(Box::new(Scene::new(object, &self.variables, None)));
        Evaluator { expression: self, object, scene, memo: Memo::default() }
    }

    /// Prepares to run at any number of locations in a scene's object.
    pub fn within<'a>(&'a self, scene: &'a Scene<'_>) -> Evaluator<'a> {
        Evaluator { expression: self, object: scene.object, scene: SceneRef::Shared(scene), memo: Memo::default() }
    }

    /// As [`within`](Self::within), but on `seen`, which may be an altered copy of the scene's object.
    pub fn seeing<'a>(&'a self, scene: &'a Scene<'_>, seen: &'a Value) -> Evaluator<'a> {
        if ptr::eq(seen, scene.object) {
            return self.within(scene);
        }
        let scene = SceneRef::Own(Box::new(scene.of(seen)));
        Evaluator { expression: self, object: seen, scene, memo: Memo::default() }
    }
}

enum SceneRef<'a> {
    Shared(&'a dyn Inputs<'a>),
    Own(Box<Scene<'a>>),
}

/// An expression on one object. A list that it searches is indexed once, however often it runs.
pub(crate) struct Evaluator<'a> {
    expression: &'a Expression,
    object: &'a Value,
    scene: SceneRef<'a>,
    memo: Memo<'a>,
}

impl<'a> Evaluator<'a> {
    pub fn test(&self, locals: Locals<'a>, budget: &Budget) -> Result<bool, String> {
        budget.meter(|meter| match self.run(locals, budget, meter)? {
            Val::Bool(flag) => Ok(flag),
            other => match to_json(&other, meter)? {
                Value::Bool(flag) => Ok(flag),
                other => Err(format!("expected true or false, got {}", show(Some(&other)))),
            },
        })
    }

    /// The result as JSON; `None` for `null` or an empty optional.
    pub fn compute(&self, locals: Locals<'a>, budget: &Budget) -> Result<Option<Value>, String> {
        let value = budget.meter(|meter| to_json(&self.run(locals, budget, meter)?, meter))?;
        Ok(Some(value).filter(|value| !value.is_null()))
    }

    fn run(&self, locals: Locals<'a>, budget: &Budget, meter: &Meter) -> Fallible<Val<'a>> {
        meter.step(self.expression.cost)?;
        let inputs: &dyn Inputs<'a> = match &self.scene {
            SceneRef::Shared(scene) => *scene,
            SceneRef::Own(scene) => &**scene,
        };
        let mut run = Run { object: self.object, inputs, locals, budget, meter, memo: &self.memo, scope: Vec::new() };
        run.evaluate(&self.expression.tree)
    }
}
