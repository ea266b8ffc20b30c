//! Checks calls, and decides what each one's arguments cost.

use std::mem::take;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, operators};
use cel::common::types::CelString;

use super::Rewriter;
use crate::expression::library::meters::{COPY, PAIRWISE, READ, SEARCH, TEXT};
use crate::expression::library::{self, Pattern};
use crate::expression::{Slot, ast};

impl Rewriter<'_> {
    pub(super) fn visit_call(&mut self, id: u64, mut call: CallExpr) -> IdedExpr {
        let namespace = call.target.as_deref().and_then(ast::as_ident);
        if let Some(namespace) = namespace.filter(|name| library::is_namespace(name) && !self.is_local(name)) {
            call.func_name = format!("{namespace}.{}", call.func_name);
            call.target = None;
        }
        if let Err(message) = library::check_call(&call.func_name, call.target.is_some(), call.args.len()) {
            self.refuse(id, message);
        }
        let name = call.func_name.clone();
        let is_lazy = matches!((&*name, &call.args[..]), ("or" | "orValue", [otherwise]) if !is_constant(otherwise));
        let has_pattern = matches!(&*name, "matches" | "find" | "findAll");
        for (position, operand) in call.target.as_deref_mut().into_iter().chain(&mut call.args).enumerate() {
            match meter(&name, position) {
                _ if has_pattern && position == 1 => self.visit_pattern(operand),
                Some(meter) => self.visit_metered(operand, meter),
                None => self.visit(operand),
            }
        }
        if is_lazy && let Some(optional) = call.target.take() {
            return Self::short_circuit(*optional, name == "orValue", take(&mut call.args[0]));
        }
        if library::is_replaced(&name) {
            call.args.splice(..0, call.target.take().map(|target| *target));
            call.func_name.insert(0, '@');
        }
        let call = IdedExpr { id, expr: Expr::Call(call) };
        // These return far more than they were charged for.
        match &*name {
            "lists.range" | "split" | "findAll" => ast::call(COPY, [call]),
            operators::OPT_SELECT | operators::OPT_INDEX => ast::call(READ, [call]),
            _ => call,
        }
    }

    /// Compiles a pattern now, if it is a literal or a param.
    fn visit_pattern(&mut self, pattern: &mut IdedExpr) {
        let id = pattern.id;
        self.visit(pattern);
        let param = match ast::as_ident(pattern).and_then(ast::slot_index).and_then(|index| self.slots.get(index)) {
            Some(Slot::Constant(Ok(value))) => value.downcast_ref::<CelString>().map(CelString::inner),
            _ => None,
        };
        match ast::as_string(pattern).or(param).map(Pattern::compile) {
            Some(Ok(compiled)) => *pattern = self.add_slot(Slot::Constant(Ok(Box::new(compiled)))),
            Some(Err(message)) => self.refuse(id, message),
            None => {}
        }
    }
}

fn is_constant(expr: &IdedExpr) -> bool {
    match &expr.expr {
        Expr::List(list) => list.elements.is_empty(),
        Expr::Map(map) => map.entries.is_empty(),
        other => matches!(other, Expr::Literal(_)),
    }
}

/// What charges for the operand at this position, the target counted; `None` if its size does not matter.
fn meter(function: &str, position: usize) -> Option<&'static str> {
    use operators::{
        ADD, CONDITIONAL, IN, INDEX, LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR, NOT_STRICTLY_FALSE, OPT_INDEX, OPT_SELECT,
    };
    match (function, position) {
        (
            CONDITIONAL | LOGICAL_AND | LOGICAL_OR | LOGICAL_NOT | NOT_STRICTLY_FALSE | "hasValue" | "type" | "dyn",
            _,
        )
        | (INDEX | OPT_INDEX | OPT_SELECT, 0) => None,
        (ADD, _) => Some(COPY),
        (IN, 1) => Some(SEARCH),
        ("size", _) => Some(TEXT),
        ("distinct", _) => Some(PAIRWISE),
        _ => Some(READ),
    }
}
