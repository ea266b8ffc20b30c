//! Reconciles field contracts: registration, records, reports, certificates and leadership.

mod resource;

pub use resource::{ContractStatus, FieldContract, FieldContractSpec, ReportedViolation, crd};
