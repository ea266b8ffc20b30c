//! The stories that the demo tells. The tests play the same ones on a control plane and on a whole cluster.
//!
//! A story stores its old objects before it applies its contract, so it needs a cluster with the operator and without
//! that contract. It prints each command with its answer, and fails if an answer is not the one it describes.

mod scripts;
mod stage;

use anyhow::{Context, Result};
pub use stage::Stage;

/// One story.
#[derive(Clone, Copy)]
pub struct Story {
    /// Its heading.
    pub title: &'static str,
    script: fn(&Stage) -> Result<()>,
}

impl Story {
    /// Tells the story on standard output.
    pub fn play(&self, stage: &Stage) -> Result<()> {
        stage::heading(self.title);
        (self.script)(stage).with_context(|| format!("the story \"{}\" failed", self.title))
    }
}

/// An offset is written, tampering is refused, and a legacy `invalid` is repaired.
pub const OFFSET: Story = Story { title: "A default that stays right, and can be repaired", script: scripts::offset };
/// `Serverless` is recorded as `Knative` and re-applies cleanly.
pub const DEPLOYMENT_MODE: Story = Story { title: "An old spelling still applies", script: scripts::deployment_mode };
/// A legacy GPU workload is not mutated and can be deleted.
pub const GPU_WORKLOAD: Story =
    Story { title: "A new default leaves old objects alone", script: scripts::gpu_workload };
/// A selector changes through the old API version but not the new.
pub const SELECTOR: Story = Story { title: "A rule for the new API version only", script: scripts::selector };
/// A well-known config is protected.
pub const WELL_KNOWN_CONFIG: Story = Story { title: "An object that must stay", script: scripts::well_known_config };
/// The counters show the refusals of the stories played before it on the same [`Stage`].
pub const COUNTERS: Story = Story { title: "Every refusal is counted", script: scripts::counters };

/// Every story, in the demo's order.
pub const ALL: [Story; 6] = [OFFSET, DEPLOYMENT_MODE, GPU_WORKLOAD, SELECTOR, WELL_KNOWN_CONFIG, COUNTERS];
