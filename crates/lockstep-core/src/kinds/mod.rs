//! Facts about Kubernetes' own kinds, as data. The rest of the engine knows no particular kind.

#[expect(dead_code)]
mod controllers;
mod groups;

pub use controllers::is_garbage_collector;
pub use groups::{is_built_in, is_forbidden, is_namespace};
