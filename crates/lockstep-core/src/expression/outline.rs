//! What an expression refers to and what it may yield, for linting. Unlike the inputs, which must be exact, this follows
//! loop variables into lists and may miss things.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, LiteralValue, SourceInfo, operators};
use serde_json::{Value, json};

use super::{Expression, ast, parse};
use crate::base::fault::position_in;
use crate::json::path::Step;

/// A chain of keys and items from a variable such as `object`.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub root: String,
    /// Each with its line and column.
    pub steps: Vec<(Step, Option<(usize, usize)>)>,
    usage: Usage,
}

impl Reference {
    pub fn asks_presence(&self) -> bool {
        self.usage == Usage::Presence
    }

    pub fn asks_membership(&self) -> bool {
        self.usage == Usage::Member
    }
}

/// What an expression wants of the end of a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Usage {
    Value,
    /// `has(a.b)`
    Presence,
    /// `'b' in a`. The last step is `b`, which is a key only if `a` is a map.
    Member,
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

/// The variable and the range that a loop with two variables is expanded to.
const PAIR: &str = "@pair";
const PAIRS: &str = "@pairs";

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
                None => {
                    vec![Outcome::Reference(Reference { root: name.clone(), steps: Vec::new(), usage: Usage::Value })]
                }
            },
            Expr::Select(select) => {
                let operand = self.visit(&select.operand);
                let selected =
                    self.step(operand, &Step::Key(select.field.as_str().into()), expr.id, usize::from(!select.test));
                if select.test { self.tested(selected, Usage::Presence) } else { selected }
            }
            Expr::Call(call) => self.visit_call(expr, call),
            Expr::Comprehension(comprehension) => self.visit_loop(comprehension),
            Expr::List(_) => self.like(expr, json!([])),
            Expr::Map(_) => self.like(expr, json!({})),
            _ => self.consume_children(expr),
        };
        outcomes.truncate(MAX_OUTCOMES);
        outcomes
    }

    fn tested(&mut self, outcomes: Vec<Outcome>, usage: Usage) -> Vec<Outcome> {
        let references =
            outcomes.into_iter().filter_map(|o| if let Outcome::Reference(r) = o { Some(r) } else { None });
        self.outline.references.extend(references.map(|reference| Reference { usage, ..reference }));
        vec![Outcome::Like(true.into())]
    }

    fn like(&mut self, expr: &IdedExpr, value: Value) -> Vec<Outcome> {
        self.consume_children(expr);
        vec![Outcome::Like(value)]
    }

    fn consume_children(&mut self, expr: &IdedExpr) -> Vec<Outcome> {
        for child in ast::children(expr) {
            self.consume(child);
        }
        Vec::new()
    }

    fn visit_call(&mut self, expr: &IdedExpr, call: &CallExpr) -> Vec<Outcome> {
        use operators::{ADD, CONDITIONAL, DIVIDE, IN, INDEX, MODULO, MULTIPLY, OPT_INDEX, OPT_SELECT, SUBSTRACT};
        match (call.func_name.as_str(), call.target.as_deref(), call.args.as_slice()) {
            // The two variables of a loop: a key or an index, and the item.
            (INDEX, _, [pair, part]) if ast::as_ident(pair) == Some(PAIR) => match &part.expr {
                Expr::Literal(LiteralValue::Int(index)) if *index.inner() == 1 => self.visit(pair),
                _ => Vec::new(),
            },
            (PAIRS, _, [range]) => self.visit(range),
            (INDEX | OPT_INDEX | OPT_SELECT, _, [operand, key]) => {
                let step = ast::as_string(key).map_or(Step::Each, |key| Step::Key(key.into()));
                if step == Step::Each {
                    self.consume(key);
                }
                let operand = self.visit(operand);
                self.step(operand, &step, key.id, 0)
            }
            (IN, _, [key, holder]) if ast::as_string(key).is_some() => {
                // `parent` is always a map. Anything else may be a list, of which every item counts.
                let (holder, usage) = if ast::as_ident(holder) == Some("parent") {
                    (self.visit(holder), Usage::Presence)
                } else {
                    self.consume(key);
                    (self.visit(holder), Usage::Member)
                };
                let selected = self.step(holder, &Step::Key(ast::as_string(key).unwrap_or_default().into()), key.id, 0);
                self.tested(selected, usage)
            }
            (CONDITIONAL, _, [condition, first, second]) => {
                self.consume(condition);
                [self.visit(first), self.visit(second)].concat()
            }
            ("or" | "orValue", Some(first), [second]) => [self.visit(first), self.visit(second)].concat(),
            ("value", Some(inner), []) | ("of" | "ofNonZeroValue" | "dyn", _, [inner]) => self.visit(inner),
            (ADD | SUBSTRACT | MULTIPLY | DIVIDE | MODULO, _, [left, right]) => {
                let operands = [self.consume(left), self.consume(right)].concat();
                let alike = operands.iter().find_map(|outcome| match outcome {
                    Outcome::Literal(value) | Outcome::Like(value) => Some(Outcome::Like(value.clone())),
                    Outcome::Reference(_) => None,
                });
                // A field stands only for its type, but a param would be taken for the result.
                let is_field = |outcome: &Outcome| matches!(outcome, Outcome::Reference(r) if r.root != "params");
                alike.or_else(|| operands.into_iter().find(is_field)).into_iter().collect()
            }
            ("size" | "int" | "asInteger", ..) => self.like(expr, 0.into()),
            ("string" | "join" | "format" | "lowerAscii" | "upperAscii", ..) => self.like(expr, "".into()),
            (
                "_==_" | "_!=_" | "_<_" | "_<=_" | "_>_" | "_>=_" | "_&&_" | "_||_" | "!_" | IN | "hasValue"
                | "matches" | "contains" | "startsWith" | "endsWith" | "isLessThan" | "isGreaterThan",
                ..,
            ) => self.like(expr, true.into()),
            _ => self.consume_children(expr),
        }
    }

    fn visit_loop(&mut self, comprehension: &ComprehensionExpr) -> Vec<Outcome> {
        if ast::is_binding(comprehension) {
            let bound = self.visit(&comprehension.accu_init);
            self.scope.push((comprehension.accu_var.clone(), bound));
            let outcomes = self.visit(&comprehension.result);
            self.scope.pop();
            return outcomes;
        }
        self.run(comprehension);
        // A loop builds a list, or else answers a question.
        vec![Outcome::Like(if matches!(comprehension.accu_init.expr, Expr::List(_)) { json!([]) } else { true.into() })]
    }

    /// Visits a loop, and returns what its variable stands for.
    fn run(&mut self, comprehension: &ComprehensionExpr) -> Vec<Outcome> {
        let range = &comprehension.iter_range;
        let items = match &range.expr {
            Expr::Comprehension(inner) if is_filter(inner) => self.run(inner),
            _ => {
                let holder = self.consume(range);
                self.step(holder, &Step::Each, range.id, 0)
            }
        };
        self.scope.push((comprehension.iter_var.clone(), items.clone()));
        self.consume(&comprehension.loop_step);
        self.scope.pop();
        items
    }
}

/// Whether a loop yields items of its range as they are: its step is `test ? @result + [item] : @result`.
fn is_filter(comprehension: &ComprehensionExpr) -> bool {
    let added = [1, 1, 0].into_iter().try_fold(&comprehension.loop_step, |expr, n| ast::children(expr).get(n).copied());
    let is_conditional =
        matches!(&comprehension.loop_step.expr, Expr::Call(call) if call.func_name == operators::CONDITIONAL);
    is_conditional && added.and_then(ast::as_ident) == Some(&comprehension.iter_var)
}
