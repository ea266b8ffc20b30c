//! The functions that expressions may call. Each file declares its own, with their signatures.

mod conversions;
mod documents;
mod formats;
mod lists;
mod math;
mod networks;
mod operators;
mod optionals;
mod percents;
mod printf;
mod quantities;
mod selectors;
mod semvers;
mod spelling;
mod strings;
mod table;
mod times;
mod urls;

pub(super) use lists::sort_by_keys;
#[cfg(test)]
pub(super) use table::SIGNATURES;
pub(super) use table::{explain_unknown, is_namespace, overloads, takes_pattern};
