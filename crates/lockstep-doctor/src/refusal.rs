//! Reads who refused a request out of the API server's answer.
//!
//! The message decides before the code does, because a webhook or a policy may refuse with any code. Only the start of
//! a message is trusted: the rest is somebody else's text.

use http::StatusCode;

use crate::api::{Failure, Status};

/// Why a request failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal<'a> {
    Webhook(&'a str),
    WebhookUnreachable(&'a str),
    WebhookRefusesDryRun(&'a str),
    ValidatingPolicy {
        name: &'a str,
        binding: Option<&'a str>,
    },
    MutatingPolicy {
        name: &'a str,
        binding: Option<&'a str>,
    },
    /// One of a webhook's `matchConditions` failed to evaluate.
    MatchCondition,
    /// A mutating webhook's patch does not apply.
    BadPatch,
    /// The schema, or a built-in kind's own checks.
    Validation,
    /// An admission plugin inside the API server, such as Pod Security or a quota.
    BuiltInAdmission,
    Permission,
    Conflict,
    Throttled,
    Gone,
    /// The object may outlive its namespace, if somebody has forced that to go.
    NamespaceGone,
    Unavailable,
}

impl<'a> Refusal<'a> {
    pub fn of(failure: &'a Failure) -> Self {
        let Failure::Status(Status { code, message, .. }) = failure else { return Self::Unavailable };
        if let Some((name, rest)) = quoted(message, "admission webhook \"", '"') {
            return match *code {
                StatusCode::TOO_MANY_REQUESTS => Self::Throttled,
                _ if refuses_dry_run(rest) => Self::WebhookRefusesDryRun(name),
                _ => Self::Webhook(name),
            };
        }
        if let Some(internal) = message.strip_prefix("Internal error occurred: ") {
            return Self::internal(internal);
        }
        // A mutating policy whose patch fails is the one refusal that comes without "is forbidden".
        if let Some(refusal) = Self::forbidden(message).or_else(|| Self::forbidden(forbidden_reason(message)?)) {
            return refusal;
        }
        match *code {
            StatusCode::UNPROCESSABLE_ENTITY => Self::Validation,
            StatusCode::FORBIDDEN if forbidden_reason(message).is_some() => Self::BuiltInAdmission,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Self::Permission,
            StatusCode::NOT_FOUND if message.starts_with("namespaces \"") => Self::NamespaceGone,
            StatusCode::NOT_FOUND => Self::Gone,
            StatusCode::CONFLICT => Self::Conflict,
            StatusCode::TOO_MANY_REQUESTS => Self::Throttled,
            _ => Self::Unavailable,
        }
    }

    fn internal(reason: &'a str) -> Self {
        const PATCH_ERRORS: [&str; 4] =
            [" operation does not apply", "operation failed", "testing value ", "json: cannot unmarshal"];
        if let Some((name, _)) = quoted(reason, "failed calling webhook \"", '"') {
            Self::WebhookUnreachable(name)
        } else if PATCH_ERRORS.iter().any(|error| reason.contains(error)) {
            Self::BadPatch
        } else {
            Self::Unavailable
        }
    }

    fn forbidden(reason: &'a str) -> Option<Self> {
        let binding = |rest| quoted(rest, " with binding '", '\'').map(|(binding, _)| binding);
        if let Some((name, rest)) = quoted(reason, "ValidatingAdmissionPolicy '", '\'') {
            Some(Self::ValidatingPolicy { name, binding: binding(rest) })
        } else if let Some((name, rest)) = quoted(reason, "policy '", '\'').or_else(|| quoted(reason, "policy \"", '"'))
        {
            Some(Self::MutatingPolicy { name, binding: binding(rest) })
        } else if reason.trim_start_matches('[').starts_with("expression '") {
            Some(Self::MatchCondition)
        } else {
            // The second is how RBAC keeps a user from writing a role that grants more than the user has.
            (reason.starts_with("User \"") || reason.starts_with("user \"")).then_some(Self::Permission)
        }
    }
}

/// The text between `opening`, which must start the message, and the closing quote; and what follows.
fn quoted<'a>(message: &'a str, opening: &str, quote: char) -> Option<(&'a str, &'a str)> {
    message.strip_prefix(opening)?.split_once(quote)
}

/// The end of `RESOURCE "NAME" is forbidden: REASON`, in which the name is optional.
fn forbidden_reason(message: &str) -> Option<&str> {
    let (subject, reason) = message.split_once(" is forbidden: ")?;
    (!subject.contains(" is invalid: ")).then_some(reason)
}

/// Whether a webhook objects to the dry run rather than to the object. No field says so; its words have to.
fn refuses_dry_run(message: &str) -> bool {
    let message = message.to_lowercase();
    let words: Vec<&str> =
        message.split_whitespace().map(|word| word.trim_matches([',', '.', ':', ';', '(', ')'])).collect();
    words.iter().any(|word| ["dry-run", "dry-runs", "dryrun", "dryruns"].contains(word))
        || words.windows(2).any(|pair| matches!(pair, ["dry", "run" | "runs"]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(code: u16, message: &str, expected: Refusal<'_>) {
        let code = StatusCode::from_u16(code).unwrap();
        let failure = Failure::Status(Status { code, message: message.into(), ..Status::default() });
        assert_eq!(Refusal::of(&failure), expected, "{code} {message}");
    }

    #[test]
    fn a_webhook_is_named_whatever_its_code() {
        for code in [400, 401, 403, 404, 409, 422, 500] {
            check(code, r#"admission webhook "v.a.dev" denied the request: no"#, Refusal::Webhook("v.a.dev"));
        }
        check(400, r#"admission webhook "v" denied the request without explanation"#, Refusal::Webhook("v"));
        check(429, r#"admission webhook "v" denied the request: busy"#, Refusal::Throttled);
    }

    #[test]
    fn quoted_text_cannot_shift_the_blame() {
        let policy = r#"x "y" is forbidden: ValidatingAdmissionPolicy 'p' denied request"#;
        check(403, &format!(r#"admission webhook "v" denied the request: {policy}"#), Refusal::Webhook("v"));
        check(422, &format!(r#"Widget "a" is invalid: spec.x: Invalid value: {policy}"#), Refusal::Validation);
        check(422, r#"Widget "a" is invalid: x: admission webhook "v" denied the request"#, Refusal::Validation);
    }

    #[test]
    fn refusing_a_dry_run_is_told_from_refusing_an_object_so_named() {
        let dry_run = Refusal::WebhookRefusesDryRun("v");
        check(400, r#"admission webhook "v" does not support dry run"#, dry_run);
        check(400, r#"admission webhook "v" denied the request: dryRun: not supported"#, dry_run);
        check(400, r#"admission webhook "v" denied the request: job "dry-run" is bad"#, Refusal::Webhook("v"));
        check(400, r#"admission webhook "v" denied the request: spec.dryRun is bad"#, Refusal::Webhook("v"));
    }

    #[test]
    fn policies_are_named_with_their_binding_if_there_is_one() {
        let denied = |by| format!(r#"widgets.a.dev "w" is forbidden: {by} denied request: no"#);
        let bound = Refusal::ValidatingPolicy { name: "p", binding: Some("b") };
        for code in [401, 403, 413, 422] {
            check(code, &denied("ValidatingAdmissionPolicy 'p' with binding 'b'"), bound);
        }
        check(422, &denied("ValidatingAdmissionPolicy 'p'"), Refusal::ValidatingPolicy { name: "p", binding: None });
        let mutating = Refusal::MutatingPolicy { name: "p", binding: Some("b") };
        check(422, &denied("policy 'p' with binding 'b'"), mutating);
        check(403, "policy 'p' with binding 'b' denied request: JSON Patch: add operation does not apply", mutating);
        let unbound = Refusal::MutatingPolicy { name: "p", binding: None };
        check(403, r#"policy "p" denied request: failed to configure policy"#, unbound);
    }

    #[test]
    fn a_403_is_a_missing_permission_only_if_it_is_about_the_user() {
        let forbidden = |reason| format!(r#"pods "p" is forbidden: {reason}"#);
        check(403, &forbidden(r#"User "bob" cannot update resource "pods""#), Refusal::Permission);
        check(
            403,
            &forbidden(r#"user "bob" (groups=[]) is attempting to grant RBAC permissions"#),
            Refusal::Permission,
        );
        check(403, "403 Forbidden: from a proxy", Refusal::Permission);
        check(403, &forbidden(r#"violates PodSecurity "restricted:latest": no"#), Refusal::BuiltInAdmission);
        check(403, &forbidden("exceeded quota: q"), Refusal::BuiltInAdmission);
        check(403, &forbidden("expression 'object.x' resulted in error: no such key: x"), Refusal::MatchCondition);
    }

    #[test]
    fn a_500_is_blamed_on_admission_only_if_it_says_so() {
        let internal = |reason| format!("Internal error occurred: {reason}");
        check(500, &internal(r#"failed calling webhook "v": connection refused"#), Refusal::WebhookUnreachable("v"));
        check(500, &internal("remove operation does not apply: doc is missing path"), Refusal::BadPatch);
        check(500, &internal("etcdserver: request timed out"), Refusal::Unavailable);
        check(504, "Timeout: request did not complete within requested timeout", Refusal::Unavailable);
    }
}
