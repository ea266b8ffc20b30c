//! A count that may be a percentage, as `maxSurge` is.

use crate::expression::call::{Answer, Invocation};
use crate::expression::signature::Declaration;
use crate::expression::value::Val;

pub(super) const FUNCTIONS: &[Declaration] = &[("scaledIntOrPercent(int|string, int, bool) -> int", scaled)];

fn scaled<'a>(call: &Invocation<'_, 'a>) -> Answer<'a> {
    let [Val::String(text), Val::Int(total), Val::Bool(rounds_up)] = call.arguments else {
        return call.int(0).map(Val::Int);
    };
    let percent: i64 =
        text.strip_suffix('%').and_then(|digits| digits.parse().ok()).ok_or_else(|| call.unparsed(text))?;
    let hundredths = i128::from(percent) * i128::from(*total) + if *rounds_up { 99 } else { 0 };
    i64::try_from(hundredths.div_euclid(100)).map(Val::Int).map_err(|_| call.error("integer overflow"))
}
