//! Gives each node of an expression its type, and notes the uses that cannot work.

use std::collections::BTreeMap;
use std::mem;

use lockstep_json::location::Key;
use serde_json::Value;

use super::calls::{compared_outside_enum, conversion, ordered_as_text, outside_enum, refusal};
use super::model::{Alternative, Type};
use super::world::World;
use crate::expression::{
    Asked, Binding, Call, Chain, Element, Fold, Literal, Loop, Node, Position, Root, Selection, Term, TypeTag,
    Variable, namespace_kind,
};
use crate::json::path::{Path, Step};
use crate::lint::finding::{Check, Finding};
use crate::lint::meaning::meaning;
use crate::rules::reading;

/// Checks one expression.
pub struct Checker<'a> {
    world: World<'a>,
    /// The path of the expression's entry.
    own: &'a Path,
    place: String,
    locals: Vec<Type<'a>>,
    /// The types of the variables so far, by index.
    variables: BTreeMap<usize, Type<'a>>,
    /// The keys whose presence has been asked so far.
    tested: Vec<&'a Key>,
    /// Each `x` of a `type(x)` so far, with its [name](Self::name). It may have branches for types that it never has here.
    probed: Vec<(&'a Node, String)>,
    /// The fields of the object whose absence makes the expression fail.
    pub demanded: Vec<(Path, Position)>,
    pub findings: Vec<Finding>,
}

impl<'a> Checker<'a> {
    pub fn new(world: World<'a>, own: &'a Path, place: String) -> Self {
        let (locals, variables, tested, probed, demanded, findings) = <_>::default();
        Self { world, own, place, locals, variables, tested, probed, demanded, findings }
    }

    /// Checks what must be true or false.
    pub fn condition(&mut self, node: &'a Node) -> Type<'a> {
        let found = self.visit(node);
        self.expect(&found, found.may_be(TypeTag::Bool).then(Type::bool), "bool", node.position)
    }

    /// Checks what must be text.
    pub fn message(&mut self, node: &'a Node) {
        let found = self.visit(node);
        let found = found.content().unwrap_or(found);
        self.expect(&found, found.may_be(TypeTag::String).then(Type::string), "string", node.position);
    }

    /// Checks a value. Returns the type of each of its outermost branches, and of each part that a map or a list there
    /// spells out, with the path to that part.
    pub fn parts(&mut self, node: &'a Node, at: &Path) -> Vec<(Path, Type<'a>)> {
        let (holder, elements): (_, Vec<_>) = match &node.term {
            Term::Conditional(parts) => {
                self.condition(&parts[0]);
                return [self.parts(&parts[1], at), self.parts(&parts[2], at)].concat();
            }
            Term::OrValue(pair) => {
                return [vec![(at.clone(), self.content(&pair[0]))], self.parts(&pair[1], at)].concat();
            }
            Term::List(items) => {
                (Alternative::List(Type::default()), items.iter().map(|item| (Step::Each, item)).collect())
            }
            Term::Map(entries) => {
                let mut step = |key: &'a Node| match (&key.term, self.visit(key)) {
                    (Term::Literal(Literal::Json(Value::String(key))), _) => Step::Key(key.as_str().into()),
                    _ => Step::Each,
                };
                (Alternative::Map(Type::default()), entries.iter().map(|(key, value)| (step(key), value)).collect())
            }
            _ => return vec![(at.clone(), self.visit(node))],
        };
        let mut parts = vec![(at.clone(), holder.into())];
        for (step, element) in elements {
            let at = at.join(&[step]);
            parts.extend(if element.is_optional {
                vec![(at, self.element(element))]
            } else {
                self.parts(&element.node, &at)
            });
        }
        parts
    }

