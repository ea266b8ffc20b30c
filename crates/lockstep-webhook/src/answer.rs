//! The AdmissionReview that goes back.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lockstep_core::{Faults, Mutation, Operation, Verdict};
use serde::Serialize;

use crate::causes::{Cause, Causes};
use crate::envelope::Envelope;
use crate::review::{API_VERSION, KIND};
use crate::warnings::{self, cut};

/// No valid name or kind is longer, but a defaulter is called before the API server has checked them.
const NAME_CHARS: usize = 253;

/// The `response` of an AdmissionReview.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit_annotations: Option<Annotations<'a>>,
}

/// What the API server adds to its audit log, each key prefixed with the webhook's name.
#[derive(Serialize)]
pub(crate) struct Annotations<'a> {
    pub(crate) contract: &'a str,
    pub(crate) result: &'static str,
    pub(crate) violations: &'a str,
}

#[derive(Serialize)]
struct Status {
    #[serde(rename = "status")]
    result: &'static str,
    code: u16,
    reason: &'static str,
    message: String,
    details: Details,
}

#[derive(Serialize)]
struct Details {
    group: String,
    kind: String,
    name: String,
    causes: Vec<Cause>,
}

const INVALID: (u16, &str) = (422, "Invalid");
const FORBIDDEN: (u16, &str) = (403, "Forbidden");
const NOT_FOUND: (u16, &str) = (404, "NotFound");

impl<'a> Answer<'a> {
    pub(crate) fn admit(envelope: &'a Envelope) -> Self {
        Self {
            uid: &envelope.uid,
            allowed: true,
            status: None,
            patch_type: None,
            patch: None,
            warnings: Vec::new(),
            audit_annotations: None,
        }
    }

    pub(crate) fn patch(envelope: &'a Envelope, mutation: Mutation) -> serde_json::Result<Self> {
        let mut answer = Self::admit(envelope).warn(mutation.warnings);
        if !mutation.patch.is_empty() {
            answer.patch_type = Some("JSONPatch");
            answer.patch = Some(BASE64_STANDARD.encode(serde_json::to_vec(&mutation.patch)?));
        }
        Ok(answer)
    }

    /// Refuses a write for the violations that are not tolerated.
    pub(crate) fn refuse(envelope: &'a Envelope, verdict: &Verdict) -> Self {
        // `kubectl apply --force` answers a 422 by deleting the object and creating it again.
        let is_forbidden = envelope.operation == Operation::Delete || verdict.would_be_lost;
        Self::refusal(envelope, if is_forbidden { FORBIDDEN } else { INVALID }, Causes::of_verdict(verdict))
    }

    /// Refuses a FieldContract that does not compile.
    pub(crate) fn refuse_contract(envelope: &'a Envelope, faults: &Faults) -> Self {
        Self::refusal(envelope, INVALID, Causes::of_faults(faults))
    }

    pub(crate) fn forbid(envelope: &'a Envelope, message: &str) -> Self {
        Self::refusal(envelope, FORBIDDEN, Causes::forbidden(message))
    }

    /// What the API server would answer too, unless the object appeared meanwhile.
    pub(crate) fn not_found(envelope: &'a Envelope) -> Self {
        Self::refusal(envelope, NOT_FOUND, Causes::forbidden(&format!("{:?} was not found", envelope.name)))
    }

    fn refusal(envelope: &'a Envelope, (code, reason): (u16, &'static str), causes: Causes) -> Self {
        let message = causes.summary();
        let [group, kind, name] = [&envelope.group, &envelope.kind, &envelope.name].map(|text| cut(text, NAME_CHARS));
        let details = Details { group, kind, name, causes: causes.into_list() };
        let status = Status { result: "Failure", code, reason, message, details };
        Self { allowed: false, status: Some(status), ..Self::admit(envelope) }
    }

    pub(crate) fn warn(self, warnings: Vec<String>) -> Self {
        Self { warnings: warnings::fit(warnings), ..self }
    }

    pub(crate) fn annotate(self, annotations: Annotations<'a>) -> Self {
        Self { audit_annotations: Some(annotations), ..self }
    }

    pub(crate) fn encode(self) -> serde_json::Result<Vec<u8>> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Wrapper<'a> {
            api_version: &'static str,
            kind: &'static str,
            response: Answer<'a>,
        }
        let mut json = Vec::with_capacity(1000);
        serde_json::to_writer(&mut json, &Wrapper { api_version: API_VERSION, kind: KIND, response: self })?;
        Ok(json)
    }
}
