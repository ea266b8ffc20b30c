//! Follows `docs/tutorial.md`: saves each file that it shows, runs each command, and compares what is printed.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{Answer, ControlPlane, Operator, Scratch, eventually, lockstep_binary, repository, tool};

/// In the page's output, this stands for any text within a line, and alone on a line for any lines.
const ELLIPSIS: &str = "...";

#[test]
fn the_tutorial_works_as_written() -> Result<()> {
    let plane = ControlPlane::start()?;
    let _operator = Operator::start(&plane)?;
    let folder = Scratch::new()?;
    let page = fs::read_to_string(repository("docs/tutorial.md"))?;
    let mut commands = 0;
    for block in page.split("\n```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').context("an empty block")?;
        match language {
            "yaml" => save(&folder, body)?,
            "console" => {
                for step in format!("\n{body}").split("\n$ ").skip(1) {
                    let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
                    follow(line, shown, folder.path(), plane.kubeconfig())?;
                    commands += 1;
                }
            }
            _ => ensure!(language == "go", "the test cannot follow a `{language}` block"),
        }
    }
    assert_eq!(commands, page.matches("\n$ ").count());
    assert!(commands > 0);
    Ok(())
}

/// A block opens with `# FILE`, or with `# add to FILE`.
fn save(folder: &Scratch, block: &str) -> Result<()> {
    let (heading, text) = block.split_once('\n').context("an empty file")?;
    let heading = heading.strip_prefix("# ").context("a YAML block must name its file")?;
    match heading.strip_prefix("add to ") {
        Some(name) => folder.write(name, format!("{}{text}\n", fs::read_to_string(folder.path().join(name))?)),
        None => folder.write(heading, format!("{block}\n")),
    }
    .map(drop)
}

fn follow(line: &str, shown: &str, folder: &Path, kubeconfig: &Path) -> Result<()> {
    let programs = [lockstep_binary()?, tool("kubectl")?];
    let inherited = env::var_os("PATH").unwrap_or_default();
    let own = programs.iter().filter_map(|program| program.parent().map(Path::to_owned));
    let path = env::join_paths(own.chain(env::split_paths(&inherited)))?;
    let attempt = || {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("exec 2>&1; {line}")).current_dir(folder).env("PATH", &path);
        shell.env("KUBECONFIG", kubeconfig).env("KUBECACHEDIR", folder.join(".cache")).env("KUBERC", "off");
        let printed = Answer::of(&mut shell, "").stdout;
        let [shown_lines, printed_lines] = [shown, &printed].map(|text| text.trim_end().lines().collect::<Vec<_>>());
        ensure!(lines_match(&shown_lines, &printed_lines), "$ {line}\nprinted:\n{printed}\nThe page has:\n{shown}");
        Ok(())
    };
    // The contract's report follows a write by a moment.
    if line.starts_with("kubectl get") { eventually(line, attempt) } else { attempt() }
}

fn lines_match(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        ([ELLIPSIS, rest @ ..], _) => (0..=printed.len()).any(|skipped| lines_match(rest, &printed[skipped..])),
        ([line, shown @ ..], [actual, printed @ ..]) => line_matches(line, actual) && lines_match(shown, printed),
        _ => shown.is_empty() && printed.is_empty(),
    }
}

fn line_matches(shown: &str, printed: &str) -> bool {
    match shown.split_once(ELLIPSIS) {
        None => shown.trim_end() == printed.trim_end(),
        Some((start, rest)) => printed
            .strip_prefix(start)
            .is_some_and(|tail| (0..=tail.len()).filter_map(|at| tail.get(at..)).any(|tail| line_matches(rest, tail))),
    }
}
