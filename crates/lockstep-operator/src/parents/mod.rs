//! The objects that a Scale or a Binding changes, which the API server leaves out of its review.

mod read;
mod survey;

pub use read::read;
pub use survey::{ParentKinds, is_read_as_parent};
