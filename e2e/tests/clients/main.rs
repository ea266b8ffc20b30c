//! The laws through the clients that people use: kubectl, Helm, Go types and Kubernetes' own controllers.
#![cfg(test)]

mod cluster;
mod match_conditions;
