//! The report as JSON, written as it is produced so that a long one is never held in memory.

use std::io::{self, Write};

use lockstep_core::escape_controls;
use lockstep_doctor::ScanReport;

pub fn write(out: &mut impl Write, report: &ScanReport) -> io::Result<()> {
    serde_json::to_writer_pretty(Printable(&mut *out), report)?;
    writeln!(out)
}

/// Escapes what JSON allows raw but a terminal would obey. `serde_json` never splits a character between writes.
struct Printable<W>(W);

impl<W: Write> Write for Printable<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A raw line break is layout: inside a string it is already escaped.
        for (index, line) in String::from_utf8_lossy(bytes).split('\n').enumerate() {
            write!(self.0, "{}{}", if index == 0 { "" } else { "\n" }, escape_controls(line))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
