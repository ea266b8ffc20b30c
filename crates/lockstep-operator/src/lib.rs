//! Reconciles field contracts: registration, records, reports, certificates and leadership.
//!
//! Every replica loads the contracts and the serving certificate, and offers them to a webhook server through
//! [`Host`]. The replica that holds the Lease also does all the writing.

mod advice;
mod api;
mod bugs;
mod certs;
mod contracts;
mod endpoint;
mod host;
mod kinds;
mod leader;
mod lease;
mod metrics;
mod mirror;
mod operator;
mod registration;
mod resource;

pub use certs::CertificateError;
pub use endpoint::{InvalidUrl, WebhookUrl};
pub use host::Host;
pub use operator::{Operator, Settings, StartError};
pub use resource::{ContractStatus, FieldContract, FieldContractSpec, ReportedViolation, crd};
