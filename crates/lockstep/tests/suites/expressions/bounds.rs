//! Runaway expressions are stopped, and ordinary ones on large objects are not.

use lockstep_core::{Contract, Faults, Request, within_steps};
use serde_json::{Map, Value, json};

use crate::{check_all, compile, widget};

fn rule_at(path: &str, rule: &str) -> Contract {
    compile(json!({"fields": [{"name": "it", "path": path, "validations": [{"rule": rule}]}]})).unwrap()
}

fn messages(contract: &Contract, spec: &Value) -> Vec<String> {
    contract.validate(&Request::create(&widget(spec))).violations.iter().map(ToString::to_string).collect()
}

/// `body`, where `x` is `first` with `twice` applied to it forty times.
fn doubled(first: &str, twice: &str, body: &str) -> String {
    format!("[{first}]{}.all(x, {body})", format!(".map(x, {twice})").repeat(40))
}

#[test]
fn a_runaway_expression_is_an_error_that_names_its_limit_and_that_nothing_swallows() {
    let (steps, memory) = ("more than 1000000 steps", "more than 32 MiB");
    let long = "lists.range(20000).map(n, 'aaaaa')";
    let rules = [
        ("cel.bind(l, lists.range(200), l.all(a, l.all(b, l.all(c, true))))".to_owned(), steps),
        ("lists.range(10000).map(a, lists.range(10000)).size() > 0".to_owned(), steps),
        ("lists.range(9223372036854775807).size() > 0".to_owned(), steps),
        ("lists.range(100000).map(n, [n, 1, 1, 1, 1, 1, 1, 1, 1]).size() > 0".to_owned(), memory),
        (format!("cel.bind(s, {long}.join(), s.replace('a', s)) == ''"), steps),
        (format!("cel.bind(l, {long}, l.join(l.join())) == ''"), steps),
        (doubled("'abc'", "x + x", "true"), memory),
        (doubled("b'abc'", "x + x", "true"), memory),
        (doubled("[1]", "x + x", "true"), memory),
        (doubled("'\"'", "strings.quote(x)", "true"), memory),
        (doubled("'a'", "'%s%s'.format([x, x])", "true"), memory),
        // These take little memory, since both halves are one value.
        (doubled("1", "[x, x]", "x == x"), steps),
        (doubled("1", "{1: x, 2: x}", "x in lists.range(20)"), steps),
        (doubled("1", "[x, x]", "x.flatten(50) == []"), memory),
        (doubled("1", "[x, x]", "'%s'.format([x]) == ''"), steps),
    ];
    check_all(rules, |(rule, limit)| match &messages(&rule_at("spec", &format!("({rule}) || true")), &json!({}))[..] {
        [message] if message.contains(limit) => Ok(()),
        other => Err(format!("{rule}\n    {other:?}")),
    });
}

#[test]
fn a_value_that_is_huge_only_as_json_is_an_error() {
    let value = format!("[1]{}", ".map(x, {'a': x, 'b': x})".repeat(40));
    let entry = json!({"name": "it", "path": "spec.a", "valueExpression": value, "updatePolicy": "Derived"});
    assert!(messages(&compile(json!({"fields": [entry]})).unwrap(), &json!({}))[0].contains("more than 32 MiB"));
}

#[test]
fn memory_that_is_no_longer_used_does_not_count() {
    let contract = rule_at("spec", "lists.range(100).all(n, (self.text + string(n)).endsWith(string(n)))");
    assert_eq!(messages(&contract, &json!({"text": "a".repeat(500_000)})), [""; 0]);
}

#[test]
fn work_on_sets_and_under_wildcards_takes_a_few_steps_for_each_item() {
    let count = 20_000;
    let names: Vec<_> = (0..count).map(|n| format!("name-{n}")).collect();
    let map: Map<_, _> = names.iter().map(|name| (name.clone(), json!(1))).collect();
    let maps: Vec<_> = names.iter().map(|name| json!({"name": name})).collect();
    let spec = json!({"known": names, "items": names.iter().rev().collect::<Vec<_>>(), "map": map, "maps": maps});
    let rules = [
        ("spec.items", "self.distinct() == self && (self + self).distinct() == self"),
        ("spec.maps", "self.distinct() == self"),
        ("spec.items", "sets.contains(parent.known, self) && sets.equivalent(self, parent.known)"),
        ("spec.items", "!sets.intersects(self, parent.known.map(name, name + 'x'))"),
        ("spec.items", "self.all(name, name in parent.known)"),
        ("spec.known", "cel.bind(names, parent.maps.map(it, it.name), self.all(name, name in names))"),
        ("spec.items[*]", "self in parent.known && !('other' in parent.known)"),
        ("spec.items[*]", "object.spec.known.indexOf(self) >= 0 && sets.contains(parent.known, [self])"),
        ("spec.map[*]", "size(parent) == 20000"),
    ];
    check_all(rules, |(path, rule)| match within_steps(10 * count, || messages(&rule_at(path, rule), &spec)) {
        Some(messages) if messages.is_empty() => Ok(()),
        other => Err(format!("{rule}\n    {:?}", other.map(|messages| messages[0].clone()))),
    });
}

#[test]
fn a_pattern_from_a_list_is_compiled_once_for_an_object() {
    let contract = rule_at("spec.items[*]", "parent.patterns.exists(pattern, self.matches(pattern))");
    assert_eq!(messages(&contract, &json!({"patterns": ["^a", "^b"], "items": vec!["b"; 1000]})), [""; 0]);
}

/// A contract with 1,024 different patterns that start like this.
fn with_patterns(start: &str) -> Result<Contract, Faults> {
    let rule = |entry, n| json!({"rule": format!("self.matches(r'{start}$|^{entry}-{n}$')")});
    let entry = |entry| {
        let rules: Vec<_> = (0..32).map(|n| rule(entry, n)).collect();
        json!({"name": format!("e{entry}"), "path": format!("spec.f{entry}"), "validations": rules})
    };
    compile(json!({"fields": (0..32).map(entry).collect::<Vec<_>>()}))
}

#[test]
fn a_thousand_patterns_work_or_are_refused_at_the_limit() {
    let contract = with_patterns("^[éa-z]{1,20}").unwrap();
    assert_eq!(messages(&contract, &json!({"f0": "é", "f31": "31-31"})).len(), 31);
    let Faults(faults) = with_patterns("^(a{1,90}b){1,90}").unwrap_err();
    assert!(matches!(&faults[..], [only] if only.message.contains("limit of 32 MiB")), "{faults:?}");
}

#[test]
fn a_pattern_that_is_too_large_names_its_limit() {
    let contract = rule_at("spec.pattern", "'a'.matches(self)");
    let patterns = [
        ("a".repeat(70_000), "limit of 65536 bytes"),
        (r"\pL".repeat(300), "limit of 256 Unicode classes"),
        ("(a{1000}){1000}".to_owned(), "limit of 1048576 bytes"),
    ];
    for (pattern, limit) in patterns {
        assert!(messages(&contract, &json!({"pattern": pattern}))[0].contains(limit), "{limit}");
    }
}
