//! Turns a parsed expression into one that is safe to run.
//!
//! Names are checked. Each chain of keys from `object` and its like becomes one variable, an [`Input`]. Each loop, and
//! each use of a value that may be large, is wrapped in a call that charges the budget.

mod calls;
mod chains;

use std::mem::take;

use cel::IdedExpr;
use cel::common::ast::{ComprehensionExpr, EntryExpr, Expr, SourceInfo, operators};
use serde_json::Value;

use super::convert::EXPORT;
use super::library::meters::{COPY, RANGE, READ};
use super::{Expression, Input, Mention, Plain, Slot, ast};
use crate::base::fault::{SyntaxError, position_in};
use crate::json::path::Path;

/// The names that an expression may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Names<'a> {
    /// A map.
    pub params: &'a Value,
    /// Each entry's name, and its path if that parsed.
    pub fields: &'a [(&'a str, Option<&'a Path>)],
    pub has_parent: bool,
    /// `self` and `oldSelf`.
    pub has_self: bool,
}

struct Rewriter<'a> {
    names: &'a Names<'a>,
    info: &'a SourceInfo,
    /// The variables in scope, innermost last. One bound to a chain of keys stands for that chain.
    scope: Vec<(String, Option<Input>)>,
    slots: Vec<Slot>,
    mentions: Vec<Mention>,
    errors: Vec<SyntaxError>,
}

pub(super) fn rewrite(mut ast: IdedExpr, info: &SourceInfo, names: &Names<'_>) -> Result<Expression, Vec<SyntaxError>> {
    let mut rewriter =
        Rewriter { names, info, scope: Vec::new(), slots: Vec::new(), mentions: Vec::new(), errors: Vec::new() };
    rewriter.visit(&mut ast);
    let ast = ast::call(EXPORT, [ast]);
    let Rewriter { slots, mentions, mut errors, .. } = rewriter;
    if errors.is_empty() {
        let (cost, plain) = (ast::cost(&ast), Plain::of(&ast, &slots).map(Box::new));
        return Ok(Expression { source: info.source.clone(), cost, ast, plain, slots, mentions });
    }
    errors.sort_by_key(|error| error.position);
    errors.dedup();
    Err(errors)
}

impl Rewriter<'_> {
    fn position(&self, id: u64) -> Option<(usize, usize)> {
        let (start, _) = self.info.offset_for(id)?;
        Some(position_in(&self.info.source, start as usize))
    }

    fn refuse(&mut self, id: u64, message: String) {
        self.errors.push(SyntaxError { position: self.position(id), message });
    }

    fn add_slot(&mut self, slot: Slot) -> IdedExpr {
        self.slots.push(slot);
        ast::slot(self.slots.len() - 1)
    }

    fn visit(&mut self, expr: &mut IdedExpr) {
        if self.is_type_name(expr) {
            return;
        }
        if let Some(input) = self.question(expr) {
            *expr = self.slot_for(input, expr);
            return;
        }
        let id = expr.id;
        match &mut expr.expr {
            Expr::Literal(_) => {}
            Expr::Ident(name) => self.check_variable(id, name),
            Expr::Select(select) => self.visit(&mut select.operand),
            Expr::List(list) => list.elements.iter_mut().for_each(|item| self.visit_metered(item, COPY)),
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.visit_metered(&mut entry.key, COPY);
                        self.visit_metered(&mut entry.value, COPY);
                    }
                }
            }
            Expr::Call(call) => *expr = self.visit_call(id, take(call)),
            Expr::Comprehension(binding) if ast::is_binding(binding) => *expr = self.visit_binding(take(binding)),
            Expr::Comprehension(comprehension) => self.visit_loop(comprehension),
            Expr::Struct(_) | Expr::Unspecified => {
                self.refuse(id, "messages cannot be built here; use a map".to_owned());
            }
        }
    }

    /// Visits an expression whose value is about to be read or copied, and has `meter` charge for that.
    fn visit_metered(&mut self, expr: &mut IdedExpr, meter: &str) {
        self.visit(expr);
        let is_free = match &expr.expr {
            Expr::Literal(_) => meter != COPY || ast::as_string(expr).is_none_or(|text| text.len() < 64),
            // Its items have been charged.
            Expr::List(_) | Expr::Map(_) => true,
            Expr::Ident(name) => name == ast::RESULT,
            _ => false,
        };
        if !is_free {
            *expr = ast::call(meter, [take(expr)]);
        }
    }

    fn visit_binding(&mut self, binding: ComprehensionExpr) -> IdedExpr {
        let ComprehensionExpr { accu_var: name, accu_init: mut value, result: mut body, .. } = binding;
        // As a mere other name, a chain is not read until it is used, and only as far as it is used.
        let chain = self.chain(&value);
        let is_chain = chain.is_some();
        if !is_chain {
            self.visit_metered(&mut value, COPY);
        }
        self.scope.push((name.clone(), chain));
        self.visit_metered(&mut body, READ);
        self.scope.pop();
        if is_chain { body } else { ast::bind(&name, value, body) }
    }

    /// The step keeps its outer shape: the library knows `map`, `filter`, `all` and `exists` by it.
    fn visit_loop(&mut self, comprehension: &mut ComprehensionExpr) {
        let ComprehensionExpr { iter_range, iter_var, accu_var, loop_step, .. } = comprehension;
        self.visit(iter_range);
        self.scope.extend([(accu_var.clone(), None), (iter_var.clone(), None)]);
        self.visit(loop_step);
        self.scope.truncate(self.scope.len() - 2);
        let steps_per_item = i64::try_from(ast::cost(loop_step)).unwrap_or(i64::MAX);
        *iter_range = ast::call(RANGE, [take(iter_range), ast::int(steps_per_item)]);
    }

    /// `a.or(b)` and `a.orValue(b)` evaluate `b` only if they need it. The library would do so always.
    fn short_circuit(optional: IdedExpr, unwrap: bool, otherwise: IdedExpr) -> IdedExpr {
        let bound = || ast::ident("@optional");
        let present = if unwrap { ast::method(bound(), "value") } else { bound() };
        let choice = ast::call(operators::CONDITIONAL, [ast::method(bound(), "hasValue"), present, otherwise]);
        ast::bind("@optional", optional, choice)
    }
}
