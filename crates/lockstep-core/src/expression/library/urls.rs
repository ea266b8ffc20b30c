//! The parts of a URL.

use std::collections::BTreeMap;

use crate::expression::call::{Answer, Invocation};
use crate::expression::meter::Fallible;
use crate::expression::signature::Declaration;
use crate::expression::value::{List, Map, Url, Val};

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("isURL(string) -> bool", |call| Ok(Val::Bool(Url::is_valid(text(call)?)))),
    ("url(string) -> URL", |call| {
        let text = text(call)?;
        Val::share(Url::parse(text).ok_or_else(|| call.unparsed(text))?, 3 * text.len(), call.meter).map(Val::Url)
    }),
    ("URL.getScheme() -> string", |call| call.string(url(call)?.scheme.clone())),
    ("URL.getHost() -> string", |call| call.string(url(call)?.host.clone())),
    ("URL.getHostname() -> string", |call| call.string(url(call)?.hostname_and_port().0.to_owned())),
    ("URL.getPort() -> string", |call| call.string(url(call)?.hostname_and_port().1.to_owned())),
    ("URL.getEscapedPath() -> string", |call| call.string(url(call)?.escaped_path.clone())),
    ("URL.getQuery() -> map<string,list<string>>", query),
];

/// The argument, with the steps and the memory for parsing it: escaping can make it three times as long.
fn text<'r>(call: &Invocation<'r, '_>) -> Fallible<&'r str> {
    let text = call.text(0)?;
    call.meter.read(text.len() / 4)?;
    call.meter.hold(3 * text.len()).map(|()| &**text)
}

fn url<'r>(call: &Invocation<'r, '_>) -> Fallible<&'r Url> {
    if let [Val::Url(url)] = call.arguments { Ok(url) } else { Err(call.no_overload()) }
}

fn query<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let mut values = BTreeMap::<_, Vec<_>>::new();
    for (key, value) in url(call)?.query_pairs() {
        call.meter.step(1)?;
        call.meter.hold(key.len() + 8 * size_of::<Val<'_>>())?;
        values.entry(key).or_default().push(call.string(value));
    }
    let entry = |(key, values): (String, Vec<_>)| Ok((call.string(key)?, List::build(values.into_iter(), call.meter)?));
    Map::build(values.into_iter().map(entry), call.meter)
}
