//! Functions that hand back their argument, and charge for what is about to be done with it.

use cel::common::types::{CelInt, CelList, CelMap, CelMapKey, CelString};
use cel::common::value::Val;
use cel::{DeclarationError, Env, ExecutionError};

use super::{Answer, Args, arg, function, list, unexpected};
use crate::expression::budget::{READS_PER_STEP, charge, charge_for};

/// The whole value is looked at.
pub const READ: &str = "@read";
/// The whole value is copied.
pub const COPY: &str = "@copy";
/// Text is scanned; anything else knows its size.
pub const TEXT: &str = "@text";
/// A list is scanned; a map is not.
pub const SEARCH: &str = "@search";
/// Each item is compared with each other.
pub const PAIRWISE: &str = "@pairwise";
/// A loop runs over the value, at so many steps an item.
pub const RANGE: &str = "@range";

pub(super) fn register(env: &mut Env) -> Result<(), DeclarationError> {
    function(env, READ, 1, |args| metered(args, read))?;
    function(env, COPY, 1, |args| metered(args, |value| charge_for(value, 1)))?;
    function(env, TEXT, 1, |args| {
        metered(args, |value| value.downcast_ref::<CelString>().map_or(Ok(()), |_| read(value)))
    })?;
    function(env, SEARCH, 1, |args| {
        metered(args, |value| value.downcast_ref::<CelList>().map_or(Ok(()), |_| read(value)))
    })?;
    function(env, PAIRWISE, 1, |args| metered(args, |value| read_for_each(value, value)))?;
    function(env, RANGE, 2, range)
}

fn read(value: &dyn Val) -> Result<(), ExecutionError> {
    charge_for(value, READS_PER_STEP)
}

/// Charges for reading `value` once for each item of `items`.
pub(super) fn read_for_each(value: &dyn Val, items: &dyn Val) -> Result<(), ExecutionError> {
    items.downcast_ref::<CelList>().map_or(Ok(()), |items| items.inner().iter().try_for_each(|_| read(value)))
}

fn metered<'b, 'v>(mut args: Args<'b, 'v>, meter: fn(&dyn Val) -> Result<(), ExecutionError>) -> Answer<'b, 'v> {
    let value = args.swap_remove(0);
    meter(value.as_ref())?;
    Ok(value)
}

/// A map's keys in order: the library's own order changes from run to run.
pub(super) fn sorted_entries<'a, 'v>(map: &'a CelMap<'v>) -> Vec<(&'a CelMapKey<'v>, &'a (dyn Val + 'v))> {
    let mut entries: Vec<_> = map.inner().iter().map(|(key, value)| (key, value.as_ref())).collect();
    entries.sort_by_key(|(key, _)| *key);
    entries
}

fn range<'b, 'v>(mut args: Args<'b, 'v>) -> Answer<'b, 'v> {
    charge(0)?;
    let steps_per_item = usize::try_from(*arg::<CelInt>(&args, 1)?.inner()).unwrap_or(usize::MAX);
    let mut items = args.swap_remove(0);
    if let Some(map) = items.downcast_ref::<CelMap>() {
        items = list(sorted_entries(map).into_iter().map(|(key, _)| key.inner().clone_as_boxed()));
    }
    let count = items.downcast_ref::<CelList>().ok_or_else(|| unexpected(items.as_ref(), "a list or a map"))?.len();
    charge(count.saturating_mul(steps_per_item))?;
    read(items.as_ref())?;
    Ok(items)
}
