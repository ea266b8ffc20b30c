//! The condition that keeps exempt requests from the webhooks, so that they pass during an outage too.

use std::collections::BTreeSet;

use super::text::{list, quote};
use crate::spec::{Exempt, group_of};

/// False for exempt requests; `None` if there are none.
pub(crate) fn not_exempt(exempt: &Exempt) -> Option<String> {
    // The resource and not the kind, which for a write to `/scale` is Scale.
    let version = |api_version: &String| {
        let version = api_version.rsplit('/').next().unwrap_or_default();
        let (group, version) = (quote(group_of(api_version)), quote(version));
        format!("request.requestResource.group == {group} && request.requestResource.version == {version}")
    };
    let mut terms = exempt.api_versions.iter().map(version).collect::<Vec<_>>();
    if !exempt.users.is_empty() {
        terms.push(format!("request.userInfo.?username.orValue('') in {}", list(&exempt.users)));
    }
    if !exempt.groups.is_empty() {
        // A map, since the API server charges a search of a list by its length, for each of the user's groups.
        let groups = BTreeSet::from_iter(&exempt.groups);
        let groups = groups.into_iter().map(|group| format!("{}:0", quote(group))).collect::<Vec<_>>().join(",");
        terms.push(format!("request.userInfo.?groups.orValue([]).exists(group, group in {{{groups}}})"));
    }
    (!terms.is_empty()).then(|| format!("!({})", terms.join(" || ")))
}
