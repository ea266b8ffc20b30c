//! The field contract engine: one answer for defaulting, validation and the record. It does no I/O, so an operator can
//! embed it in place of its own webhook logic.
//!
//! ```
//! use lockstep_core::{Contract, Reason, Request, admit};
//! use serde_json::json;
//!
//! let contract = Contract::from_manifest(&json!({
//!     "apiVersion": "lockstep.dev/v1alpha1", "kind": "FieldContract", "metadata": {"name": "mode"},
//!     "spec": {
//!         "targets": [{"apiVersion": "example.com/v1", "kind": "Widget"}],
//!         "fields": [{
//!             "name": "mode", "path": "spec.mode", "value": "Knative", "aliases": {"Serverless": "Knative"},
//!             "updatePolicy": "Recorded", "record": {"path": "status.mode"},
//!         }],
//!     },
//! }))?;
//!
//! // In the webhooks: `admit` runs `Contract::mutate`, then `Contract::validate`.
//! let sent = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}});
//! let mut stored = admit([&contract], &Request::create(&sent)).object;
//! assert_eq!(stored["spec"]["mode"], "Knative");
//!
//! // In the reconciler.
//! let record = contract.audit(&stored).records.remove(0);
//! assert_eq!(record.keys, ["status", "mode"]);
//! stored["status"]["mode"] = record.value;
//!
//! // An old spelling is no change. Another mode is.
//! let mut update = stored.clone();
//! update["spec"]["mode"] = json!("Serverless");
//! assert!(contract.validate(&Request::update(&stored, &update)).allowed);
//! update["spec"]["mode"] = json!("Standard");
//! assert_eq!(contract.validate(&Request::update(&stored, &update)).violations[0].reason, Reason::RecordMismatch);
//! # Ok::<(), lockstep_core::Faults>(())
//! ```

mod chain;
mod compile;
mod conditions;
mod contract;
mod defaulter;
mod duration;
mod expected;
mod expression;
mod fault;
pub mod hosting;
mod inventory;
pub mod limits;
pub mod lint;
mod location;
mod message;
mod outcome;
mod patch;
mod path;
mod projection;
mod quantity;
mod reads;
mod request;
mod restore;
mod rules;
mod selector;
pub mod spec;
mod validator;

pub use chain::admit;
pub use contract::Contract;
pub use expression::within_steps;
pub use fault::{Fault, Faults};
pub use outcome::{Admission, Audit, Explanation, Mutation, Reason, RecordWrite, Rule, Verdict, Violation};
pub use projection::{JsonError, JsonReader, Projection};
pub use quantity::normalize_quantity;
pub use request::{Operation, Request};

/// The `apiVersion` of a FieldContract.
pub const API_VERSION: &str = "lockstep.dev/v1alpha1";
/// The `kind` of a FieldContract.
pub const KIND: &str = "FieldContract";
