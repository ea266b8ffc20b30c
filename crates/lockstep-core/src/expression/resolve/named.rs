//! The inputs that are named by a literal: `variables.NAME`, the keys of `request`, and the kind of a `lookup`.

use std::sync::Arc;

use cel::IdedExpr;

use super::chains::Link;
use super::scope::{Scope, as_ident, as_string};
use crate::base::fault::{SyntaxError, suggestion};
use crate::base::names::{NOT_AN_API_VERSION, is_api_version, is_word};
use crate::expression::input::{Mention, Root};
use crate::expression::tree::{Literal, Node, Selection, Term};
use crate::kinds;
use crate::spec::{Target, group_of};

impl Scope<'_> {
    /// The node for `variables.NAME`, if the link is that.
    pub fn named_variable(&mut self, link: &Link<'_>) -> Option<Node> {
        let names = self.names.filter(|_| as_ident(link.holder) == Some("variables") && !self.is_local("variables"))?;
        let (name, position) = (&link.key, self.position(link.holder, 0));
        let term = match names.variables.iter().find(|(known, _)| *known == &**name) {
            Some(_) if link.selection != Selection::Required => {
                self.refuse(link.holder, format!("a variable is always there: write variables.{name}"))
            }
            Some((_, Some(variable))) => {
                let is_first_use = self.used.insert(variable.index, Arc::clone(variable)).is_none();
                self.used.extend(variable.uses.iter().map(|used| (used.index, Arc::clone(used))));
                let inherited =
                    |it: &Mention| Mention { input: it.input.clone(), position, through: Some(name.clone()) };
                self.mentions.extend(variable.mentions.iter().filter(|_| is_first_use).map(inherited));
                Term::Variable(Arc::clone(variable))
            }
            // It has a fault of its own.
            Some((_, None)) => Term::Literal(Literal::Uint(0)),
            None => {
                let hint = suggestion(name, names.variables.iter().map(|(known, _)| *known));
                let message = format!("unknown variable `{name}`: spec.variables has none so named before this{hint}");
                self.refuse(link.holder, message)
            }
        };
        Some(Node { term, position })
    }

    /// Refuses a key that `request` or its `userInfo` lacks.
    pub fn check_request_key(&mut self, link: &Link<'_>) {
        let is_request = |expr| self.names.is_some() && as_ident(expr) == Some("request") && !self.is_local("request");
        let (holder, known): (_, &[_]) = match self.link(link.holder) {
            None if is_request(link.holder) => ("request", &["userInfo", "dryRun"]),
            Some(outer) if is_request(outer.holder) && &*outer.key == "userInfo" => {
                ("request.userInfo", &["username", "uid", "groups", "extra"])
            }
            _ => return,
        };
        let hint = match &*link.key {
            key if known.contains(&key) => return,
            "operation" => "; to judge one operation, use `createOnly` or `updateOnly`".to_owned(),
            key @ ("name" | "namespace") if holder == "request" => format!("; use object.metadata.{key}"),
            key => suggestion(key, known.iter().copied()),
        };
        let message = format!("{holder} has no `{}`, only {}{hint}", link.key, known.join(", "));
        self.errors.push(SyntaxError { position: link.position, message });
    }

    /// The kind that the first two arguments of `lookup` name.
    pub fn kind_to_look_up(&mut self, call: &IdedExpr, [api_version, kind]: [&IdedExpr; 2]) -> Target {
        const NO_LITERAL: &str = "the apiVersion and the kind of a `lookup` must be literal strings, so that it is known \
                                  which role it needs";
        let fault = match (as_string(api_version), as_string(kind)) {
            (None, _) => Some((api_version, NO_LITERAL.to_owned())),
            (_, None) => Some((kind, NO_LITERAL.to_owned())),
            (Some(text), _) if !is_api_version(text) => Some((api_version, NOT_AN_API_VERSION.to_owned())),
            (_, Some(text)) if !is_word(text, |c| c == '-') => {
                Some((kind, "must be one kind, such as ConfigMap".to_owned()))
            }
            (Some(version), Some(name)) => kinds::is_forbidden(group_of(version), name).then(|| {
                let why = "the cluster's security or health rests on it";
                (kind, format!("{name} in {version} is a forbidden kind, which cannot be looked up: {why}"))
            }),
        };
        if let Some((at, message)) = fault {
            self.refuse(at, message);
        }
        let [api_version, kind] = [api_version, kind].map(|expr| as_string(expr).unwrap_or_default().to_owned());
        let target = Target { api_version, kind };
        self.mention(call, Root::Lookup(target.clone()));
        target
    }
}
