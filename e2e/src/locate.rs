//! Finds the repository, the pinned tools and the binary under test.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// A path inside the repository, such as `config/crd`.
pub fn repository(path: &str) -> PathBuf {
    let this_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    this_crate.parent().unwrap_or(this_crate).join(path)
}

/// The folder with other projects' real `crds/` and `samples/`: `LOCKSTEP_UPSTREAM`, else `../shared/upstream` if it
/// exists.
pub fn upstream() -> Option<PathBuf> {
    env::var_os("LOCKSTEP_UPSTREAM")
        .map(PathBuf::from)
        .or_else(|| Some(repository("../shared/upstream")).filter(|folder| folder.is_dir()))
}

/// The path of a pinned tool, which `scripts/tools.sh` fetches on first use.
pub fn tool(name: &str) -> Result<PathBuf> {
    let script = repository("scripts/tools.sh");
    let output = Command::new(&script)
        .arg(name)
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {}", script.display()))?;
    ensure!(output.status.success(), "`scripts/tools.sh {name}` failed");
    Ok(Path::new(String::from_utf8(output.stdout)?.trim_end()).join(name))
}

/// The `lockstep` binary: `LOCKSTEP_BIN`, else the one that cargo built beside the running program.
pub fn lockstep_binary() -> Result<PathBuf> {
    if let Some(path) = env::var_os("LOCKSTEP_BIN").map(PathBuf::from) {
        ensure!(path.is_file(), "LOCKSTEP_BIN names {}, which is not a file", path.display());
        return Ok(path);
    }
    let program = env::current_exe()?;
    // A test is in target/PROFILE/deps, and a binary in target/PROFILE.
    let mut candidates = program.ancestors().skip(1).take(2).map(|folder| folder.join("lockstep"));
    candidates.find(|path| path.is_file()).with_context(|| {
        format!("no lockstep binary beside {}: run `cargo build -p lockstep`, or set LOCKSTEP_BIN", program.display())
    })
}
