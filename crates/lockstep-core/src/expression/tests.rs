use serde_json::json;

use super::*;
use crate::json::path::Path;

fn compile(source: &str) -> Result<Expression, Vec<SyntaxError>> {
    let params = json!({"names": ["a", "b"], "pattern": "^w", "unset": null});
    let (size, gone, each) = (Path::of_keys(["spec", "size"]), Path::of_keys(["gone"]), Path::parse("a[*]").unwrap());
    let fields = [("size", Some(&size)), ("gone", Some(&gone)), ("each", Some(&each))];
    Expression::compile(source, &Names { params: &params, fields: &fields, has_parent: true, has_self: false })
}

fn run(source: &str) -> Result<Option<Value>, String> {
    let object = json!({"spec": {"size": 1, "name": "web", "map": {"b": 2, "a": 1, "c": 3}, "list": [3, 1, 2]}});
    let expression = compile(source).unwrap_or_else(|errors| panic!("{source}: {errors:?}"));
    expression.on(&object).compute(Locals::default(), &Budget::default())
}

#[test]
fn expressions_mean_what_they_mean_in_kubernetes() {
    for source in [
        "object.spec.size + 1 == 2 && object['spec'].size == 1.0",
        "object.?spec.?none.deeper.orValue(7) == 7 && !object.spec.?name.?odd.hasValue()",
        "has(object.spec.size) && !has(object.spec.none) && !has(object.?none.deeper) && !has(object.spec.name.odd)",
        "object.spec.?size.orValue(object.none) == 1 && object.?none.or(object.spec.?size).value() == 1",
        "object.spec.?size.optMap(n, n + 1).value() == 2 && [?object.?none, 1] == [1]",
        "optional.unwrap([optional.of(1), optional.none()]) == [1] && [object.?none].unwrapOpt() == []",
        "'a' in object.spec.map && !('z' in object.spec.map) && 'a' in params.names && 3 in object.spec.list",
        "fields.size == 1 && fields.gone == null && !has(fields.gone) && fields.?gone.orValue(2) == 2",
        "params.unset == null && parent == {} && size(params) == 3",
        "cel.bind(x, object.none, cel.bind(y, object.spec.size + 1, y == 2 || x))",
        "cel.bind(object, 1, object == 1) && [1].all(params, params == 1)",
        "object.spec.map.map(k, k) == ['a', 'b', 'c'] && object.spec.list.filter(n, n > 1) == [3, 2]",
        "object.spec.map.all(k, v, v > 0) && object.spec.list.exists(i, n, i == n) && [1, 2].existsOne(i, n, n == 2)",
        "[5, 6].transformList(i, n, i > 0, i + n) == [7] && {'a': 1}.transformMap(k, v, v + 1) == {'a': 2}",
        "[3, 1].sum() == 4 && [3, 1].min() == 1 && [3, 1].max() == 3 && ![3, 1].isSorted() && [].sum() == 0",
        "[3, 1, 3].indexOf(3) == 0 && [3, 1, 3].lastIndexOf(3) == 2 && [3].indexOf(4) == -1 && [3].first().value() == 3",
        "object.spec.list.sortBy(n, -n) == [3, 2, 1] && [1, 1].distinct() == [1] && math.greatest(1, 2) == 2",
        "sets.contains([1, 2], [2]) && sets.equivalent([1, 1], [1]) && !sets.intersects([1], [2])",
        "object.spec.name.matches(params.pattern) && matches('a', object.spec.name + '|a') && !'١'.matches(r'\\d')",
        "'a1b22'.find('[0-9]+') == '1' && 'a1b22'.findAll('[0-9]+') == ['1', '22'] && 'a1b2'.findAll('[0-9]', 1) == ['1']",
        "'aa'.replace('a', 'b', 1) == 'ba' && 'a,b'.split(',').join('-') == 'a-b' && '%d'.format([1]) == '1'",
        "quantity('1Gi').isGreaterThan(quantity('1G')) && quantity('500m').add(1) == quantity('1.5') && !isQuantity('x')",
        "quantity('1k').sub(quantity('1')).asInteger() == 999 && quantity('-1').sign() == -1 && quantity(1) < quantity(2)",
        "duration('1m30s') == duration('90s') && duration('1h').getMinutes() == 60",
        "type(object.spec.size) == int && type(duration('1s')) == google.protobuf.Duration && type(null) == null_type",
        "object.none || true",
    ] {
        assert_eq!(run(source), Ok(Some(json!(true))), "{source}");
    }
}

