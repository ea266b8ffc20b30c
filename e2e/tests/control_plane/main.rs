//! The operator against a real API server, driven with kubectl.

mod harness;
