//! The `matchConditions` of any webhook or policy, as far as a client can evaluate them.

use serde_json::Value;

use super::budget::Budget;
use super::call::Memo;
use super::evaluate::Run;
use super::input::Locals;
use super::resolve::resolve_foreign;
use super::scene::Scene;
use super::tree::Node;
use super::value::Val;

/// A match condition over `request`, `object` and `oldObject`, with the functions and the limits of a contract's rules.
///
/// ```
/// use lockstep_core::MatchCondition;
/// use serde_json::json;
///
/// let condition = MatchCondition::compile("request.operation == 'UPDATE' && object.size > oldObject.size").unwrap();
/// let update = json!({"operation": "UPDATE"});
/// assert_eq!(condition.holds(&update, &json!({"size": 2}), &json!({"size": 1})), Some(true));
/// assert_eq!(condition.holds(&update, &json!({}), &json!({"size": 1})), None);
/// assert!(MatchCondition::compile("params == null").is_none());
/// ```
#[derive(Debug)]
pub struct MatchCondition(Node);

impl MatchCondition {
    /// `None` if the expression does not compile, or needs what only the API server has, such as `authorizer`.
    pub fn compile(source: &str) -> Option<Self> {
        resolve_foreign(source, &["request", "object", "oldObject"]).ok().map(Self)
    }

    /// `None` if it fails, passes a limit, or gives neither true nor false.
    pub fn holds(&self, request: &Value, object: &Value, old_object: &Value) -> Option<bool> {
        let (budget, inputs) = (&Budget::default(), &Scene::new(object, &[], None));
        let answer = budget.meter(|meter| {
            let scope = [request, object, old_object].map(Val::from).into();
            Run { object, inputs, locals: Locals::default(), budget, meter, memo: &Memo::default(), scope }
                .test(&self.0)
        });
        answer.ok()
    }
}
