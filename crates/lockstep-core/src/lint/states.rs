//! The states that an object can be in, as far as a contract can tell them apart: for each location that it reads, a few
//! telling values.

use lockstep_json::location::{Location, Segment};
use serde_json::{Value, json};

use super::subject::{Subject, param};
use crate::json::metadata::stripped_key;
use crate::json::path::{Path, Step};
use crate::schema::type_of;
use crate::spec::Normalize;

/// Items followed under each wildcard.
const MAX_ITEMS: usize = 2;
/// Values tried at each location.
const MAX_VALUES: usize = 16;

/// A small seeded generator (`SplitMix64`), so that a search can be repeated anywhere.
pub(super) struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        usize::try_from((mixed ^ (mixed >> 31)) % bound.max(1) as u64).unwrap_or_default()
    }
}

/// The first few locations that a path matches in an object as written.
pub(super) fn locations(path: &Path, object: &Value) -> Vec<Location> {
    path.0.iter().fold(vec![Location::default()], |above, step| {
        let extend = |above: Location| {
            let segments: Vec<_> = match (step, above.get(object)) {
                (Step::Key(key), _) => vec![Segment::Key(key.clone())],
                (Step::Each, Some(Value::Object(map))) => {
                    map.keys().map(|key| Segment::Key(key.as_str().into())).collect()
                }
                (Step::One { .. }, Some(Value::Array(items))) => {
                    items.iter().position(|item| step.picks(item)).map(Segment::Index).into_iter().collect()
                }
                (_, Some(Value::Array(items))) => (0..items.len()).map(Segment::Index).collect(),
                _ => Vec::new(),
            };
            segments.into_iter().take(MAX_ITEMS).map(move |last| Location([&above.0[..], &[last]].concat()))
        };
        above.into_iter().flat_map(extend).collect()
    })
}

/// Gives an object one item for each wildcard in a path, and returns the location that the path then matches.
pub(super) fn skeleton(path: &Path, object: &mut Value) -> Location {
    let mut location = Location::default();
    for step in &path.0 {
        let item = match step {
            Step::Key(key) => {
                location.0.push(Segment::Key(key.clone()));
                continue;
            }
            Step::Each => json!({}),
            Step::EachBy(keys) => keys.iter().map(|key| (&**key, "first")).collect(),
            Step::One { .. } => step.names().map(|(key, name)| (&**key, &**name)).collect(),
        };
        if location.get(object).is_none() {
            location.put(object, json!([item]));
        }
        location.0.push(Segment::Index(0));
    }
    location
}

/// A location, and what may stand there; `None` is absence.
pub(super) struct Place {
    pub location: Location,
    pub values: Vec<Option<Value>>,
    /// It is in status, so no update can change it.
    pub is_status: bool,
}

impl Place {
    pub fn with(&self, object: &Value, value: Option<&Value>) -> Value {
        let mut object = object.clone();
        match value {
            Some(value) => self.location.put(&mut object, value.clone()),
            None => self.location.clear(&mut object),
        }
        object
    }
}

pub(super) struct Space(pub Vec<Place>);

/// The paths that an entry reads, its own first.
pub(super) fn paths_of(subject: Subject<'_>) -> Vec<Path> {
    let reaches = subject.expressions().flat_map(|(_, expression)| subject.reaches(&expression.outline()));
    let own = std::iter::once(&subject.entry.path).chain(subject.entry.record.as_ref().map(|record| &record.path));
    let identity = [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
    let can_vary = |path: &Path| {
        stripped_key(path).is_none() && !identity.iter().any(|keys| path.covers(&Path::of_keys(keys.iter().copied())))
    };
    own.cloned().chain(reaches.flat_map(|reach| reach.paths)).filter(can_vary).collect()
}

/// The values that an entry mentions, with the neighbours of its numbers.
fn mentioned_by(subject: Subject<'_>) -> Vec<Value> {
    let spec = subject.spec();
    let mut values: Vec<_> = spec.value.iter().chain(&spec.absent_means).cloned().collect();
    for outline in subject.expressions().map(|(_, expression)| expression.outline()) {
        for value in outline.references.iter().filter_map(|reference| param(subject.contract, reference)) {
            values.extend(value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]));
        }
        values.extend(outline.literals);
    }
    values.extend(spec.aliases.iter().flat_map(|(spelling, meaning)| [meaning.clone(), spelling.as_str().into()]));
    values.extend(match spec.normalize {
        Some(Normalize::Quantity) => Some(json!("1")),
        Some(Normalize::Duration) => Some(json!("1s")),
        _ => None,
    });
    values
}

