//! Resolves each kind of term.

use std::sync::Arc;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, ListExpr, LiteralValue, MapExpr, operators};
use serde_json::{Number, Value};

use super::constants::Constants;
use super::scope::{Names, Scope, as_ident};
use crate::base::fault::SyntaxError;
use crate::expression::input::{Asked, Mention};
use crate::expression::library;
use crate::expression::parse::parse;
use crate::expression::pattern::Pattern;
use crate::expression::tree::{Binding, Call, Element, Fold, Literal, Loop, Node, Selection, Term, Variable};
use crate::expression::value::TypeTag;

/// The tree of a contract's expression, what it reads, and the variables that it uses.
pub(crate) struct Resolved {
    pub tree: Node,
    pub mentions: Vec<Mention>,
    pub variables: Vec<Arc<Variable>>,
}

pub(crate) fn resolve(source: &str, names: &Names<'_>) -> Result<Resolved, Vec<SyntaxError>> {
    resolve_in(source, Some(names), names.constants, &[])
}

/// The tree of an expression that sees only these variables, as its outermost locals.
pub(crate) fn resolve_foreign(source: &str, variables: &[&str]) -> Result<Node, Vec<SyntaxError>> {
    resolve_in(source, None, &Constants::default(), variables).map(|resolved| resolved.tree)
}

fn resolve_in(
    source: &str,
    names: Option<&Names<'_>>,
    constants: &Constants,
    variables: &[&str],
) -> Result<Resolved, Vec<SyntaxError>> {
    let (parsed, info) = parse(source).map_err(|error| vec![error])?;
    let variables = variables.iter().map(|name| (*name, None)).collect();
    let (mentions, used, errors) = <_>::default();
    let mut scope = Scope { names, constants, info: &info, variables, mentions, used, errors };
    let tree = scope.node(&parsed);
    let Scope { mentions, used, mut errors, .. } = scope;
    errors.sort_by_key(|error| error.position);
    errors.dedup();
    if errors.is_empty() {
        Ok(Resolved { tree, mentions, variables: used.into_values().collect() })
    } else {
        Err(errors)
    }
}

/// What a method is as a loop: its fold and its number of variables. An argument between those and the body filters.
fn as_loop(name: &str, arguments: usize) -> Option<(Fold, usize)> {
    Some(match (name, arguments) {
        ("all", 2 | 3) => (Fold::All, arguments - 1),
        ("exists", 2 | 3) => (Fold::Exists, arguments - 1),
        ("exists_one" | "existsOne", 2 | 3) => (Fold::ExistsOne, arguments - 1),
        ("filter", 2) => (Fold::Filter, 1),
        ("map", 2 | 3) => (Fold::List, 1),
        ("sortBy", 2) => (Fold::SortBy, 1),
        ("transformList", 3 | 4) => (Fold::List, 2),
        ("transformMap", 3 | 4) => (Fold::Map, 2),
        ("transformMapEntry", 3 | 4) => (Fold::Entries, 2),
        _ => return None,
    })
}

impl<'a> Scope<'a> {
    fn node(&mut self, expr: &'a IdedExpr) -> Node {
        if let Some(input) = self.input(expr) {
            return input;
        }
        let position = self.position(expr, 0);
        let term = match (&expr.expr, self.link(expr)) {
            _ if let Some(tag) = self.type_name(expr) => Term::Literal(Literal::Type(tag)),
            (_, Some(link)) if let Some(variable) = self.named_variable(&link) => return variable,
            (Expr::Call(call), _) if let Some(term) = self.operator(call) => term,
            (_, Some(link)) => {
                self.check_request_key(&link);
                let term = Term::Select(Box::new(self.node(link.holder)), link.key, link.selection);
                return Node { term, position: link.position };
            }
            (Expr::Literal(literal), _) => self.literal(expr, literal),
            (Expr::Ident(name), _) => self.variable(expr, name),
            (Expr::List(list), _) => self.list(list),
            (Expr::Map(map), _) => self.map(map),
            (Expr::Call(call), _) => self.call(expr, call),
            _ => self.refuse(expr, "messages cannot be built here; use a map".to_owned()),
        };
        Node { term, position }
    }

