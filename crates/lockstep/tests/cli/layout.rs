//! The rules of the source tree that no compiler checks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::support::repository;

/// A file's place in its crate, such as `["admit", "live"]`; empty for the root.
type Module = Vec<String>;
type Sources = BTreeMap<Module, String>;

fn source_folders() -> Vec<PathBuf> {
    let crates = fs::read_dir(repository().join("crates")).unwrap().map(|entry| entry.unwrap().path());
    crates.chain(["bench", "e2e"].map(|name| repository().join(name))).map(|root| root.join("src")).collect()
}

/// The code of each module, without comments and without the unit tests at its end.
fn sources(folder: &Path) -> Sources {
    let files = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |file: PathBuf| {
        let name = file.strip_prefix(folder).unwrap().with_extension("");
        let steps = name.iter().map(|step| step.to_str().unwrap().to_owned());
        let is_root = ["lib", "main"].iter().any(|root| name == Path::new(root));
        let text = fs::read_to_string(&file).unwrap();
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        (steps.filter(|step| !is_root && step != "mod").collect(), code.join("\n"))
    };
    files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")).map(read).collect()
}

/// Every path with a `::` in the code, with the braces of a `use` multiplied out.
fn paths(code: &str) -> Vec<Vec<&str>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut found, mut path, mut groups, mut rest) = (Vec::new(), Vec::new(), Vec::<Vec<&str>>::new(), code);
    while let Some(first) = rest.chars().next() {
        let (word, after) = rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
        if word.is_empty() {
            groups.truncate(groups.len().saturating_sub((first == '}').into()));
            rest = &rest[first.len_utf8()..];
            continue;
        }
        if path.is_empty() {
            path = groups.last().cloned().unwrap_or_default();
        }
        path.push(word);
        rest = after.trim_start_matches("::");
        if after.starts_with("::{") {
            groups.push(std::mem::take(&mut path));
        } else if !rest.starts_with(is_word) {
            found.push(std::mem::take(&mut path));
        }
    }
    found.retain(|path| path.len() > 1);
    found
}

/// The innermost module that a path names, if it stays in the crate.
fn resolve(sources: &Sources, from: &Module, path: &[&str]) -> Option<Module> {
    let mut module = from.clone();
    for (index, &step) in path.iter().enumerate() {
        let child = [&module[..], &[step.to_owned()]].concat();
        match step {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if sources.contains_key(&child) => module = child,
            _ => return (index > 0).then_some(module),
        }
    }
    Some(module)
}

/// For each module that its own imports lead back to, the shortest such way.
fn circles(sources: &Sources) -> Vec<String> {
    let imports = |(module, code): (&Module, &String)| {
        let named = paths(code).into_iter().filter_map(|path| resolve(sources, module, &path));
        (module.clone(), named.filter(|other| other != module).collect())
    };
    let imports: BTreeMap<Module, BTreeSet<Module>> = sources.iter().map(imports).collect();
    let way_back = |start: &Module| {
        let (mut ways, mut seen, mut next) = (vec![vec![start.clone()]], BTreeSet::new(), 0);
        while let Some(way) = ways.get(next).cloned() {
            let onward = &imports[way.last()?];
            if onward.contains(start) {
                return Some(
                    way.iter().map(|module| format!("/{}", module.join("/"))).collect::<Vec<_>>().join(" -> "),
                );
            }
            let unseen = onward.iter().filter(|module| seen.insert(*module));
            ways.extend(unseen.map(|module| [&way[..], std::slice::from_ref(module)].concat()));
            next += 1;
        }
        None
    };
    imports.keys().filter_map(way_back).collect()
}

#[test]
fn no_crate_has_a_circle_of_imports() {
    let mut found = Vec::new();
    for folder in source_folders() {
        let sources = sources(&folder);
        assert!(sources.len() > 1, "{} has no modules", folder.display());
        found.extend(circles(&sources).iter().map(|circle| format!("{}: {circle}", folder.display())));
    }
    assert!(found.is_empty(), "the last of each imports the first:\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_found_however_its_imports_are_spelled() {
    let crate_with = |last: &str| -> Sources {
        let files = [("", ""), ("a", "use crate::{c::C, b::{self, B}};"), ("b", "pub use inner::B;"), ("c", "")];
        let module = |name: &str| name.split_terminator('/').map(str::to_owned).collect();
        files.into_iter().chain([("b/inner", last)]).map(|(name, code)| (module(name), code.to_owned())).collect()
    };
    assert!(circles(&crate_with("use crate::c::C; use a::A;")).is_empty());
    for import in ["use crate::a::A;", "fn f() { super::super::a::f() }", "use crate::{a::*};"] {
        assert_eq!(circles(&crate_with(import))[0], "/a -> /b -> /b/inner", "{import}");
    }
}

#[test]
fn a_common_word_names_at_most_one_type() {
    let code: Vec<_> = source_folders().iter().flat_map(|folder| sources(folder).into_values()).collect();
    let words: Vec<_> = code.iter().flat_map(|code| code.split(|c: char| !c.is_alphanumeric())).collect();
    for name in ["Finding", "Outcome", "Report"] {
        let count = words.windows(2).filter(|pair| ["struct", "enum"].contains(&pair[0]) && pair[1] == name).count();
        assert!(count <= 1, "{count} types are named {name}");
    }
}
