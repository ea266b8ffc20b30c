//! Where a server answers, and how the API server is told so.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::client::Endpoint;
use crate::machine::Pid;

/// A server's defaulter and validator for the offset rule.
pub struct Webhooks {
    pub mutate: Endpoint,
    pub validate: Endpoint,
    pub server: Pid,
}

pub fn registration(url: &str, authority: &str, group: &str, operations: &[&str]) -> Value {
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": group},
        "webhooks": [{
            "name": "peer.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"url": url, "caBundle": BASE64_STANDARD.encode(authority)},
            "rules": [{"apiGroups": [group], "apiVersions": ["*"], "resources": ["mpijobs"], "operations": operations}],
        }],
    })
}
