//! Matches a call's arguments with the signatures that the evaluator itself dispatches on.

use serde_json::Value;

use super::model::{Alternative, Type};
use super::world::World;
use crate::base::fault::nearest;
use crate::base::text::show;
use crate::expression::{Call, Declared, Literal, Signature, Term, TypeTag};

type Bindings<'a> = Vec<(char, Type<'a>)>;

impl<'a> World<'a> {
    /// The result of each overload that can take the arguments; `None` if none can.
    pub(super) fn result(self, call: &Call, arguments: &[Type<'a>]) -> Option<Type<'a>> {
        let result = |signature: &Signature| {
            let mut bindings = Bindings::new();
            let fits = signature
                .parameters
                .iter()
                .zip(arguments)
                .all(|(declared, own)| self.fits(declared, own, &mut bindings));
            // A variable stands for values that are compared, except that any two lists can be joined.
            let agrees = |(name, own): &(char, Type<'a>)| {
                bindings.iter().all(|other| other.0 != *name || own.can_equal(&other.1))
            };
            (fits && (call.name == "_+_" || bindings.iter().all(agrees)))
                .then(|| substituted(&signature.result, &bindings))
        };
        call.overloads.iter().filter_map(result).reduce(Type::or)
    }

    fn fits(self, declared: &Declared, own: &Type<'a>, bindings: &mut Bindings<'a>) -> bool {
        let (tag, declared_parts) = match declared {
            Declared::Any => return true,
            Declared::Variable(name) => {
                bindings.push((*name, own.clone()));
                return true;
            }
            Declared::Of(tag, parts) => (*tag, parts),
        };
        let matching = own.alternatives().iter().filter(|alternative| alternative.tag() == Some(tag));
        let (keys, values): (Vec<_>, Vec<_>) = matching.filter_map(|holder| self.entries(holder)).unzip();
        let parts = match tag {
            _ if own.is_open() => vec![Type::unknown(); declared_parts.len()],
            TypeTag::Optional => own.content().into_iter().collect(),
            TypeTag::List => vec![values.into_iter().collect()],
            _ => vec![keys.into_iter().collect(), values.into_iter().collect()],
        };
        own.may_be(tag) && declared_parts.iter().zip(&parts).all(|(declared, part)| self.fits(declared, part, bindings))
    }
}

fn substituted<'a>(declared: &Declared, bindings: &Bindings<'a>) -> Type<'a> {
    match declared {
        Declared::Any => Type::unknown(),
        Declared::Variable(name) => {
            bindings.iter().filter(|bound| bound.0 == *name).map(|bound| bound.1.clone()).collect()
        }
        Declared::Of(tag, parts) => {
            let last = || parts.last().map_or_else(Type::unknown, |part| substituted(part, bindings));
            match tag {
                TypeTag::List => Alternative::List(last()).into(),
                TypeTag::Map => Alternative::Map(last()).into(),
                TypeTag::Optional => last().optional(),
                _ => Alternative::Scalar(*tag).into(),
            }
        }
    }
}

/// What to say of a call that no overload takes, and the fix.
pub(super) fn refusal(call: &Call, arguments: &[Type<'_>]) -> (String, String) {
    let operator = call.name.trim_matches(['_', '@']);
    let is_operator = !call.name.starts_with(char::is_alphabetic);
    let listed = |types: &[Type<'_>]| types.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let message = match (operator, arguments) {
        ("==", [left, right]) => format!("{left} never equals {right}, so `==` is always false"),
        ("!=", [left, right]) => format!("{left} never equals {right}, so `!=` is always true"),
        ("in", [item, holder]) => format!("{item} is never in {holder}"),
        (_, [left, right]) if is_operator => format!("`{operator}` does not take {left} and {right}"),
        (_, [target, rest @ ..]) if call.overloads[0].is_method => {
            format!("{target} has no method {operator}({})", listed(rest))
        }
        _ => format!("`{operator}` does not take {}", listed(arguments)),
    };
    (message, conversion(arguments).to_owned())
}

/// What to say of a call that orders amounts by their spelling, and the fix.
pub(super) fn ordered_as_text(call: &Call, arguments: &[Type<'_>]) -> Option<(String, String)> {
    let operator = Some(call.name.trim_matches('_')).filter(|name| ["<", "<=", ">", ">="].contains(name))?;
    let reader = arguments.iter().find_map(|argument| match argument.alternatives() {
        [Alternative::Amount(reader)] => Some(*reader),
        _ => None,
    })?;
    let message = format!("`{operator}` compares this {reader} as text, in which 9 comes after 10");
    let compared = if reader == "quantity" {
        format!(".compareTo(quantity(b)) {operator} 0")
    } else {
        format!(" {operator} {reader}(b)")
    };
    Some((message, format!("write `{reader}(a){compared}`")))
}

/// What to say of a call that compares a value with a literal that its enum lacks, and the fix.
pub(super) fn compared_outside_enum(call: &Call, arguments: &[Type<'_>]) -> Option<(String, String)> {
    let ([left, right], [left_type, right_type]) = (&call.arguments[..], arguments) else { return None };
    let (own, literals) = match (call.name.trim_matches(['_', '@']), &left.term, &right.term) {
        ("in", _, Term::Literal(Literal::Json(Value::Array(items)))) => (left_type, &items[..]),
        ("==" | "!=", _, Term::Literal(Literal::Json(value))) => (left_type, std::slice::from_ref(value)),
        ("==" | "!=", Term::Literal(Literal::Json(value)), _) => (right_type, std::slice::from_ref(value)),
        _ => return None,
    };
    literals.iter().find_map(|literal| outside_enum(own, literal.as_str()?))
}

/// Ruling out the empty string is a habit, and no misspelling.
pub(super) fn outside_enum(own: &Type<'_>, text: &str) -> Option<(String, String)> {
    let choices = own.choices().filter(|choices| !text.is_empty() && !choices.contains(&text))?;
    let (written, listed) = (show(Some(&text.into())), show(Some(&choices.clone().into())));
    let fix = nearest(text, choices).map(|near| format!("did you mean `{near}`?"));
    let message = format!("the value is never {written}: it is one of {listed}");
    Some((message, fix.unwrap_or_else(|| "compare it with one of those".to_owned())))
}

/// How to give values the types that are wanted.
pub(super) fn conversion(types: &[Type<'_>]) -> &'static str {
    let has = |tag| types.iter().any(|own| !own.is_open() && own.may_be(tag));
    if has(TypeTag::Optional) {
        "unwrap the optional with `.orValue(...)`"
    } else if has(TypeTag::String) && (has(TypeTag::Int) || has(TypeTag::Double)) {
        "add or drop the quotes, or convert with int(), quantity() or string()"
    } else if has(TypeTag::Int) && has(TypeTag::Double) {
        "convert with int() or double()"
    } else {
        "use a value of the right type"
    }
}
