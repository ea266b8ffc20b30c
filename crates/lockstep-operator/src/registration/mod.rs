//! The webhook configurations: what they should say, keeping them so, and showing that they are in force.

mod configuration;
mod probe;
mod registry;
mod shape;

pub use configuration::{Desired, Id, OWN_CONFIGURATION, Phase, Resource, configuration_name, registered};
pub use probe::Probe;
pub use registry::Registry;
pub use shape::{CRD_NAME, Shape};
