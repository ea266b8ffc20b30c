//! What Linux says of the machine and of a process, and where processes run.

use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use lockstep_e2e::{Answer, lockstep_binary, tool};

pub const MIB: f64 = 1024.0 * 1024.0;

/// The unit of CPU time in `/proc`.
const TICK: Duration = Duration::from_millis(10);

/// A process of ours, by its id.
#[derive(Clone, Copy)]
pub struct Pid(pub u32);

impl Pid {
    /// User and system time of all of its threads so far.
    pub fn cpu_time(self) -> Result<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0))?;
        let after_name = stat.rsplit_once(") ").context("cannot read /proc/PID/stat")?.1;
        let ticks: Result<u32, _> = after_name.split(' ').skip(11).take(2).map(str::parse::<u32>).sum();
        Ok(TICK * ticks?)
    }

    /// The most resident memory that it has had, in MiB.
    pub fn peak_memory(self) -> Result<f64> {
        mebibytes(&field(&format!("/proc/{}/status", self.0), "VmHWM")?)
    }

    /// Makes the peak start again from the present.
    pub fn reset_peak_memory(self) -> Result<()> {
        Ok(fs::write(format!("/proc/{}/clear_refs", self.0), "5")?)
    }
}

/// The processors that this program may use: the first makes load, and the last runs the server under it.
pub struct Cpus {
    all: String,
}

impl Cpus {
    pub fn allowed() -> Result<Self> {
        Ok(Self { all: field("/proc/self/status", "Cpus_allowed_list")? })
    }

    /// Runs `start` on the server's processor, to which any process that it starts stays bound.
    pub fn on_server<T>(&self, start: impl FnOnce() -> Result<T>) -> Result<T> {
        self.on(self.all.rsplit([',', '-']).next(), start)
    }

    pub fn on_client<T>(&self, load: impl FnOnce() -> Result<T>) -> Result<T> {
        self.on(self.all.split([',', '-']).next(), load)
    }

    fn on<T>(&self, cpu: Option<&str>, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let bind_main_thread = |cpus| {
            let mut command = Command::new("taskset");
            Answer::of(command.args(["--pid", "--cpu-list", cpus, &std::process::id().to_string()]), "").ok()
        };
        bind_main_thread(cpu.unwrap_or(&self.all))?;
        let result = work();
        bind_main_thread(&self.all)?;
        result
    }
}

/// The hardware and the versions, in one sentence.
pub fn describe() -> Result<String> {
    let version = |program, argument| -> Result<String> {
        let printed = Answer::of(Command::new(program).arg(argument), "").ok()?.stdout;
        Ok(printed.split_whitespace().nth(1).unwrap_or_default().trim_start_matches('v').to_owned())
    };
    Ok(format!(
        "Lockstep {}{}, OPA {} and Kubernetes {} on {} CPUs ({}) with {:.0} GiB of memory.",
        version(lockstep_binary()?, "--version")?,
        if cfg!(debug_assertions) { " (NOT OPTIMIZED)" } else { "" },
        version(tool("opa")?, "version")?,
        version(tool("kube-apiserver")?, "--version")?,
        std::thread::available_parallelism()?,
        field("/proc/cpuinfo", "model name").unwrap_or_else(|_| std::env::consts::ARCH.to_owned()),
        mebibytes(&field("/proc/meminfo", "MemTotal")?)? / 1024.0,
    ))
}

fn field(file: &str, name: &str) -> Result<String> {
    let text = fs::read_to_string(file)?;
    let value = text.lines().filter_map(|line| line.split_once(':')).find(|(key, _)| key.trim() == name);
    Ok(value.with_context(|| format!("{file} has no {name}"))?.1.trim().to_owned())
}

fn mebibytes(kilobytes: &str) -> Result<f64> {
    Ok(kilobytes.trim_end_matches(" kB").parse::<f64>()? * 1024.0 / MIB)
}
