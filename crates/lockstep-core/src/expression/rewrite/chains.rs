//! Finds the chains of keys in an expression, and checks the names that they start with.

use cel::IdedExpr;
use cel::common::ast::{Expr, operators};
use cel::common::types::CelString;

use super::Rewriter;
use crate::base::fault::suggestion;
use crate::expression::library::ENV;
use crate::expression::{Input, Mention, Question, Root, Slot, ast};
use crate::json::path::Path;

/// One step of a chain: what it is taken from, its key, and whether it is optional.
fn link(expr: &IdedExpr) -> Option<(&IdedExpr, &str, bool)> {
    match &expr.expr {
        Expr::Select(select) if !select.test => Some((&select.operand, &select.field, false)),
        Expr::Call(call) => match (call.func_name.as_str(), call.args.as_slice()) {
            (operators::INDEX, [operand, key]) => Some((operand, ast::as_string(key)?, false)),
            (operators::OPT_INDEX | operators::OPT_SELECT, [operand, key]) => {
                Some((operand, ast::as_string(key)?, true))
            }
            _ => None,
        },
        _ => None,
    }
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

impl Rewriter<'_> {
    pub(super) fn is_local(&self, name: &str) -> bool {
        self.scope.iter().any(|(local, _)| local == name)
    }

    /// The input that this expression is, if it is a chain or a test for presence on one.
    pub(super) fn question(&mut self, expr: &IdedExpr) -> Option<Input> {
        let (input, question) = match &expr.expr {
            Expr::Select(select) if select.test => {
                (self.extend(&select.operand, &select.field, true)?, Question::Presence)
            }
            Expr::Call(call) => match (call.func_name.as_str(), call.target.as_deref(), call.args.as_slice()) {
                ("hasValue", Some(target), []) => {
                    (self.chain(target).filter(|chain| chain.required.is_some())?, Question::Presence)
                }
                (operators::IN, None, [key, holder]) => {
                    let key = ast::as_string(key)?;
                    (self.chain(holder).filter(|chain| chain.required.is_none())?, Question::Holds(key.into()))
                }
                _ => return self.chain(expr),
            },
            _ => return self.chain(expr),
        };
        Some(Input { question, ..input })
    }

    pub(super) fn chain(&mut self, expr: &IdedExpr) -> Option<Input> {
        let Some(name) = ast::as_ident(expr) else {
            let (operand, key, is_optional) = link(expr)?;
            return self.extend(operand, key, is_optional);
        };
        if let Some((_, chain)) = self.scope.iter().rfind(|(local, _)| local == name) {
            return chain.clone();
        }
        Some(Input::new(match name {
            "object" => Root::Object,
            "params" => Root::Params,
            "parent" if self.names.has_parent => Root::Parent,
            "self" if self.names.has_self => Root::Value,
            "oldSelf" if self.names.has_self => Root::OldValue,
            _ => return None,
        }))
    }

    fn extend(&mut self, operand: &IdedExpr, key: &str, is_optional: bool) -> Option<Input> {
        let named = |root| Some(Input { required: is_optional.then_some(0), ..Input::new(root) });
        if ast::as_ident(operand) == Some("fields") && !self.is_local("fields") {
            return named(Root::Field(self.field_path(operand.id, key)));
        }
        let mut chain = self.chain(operand)?;
        if chain.root == Root::Params {
            self.check_param(operand.id, key);
            return named(Root::Param(key.into()));
        }
        if is_optional {
            chain.relax();
        }
        chain.keys.push(key.into());
        Some(chain)
    }

    fn field_path(&mut self, id: u64, name: &str) -> Path {
        let fields = self.names.fields;
        match fields.iter().find(|(known, _)| *known == name) {
            Some((_, Some(path))) if !path.has_wildcard() => return (*path).clone(),
            Some((_, Some(_))) => {
                self.refuse(id, format!("`fields.{name}` has no single value: its path has a wildcard"));
            }
            // The path has a fault of its own.
            Some((_, None)) => {}
            None => {
                let hint = suggestion(name, fields.iter().map(|(known, _)| *known));
                self.refuse(id, format!("unknown field `{name}`: no entry has that name{hint}"));
            }
        }
        Path::of_keys(["?"])
    }

    fn check_param(&mut self, id: u64, name: &str) {
        if self.names.params.get(name).is_none() {
            let known = self.names.params.as_object().into_iter().flat_map(|params| params.keys().map(String::as_str));
            let hint = suggestion(name, known);
            self.refuse(id, format!("unknown param `{name}`: spec.params does not have it{hint}"));
        }
    }

    /// The variable that stands for an input.
    pub(super) fn slot_for(&mut self, input: Input, expr: &IdedExpr) -> IdedExpr {
        let params = self.names.params;
        let constant = match &input.root {
            Root::Params => Some(params),
            Root::Param(name) => params.get(&**name).filter(|value| !value.is_null()),
            _ => {
                self.mentions.push(Mention { input: input.clone(), position: self.position(start(expr).id) });
                let known = self.slots.iter().position(|slot| matches!(slot, Slot::Input(known) if *known == input));
                return known.map_or_else(|| self.add_slot(Slot::Input(input)), ast::slot);
            }
        };
        self.add_slot(Slot::Constant(input.answer(constant, |text| CelString::from(text.to_owned()))))
    }

    pub(super) fn is_type_name(&self, expr: &IdedExpr) -> bool {
        ast::dotted_name(expr).is_some_and(|name| ENV.types().find_type(&name).is_some() && !self.is_local(&name))
    }

    pub(super) fn check_variable(&mut self, id: u64, name: &str) {
        if self.is_local(name) {
            return;
        }
        let hint = match name {
            "self" | "oldSelf" => ": only a validation's rule sees it".to_owned(),
            "parent" => ": only an entry of `fields` has one".to_owned(),
            "fields" => " on its own: name an entry, as in fields.NAME".to_owned(),
            "oldObject" => ": a validation may compare `self` with `oldSelf`".to_owned(),
            _ => {
                let locals = self.scope.iter().map(|(local, _)| local.as_str());
                suggestion(name, ["object", "params", "parent", "fields", "self", "oldSelf"].into_iter().chain(locals))
            }
        };
        self.refuse(id, format!("unknown variable `{name}`{hint}"));
    }
}
