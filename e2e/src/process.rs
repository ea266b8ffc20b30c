//! Processes and folders that go away with their owner, even if it is interrupted or killed.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::wait::eventually;

/// A shell that cleans up if its pipe closes before it is dismissed. The kernel closes the pipe however this program
/// ends, which also covers what no destructor does: signals, `exit` and statics.
struct Watchdog(Child);

impl Watchdog {
    fn start(clean_up: &str, argument: impl AsRef<OsStr>) -> Result<Self> {
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("trap '' HUP INT TERM; read -r _ || {{ {clean_up}; }}")).arg("watchdog");
        command.arg(argument).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        Ok(Self(command.spawn().context("cannot start sh")?))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some(mut pipe) = self.0.stdin.take() {
            let _ = pipe.write_all(b"\n");
        }
        let _ = self.0.wait();
    }
}

/// A private temporary folder.
pub struct Scratch {
    folder: tempfile::TempDir,
    _watchdog: Watchdog,
}

impl Scratch {
    /// Makes an empty one.
    pub fn new() -> Result<Self> {
        let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("lockstep-").permissions(owner_only).tempdir()?;
        // Twice, as a dying process may write while the first pass runs.
        let watchdog = Watchdog::start(r#"rm -rf -- "$1"; sleep 1; rm -rf -- "$1""#, folder.path())?;
        Ok(Self { folder, _watchdog: watchdog })
    }

    /// The folder itself.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file in the folder and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path().join(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

/// A server, killed when this is dropped.
pub struct Process {
    child: Child,
    log: PathBuf,
    /// Dismissed as soon as the child is reaped, after which its id may be another process's.
    watchdog: Option<Watchdog>,
}

impl Process {
    /// Starts `command` and appends its output to the file `log`.
    pub fn spawn(command: &mut Command, log: &Path) -> Result<Self> {
        let file = File::options().create(true).append(true).open(log)?;
        // In a group of its own, so that Ctrl-C does not start a slow, graceful shutdown.
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).process_group(0);
        let child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let mut process = Self { child, log: log.to_owned(), watchdog: None };
        process.watchdog = Some(Watchdog::start(r#"kill -KILL "$1""#, process.id().to_string())?);
        Ok(process)
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits until `probe` succeeds. Fails with the end of the log, and at once if the process exits.
    pub fn wait_until(&mut self, what: &str, mut probe: impl FnMut() -> Result<()>) -> Result<()> {
        let outcome = eventually(what, || match self.exit_status()? {
            Some(status) => Ok(Some(status)),
            None => probe().map(|()| None),
        });
        match outcome {
            Ok(None) => Ok(()),
            Ok(Some(status)) => bail!("waited for {what}, but it ended ({status}):\n{}", tail(&self.log)),
            Err(error) => bail!("{error:#}\n{}", tail(&self.log)),
        }
    }

    /// Sends a signal by name, such as `TERM` or `STOP`.
    pub fn signal(&mut self, name: &str) -> Result<()> {
        ensure!(self.exit_status()?.is_none(), "the process has already ended:\n{}", tail(&self.log));
        let sent = Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &self.id().to_string()]).status()?;
        ensure!(sent.success(), "cannot send SIG{name}");
        Ok(())
    }

    /// Waits for the process to end by itself.
    pub fn wait(&mut self) -> Result<ExitStatus> {
        eventually("the process to end", || self.exit_status()?.context("it is still running"))
    }

    /// Sends SIGKILL and waits for the process to end.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        self.watchdog = None;
        let _ = self.child.wait();
    }

    /// How the process ended, if it has.
    pub fn exit_status(&mut self) -> Result<Option<ExitStatus>> {
        let status = self.child.try_wait()?;
        if status.is_some() {
            self.watchdog = None;
        }
        Ok(status)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// The last lines of a log, under its name.
pub(crate) fn tail(log: &Path) -> String {
    const LINES: usize = 40;
    let text = fs::read_to_string(log).unwrap_or_else(|error| error.to_string());
    let lines: Vec<_> = text.lines().collect();
    let name = log.file_name().unwrap_or_default().display();
    format!("--- end of {name}\n{}", lines[lines.len().saturating_sub(LINES)..].join("\n"))
}
