//! What to scan, and how fast.

use std::num::{NonZeroU16, NonZeroU32};

/// Where to look for objects of namespaced kinds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Namespaces {
    /// In this namespace. Cluster-scoped kinds are checked only if they are named.
    One(String),
    /// Everywhere.
    All,
}

impl Namespaces {
    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::One(name) => Some(name),
            Self::All => None,
        }
    }
}

/// The settings of one scan.
#[derive(Clone, Debug)]
pub struct Options {
    /// `TYPE`, `TYPE/NAME` or `TYPE NAME`, as kubectl takes them. If empty, every kind that is intercepted on UPDATE or DELETE.
    pub resources: Vec<String>,
    /// Where to look.
    pub namespaces: Namespaces,
    /// A label selector.
    pub selector: Option<String>,
    /// Requests a second, if limited.
    pub rate: Option<NonZeroU32>,
    /// Objects that are examined at a time.
    pub concurrency: NonZeroU16,
    /// Objects in one page of a list.
    pub page_size: NonZeroU32,
}