impl Space {
    pub fn new(subjects: &[Subject<'_>], sample: &Value) -> Self {
        Self::over(subjects, sample, paths_of, &[])
    }

    /// The space of only some paths, with further values to try at each.
    pub fn over<'a>(
        subjects: &[Subject<'a>],
        sample: &Value,
        paths_of: impl Fn(Subject<'a>) -> Vec<Path>,
        further: &[Value],
    ) -> Self {
        let mut places: Vec<(Location, Vec<Value>)> = Vec::new();
        for subject in subjects {
            let mentioned = [&mentioned_by(*subject), further].concat();
            for location in paths_of(*subject).iter().flat_map(|path| locations(path, sample)) {
                match places.iter_mut().find(|(known, _)| *known == location) {
                    Some((_, values)) => values.extend(mentioned.iter().cloned()),
                    None => places.push((location, mentioned.clone())),
                }
            }
        }
        // A record holds what its field once did.
        for (field, record) in subjects.iter().filter_map(|s| Some((s.entry.path.location(), s.entry.record.as_ref()?)))
        {
            let mentioned = places.iter().filter(|(at, _)| *at == field).flat_map(|(_, values)| values);
            let values: Vec<_> = field.get(sample).into_iter().chain(mentioned).cloned().collect();
            if let Some((_, own)) = places.iter_mut().find(|(at, _)| *at == record.path.location()) {
                own.extend(values);
            }
        }
        // Rules that relate two fields need each to take the other's values.
        let nearby: Vec<_> = places.iter().filter_map(|(location, _)| location.get(sample)).cloned().collect();
        let place = |(location, mentioned): &(Location, Vec<Value>)| {
            let holds_others = places.iter().any(|(other, _)| other != location && other.is_within(location));
            let values =
                candidates(location.get(sample), if holds_others { &[] } else { mentioned }, &nearby, holds_others);
            Place {
                location: location.clone(),
                values,
                is_status: location.0.first() == Some(&Segment::Key("status".into())),
            }
        };
        // An object without its whole `spec` breaks most contracts, and no author needs to be told so.
        let varies = |at: &Location| {
            at.is_writable(sample) && !(at.0.len() == 1 && at.get(sample).is_some_and(Value::is_object))
        };
        Self(places.iter().filter(|(location, _)| varies(location)).map(place).collect())
    }

    /// The sample, with each place given any of its values half of the time.
    pub fn any_state(&self, sample: &Value, random: &mut Random) -> Value {
        self.0.iter().fold(sample.clone(), |state, place| {
            match place.values.get(random.below(place.values.len() * 2)) {
                Some(value) => place.with(&state, value.as_ref()),
                None => state,
            }
        })
    }
}

/// The sample's value, absence, and other values of the same type: no schema would have let another type in.
fn candidates(own: Option<&Value>, mentioned: &[Value], nearby: &[Value], holds_others: bool) -> Vec<Option<Value>> {
    let invalid = [json!("invalid"), json!(-1), json!(true), json!(false), json!([]), json!({})];
    let fits = |value: &&Value| match own {
        Some(own) => type_of(own) == type_of(value),
        None => !holds_others,
    };
    let related = nearby.iter().filter(|value| own.is_some() && !value.is_object() && !value.is_array());
    let known: Vec<_> = mentioned.iter().chain(related).filter(fits).cloned().collect();
    let neighbours = known.iter().filter_map(Value::as_i64).flat_map(|n| [n.saturating_add(1), n.saturating_sub(1)]);
    let is_likely = |value: &&Value| {
        own.is_some() || value.is_string() || known.iter().any(|known| type_of(known) == type_of(value))
    };
    let invalid = invalid.iter().filter(fits).filter(is_likely).cloned();
    let mut values = vec![own.cloned()];
    for value in
        [None].into_iter().chain(invalid.chain(known.iter().cloned()).chain(neighbours.map(Value::from)).map(Some))
    {
        if !values.contains(&value) && values.len() < MAX_VALUES {
            values.push(value);
        }
    }
    values
}
