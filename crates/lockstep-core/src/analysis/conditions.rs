//! CEL for a webhook's `matchConditions`, which keep unrelated requests inside the API server.
//!
//! An error in such a condition refuses the write, so nothing here may fail, whatever an object holds.

use lockstep_json::Projection;
use serde_json::Value;

use crate::base::text::is_identifier;
use crate::spec::{Exempt, group_of};

/// Past this size the paths are cut shorter, well before the API server's parser would refuse the expression.
const MAX_BYTES: usize = 32 * 1024;
/// The deepest that paths are followed: each level nests the expression further, which the parser limits too.
const MAX_DEPTH: usize = 10;

/// The keys of `metadata` that rules can see, and that an update can change.
const MUTABLE_METADATA: [&str; 3] = ["generateName", "labels", "annotations"];

/// A kind's top-level keys cannot be known here, so this is the one loop. It cannot fail: it runs over a handful of
/// keys, and looks up only those that both sides have.
const ANY_TOP_LEVEL_CHANGE: &str = "object.exists(k, !(k in ['metadata', 'status']) && (!(k in oldObject) || \
     object[k] != oldObject[k])) || oldObject.exists(k, k != 'status' && !(k in object))";

fn quote(text: &str) -> String {
    Value::from(text).to_string()
}

fn select(chain: &str, key: &str) -> String {
    // Older API servers do not take these after a dot, and `__` starts an escape.
    const RESERVED: &str = "as break const continue else for function if import let loop namespace package return var \
                            void while";
    if is_identifier(key) && !key.contains("__") && !RESERVED.split(' ').any(|word| word == key) {
        format!("{chain}.?{key}")
    } else {
        format!("{chain}[?{}]", quote(key))
    }
}

/// True for a CREATE or DELETE, and for an UPDATE that changes anything in `reads`. Status is never compared: rules see
/// the stored one on both sides.
pub(crate) fn change(reads: &Projection) -> String {
    let at_depth = |depth| {
        let mut terms = vec!["request.operation != 'UPDATE'".to_owned()];
        terms.extend(reads.of_key("metadata").into_iter().flat_map(|metadata| metadata_changes(metadata, depth)));
        if reads.reaches_every_part() {
            terms.push(ANY_TOP_LEVEL_CHANGE.to_owned());
        }
        let keys = reads.keys().iter().filter(|(key, _)| !matches!(key.as_str(), "metadata" | "status"));
        terms.extend(keys.map(|(key, below)| differs(&select("", key), below, depth)));
        terms.join(" || ")
    };
    (1..=MAX_DEPTH).rev().map(at_depth).find(|condition| condition.len() <= MAX_BYTES).unwrap_or_else(|| at_depth(0))
}

/// The API server guarantees the types in `metadata`, so they need no guard.
fn metadata_changes(metadata: &Projection, depth: usize) -> Vec<String> {
    let mut terms = Vec::new();
    for (key, reads) in MUTABLE_METADATA.into_iter().filter_map(|key| Some((key, metadata.of_key(key)?))) {
        let chain = select(".?metadata", key);
        if depth == 0 || reads.reaches_every_part() {
            terms.push(unequal(&chain));
        } else {
            terms.extend(reads.keeps_shape().then(|| retyped(&chain)));
            terms.extend(reads.keys().keys().map(|key| unequal(&select(&chain, key))));
        }
    }
    terms
}

fn unequal(chain: &str) -> String {
    format!("object{chain} != oldObject{chain}")
}

fn retyped(chain: &str) -> String {
    format!("type(object{chain}.orValue(null)) != type(oldObject{chain}.orValue(null))")
}

/// Cut at the first wildcard. Selecting from a list is an error, so a value that is not a map is compared whole.
fn differs(chain: &str, reads: &Projection, depth: usize) -> String {
    if depth == 0 || reads.reaches_every_part() {
        return unequal(chain);
    }
    if reads.keys().is_empty() {
        return retyped(chain);
    }
    let below = reads.keys().iter().map(|(key, below)| differs(&select(chain, key), below, depth - 1));
    let terms: Vec<_> = reads.keeps_shape().then(|| retyped(chain)).into_iter().chain(below).collect();
    let are_maps = format!("type(object{chain}.orValue({{}})) == map && type(oldObject{chain}.orValue({{}})) == map");
    format!("({are_maps} ? {} : {})", terms.join(" || "), unequal(chain))
}

/// False for exempt requests; `None` if there are none.
pub(crate) fn not_exempt(exempt: &Exempt) -> Option<String> {
    let versions = exempt.api_versions.iter().map(|api_version| {
        let version = api_version.rsplit('/').next().unwrap_or_default();
        let (group, version) = (quote(group_of(api_version)), quote(version));
        format!("request.requestKind.group == {group} && request.requestKind.version == {version}")
    });
    let users = (exempt.users.iter()).map(|user| format!("request.userInfo.?username.orValue('') == {}", quote(user)));
    let groups = exempt.groups.iter().map(|group| format!("{} in request.userInfo.?groups.orValue([])", quote(group)));
    let terms: Vec<_> = versions.chain(users).chain(groups).collect();
    (!terms.is_empty()).then(|| format!("!({})", terms.join(" || ")))
}
