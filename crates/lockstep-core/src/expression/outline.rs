//! What an expression refers to and what it may yield, for linting. Unlike the inputs, which must be exact, this follows
//! loop variables into lists and may miss things.

use std::collections::BTreeMap;

use serde_json::Value;

use super::compiled::Expression;
use super::input::{Asked, Root};
use super::tree::{Binding, Call, Chain, Fold, Literal, Loop, Node, Position, Selection, Term, Variable};
use crate::json::path::Step;

/// A chain of keys and items from a variable such as `object`.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub root: String,
    /// Each with its line and column.
    pub steps: Vec<(Step, Position)>,
    usage: Usage,
}

impl Reference {
    pub fn asks_presence(&self) -> bool {
        self.usage == Usage::Presence
    }

    pub fn asks_membership(&self) -> bool {
        self.usage == Usage::Member
    }
}

/// What an expression wants of the end of a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Usage {
    Value,
    /// `has(a.b)`
    Presence,
    /// `'b' in a`. The last step is `b`, which is a key only if `a` is a map.
    Member,
}

#[derive(Clone, Debug)]
pub(crate) enum Possibility {
    Literal(Value),
    /// Any other value.
    Other,
    Reference(Reference),
}

#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub references: Vec<Reference>,
    pub literals: Vec<Value>,
    /// Some of what the whole expression can come to.
    pub possibilities: Vec<Possibility>,
}

impl Expression {
    pub fn outline(&self) -> Outline {
        let mut walk = Walk::default();
        let possibilities = walk.consume(self.tree());
        Outline { possibilities, ..walk.outline }
    }
}

#[derive(Default)]
struct Walk {
    /// What each local may stand for.
    scope: Vec<Vec<Possibility>>,
    /// What each variable may stand for. Its tree is visited once.
    variables: BTreeMap<usize, Vec<Possibility>>,
    outline: Outline,
}

/// How many possibilities are followed. Each use of a bound variable could double them.
const MAX_POSSIBILITIES: usize = 16;

fn references(possibilities: Vec<Possibility>) -> impl Iterator<Item = Reference> {
    possibilities.into_iter().filter_map(|it| if let Possibility::Reference(it) = it { Some(it) } else { None })
}

fn step(from: Vec<Possibility>, step: &Step, position: Position) -> Vec<Possibility> {
    let extend = |mut reference: Reference| {
        reference.steps.push((step.clone(), position));
        Possibility::Reference(reference)
    };
    references(from).map(extend).collect()
}

impl Walk {
    /// Visits a node where its value is used, which ends any chain in it.
    fn consume(&mut self, node: &Node) -> Vec<Possibility> {
        let possibilities = self.visit(node);
        self.outline.references.extend(references(possibilities.clone()));
        possibilities
    }

    fn visit(&mut self, node: &Node) -> Vec<Possibility> {
        let mut possibilities = match &node.term {
            Term::Literal(Literal::Json(value)) => self.literal(value),
            Term::Literal(_) | Term::Key | Term::Request | Term::Namespace => vec![Possibility::Other],
            Term::Variable(variable) => self.variable(variable, node.position),
            Term::Chain(chain) => self.chain(chain),
            Term::Local(place) => self.scope[*place].clone(),
            Term::Select(holder, key, selection) => {
                let selected = step(self.visit(holder), &Step::Key(key.clone()), node.position);
                if *selection == Selection::Presence { self.tested(selected, Usage::Presence) } else { selected }
            }
            Term::Index(pair, _) => {
                self.consume(&pair[1]);
                step(self.visit(&pair[0]), &Step::Each, pair[1].position)
            }
            Term::List(_) | Term::Map(_) | Term::And(_) | Term::Or(_) | Term::Lookup(..) => self.computed(node),
            Term::Conditional(parts) => {
                self.consume(&parts[0]);
                [self.visit(&parts[1]), self.visit(&parts[2])].concat()
            }
            Term::OrOptional(pair) | Term::OrValue(pair) => [self.visit(&pair[0]), self.visit(&pair[1])].concat(),
            Term::Call(call) => self.call(node, call),
            Term::Let(pair, binding) => {
                let bound = if *binding == Binding::Plain { self.visit(&pair[0]) } else { self.consume(&pair[0]) };
                self.scope.push(bound);
                let possibilities = self.visit(&pair[1]);
                self.scope.pop();
                possibilities
            }
            Term::Loop(each) => {
                self.run(each);
                vec![Possibility::Other]
            }
        };
        possibilities.truncate(MAX_POSSIBILITIES);
        possibilities
    }

