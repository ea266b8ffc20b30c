//! The spelling that a CRD's rules must use for keys that are not CEL names: `__namespace__`, `a__dash__b`.

const RESERVED: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];
const ESCAPES: [(&str, &str); 4] = [("__underscores__", "__"), ("__dot__", "."), ("__dash__", "-"), ("__slash__", "/")];

/// The key that a name after a dot stands for. Underscores that are no escape stay as they are.
pub(super) fn unescape(name: &str) -> String {
    let word = name.strip_prefix("__").and_then(|rest| rest.strip_suffix("__"));
    if let Some(word) = word.filter(|word| RESERVED.contains(word)) {
        return word.to_owned();
    }
    let (mut key, mut rest) = (String::new(), name);
    while let Some(first) = rest.chars().next() {
        let literal = &rest[..first.len_utf8()];
        let (written, meant) = ESCAPES.into_iter().find(|it| rest.starts_with(it.0)).unwrap_or((literal, literal));
        key.push_str(meant);
        rest = &rest[written.len()..];
    }
    key
}
