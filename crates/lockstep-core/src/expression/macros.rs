//! The macros of Kubernetes' CEL that the library lacks: `cel.bind`, and loops with two variables.

use std::mem::take;

use cel::common::ast::{ComprehensionExpr, Expr, operators};
use cel::parser::{Macro, MacroExprHelper};
use cel::{DeclarationError, Env, IdedExpr, ParseError};

use super::ast::{RESULT, as_ident, bind, boolean, call, ident, int, list, node};

const PAIR: &str = "@pair";

pub(super) fn register(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_macro(Macro::receiver("bind", 3, |helper, target, args| {
        if target.as_ref().and_then(as_ident) != Some("cel") {
            return Ok(None);
        }
        let name = variable(helper, &args[0])?;
        Ok(Some(bind(&name, take(&mut args[1]), take(&mut args[2]))))
    }))?;
    let loops = [("all", 3), ("exists", 3), ("existsOne", 3), ("exists_one", 3)];
    let transforms = [("transformList", 3), ("transformList", 4), ("transformMap", 3), ("transformMap", 4)];
    loops.into_iter().chain(transforms).try_for_each(|(name, arity)| {
        env.add_macro(Macro::receiver(name, arity, move |helper, target, args| {
            let (key, value) = (variable(helper, &args[0])?, variable(helper, &args[1])?);
            let part = |index| call(operators::INDEX, [ident(PAIR), int(index)]);
            let mut bodies: Vec<_> =
                args.drain(2..).map(|body| bind(&key, part(0), bind(&value, part(1), body))).collect();
            let (body, filter) = (bodies.pop().unwrap_or_default(), bodies.pop());
            let pairs = call("@pairs", [target.take().unwrap_or_default()]);
            Ok(Some(match name {
                "all" => quantify(pairs, true, body),
                "exists" => quantify(pairs, false, body),
                "transformList" => collect(pairs, filter, body),
                "transformMap" => call("@fromPairs", [collect(pairs, filter, list(vec![part(0), body]))]),
                _ => call(operators::EQUALS, [call("size", [collect(pairs, Some(body), int(0))]), int(1)]),
            }))
        }))
    })
}

fn variable(helper: &MacroExprHelper<'_>, arg: &IdedExpr) -> Result<String, ParseError> {
    as_ident(arg).map(str::to_owned).ok_or_else(|| helper.new_error(arg.id, "argument must be a simple name"))
}

/// `all`, or else `exists`.
fn quantify(pairs: IdedExpr, all: bool, test: IdedExpr) -> IdedExpr {
    let (undecided, connective) = if all {
        (ident(RESULT), operators::LOGICAL_AND)
    } else {
        (call(operators::LOGICAL_NOT, [ident(RESULT)]), operators::LOGICAL_OR)
    };
    fold(pairs, boolean(all), call(operators::NOT_STRICTLY_FALSE, [undecided]), call(connective, [ident(RESULT), test]))
}

fn collect(pairs: IdedExpr, filter: Option<IdedExpr>, item: IdedExpr) -> IdedExpr {
    let append = call(operators::ADD, [ident(RESULT), list(vec![item])]);
    let step = match filter {
        Some(filter) => call(operators::CONDITIONAL, [filter, append, ident(RESULT)]),
        None => append,
    };
    fold(pairs, list(Vec::new()), boolean(true), step)
}

fn fold(iter_range: IdedExpr, accu_init: IdedExpr, loop_cond: IdedExpr, loop_step: IdedExpr) -> IdedExpr {
    node(Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range,
        iter_var: PAIR.to_owned(),
        iter_var2: None,
        accu_var: RESULT.to_owned(),
        accu_init,
        loop_cond,
        loop_step,
        result: ident(RESULT),
    })))
}