    /// What is found inside it is placed at its use, since its own text is another.
    fn variable(&mut self, variable: &Variable, position: Position) -> Vec<Possibility> {
        let place = |reference: &mut Reference| reference.steps.iter_mut().for_each(|step| step.1 = position);
        if !self.variables.contains_key(&variable.index) {
            let (scope, known) = (std::mem::take(&mut self.scope), self.outline.references.len());
            let possibilities = self.visit(&variable.tree);
            self.scope = scope;
            self.outline.references[known..].iter_mut().for_each(place);
            self.variables.insert(variable.index, possibilities);
        }
        let mut possibilities = self.variables[&variable.index].clone();
        for possibility in &mut possibilities {
            if let Possibility::Reference(reference) = possibility {
                place(reference);
            }
        }
        possibilities
    }

    fn literal(&mut self, value: &Value) -> Vec<Possibility> {
        match value {
            Value::Null => Vec::new(),
            Value::Array(items) => {
                for item in items {
                    self.literal(item);
                }
                vec![Possibility::Other]
            }
            _ => {
                self.outline.literals.push(value.clone());
                vec![Possibility::Literal(value.clone())]
            }
        }
    }

    fn chain(&mut self, chain: &Chain) -> Vec<Possibility> {
        let steps = chain.spelling.iter().map(|(key, position)| (Step::Key(key.clone()), *position)).collect();
        let end =
            vec![Possibility::Reference(Reference { root: chain.variable.to_owned(), steps, usage: Usage::Value })];
        match &chain.input.asked {
            Asked::Value => end,
            Asked::Presence => self.tested(end, Usage::Presence),
            // `parent` is always a map.
            Asked::Holds(key) if chain.input.root == Root::Parent && chain.spelling.is_empty() => {
                self.tested(step(end, &Step::Key(key.clone()), chain.member_position), Usage::Presence)
            }
            Asked::Holds(key) => self.member(end, key, chain.member_position),
        }
    }

    /// `'key' in holder`. That may be a list, of which every item counts.
    fn member(&mut self, holder: Vec<Possibility>, key: &str, position: Position) -> Vec<Possibility> {
        self.outline.literals.push(key.into());
        self.tested(step(holder, &Step::Key(key.into()), position), Usage::Member)
    }

    fn tested(&mut self, possibilities: Vec<Possibility>, usage: Usage) -> Vec<Possibility> {
        self.outline.references.extend(references(possibilities).map(|reference| Reference { usage, ..reference }));
        vec![Possibility::Other]
    }

    fn computed(&mut self, node: &Node) -> Vec<Possibility> {
        for child in node.children() {
            self.consume(child);
        }
        vec![Possibility::Other]
    }

    fn call(&mut self, node: &Node, call: &Call) -> Vec<Possibility> {
        match (call.name, &call.arguments[..]) {
            ("@in", [Node { term: Term::Literal(Literal::Json(Value::String(key))), position }, holder]) => {
                let holder = self.visit(holder);
                self.member(holder, key, *position)
            }
            ("value" | "optional.of" | "optional.ofNonZeroValue" | "dyn", [inner]) => self.visit(inner),
            _ => self.computed(node),
        }
    }

    /// Visits a loop, and returns what its items stand for.
    fn run(&mut self, each: &Loop) -> Vec<Possibility> {
        let items = match &each.range.term {
            Term::Loop(inner) if matches!(inner.fold, Fold::Filter | Fold::SortBy) => self.run(inner),
            _ => step(self.consume(&each.range), &Step::Each, each.range.position),
        };
        let outer = self.scope.len();
        self.scope.extend(each.has_two_variables.then(Vec::new).into_iter().chain([items.clone()]));
        for part in each.filter.iter().chain([&each.body]) {
            self.consume(part);
        }
        self.scope.truncate(outer);
        items
    }
}
