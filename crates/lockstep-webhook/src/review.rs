//! Reads an AdmissionReview in one pass, keeping of its objects only what will be looked at.

use std::collections::HashSet;

use lockstep_core::kinds::subresources;
use lockstep_core::spec::Subresource;
use lockstep_core::{Operation, Referents, Request};
use lockstep_json::{JsonReader, Projected, Projection};
use serde_json::Value;

use crate::envelope::{Envelope, EnvelopeFields, field, require};
use crate::limits::{MAX_ENVELOPE_MEMORY, MAX_OBJECT_MEMORY, MAX_REVIEW_MEMORY};
use crate::review_error::{ObjectLimit, ReviewError};

pub(crate) const API_VERSION: &str = "admission.k8s.io/v1";
pub(crate) const KIND: &str = "AdmissionReview";

/// An API server's request for a verdict.
#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    /// Who asks to do what.
    pub envelope: Envelope,
    /// A map, or null where the operation has no such object.
    pub(crate) object: Value,
    pub(crate) old_object: Value,
    /// Whether the stored object has parts that are too deep, for which the objects hold stand-ins.
    pub(crate) has_sealed: bool,
    /// Whether the stored object passes a limit, and so could not be created again.
    pub(crate) stored_is_past_limit: bool,
}

/// What to keep of a review's objects. An API server names the operation before them.
#[derive(Clone, Copy)]
pub(crate) struct Keep<'a> {
    pub(crate) on_create: &'a Projection,
    pub(crate) otherwise: &'a Projection,
    /// The user's uid and `extra`.
    pub(crate) user_details: bool,
}

impl<'a> From<&'a Projection> for Keep<'a> {
    fn from(always: &'a Projection) -> Self {
        Self { on_create: always, otherwise: always, user_details: true }
    }
}

impl Review {
    /// Parses an `admission.k8s.io/v1` AdmissionReview, cutting both of its objects down to `keep`.
    pub fn parse(json: &[u8], keep: &Projection) -> Result<Self, ReviewError> {
        Self::parse_within(json, keep.into(), MAX_REVIEW_MEMORY)
    }

    /// As [`parse`](Self::parse), with this much memory for both objects together.
    pub(crate) fn parse_within(json: &[u8], keep: Keep<'_>, memory: usize) -> Result<Self, ReviewError> {
        let mut reader = JsonReader::new(json)?.with_memory_limit(MAX_ENVELOPE_MEMORY);
        let (mut api_version, mut kind, mut request) = (String::new(), String::new(), None);
        reader.members(|reader, key| {
            match key {
                "apiVersion" => api_version = field(reader, "apiVersion", JsonReader::string)?,
                "kind" => kind = field(reader, "kind", JsonReader::string)?,
                "request" if reader.null()? => request = None,
                "request" => request = Some(RequestFields::read(reader, keep, memory)?),
                _ => reader.skip()?,
            }
            Ok::<_, ReviewError>(())
        })?;
        reader.finish()?;
        require(kind == KIND, "kind", KIND)?;
        require(api_version == API_VERSION, "apiVersion", API_VERSION)?;
        request.ok_or(ReviewError::Invalid { field: "request", expected: "present" })?.check()
    }

    /// The object that was sent, unless this is a DELETE.
    pub fn object(&self) -> Option<&Value> {
        (self.envelope.operation != Operation::Delete).then_some(&self.object)
    }

    /// The stored object, unless this is a CREATE.
    pub fn old_object(&self) -> Option<&Value> {
        (self.envelope.operation != Operation::Create).then_some(&self.old_object)
    }

