//! Type-checks an expression against a schema, on values as rules see them: normalized.
//!
//! A type here is a set of possibilities, and a use is a mistake only if it fails for every one of them. So an
//! int-or-string, or a field with unknown contents, raises no false alarm, as it would under CEL's own checker.

mod calls;
mod checker;
mod model;
mod selection;
mod world;

pub(super) use checker::Checker;
pub(super) use model::Type;
pub(super) use selection::no_such_field;
pub(super) use world::World;