    /// Returns the unknown type, so that one mistake is told once.
    fn report(
        &mut self,
        check: Check,
        position: Position,
        (message, fix): (String, String),
        may_be_meant: bool,
    ) -> Type<'a> {
        let finding = Finding::new(self.world.contract, check, self.place.clone(), message, fix);
        self.findings.push(Finding { position, may_be_meant, ..finding });
        Type::unknown()
    }

    fn expect(&mut self, found: &Type<'a>, result: Option<Type<'a>>, wanted: &str, position: Position) -> Type<'a> {
        result.unwrap_or_else(|| {
            let fix = conversion(std::slice::from_ref(found)).to_owned();
            self.report(Check::TypeError, position, (format!("expected {wanted}, and this is {found}"), fix), false)
        })
    }

    /// What an optional holds.
    fn content(&mut self, node: &'a Node) -> Type<'a> {
        let found = self.visit(node);
        found.content().unwrap_or_else(|| {
            let problem = (format!("expected an optional, and this is {found}"), "select it with `.?`".to_owned());
            self.report(Check::TypeError, node.position, problem, false)
        })
    }

    /// Text that is the same for each way to write a value, and for its stored counterpart.
    fn name(&self, node: &Node) -> String {
        meaning(node, self.own).replace("old ", "")
    }

    fn is_probed(&self, node: &Node) -> bool {
        let is_alike = |other: &Node| std::mem::discriminant(&other.term) == std::mem::discriminant(&node.term);
        self.probed.iter().any(|(other, _)| is_alike(other)) && {
            let own = self.name(node);
            self.probed.iter().any(|(_, name)| *name == own)
        }
    }

    /// Ends the scope of all but the first `outer` locals, whose places others will take.
    fn leave(&mut self, outer: usize) {
        self.locals.truncate(outer);
        self.probed.retain(|(node, _)| !reads_local_from(node, outer));
    }

    fn visit(&mut self, node: &'a Node) -> Type<'a> {
        let found = self.declared(node);
        if self.is_probed(node) { Type::unknown() } else { found }
    }

    /// The type, whatever `type()` was asked of the node itself.
    fn declared(&mut self, node: &'a Node) -> Type<'a> {
        match &node.term {
            Term::Literal(Literal::Json(value)) => Type::of_constant(value, "the map"),
            Term::Literal(Literal::Uint(_)) => Type::scalars([TypeTag::Uint]),
            Term::Literal(Literal::Bytes(_)) => Type::scalars([TypeTag::Bytes]),
            Term::Literal(Literal::Type(_)) => Type::scalars([TypeTag::Type]),
            Term::Chain(chain) => self.chain(chain),
            Term::Local(place) => self.locals.get(*place).cloned().unwrap_or_else(Type::unknown),
            Term::Key => self.world.type_of_key(self.own),
            Term::Variable(variable) => self.variable(variable),
            Term::Request => Type::of_request(),
            Term::Namespace => Type::of_kind(&namespace_kind().api_version, "Namespace"),
            Term::Lookup(kind, names) => {
                for name in names.iter() {
                    let found = self.visit(name);
                    self.expect(&found, found.may_be(TypeTag::String).then(Type::string), "string", name.position);
                }
                Type::of_kind(&kind.api_version, &kind.kind).optional()
            }
            Term::Select(holder, key, selection) => {
                let holder = self.declared(holder);
                selected(self.select(&holder, key, node.position, *selection != Selection::Required), *selection)
            }
            Term::Index(pair, selection) => selected(self.index(&pair[0], &pair[1]), *selection),
            Term::List(items) => Alternative::List(items.iter().map(|item| self.element(item)).collect()).into(),
            Term::Map(entries) => {
                let value = |(key, value): &'a (Node, Element)| (self.visit(key), self.element(value)).1;
                Alternative::Map(entries.iter().map(value).collect()).into()
            }
            Term::And(pair) | Term::Or(pair) => pair.iter().map(|side| self.condition(side)).collect(),
            Term::Conditional(parts) => {
                self.condition(&parts[0]);
                self.visit(&parts[1]).or(self.visit(&parts[2]))
            }
            Term::OrValue(pair) => match (self.content(&pair[0]), &pair[1].term) {
                (held, Term::Literal(Literal::Json(text @ Value::String(_)))) if held.choices().is_some() => {
                    held.or(Alternative::Choice(std::slice::from_ref(text)).into())
                }
                (held, _) => held.or(self.visit(&pair[1])),
            },
            Term::OrOptional(pair) => pair.iter().map(|side| self.content(side)).collect::<Type<'a>>().optional(),
            Term::Call(call) => self.call(call, node.position),
            Term::Let(pair, binding) => {
                let bound = if *binding == Binding::Plain { self.visit(&pair[0]) } else { self.content(&pair[0]) };
                self.locals.push(bound);
                let body = self.visit(&pair[1]);
                self.leave(self.locals.len() - 1);
                if *binding == Binding::OptMap { body.optional() } else { body }
            }
            Term::Loop(each) => self.fold(each),
        }
    }

    /// Its own mistakes are told where it is declared.
    fn variable(&mut self, variable: &'a Variable) -> Type<'a> {
        if !self.variables.contains_key(&variable.index) {
            let mut inner = Self::new(self.world, self.own, String::new());
            inner.variables = mem::take(&mut self.variables);
            let found = inner.visit(&variable.tree);
            self.variables = inner.variables;
            self.variables.insert(variable.index, found);
        }
        self.variables[&variable.index].clone()
    }

    fn element(&mut self, element: &'a Element) -> Type<'a> {
        if element.is_optional { self.content(&element.node) } else { self.visit(&element.node) }
    }

    fn chain(&mut self, chain: &'a Chain) -> Type<'a> {
        let input = &chain.input;
        let mut found = match (&input.root, chain.param.as_deref()) {
            (Root::Param(name), Some(value)) => Type::of_constant(value, &format!("params.{name}")),
            (_, Some(params)) => Type::of_constant(params, "params"),
            (Root::Param(_) | Root::Params, None) => Type::unknown(),
            _ => reading::roots(input, self.own).iter().map(|path| self.world.type_at(path)).collect(),
        };
        let written = &chain.spelling[chain.spelling.len().saturating_sub(input.keys.len())..];
        for (index, (key, position)) in written.iter().enumerate() {
            found = self.select(&found, key, *position, index >= input.required_keys());
        }
        match &input.asked {
            Asked::Value if input.required.is_some() => found.optional(),
            Asked::Value => found,
            Asked::Presence => Type::bool(),
            Asked::Holds(_) if self.is_holder_probed(chain) => Type::bool(),
            Asked::Holds(key) => self.holds(&found, key, chain.member_position),
        }
    }

    /// Whether `type()` was asked of the holder in `'key' in holder`.
    fn is_holder_probed(&self, chain: &Chain) -> bool {
        let mut holder = chain.clone();
        holder.input.asked = Asked::Value;
        self.is_probed(&Node { term: Term::Chain(Box::new(holder)), position: None })
    }

    /// `'key' in holder`
    fn holds(&mut self, holder: &Type<'a>, key: &'a Key, position: Position) -> Type<'a> {
        let lists_text =
            |it: &Alternative<'a>| matches!(it, Alternative::List(items) if items.can_equal(&Type::string()));
        if holder.may_be(TypeTag::Map) {
            self.select(holder, key, position, true);
        } else if !holder.alternatives().iter().any(lists_text) {
            let fix = conversion(&[holder.clone(), Type::string()]).to_owned();
            self.report(Check::TypeError, position, (format!("string is never in {holder}"), fix), false);
        } else if let [Alternative::List(items)] = holder.alternatives()
            && let Some(problem) = outside_enum(items, key)
        {
            self.report(Check::TypeError, position, problem, true);
        }
        Type::bool()
    }

    fn select(&mut self, holder: &Type<'a>, key: &'a Key, position: Position, is_optional: bool) -> Type<'a> {
        let was_tested = self.tested.contains(&key);
        self.tested.extend(is_optional.then_some(key));
        if let ([Alternative::Object(_, path)], false) = (holder.alternatives(), is_optional) {
            self.demanded.push((path.join(&[Step::Key(key.clone())]), position));
        }
        match self.world.select(holder, key) {
            Ok(found) => found,
            // Asking for a param that is not set is how one is made optional.
            Err(lack) if lack.check == Check::UnknownParam && (was_tested || (is_optional && !lack.is_near)) => {
                Type::unknown()
            }
            Err(lack) => self.report(lack.check, position, (lack.message, lack.fix), is_optional || was_tested),
        }
    }

    fn index(&mut self, holder: &'a Node, index: &'a Node) -> Type<'a> {
        let (found, key) = (self.visit(holder), self.visit(index));
        let content = found.content().filter(|_| !found.is_open());
        let entries = content.as_ref().unwrap_or(&found).alternatives().iter().filter_map(|it| self.world.entries(it));
        let values = entries.filter(|(keys, _)| keys.can_equal(&key)).map(|(_, values)| values).reduce(Type::or);
        match values {
            Some(values) if content.is_some() => values.optional(),
            Some(values) => values,
            None if content.as_ref().unwrap_or(&found).is_open() => Type::unknown(),
            None => {
                let problem = (format!("{found} cannot be indexed by {key}"), conversion(&[key]).to_owned());
                self.report(Check::TypeError, index.position, problem, false)
            }
        }
    }

    fn call(&mut self, call: &'a Call, position: Position) -> Type<'a> {
        let arguments: Vec<_> = call.arguments.iter().map(|argument| self.visit(argument)).collect();
        if let ("type", [asked]) = (call.name, &call.arguments[..]) {
            self.probed.push((asked, self.name(asked)));
        }
        // A stored value may be older than the enum.
        let is_stored = |node: &Node| matches!(&node.term, Term::Chain(chain) if chain.input.root == Root::OldValue);
        if let Some(problem) = compared_outside_enum(call, &arguments).filter(|_| !call.arguments.iter().any(is_stored))
        {
            return self.report(Check::TypeError, position, problem, true);
        }
        let problem = match (self.world.result(call, &arguments), ordered_as_text(call, &arguments)) {
            (Some(result), None) => return result,
            (Some(_), Some(problem)) => problem,
            (None, _) => refusal(call, &arguments),
        };
        self.report(Check::TypeError, position, problem, false)
    }

    fn fold(&mut self, each: &'a Loop) -> Type<'a> {
        let range = self.visit(&each.range);
        let [mut keys, mut values, mut items] = <[Type<'a>; 3]>::default();
        let mut is_iterable = range.is_open();
        for holder in range.alternatives() {
            let Some((key, value)) = self.world.entries(holder) else { continue };
            items = items.or(if holder.tag() == Some(TypeTag::Map) { key.clone() } else { value.clone() });
            (keys, values, is_iterable) = (keys.or(key), values.or(value), true);
        }
        self.expect(&range, is_iterable.then(Type::default), "a list or a map", each.range.position);

        let outer = self.locals.len();
        self.locals.extend(if each.has_two_variables { vec![keys, values] } else { vec![items.clone()] });
        each.filter.iter().for_each(|filter| drop(self.condition(filter)));
        let is_test = matches!(each.fold, Fold::All | Fold::Exists | Fold::ExistsOne | Fold::Filter);
        let body = if is_test { self.condition(&each.body) } else { self.visit(&each.body) };
        self.leave(outer);
        match each.fold {
            Fold::All | Fold::Exists | Fold::ExistsOne => Type::bool(),
            Fold::Filter | Fold::SortBy => Alternative::List(items).into(),
            Fold::List => Alternative::List(body).into(),
            Fold::Map => Alternative::Map(body).into(),
            Fold::Entries => Alternative::Map(Type::unknown()).into(),
        }
    }
}

fn reads_local_from(node: &Node, first: usize) -> bool {
    matches!(node.term, Term::Local(place) if place >= first)
        || node.children().into_iter().any(|child| reads_local_from(child, first))
}

fn selected(found: Type<'_>, selection: Selection) -> Type<'_> {
    match selection {
        Selection::Required => found,
        // `a.?b.?c` is optional only once.
        Selection::Optional => found.content().unwrap_or(found).optional(),
        Selection::Presence => Type::bool(),
    }
}
