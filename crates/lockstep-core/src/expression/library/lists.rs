//! Kubernetes' functions on lists and sets.

use std::cmp::Ordering;
use std::collections::HashMap;

use cel::common::types::{CelInt, CelList, CelMap, CelMapKey, CelOptional, LIST_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env, ExecutionError};

use super::meters::{read_for_each, sorted_entries};
use super::{Answer, Args, arg, cast, flag, function, list, method, unexpected};
use crate::expression::budget::charge_for;

pub(super) fn register(env: &mut Env) -> Result<(), DeclarationError> {
    method(env, LIST_TYPE, "sum", 0, |args| sum(&args))?;
    method(env, LIST_TYPE, "min", 0, |args| extreme(&args, "min", Ordering::Less))?;
    method(env, LIST_TYPE, "max", 0, |args| extreme(&args, "max", Ordering::Greater))?;
    method(env, LIST_TYPE, "isSorted", 0, |args| is_sorted(&args))?;
    method(env, LIST_TYPE, "first", 0, |args| Ok(optional(items(&args, 0)?.next())))?;
    method(env, LIST_TYPE, "last", 0, |args| Ok(optional(items(&args, 0)?.next_back())))?;
    method(env, LIST_TYPE, "indexOf", 1, |args| Ok(index(items(&args, 0)?.position(|item| args[1].equals(item)))))?;
    method(env, LIST_TYPE, "lastIndexOf", 1, |args| {
        Ok(index(items(&args, 0)?.rposition(|item| args[1].equals(item))))
    })?;
    function(env, "sets.contains", 2, |args| Ok(flag(found_in(&args, 1, 0)?.iter().all(|found| *found))))?;
    function(env, "sets.intersects", 2, |args| Ok(flag(found_in(&args, 1, 0)?.contains(&true))))?;
    function(env, "sets.equivalent", 2, |args| {
        Ok(flag(!found_in(&args, 1, 0)?.contains(&false) && !found_in(&args, 0, 1)?.contains(&false)))
    })?;
    function(env, "optional.unwrap", 1, |args| unwrap(&args))?;
    method(env, LIST_TYPE, "unwrapOpt", 0, |args| unwrap(&args))?;
    function(env, "@pairs", 1, |args| pairs(args[0].as_ref()))?;
    function(env, "@fromPairs", 1, |args| from_pairs(&args))
}

fn items<'a, 'v>(
    args: &'a Args<'_, 'v>,
    position: usize,
) -> Result<impl DoubleEndedIterator<Item = &'a (dyn Val + 'v)> + ExactSizeIterator, ExecutionError> {
    Ok(arg::<CelList>(args, position)?.inner().iter().map(Box::as_ref))
}

fn optional<'b, 'v>(item: Option<&(dyn Val + 'v)>) -> CowVal<'b, 'v> {
    CowVal::owned(CelOptional::from(item.map(Val::clone_as_boxed)))
}

fn unwrap<'b, 'v>(args: &Args<'_, 'v>) -> Answer<'b, 'v> {
    let optionals = items(args, 0)?.map(cast::<CelOptional>).collect::<Result<Vec<_>, _>>()?;
    Ok(list(optionals.into_iter().filter_map(CelOptional::option).map(Val::clone_as_boxed)))
}

fn index<'b, 'v>(found: Option<usize>) -> CowVal<'b, 'v> {
    CowVal::owned(CelInt::from(found.and_then(|index| i64::try_from(index).ok()).unwrap_or(-1)))
}

fn compare(left: &dyn Val, right: &dyn Val) -> Result<Ordering, ExecutionError> {
    left.as_comparer().ok_or_else(|| unexpected(left, "a value that has an order"))?.compare(right)
}

fn sum<'b, 'v>(args: &Args<'_, 'v>) -> Answer<'b, 'v> {
    let mut items = items(args, 0)?;
    let mut total = items.next().map_or_else(|| Box::new(CelInt::from(0)) as Box<dyn Val>, Val::clone_as_boxed);
    for item in items {
        charge_for(total.as_ref(), 1)?;
        let next = total.as_adder().ok_or_else(|| unexpected(item, "a number"))?.add(item)?.into_owned();
        total = next;
    }
    Ok(CowVal::Owned(total))
}

fn extreme<'b, 'v>(args: &Args<'_, 'v>, name: &str, better: Ordering) -> Answer<'b, 'v> {
    let mut items = items(args, 0)?;
    let first = items.next().ok_or_else(|| ExecutionError::function_error(name, "the list is empty"))?;
    let best =
        items.try_fold(first, |best, item| compare(item, best).map(|is| if is == better { item } else { best }))?;
    Ok(CowVal::Owned(best.clone_as_boxed()))
}

fn is_sorted<'b, 'v>(args: &Args<'_, 'v>) -> Answer<'b, 'v> {
    for (item, next) in items(args, 0)?.zip(items(args, 0)?.skip(1)) {
        if compare(item, next)?.is_gt() {
            return Ok(flag(false));
        }
    }
    Ok(flag(true))
}

/// For each item of one argument, whether the other argument has it.
fn found_in(args: &Args<'_, '_>, needles: usize, haystack: usize) -> Result<Vec<bool>, ExecutionError> {
    read_for_each(args[haystack].as_ref(), args[needles].as_ref())?;
    let haystack: Vec<_> = items(args, haystack)?.collect();
    Ok(items(args, needles)?.map(|needle| haystack.iter().any(|item| needle.equals(*item))).collect())
}

/// `[index, item]` for each item of a list, or `[key, value]` for each entry of a map.
fn pairs<'b, 'v>(holder: &(dyn Val + 'v)) -> Answer<'b, 'v> {
    let pair = |key: Box<dyn Val + 'v>, value: &(dyn Val + 'v)| list([key, value.clone_as_boxed()]).into_owned();
    if let Some(map) = holder.downcast_ref::<CelMap>() {
        return Ok(list(sorted_entries(map).into_iter().map(|(key, value)| pair(key.inner().clone_as_boxed(), value))));
    }
    let items = holder.downcast_ref::<CelList>().ok_or_else(|| unexpected(holder, "a list or a map"))?;
    Ok(list((0..).zip(items.inner()).map(|(index, item)| pair(Box::new(CelInt::from(index)), item.as_ref()))))
}

fn from_pairs<'b, 'v>(args: &Args<'_, 'v>) -> Answer<'b, 'v> {
    let mut map = HashMap::new();
    for pair in items(args, 0)? {
        if let [key, value] = cast::<CelList>(pair)?.inner() {
            map.insert(CelMapKey::try_from(key.clone())?, value.clone());
        }
    }
    Ok(CowVal::owned(CelMap::from(map)))
}
