//! Finds what compiles but will hurt.

mod checks;
mod defaults;
mod entries;
mod finding;
mod fit;
mod freezes;
mod overlap;
mod states;
mod stuck;
mod subject;

pub use checks::{check, check_schema, defines};
pub use finding::{Check, Finding};
pub use overlap::check_overlap;
pub use stuck::{Search, StuckObject, search};
