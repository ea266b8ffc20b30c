//! `quantity()` and its methods, and a `duration()` that agrees with `normalize: Duration`.

use std::any::Any;
use std::cmp::Ordering;

use cel::common::traits::Comparer;
use cel::common::types::{CelDouble, CelDuration, CelInt, CelString, Type};
use cel::common::value::{CowVal, StaticVal, Val};
use cel::{DeclarationError, Env, ExecutionError};

use super::{Answer, Args, arg, cast, flag, function, method};
use crate::json::duration;
use crate::json::quantity::Quantity;

const QUANTITY: Type = Type::new_unspecified_type("kubernetes.Quantity");

impl Val for Quantity {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static TYPE: Type = QUANTITY;
        &TYPE
    }

    fn as_comparer(&self) -> Option<&dyn Comparer> {
        Some(self)
    }

    fn equals(&self, other: &dyn Val) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

impl StaticVal for Quantity {}

impl Comparer for Quantity {
    fn compare(&self, other: &dyn Val) -> Result<Ordering, ExecutionError> {
        Ok(self.cmp(cast(other)?))
    }
}

pub(super) fn register(env: &mut Env) -> Result<(), DeclarationError> {
    function(env, "@duration", 1, to_duration)?;
    function(env, "quantity", 1, |args| Ok(CowVal::owned(to_quantity(args[0].as_ref())?)))?;
    function(env, "isQuantity", 1, |args| Ok(flag(to_quantity(args[0].as_ref()).is_ok())))?;
    function(env, "sign", 1, |args| Ok(int(this(&args)?.sign())))?;
    method(env, QUANTITY, "sign", 0, |args| Ok(int(this(&args)?.sign())))?;
    method(env, QUANTITY, "isInteger", 0, |args| Ok(flag(this(&args)?.as_integer().is_some())))?;
    method(env, QUANTITY, "asInteger", 0, |args| {
        let inexact = || ExecutionError::function_error("asInteger", "the quantity is not a 64-bit integer");
        this(&args)?.as_integer().map(int).ok_or_else(inexact)
    })?;
    method(env, QUANTITY, "asApproximateFloat", 0, |args| Ok(CowVal::owned(CelDouble::from(this(&args)?.as_float()))))?;
    method(env, QUANTITY, "add", 1, |args| Ok(CowVal::owned(this(&args)?.plus(&that(&args)?))))?;
    method(env, QUANTITY, "sub", 1, |args| Ok(CowVal::owned(this(&args)?.plus(&that(&args)?.negated()))))?;
    method(env, QUANTITY, "isLessThan", 1, |args| Ok(flag(*this(&args)? < that(&args)?)))?;
    method(env, QUANTITY, "isGreaterThan", 1, |args| Ok(flag(*this(&args)? > that(&args)?)))?;
    method(env, QUANTITY, "compareTo", 1, |args| Ok(int(this(&args)?.cmp(&that(&args)?) as i64)))
}

fn this<'a>(args: &'a Args<'_, '_>) -> Result<&'a Quantity, ExecutionError> {
    arg(args, 0)
}

fn that(args: &Args<'_, '_>) -> Result<Quantity, ExecutionError> {
    to_quantity(args[1].as_ref())
}

fn int<'b, 'v>(value: i64) -> CowVal<'b, 'v> {
    CowVal::owned(CelInt::from(value))
}

/// Numbers are taken too, since a quantity in an object may be either a number or a string.
fn to_quantity(value: &dyn Val) -> Result<Quantity, ExecutionError> {
    if let Some(quantity) = value.downcast_ref::<Quantity>() {
        return Ok(quantity.clone());
    }
    let number = (value.downcast_ref::<CelInt>().map(|int| int.inner().to_string()))
        .or_else(|| value.downcast_ref::<CelDouble>().map(|double| double.inner().to_string()));
    let text = match &number {
        Some(number) => number,
        None => cast::<CelString>(value)?.inner(),
    };
    Quantity::parse(text).ok_or_else(|| ExecutionError::function_error("quantity", format!("{text:?} does not parse")))
}

/// The library's own goes through floats, and ignores whatever follows a duration.
fn to_duration<'b, 'v>(mut args: Args<'b, 'v>) -> Answer<'b, 'v> {
    if args[0].downcast_ref::<CelDuration>().is_some() {
        return Ok(args.swap_remove(0));
    }
    let text = arg::<CelString>(&args, 0)?.inner();
    let unparsed = || ExecutionError::function_error("duration", format!("{text:?} does not parse"));
    Ok(CowVal::owned(CelDuration::from(chrono::Duration::nanoseconds(duration::parse(text).ok_or_else(unparsed)?))))
}
