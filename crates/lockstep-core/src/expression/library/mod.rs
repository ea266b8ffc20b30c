//! The functions that expressions may call: the library's, and those that Kubernetes adds.

mod lists;
pub(super) mod meters;
mod quantities;
mod strings;

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use cel::common::functions::Function;
use cel::common::types::{CelBool, DYN_TYPE, Type};
use cel::common::value::{CowVal, FromVal, Val};
use cel::{DeclarationError, Env, ExecutionError, extensions};
pub(super) use strings::Pattern;

use super::convert::{EXPORT, export};
use crate::base::fault::suggestion;

type Args<'b, 'v> = Vec<CowVal<'b, 'v>>;
type Answer<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

/// Building it costs several times as much as a review, so it is shared.
#[expect(clippy::expect_used, reason = "the declarations are fixed, and every test of an expression makes them")]
pub(super) static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(build().expect("functions are declared once")));

fn build() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    let published = [extensions::strings, extensions::lists, extensions::math];
    let own = [super::macros::register, meters::register, lists::register, quantities::register, strings::register];
    published.into_iter().chain(own).try_for_each(|extension| extension(&mut env))?;
    function(&mut env, EXPORT, 1, export)?;
    Ok(env)
}

/// Functions, by their number of arguments.
const FUNCTIONS: [(RangeInclusive<usize>, &str); 3] = [
    (0..=0, "optional.none"),
    (
        1..=1,
        "bool bytes double duration dyn int isQuantity quantity sign size string timestamp type uint lists.range \
         optional.of optional.ofNonZeroValue optional.unwrap strings.quote \
         math.abs math.bitNot math.ceil math.floor math.isFinite \
         math.isInf math.isNaN math.round math.sign math.sqrt math.trunc",
    ),
    (
        2..=2,
        "matches sets.contains sets.equivalent sets.intersects math.bitAnd math.bitOr math.bitShiftLeft \
         math.bitShiftRight math.bitXor",
    ),
];

/// Methods, by their number of arguments.
const METHODS: [(RangeInclusive<usize>, &str); 6] = [
    (
        0..=0,
        "asApproximateFloat asInteger distinct first hasValue isInteger isSorted last lowerAscii max min reverse sign \
         size sort sum trim unwrapOpt upperAscii value",
    ),
    (
        0..=1,
        "flatten join getDate getDayOfMonth getDayOfWeek getDayOfYear getFullYear getHours getMilliseconds getMinutes \
         getMonth getSeconds",
    ),
    (
        1..=1,
        "add charAt compareTo contains endsWith find format isGreaterThan isLessThan matches or orValue startsWith sub",
    ),
    (1..=2, "findAll indexOf lastIndexOf split substring"),
    (2..=2, "slice"),
    (2..=3, "replace"),
];

const MACROS: &str = "all exists exists_one existsOne filter map sortBy optMap optFlatMap transformList transformMap \
                      has cel.bind math.greatest math.least";

pub(super) fn is_namespace(name: &str) -> bool {
    matches!(name, "cel" | "lists" | "math" | "optional" | "sets" | "strings")
}

/// Whether a function of ours, named with a leading `@`, takes the place of the library's.
pub(super) fn is_replaced(name: &str) -> bool {
    matches!(name, "duration" | "matches" | "find" | "findAll" | "replace" | "join")
}

/// Says what is wrong with a call, as far as that is known without types.
pub(super) fn check_call(name: &str, is_method: bool, arguments: usize) -> Result<(), String> {
    let is_generated = name.contains('@') || name.ends_with(['_', ']']) && !name.starts_with(char::is_alphabetic);
    let (own, other) = if is_method { (&METHODS[..], &FUNCTIONS[..]) } else { (&FUNCTIONS[..], &METHODS[..]) };
    let lists = |names: &str| names.split(' ').any(|known| known == name);
    let arity =
        |table: &[(RangeInclusive<usize>, &str)]| table.iter().find(|row| lists(row.1)).map(|row| row.0.clone());
    match arity(own) {
        _ if is_generated => Ok(()),
        Some(arity) if arity.contains(&arguments) => Ok(()),
        Some(arity) if arity.start() == arity.end() => {
            Err(format!("`{name}` takes {} argument(s), not {arguments}", arity.start()))
        }
        Some(arity) => Err(format!("`{name}` takes {} or {} arguments, not {arguments}", arity.start(), arity.end())),
        None if lists(MACROS) => Err(format!("`{name}` has the wrong arguments; write it as in `list.all(x, x > 0)`")),
        None if arity(other).is_some() && is_method => Err(format!("unknown method `{name}`; write {name}(x)")),
        None if arity(other).is_some() => Err(format!("unknown function `{name}`; it is a method, as in x.{name}()")),
        None => {
            let known = own.iter().map(|row| row.1).chain([MACROS]).flat_map(|names| names.split(' '));
            Err(format!("unknown function `{name}`{}", suggestion(name, known)))
        }
    }
}

/// Declares a function that checks the types of its arguments itself.
fn function(env: &mut Env, name: &str, arguments: usize, body: Function) -> Result<(), DeclarationError> {
    env.add_overload(name, &format!("lockstep.{name}.{arguments}"), dynamic(arguments), body)
}

fn method(env: &mut Env, on: Type, name: &str, arguments: usize, body: Function) -> Result<(), DeclarationError> {
    env.add_member_overload(name, &format!("lockstep.{}.{name}", on.name()), on, dynamic(arguments), body)
}

fn dynamic(count: usize) -> Vec<Type> {
    (0..count).map(|_| DYN_TYPE).collect()
}

/// The argument at this position, the target counted.
fn arg<'a, 'v, T: FromVal<'a, 'v> + Val>(args: &'a Args<'_, 'v>, position: usize) -> Result<&'a T, ExecutionError> {
    cast(args.get(position).ok_or(ExecutionError::MissingArgumentOrTarget)?.as_ref())
}

fn cast<'a, 'v, T: FromVal<'a, 'v> + Val>(value: &'a (dyn Val + 'v)) -> Result<&'a T, ExecutionError> {
    value.downcast_ref().ok_or_else(|| unexpected(value, T::cel_type().name()))
}

fn unexpected(value: &dyn Val, want: &str) -> ExecutionError {
    ExecutionError::UnexpectedType { got: value.get_type().name().to_owned(), want: want.to_owned() }
}

fn flag<'b, 'v>(flag: bool) -> CowVal<'b, 'v> {
    CowVal::Borrowed(if flag { &CelBool::TRUE } else { &CelBool::FALSE })
}

fn list<'b, 'v>(items: impl IntoIterator<Item = Box<dyn Val + 'v>>) -> CowVal<'b, 'v> {
    CowVal::owned(cel::common::types::CelList::from(items.into_iter().collect::<Vec<_>>()))
}

#[cfg(test)]
pub(super) fn declared() -> impl Iterator<Item = (&'static str, bool, usize)> {
    let rows = FUNCTIONS.map(|row| (row, false)).into_iter().chain(METHODS.map(|row| (row, true)));
    rows.flat_map(|((arity, names), is_method)| names.split(' ').map(move |name| (name, is_method, *arity.start())))
}
