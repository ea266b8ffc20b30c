//! Where inside a frozen map or list the first change is, so that a refusal need not quote the whole of it.

use lockstep_json::location::{Location, Segment};
use serde_json::Value;

use super::except::compared_part;
use super::flaw::Difference;
use super::pairs::Pair;
use super::view::View;
use crate::base::text::Quote;
use crate::json::pairing::differing_items;
use crate::rules::Entry;

/// `mended` stands for the pair's old value. `None` if the value changed as a whole.
pub(super) fn first_difference(
    entry: &Entry,
    [old_view, new_view]: [&View<'_>; 2],
    change: &Pair<'_>,
    mended: Option<&Value>,
) -> Option<Difference> {
    let (old, new) = (compared_part(entry, mended)?, compared_part(entry, change.new.value)?);
    let (mut old, mut new) = (Some(&*old), Some(&*new));
    let (mut from, mut to) = (change.old.location.clone(), change.new.location.clone());
    while let Some((old_part, new_part)) = differing_part(old, new) {
        old = old_part.as_ref().and_then(|part| part.get(old?));
        new = new_part.as_ref().and_then(|part| part.get(new?));
        from.0.extend(old_part.clone().or_else(|| new_part.clone()));
        to.0.extend(new_part.or(old_part));
    }
    if to == change.new.location {
        return None;
    }
    let location = if new.is_some() { new_view.written_location(&to) } else { old_view.written_location(&from) };
    let (old, new) = (old.map(|old| quote(old_view, &from, old)), new.map(|new| quote(new_view, &to, new)));
    Some(Difference { location, old, new })
}

/// The step into each side; none for an item that the side lacks.
fn differing_part(old: Option<&Value>, new: Option<&Value>) -> Option<(Option<Segment>, Option<Segment>)> {
    let both = |segment: Segment| (Some(segment.clone()), Some(segment));
    match (old?, new?) {
        (Value::Object(old), Value::Object(new)) => {
            let key = old.keys().chain(new.keys()).find(|key| old.get(*key) != new.get(*key))?;
            Some(both(Segment::Key(key.as_str().into())))
        }
        (Value::Array(old), Value::Array(new)) => {
            let (gone, fresh) = differing_items(old, new);
            let (from, to) = (gone.first().copied(), fresh.first().copied());
            if from.is_none() && to.is_none() {
                return old.iter().zip(new).position(|(old, new)| old != new).map(Segment::Index).map(both);
            }
            Some((from.map(Segment::Index), to.map(Segment::Index)))
        }
        _ => None,
    }
}

/// A normalized value in the user's spelling, unless leaving parts out has moved it from its location.
fn quote(view: &View<'_>, location: &Location, normal: &Value) -> Quote {
    Quote::of(view.as_written(location).filter(|_| location.get(view.normal()) == Some(normal)).unwrap_or(normal))
}
