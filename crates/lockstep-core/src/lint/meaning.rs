//! What an expression says, apart from how it is spelled.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::Value;

use crate::expression::{Asked, Chain, Expression, Literal, Node, Root, Term};
use crate::json::path::Path;
use crate::rules::reading;

/// A variable's meaning that is longer is replaced by its hash, or each further variable could double it.
const MAX_VARIABLE_BYTES: usize = 1024;

/// The meanings of the variables so far, by index.
type Known = RefCell<BTreeMap<usize, String>>;

/// Text that two expressions share if they differ only in spacing, quotes, the names of variables, the way to a field,
/// the order of operands, or params for literals. `own` is the path of the expression's entry.
pub(super) fn meaning(node: &Node, own: &Path) -> String {
    spelled(node, own, &Known::default())
}

fn spelled(node: &Node, own: &Path, known: &Known) -> String {
    let of = |node: &Node| spelled(node, own, known);
    let applied = |name: &str, operands: Vec<String>| format!("{name}({})", operands.join(", "));
    let sorted = |mut operands: Vec<String>| {
        operands.sort();
        operands
    };
    let operands = || node.children().into_iter().map(of).collect::<Vec<_>>();
    let swapped = || operands().into_iter().rev().collect();
    match &node.term {
        Term::Literal(Literal::Json(value)) => value.to_string(),
        Term::Literal(other) => format!("{other:?}"),
        Term::Chain(chain) => chained(chain, own),
        Term::Local(place) => format!("${place}"),
        Term::And(_) => applied("&&", sorted(sides(node).into_iter().map(of).collect())),
        Term::Variable(variable) => {
            let earlier = known.borrow().get(&variable.index).cloned();
            earlier.unwrap_or_else(|| {
                let mut text = of(&variable.tree);
                if text.len() > MAX_VARIABLE_BYTES {
                    text = format!("#{}", BuildHasherDefault::<DefaultHasher>::default().hash_one(&text));
                }
                known.borrow_mut().insert(variable.index, text.clone());
                text
            })
        }
        Term::Lookup(kind, _) => applied(&format!("{kind:?}"), operands()),
        Term::Or(_) => applied("||", sorted(operands())),
        Term::Call(call) => match call.name {
            "!_" => negated(&operands().concat()),
            "_==_" => applied("==", sorted(operands())),
            "_!=_" => negated(&applied("==", sorted(operands()))),
            "_<_" => applied("<", operands()),
            "_>_" => applied("<", swapped()),
            "_>=_" => negated(&applied("<", operands())),
            "_<=_" => negated(&applied("<", swapped())),
            name => applied(name, operands()),
        },
        Term::Select(_, key, selection) => applied(&format!("{selection:?} {key:?}"), operands()),
        Term::Index(_, selection) => applied(&format!("{selection:?} []"), operands()),
        Term::Let(_, binding) => applied(&format!("{binding:?}"), operands()),
        Term::Loop(each) => applied(&format!("{:?} {}", each.fold, each.has_two_variables), operands()),
        other => applied(&format!("{:?}", std::mem::discriminant(other)), operands()),
    }
}

/// The meanings of the conditions that must all hold.
pub(super) fn conjuncts(node: &Node, own: &Path) -> Vec<String> {
    sides(node).into_iter().map(|side| meaning(side, own)).collect()
}

fn sides(node: &Node) -> Vec<&Node> {
    match &node.term {
        Term::And(pair) => pair.iter().flat_map(sides).collect(),
        _ => vec![node],
    }
}

/// The meaning of `self == oldSelf`.
pub(super) fn unchanged(own: &Path) -> String {
    let mut sides = [own.to_string(), format!("old {own}")];
    sides.sort();
    format!("==({})", sides.join(", "))
}

pub(super) fn negated(meaning: &str) -> String {
    meaning.strip_prefix('!').map_or_else(|| format!("!{meaning}"), str::to_owned)
}

fn chained(chain: &Chain, own: &Path) -> String {
    let input = &chain.input;
    let param = chain.param.as_deref().and_then(|root| input.keys.iter().try_fold(root, |map, key| map.get(&**key)));
    let roots = reading::roots(input, own);
    let paths: Vec<_> = roots.iter().map(|root| root.join(&input.steps()).to_string()).collect();
    let end = if paths.is_empty() { param.unwrap_or(&Value::Null).to_string() } else { paths.join("|") };
    let age = if input.root == Root::OldValue { "old " } else { "" };
    match &input.asked {
        Asked::Value if input.required.is_none() => format!("{age}{end}"),
        asked => format!("{asked:?}({age}{end})"),
    }
}

/// Whether the expression calls a function, so that its literals no longer tell which values matter to it.
pub(super) fn calls_functions(expression: &Expression) -> bool {
    expression.reads_outside() || calls(expression, &|name| name.starts_with(char::is_alphabetic))
}

/// Whether it also, or instead, does arithmetic.
pub(super) fn computes(expression: &Expression) -> bool {
    calls_functions(expression) || calls(expression, &|name| ["_+_", "_-_", "_*_", "_/_", "_%_"].contains(&name))
}

fn calls(expression: &Expression, is_wanted: &dyn Fn(&str) -> bool) -> bool {
    let of_variables = expression.variables().iter().map(|variable| &variable.tree);
    of_variables.chain([expression.tree()]).any(|tree| has_call(tree, is_wanted))
}

fn has_call(node: &Node, is_wanted: &dyn Fn(&str) -> bool) -> bool {
    matches!(&node.term, Term::Call(call) if is_wanted(call.name))
        || node.children().into_iter().any(|child| has_call(child, is_wanted))
}
