//! Expressions that fail on an object that says `false` or `0`, since Go leaves those out.

use serde_json::Value;

use super::finding::{Check, Finding};
use super::server::{dropped_zero, is_ensured};
use super::types::World;
use crate::expression::{Asked, Expression, Literal, Node, Position, Selection, Term};
use crate::json::metadata::stripped_key;
use crate::json::path::{Path, Step};

/// `demanded` is what the expression at `place` reads outright. `guards` are those that may ask whether it is there.
pub(super) fn unguarded(
    world: World<'_>,
    place: &str,
    demanded: &[(Path, Position)],
    guards: &[&Expression],
) -> Vec<Finding> {
    let finding = |(path, position): &(Path, Position)| {
        let Step::Key(key) = path.0.last()? else { return None };
        let zero = dropped_zero(world, path)?;
        let is_guarded = guards.iter().any(|guard| asks_for(guard.tree(), key));
        if is_guarded || is_ensured(world, path) || stripped_key(path).is_some() {
            return None;
        }
        let message = format!("the API server drops {zero} at {path}, so this fails for an object that says {zero}");
        let fix = format!("write `.?{key}.orValue({zero})`");
        let finding = Finding::new(world.contract, Check::OmittedZero, place.to_owned(), message, fix);
        Some(Finding { position: *position, ..finding })
    };
    demanded.iter().filter_map(finding).collect()
}

/// Whether the expression asks if a key of this name is there. Order does not count, as `||` and `&&` absorb an error.
fn asks_for(node: &Node, key: &str) -> bool {
    let asks = match &node.term {
        Term::Chain(chain) => match &chain.input.asked {
            Asked::Holds(held) => **held == *key,
            asked => {
                let is_optional = *asked == Asked::Presence || chain.input.required.is_some();
                is_optional && chain.input.keys.last().is_some_and(|last| **last == *key)
            }
        },
        Term::Select(_, selected, selection) => **selected == *key && *selection != Selection::Required,
        // As in `'key' in item`.
        Term::Literal(Literal::Json(Value::String(text))) => text == key,
        _ => false,
    };
    asks || node.children().into_iter().any(|child| asks_for(child, key))
}
