//! The local copies that a pass reads.

use std::sync::Arc;

use crate::context::Context;
use crate::discovery::Discovery;
use crate::objects::{Scope, Signals};
use crate::registration::Registry;

/// What the leader sees of the cluster, besides the contracts and their objects.
pub struct Caches {
    pub context: Arc<Context>,
    pub discovery: Discovery,
    pub registry: Registry,
    pub scope: Arc<Scope>,
    pub signals: Arc<Signals>,
}

