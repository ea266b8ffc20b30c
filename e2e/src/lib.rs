//! What the demo and the end-to-end tests stand on: a real control plane on loopback, real kubectl, and the operator
//! as a process. Everything here blocks, and nothing that it starts outlives the program, however that ends.
//!
//! ```no_run
//! use lockstep_e2e::{ControlPlane, Operator, fixtures, widget};
//! use serde_json::json;
//!
//! # fn main() -> anyhow::Result<()> {
//! let plane = ControlPlane::start()?;
//! let operator = Operator::start(&plane)?;
//! let kubectl = plane.kubectl().new_namespace("example")?;
//! kubectl.install_crds(&fixtures::crd("widget"))?;
//! kubectl.apply_contract(&fixtures::contract("frozen-size", "Widget", json!({
//!     "fields": [{"name": "size", "path": "spec.size", "updatePolicy": "Immutable"}],
//! })))?;
//!
//! kubectl.create(widget("w", json!({"spec": {"size": 1}}))).ok()?;
//! kubectl.patch("widget/w", json!({"spec": {"size": 2}})).refused(&["frozen-size", "is immutable"])?;
//! assert_eq!(operator.metrics()?.count("lockstep_rejections_total", &[("reason", "Immutable")]), 1);
//! # Ok(())
//! # }
//! ```
//!
//! A control plane costs seconds of CPU. Tests that do not disturb it share one through [`Shared`], each in its own
//! namespace or with its own kind ([`fixtures::free_form_crd`]).

mod answer;
mod balancer;
mod control_plane;
pub mod fixtures;
mod kubectl;
mod locate;
mod metrics;
mod net;
mod operator;
mod pki;
mod process;
pub mod stories;
mod wait;

pub use answer::Answer;
pub use control_plane::{ControlPlane, ControlPlaneBuilder};
pub use fixtures::widget;
pub use kubectl::Kubectl;
pub use locate::{lockstep_binary, repository, tool, upstream};
pub use metrics::Metrics;
pub use net::{free_address, http_get};
pub use operator::{Operator, OperatorBuilder, Replica};
pub use pki::{Authority, Identity};
pub use process::{Process, Scratch};
pub use wait::{Shared, eventually, eventually_within};
