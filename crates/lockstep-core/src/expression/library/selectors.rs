//! Label selectors: a `LabelSelector` from an object, or the text that `kubectl -l` takes.

use serde::Deserialize;

use crate::base::text::shorten;
use crate::expression::call::{Answer, Invocation};
use crate::expression::meter::Fallible;
use crate::expression::signature::Declaration;
use crate::expression::value::{Val, to_json};
use crate::json::clean::clean;
use crate::spec::{LabelSelector, SelectorOperator, SelectorRequirement};

/// What one key or value takes in a parsed selector, beside its text.
const WORD_BYTES: usize = 128;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("isSelector(map<K,T>|string) -> bool", |call| Ok(Val::Bool(read(call)?.is_ok()))),
    ("selector(map<K,T>|string) -> Selector", |call| {
        let selector = read(call)?.map_err(|problem| call.error(shorten(&problem)))?;
        let bytes = selector.words().map(|word| word.len() + WORD_BYTES).sum();
        Val::share(selector, bytes, call.meter).map(Val::Selector)
    }),
    ("Selector.matches(map<K,T>) -> bool", matches),
];

/// The selector, or what is wrong with it.
fn read(call: &Invocation<'_, '_>) -> Fallible<Result<LabelSelector, String>> {
    let parsed = if let Val::String(text) = &call.arguments[0] {
        call.meter.read(text.len())?;
        call.meter.hold(text.len() + WORD_BYTES * text.matches(',').count())?;
        parse(text).ok_or_else(|| format!("{:?} does not parse", &**text))
    } else {
        LabelSelector::deserialize(clean(&to_json(&call.arguments[0], call.meter)?)).map_err(|error| error.to_string())
    };
    Ok(parsed.and_then(|selector| selector.faults().into_iter().next().map_or(Ok(selector), |(_, fault)| Err(fault))))
}

fn matches<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let [Val::Selector(selector), Val::Map(labels)] = call.arguments else { return Err(call.no_overload()) };
    call.meter.read(selector.words().count().saturating_mul(selector.keys().count()))?;
    let mut found = std::collections::BTreeMap::new();
    for key in selector.keys() {
        if let Some(value) = labels.get(&Val::borrowed(key)) {
            found.insert(key, value.as_text()?.clone());
        }
    }
    Ok(Val::Bool(selector.matches(|key| found.get(key).map(|value| &**value))))
}

/// `app=web,tier in (a, b),!legacy`
fn parse(text: &str) -> Option<LabelSelector> {
    let mut is_in_a_set = false;
    let ends_a_term = |c: char| {
        is_in_a_set = c == '(' || (is_in_a_set && c != ')');
        c == ',' && !is_in_a_set
    };
    let terms = text.split(ends_a_term).filter(|_| !text.trim().is_empty());
    let match_expressions = terms.map(|term| requirement(term.trim())).collect::<Option<_>>()?;
    Some(LabelSelector { match_expressions, ..LabelSelector::default() })
}

fn requirement(term: &str) -> Option<SelectorRequirement> {
    let (key, operator, values) = if let Some((head, set)) = term.strip_suffix(')').and_then(|it| it.split_once('(')) {
        match head.trim_end().rsplit_once(char::is_whitespace)? {
            (key, "in") => (key, SelectorOperator::In, set.split(',').collect()),
            (key, "notin") => (key, SelectorOperator::NotIn, set.split(',').collect()),
            _ => return None,
        }
    } else if let Some((key, value)) = term.split_once("!=") {
        (key, SelectorOperator::NotIn, vec![value])
    } else if let Some((key, value)) = term.split_once("==").or_else(|| term.split_once('=')) {
        (key, SelectorOperator::In, vec![value])
    } else if let Some(key) = term.strip_prefix('!') {
        (key, SelectorOperator::DoesNotExist, Vec::new())
    } else {
        (term, SelectorOperator::Exists, Vec::new())
    };
    let values = values.into_iter().map(|value| value.trim().to_owned()).collect();
    Some(SelectorRequirement { key: key.trim().to_owned(), operator, values })
}
