//! When to write which record. It reads no clock and does no I/O.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use tokio::time::Instant;

use super::key::Key;

const FIRST_DELAY: Duration = Duration::from_secs(1);
const LONGEST_DELAY: Duration = Duration::from_mins(10);
/// A record that stands this long has a clean slate.
const FORGIVE_AFTER: Duration = Duration::from_mins(1);
/// From this many writes of one record on, something is said to revert it.
const REVERTED_AFTER: u32 = 3;

/// Why a record is not being written. The first is the one to report.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    Forbidden,
    Pruned,
    /// With a summary that quotes nothing.
    Rejected(String),
    Reverted,
}

/// How an attempt ended.
#[derive(Debug)]
pub enum RecordOutcome {
    Written,
    /// The object has changed, and the watch will say whether it still needs a record.
    Stale,
    /// Its namespace is not selected.
    OutOfScope,
    /// For a reason of this object's own.
    Failed(Trouble),
    /// For a reason that all objects share, so the caller pauses and the object is not held back.
    Postponed(Option<Trouble>),
}

/// A write to one version of an object.
#[derive(Clone, Debug)]
pub struct Job<T> {
    pub key: Key,
    pub version: String,
    pub records: T,
}

struct Entry<T> {
    uid: String,
    /// The last job, kept so that trouble can be traced to its contracts.
    job: Job<T>,
    /// Since when the job has not been needed.
    done_since: Option<Instant>,
    in_flight: bool,
    attempts: u32,
    not_before: Instant,
    trouble: Option<Trouble>,
}

pub struct Queue<T> {
    entries: HashMap<Key, Entry<T>>,
    due: BTreeSet<(Instant, Key)>,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { entries: HashMap::new(), due: BTreeSet::new() }
    }
}

impl<T: Clone> Queue<T> {
    /// The object with this uid lacks a record.
    pub fn want(&mut self, uid: &str, job: Job<T>, now: Instant) {
        let key = job.key.clone();
        if let Some(entry) = self.entries.get_mut(&key).filter(|entry| entry.uid == uid) {
            (entry.job, entry.done_since) = (job, None);
        } else {
            self.forget(&key);
            let uid = uid.to_owned();
            let entry =
                Entry { uid, job, done_since: None, in_flight: false, attempts: 0, not_before: now, trouble: None };
            self.entries.insert(key.clone(), entry);
        }
        self.schedule(&key);
    }

    /// The object lacks no record. Says whether that ends a trouble.
    pub fn settle(&mut self, key: &Key, now: Instant) -> bool {
        let Some(entry) = self.entries.get_mut(key) else { return false };
        entry.done_since.get_or_insert(now);
        self.due.remove(&(entry.not_before, key.clone()));
        entry.trouble.take_if(|trouble| *trouble != Trouble::Reverted).is_some()
    }

    /// The records that this very version of an object lacks.
    pub fn wanted_for(&self, key: &Key, version: &str) -> Option<&T> {
        self.entries.get(key).filter(|entry| entry.job.version == version).map(|entry| &entry.job.records)
    }

    /// After a new list: forgets the objects that were not in it.
    pub fn keep_only(&mut self, listed: impl Fn(&Key) -> bool) {
        self.entries.retain(|key, _| listed(key));
        self.due.retain(|(_, key)| listed(key));
    }

    /// The object is gone.
    pub fn forget(&mut self, key: &Key) {
        if let Some(entry) = self.entries.remove(key) {
            self.due.remove(&(entry.not_before, entry.job.key));
        }
    }

    /// After a namespace's labels change, offers again what was out of scope.
    pub fn reconsider(&mut self) {
        let waiting = self.entries.iter().filter(|(_, entry)| entry.done_since.is_none() && !entry.in_flight);
        self.due.extend(waiting.map(|(key, entry)| (entry.not_before, key.clone())));
    }

    /// Drops the history of records that have stood, and says whether any had been in trouble.
    pub fn forgive(&mut self, now: Instant) -> bool {
        let stood = |entry: &Entry<T>| entry.done_since.is_some_and(|since| now >= since + FORGIVE_AFTER);
        self.entries.extract_if(|_, entry| stood(entry)).filter(|(_, entry)| entry.trouble.is_some()).count() > 0
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.due.first().map(|(at, _)| *at)
    }

    /// A job that is due. The object gets no other until this one is [`finish`](Self::finish)ed.
    pub fn take(&mut self, now: Instant) -> Option<Job<T>> {
        self.next_due().filter(|at| *at <= now)?;
        let entry = self.entries.get_mut(&self.due.pop_first()?.1)?;
        entry.in_flight = true;
        Some(entry.job.clone())
    }

