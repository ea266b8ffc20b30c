//! Reads the table of what the API server's Go types omit and default.

use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Debug, Default)]
pub(crate) struct GoType {
    /// The fields whose zero value is the same as absence.
    pub omitted: Vec<&'static str>,
    pub defaults: Vec<GoDefault>,
}

#[derive(Debug)]
pub(crate) struct GoDefault {
    pub path: &'static str,
    pub assignment: Assignment,
    /// JSON or CEL.
    pub value: &'static str,
    /// CEL.
    pub when: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Assignment {
    IfAbsent,
    EachAbsentKey,
    Always,
}

pub(crate) static GO_TYPES: LazyLock<HashMap<&'static str, GoType>> = LazyLock::new(|| {
    let mut types = HashMap::<_, GoType>::new();
    let mut name = "";
    for line in include_str!("go_types.txt").lines().filter(|line| !line.starts_with('#')) {
        match line.strip_prefix("  ").map(|fact| (fact, fact.strip_prefix("omits "))) {
            None => name = line,
            Some((_, Some(fields))) => types.entry(name).or_default().omitted.extend(fields.split(' ')),
            Some((default, None)) => types.entry(name).or_default().defaults.extend(GoDefault::parse(default)),
        }
    }
    types
});

impl GoDefault {
    fn parse(line: &'static str) -> Option<Self> {
        let (path, rest) = line.split_once(' ')?;
        let (operator, rest) = rest.split_once(' ')?;
        let (value, when) = rest.split_once(" if ").map_or((rest, None), |(value, when)| (value, Some(when)));
        let assignment = match operator {
            "=" => Assignment::IfAbsent,
            "+=" => Assignment::EachAbsentKey,
            ":=" => Assignment::Always,
            _ => return None,
        };
        Some(Self { path, assignment, value, when })
    }
}

/// The table's name for a type of the OpenAPI documents: `io.k8s.api.core.v1.Pod` is `core.v1.Pod`.
pub(crate) fn short_name(name: &str) -> &str {
    name.rmatch_indices('.').nth(2).map_or(name, |(dot, _)| &name[dot + 1..])
}

/// Whether the quantities in this type's maps are rounded up to a thousandth.
pub(crate) fn rounds_quantities(name: &str) -> bool {
    short_name(name).starts_with("core.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_in_the_table_is_read() {
        let lines = include_str!("go_types.txt").lines();
        let written = lines.filter(|line| line.starts_with(' ') && !line.starts_with("  omits ")).count();
        assert_eq!(GO_TYPES.values().map(|facts| facts.defaults.len()).sum::<usize>(), written);
    }
}
