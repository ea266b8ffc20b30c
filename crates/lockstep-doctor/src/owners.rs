//! Which objects the garbage collector is trying to delete.

use std::cell::RefCell;
use std::collections::HashMap;

use http::StatusCode;
use serde_json::value::RawValue;

use crate::api::{Api, Failure};
use crate::discovery::Discovery;
use crate::object::{Metadata, OwnerReference};

/// Siblings are mostly listed together, so forgetting all owners now and then costs little.
const OWNERS_REMEMBERED: usize = 1024;
/// On an owner that waits for the collector to delete what it owns.
const FOREGROUND_DELETION: &str = "foregroundDeletion";

pub struct Owners<'a> {
    api: &'a Api,
    discovery: &'a Discovery,
    /// Whether an owner is gone, by the namespace that it was looked for in and its uid.
    known: RefCell<HashMap<(String, String), bool>>,
    unread: RefCell<Option<Failure>>,
}

impl<'a> Owners<'a> {
    pub fn new(api: &'a Api, discovery: &'a Discovery) -> Self {
        Self { api, discovery, known: RefCell::default(), unread: RefCell::default() }
    }

    /// Whether the object has owners, and none of them keeps it any longer.
    pub async fn are_gone(&self, object: &Metadata) -> bool {
        for owner in &object.owner_references {
            let key = (object.namespace.clone(), owner.uid.clone());
            let known = self.known.borrow().get(&key).copied();
            let is_gone = match known {
                Some(is_gone) => is_gone,
                None => self.is_gone(owner, &object.namespace).await,
            };
            let mut known = self.known.borrow_mut();
            if known.len() >= OWNERS_REMEMBERED {
                known.clear();
            }
            known.insert(key, is_gone);
            if !is_gone {
                return false;
            }
        }
        !object.owner_references.is_empty()
    }

    /// Why some owner could not be read, and so was taken to exist.
    pub fn unread(&self) -> Option<Failure> {
        self.unread.take()
    }

    async fn is_gone(&self, owner: &OwnerReference, namespace: &str) -> bool {
        let mut resources = self.discovery.kinds.iter().flatten();
        let resource = resources.find(|each| each.kind == owner.kind && each.api_version() == owner.api_version);
        // The collector leaves an object alone if it cannot tell where the owner would be. No Secret is read unasked.
        let Some(resource) = resource.filter(|it| !(it.is_secret() || (it.namespaced && namespace.is_empty()))) else {
            return false;
        };
        let read = self.api.get::<Box<RawValue>>(&resource.path(Some(namespace)).join(&owner.name), &[]).await;
        match read.and_then(|json| Metadata::of(json.get().as_bytes())) {
            Ok(Metadata { uid, deletion_timestamp, finalizers, .. }) => {
                uid != owner.uid
                    || (deletion_timestamp.is_some() && finalizers.iter().any(|it| it == FOREGROUND_DELETION))
            }
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => true,
            Err(failure) => {
                self.unread.replace(Some(failure));
                false
            }
        }
    }
}
