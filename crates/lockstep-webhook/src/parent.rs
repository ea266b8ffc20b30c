//! A Scale or a Binding, as the update of its parent that it is.

use lockstep_core::Operation;
use lockstep_core::hosting::{Parent, ParentRef};
use lockstep_core::kinds::subresources::PartialWrite;
use lockstep_json::{JsonReader, Projection};
use serde_json::Value;
use tokio::sync::OwnedSemaphorePermit;

use crate::envelope::{Envelope, api_version};
use crate::limits::MAX_OBJECT_MEMORY;
use crate::review::{Review, read_object};
use crate::review_error::{ObjectLimit, ReviewError};

/// A review that holds only a part of the object that it changes.
pub(crate) struct PartialReview {
    /// As the envelope of an update of the parent, but for its kind.
    envelope: Envelope,
    write: PartialWrite,
    /// The review's `request`, cut down to the names of the resource and the object.
    request: Value,
}

impl PartialReview {
    /// Reads the body again: the usual review should not pay for these fields.
    pub(crate) fn parse(json: &[u8], write: PartialWrite, memory: usize) -> Result<Self, ReviewError> {
        let mut envelope = Review::parse_within(json, (&Projection::default()).into(), memory)?.envelope;
        let mut keep = Projection::default();
        for key in ["resource", "requestResource", "object"] {
            keep.add(&Projection::whole().under(&["request", key]));
        }
        let mut review = read_object(&mut JsonReader::new(json)?, "request", &keep, memory, ObjectLimit::Memory)?.value;
        let request = review["request"].take();
        let asked = &request["requestResource"];
        envelope.request_api_version = api_version(text(&asked["group"]), text(&asked["version"]).to_owned());
        envelope.operation = Operation::Update;
        write.subresource().clone_into(&mut envelope.subresource);
        Ok(Self { envelope, write, request })
    }

    pub(crate) fn parent(&self) -> ParentRef<'_> {
        let resource = &self.request["resource"];
        ParentRef {
            group: text(&resource["group"]),
            version: text(&resource["version"]),
            plural: self.write.parent_plural().unwrap_or(text(&resource["resource"])),
            namespace: &self.envelope.namespace,
            name: &self.envelope.name,
            uid: self.request["object"]["metadata"]["uid"].as_str(),
            write: self.write,
        }
    }
}

/// A partial review and the parent that was read for it.
pub(crate) struct ParentUpdate {
    pub(crate) review: PartialReview,
    pub(crate) parent: Parent,
    pub(crate) _turn: OwnedSemaphorePermit,
}

impl ParentUpdate {
    /// The review that a direct update of the parent would have had.
    pub(crate) fn to_review(&self, keep: &Projection, memory: usize) -> Result<Review, ReviewError> {
        let (mut reader, memory) = (JsonReader::new(&self.parent.json)?, MAX_OBJECT_MEMORY.min(memory / 2));
        let stored = read_object(&mut reader, "the parent", keep, memory, ObjectLimit::Memory)?;
        let mut object = stored.value.clone();
        self.review.write.apply(&self.review.request["object"], &self.parent.replicas_path, &mut object);
        let envelope = Envelope {
            group: self.review.parent().group.to_owned(),
            kind: text(&object["kind"]).to_owned(),
            ..self.review.envelope.clone()
        };
        let has_sealed = !stored.sealed.is_empty();
        Ok(Review { envelope, object, old_object: stored.value, has_sealed, stored_is_past_limit: has_sealed })
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
