//! Turns a parsed expression into a [`tree`](super::tree): names are checked, macros and overloads are found, and each
//! chain of keys from `object` and its like becomes one [`Input`](super::input::Input).

mod chains;
mod constants;
mod escapes;
mod named;
mod scope;
mod terms;

pub(crate) use constants::Constants;
pub(crate) use scope::{Names, OldSelf};
pub(super) use terms::{Resolved, resolve, resolve_foreign};