    /// Calls `ask` with the write as the engine sees it.
    pub fn with_request<T>(&self, ask: impl FnOnce(&Request<'_>) -> T) -> T {
        self.with_request_among(None, ask)
    }

    pub(crate) fn with_request_among<T>(
        &self,
        referents: Option<&Referents>,
        ask: impl FnOnce(&Request<'_>) -> T,
    ) -> T {
        let envelope = &self.envelope;
        let groups: Vec<&str> = envelope.groups.iter().map(String::as_str).collect();
        let mut request = match envelope.operation {
            Operation::Create => Request::create(&self.object),
            Operation::Update => Request::update(&self.old_object, &self.object),
            Operation::Delete => Request::delete(&self.old_object),
        };
        if subresources::listed_as(&envelope.subresource) == Some(Subresource::Status) {
            request = request.to_status();
        } else if !envelope.subresource.is_empty() {
            request = request.to_subresource();
        }
        if let Some(api_version) = &envelope.request_api_version {
            request = request.through(api_version);
        }
        if envelope.user.is_some() || !groups.is_empty() {
            request = request.by(envelope.user.as_deref().unwrap_or_default(), &groups);
        }
        request = request.with_user_details(&envelope.user_uid, &envelope.user_extra).dry_run(envelope.dry_run);
        ask(&referents.map_or(request, |referents| request.among(referents)))
    }
}

/// The fields of `request`, before they are checked.
#[derive(Default)]
struct RequestFields<'a> {
    envelope: EnvelopeFields,
    new: Projected<'a>,
    old: Projected<'a>,
}

impl<'a> RequestFields<'a> {
    fn read(reader: &mut JsonReader<'a>, keep: Keep<'_>, memory: usize) -> Result<Self, ReviewError> {
        let mut fields = Self::default();
        let read = reader.members(|reader, key| {
            let left = memory.saturating_sub(fields.new.memory + fields.old.memory);
            match key {
                "object" => {
                    let keep = if fields.envelope.is_create() { keep.on_create } else { keep.otherwise };
                    let limit = if left < MAX_OBJECT_MEMORY { ObjectLimit::StoredMemory } else { ObjectLimit::Memory };
                    fields.new = read_object(reader, "request.object", keep, left.min(MAX_OBJECT_MEMORY), limit)?;
                }
                "oldObject" => {
                    fields.old =
                        read_object(reader, "request.oldObject", keep.otherwise, left, ObjectLimit::StoredMemory)?;
                }
                _ => fields.envelope.read(reader, key, keep.user_details)?,
            }
            Ok(())
        });
        match read {
            Ok(()) => Ok(fields),
            Err(ReviewError::Json(error)) => Err(ReviewError::Unreadable { field: "request", error }),
            Err(error) => Err(error),
        }
    }

    fn check(self) -> Result<Review, ReviewError> {
        let Self { envelope, new, old } = self;
        let envelope = envelope.check()?;
        require(envelope.operation == Operation::Delete || new.value.is_object(), "request.object", "a map")?;
        require(envelope.operation == Operation::Create || old.value.is_object(), "request.oldObject", "a map")?;
        // No rule can see into a sealed part, so an update may keep or drop one, but not bring one.
        if !new.sealed.is_empty() {
            let stored: HashSet<_> = old.sealed.iter().collect();
            if !new.sealed.iter().all(|text| stored.contains(text)) {
                return Err(ObjectLimit::Depth.into());
            }
        }
        let has_sealed = !old.sealed.is_empty();
        let stored_is_past_limit = has_sealed || old.memory > MAX_OBJECT_MEMORY;
        Ok(Review { envelope, has_sealed, stored_is_past_limit, object: new.value, old_object: old.value })
    }
}

/// Reads one object, which passes `limit` if it needs more than `memory`.
pub(crate) fn read_object<'a>(
    reader: &mut JsonReader<'a>,
    name: &'static str,
    keep: &Projection,
    memory: usize,
    limit: ObjectLimit,
) -> Result<Projected<'a>, ReviewError> {
    field(reader, name, |reader| reader.project_sealing(keep, memory)).map_err(|error| match error {
        ReviewError::Unreadable { error, .. } if error.is_too_large() => limit.into(),
        other => other,
    })
}
