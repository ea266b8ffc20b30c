//! What an expression refers to and what it may yield, for linting. Unlike the inputs, which must be exact, this follows
//! loop variables into lists and may miss things.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, LiteralValue, SourceInfo, operators};
use serde_json::Value;

use super::{Expression, ast, parse};
use crate::fault::position_in;
use crate::path::Step;

/// A chain of keys and items from a variable such as `object`.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub root: String,
    /// Each with its line and column.
    pub steps: Vec<(Step, Option<(usize, usize)>)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Literal(Value),
    /// Any value of this one's type.
    Like(Value),
    Reference(Reference),
}

#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub references: Vec<Reference>,
    pub literals: Vec<Value>,
    /// Some of what the whole expression can come to.
    pub outcomes: Vec<Outcome>,
}

impl Expression {
    pub fn outline(&self) -> Outline {
        let Ok((parsed, info)) = parse::parse(self.source()) else { return Outline::default() };
        let mut walk = Walk { info: &info, scope: Vec::new(), outline: Outline::default() };
        let outcomes = walk.consume(&parsed);
        Outline { outcomes, ..walk.outline }
    }
}

struct Walk<'a> {
    info: &'a SourceInfo,
    scope: Vec<(String, Vec<Outcome>)>,
    outline: Outline,
}

/// How many outcomes are followed. Each use of a bound variable could double them.
const MAX_OUTCOMES: usize = 16;

impl Walk<'_> {
    /// Visits an expression where its value is used, which ends any chain in it.
    fn consume(&mut self, expr: &IdedExpr) -> Vec<Outcome> {
        let outcomes = self.visit(expr);
        for outcome in &outcomes {
            if let Outcome::Reference(reference) = outcome {
                self.outline.references.push(reference.clone());
            }
        }
        outcomes
    }

    fn step(&self, from: Vec<Outcome>, step: &Step, id: u64, skip: usize) -> Vec<Outcome> {
        let position = self.info.offset_for(id).map(|(start, _)| position_in(&self.info.source, start as usize + skip));
        let extend = |outcome| match outcome {
            Outcome::Reference(mut reference) => {
                reference.steps.push((step.clone(), position));
                Some(Outcome::Reference(reference))
            }
            _ => None,
        };
        from.into_iter().filter_map(extend).collect()
    }

    fn visit(&mut self, expr: &IdedExpr) -> Vec<Outcome> {
        let mut outcomes = match &expr.expr {
            Expr::Literal(literal) => {
                let value = match literal {
                    LiteralValue::Boolean(flag) => Value::from(*flag.inner()),
                    LiteralValue::Double(double) => Value::from(*double.inner()),
                    LiteralValue::Int(int) => Value::from(*int.inner()),
                    LiteralValue::String(text) => Value::from(text.inner()),
                    _ => return Vec::new(),
                };
                self.outline.literals.push(value.clone());
                vec![Outcome::Literal(value)]
            }
            Expr::Ident(name) => match self.scope.iter().rfind(|(local, _)| local == name) {
                Some((_, outcomes)) => outcomes.clone(),
                None => vec![Outcome::Reference(Reference { root: name.clone(), steps: Vec::new() })],
            },
            Expr::Select(select) => {
                let operand = self.visit(&select.operand);
                let selected =
                    self.step(operand, &Step::Key(select.field.as_str().into()), expr.id, usize::from(!select.test));
                if select.test { self.tested(selected) } else { selected }
            }
            Expr::Call(call) => self.visit_call(expr, call),
            Expr::Comprehension(comprehension) => self.visit_loop(comprehension),
            _ => self.consume_children(expr),
        };
        outcomes.truncate(MAX_OUTCOMES);
        outcomes
    }

    fn tested(&mut self, outcomes: Vec<Outcome>) -> Vec<Outcome> {
        let references =
            outcomes.into_iter().filter_map(|o| if let Outcome::Reference(r) = o { Some(r) } else { None });
        self.outline.references.extend(references);
        vec![Outcome::Like(true.into())]
    }

    fn consume_children(&mut self, expr: &IdedExpr) -> Vec<Outcome> {
        for child in ast::children(expr) {
            self.consume(child);
        }
        Vec::new()
    }

    fn visit_call(&mut self, expr: &IdedExpr, call: &CallExpr) -> Vec<Outcome> {
        use operators::{ADD, CONDITIONAL, DIVIDE, IN, INDEX, MODULO, MULTIPLY, OPT_INDEX, OPT_SELECT, SUBSTRACT};
        let like = |walk: &mut Self, value: Value| {
            walk.consume_children(expr);
            vec![Outcome::Like(value)]
        };
        match (call.func_name.as_str(), call.target.as_deref(), call.args.as_slice()) {
            (INDEX | OPT_INDEX | OPT_SELECT, _, [operand, key]) => {
                let step = ast::as_string(key).map_or(Step::Each, |key| Step::Key(key.into()));
                if step == Step::Each {
                    self.consume(key);
                }
                let operand = self.visit(operand);
                self.step(operand, &step, key.id, 0)
            }
            // A key or an item; either way the holder is not needed whole.
            (IN, _, [key, holder]) if ast::as_ident(holder) == Some("parent") && ast::as_string(key).is_some() => {
                let holder = self.visit(holder);
                let selected = self.step(holder, &Step::Key(ast::as_string(key).unwrap_or_default().into()), key.id, 0);
                self.tested(selected)
            }
            (CONDITIONAL, _, [condition, first, second]) => {
                self.consume(condition);
                [self.visit(first), self.visit(second)].concat()
            }
            ("or" | "orValue", Some(first), [second]) => [self.visit(first), self.visit(second)].concat(),
            ("value", Some(inner), []) | ("of" | "ofNonZeroValue" | "dyn", _, [inner]) => self.visit(inner),
            (ADD | SUBSTRACT | MULTIPLY | DIVIDE | MODULO, _, [left, right]) => {
                let operands = [self.consume(left), self.consume(right)].concat();
                let alike = |outcome| match outcome {
                    Outcome::Literal(value) | Outcome::Like(value) => Some(Outcome::Like(value)),
                    Outcome::Reference(_) => None,
                };
                operands.into_iter().filter_map(alike).take(1).collect()
            }
            ("size" | "int" | "asInteger", ..) => like(self, 0.into()),
            ("string" | "join" | "format" | "lowerAscii" | "upperAscii", ..) => like(self, "".into()),
            ("_==_" | "_!=_" | "_<_" | "_<=_" | "_>_" | "_>=_" | "_&&_" | "_||_" | "!_" | IN | "hasValue", ..) => {
                like(self, true.into())
            }
            _ => self.consume_children(expr),
        }
    }

    fn visit_loop(&mut self, comprehension: &ComprehensionExpr) -> Vec<Outcome> {
        let (name, bound, body) = if ast::is_binding(comprehension) {
            (&comprehension.accu_var, self.visit(&comprehension.accu_init), &comprehension.result)
        } else {
            let range = self.consume(&comprehension.iter_range);
            let items = self.step(range, &Step::Each, comprehension.iter_range.id, 0);
            (&comprehension.iter_var, items, &comprehension.loop_step)
        };
        self.scope.push((name.clone(), bound));
        let outcomes = if ast::is_binding(comprehension) { self.visit(body) } else { self.consume(body) };
        self.scope.pop();
        if ast::is_binding(comprehension) { outcomes } else { Vec::new() }
    }
}
