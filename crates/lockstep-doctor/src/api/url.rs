//! Request URLs. Every part is escaped: a role may be named `a#b`, which would otherwise cut off `?dryRun=All`.

use std::fmt::{Display, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The path of a URL.
#[derive(Clone, Debug)]
pub struct Path(String);

impl Path {
    pub fn of(segments: &[&str]) -> Self {
        segments.iter().fold(Self(String::new()), |path, segment| path.join(segment))
    }

    /// The root of one version of an API group.
    pub fn group_version(group: &str, version: &str) -> Self {
        if group.is_empty() { Self::of(&["api", version]) } else { Self::of(&["apis", group, version]) }
    }

    pub fn join(mut self, segment: &str) -> Self {
        let _ = write!(self.0, "/{}", escaped(segment));
        self
    }

    pub(super) fn with_query(&self, query: &[(&str, &str)]) -> String {
        let mut uri = self.0.clone();
        for (index, (key, value)) in query.iter().enumerate() {
            let _ = write!(uri, "{}{key}={}", if index == 0 { '?' } else { '&' }, escaped(value));
        }
        uri
    }
}

fn escaped(text: &str) -> impl Display {
    utf8_percent_encode(text, RESERVED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_end_the_path_or_hide_the_query() {
        let uri = Path::group_version("a.b", "v1").join("x#y?z=1 /é").with_query(&[("dryRun", "All"), ("l", "a=b&c")]);
        assert_eq!(uri, "/apis/a.b/v1/x%23y%3Fz%3D1%20%2F%C3%A9?dryRun=All&l=a%3Db%26c");
    }
}
