//! Parses an expression, within the limits on its length and nesting.

use std::thread;

use cel::common::ast::{EntryExpr, Expr, SourceInfo};
use cel::{Env, IdedExpr};

use crate::base::fault::SyntaxError;
use crate::base::limits::{MAX_EXPRESSION_BYTES, MAX_EXPRESSION_DEPTH};

/// The parser can use up an ordinary stack before it notices that an expression is too deep, so it gets its own.
const STACK_BYTES: usize = 64 << 20;

pub(super) fn parse(source: &str) -> Result<(IdedExpr, SourceInfo), SyntaxError> {
    if source.trim().is_empty() {
        return Err(SyntaxError::whole("must not be empty"));
    }
    if source.len() > MAX_EXPRESSION_BYTES {
        return Err(SyntaxError::whole(format!("is {} bytes long; the limit is {MAX_EXPRESSION_BYTES}", source.len())));
    }
    thread::scope(|scope| {
        match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || parse_here(source)) {
            Ok(parser) => parser.join().unwrap_or_else(|_| Err(SyntaxError::whole("is not valid CEL"))),
            Err(error) => Err(SyntaxError::whole(format!("could not be parsed: no thread to do it on: {error}"))),
        }
    })
}

fn parse_here(source: &str) -> Result<(IdedExpr, SourceInfo), SyntaxError> {
    let depth = u16::try_from(MAX_EXPRESSION_DEPTH).unwrap_or(u16::MAX);
    // This environment has no macros, so loops arrive as the calls that they look like.
    match Env::default().parser().max_recursion_depth(depth).parse_with_source_info(source) {
        Ok((parsed, info)) if !is_deeper_than(&parsed, MAX_EXPRESSION_DEPTH) => Ok((parsed, info)),
        Err(errors) if !errors.errors.iter().any(|error| error.msg.to_lowercase().contains("recursion limit")) => {
            Err(syntax_error(errors))
        }
        _ => Err(SyntaxError::whole(format!("is nested too deeply; the limit is {MAX_EXPRESSION_DEPTH} levels"))),
    }
}

fn is_deeper_than(expr: &IdedExpr, levels: usize) -> bool {
    let is_deep = |child: &IdedExpr| is_deeper_than(child, levels - 1);
    levels == 0
        || match &expr.expr {
            // `has(a.b)` is one node with `a.b`.
            Expr::Call(call) if call.func_name == "has" && call.target.is_none() => {
                call.args.iter().any(|argument| is_deeper_than(argument, levels))
            }
            Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).any(is_deep),
            Expr::List(list) => list.elements.iter().any(is_deep),
            Expr::Map(map) => map.entries.iter().any(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => is_deep(&entry.key) || is_deep(&entry.value),
                EntryExpr::StructField(_) => false,
            }),
            Expr::Select(select) => is_deep(&select.operand),
            _ => false,
        }
}

/// The first of the parser's errors; the rest follow from its attempts to recover.
fn syntax_error(errors: cel::ParseErrors) -> SyntaxError {
    let Some(error) = errors.errors.into_iter().next() else { return SyntaxError::whole("is not valid CEL") };
    let position = usize::try_from(error.pos.0).ok().zip(usize::try_from(error.pos.1).ok());
    let message = error.msg.trim_start_matches("Syntax error: ");
    let message = message.split_once(" expecting {").map_or(message, |(found, _)| found);
    SyntaxError {
        position: position.filter(|(line, column)| *line > 0 && *column > 0),
        message: format!("syntax error: {}", crate::base::text::one_line(message)),
    }
}
