//! CEL as Kubernetes writes it.
//!
//! The `cel` crate parses. [`resolve`] checks the names and notes what is read, which gives a [`tree`]. [`evaluate`]
//! runs that on the JSON as it lies, and counts steps and memory: the crate's own interpreter can do neither.

mod budget;
mod call;
mod compiled;
mod evaluate;
#[cfg(test)]
mod fuzz;
mod input;
mod library;
mod match_condition;
mod meter;
mod outline;
mod outside;
mod parse;
mod pattern;
mod resolve;
mod scene;
mod signature;
#[cfg(test)]
mod tests;
mod tree;
mod value;

pub(crate) use budget::Budget;
pub use budget::within_steps;
pub(crate) use compiled::{Evaluator, Expression};
pub(crate) use input::{Asked, Input, Locals, Mention, Root};
pub use match_condition::MatchCondition;
pub(crate) use outline::{Outline, Possibility, Reference};
pub(crate) use outside::{LookingUp, Outside, namespace_kind};
pub(crate) use pattern::Pattern;
pub(crate) use resolve::{Constants, Names, OldSelf};
pub(crate) use scene::Scene;
pub(crate) use signature::{Declared, Signature};
pub(crate) use tree::{Binding, Call, Chain, Element, Fold, Literal, Loop, Node, Position, Selection, Term, Variable};
pub(crate) use value::TypeTag;
