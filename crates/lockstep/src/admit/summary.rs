//! The last line: what became of every object.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, ensure};
use lockstep_core::escape_controls;

use super::change::Change;
use super::judge::Judgement;
use crate::exit::Exit;

#[derive(Debug, Default)]
pub struct Summary {
    admitted: usize,
    refused: usize,
    skipped: usize,
    unknown: usize,
    /// By API version and kind, so that a mistyped group shows.
    untargeted: BTreeMap<String, usize>,
}

impl Summary {
    pub fn count(&mut self, change: &Change, judgement: &Judgement) {
        *match judgement {
            Judgement::Judged { served, .. } if served.admission.allowed => &mut self.admitted,
            Judgement::Judged { .. } => &mut self.refused,
            Judgement::Skipped(_) => &mut self.skipped,
            Judgement::Unknown(_) => &mut self.unknown,
            Judgement::Untargeted => {
                let version = change.object.value["apiVersion"].as_str().unwrap_or_default();
                self.untargeted.entry(format!("{version} {}", change.id().kind)).or_default()
            }
        } += 1;
    }

    pub fn exit(&self) -> Result<Exit> {
        ensure!(self.unknown == 0, "not every object could be judged");
        Ok(if self.refused == 0 { Exit::Clean } else { Exit::Found })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} admitted, {} refused", self.admitted, self.refused)?;
        if self.skipped > 0 {
            write!(f, ", {} skipped", self.skipped)?;
        }
        if self.unknown > 0 {
            write!(f, ", {} not judged", self.unknown)?;
        }
        if !self.untargeted.is_empty() {
            let total: usize = self.untargeted.values().sum();
            let kinds: Vec<_> = self.untargeted.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
            write!(f, ", {total} that no contract targets ({})", escape_controls(&kinds.join(", ")))?;
        }
        Ok(())
    }
}
