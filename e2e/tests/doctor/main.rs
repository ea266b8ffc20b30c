//! `lockstep doctor` against a real API server, and webhooks that are faulty on purpose.

mod command;
mod healthy;
mod history;
mod hook;
mod kubeconfigs;
mod orphans;
mod output;
mod refusals;
mod support;
mod unknown;
mod unreachable;
