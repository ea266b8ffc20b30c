//! The messages that a contract's author writes, and how values appear in messages.

use serde_json::Value;

use crate::fault::SyntaxError;

/// Longer values are cut, so that a refusal stays readable.
const MAX_SHOWN_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placeholder {
    Actual,
    Expected,
    Name,
    Namespace,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Text(String),
    Value(Placeholder),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Template(Vec<Part>);

impl Template {
    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        const PLACEHOLDERS: [(&str, Placeholder); 4] = [
            ("{actual}", Placeholder::Actual),
            ("{expected}", Placeholder::Expected),
            ("{name}", Placeholder::Name),
            ("{namespace}", Placeholder::Namespace),
        ];
        if source.trim().is_empty() {
            return Err(SyntaxError::whole("must not be empty; leave it out for the standard message"));
        }
        let source = source.trim_end();
        let mut parts = Vec::new();
        let mut text = String::new();
        let mut rest = source;
        while let Some(next) = rest.chars().next() {
            if let Some((name, placeholder)) = PLACEHOLDERS.into_iter().find(|(name, _)| rest.starts_with(name)) {
                parts.extend([Part::Text(std::mem::take(&mut text)), Part::Value(placeholder)]);
                rest = &rest[name.len()..];
                continue;
            }
            let is_doubled = rest.starts_with("{{") || rest.starts_with("}}");
            if next == '{' && !is_doubled {
                let hint = "expected {actual}, {expected}, {name} or {namespace}; write {{ for a brace";
                return Err(SyntaxError::at(source, source.len() - rest.len(), hint));
            }
            text.push(next);
            rest = &rest[next.len_utf8() + usize::from(is_doubled)..];
        }
        parts.push(Part::Text(text));
        Ok(Self(parts))
    }

    pub fn mentions(&self, placeholder: Placeholder) -> bool {
        self.0.contains(&Part::Value(placeholder))
    }

    /// Fills in the placeholders. Strings come without quotes, so that the author chooses them.
    pub fn render<'a>(&self, object: &'a Value, actual: Option<&'a Value>, expected: Option<&'a Value>) -> String {
        let metadata =
            |key: &str| object["metadata"].get(key).filter(|value| value.as_str().is_some_and(|s| !s.is_empty()));
        let mut message = String::new();
        for part in &self.0 {
            let (value, if_absent) = match part {
                Part::Text(text) => {
                    message.push_str(text);
                    continue;
                }
                Part::Value(Placeholder::Actual) => (actual, "absent"),
                Part::Value(Placeholder::Expected) => (expected, "absent"),
                Part::Value(Placeholder::Name) => (metadata("name").or_else(|| metadata("generateName")), ""),
                Part::Value(Placeholder::Namespace) => (metadata("namespace"), ""),
            };
            match value {
                Some(Value::String(text)) => message.push_str(&shorten(text)),
                Some(_) => message.push_str(&show(value)),
                None if message.ends_with(['"', '\'']) => {}
                None => message.push_str(if_absent),
            }
        }
        message
    }
}

/// A value as JSON, or `absent`.
pub(crate) fn show(value: Option<&Value>) -> String {
    value.map_or_else(|| "absent".to_owned(), |value| shorten(&value.to_string()))
}

pub(crate) fn shorten(text: &str) -> String {
    match text.char_indices().nth(MAX_SHOWN_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// Text that may span lines, on one: the API server drops a warning that has a newline.
pub(crate) fn one_line(text: &str) -> String {
    text.split(char::is_control).map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn placeholders_and_braces_are_filled_in() {
        let object = json!({"metadata": {"generateName": "w-", "namespace": "n"}});
        let actual = json!("a");
        let render = |source, actual| Template::parse(source).unwrap().render(&object, actual, Some(&json!([1])));
        assert_eq!(render("{namespace}/{name}: {{{actual}}} is not {expected}", Some(&actual)), "n/w-: {a} is not [1]");
        assert_eq!(render("'{actual}' is {actual}", None), "'' is absent");
    }

    #[test]
    fn an_unknown_placeholder_is_refused_at_its_column() {
        assert_eq!(Template::parse("got {value}").unwrap_err().position, Some((1, 5)));
    }
}
