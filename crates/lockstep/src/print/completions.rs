//! `lockstep completions`.

use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  source <(lockstep completions bash)
  lockstep completions zsh > \"${fpath[1]}/_lockstep\"
  lockstep completions fish > ~/.config/fish/completions/lockstep.fish";

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: &Args, mut command: clap::Command) -> anyhow::Result<crate::exit::Exit> {
    // The generator panics if a write fails, so it is not given the pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "lockstep", &mut script);
    super::print(script)
}
