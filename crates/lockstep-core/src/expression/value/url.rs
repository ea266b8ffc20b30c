//! URLs as Go's `net/url` reads them. The `url` crate follows the browsers' standard, which accepts other texts and
//! rewrites hosts, ports and paths.

use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

/// What Go escapes in a path.
const PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b'$')
    .remove(b'&')
    .remove(b'+')
    .remove(b',')
    .remove(b'/')
    .remove(b':')
    .remove(b';')
    .remove(b'=')
    .remove(b'@');

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Url {
    pub scheme: String,
    /// With its port.
    pub host: String,
    pub escaped_path: String,
    query: String,
    /// The parts that only equality sees.
    user: Option<String>,
    opaque: String,
    fragment: String,
}

impl Url {
    /// Whether this is an absolute URL or path, as in the first line of a request, where `#` means nothing.
    pub fn is_valid(text: &str) -> bool {
        Self::read(text, true).is_some()
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
        let url = Self::read(rest, false).filter(|_| Self::is_valid(text) && has_valid_escapes(fragment))?;
        Some(Self { fragment: fragment.to_owned(), ..url })
    }

    fn read(text: &str, is_request: bool) -> Option<Self> {
        if text.contains(|c: char| c.is_ascii_control()) {
            return None;
        }
        if text == "*" {
            return Some(Self { escaped_path: text.to_owned(), ..Self::default() });
        }
        let is_scheme = |name: &str| name.starts_with(|c: char| c.is_ascii_alphabetic()) && consists_of(name, "+-.");
        let (scheme, rest) = text.split_once(':').filter(|(name, _)| is_scheme(name)).unwrap_or(("", text));
        let (mut path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut url = Self { scheme: scheme.to_ascii_lowercase(), query: query.to_owned(), ..Self::default() };
        if !path.starts_with('/') {
            return (!scheme.is_empty()).then(|| Self { opaque: path.to_owned(), ..url });
        }
        let may_have_host = !scheme.is_empty() || !(is_request || path.starts_with("///"));
        if let Some(rest) = path.strip_prefix("//").filter(|_| may_have_host) {
            let authority;
            (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            let (user, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
            if user.is_some_and(|user| !consists_of(user, "-._:~!$&'()*+,;=%@") || !has_valid_escapes(user)) {
                return None;
            }
            url.user = user.map(str::to_owned);
            url.host = is_host(host).then(|| decode(host))?;
        }
        url.escaped_path = if consists_of(path, "-_.~$&+,/:;=@!'()*[]%") {
            path.to_owned()
        } else {
            percent_encode(&percent_decode_str(path).collect::<Vec<_>>(), PATH).to_string()
        };
        has_valid_escapes(path).then_some(url)
    }

    /// The host without brackets, and the port.
    pub fn hostname_and_port(&self) -> (&str, &str) {
        let (name, port) = self.host.rsplit_once(':').filter(|(_, port)| is_port(port)).unwrap_or((&self.host, ""));
        (name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name), port)
    }

    /// Pairs that do not parse are left out.
    pub fn query_pairs(&self) -> impl Iterator<Item = (String, String)> {
        let pairs = self.query.split('&').filter(|it| !it.is_empty() && !it.contains(';') && has_valid_escapes(it));
        let read = |text: &str| decode(&text.replace('+', " "));
        pairs.map(|pair| pair.split_once('=').unwrap_or((pair, ""))).map(move |(key, value)| (read(key), read(value)))
    }

    pub fn length(&self) -> usize {
        let parts = [&self.scheme, &self.host, &self.escaped_path, &self.query, &self.opaque, &self.fragment];
        parts.into_iter().chain(&self.user).map(String::len).sum()
    }
}

fn consists_of(text: &str, punctuation: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

/// The byte after each `%`; `None` for one that lacks its two digits.
fn escapes(text: &str) -> impl Iterator<Item = Option<u8>> {
    let byte = |rest: &str| u8::from_str_radix(rest.get(..2).filter(|digits| !digits.starts_with('+'))?, 16).ok();
    text.split('%').skip(1).map(byte)
}

fn has_valid_escapes(text: &str) -> bool {
    escapes(text).all(|byte| byte.is_some())
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn is_port(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_host(host: &str) -> bool {
    let is_plain = |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || "-_.~!$&'()*+,;=:[]<>\"%".contains(c);
    let is_well_formed = match host.strip_prefix('[').map(|rest| rest.rsplit_once(']')) {
        Some(Some((address, port))) => {
            let (address, zone) = address.split_once("%25").unwrap_or((address, "none"));
            let has_port_or_none = port.is_empty() || port.strip_prefix(':').is_some_and(is_port);
            address.parse::<Ipv6Addr>().is_ok() && !zone.is_empty() && has_valid_escapes(zone) && has_port_or_none
        }
        Some(None) => false,
        None => {
            let may_be_escaped = |byte: u8| !byte.is_ascii() || byte == b'%';
            !host.contains('[')
                && host.rsplit_once(':').is_none_or(|(_, port)| is_port(port))
                && escapes(host).all(|byte| byte.is_some_and(may_be_escaped))
        }
    };
    is_well_formed && host.chars().all(is_plain)
}