    /// Notes how a job ended, and says whether that changed the object's trouble.
    pub fn finish(&mut self, job: &Job<T>, outcome: RecordOutcome, now: Instant) -> bool {
        let Some(entry) = self.entries.get_mut(&job.key).filter(|entry| entry.in_flight) else { return false };
        entry.in_flight = false;
        let superseded = entry.job.version != job.version;
        if matches!(outcome, RecordOutcome::Written | RecordOutcome::Failed(_)) {
            entry.not_before = now + FIRST_DELAY.saturating_mul(2u32.saturating_pow(entry.attempts)).min(LONGEST_DELAY);
            entry.attempts = entry.attempts.saturating_add(1);
        }
        if matches!(outcome, RecordOutcome::Written | RecordOutcome::Stale) && !superseded {
            entry.done_since.get_or_insert(now);
        }
        let parked = matches!(outcome, RecordOutcome::OutOfScope) && !superseded;

        let before = entry.trouble.take();
        entry.trouble = match outcome {
            // What came before were failures, not writes that were undone.
            RecordOutcome::Written if matches!(before, Some(Trouble::Pruned | Trouble::Rejected(_))) => {
                (entry.attempts, entry.not_before) = (1, now + FIRST_DELAY);
                None
            }
            RecordOutcome::Written => (entry.attempts >= REVERTED_AFTER).then_some(Trouble::Reverted),
            RecordOutcome::OutOfScope => None,
            RecordOutcome::Failed(trouble) | RecordOutcome::Postponed(Some(trouble)) => Some(trouble),
            RecordOutcome::Stale | RecordOutcome::Postponed(None) => before.clone(),
        };
        let changed = entry.trouble != before;
        if !parked {
            self.schedule(&job.key);
        }
        changed
    }

    pub fn troubles(&self) -> impl Iterator<Item = (&Trouble, &Job<T>)> {
        self.entries.values().filter_map(|entry| Some((entry.trouble.as_ref()?, &entry.job)))
    }

    fn schedule(&mut self, key: &Key) {
        if let Some(entry) = self.entries.get(key).filter(|entry| entry.done_since.is_none() && !entry.in_flight) {
            self.due.insert((entry.not_before, key.clone()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(version: u32) -> Job<()> {
        Job { key: Key { namespace: "ns".into(), name: "a".into() }, version: version.to_string(), records: () }
    }

    /// Writes a record that is reverted at once, `times` times, and returns the seconds waited before each write.
    fn fight(queue: &mut Queue<()>, now: &mut Instant, times: u32) -> Vec<u64> {
        let round = |version| {
            queue.want("uid", job(version), *now);
            let wait = queue.next_due().unwrap() - *now;
            *now += wait;
            let taken = queue.take(*now).unwrap();
            queue.finish(&taken, RecordOutcome::Written, *now);
            queue.settle(&taken.key, *now);
            wait.as_secs()
        };
        (0..times).map(round).collect()
    }

    #[test]
    fn a_record_is_written_once() {
        let (mut queue, mut now) = (Queue::default(), Instant::now());
        assert_eq!(fight(&mut queue, &mut now, 1), [0]);
        assert_eq!((queue.next_due(), queue.troubles().count()), (None, 0));
    }

    #[test]
    fn a_reverted_record_is_written_ever_more_rarely_until_it_stands() {
        let (mut queue, mut now) = (Queue::default(), Instant::now());
        assert_eq!(fight(&mut queue, &mut now, 13), [0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600]);
        assert_eq!(queue.troubles().next().unwrap().0, &Trouble::Reverted);

        assert!(!queue.forgive(now + FORGIVE_AFTER / 2));
        now += FORGIVE_AFTER;
        assert!(queue.forgive(now));
        assert_eq!(fight(&mut queue, &mut now, 1), [0]);
    }

    #[test]
    fn a_new_object_of_the_same_name_does_not_inherit_the_delay() {
        let (mut queue, mut now) = (Queue::default(), Instant::now());
        fight(&mut queue, &mut now, 5);
        queue.want("another", job(9), now);
        assert!(queue.take(now).is_some());
    }

    #[test]
    fn a_version_that_arrives_during_a_write_waits_for_it() {
        let (mut queue, now) = (Queue::default(), Instant::now());
        queue.want("uid", job(1), now);
        let first = queue.take(now).unwrap();
        queue.want("uid", job(2), now);
        assert!(queue.take(now).is_none());
        queue.finish(&first, RecordOutcome::Stale, now);
        assert_eq!(queue.take(now).unwrap().version, "2");
    }

    #[test]
    fn a_record_out_of_scope_waits_for_its_namespace() {
        let (mut queue, now) = (Queue::default(), Instant::now());
        queue.want("uid", job(1), now);
        let taken = queue.take(now).unwrap();
        queue.finish(&taken, RecordOutcome::OutOfScope, now);
        assert_eq!(queue.next_due(), None);
        queue.reconsider();
        assert!(queue.take(now).is_some());
    }

    #[test]
    fn a_write_that_succeeds_after_failures_is_not_called_reverted() {
        let (mut queue, now) = (Queue::default(), Instant::now());
        queue.want("uid", job(1), now);
        let failures = std::iter::repeat_with(|| RecordOutcome::Failed(Trouble::Pruned)).take(4);
        for outcome in failures.chain([RecordOutcome::Written]) {
            let taken = queue.take(now + LONGEST_DELAY).unwrap();
            queue.finish(&taken, outcome, now);
        }
        assert_eq!(queue.troubles().count(), 0);
    }
}
