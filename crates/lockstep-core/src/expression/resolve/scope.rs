//! The names that are known at one place in an expression, and the errors so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, SourceInfo};
use lockstep_json::location::Key;
use serde_json::Value;

use super::constants::Constants;
use super::escapes::unescape;
use crate::base::fault::{SyntaxError, position_in, suggestion};
use crate::expression::input::{Input, Mention, Root};
use crate::expression::tree::{Chain, Literal, Position, Term, Variable};
use crate::json::path::Path;

/// The names that an expression may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Names<'a> {
    /// A map.
    pub params: &'a Value,
    /// Each entry's name, and its path if that parsed.
    pub fields: &'a [(&'a str, Option<&'a Path>)],
    /// The variables so far, each with its definition if that compiled.
    pub variables: &'a [(&'a str, Option<Arc<Variable>>)],
    pub has_parent: bool,
    pub has_key: bool,
    pub has_self: bool,
    pub old_self: OldSelf,
    pub constants: &'a Constants,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OldSelf {
    Unknown,
    Plain,
    Optional,
}

impl<'a> Names<'a> {
    /// What every expression of a contract sees, before any variable.
    pub fn new(params: &'a Value, fields: &'a [(&'a str, Option<&'a Path>)], constants: &'a Constants) -> Self {
        let old_self = OldSelf::Unknown;
        Self { params, fields, variables: &[], has_parent: false, has_key: false, has_self: false, old_self, constants }
    }
}

pub(super) struct Scope<'a> {
    /// `None` in an expression that is not a contract's.
    pub names: Option<&'a Names<'a>>,
    pub constants: &'a Constants,
    pub info: &'a SourceInfo,
    /// Innermost last. One that is bound to a chain stands for that chain, and has no value of its own.
    pub variables: Vec<(&'a str, Option<Chain>)>,
    pub mentions: Vec<Mention>,
    /// The items of `spec.variables` that it uses, directly or not, by index.
    pub used: BTreeMap<usize, Arc<Variable>>,
    pub errors: Vec<SyntaxError>,
}

impl Scope<'_> {
    /// The position of a node, or of what stands `skip` bytes after it.
    pub fn position(&self, expr: &IdedExpr, skip: usize) -> Position {
        let (start, _) = self.info.offset_for(expr.id)?;
        Some(position_in(&self.info.source, start as usize + skip))
    }

    /// Notes an error, and gives a term to go on with.
    pub fn refuse(&mut self, expr: &IdedExpr, message: String) -> Term {
        self.errors.push(SyntaxError { position: self.position(expr, 0), message });
        Term::Literal(Literal::Json(Value::Null))
    }

    pub fn mention(&mut self, expr: &IdedExpr, root: Root) {
        self.mentions.push(Mention { input: Input::new(root), position: self.position(expr, 0), through: None });
    }

    pub fn is_local(&self, name: &str) -> bool {
        self.variables.iter().any(|(local, _)| *local == name)
    }

    /// The key that a name after a dot stands for.
    pub fn key(&self, name: &str) -> Key {
        if self.names.is_some() { unescape(name).into() } else { name.into() }
    }

    pub fn variable(&mut self, expr: &IdedExpr, name: &str) -> Term {
        let with_values = self.variables.iter().filter(|(_, chain)| chain.is_none());
        if let Some((place, _)) = with_values.enumerate().filter(|(_, (local, _))| *local == name).last() {
            return Term::Local(place);
        }
        let known = match (name, self.names) {
            ("key", Some(names)) if names.has_key => Some((Root::Key, Term::Key)),
            ("request", Some(_)) => Some((Root::Request, Term::Request)),
            ("namespaceObject", Some(_)) => Some((Root::Namespace, Term::Namespace)),
            _ => None,
        };
        if let Some((root, term)) = known {
            self.mention(expr, root);
            return term;
        }
        let hint = match name {
            "self" => ": only a validation's rule, `rewrite` and an entry's messages see it".to_owned(),
            "oldSelf" => ": only a validation's rule, and the message for a change, see it".to_owned(),
            "key" => ": only an entry with a wildcard or `[name=X]` in its path has one".to_owned(),
            "variables" => " on its own: name one, as in variables.NAME".to_owned(),
            "parent" => ": only an entry of `fields` has one".to_owned(),
            "fields" => " on its own: name an entry, as in fields.NAME".to_owned(),
            "oldObject" => ": a validation may compare `self` with `oldSelf`".to_owned(),
            _ => {
                let locals = self.variables.iter().map(|(local, _)| *local);
                let own = "object params parent fields self oldSelf key variables request namespaceObject";
                suggestion(name, own.split(' ').chain(locals))
            }
        };
        self.refuse(expr, format!("unknown variable `{name}`{hint}"))
    }
}

pub(super) fn as_ident(expr: &IdedExpr) -> Option<&str> {
    if let Expr::Ident(name) = &expr.expr { Some(name) } else { None }
}

pub(super) fn as_string(expr: &IdedExpr) -> Option<&str> {
    if let Expr::Literal(LiteralValue::String(text)) = &expr.expr { Some(text.inner()) } else { None }
}
