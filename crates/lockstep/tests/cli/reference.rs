//! `docs/flags.md` is the binary's own help.

use std::fs;

use crate::support::{Run, Sandbox, repository};

const HEAD: &str = "# Flags\n\nThe help of each [command](cli.md). `make cli-reference` generates this page.\n";

fn help(subcommand: &str) -> String {
    Run::of(Sandbox::new().command(&format!("{subcommand} --help")).env("COLUMNS", "120"), b"").exits(0).stdout
}

pub fn subcommands() -> Vec<String> {
    let help = help("");
    let rows = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let names = rows.filter_map(|row| row.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).map(str::to_owned).collect()
}

#[test]
fn the_manual_has_the_current_help() {
    let section = |name: String| {
        let help = help(&name);
        let lines: Vec<_> = help.lines().map(str::trim_end).collect();
        format!("\n## {}\n\n```text\n{}\n```\n", format!("lockstep {name}").trim_end(), lines.join("\n"))
    };
    let reference: String = std::iter::once(String::new()).chain(subcommands()).map(section).collect();
    let path = repository().join("docs/flags.md");
    let current = format!("{HEAD}{reference}");
    if std::env::var_os("UPDATE_CLI_REFERENCE").is_some() {
        fs::write(path, current).unwrap();
    } else {
        assert!(fs::read_to_string(path).unwrap() == current, "docs/flags.md is stale: run `make cli-reference`");
    }
}
