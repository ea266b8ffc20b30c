//! Reconciles field contracts: registration, records, reports, certificates and leadership.
