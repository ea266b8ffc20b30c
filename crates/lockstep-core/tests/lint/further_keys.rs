//! Variables, `key`, outside inputs, and the expressions beside a rule.

use lockstep_core::lint::{self, Check, Finding};

use crate::support::{assert_finds, crd, named, yaml};

fn findings(entry: &str) -> Vec<Finding> {
    let variables = "[{name: roles, expression: 'object.spec.parts.map(part, part.role)'}, {name: paused, expression: object.spec.paused}]";
    lint::check(
        &named("c", yaml(&format!("{{variables: {variables}, fields: [{{name: a, {entry}}}]}}"))),
        &[&crd()],
        &[],
    )
}

fn created(path: &str, rule: &str) -> String {
    format!("path: '{path}', validations: [{{createOnly: true, rule: \"{rule}\"}}]")
}

#[test]
fn a_mistake_is_found_in_each_of_them() {
    use Check::{LiftableFreeze, TypeError, UnknownField, UnsettledDefaults, WrongType};
    for (entry, check, text) in [
        (created("spec.size", "self in variables.roles"), TypeError, "int is never in list<string>"),
        (created("spec.tags[*]", "key == 'a'"), TypeError, "int never equals string"),
        (created("spec.limits[*]", "key > 1"), TypeError, "string and int"),
        (created("spec.parts[name=*,role=*]", "key.role == 1"), TypeError, "string never equals int"),
        (created("spec.size", "self in request.userInfo.groups"), TypeError, "int is never in list<string>"),
        (created("spec.size", "namespaceObject.metadata.lables.a == ''"), UnknownField, "Namespace has no `lables`"),
        (created("spec.size", "lookup('v1', 'ConfigMap', 'a', self).hasValue()"), TypeError, "expected string"),
        (created("spec.tier", "lookup('v1', 'ConfigMap', 'a', self).value().data.a > 1"), TypeError, "string and int"),
        (created("spec.size", "scaledIntOrPercent(self, '3', true) > 0"), TypeError, "does not take"),
        (
            "path: spec.size, validations: [{rule: self > oldSelf, optionalOldSelf: true}]".to_owned(),
            TypeError,
            "orValue",
        ),
        (
            "path: spec.size, validations: [{rule: self > 1, messageExpression: self}]".to_owned(),
            TypeError,
            "expected string",
        ),
        ("path: spec.size, updatePolicy: Immutable, unless: object.spec.pasued".to_owned(), UnknownField, "`paused`"),
        ("path: spec.size, updatePolicy: Immutable, when: variables.paused".to_owned(), LiftableFreeze, "spec.paused"),
        ("path: spec.size, rewrite: string(self)".to_owned(), WrongType, "the schema wants integer"),
        ("path: spec.tier, rewrite: \"'v' + self\"".to_owned(), UnsettledDefaults, "never settles"),
        ("path: 'spec.parts[name=1].role', value: a, addItem: true".to_owned(), WrongType, "`name` is of type integer"),
    ] {
        assert_finds(&findings(&entry), check, text);
    }
    let misspelt = named("c", yaml("{variables: [{name: v, expression: object.spec.teir}]}"));
    assert_finds(&lint::check(&misspelt, &[&crd()], &[]), UnknownField, "spec.variables[0].expression");
}

#[test]
fn their_usual_uses_are_clean() {
    for entry in [
        "path: spec.size, updatePolicy: Immutable, when: '!variables.paused', unless: variables.paused",
        "path: 'spec.parts[name=main].role', value: a, addItem: true",
        "path: 'spec.parts[name=main]', value: {role: a}, addItem: true",
        "path: spec.tier, value: Gold, rewrite: self.lowerAscii(), validations: [{rule: self == 'gold'}]",
        "path: 'spec.parts[name=*].role', value: a, validations: [{rule: key.startsWith('x')}]",
        "path: spec.tier, value: a, validations: [{rule: \"self in request.userInfo.extra['tiers']\", createOnly: true}]",
    ] {
        assert_eq!(findings(entry), [], "{entry}");
    }
}