#[test]
fn results_become_json() {
    assert_eq!(run("{'a': [quantity('1k'), duration('1m'), 1.5]}"), Ok(Some(json!({"a": ["1000", "60s", 1.5]}))));
    assert_eq!(run("object.?none"), Ok(None));
    assert_eq!(run("null"), Ok(None));
}

#[test]
fn a_failure_names_its_cause() {
    for (source, cause) in [
        ("object.spec.none.deeper", "no such key: none"),
        ("has(object.none.deeper)", "no such key: none"),
        ("object.spec.size / 0", "division by zero"),
        ("duration('1s and more')", "does not parse"),
        ("object.spec.size.matches('a')", "expected string, got int"),
        ("b'a'", "cannot be stored"),
    ] {
        assert!(run(source).unwrap_err().contains(cause), "{source}: {:?}", run(source));
    }
}

#[test]
fn unknown_names_are_refused_at_their_column() {
    for (source, column, message) in [
        ("true || objetc.x", 9, "unknown variable `objetc`; did you mean `object`?"),
        ("'é' == params.name", 8, "unknown param `name`"),
        ("fields.sise", 1, "did you mean `size`?"),
        ("fields.each", 1, "wildcard"),
        ("self", 1, "only a validation"),
        ("[1].all(x, true) && x", 21, "unknown variable `x`"),
        ("'a'.matches('(')", 13, "invalid pattern"),
        ("1 +", 4, "syntax error"),
    ] {
        let error = &compile(source).unwrap_err()[0];
        assert!(error.message.contains(message), "{source}: {error:?}");
        assert_eq!(error.position, Some((1, column)), "{source}");
    }
    assert!(compile("true || nosuch(1)").unwrap_err()[0].message.contains("unknown function `nosuch`"));
    assert!(compile("'a'.size(1)").unwrap_err()[0].message.contains("takes 0"));
}

#[test]
fn every_declared_function_exists() {
    for (name, is_method, arguments) in library::declared() {
        let source = format!("{}{name}({})", if is_method { "'a'." } else { "" }, vec!["'a'"; arguments].join(", "));
        assert!(!run(&source).is_err_and(|error| error.contains("Undeclared")), "{source}");
    }
}

#[test]
fn runaway_expressions_are_stopped() {
    let doubling = (0..25).fold("size(s) > 0".to_owned(), |body, _| format!("cel.bind(s, s + s + s, {body})"));
    for source in [
        "cel.bind(l, lists.range(200), l.all(a, l.all(b, l.all(c, true)))) || true",
        &format!("cel.bind(s, 'abc', {doubling})"),
        "cel.bind(s, lists.range(20000).map(n, 'aaaaa').join(), s.replace('a', s))",
        "cel.bind(l, lists.range(20000).map(n, 'aaaaa'), l.join(l.join()))",
        "lists.range(20000).distinct()",
        "cel.bind(l, lists.range(20000), l.map(n, l))",
    ] {
        assert!(run(source).unwrap_err().contains("more than 1000000 steps"), "{source}");
    }
}

#[test]
fn long_or_deep_expressions_are_refused() {
    let deep = [("(", ")"), ("[", "]"), ("", "+1"), ("", ".a"), ("", "[0]"), ("!(", ")"), ("a?b:", ""), ("f(", ")")];
    for (before, after) in deep {
        let times = 4000 / (before.len() + after.len());
        let source = format!("{}x{}", before.repeat(times), after.repeat(times));
        assert!(compile(&source).unwrap_err()[0].message.contains("nested too deeply"), "{before}{after}");
    }
    assert!(compile(&"1".repeat(5000)).unwrap_err()[0].message.contains("the limit is 4096"));
    assert_eq!(run(&format!("{}1{}", "(".repeat(60), ")".repeat(60))), Ok(Some(json!(1))));
    assert_eq!(run(&format!("1{}", "+1".repeat(60))), Ok(Some(json!(61))));
}
