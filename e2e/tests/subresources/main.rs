//! Writes through subresources, with kubectl against a real API server.

mod binding;
mod faults;
mod pods;
mod scale;
mod status;
mod support;
