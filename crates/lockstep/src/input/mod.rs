//! Reads the files that users give: the one place that turns bytes into documents.
//!
//! YAML is read as kubectl reads it, so that a verdict here is the verdict on what kubectl would send.

mod advice;
mod contracts;
mod diagnostic;
mod document;
mod events;
mod files;
mod limits;
mod node;
mod objects;
mod parse;
mod scalar;
mod source;
mod templates;
mod tree;

pub use contracts::{Param, compile, contracts_in, load_contracts, override_params, read_contracts};
pub use diagnostic::{Diagnostic, Diagnostics};
pub use document::Document;
pub use files::{name_of, read, read_each};
pub use objects::{check_is_object, crds_in, objects_in, read_crds, read_objects};
pub use parse::parse;
