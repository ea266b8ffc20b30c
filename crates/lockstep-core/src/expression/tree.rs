//! An expression with its names resolved: the one tree that is evaluated, outlined and type-checked.

use std::fmt;
use std::sync::Arc;

use lockstep_json::location::Key;
use serde_json::Value;

use super::input::{Input, Mention};
use super::meter::READS_PER_STEP;
use super::pattern::Pattern;
use super::signature::Signature;
use super::value::TypeTag;
use crate::spec::Target;

/// A line and a column, from 1.
pub(crate) type Position = Option<(usize, usize)>;

#[derive(Debug)]
pub(crate) struct Node {
    pub term: Term,
    pub position: Position,
}

#[derive(Debug)]
pub(crate) enum Term {
    Literal(Literal),
    Chain(Box<Chain>),
    /// A variable of a loop or a binding, by its place among those in scope, outermost first.
    Local(usize),
    /// `key`
    Key,
    /// `variables.NAME`
    Variable(Arc<Variable>),
    Request,
    /// `namespaceObject`
    Namespace,
    /// A kind, a namespace and a name.
    Lookup(Box<Target>, Box<[Node; 2]>),
    /// `a.key`, `a.?key` or `has(a.key)`, where `a` is not a chain.
    Select(Box<Node>, Key, Selection),
    /// `a[b]` or `a[?b]`
    Index(Box<[Node; 2]>, Selection),
    List(Vec<Element>),
    Map(Vec<(Node, Element)>),
    And(Box<[Node; 2]>),
    Or(Box<[Node; 2]>),
    /// `a ? b : c`
    Conditional(Box<[Node; 3]>),
    /// `a.or(b)`
    OrOptional(Box<[Node; 2]>),
    /// `a.orValue(b)`
    OrValue(Box<[Node; 2]>),
    /// A function, a method or an operator.
    Call(Call),
    /// A value, and a body that sees it as one more local.
    Let(Box<[Node; 2]>, Binding),
    Loop(Box<Loop>),
}

/// One item of `spec.variables`.
pub(crate) struct Variable {
    pub index: usize,
    pub name: Key,
    pub source: String,
    pub tree: Node,
    /// Each input once, those of the variables that it uses included.
    pub(super) mentions: Vec<Mention>,
    /// Those variables, and the ones that they use.
    pub(super) uses: Vec<Arc<Variable>>,
    /// The levels of its tree, with theirs in place.
    pub(super) depth: usize,
}

/// Only the name: with each use spelled out, the text could double with every variable.
impl fmt::Debug for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "variables.{}", self.name)
    }
}

#[derive(Debug)]
pub(crate) enum Literal {
    /// Also a list of nothing but such literals. A double stays one, even if it is whole.
    Json(Value),
    Uint(u64),
    Bytes(Vec<u8>),
    Type(TypeTag),
}

/// Keys that lead from a variable such as `object`, with what is asked of their end.
#[derive(Clone, Debug)]
pub(crate) struct Chain {
    pub input: Input,
    /// The variable, as written.
    pub variable: &'static str,
    /// The keys as written: the name in `fields.NAME` and `params.NAME` is the first.
    pub spelling: Vec<(Key, Position)>,
    /// Where the key of `'key' in a` stands.
    pub member_position: Position,
    /// The value of the root, if that is `params` or one of them, and not null.
    pub param: Option<Arc<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Selection {
    Required,
    Optional,
    Presence,
}

/// An item of a list, or a value of a map.
#[derive(Debug)]
pub(crate) struct Element {
    pub node: Node,
    /// `[?a]`, `{?'k': a}`
    pub is_optional: bool,
}

#[derive(Debug)]
pub(crate) struct Call {
    /// As in a signature: `size`, `sets.contains`, `_+_`.
    pub name: &'static str,
    /// All that have this name, style and number of arguments; never empty.
    pub overloads: &'static [Signature],
    /// A method's target is the first.
    pub arguments: Vec<Node>,
    /// The second argument, compiled, if it is a regular expression that is known in advance.
    pub pattern: Option<Arc<Pattern>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    /// `cel.bind`
    Plain,
    OptMap,
    OptFlatMap,
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub fold: Fold,
    pub range: Node,
    /// With two locals, they are the index or key and the value. One is the item of a list, or the key of a map.
    pub has_two_variables: bool,
    pub filter: Option<Node>,
    pub body: Node,
    /// The steps for one item.
    pub cost: usize,
}

/// What a loop makes of the values of its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fold {
    All,
    Exists,
    ExistsOne,
    Filter,
    /// `map` and `transformList`
    List,
    /// `transformMap`
    Map,
    /// `transformMapEntry`
    Entries,
    SortBy,
}

impl Node {
    pub fn children(&self) -> Vec<&Node> {
        match &self.term {
            Term::Literal(_)
            | Term::Chain(_)
            | Term::Local(_)
            | Term::Key
            | Term::Variable(_)
            | Term::Request
            | Term::Namespace => Vec::new(),
            Term::Select(operand, ..) => vec![operand],
            Term::Index(pair, _)
            | Term::Lookup(_, pair)
            | Term::And(pair)
            | Term::Or(pair)
            | Term::OrOptional(pair)
            | Term::OrValue(pair)
            | Term::Let(pair, _) => pair.iter().collect(),
            Term::List(items) => items.iter().map(|item| &item.node).collect(),
            Term::Map(entries) => entries.iter().flat_map(|(key, value)| [key, &value.node]).collect(),
            Term::Conditional(parts) => parts.iter().collect(),
            Term::Call(call) => call.arguments.iter().collect(),
            Term::Loop(each) => [&each.range].into_iter().chain(&each.filter).chain([&each.body]).collect(),
        }
    }

    pub(super) fn depth(&self) -> usize {
        let own = if let Term::Variable(variable) = &self.term { variable.depth } else { 0 };
        1 + self.children().into_iter().map(Node::depth).max().unwrap_or(own)
    }

    fn size(&self) -> usize {
        1 + self.children().into_iter().map(Node::size).sum::<usize>()
    }

    /// The steps for evaluating each node once.
    pub(super) fn cost(&self) -> usize {
        self.size().div_ceil(READS_PER_STEP)
    }
}

impl Loop {
    pub(super) fn new(fold: Fold, range: Node, has_two_variables: bool, filter: Option<Node>, body: Node) -> Self {
        // Taking an item and folding the result count as two nodes.
        let cost = (2 + filter.as_ref().map_or(0, Node::size) + body.size()).div_ceil(READS_PER_STEP);
        Self { fold, range, has_two_variables, filter, body, cost }
    }
}
