//! Leadership: which replica does the writing.

mod election;
mod terms;

pub use terms::{LeaseThread, while_leading};
