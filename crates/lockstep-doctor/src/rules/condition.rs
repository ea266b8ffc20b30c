//! Evaluates `matchConditions`, as far as a client can.

use std::cell::OnceCell;
use std::rc::Rc;

use lockstep_core::MatchCondition;
use serde::Deserialize;
use serde_json::{Value, json};

use super::matcher::Match;
use crate::object::Attempt;

/// Parts of a request that only the API server knows.
const UNKNOWN_HERE: [&str; 3] = ["userInfo", "request.uid", "request.options"];

/// One of the `matchConditions` of a webhook or a policy.
#[derive(Clone, Debug, Deserialize)]
pub struct Condition {
    expression: String,
    #[serde(skip)]
    program: OnceCell<Option<Rc<MatchCondition>>>,
}

impl Condition {
    /// Whether it asks only who the user is and what the user may do. A false "no" here only costs a real dry run.
    pub fn is_the_same_for_every_object(&self) -> bool {
        let rest = self.expression.replace("request.userInfo", "");
        !["object", "Object", "request"].iter().any(|variable| rest.contains(variable))
    }

    pub fn is_quoted_in(&self, message: &str) -> bool {
        message.contains(&format!("expression '{}'", self.expression))
    }

    fn program(&self) -> Option<&MatchCondition> {
        let compile = || {
            let is_decidable = !UNKNOWN_HERE.iter().any(|part| self.expression.contains(part));
            is_decidable.then(|| MatchCondition::compile(&self.expression).map(Rc::new))?
        };
        self.program.get_or_init(compile).as_deref()
    }
}

/// Whether all the conditions hold. One that needs the user, the authorizer or the object in another version
/// is undecided.
pub fn hold<'a>(conditions: impl IntoIterator<Item = &'a Condition>, attempt: Attempt<'_>, unconverted: bool) -> Match {
    let variables = OnceCell::new();
    Match::all(conditions.into_iter().map(|condition| {
        let evaluate = || {
            let program = condition.program().filter(|_| unconverted)?;
            let [request, object, old_object] = variables.get_or_init(|| variables_of(attempt)).as_ref()?;
            program.holds(request, object, old_object)
        };
        evaluate().map_or(Match::Maybe, Match::from)
    }))
}

/// `request`, `object` and `oldObject`.
fn variables_of(attempt: Attempt<'_>) -> Option<[Value; 3]> {
    let (resource, metadata) = (&attempt.stored.resource, &attempt.stored.metadata);
    let kind = json!({"group": resource.group, "version": resource.version, "kind": resource.kind});
    let plural = json!({"group": resource.group, "version": resource.version, "resource": resource.plural});
    let mut request = json!({
        "operation": attempt.operation().as_str(), "dryRun": true, "name": metadata.name,
        "kind": kind, "requestKind": kind, "resource": plural, "requestResource": plural,
    });
    if resource.namespaced {
        request["namespace"] = metadata.namespace.as_str().into();
    } else if resource.is("", "namespaces") {
        request["namespace"] = metadata.name.as_str().into();
    }
    Some([request, attempt.value().ok()?, attempt.stored.value().ok()?])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::discovery::tests::resource;
    use crate::object::Edit;
    use crate::object::tests::stored;

    fn condition(expression: &str) -> Condition {
        Condition { expression: expression.into(), program: OnceCell::new() }
    }

    fn holds(expression: &str, edit: Edit, unconverted: bool) -> Match {
        let object = json!({"metadata": {"name": "w", "namespace": "n", "finalizers": ["f"]}, "spec": {"size": 2}});
        let stored = stored(resource("a.dev", "v1", "Widget"), &object);
        hold([&condition(expression)], Attempt { stored: &stored, edit }, unconverted)
    }

    #[test]
    fn conditions_on_the_object_and_the_request_are_decided() {
        for (expression, expected) in [
            ("object.spec.size + 1 == 3 && object.kind == 'Widget'", Match::Yes),
            ("request.namespace == 'n' && request.resource.group == 'a.dev'", Match::Yes),
            ("object.metadata.name.startsWith('x')", Match::No),
            ("object.?spec.?size != oldObject.?spec.?size", Match::No),
            ("!request.dryRun", Match::No),
        ] {
            assert_eq!(holds(expression, Edit::Nothing, true), expected, "{expression}");
        }
    }

    #[test]
    fn a_condition_sees_the_finalizers_go() {
        let expression = "has(oldObject.metadata.finalizers) && !has(object.metadata.finalizers)";
        assert_eq!(holds(expression, Edit::RemoveFinalizers, true), Match::Yes);
        assert_eq!(holds(expression, Edit::Nothing, true), Match::No);
    }

    #[test]
    fn what_only_the_api_server_knows_is_undecided() {
        for expression in ["!has(request.userInfo)", "authorizer.path('/').check('get').allowed()", "object.no", "("] {
            assert_eq!(holds(expression, Edit::Nothing, true), Match::Maybe, "{expression}");
        }
        assert_eq!(holds("object.spec.size == 2", Edit::Nothing, false), Match::Maybe);
    }

    #[test]
    fn only_conditions_on_the_user_are_the_same_for_every_object() {
        assert!(condition("!('system:nodes' in request.userInfo.groups)").is_the_same_for_every_object());
        for expression in
            ["request.name == 'a'", "oldObject == null", "authorizer.requestResource.check('x').allowed()"]
        {
            assert!(!condition(expression).is_the_same_for_every_object(), "{expression}");
        }
    }
}
