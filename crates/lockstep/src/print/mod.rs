//! The subcommands that print something built into the binary.

pub mod catalogue;
pub mod completions;
pub mod crd;
pub mod schema;

use std::io::Write;

use crate::exit::Exit;

fn print(text: impl AsRef<[u8]>) -> anyhow::Result<Exit> {
    let mut out = std::io::stdout().lock();
    out.write_all(text.as_ref())?;
    out.flush()?;
    Ok(Exit::Clean)
}
