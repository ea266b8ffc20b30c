//! The webhook server as an API server sees it: over TLS on loopback.
#![cfg(test)]

mod bad_input;
mod contracts;
mod limits;
mod observability;
mod shutdown;
mod support;
mod verdicts;
