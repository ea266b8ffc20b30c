//! Two contracts on one kind.

use lockstep_core::lint::{self, Check};
use serde_json::json;

use crate::support::{assert_finds, named, yaml};

#[test]
fn two_contracts_fight_only_where_they_meet_and_disagree() {
    let pair = |a: &str, b: &str, apart: bool| {
        let spec = |field: &str, team| {
            let selector = apart.then(|| json!({"matchLabels": {"team": team}}));
            json!({"fields": [yaml(&format!("{{name: f, {field}}}"))], "objectSelector": selector})
        };
        lint::check_overlap(&named("a", spec(a, "x")), &named("b", spec(b, "y")))
    };
    let derived = "path: spec.tier, updatePolicy: Derived, valueExpression: object.spec.color";
    for (a, b, text) in [
        ("path: spec.tier, value: x", "path: spec.tier, value: z", "another value"),
        ("path: spec.n, value: 1, when: object.a > 2", "path: spec.n, value: 2, when: object.a < 5", "another value"),
        ("path: spec.n, valueExpression: object.a * 2", "path: spec.n, valueExpression: object.a * 3", "another value"),
        (
            "path: spec.n, validations: [{rule: self > 1}]",
            "path: spec.n, updatePolicy: Immutable, validations: [{rule: self > 0}]",
            "be repaired",
        ),
        (derived, "path: spec, updatePolicy: Immutable", "stuck between"),
        ("path: spec.tier, value: x", "path: spec.tier, validations: [{rule: self != 'x'}]", "of contract b"),
        ("path: spec.tier, normalize: Lowercase", "path: spec.tier, normalize: Quantity", "differently"),
        ("path: spec.tier, validations: [{rule: self != 'x'}]", "path: spec, updatePolicy: Immutable", "be repaired"),
        ("path: spec.tier, updatePolicy: Immutable", "path: spec.tier, required: true", "would refuse"),
        (
            "path: spec.tier, value: x, when: object.a || object.b",
            "path: spec.tier, value: z, when: '!object.a || object.b'",
            "another value",
        ),
    ] {
        assert_finds(&pair(a, b, false), Check::Conflict, text);
        assert_eq!(pair(a, b, true), []);
    }
    for (a, b) in [
        ("path: spec.tier, value: x", "path: spec.tier, value: x"),
        ("path: spec.tier, value: x", "path: 'spec[\"tier\"]', valueExpression: \"'x'\""),
        ("path: spec.tier, value: x, when: object.a == 'b'", "path: spec.tier, value: z, when: object.a == 'c'"),
        ("path: spec.tier, value: x, when: object.a", "path: spec.tier, value: z, when: '!object.a'"),
        (
            "path: spec.tier, valueExpression: object.spec.a.trim()",
            "path: spec.tier, valueExpression: \"(parent['a']) .trim( )\"",
        ),
        ("path: spec.n, valueExpression: object.a * 2", "path: spec.n, valueExpression: object.a + object.a"),
        ("path: spec.n, value: 1, when: object.a > 3", "path: spec.n, value: 2, when: 3 >= object.a"),
        ("path: spec.n, value: 1, when: object.a > 5", "path: spec.n, value: 2, when: object.a < 2"),
        (
            "path: spec.n, value: 1, when: \"object.a in ['b', 'c']\"",
            "path: spec.n, value: 2, when: object.a == 'd' && object.e",
        ),
        (
            "path: spec.n, value: 1, when: object.a.matches('^b+$')",
            "path: spec.n, value: 2, when: \"!object.a.matches('^b+$')\"",
        ),
        (
            "path: spec.n, validations: [{rule: self>0}]",
            "path: spec.n, updatePolicy: Immutable, validations: [{rule: self >= 1}]",
        ),
        (
            "path: spec.n, validations: [{rule: size(self)<9}]",
            "path: spec.n, updatePolicy: Immutable, validations: [{rule: 9 > self.size()}]",
        ),
        ("path: spec.tier, updatePolicy: SetOnce", "path: spec.tier, required: true"),
        ("path: spec.tier, updatePolicy: Immutable, required: true", "path: spec.tier, required: true"),
        ("path: spec.tier, value: x", "path: spec.color, value: z"),
        ("path: spec.tier, value: x", "path: spec, updatePolicy: Immutable"),
        (derived, "path: spec, updatePolicy: Immutable, except: [tier]"),
    ] {
        assert_eq!(pair(a, b, false), [], "{a} with {b}");
    }
}
