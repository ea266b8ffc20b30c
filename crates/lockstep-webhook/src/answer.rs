//! The AdmissionReview that goes back.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lockstep_core::{Faults, Mutation, Operation, Reason, Violation};
use serde::Serialize;

use crate::review::{API_VERSION, KIND};
use crate::{Envelope, warnings};

/// The causes repeated in `status.message`, which is all that many clients show. `details` has every one.
const CAUSES_IN_MESSAGE: usize = 20;

/// The `response` of an AdmissionReview.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status<'a>>,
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
struct Status<'a> {
    #[serde(rename = "status")]
    outcome: &'static str,
    code: u16,
    reason: &'static str,
    message: String,
    details: Details<'a>,
}

#[derive(Serialize)]
struct Details<'a> {
    group: &'a str,
    kind: &'a str,
    name: &'a str,
    causes: Vec<Cause<'a>>,
}

#[derive(Serialize)]
struct Cause<'a> {
    reason: &'static str,
    #[serde(skip_serializing_if = "str::is_empty")]
    field: &'a str,
    message: String,
}

const INVALID: (u16, &str) = (422, "Invalid");
const FORBIDDEN: (u16, &str) = (403, "Forbidden");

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

    /// Refuses a write for each violation that is not tolerated.
    pub(crate) fn refuse(envelope: &'a Envelope, violations: &'a [Violation]) -> Self {
        let causes = violations.iter().filter(|violation| !violation.tolerated).map(|violation| Cause {
            reason: cause_type(violation.reason),
            field: &violation.path,
            message: violation.cause(),
        });
        let status = if envelope.operation == Operation::Delete { FORBIDDEN } else { INVALID };
        Self::refusal(envelope, status, causes.collect())
    }

    /// Refuses a FieldContract that does not compile.
    pub(crate) fn refuse_contract(envelope: &'a Envelope, faults: &'a Faults) -> Self {
        let reason = cause_type(Reason::Invalid);
        let causes = faults.0.iter().map(|fault| Cause { reason, field: &fault.place, message: fault.detail() });
        Self::refusal(envelope, INVALID, causes.collect())
    }

    pub(crate) fn forbid(envelope: &'a Envelope, message: String) -> Self {
        Self::refusal(envelope, FORBIDDEN, vec![Cause { reason: cause_type(Reason::Forbidden), field: "", message }])
    }

    fn refusal(envelope: &'a Envelope, (code, reason): (u16, &'static str), causes: Vec<Cause<'a>>) -> Self {
        let message = summary(&causes);
        let details = Details { group: &envelope.group, kind: &envelope.kind, name: &envelope.name, causes };
        let status = Status { outcome: "Failure", code, reason, message, details };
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

/// The nearest of the cause types that Kubernetes clients know. The exact reason is in the cause's text.
fn cause_type(reason: Reason) -> &'static str {
    match reason {
        Reason::Required => "FieldValueRequired",
        Reason::Forbidden | Reason::Protected => "FieldValueForbidden",
        _ => "FieldValueInvalid",
    }
}

fn summary(causes: &[Cause<'_>]) -> String {
    let line = |cause: &Cause<'_>| match cause.field {
        "" => cause.message.clone(),
        field => [field, ": ", &cause.message].concat(),
    };
    let mut lines: Vec<String> = causes.iter().take(CAUSES_IN_MESSAGE).map(line).collect();
    if causes.len() > lines.len() {
        lines.push(format!("and {} more", causes.len() - lines.len()));
    }
    lines.join("; ")
}
