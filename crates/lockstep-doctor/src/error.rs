//! Why a scan cannot start.

/// A failure that leaves nothing to report. What goes wrong with one kind or one object is a finding instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error("cannot set up a client for this cluster: {0}")]
    Client(String),
    #[error("cannot read the API groups of {server}: {reason}")]
    Discovery { server: String, reason: String },
    #[error("cannot tell which kinds are intercepted, so name the resources to check: {0}")]
    Rules(String),
    #[error("the server has no resource type {name:?}{}", unavailable_note(.unavailable))]
    NoSuchResource { name: String, unavailable: Vec<String> },
    #[error("{0} cannot be checked: the server cannot both list and update them")]
    Unsupported(String),
    #[error("{0:?} is not of the form TYPE or TYPE/NAME")]
    Malformed(String),
    #[error("{0:?} names one object, so it cannot be combined with a label selector or with all namespaces")]
    NameWithFilter(String),
    #[error("the label selector is not valid: {0}")]
    Selector(String),
    #[error("{0}")]
    NotFound(String),
}

fn unavailable_note(groups: &[String]) -> String {
    if groups.is_empty() { String::new() } else { format!(" (these did not answer: {})", groups.join(", ")) }
}
