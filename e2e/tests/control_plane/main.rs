//! The operator against a real API server, driven with kubectl.
#![cfg(test)]

mod admission;
mod cluster;
mod harness;
mod lifecycle;
mod observability;
mod outage;
mod scope;
mod stories;
mod tools;
mod upstream;
