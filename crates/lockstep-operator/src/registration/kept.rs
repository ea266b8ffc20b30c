//! The specs that a webhook configuration keeps of the generations that it names.
//!
//! A FieldContract holds only its newest spec. An annotation changes in the same write as the paths that need it, takes
//! no further permission, and is left alone by a leader of a release that does not know it.

use std::collections::BTreeMap;
use std::time::Duration;

use kube::{Api, Client};
use lockstep_core::hosting::Revision;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::configuration::{Configuration, ids};
use crate::client::{ApiError, Raw, call_within};
use crate::contracts::Loaded;

/// An object's annotations may have 256 KiB together, and others add theirs.
const MOST_BYTES: usize = 240 * 1024;

#[derive(Serialize, Deserialize)]
struct Kept<'a> {
    /// A later contract of the same name counts its generations from 1 again.
    uid: &'a str,
    #[serde(borrow)]
    specs: BTreeMap<i64, &'a RawValue>,
}

/// The annotation for as many of these generations as fit, in the order given.
pub fn encode<'a>(uid: &'a str, generations: impl IntoIterator<Item = &'a Loaded>) -> Option<String> {
    let (mut specs, mut room) = (BTreeMap::new(), MOST_BYTES);
    for loaded in generations {
        if let Some(rest) = room.checked_sub(loaded.spec.len()) {
            specs.insert(loaded.generation, serde_json::from_str(&loaded.spec).ok()?);
            room = rest;
        }
    }
    (!specs.is_empty()).then(|| serde_json::to_string(&Kept { uid, specs }).ok())?
}

/// The spec of one generation, as JSON.
pub fn kept_spec<'a>(configuration: &'a Configuration, revision: Revision<'_>) -> Option<&'a str> {
    let kept: Kept<'a> = serde_json::from_str(configuration.kept()?).ok()?;
    kept.specs.get(&revision.generation).copied().filter(|_| kept.uid == revision.uid).map(RawValue::get)
}

/// Asks the API server for it. Only the leader watches the configurations.
pub async fn fetch_kept(client: &Client, revision: Revision<'_>, limit: Duration) -> Result<Option<String>, ApiError> {
    for (phase, name) in ids(revision.name).into_iter().rev() {
        let raw = call_within(limit, Api::<Raw>::all_with(client.clone(), &phase.resource()).get_opt(&name)).await?;
        let configuration = raw.and_then(|raw| raw.parse::<Configuration>().ok());
        if let Some(spec) = configuration.as_ref().and_then(|configuration| kept_spec(configuration, revision)) {
            return Ok(Some(spec.to_owned()));
        }
    }
    Ok(None)
}
