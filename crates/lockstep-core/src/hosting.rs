//! Where a webhook server and whatever loads contracts meet: the URL paths, and two traits.

use std::fmt;
use std::sync::Arc;

use crate::Contract;

/// One version of one stored FieldContract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision<'a> {
    /// `metadata.name`.
    pub name: &'a str,
    /// `metadata.uid`.
    pub uid: &'a str,
    /// `metadata.generation`.
    pub generation: i64,
}

/// A path that the API server calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route<'a> {
    /// The defaulter of one contract.
    Mutate(Revision<'a>),
    /// The validator of one contract.
    Validate(Revision<'a>),
    /// Refuses a FieldContract that does not compile.
    CheckContract,
    /// Refuses any dry run with a message that quotes this token, and admits the rest. It shows that a webhook
    /// configuration is in force.
    Probe(&'a str),
}

impl<'a> Route<'a> {
    /// Reads a URL path, without its query.
    pub fn parse(path: &'a str) -> Option<Self> {
        let mut segments = path.strip_prefix('/')?.split('/');
        let mut next = || segments.next().filter(|segment| !segment.is_empty());
        let route = match next()? {
            "check-contract" => Self::CheckContract,
            "probe" => Self::Probe(next()?),
            webhook @ ("mutate" | "validate") => {
                let revision = Revision { name: next()?, uid: next()?, generation: next()?.parse().ok()? };
                if webhook == "mutate" { Self::Mutate(revision) } else { Self::Validate(revision) }
            }
            _ => return None,
        };
        segments.next().is_none().then_some(route)
    }
}

impl fmt::Display for Route<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mutate(Revision { name, uid, generation }) => write!(f, "/mutate/{name}/{uid}/{generation}"),
            Self::Validate(Revision { name, uid, generation }) => write!(f, "/validate/{name}/{uid}/{generation}"),
            Self::CheckContract => f.write_str("/check-contract"),
            Self::Probe(token) => write!(f, "/probe/{token}"),
        }
    }
}

/// The answer to a search for a contract.
#[derive(Clone, Debug)]
pub enum Lookup {
    /// The contract, at the generation asked for or a later one.
    Found(Arc<Contract>),
    /// It was deleted, was replaced by one with another uid, or no longer compiles: admit.
    Gone,
    /// It could not be fetched, for this reason: fail the call, and let the failure policy decide.
    Unavailable(String),
}

/// What a webhook server needs to know of the cluster.
pub trait Cluster: Send + Sync + 'static {
    /// Finds a contract, fetching it if the local copy is missing or older.
    fn contract(&self, revision: Revision<'_>) -> impl Future<Output = Lookup> + Send;

    /// Whether a namespace can be read and is not terminating. If not, a DELETE in it is admitted.
    fn namespace_is_live(&self, name: &str) -> impl Future<Output = bool> + Send;

    /// Warnings to show to whoever applies a contract that compiles.
    fn advise(&self, _contract: &Contract) -> impl Future<Output = Vec<String>> + Send {
        async { Vec::new() }
    }
}

/// Told when contracts come and go, so that their metrics can too.
pub trait ContractObserver: Send + Sync + 'static {
    /// A contract was loaded, or replaced by another of the same name.
    fn loaded(&self, contract: &Arc<Contract>);

    /// The contract of this name is gone, or no longer compiles.
    fn removed(&self, name: &str);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_reads_back_from_its_path() {
        let revision = Revision { name: "a.b", uid: "1-2", generation: 7 };
        assert_eq!(Route::Validate(revision).to_string(), "/validate/a.b/1-2/7");
        for route in [Route::Mutate(revision), Route::Validate(revision), Route::CheckContract, Route::Probe("t")] {
            assert_eq!(Route::parse(&route.to_string()), Some(route));
        }
    }

    #[test]
    fn other_paths_are_no_route() {
        for path in ["", "/", "/validate", "/validate/a/b", "/validate/a/b/x", "/validate//b/1", "/mutate/a/b/1/2"] {
            assert_eq!(Route::parse(path), None, "{path}");
        }
    }
}
