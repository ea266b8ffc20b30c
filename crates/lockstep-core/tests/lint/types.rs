//! The types of expressions.

use lockstep_core::lint::{self, Check, Finding};
use serde_json::{Value, json};

use crate::support::{assert_finds, crd, named, yaml};

/// `entry` is a path, which further keys of the entry may follow.
fn findings(entry: &str, rule: &str, crds: &[&Value]) -> Vec<Finding> {
    let mut entry = yaml(&format!("{{name: a, path: {entry}}}"));
    entry["validations"] = json!([{"rule": rule}]);
    let params = yaml("{count: 3, names: [a, b], limits: {gold: {cpu: 4}, tin: {cpu: 1, disk: 2}}, unset: null}");
    lint::check(&named("c", json!({"fields": [entry], "params": params})), crds, &[])
}

#[test]
fn a_use_that_cannot_work_is_found() {
    use Check::{TypeError, UnknownField, UnknownParam};
    for (entry, rule, check, text) in [
        ("spec.size", "self != '0'", TypeError, "int never equals string, so `!=` is always true"),
        ("spec.size", "self > '0'", TypeError, "`>` does not take int and string"),
        ("spec.size", "self * 1.5 > 2.0", TypeError, "double()"),
        ("spec.size", "size(self) > 0", TypeError, "`size` does not take int"),
        ("spec.size", "self.startsWith('a')", TypeError, "int has no method startsWith(string)"),
        ("spec.size", "self in params.names", TypeError, "int is never in list<string>"),
        ("spec.size", "self + 1", TypeError, "expected bool"),
        ("spec.size", "self && true", TypeError, "expected bool"),
        ("spec.size", "self.all(x, true)", TypeError, "a list or a map"),
        ("spec.size", "'a' in self", TypeError, "never in int"),
        ("spec.size", "oldSelf == true", TypeError, "always false"),
        ("spec.size", "parent.?tier == 'gold'", TypeError, "orValue"),
        ("spec.size", "parent.tier.orValue('') == ''", TypeError, "expected an optional"),
        ("spec.size", "fields.a == params.names[0]", TypeError, "int never equals string"),
        ("spec.cpu", "self == true", TypeError, "int or string never equals bool"),
        ("spec.cpu, normalize: Quantity", "self > 1", TypeError, "quantity()"),
        ("spec.cpu, normalize: Quantity", "self >= oldSelf", TypeError, "compareTo(quantity(b)) >= 0"),
        ("spec.tier, normalize: Duration", "self < '1h'", TypeError, "`duration(a) < duration(b)`"),
        ("spec.cpu", "quantity(self) == 1", TypeError, "quantity never equals int"),
        ("metadata.labels.n", "self > 1", TypeError, "string and int"),
        ("spec.limits", "self.all(key, self[key] > 1)", TypeError, "string and int"),
        ("spec.limits", "self.all(key, value, value == 1)", TypeError, "never equals"),
        ("spec.parts", "self.map(p, p.name).exists(n, n == 1)", TypeError, "never equals"),
        ("spec.parts", "self[self[0].name].role == ''", TypeError, "cannot be indexed by string"),
        ("spec.parts", "sets.contains(self.map(p, p.name), [1])", TypeError, "list<string>, list<int>"),
        ("spec.parts", "cel.bind(n, size(self), n == '1')", TypeError, "never equals"),
        ("spec", "type(self.cpu) == int && self.size != '80'", TypeError, "always true"),
        ("spec.parts", "self.all(p, type(p.name) == string && p.role > 3)", TypeError, "string and int"),
        ("spec.parts", "self.all(p, type(p) == map && p.role > 3)", TypeError, "string and int"),
        ("spec.tags", "self.all(a, type(a) == string) && self.all(b, b > 3)", TypeError, "string and int"),
        ("spec.color", "self != 'Red'", TypeError, "did you mean `red`?"),
        ("spec.color", "self in ['red', 'green']", TypeError, "never \"green\""),
        ("spec.size", "'bleu' == parent.?color.orValue('none')", TypeError, "did you mean `blue`?"),
        ("spec.parts", "self.name == 'a'", UnknownField, "a list has no field `name`"),
        ("spec.parts", "(self + oldSelf).first().value().rol == ''", UnknownField, "`role`"),
        ("spec.size", "parent.?owner.orValue({}).?teem.hasValue()", UnknownField, "`team`"),
        ("spec.size", "self < params.limits.golt.cpu", UnknownParam, "params.limits has no `golt`"),
        ("spec.size", "self < params.limits[parent.tier].cpus", UnknownParam, "did you mean `cpu`?"),
        ("spec.size", "self < params.limits.?golt.cpu.orValue(1)", UnknownParam, "did you mean `gold`?"),
    ] {
        assert_finds(&findings(entry, rule, &[&crd()]), check, text);
    }
}

