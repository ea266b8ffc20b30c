use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::budget::Budget;
use super::call::{Invocation, Memo};
use super::compiled::Expression;
use super::evaluate::Run;
use super::input::Locals;
use super::library::SIGNATURES;
use super::meter::Meter;
use super::resolve::{Constants, Names, resolve_foreign};
use super::scene::Scene;
use super::signature::Declared;
use super::value::TypeTag;
use crate::base::fault::SyntaxError;
use crate::json::path::Path;

fn compile(source: &str) -> Result<Expression, Vec<SyntaxError>> {
    let params = json!({"names": ["a", "b"], "pattern": "^w", "unset": null});
    let (size, gone, each) = (Path::of_keys(["spec", "size"]), Path::of_keys(["gone"]), Path::parse("a[*]").unwrap());
    let fields = [("size", Some(&size)), ("gone", Some(&gone)), ("each", Some(&each))];
    Expression::compile(source, &Names { has_parent: true, ..Names::new(&params, &fields, &Constants::default()) })
}

fn run(source: &str) -> Result<Option<Value>, String> {
    let object = json!({"spec": {"size": 1, "name": "web", "map": {"b": 2, "a": 1, "c": 3}, "list": [3, 1, 2]}});
    let expression = compile(source).unwrap_or_else(|errors| panic!("{source}: {errors:?}"));
    expression.on(&object).compute(Locals::default(), &Budget::default())
}

#[test]
fn the_variables_macros_and_libraries_work_together() {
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
        ("object.spec.size.matches('a')", "`matches` does not take int and string"),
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

/// A few values of a type, the awkward ones included.
fn samples(declared: &Declared) -> &'static [&'static str] {
    let Declared::Of(tag, _) = declared else { return &["1", "'a'", "[null]"] };
    match tag {
        TypeTag::Null => &["null"],
        TypeTag::Bool => &["true"],
        TypeTag::Int => &["1", "-9223372036854775808", "9223372036854775807"],
        TypeTag::Uint => &["0u", "18446744073709551615u"],
        TypeTag::Double => &["1.5", "0.0 / 0.0"],
        TypeTag::String => &["''", "'é%s1'", "'1'"],
        TypeTag::Bytes => &["b'\\xff'"],
        TypeTag::List => &["[]", "[2, 1]", "['é']"],
        TypeTag::Map => &["{1: 2}"],
        TypeTag::Optional => &["optional.of(1)", "optional.none()"],
        TypeTag::Duration => &["duration('-2562047h47m16.854775808s')"],
        TypeTag::Timestamp => &["timestamp('9999-12-31T23:59:59Z')"],
        TypeTag::Type => &["int"],
        TypeTag::Quantity => &["quantity('1.5')"],
        TypeTag::Url => &["url('a://b:1/c?d=e')"],
        TypeTag::Ip => &["ip('::1')"],
        TypeTag::Cidr => &["cidr('10.0.0.1/8')"],
        TypeTag::Semver => &["semver('1.2.3-a')"],
        TypeTag::Format => &["format.datetime()"],
        TypeTag::Selector => &["selector('a in (b),!c')"],
    }
}

/// Lint trusts the signatures.
#[test]
fn every_function_takes_and_gives_what_its_signature_says() {
    let (object, meter) = (json!({}), || Meter::new(1000));
    let sample = |source| resolve_foreign(source, &[]).unwrap();
    let mut trees = BTreeMap::new();
    for source in SIGNATURES.iter().flat_map(|it| &it.parameters).flat_map(samples) {
        trees.entry(*source).or_insert_with(|| sample(source));
    }
    let (trees, memo) = (&trees, Memo::default());
    let value = |source: &&str| {
        let (inputs, budget) = (&Scene::new(&object, &[], None), &Budget::default());
        let mut run = Run {
            object: &object,
            inputs,
            locals: Locals::default(),
            budget,
            meter: &meter(),
            memo: &memo,
            scope: vec![],
        };
        run.evaluate(&trees[*source]).unwrap()
    };
    for signature in SIGNATURES.iter() {
        let calls = signature.parameters.iter().fold(vec![vec![]], |calls: Vec<Vec<_>>, parameter| {
            let extend = |call: &Vec<_>| {
                samples(parameter).iter().map(|it| [&call[..], &[value(it)]].concat()).collect::<Vec<_>>()
            };
            calls.iter().flat_map(extend).collect()
        });
        for arguments in &calls {
            let (name, meter) = (signature.name, &Meter::new(100_000));
            match (signature.body)(&Invocation { name, arguments, pattern: None, meter, memo: &memo }) {
                Ok(result) => assert!(signature.result.admits(result.tag()), "{name}{arguments:?} gives {result:?}"),
                Err(error) => assert!(!error.contains("no such overload"), "{name}{arguments:?}: {error}"),
            }
        }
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
