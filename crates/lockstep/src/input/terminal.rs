//! Keeps text from files and clusters from steering the terminal.

use std::borrow::Cow;

/// The text on one line, with control characters and direction overrides spelled out as escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    escaped(text, |character| character.escape_default().to_string())
}

/// One line of JSON with the same meaning, and none of those characters left raw inside its strings.
pub fn printable_json(line: &str) -> Cow<'_, str> {
    escaped(line, |character| format!("\\u{:04x}", u32::from(character)))
}

fn escaped(text: &str, escape: fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if steers_terminal(character) {
            safe.push_str(&escape(character));
        } else {
            safe.push(character);
        }
    }
    Cow::Owned(safe)
}

pub(super) fn steers_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_line_breaks_and_direction_overrides_are_spelled_out() {
        assert_eq!(printable("a\u{1b}[2J\r\n\u{9b}\u{202e}é"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}é");
    }

    #[test]
    fn json_keeps_its_meaning() {
        assert_eq!(printable_json("\"\u{7f}\u{9b}\u{202e}é\""), r#""\u007f\u009b\u202eé""#);
    }
}
