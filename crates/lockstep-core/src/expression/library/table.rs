//! Finds a function by its name.

use std::sync::LazyLock;

use super::{
    conversions, documents, formats, lists, math, networks, operators, optionals, percents, printf, quantities,
    selectors, semvers, strings, times, urls,
};
use crate::base::fault::suggestion;
use crate::expression::signature::Signature;

/// Sorted by [`key`]. Overloads keep the order of their declarations, which is the order in which they are tried.
#[expect(clippy::expect_used, reason = "the declarations are fixed, and every test of an expression reads them")]
pub(crate) static SIGNATURES: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    let libraries = [
        operators::FUNCTIONS,
        conversions::FUNCTIONS,
        documents::FUNCTIONS,
        formats::FUNCTIONS,
        lists::FUNCTIONS,
        math::FUNCTIONS,
        networks::FUNCTIONS,
        optionals::FUNCTIONS,
        percents::FUNCTIONS,
        printf::FUNCTIONS,
        quantities::FUNCTIONS,
        selectors::FUNCTIONS,
        semvers::FUNCTIONS,
        strings::FUNCTIONS,
        times::FUNCTIONS,
        urls::FUNCTIONS,
    ];
    let each = libraries.into_iter().flatten().flat_map(|(texts, body)| texts.split(';').map(|text| (text, *body)));
    let mut all: Vec<_> = each.flat_map(|(text, body)| Signature::expand(text, body).expect(text)).collect();
    all.sort_by_key(key);
    all
});

/// What the resolver makes terms of its own from, with a call that is right.
const MACROS: [(&str, &str); 17] = [
    ("all", "list.all(x, x > 0)"),
    ("cel.bind", "cel.bind(x, 1, x + x)"),
    ("exists", "list.exists(x, x > 0)"),
    ("existsOne", "list.existsOne(i, x, x > i)"),
    ("exists_one", "list.exists_one(x, x > 0)"),
    ("filter", "list.filter(x, x > 0)"),
    ("has", "has(a.b)"),
    ("lookup", "lookup('v1', 'ConfigMap', object.metadata.namespace, 'settings')"),
    ("map", "list.map(x, x + 1)"),
    ("optFlatMap", "a.?b.optFlatMap(x, x.?c)"),
    ("optMap", "a.?b.optMap(x, x + 1)"),
    ("or", "a.?b.or(a.?c)"),
    ("orValue", "a.?b.orValue(0)"),
    ("sortBy", "list.sortBy(x, x.name)"),
    ("transformList", "list.transformList(i, x, x + i)"),
    ("transformMap", "map.transformMap(k, v, v + 1)"),
    ("transformMapEntry", "map.transformMapEntry(k, v, {v: k})"),
];

fn key(signature: &Signature) -> (&'static str, bool, usize) {
    (signature.name, signature.is_method, signature.parameters.len())
}

/// A method's target counts as an argument.
pub(crate) fn overloads(name: &str, is_method: bool, arguments: usize) -> &'static [Signature] {
    let wanted = (name, is_method, arguments);
    let from = &SIGNATURES[SIGNATURES.partition_point(|it| key(it) < wanted)..];
    &from[..from.partition_point(|it| key(it) == wanted)]
}

pub(crate) fn is_namespace(name: &str) -> bool {
    let mut names = SIGNATURES.iter().map(|it| it.name).chain(MACROS.map(|it| it.0));
    names.any(|known| known.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')))
}

/// Whether the argument after the text is a regular expression.
pub(crate) fn takes_pattern(name: &str) -> bool {
    matches!(name, "matches" | "find" | "findAll")
}

/// Says what is wrong with a call that has no overload. A method's target does not count as an argument.
pub(crate) fn explain_unknown(name: &str, is_method: bool, arguments: usize) -> String {
    if let Some((_, example)) = MACROS.iter().find(|(known, _)| *known == name) {
        return format!("`{name}` has the wrong arguments; write it as in `{example}`");
    }
    let in_style = || SIGNATURES.iter().filter(|it| it.is_method == is_method);
    let counts = in_style().filter(|it| it.name == name).map(|it| it.parameters.len() - usize::from(is_method));
    let has_other_style = SIGNATURES.iter().any(|it| it.name == name);
    match counts.clone().min().zip(counts.max()) {
        Some((least, most)) if least == most => format!("`{name}` takes {least} argument(s), not {arguments}"),
        Some((least, most)) => format!("`{name}` takes {least} or {most} arguments, not {arguments}"),
        None if has_other_style && is_method => format!("unknown method `{name}`; write {name}(x)"),
        None if has_other_style => format!("unknown function `{name}`; it is a method, as in x.{name}()"),
        None => {
            let known = in_style().map(|it| it.name).chain(MACROS.map(|it| it.0));
            format!("unknown function `{name}`{}", suggestion(name, known))
        }
    }
}
