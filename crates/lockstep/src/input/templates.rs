//! Tells Helm's own files, which a folder of manifests may hold, from manifests.

use std::path::Path;

use super::source::Position;

const CHART: &str = "Chart.yaml";
const ACTION: &str = "{{";
const ACTION_END: &str = "}}";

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

/// Whether an action is why parsing fails here. One in quotes is text unless the error is inside it, as when its own
/// quotes end the string. After a bare one, a parser often fails a line late.
pub(super) fn is_to_blame(text: &str, Position { line, column }: Position) -> bool {
    let has_bare_action =
        |line: &str| line.split_once(ACTION).is_some_and(|(before, _)| !before.contains(['"', '\'', '#']));
    text.lines().take(line).skip(line.saturating_sub(2)).any(has_bare_action)
        || text.lines().nth(line.saturating_sub(1)).is_some_and(|line| is_in_an_action(line, column))
}

fn is_in_an_action(line: &str, column: usize) -> bool {
    let Some((at, _)) = line.char_indices().nth(column.saturating_sub(1)) else { return false };
    let (before, after) = line.split_at(at);
    before.rsplit_once(ACTION).is_some_and(|(_, inside)| !inside.contains(ACTION_END)) && after.contains(ACTION_END)
}
