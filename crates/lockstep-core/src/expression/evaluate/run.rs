//! One run of one expression.

use std::iter::once;
use std::rc::Rc;

use serde_json::Value;

use super::access::{content, follow, index, select};
use crate::expression::budget::Budget;
use crate::expression::call::{Answer, Invocation, Memo};
use crate::expression::input::Locals;
use crate::expression::library::sort_by_keys;
use crate::expression::meter::{Fallible, Meter};
use crate::expression::outside::Outside;
use crate::expression::signature::{Declared, Signature};
use crate::expression::tree::{Binding, Call, Element, Fold, Literal, Loop, Node, Term};
use crate::expression::value::{List, Map, Val, copy_json, unexpected};
use crate::spec::Target;

const STEPS_PER_LOOKUP: usize = 20;

/// What a run asks of its scene. As a trait it hides the scene's lifetime, so that shorter-lived runs can share one.
pub(crate) trait Inputs<'a> {
    fn variable(&self, index: usize, budget: &Budget) -> Answer<'a>;
    fn outside(&self) -> Fallible<&'a Outside<'a>>;
}

pub(crate) struct Run<'r, 'a> {
    pub object: &'a Value,
    pub inputs: &'r dyn Inputs<'a>,
    pub locals: Locals<'a>,
    /// What pays for a variable.
    pub budget: &'r Budget,
    pub meter: &'r Meter,
    pub memo: &'r Memo<'a>,
    /// The values of [`Term::Local`].
    pub scope: Vec<Val<'a>>,
}

