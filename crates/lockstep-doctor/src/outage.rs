//! Remembers the webhooks that hang, so that their timeout is not waited out for each object.
//!
//! A webhook that fails at once needs none of this: every object is sent, and the API server says which are behind it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use crate::object::Attempt;
use crate::rules::{Match, Rules};

/// Just under the shortest `timeoutSeconds`.
const SLOW: Duration = Duration::from_millis(900);
/// Slow failures in a row that make a webhook count as hanging. One object may hang a webhook that serves the others.
const FAILURES: usize = 3;

#[derive(Default)]
struct Responsiveness {
    last_answer: Option<Instant>,
    slow_failures: usize,
}

/// What this scan has seen of each webhook, by name.
pub struct Outages<'a> {
    rules: &'a Rules,
    health: RefCell<HashMap<String, Responsiveness>>,
    worsened: Notify,
}

impl<'a> Outages<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self { rules, health: RefCell::default(), worsened: Notify::new() }
    }

    /// Notes that an update was admitted, so that every fail-closed webhook that saw it is up.
    pub fn admitted(&self, attempt: Attempt<'_>) {
        for each in &self.rules.interceptors {
            if each.is_webhook() && each.fails_closed && each.sees(attempt) == Match::Yes {
                self.answered(&each.identity.name);
            }
        }
    }

    pub fn answered(&self, webhook: &str) {
        let health = Responsiveness { last_answer: Some(Instant::now()), slow_failures: 0 };
        self.health.borrow_mut().insert(webhook.to_owned(), health);
    }

    /// Notes that the API server has just given up on a webhook, after this long.
    pub fn failed(&self, webhook: &str, took: Duration) {
        let mut all = self.health.borrow_mut();
        let health = all.entry(webhook.to_owned()).or_default();
        let answered_meanwhile = health.last_answer.is_some_and(|at| at.elapsed() < took);
        if took >= SLOW && !answered_meanwhile {
            health.slow_failures += 1;
            self.worsened.notify_waiters();
        }
    }

    /// The hanging webhook that is likeliest to see this update, unless none can.
    pub fn ahead_of(&self, attempt: Attempt<'_>) -> Option<(Match, String)> {
        let all = self.health.borrow();
        let hanging = all.iter().filter(|(_, health)| health.slow_failures >= FAILURES);
        hanging.map(|(name, _)| (self.sees(name, attempt), name.clone())).filter(|(sees, _)| *sees != Match::No).max()
    }

    /// Ends when the update is known to be behind a hanging webhook, with its name.
    pub async fn until_ahead_of(&self, attempt: Attempt<'_>) -> String {
        loop {
            self.worsened.notified().await;
            if let Some((Match::Yes, name)) = self.ahead_of(attempt) {
                return name;
            }
        }
    }

    /// The API server gives only a name, so all the webhooks that have it must agree.
    fn sees(&self, name: &str, attempt: Attempt<'_>) -> Match {
        let namesakes = self.rules.webhooks_named(name).filter(|webhook| webhook.fails_closed);
        let answers = namesakes.map(|webhook| webhook.sees_again(attempt));
        answers.reduce(|a, b| if a == b { a } else { Match::Maybe }).unwrap_or(Match::Maybe)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::discovery::tests::resource;
    use crate::object::Stored;
    use crate::object::tests::{stored, unchanged};

    const TIMEOUT: Duration = Duration::from_secs(10);

    fn widget() -> Stored {
        stored(resource("a.dev", "v1", "Widget"), &json!({"metadata": {"name": "w", "namespace": "n"}}))
    }

    fn after_failures(webhooks: Value, count: usize, took: Duration) -> Option<Match> {
        let rules = Rules::of_webhooks(webhooks);
        let outages = Outages::new(&rules);
        (0..count).for_each(|_| outages.failed("hook", took));
        outages.ahead_of(unchanged(&widget())).map(|(sees, _)| sees)
    }

    #[test]
    fn a_webhook_hangs_only_after_several_slow_failures() {
        assert_eq!(after_failures(json!([{"name": "hook"}]), 2, TIMEOUT), None);
        assert_eq!(after_failures(json!([{"name": "hook"}]), 3, TIMEOUT), Some(Match::Yes));
        assert_eq!(after_failures(json!([{"name": "hook"}]), 50, Duration::from_millis(5)), None);
    }

    #[test]
    fn a_webhook_that_answers_for_other_objects_meanwhile_does_not_hang() {
        let rules = Rules::of_webhooks(json!([{"name": "hook"}]));
        let outages = Outages::new(&rules);
        outages.admitted(unchanged(&widget()));
        (0..8).for_each(|_| outages.failed("hook", TIMEOUT));
        assert_eq!(outages.ahead_of(unchanged(&widget())), None);
    }

    #[test]
    fn match_conditions_decide_who_is_behind_a_hanging_webhook() {
        for (expression, expected) in [
            ("object.metadata.name == 'w'", Some(Match::Yes)),
            ("object.metadata.name == 'x'", None),
            ("request.userInfo.username != 'node'", Some(Match::Yes)),
            ("request.userInfo.username != object.metadata.name", Some(Match::Maybe)),
        ] {
            let webhooks = json!([{"name": "hook", "matchConditions": [{"expression": expression}]}]);
            assert_eq!(after_failures(webhooks, 3, TIMEOUT), expected, "{expression}");
        }
    }

    #[test]
    fn nothing_is_certain_about_a_webhook_that_is_unread_or_shares_its_name() {
        assert_eq!(after_failures(json!([]), 3, TIMEOUT), Some(Match::Maybe));
        let namesakes = json!([{"name": "hook"}, {"name": "hook", "rules": []}]);
        assert_eq!(after_failures(namesakes, 3, TIMEOUT), Some(Match::Maybe));
    }
}