#[test]
fn without_a_schema_metadata_params_and_normalized_values_still_have_types() {
    for (entry, rule) in [
        ("metadata.labels.n", "self == 1"),
        ("spec.x", "params.count == '3'"),
        ("spec.x, normalize: Duration", "self > 1"),
    ] {
        assert_finds(&findings(entry, rule, &[]), Check::TypeError, "string");
    }
}

#[test]
fn a_type_error_points_at_its_operator() {
    assert_eq!(findings("spec.size", "self > 0 && self != '0'", &[&crd()])[0].position, Some((1, 18)));
}

#[test]
fn what_can_work_is_clean() {
    for (entry, rule) in [
        ("spec.cpu", "type(self) == int ? self > 0 : self.endsWith('%')"),
        ("spec.cpu", "self in [0, '0%'] || quantity(self).isLessThan(quantity('1Gi'))"),
        ("spec.cpu, normalize: Quantity", "double(self) > 0.5 && self != '0'"),
        ("spec.tier", "type(self) == int ? self + 1 > oldSelf + 1 : true"),
        ("spec.size", "type(self) != map || 'a' in self"),
        ("spec.parts", "self.all(p, type(p.name) == int ? p.name > 3 : p.name != '')"),
        ("spec.color", "self != '' && (self == 'red' || oldSelf == 'retired') && self + 's' != 'greens'"),
        ("spec.color, aliases: {red: warm}", "self == 'warm'"),
        ("spec.size", "parent.?color.orValue('none') != 'none'"),
        ("spec.ratio", "self * 2.0 > 1 && self + 1 < 3u"),
        ("spec.size", "self > 0.5 && fields.a != null && self != params.unset && self < params.unset.any"),
        ("spec.tier, aliases: {none: 0}", "self != 0"),
        ("spec.free", "self.any.thing > 1 && self.any.thing.startsWith('a') && self.all(key, key != '')"),
        ("metadata.labels.n", "int(self) > 1 && object.metadata.?labels[?'a/b'].orValue('') == ''"),
        ("spec.limits", "'cpu' in self && self.cpu != '' && self == {} && self.transformMap(k, v, size(v)).cpu > 1"),
        ("spec.parts", "self == [] || self[?0].?role.orValue('') == '' && self.indexOf(oldSelf[0]) > 0"),
        ("spec.parts", "self.sortBy(p, p.name).map(p, [p.name]).flatten().join(',') != '' && {'name': 'a'} in self"),
        ("'spec.parts[*]'", "parent.parts.exists(i, p, i > 0 && p.name == self.name)"),
        ("spec.size", "parent.?owner.optMap(o, o.team).orValue('') != '' && parent.?tier == optional.none()"),
        ("spec.size", "self < params.limits[parent.tier].disk && self < params.limits.?platinum.cpu.orValue(1)"),
        ("spec.size", "!has(params.limits.platinum) || self < params.limits.platinum.cpu"),
        ("spec.size", "dyn(self) != '0' && (self > 1 ? 'a' : 1) == 1"),
    ] {
        assert_eq!(findings(entry, rule, &[&crd()]), [], "{rule}");
    }
}

#[test]
fn no_expression_makes_a_type_grow_without_bound() {
    let doubled =
        (0..24).fold("size([x]) > 0".to_owned(), |body, _| format!("cel.bind(x, true ? [x] : {{'k': x}}, {body})"));
    assert_eq!(findings("spec.size", &format!("cel.bind(x, 1, {doubled})"), &[&crd()]), []);
}