impl<'a> Run<'_, 'a> {
    /// The caller has paid for the nodes. What was built on the way to a simple result is free again afterwards.
    pub fn evaluate(&mut self, node: &'a Node) -> Answer<'a> {
        let held = self.meter.held();
        let answer = self.term(&node.term);
        if self.meter.held() > held
            && let Some(kept) = answer.as_ref().map_or(Some(0), Val::footprint)
        {
            self.meter.release_to(held + kept);
        }
        answer
    }

    pub fn test(&mut self, node: &'a Node) -> Fallible<bool> {
        as_flag(&self.evaluate(node)?)
    }

    fn term(&mut self, term: &'a Term) -> Answer<'a> {
        let meter = self.meter;
        match term {
            Term::Literal(Literal::Json(value)) => Ok(Val::from(value)),
            Term::Literal(Literal::Uint(uint)) => Ok(Val::Uint(*uint)),
            Term::Literal(Literal::Bytes(bytes)) => Val::bytes(&[bytes], meter),
            Term::Literal(Literal::Type(tag)) => Ok(Val::Type(*tag)),
            Term::Chain(chain) => {
                let root = chain.param.as_deref().or_else(|| self.locals.root(&chain.input.root, self.object));
                follow(&chain.input, root, &self.memo.indexes, meter)
            }
            Term::Local(place) => Ok(self.scope[*place].clone()),
            Term::Key => copy_json(&self.locals.key, meter),
            Term::Variable(variable) => self.inputs.variable(variable.index, self.budget),
            Term::Request => Ok(self.inputs.outside()?.request().into()),
            Term::Namespace => Ok(self.inputs.outside()?.namespace_of(self.object)?.map_or(Val::Null, Val::from)),
            Term::Lookup(kind, names) => self.look_up(kind, names),
            Term::Select(holder, key, selection) => select(&self.evaluate(holder)?, key, *selection, meter),
            Term::Index(pair, selection) => match self.evaluate(&pair[0])? {
                nothing @ Val::Optional(None) => Ok(nothing),
                holder => index(&holder, &self.evaluate(&pair[1])?, *selection, meter),
            },
            Term::List(items) => List::build(items.iter().filter_map(|item| self.element(item).transpose()), meter),
            Term::Map(entries) => {
                let mut entry = |key, value| Ok(Some(self.evaluate(key)?).zip(self.element(value)?));
                Map::build(entries.iter().filter_map(|(key, value)| entry(key, value).transpose()), meter)
            }
            Term::And(pair) => decide(false, pair.iter().map(|operand| self.test(operand)), meter),
            Term::Or(pair) => decide(true, pair.iter().map(|operand| self.test(operand)), meter),
            Term::Conditional(parts) => {
                let branch = if self.test(&parts[0])? { &parts[1] } else { &parts[2] };
                self.evaluate(branch)
            }
            Term::OrOptional(pair) => match self.optional(&pair[0])? {
                None => self.optional(&pair[1]).map(Val::Optional),
                present => Ok(Val::Optional(present)),
            },
            Term::OrValue(pair) => match self.optional(&pair[0])? {
                None => self.evaluate(&pair[1]),
                Some(present) => Ok(Rc::unwrap_or_clone(present)),
            },
            Term::Call(call) => self.call(call),
            Term::Let(pair, binding) => self.bind(&pair[0], &pair[1], *binding),
            Term::Loop(each) => self.fold(each),
        }
    }

    fn look_up(&mut self, kind: &Target, [namespace, name]: &'a [Node; 2]) -> Answer<'a> {
        let (namespace, name) = (self.evaluate(namespace)?, self.evaluate(name)?);
        self.meter.step(STEPS_PER_LOOKUP)?;
        self.meter.scan(namespace.text_length() + name.text_length())?;
        let found = self.inputs.outside()?.look_up(kind, namespace.as_text()?, name.as_text()?)?;
        Val::optional(found.map(Val::from), self.meter)
    }

    fn optional(&mut self, node: &'a Node) -> Fallible<Option<Rc<Val<'a>>>> {
        match self.evaluate(node)? {
            Val::Optional(content) => Ok(content),
            other => Err(unexpected(&other, "an optional")),
        }
    }

    fn element(&mut self, element: &'a Element) -> Fallible<Option<Val<'a>>> {
        let value = self.evaluate(&element.node)?;
        Ok(if element.is_optional { content(&value).cloned() } else { Some(value) })
    }

    fn call(&mut self, call: &'a Call) -> Answer<'a> {
        // Nearly every call has one or two arguments, which need no allocation.
        let arguments: &[Val<'a>] = match &call.arguments[..] {
            [only] => &[self.evaluate(only)?],
            [first, second] => &[self.evaluate(first)?, self.evaluate(second)?],
            nodes => &nodes.iter().map(|node| self.evaluate(node)).collect::<Fallible<Vec<_>>>()?,
        };
        let Self { meter, memo, .. } = *self;
        let invocation = Invocation { name: call.name, arguments, pattern: call.pattern.as_deref(), meter, memo };
        let fits = |it: &&Signature| it.parameters.iter().zip(arguments).all(|(it, value)| it.admits(value.tag()));
        let overload = call.overloads.iter().find(fits).ok_or_else(|| invocation.no_overload())?;
        for (parameter, argument) in overload.parameters.iter().zip(arguments) {
            if matches!(parameter, Declared::Of(..)) {
                meter.scan(argument.text_length())?;
            }
        }
        (overload.body)(&invocation)
    }

    fn bind(&mut self, value: &'a Node, body: &'a Node, binding: Binding) -> Answer<'a> {
        let value = match binding {
            Binding::Plain => Some(self.evaluate(value)?),
            Binding::OptMap | Binding::OptFlatMap => self.optional(value)?.map(Rc::unwrap_or_clone),
        };
        let Some(value) = value else { return Ok(Val::Optional(None)) };
        self.scope.push(value);
        let answer = self.evaluate(body);
        self.scope.pop();
        if binding == Binding::OptMap { Val::optional(Some(answer?), self.meter) } else { answer }
    }

    /// The body of a loop for one item; `None` if the filter leaves it out.
    fn visit(&mut self, each: &'a Loop, first: Val<'a>, second: Option<Val<'a>>) -> Fallible<Option<Val<'a>>> {
        self.meter.step(each.cost)?;
        let outer = self.scope.len();
        self.scope.extend(once(first).chain(second));
        let is_taken = each.filter.as_ref().map_or(Ok(true), |filter| self.test(filter));
        let answer = is_taken.and_then(|is_taken| is_taken.then(|| self.evaluate(&each.body)).transpose());
        self.scope.truncate(outer);
        answer
    }

    fn fold(&mut self, each: &'a Loop) -> Answer<'a> {
        let (range, meter) = (self.evaluate(&each.range)?, self.meter);
        let (list, map) = match &range {
            Val::List(list) => (Some(list), None),
            Val::Map(map) if each.fold != Fold::SortBy => (None, Some(map)),
            other => return Err(unexpected(other, "a list or a map")),
        };
        let items = (0..).map(Val::Int).zip(list.into_iter().flat_map(List::iter));
        let variables = items.chain(map.into_iter().flat_map(Map::iter)).map(|(key, value)| match list {
            _ if each.has_two_variables => (key, Some(value)),
            Some(_) => (value, None),
            None => (key, None),
        });
        // Each is the first variable, and what the body made of it.
        let results = variables.filter_map(|(first, second)| {
            self.visit(each, first.clone(), second).map(|body| Some((first, body?))).transpose()
        });
        let flag = |result: Fallible<(Val<'a>, Val<'a>)>| as_flag(&result?.1);
        match each.fold {
            Fold::All => decide(false, results.map(flag), meter),
            Fold::Exists => decide(true, results.map(flag), meter),
            Fold::ExistsOne => {
                Ok(Val::Bool(results.map(|it| flag(it).map(usize::from)).sum::<Fallible<usize>>()? == 1))
            }
            Fold::Filter => {
                let kept = results.map(|it| it.and_then(|(item, body)| Ok(as_flag(&body)?.then_some(item))));
                List::build(kept.filter_map(Result::transpose), meter)
            }
            Fold::List => List::build(results.map(|it| Ok(it?.1)), meter),
            Fold::Map => Map::build(results, meter),
            Fold::Entries => merge(results.map(|it| Ok(it?.1)), meter),
            Fold::SortBy => sort_by_keys(results, meter),
        }
    }
}

fn as_flag(value: &Val<'_>) -> Fallible<bool> {
    if let Val::Bool(flag) = value { Ok(*flag) } else { Err(unexpected(value, "bool")) }
}

/// `decisive` if any operand is, even after an error. Otherwise the first error, or else the opposite.
fn decide<'a>(decisive: bool, operands: impl Iterator<Item = Fallible<bool>>, meter: &Meter) -> Answer<'a> {
    let mut failure = None;
    for operand in operands {
        match operand {
            Ok(flag) if flag == decisive => return Ok(Val::Bool(decisive)),
            Ok(_) => {}
            Err(error) if meter.overrun().is_some() => return Err(error),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    failure.map_or(Ok(Val::Bool(!decisive)), Err)
}

/// One map with the entries of all these.
fn merge<'a>(maps: impl Iterator<Item = Answer<'a>>, meter: &Meter) -> Answer<'a> {
    let as_map = |item: Answer<'a>| match item? {
        Val::Map(map) => meter.hold(size_of::<Map<'_>>()).map(|()| map),
        other => Err(unexpected(&other, "map")),
    };
    let maps = maps.map(as_map).collect::<Fallible<Vec<_>>>()?;
    match Map::build(maps.iter().flat_map(Map::iter).map(Ok), meter)? {
        Val::Map(map) if map.len() < maps.iter().map(Map::len).sum() => Err("two entries have one key".to_owned()),
        merged => Ok(merged),
    }
}
