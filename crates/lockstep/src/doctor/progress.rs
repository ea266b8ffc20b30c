//! One line on standard error that says how far the scan has come, if a person is watching.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use lockstep_core::escape_controls;
use lockstep_doctor::Progress;

const REDRAW_EVERY: Duration = Duration::from_millis(100);
/// A line that wraps cannot be redrawn.
const WIDTH: usize = 72;

/// The line is wiped when this is dropped.
pub struct ProgressLine {
    visible: bool,
    drawn: Option<Instant>,
}

impl ProgressLine {
    pub fn start() -> Self {
        let line = Self { visible: io::stderr().is_terminal(), drawn: None };
        line.draw("Reading the cluster's kinds and admission rules");
        line
    }

    pub fn update(&mut self, Progress { resource, summary, .. }: Progress<'_>) {
        if self.visible && self.drawn.is_none_or(|drawn| drawn.elapsed() >= REDRAW_EVERY) {
            self.drawn = Some(Instant::now());
            let affected = summary.objects - summary.healthy - summary.deleted;
            self.draw(&format!(
                "{} checked, {affected} with findings; now at {}",
                summary.objects,
                escape_controls(resource)
            ));
        }
    }

    fn draw(&self, text: &str) {
        if self.visible {
            let _ = io::stderr().write_all(format!("\r{text:WIDTH$.WIDTH$}\r").as_bytes());
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.draw("");
    }
}
