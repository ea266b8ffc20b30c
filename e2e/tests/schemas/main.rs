//! What Lockstep knows of kinds, against a real API server.

mod carried;
mod custom;
mod decoding;
#[path = "../doctor/hook.rs"]
#[expect(dead_code, reason = "the doctor's tests use the rest")]
mod hook;
mod operator;
mod plugins;
mod side_writes;
mod support;
