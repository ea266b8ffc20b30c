//! Finds and reads files, folders and standard input.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use lockstep_core::escape_controls;
use walkdir::WalkDir;

use super::diagnostic::Diagnostic;
use super::document::Document;
use super::limits::{MAX_FILE_BYTES, MAX_LINES};
use super::parse::parse;
use super::source::Source;
use super::templates;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// The documents of a file, of the files in a folder, or of standard input (`-`), without the empty ones.
pub fn read(path: &Path) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for (_, found) in read_each(path)? {
        documents.extend(found?);
    }
    Ok(documents)
}

/// As [`read`], a file at a time.
pub fn read_each(path: &Path) -> Result<impl Iterator<Item = (PathBuf, Result<Vec<Document>>)>> {
    Ok(files(path)?.into_iter().map(move |file| {
        let documents = if file == path { read_named(&file) } else { read_found(&file) };
        (file, documents)
    }))
}

fn read_named(file: &Path) -> Result<Vec<Document>> {
    Ok(parse(&name_of(file), text_of(file)?)?)
}

/// A file that was only found in a folder may be a template, which must not keep the others from being judged.
fn read_found(file: &Path) -> Result<Vec<Document>> {
    if templates::describes_a_chart(file) {
        return Ok(Vec::new());
    }
    let (name, text) = (name_of(file), text_of(file)?);
    if !templates::is_in_a_chart(file, &text) {
        match parse(&name, &*text) {
            Err(error) if templates::is_to_blame(&text, error.position) => {}
            parsed => return Ok(parsed?),
        }
    }
    let warning = format!("{name} is a template, and is passed over; to judge it, render it with `helm template`");
    let _ = writeln!(anstream::stderr(), "warning: {}", escape_controls(&warning));
    Ok(Vec::new())
}

fn text_of(file: &Path) -> Result<String> {
    let name = name_of(file);
    let bytes = if file == Path::new("-") {
        read_standard_input()
    } else {
        File::open(file).map_err(Into::into).and_then(read_limited)
    };
    Ok(decode(&name, &bytes.with_context(|| format!("cannot read {name}"))?)?)
}

/// The YAML and JSON files at any depth under a folder, sorted, without hidden ones. Any other path stands for itself.
fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if path == Path::new("-") || !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
        let entry = match entry {
            Ok(entry) => entry,
            // Editors leave dangling links such as `.#contract.yaml`, which fail before the filter sees them.
            Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => continue,
            Err(error) => anyhow::bail!("cannot read {}: {error}", path.display()),
        };
        let extension = entry.path().extension().unwrap_or_default();
        if entry.file_type().is_file() && EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            found.push(entry.into_path());
        }
    }
    ensure!(!found.is_empty(), "{} has no .yaml, .yml or .json file", path.display());
    Ok(found)
}

/// What messages call a path.
pub fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn read_standard_input() -> Result<Vec<u8>> {
    static TAKEN: AtomicBool = AtomicBool::new(false);
    ensure!(!TAKEN.swap(true, Ordering::Relaxed), "`-` can be given only once");
    read_limited(io::stdin().lock())
}

fn read_limited(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "it is larger than {} MiB; split it", MAX_FILE_BYTES >> 20);
    let breaks = |end: u8| bytes.split(|&byte| byte == end).count();
    ensure!(breaks(b'\n').max(breaks(b'\r')) <= MAX_LINES, "it has more than {MAX_LINES} lines; split it");
    Ok(bytes)
}

fn decode(name: &str, bytes: &[u8]) -> Result<String, Diagnostic> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let message = format!("this is not valid {}", encoding.name());
        let source = Source::new(name, text.into_owned());
        return Err(Diagnostic::new(&source, at..at, message).with_fix("save the file as UTF-8"));
    }
    Ok(text.into_owned())
}
