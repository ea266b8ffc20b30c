//! Regular expressions, and the string functions whose result can be far larger than their arguments.

use std::any::Any;
use std::sync::Arc;

use cel::common::types::{CelInt, CelList, CelString, Type};
use cel::common::value::{CowVal, StaticVal, Val};
use cel::{DeclarationError, Env, ExecutionError};
use regex::{Regex, RegexBuilder};

use super::{Answer, Args, arg, cast, flag, function, list};
use crate::base::limits::MAX_PATTERN_BYTES;
use crate::expression::budget::{BYTES_PER_STEP, charge};

/// The steps for compiling a pattern that is not known until the expression runs.
const COMPILE_STEPS: usize = 20_000;

/// A compiled regular expression.
#[derive(Clone, Debug)]
pub(in crate::expression) struct Pattern(Arc<Regex>);

impl Pattern {
    pub fn compile(source: &str) -> Result<Self, String> {
        let compiled = RegexBuilder::new(&with_ascii_classes(source)).size_limit(MAX_PATTERN_BYTES).build();
        compiled.map(|regex| Self(Arc::new(regex))).map_err(|error| {
            let report = error.to_string();
            format!("invalid pattern: {}", report.lines().last().unwrap_or_default().trim_start_matches("error: "))
        })
    }
}

/// In RE2, which Kubernetes uses, `\d` and its like are ASCII. In Rust they take in all of Unicode.
fn with_ascii_classes(source: &str) -> String {
    let mut pattern = String::new();
    let mut chars = source.chars();
    while let Some(next) = chars.next() {
        match (next, (next == '\\').then(|| chars.next()).flatten()) {
            (_, Some('d')) => pattern.push_str("[0-9]"),
            (_, Some('D')) => pattern.push_str("[^0-9]"),
            (_, Some('w')) => pattern.push_str("[0-9A-Za-z_]"),
            (_, Some('W')) => pattern.push_str("[^0-9A-Za-z_]"),
            (_, Some('s')) => pattern.push_str(r"[\t\n\f\r ]"),
            (_, Some('S')) => pattern.push_str(r"[^\t\n\f\r ]"),
            (_, Some('b')) => pattern.push_str(r"(?-u:\b)"),
            // Plain characters in RE2, but word boundaries in Rust.
            (_, Some(angle @ ('<' | '>'))) => pattern.push(angle),
            (next, escaped) => pattern.extend([next].into_iter().chain(escaped)),
        }
    }
    pattern
}

impl Val for Pattern {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static TYPE: Type = Type::new_unspecified_type("pattern");
        &TYPE
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

impl StaticVal for Pattern {}

pub(super) fn register(env: &mut Env) -> Result<(), DeclarationError> {
    function(env, "@matches", 2, |args| Ok(flag(pattern(&args)?.is_match(text(&args, 0)?))))?;
    function(env, "@find", 2, |args| {
        Ok(string(pattern(&args)?.find(text(&args, 0)?).map_or("", |found| found.as_str()).to_owned()))
    })?;
    for optional in [0, 1] {
        function(env, "@findAll", 2 + optional, |args| find_all(&args))?;
        function(env, "@replace", 3 + optional, |args| replace(&args))?;
        function(env, "@join", 1 + optional, |args| join(&args))?;
    }
    Ok(())
}

fn text<'a>(args: &'a Args<'_, '_>, position: usize) -> Result<&'a str, ExecutionError> {
    Ok(arg::<CelString>(args, position)?.inner())
}

fn string<'b, 'v>(text: String) -> CowVal<'b, 'v> {
    CowVal::owned(CelString::from(text))
}

/// An optional count; a negative one means no limit.
fn limit(args: &Args<'_, '_>, position: usize) -> Result<usize, ExecutionError> {
    let count = if position < args.len() { *arg::<CelInt>(args, position)?.inner() } else { -1 };
    Ok(usize::try_from(count).unwrap_or(usize::MAX))
}

fn pattern(args: &Args<'_, '_>) -> Result<Arc<Regex>, ExecutionError> {
    if let Some(Pattern(regex)) = args[1].downcast_ref() {
        return Ok(Arc::clone(regex));
    }
    charge(COMPILE_STEPS + text(args, 1)?.len())?;
    Ok(Pattern::compile(text(args, 1)?).map_err(|error| ExecutionError::function_error("matches", error))?.0)
}

fn find_all<'b, 'v>(args: &Args<'_, 'v>) -> Answer<'b, 'v> {
    let regex = pattern(args)?;
    let found = regex.find_iter(text(args, 0)?).take(limit(args, 2)?);
    let items = found.map(|found| charge(1).map(|()| string(found.as_str().to_owned()).into_owned()));
    Ok(list(items.collect::<Result<Vec<_>, _>>()?))
}

fn replace<'b, 'v>(args: &Args<'_, 'v>) -> Answer<'b, 'v> {
    let (subject, from, to, limit) = (text(args, 0)?, text(args, 1)?, text(args, 2)?, limit(args, 3)?);
    charge(subject.matches(from).take(limit).count().saturating_mul(to.len() + 1) / BYTES_PER_STEP)?;
    Ok(string(subject.replacen(from, to, limit)))
}

fn join<'b, 'v>(args: &Args<'_, 'v>) -> Answer<'b, 'v> {
    let separator = if args.len() > 1 { text(args, 1)? } else { "" };
    let items = arg::<CelList>(args, 0)?.inner();
    charge(items.len().saturating_mul(separator.len()) / BYTES_PER_STEP)?;
    let parts = items.iter().map(|item| cast::<CelString>(item.as_ref()).map(CelString::inner));
    Ok(string(parts.collect::<Result<Vec<_>, _>>()?.join(separator)))
}