    fn nodes<const N: usize>(&mut self, exprs: [&'a IdedExpr; N]) -> [Node; N] {
        exprs.map(|expr| self.node(expr))
    }

    fn type_name(&self, expr: &IdedExpr) -> Option<TypeTag> {
        TypeTag::with_cel_name(&self.dotted_name(expr)?)
    }

    /// `a.b.c`, if the expression is nothing but such a name, and `a` is no variable.
    fn dotted_name(&self, expr: &IdedExpr) -> Option<String> {
        match &expr.expr {
            Expr::Ident(name) => (!self.is_local(name)).then(|| name.clone()),
            Expr::Select(select) => Some(format!("{}.{}", self.dotted_name(&select.operand)?, select.field)),
            _ => None,
        }
    }

    fn literal(&mut self, expr: &IdedExpr, literal: &LiteralValue) -> Term {
        Term::Literal(match literal {
            LiteralValue::Null => Literal::Json(Value::Null),
            LiteralValue::Boolean(flag) => Literal::Json((*flag.inner()).into()),
            LiteralValue::Int(int) => Literal::Json((*int.inner()).into()),
            LiteralValue::String(text) => Literal::Json(text.inner().into()),
            LiteralValue::Double(double) => match Number::from_f64(*double.inner()) {
                Some(number) => Literal::Json(number.into()),
                None => return self.refuse(expr, "the number is too large".to_owned()),
            },
            LiteralValue::UInt(uint) => Literal::Uint(*uint.inner()),
            LiteralValue::Bytes(bytes) => Literal::Bytes(bytes.inner().to_vec()),
        })
    }

    fn list(&mut self, list: &'a ListExpr) -> Term {
        let element = |(at, item)| Element { node: self.node(item), is_optional: list.optional_indices.contains(&at) };
        let items: Vec<_> = list.elements.iter().enumerate().map(element).collect();
        let constant = |item: &Element| match &item.node.term {
            Term::Literal(Literal::Json(value)) => Some(value.clone()),
            _ => None,
        };
        items
            .iter()
            .map(constant)
            .collect::<Option<_>>()
            .map_or(Term::List(items), |it| Term::Literal(Literal::Json(it)))
    }

    fn map(&mut self, map: &'a MapExpr) -> Term {
        let entries = map.entries.iter().filter_map(|entry| {
            let EntryExpr::MapEntry(entry) = &entry.expr else { return None };
            Some((self.node(&entry.key), Element { node: self.node(&entry.value), is_optional: entry.optional }))
        });
        Term::Map(entries.collect())
    }

    /// The operators and methods that do not evaluate all their operands.
    fn operator(&mut self, call: &'a CallExpr) -> Option<Term> {
        Some(match (call.func_name.as_str(), call.target.as_deref(), &call.args[..]) {
            (operators::LOGICAL_AND, None, [left, right]) => Term::And(self.nodes([left, right]).into()),
            (operators::LOGICAL_OR, None, [left, right]) => Term::Or(self.nodes([left, right]).into()),
            (operators::CONDITIONAL, None, [test, then, other]) => {
                Term::Conditional(self.nodes([test, then, other]).into())
            }
            (operators::INDEX, None, [holder, key]) => {
                Term::Index(self.nodes([holder, key]).into(), Selection::Required)
            }
            (operators::OPT_INDEX, None, [holder, key]) => {
                Term::Index(self.nodes([holder, key]).into(), Selection::Optional)
            }
            ("or", Some(optional), [other]) => Term::OrOptional(self.nodes([optional, other]).into()),
            ("orValue", Some(optional), [other]) => Term::OrValue(self.nodes([optional, other]).into()),
            _ => return None,
        })
    }

    fn call(&mut self, expr: &IdedExpr, call: &'a CallExpr) -> Term {
        let (name, arguments) = (call.func_name.as_str(), &call.args[..]);
        if let ("lookup", None, Some(_), [api_version, kind, namespace, name]) =
            (name, &call.target, self.names, arguments)
        {
            let kind = self.kind_to_look_up(expr, [api_version, kind]);
            return Term::Lookup(Box::new(kind), self.nodes([namespace, name]).into());
        }
        let Some(target) = call.target.as_deref() else { return self.function(expr, name, None, arguments) };
        match (as_ident(target), name, arguments) {
            (Some("cel"), "bind", [variable, value, body]) => self.bind(Binding::Plain, variable, value, body),
            (_, "optMap", [variable, body]) => self.bind(Binding::OptMap, variable, target, body),
            (_, "optFlatMap", [variable, body]) => self.bind(Binding::OptFlatMap, variable, target, body),
            (_, _, [.., body]) if let Some((fold, count)) = as_loop(name, arguments.len()) => {
                let (range, outer) = (self.node(target), self.variables.len());
                for variable in &arguments[..count] {
                    let name = self.new_name(variable);
                    self.variables.push((name, None));
                }
                let filter = (arguments.len() > count + 1).then(|| self.node(&arguments[count]));
                let body = self.node(body);
                self.variables.truncate(outer);
                Term::Loop(Box::new(Loop::new(fold, range, count == 2, filter, body)))
            }
            (Some(prefix), ..) if library::is_namespace(prefix) => {
                let qualified = format!("{prefix}.{name}");
                // A loop variable named `ip` does not hide `ip.isCanonical`.
                if self.is_local(prefix) && library::overloads(&qualified, false, arguments.len()).is_empty() {
                    return self.function(expr, name, Some(target), arguments);
                }
                self.function(expr, &qualified, None, arguments)
            }
            _ => self.function(expr, name, Some(target), arguments),
        }
    }

    fn new_name(&mut self, variable: &'a IdedExpr) -> &'a str {
        as_ident(variable).unwrap_or_else(|| {
            self.refuse(variable, "syntax error: argument must be a simple name".to_owned());
            ""
        })
    }

    fn bind(&mut self, binding: Binding, variable: &'a IdedExpr, value: &'a IdedExpr, body: &'a IdedExpr) -> Term {
        let name = self.new_name(variable);
        // As a mere other name, a chain is not read until it is used, and only as far as it is used.
        let chain = if binding == Binding::Plain { self.chain(value) } else { None };
        let value = chain.is_none().then(|| self.node(value));
        self.variables.push((name, chain));
        let body = self.node(body);
        self.variables.pop();
        match value {
            Some(value) => Term::Let(Box::new([value, body]), binding),
            None => body.term,
        }
    }

    fn function(&mut self, expr: &IdedExpr, name: &str, target: Option<&'a IdedExpr>, rest: &'a [IdedExpr]) -> Term {
        let mut arguments: Vec<_> = target.into_iter().chain(rest).map(|argument| self.node(argument)).collect();
        if matches!(name, "math.greatest" | "math.least") && arguments.len() > 1 {
            let items = arguments.into_iter().map(|node| Element { node, is_optional: false }).collect();
            arguments = vec![Node { term: Term::List(items), position: self.position(expr, 0) }];
        }
        let overloads = library::overloads(name, target.is_some(), arguments.len());
        let Some(first) = overloads.first() else {
            return self.refuse(expr, library::explain_unknown(name, target.is_some(), rest.len()));
        };
        let pattern = library::takes_pattern(name).then(|| self.pattern(&arguments[1])).flatten();
        Term::Call(Call { name: first.name, overloads, arguments, pattern })
    }

    /// Compiles a pattern now, if it is a literal or a param.
    fn pattern(&mut self, node: &Node) -> Option<Arc<Pattern>> {
        let source = match &node.term {
            Term::Literal(Literal::Json(value)) => value,
            Term::Chain(chain) if chain.input.asked == Asked::Value && chain.input.required.is_none() => {
                chain.input.follow(chain.param.as_deref()).ok()??
            }
            _ => return None,
        };
        let compiled = self.constants.pattern(source.as_str()?);
        compiled.map_err(|message| self.errors.push(SyntaxError { position: node.position, message })).ok()?
    }
}
