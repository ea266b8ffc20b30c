//! Tells Helm's own files, which a folder of manifests may hold, from manifests.

use std::path::Path;

const CHART: &str = "Chart.yaml";
const ACTION: &str = "{{";

/// Whether the file describes a chart or holds its values.
pub(super) fn describes_a_chart(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    (name == CHART || name.starts_with("values")) && file.with_file_name(CHART).is_file()
}

/// Whether the file is among a chart's templates, and has something to render. It may well parse as YAML.
pub(super) fn is_in_a_chart(file: &Path, text: &str) -> bool {
    let holds_templates = |folder: &Path| folder.ends_with("templates") && folder.with_file_name(CHART).is_file();
    text.contains(ACTION) && file.ancestors().any(holds_templates)
}

/// Whether an action is why a line does not parse. One in quotes is text, and a parser often fails a line late.
pub(super) fn is_to_blame(text: &str, line: usize) -> bool {
    let has_bare_action =
        |line: &str| line.split_once(ACTION).is_some_and(|(before, _)| !before.contains(['"', '\'', '#']));
    text.lines().take(line).skip(line.saturating_sub(2)).any(has_bare_action)
}
