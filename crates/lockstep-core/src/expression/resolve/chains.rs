//! Finds the chains of keys in an expression, and checks the names that they start with.

use cel::IdedExpr;
use cel::common::ast::{Expr, operators};
use lockstep_json::location::Key;

use super::scope::{Names, OldSelf, Scope, as_ident, as_string};
use crate::base::fault::suggestion;
use crate::expression::input::{Asked, Input, Mention, Root};
use crate::expression::tree::{Chain, Node, Position, Selection, Term};
use crate::json::path::Path;

/// A step by a key that is known in advance: `a.b`, `a.?b`, `a['b']`, `a[?'b']` or `has(a.b)`.
pub(super) struct Link<'e> {
    pub holder: &'e IdedExpr,
    pub key: Key,
    pub position: Position,
    pub selection: Selection,
}

/// The leftmost name, where a message about the whole chain should point.
fn start(expr: &IdedExpr) -> &IdedExpr {
    match &expr.expr {
        Expr::Select(select) => start(&select.operand),
        Expr::Call(call) if call.func_name == operators::IN => call.args.last().map_or(expr, start),
        Expr::Call(call) => call.target.as_deref().or(call.args.first()).map_or(expr, start),
        _ => expr,
    }
}

impl Scope<'_> {
    pub fn link<'e>(&self, expr: &'e IdedExpr) -> Option<Link<'e>> {
        let call = match &expr.expr {
            Expr::Select(select) => {
                let (key, position) = (self.key(&select.field), self.position(expr, 1));
                return Some(Link { holder: &select.operand, key, position, selection: Selection::Required });
            }
            Expr::Call(call) if call.target.is_none() => call,
            _ => return None,
        };
        let (holder, written, key, selection) = match (call.func_name.as_str(), &call.args[..]) {
            (operators::HAS, [tested]) if matches!(tested.expr, Expr::Select(_)) => {
                return Some(Link { selection: Selection::Presence, ..self.link(tested)? });
            }
            (operators::INDEX, [holder, key]) => (holder, key, as_string(key)?.into(), Selection::Required),
            (operators::OPT_INDEX, [holder, key]) => (holder, key, as_string(key)?.into(), Selection::Optional),
            (operators::OPT_SELECT, [holder, key]) => (holder, key, self.key(as_string(key)?), Selection::Optional),
            _ => return None,
        };
        Some(Link { holder, key, position: self.position(written, 0), selection })
    }

    /// The node for an expression that is a chain, or a test for presence on one.
    pub fn input(&mut self, expr: &IdedExpr) -> Option<Node> {
        let mut chain = self.chain_with_question(expr)?;
        let (names, position) = (self.names?, self.position(start(expr), 0));
        match &chain.input.root {
            Root::Params => chain.param = Some(self.constants.param(None, names.params)),
            Root::Param(name) => {
                let value = names.params.get(&**name).filter(|value| !value.is_null());
                chain.param = value.map(|value| self.constants.param(Some(name), value));
            }
            _ => self.mentions.push(Mention { input: chain.input.clone(), position, through: None }),
        }
        Some(Node { term: Term::Chain(Box::new(chain)), position })
    }

    fn chain_with_question(&mut self, expr: &IdedExpr) -> Option<Chain> {
        let Expr::Call(call) = &expr.expr else { return self.chain(expr) };
        let (mut chain, asked) = match (call.func_name.as_str(), call.target.as_deref(), &call.args[..]) {
            (operators::HAS, None, [_]) => (self.extend(self.link(expr)?)?, Asked::Presence),
            ("hasValue", Some(target), []) => {
                (self.chain(target).filter(|chain| chain.input.required.is_some())?, Asked::Presence)
            }
            (operators::IN, None, [key, holder]) => {
                let asked = Asked::Holds(as_string(key)?.into());
                let chain = self.chain(holder).filter(|chain| chain.input.required.is_none())?;
                (Chain { member_position: self.position(key, 0), ..chain }, asked)
            }
            _ => return self.chain(expr),
        };
        chain.input.asked = asked;
        Some(chain)
    }

    pub fn chain(&mut self, expr: &IdedExpr) -> Option<Chain> {
        let Some(name) = as_ident(expr) else {
            return self.extend(self.link(expr).filter(|link| link.selection != Selection::Presence)?);
        };
        if let Some((_, chain)) = self.variables.iter().rfind(|(local, _)| *local == name) {
            return chain.clone();
        }
        let names = self.names?;
        Some(match name {
            "object" => Chain::new("object", Root::Object),
            "params" => Chain::new("params", Root::Params),
            "parent" if names.has_parent => Chain::new("parent", Root::Parent),
            "self" if names.has_self => Chain::new("self", Root::Value),
            "oldSelf" if names.old_self != OldSelf::Unknown => {
                let mut chain = Chain::new("oldSelf", Root::OldValue);
                chain.input.required = (names.old_self == OldSelf::Optional).then_some(0);
                chain
            }
            _ => return None,
        })
    }

    fn extend(&mut self, Link { holder, key, position, selection }: Link<'_>) -> Option<Chain> {
        let (names, is_optional) = (self.names?, selection != Selection::Required);
        let rooted = |variable, root| {
            let mut chain = Chain::new(variable, root);
            chain.input.required = is_optional.then_some(0);
            Some(Chain { spelling: vec![(key.clone(), position)], ..chain })
        };
        if as_ident(holder) == Some("fields") && !self.is_local("fields") {
            return rooted("fields", Root::Field(self.field_path(names, holder, &key)));
        }
        let mut chain = self.chain(holder)?;
        if chain.input.root == Root::Params {
            self.check_param(names, holder, &key);
            return rooted("params", Root::Param(key.clone()));
        }
        if is_optional {
            chain.input.relax();
        }
        chain.input.keys.push(key.clone());
        chain.spelling.push((key, position));
        Some(chain)
    }

    fn field_path(&mut self, names: &Names<'_>, expr: &IdedExpr, name: &str) -> Path {
        match names.fields.iter().find(|(known, _)| *known == name) {
            Some((_, Some(path))) if !path.has_wildcard() => return (*path).clone(),
            Some((_, Some(_))) => {
                self.refuse(expr, format!("`fields.{name}` has no single value: its path has a wildcard"));
            }
            // The path has a fault of its own.
            Some((_, None)) => {}
            None => {
                let hint = suggestion(name, names.fields.iter().map(|(known, _)| *known));
                self.refuse(expr, format!("unknown field `{name}`: no entry has that name{hint}"));
            }
        }
        Path::of_keys(["?"])
    }

    fn check_param(&mut self, names: &Names<'_>, expr: &IdedExpr, name: &str) {
        if names.params.get(name).is_none() {
            let known = names.params.as_object().into_iter().flat_map(|params| params.keys().map(String::as_str));
            let hint = suggestion(name, known);
            self.refuse(expr, format!("unknown param `{name}`: spec.params does not have it{hint}"));
        }
    }
}

impl Chain {
    fn new(variable: &'static str, root: Root) -> Self {
        Self { input: Input::new(root), variable, spelling: Vec::new(), member_position: None, param: None }
    }
}
