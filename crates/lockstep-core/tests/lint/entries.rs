//! Entries that cannot do what they say, and notes on those that are often meant.

use lockstep_core::lint::{self, Check};

use crate::support::{assert_finds, contract, notes};

#[test]
fn an_entry_that_cannot_do_what_it_says_is_found() {
    use Check::{MissingItem, SelfDerived, UnusedDefault};
    for (fields, check, text) in [
        (
            "{name: a, path: spec.tier, value: tin, when: '!has(object.spec.color)'}, {name: b, path: spec.color, value: red}",
            UnusedDefault,
            "taken back, once entry `b` has written spec.color",
        ),
        ("{name: a, path: spec.tier, value: tin}, {name: b, path: spec.tier, value: gold}", UnusedDefault, "entry `a`"),
        (
            "{name: a, path: spec.tier, updatePolicy: Derived, valueExpression: parent.tier.lowerAscii()}",
            SelfDerived,
            "absent",
        ),
        (
            "{name: a, path: spec.tier, updatePolicy: Derived, value: tin, when: \"!('tier' in object.spec)\"}",
            SelfDerived,
            ".when",
        ),
        ("{name: a, path: 'spec.parts[name=main].role', value: leader}", MissingItem, "lacks spec.parts[name=main]"),
    ] {
        assert_finds(&lint::check(&contract(fields), &[], &[]), check, text);
    }
}

#[test]
fn what_is_often_meant_is_a_note() {
    use Check::{CreateOnlyDefault, LateDefault, NeverGained};
    for (fields, check, text) in [
        ("{name: a, path: spec.tier, value: tin, updatePolicy: Immutable}", NeverGained, "required: true"),
        ("{name: a, path: spec.mode, value: fast}", LateDefault, "never fires"),
        (
            "{name: a, path: spec.tier, updatePolicy: Derived, valueExpression: parent.?color}",
            CreateOnlyDefault,
            "defaultOnUpdate",
        ),
        (
            "{name: a, path: 'spec.parts[name=*].role', value: worker, required: true}",
            CreateOnlyDefault,
            "adds an item",
        ),
        ("{name: a, path: spec.tier, value: tin, required: true}", CreateOnlyDefault, "stops setting"),
    ] {
        assert_finds(&notes(&contract(fields)), check, text);
    }
}

#[test]
fn their_sound_twins_have_not_even_a_note() {
    for fields in [
        "{name: a, path: spec.tier, value: tin, when: fields.b == 'blue'}, {name: b, path: spec.color, value: red}",
        "{name: a, path: spec.tier, value: tin, when: params.count > 0}, {name: b, path: spec.tier, value: gold}",
        "{name: a, path: spec.tier, value: tin, when: params.count < 0}, {name: b, path: spec.tier, value: gold}",
        "{name: a, path: spec.tier, value: tin, updatePolicy: Immutable, required: true}",
        "{name: a, path: spec.tier, value: tin, updatePolicy: Immutable, ignoreLint: {NeverGained: none is older}}",
        "{name: a, path: spec.tier, updatePolicy: Derived, valueExpression: parent.?color, defaultOnUpdate: true}",
        "{name: a, path: spec.tier, updatePolicy: Derived, valueExpression: fields.b}, {name: b, path: spec.color, updatePolicy: Immutable}",
        "{name: a, path: spec.limits.n, updatePolicy: Derived, defaultOnUpdate: true,
          valueExpression: \"parent.exists(key, parent[key] == '') ? 'a' : 'b'\"}",
        "{name: a, path: 'spec.parts[name=main].role', required: true}",
    ] {
        assert_eq!(notes(&contract(fields)), [], "{fields}");
    }
}
