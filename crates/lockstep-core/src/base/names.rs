//! What Kubernetes takes as a name.

pub(crate) const NOT_AN_API_VERSION: &str = "must be GROUP/VERSION, such as apps/v1, or v1 for the core group";

/// Up to 63 letters, digits and `inner` characters, with none of the last at either end.
pub(crate) fn is_word(text: &str, inner: fn(char) -> bool) -> bool {
    (1..=63).contains(&text.len())
        && text.trim_matches(inner) == text
        && text.chars().all(|c| c.is_ascii_alphanumeric() || inner(c))
}

pub(crate) fn is_dns_subdomain(text: &str) -> bool {
    let is_part = |part: &str| {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        part.starts_with(is_plain) && part.ends_with(is_plain) && part.chars().all(|c| is_plain(c) || c == '-')
    };
    text.len() <= 253 && text.split('.').all(is_part)
}

pub(crate) fn is_api_version(text: &str) -> bool {
    match text.split_once('/') {
        Some((group, version)) => is_dns_subdomain(group) && is_dns_subdomain(version) && !version.contains('.'),
        None => text.starts_with('v') && is_dns_subdomain(text) && !text.contains('.'),
    }
}
