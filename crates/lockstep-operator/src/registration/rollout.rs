//! The order in which a contract's two configurations change.
//!
//! They take effect apart, and nothing links a write's two calls. So the validator first admits what either generation
//! does, then the defaulter is switched, and only then does the old generation go. Which step is next is read from the
//! stored configurations, so a new leader goes on where the last one stopped.

use std::time::Duration;

use lockstep_core::hosting::Route;
use tokio::time::Instant;

use super::configuration::{Configuration, Resources};

/// How long a write that the old defaulter has answered is given to reach the validator.
const DRAIN_AFTER_AN_EDIT: Duration = Duration::from_secs(3);
/// The same where there is no validator yet, so that bad writes pass meanwhile.
const DRAIN_WHILE_UNGUARDED: Duration = Duration::from_secs(1);

/// The mutating configuration and the validating one.
type Pair<'a> = [Option<&'a Configuration>; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The validator overlaps, and the defaulter stays as it is.
    Overlap,
    /// The validator overlaps, and the defaulter is the new one. If that is in force, this lasts until the given time.
    Switch(Option<Instant>),
    /// Both are the new ones.
    Finish,
}

/// What a leader knows of writes that an earlier defaulter has answered, or none has.
#[derive(Clone, Copy, Debug, Default)]
pub enum Rollout {
    #[default]
    Unseen,
    Switching,
    DrainingUntil(Instant),
    Drained,
}

/// Whether the two send the same resources to the same generations. Other differences can be mended in any order.
fn same_calls(a: Option<&Configuration>, b: Option<&Configuration>) -> bool {
    fn calls(configuration: &Configuration) -> (Option<Route<'_>>, Resources) {
        let mut resources = Resources::new();
        configuration.add_resources_to(&mut resources);
        (configuration.route(), resources)
    }
    a.map(calls) == b.map(calls)
}

impl Rollout {
    /// The step to take from `stored` towards `goal`. `overlap` is the validator that suits both, and `proven` is what
    /// was last shown to be in force.
    pub fn step(
        &mut self,
        stored: Pair<'_>,
        proven: Option<Pair<'_>>,
        goal: Pair<'_>,
        overlap: Option<&Configuration>,
        now: Instant,
    ) -> Step {
        let in_force = |phase: usize, wanted| {
            same_calls(stored[phase], wanted) && proven.is_some_and(|proven| same_calls(proven[phase], wanted))
        };
        if !same_calls(stored[0], goal[0]) {
            *self = Self::Switching;
            return if in_force(1, overlap) { Step::Switch(None) } else { Step::Overlap };
        }
        let overlaps = matches!(stored[1].and_then(Configuration::route), Some(Route::ValidateEither(..)));
        let may_be_draining = match *self {
            Self::Unseen => goal[0].is_some() || overlaps,
            Self::Switching => true,
            Self::DrainingUntil(end) => now < end,
            Self::Drained => false,
        };
        if !may_be_draining || goal[1].is_none() || same_calls(stored[1], goal[1]) {
            *self = Self::Drained;
            return Step::Finish;
        }
        if let Self::DrainingUntil(end) = *self {
            return Step::Switch(Some(end));
        }
        let drain = if stored[1].is_some() { DRAIN_AFTER_AN_EDIT } else { DRAIN_WHILE_UNGUARDED };
        let end = in_force(0, goal[0]).then(|| now + drain);
        *self = end.map_or(Self::Switching, Self::DrainingUntil);
        Step::Switch(end)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn calling(path: &str) -> Configuration {
        let hook = json!({"name": "", "clientConfig": {"url": format!("https://a{path}")}});
        serde_json::from_value(json!({"metadata": {}, "webhooks": [hook]})).unwrap()
    }

    #[test]
    fn each_step_of_an_edit_waits_until_the_one_before_is_in_force_under_any_leader() {
        let all =
            ["/mutate/c/u/1", "/mutate/c/u/2", "/validate/c/u/1", "/validate/c/u/02", "/validate/c/u/2"].map(calling);
        let [m1, m2, v1, either, v2] = all.each_ref().map(Some);
        let (start, mut lasting) = (Instant::now(), Rollout::default());
        let end = start + DRAIN_AFTER_AN_EDIT;
        for (stored, proven, expected) in [
            ([m1, v1], Some([m1, v1]), Step::Overlap),
            ([m1, either], None, Step::Overlap),
            ([m1, either], Some([m1, v1]), Step::Overlap),
            ([m1, either], Some([m1, either]), Step::Switch(None)),
            ([m2, either], Some([m1, either]), Step::Switch(None)),
            ([m2, either], Some([m2, either]), Step::Switch(Some(end))),
        ] {
            assert_eq!(lasting.step(stored, proven, [m2, v2], either, start), expected);
            assert_eq!(Rollout::default().step(stored, proven, [m2, v2], either, start), expected);
        }
        assert_eq!(lasting.step([m2, either], Some([m2, either]), [m2, v2], either, end), Step::Finish);
    }

    #[test]
    fn a_first_validator_waits_for_its_defaulter_and_only_if_it_has_one() {
        let all = ["/mutate/c/u/1", "/validate/c/u/1"].map(calling);
        let ([defaulter, validator], now) = (all.each_ref().map(Some), Instant::now());
        let step = |stored, goal| Rollout::default().step(stored, Some(stored), goal, None, now);
        assert_eq!(step([None, None], [None, validator]), Step::Finish);
        assert_eq!(step([None, None], [defaulter, validator]), Step::Switch(None));
        assert_eq!(step([defaulter, None], [defaulter, validator]), Step::Switch(Some(now + DRAIN_WHILE_UNGUARDED)));
    }
}
