//! The other objects that a request's expressions look up. The engine fetches none: it says which it wants.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::limits::MAX_LOOKUPS;

/// An object that `lookup` or `namespaceObject` asks for. Its namespace and name come from whoever sent the request.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Referent {
    /// Such as `apps/v1`.
    pub api_version: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// Empty, or a name that a namespace can have. It does not count for a kind that has none.
    pub namespace: String,
    /// Never empty, `.` or `..`, and without `/` or `%`.
    pub name: String,
}

impl fmt::Display for Referent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

/// The object, `None` if there is none, or why that is not known.
pub type Fetched = Result<Option<Arc<Value>>, String>;

/// What has been fetched for one request.
///
/// Ask a contract with [`Request::among`](crate::Request::among). If anything is then [`wanted`](Self::wanted), its
/// answer does not count: fetch that, and ask again. [`resolve`](Self::resolve) is that loop for a caller that can block.
///
/// ```
/// use lockstep_core::{Contract, Referents, Request};
/// use serde_json::json;
///
/// let rule = "lookup('v1', 'ConfigMap', object.metadata.namespace, self).hasValue()";
/// let contract = Contract::compile("settings", serde_json::from_value(json!({
///     "targets": [{"apiVersion": "example.com/v1", "kind": "Widget"}],
///     "fields": [{"name": "settings", "path": "spec.settings", "validations": [{"rule": rule, "createOnly": true}]}],
/// }))?)?;
///
/// let widget = json!({"metadata": {"namespace": "shop"}, "spec": {"settings": "prices"}});
/// let verdict = Referents::resolve(
///     |wanted| Ok((wanted.name == "prices").then(|| json!({"data": {}}).into())),
///     |referents| contract.validate(&Request::create(&widget).among(referents)),
/// );
/// assert!(verdict.allowed);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Referents {
    known: BTreeMap<Referent, Fetched>,
    /// In the order in which they were asked for.
    missed: Mutex<Vec<Referent>>,
}

impl Referents {
    /// Repeats `ask` until it wants nothing more, and gives its last answer.
    pub fn resolve<T>(mut fetch: impl FnMut(&Referent) -> Fetched, mut ask: impl FnMut(&Self) -> T) -> T {
        let mut referents = Self::default();
        loop {
            let (answer, wanted) = (ask(&referents), referents.wanted());
            if wanted.is_empty() {
                return answer;
            }
            referents = referents.with(wanted.into_iter().map(|referent| (referent.clone(), fetch(&referent))));
        }
    }

    /// What was asked for and is not here.
    pub fn wanted(&self) -> Vec<Referent> {
        // Only the first is sure to be needed: the others may lie on a branch that its answer rules out.
        self.missed().iter().take(MAX_LOOKUPS.saturating_sub(self.known.len()).max(1)).cloned().collect()
    }

    /// These and some more, with nothing wanted yet.
    #[must_use]
    pub fn with(&self, fetched: impl IntoIterator<Item = (Referent, Fetched)>) -> Self {
        Self { known: self.known.clone().into_iter().chain(fetched).collect(), missed: Mutex::default() }
    }

    /// If it is not here it becomes wanted, unless it `can_wait` and another is.
    pub(crate) fn get(&self, referent: &Referent, can_wait: bool) -> Result<Option<&Value>, &str> {
        let Some(fetched) = self.known.get(referent) else {
            let mut missed = self.missed();
            if missed.is_empty() || !(can_wait || missed.contains(referent)) {
                missed.push(referent.clone());
            }
            return Err("it has not been fetched");
        };
        fetched.as_ref().map(Option::as_deref).map_err(String::as_str)
    }

    fn missed(&self) -> MutexGuard<'_, Vec<Referent>> {
        self.missed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
