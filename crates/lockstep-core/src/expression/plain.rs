//! Answers the commonest expressions straight from the JSON: logic over flags, short strings and presence.
//!
//! It has no errors of its own. Whatever is not the ordinary case, it leaves to the interpreter.

use std::mem::discriminant;

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators};
use cel::common::types::CelBool;
use serde_json::Value;

use super::budget::BYTES_PER_STEP;
use super::convert::EXPORT;
use super::library::meters::READ;
use super::{Input, Question, Slot, ast};

#[derive(Debug)]
pub(super) enum Plain {
    Constant(Value),
    Input(Input),
    OrValue(Input, Value),
    /// `a ? b : c`, which also spells `&&`, `||` and `!`.
    Choice(Box<[Plain; 3]>),
    /// An operand that must be true or false.
    Flag(Box<Plain>),
    Equal(Box<[Plain; 2]>),
}

impl Plain {
    /// The plain form of a rewritten expression, if it has one.
    pub fn of(expr: &IdedExpr, slots: &[Slot]) -> Option<Self> {
        let Expr::Call(call) = &expr.expr else { return Self::leaf(expr, slots) };
        let of = |operand| Self::of(operand, slots);
        let flag = |operand| Some(Self::Flag(of(operand)?.into()));
        let constant = |flag| Self::Constant(Value::Bool(flag));
        let choice = |parts| Self::Choice(Box::new(parts));
        let not = |operand| choice([operand, constant(false), constant(true)]);
        Some(match (call.func_name.as_str(), call.target.as_deref(), call.args.as_slice()) {
            (EXPORT | READ, None, [operand]) => of(operand)?,
            (operators::LOGICAL_NOT, None, [operand]) => not(of(operand)?),
            (operators::LOGICAL_AND, None, [left, right]) => choice([of(left)?, flag(right)?, constant(false)]),
            (operators::LOGICAL_OR, None, [left, right]) => choice([of(left)?, constant(true), flag(right)?]),
            (operators::CONDITIONAL, None, [test, then, otherwise]) => choice([of(test)?, of(then)?, of(otherwise)?]),
            (operators::EQUALS, None, [left, right]) => Self::Equal([of(left)?, of(right)?].into()),
            (operators::NOT_EQUALS, None, [left, right]) => not(Self::Equal([of(left)?, of(right)?].into())),
            ("orValue", Some(optional), [otherwise]) => match (of(optional)?, of(otherwise)?) {
                (Self::Input(input), Self::Constant(value)) if is_optional(&input) => Self::OrValue(input, value),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn leaf(expr: &IdedExpr, slots: &[Slot]) -> Option<Self> {
        Some(match &expr.expr {
            Expr::Literal(LiteralValue::Null) => Self::Constant(Value::Null),
            Expr::Literal(LiteralValue::Boolean(flag)) => Self::Constant((*flag.inner()).into()),
            Expr::Literal(LiteralValue::String(text)) => Self::Constant(text.inner().into()),
            Expr::Ident(name) => match slots.get(ast::slot_index(name)?)? {
                Slot::Input(input) => Self::Input(input.clone()),
                Slot::Constant(value) => {
                    Self::Constant((*value.as_ref().ok()?.downcast_ref::<CelBool>()?.inner()).into())
                }
            },
            _ => return None,
        })
    }

    /// The result, if it and every operand on the way is null, a flag or a string too short to cost steps.
    pub fn answer<'a>(&'a self, root: &impl Fn(&Input) -> Option<&'a Value>) -> Option<&'a Value> {
        let flag = |flag| if flag { &Value::Bool(true) } else { &Value::Bool(false) };
        let value = match self {
            Self::Constant(value) => value,
            Self::Input(input) => match (&input.question, input.follow(root(input)).ok()?) {
                (Question::Presence, found) => flag(found.is_some()),
                (Question::Holds(key), found) => flag(found?.as_object()?.get(&**key).is_some_and(|v| !v.is_null())),
                (Question::Value, found) => (!is_optional(input)).then_some(found.unwrap_or(&Value::Null))?,
            },
            Self::OrValue(input, otherwise) => input.follow(root(input)).ok()?.unwrap_or(otherwise),
            Self::Choice(parts) => parts[if parts[0].answer(root)?.as_bool()? { 1 } else { 2 }].answer(root)?,
            Self::Flag(operand) => flag(operand.answer(root)?.as_bool()?),
            Self::Equal(sides) => {
                let (left, right) = (sides[0].answer(root)?, sides[1].answer(root)?);
                (discriminant(left) == discriminant(right)).then(|| flag(left == right))?
            }
        };
        let is_short = |text: &str| text.len() < BYTES_PER_STEP;
        (value.is_null() || value.is_boolean() || value.as_str().is_some_and(is_short)).then_some(value)
    }
}

fn is_optional(input: &Input) -> bool {
    input.question == Question::Value && input.required.is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use crate::expression::{Budget, Expression, Locals, Names};

    fn compile(source: &str) -> Expression {
        let params = json!({"on": true, "off": false, "word": "x"});
        Expression::compile(source, &Names { params: &params, fields: &[], has_parent: true, has_self: true }).unwrap()
    }

    fn source() -> impl Strategy<Value = String> {
        let leaves = "true false null 'x' params.on params.off params.?on params.word self object.a object.b object.?a \
                      object.a.k has(object.a) has(object.a.k) object.?a.?k.hasValue() ('k'in(object.a)) ('k'in(parent)) \
                      object.?a.orValue(false) object.a.?k.orValue('x') object.?b.orValue(null) object.b.orValue(true)";
        select(leaves.split_whitespace().map(str::to_owned).collect::<Vec<_>>()).prop_recursive(3, 8, 3, |inner| {
            prop_oneof![
                1 => inner.clone().prop_map(|operand| format!("!({operand})")),
                3 => (inner.clone(), select(&["&&", "||", "==", "!="][..]), inner.clone())
                    .prop_map(|(left, operator, right)| format!("({left} {operator} {right})")),
                1 => [inner.clone(), inner.clone(), inner].prop_map(|[a, b, c]| format!("({a} ? {b} : {c})")),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_plain_form_answers_as_the_interpreter_does(source in source()) {
            let (fast, slow) = (compile(&source), Expression { plain: None, ..compile(&source) });
            let values = json!([null, true, false, "x", "y", 1, ["k"], {}, {"k": true}, {"k": "x"}, {"k": null}]);
            let values = values.as_array().unwrap();
            for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
                let (object, locals) = (json!({"a": a, "b": b}), Locals { parent: Some(a), value: Some(b), old_value: None });
                let run = |expression: &Expression| expression.on(&object).compute(locals, &Budget::default());
                prop_assert_eq!(run(&fast), run(&slow), "on {}", object);
            }
        }
    }

    #[test]
    fn a_typical_condition_needs_no_interpreter() {
        let expression = compile("params.on && object.?a.orValue(false) == true && !has(object.b) ? 'x' : null");
        let object = json!({"a": true});
        assert_eq!(expression.plain.unwrap().answer(&|_| Some(&object)), Some(&json!("x")));
    }
}
