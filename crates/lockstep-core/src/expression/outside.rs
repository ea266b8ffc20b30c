//! What an expression can learn beyond the object: who asks, and what else the cluster holds.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::meter::Fallible;
use crate::base::limits::MAX_LOOKUPS;
use crate::base::names::is_dns_subdomain;
use crate::base::referents::Referent;
use crate::base::request::Request;
use crate::base::text::shorten;
use crate::spec::Target;

/// No kind takes a longer name.
const MAX_NAME_BYTES: usize = 1024;

/// What becomes of a look-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LookingUp {
    Now,
    /// For a message, which must not use up the time of a look-up that decides.
    Last,
    /// For an update that only lets go of the object, which must depend on nothing else.
    Never,
}

/// The outside inputs of one request.
pub(crate) struct Outside<'a> {
    request: &'a Request<'a>,
    looking_up: LookingUp,
    described: OnceCell<Value>,
    asked: RefCell<BTreeSet<Referent>>,
    has_failed: Cell<bool>,
}

impl<'a> Outside<'a> {
    pub fn new(request: &'a Request<'a>, looking_up: LookingUp) -> Self {
        Self {
            request,
            looking_up,
            described: OnceCell::new(),
            asked: RefCell::default(),
            has_failed: Cell::new(false),
        }
    }

    /// Whether an object could not be fetched.
    pub fn has_failed(&self) -> bool {
        self.has_failed.get()
    }

    /// `request`. Every key is always there.
    pub(super) fn request(&self) -> &Value {
        self.described.get_or_init(|| {
            let Request { user, user_uid, groups, user_extra, is_dry_run, .. } = *self.request;
            let extra = user_extra.cloned().unwrap_or_else(|| json!({}));
            let user = json!({"extra": extra, "groups": groups, "uid": user_uid, "username": user.unwrap_or_default()});
            json!({"dryRun": is_dry_run, "userInfo": user})
        })
    }

    /// `namespaceObject`; `None` for an object that is in no namespace.
    pub(super) fn namespace_of(&self, object: &Value) -> Fallible<Option<&'a Value>> {
        let Some(name) = object["metadata"]["namespace"].as_str().filter(|name| !name.is_empty()) else {
            return Ok(None);
        };
        let found = self.look_up(&namespace_kind(), "", name)?;
        found.map(Some).ok_or_else(|| format!("there is no namespace {}", shorten(name)))
    }

    pub(super) fn look_up(&self, kind: &Target, namespace: &str, name: &str) -> Fallible<Option<&'a Value>> {
        let is_a_name = !matches!(name, "" | "." | "..") && name.len() <= MAX_NAME_BYTES && !name.contains(['/', '%']);
        if !is_a_name || !(namespace.is_empty() || is_dns_subdomain(namespace)) {
            return Ok(None);
        }
        let Target { api_version, kind } = kind.clone();
        let referent = Referent { api_version, kind, namespace: namespace.to_owned(), name: name.to_owned() };
        self.find(&referent).map_err(|why| {
            self.has_failed.set(true);
            format!("cannot look up {}: {why}", shorten(&referent.to_string()))
        })
    }

    fn find(&self, referent: &Referent) -> Fallible<Option<&'a Value>> {
        if self.looking_up == LookingUp::Never {
            return Err("this update only removes finalizers or owners".to_owned());
        }
        let referents = self.request.referents.ok_or("no other object is at hand")?;
        let mut asked = self.asked.borrow_mut();
        if asked.len() >= MAX_LOOKUPS && !asked.contains(referent) {
            return Err(format!("one request may look up at most {MAX_LOOKUPS} objects"));
        }
        asked.insert(referent.clone());
        Ok(referents.get(referent, self.looking_up == LookingUp::Last)?)
    }
}

/// What `namespaceObject` looks up.
pub(crate) fn namespace_kind() -> Target {
    Target { api_version: "v1".to_owned(), kind: "Namespace".to_owned() }
}
