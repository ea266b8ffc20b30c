//! Counts results and groups them by cause, in memory that does not grow with the number of messages.

use std::collections::BTreeMap;

use super::advice::advice;
use super::diagnosis::Diagnosis;
use super::{Cause, Culprit, FindingType, Objects, ResourceSummary, ScanFinding, ScanReport, Summary};
use crate::api::Failure;
use crate::examine::Health;
use crate::object::Stored;
use crate::plan::Plan;
use crate::rules::Unread;

/// Findings for one culprit. Any further messages share the last, which is then `mixed`.
const VARIANTS: usize = 10;
const MESSAGE_BYTES: usize = 4096;
const PATHS: usize = 100;
/// No search for a Secret's values could find them cut short or encoded, so none of the text is shown.
const WITHHELD: &str = "(withheld, because it may quote the Secret)";

type Family = (FindingType, Cause, Option<Culprit>, Vec<Culprit>);

struct Variant {
    /// The message without the object's name.
    template: Option<String>,
    finding: ScanFinding,
}

/// A report in the making.
pub struct Tally {
    report: ScanReport,
    families: BTreeMap<Family, Vec<Variant>>,
}

impl Tally {
    pub fn new(namespace: Option<&str>) -> Self {
        let report = ScanReport {
            complete: false,
            namespace: namespace.map(str::to_owned),
            summary: Summary::default(),
            findings: Vec::new(),
            resources: Vec::new(),
            skipped: Vec::new(),
            notes: Vec::new(),
        };
        Self { report, families: BTreeMap::new() }
    }

    pub fn summary(&self) -> &Summary {
        &self.report.summary
    }

    pub fn note(&mut self, note: String) {
        self.report.notes.push(note);
    }

    pub fn note_unread(&mut self, unread: &[Unread]) {
        if let Some(Unread { failure, .. }) = unread.first() {
            self.note(format!("some admission rules could not be read, so mutators may go unnamed: {failure}"));
        }
    }

    pub fn expect(&mut self, plan: &Plan) {
        self.report.skipped.clone_from(&plan.skipped);
        for resource in plan.targets.iter().map(|target| &target.resource) {
            let (name, api_version, kind) = (resource.name(), resource.api_version(), resource.kind.clone());
            if self.report.resources.iter().all(|known| known.resource != name) {
                self.report.resources.push(ResourceSummary {
                    resource: name,
                    api_version,
                    kind,
                    objects: 0,
                    healthy: 0,
                });
            }
        }
    }

    pub fn add_object(&mut self, stored: &Stored, health: Health) {
        self.count(stored, &health);
        let Health::Affected(mut diagnosis) = health else { return };
        let (resource, metadata) = (&stored.resource, &stored.metadata);
        if resource.is_secret() && diagnosis.cause != Cause::Permission && diagnosis.message.is_some() {
            diagnosis.message = Some(WITHHELD.to_owned());
        }
        let inferred = diagnosis.inferred;
        let finding = self.finding_for(*diagnosis, &[&metadata.name, &metadata.namespace]);
        finding.objects.push(resource, &metadata.namespace, &metadata.name);
        finding.inferred += usize::from(inferred);
    }

    /// Notes a resource or an API version whose objects could not all be listed.
    pub fn add_unlisted(&mut self, name: String, failure: &Failure) {
        let unlisted = &mut self.finding_for(Diagnosis::unknown(failure), &[&name]).unlisted;
        if !unlisted.contains(&name) {
            unlisted.push(name);
        }
    }

    fn count(&mut self, stored: &Stored, health: &Health) {
        let summary = &mut self.report.summary;
        summary.objects += 1;
        *match health {
            Health::Healthy => &mut summary.healthy,
            Health::Deleted => &mut summary.deleted,
            Health::Affected(diagnosis) => match diagnosis.r#type {
                FindingType::StuckTerminating => &mut summary.stuck_terminating,
                FindingType::StuckOrphan => &mut summary.stuck_orphan,
                FindingType::Frozen => &mut summary.frozen,
                FindingType::WebhookUnreachable => &mut summary.webhook_unreachable,
                FindingType::MutatedOnUpdate => &mut summary.mutated_on_update,
                FindingType::Unknown => &mut summary.unknown,
            },
        } += 1;
        let name = stored.resource.name();
        if let Some(resource) = self.report.resources.iter_mut().find(|known| known.resource == name) {
            resource.objects += 1;
            resource.healthy += usize::from(matches!(health, Health::Healthy));
        }
    }

    fn finding_for(&mut self, mut diagnosis: Diagnosis, names: &[&str]) -> &mut ScanFinding {
        diagnosis.paths.truncate(PATHS);
        diagnosis.message = diagnosis.message.map(shorten);
        let Diagnosis { r#type, cause, culprit, mutators, message, paths, .. } = diagnosis.clone();
        let template = message.clone().map(|text| names.iter().fold(text, |text, name| without_word(&text, name)));
        // One outage or one missing role is one problem, however it is worded.
        let limit = if r#type == FindingType::WebhookUnreachable || cause == Cause::Permission { 1 } else { VARIANTS };
        let variants = self.families.entry((r#type, cause, culprit, mutators)).or_default();
        let same = variants.iter().position(|known| {
            known.finding.paths == paths
                && (diagnosis.inferred || known.template == template || known.finding.message == message)
        });
        if same.is_none() && variants.len() < limit {
            variants.push(Variant { template, finding: empty_finding(diagnosis) });
        } else if let (None, Some(last)) = (same, variants.last_mut()) {
            last.finding.mixed = true;
        }
        let index = same.unwrap_or(variants.len() - 1);
        &mut variants[index].finding
    }

    pub fn into_report(self, complete: bool) -> ScanReport {
        let mut findings = Vec::new();
        for mut variants in self.families.into_values() {
            variants.sort_by(|a, b| (&a.template, &a.finding.paths).cmp(&(&b.template, &b.finding.paths)));
            findings.extend(variants.into_iter().map(|variant| variant.finding));
        }
        ScanReport { complete, findings, ..self.report }
    }
}

fn empty_finding(diagnosis: Diagnosis) -> ScanFinding {
    let advice = advice(&diagnosis);
    let Diagnosis { r#type, cause, culprit, mutators, message, paths, .. } = diagnosis;
    let (unlisted, objects) = (Vec::new(), Objects::default());
    ScanFinding {
        r#type,
        cause,
        culprit,
        mutators,
        message,
        paths,
        mixed: false,
        advice,
        inferred: 0,
        unlisted,
        objects,
    }
}

fn shorten(message: String) -> String {
    if message.len() <= MESSAGE_BYTES {
        return message;
    }
    format!("{}...", &message[..message.floor_char_boundary(MESSAGE_BYTES)])
}

/// The text with a mark wherever the word stands by itself.
fn without_word(text: &str, word: &str) -> String {
    if word.is_empty() {
        return text.to_owned();
    }
    let in_word = |character: char| character.is_alphanumeric() || character == '-';
    let (mut result, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        if !text[..start].ends_with(in_word) && !text[end..].starts_with(in_word) {
            result.extend([&text[copied..start], "\0"]);
            copied = end;
        }
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::discovery::tests::resource;
    use crate::object::tests::stored;

    fn findings<S: AsRef<str>>(r#type: FindingType, refusals: impl IntoIterator<Item = (S, S)>) -> Vec<ScanFinding> {
        let mut tally = Tally::new(None);
        for (name, message) in refusals {
            let object = json!({"metadata": {"name": name.as_ref(), "namespace": "shop"}});
            let message = Some(message.as_ref().to_owned());
            let diagnosis = Diagnosis { message, ..Diagnosis::new(r#type, Cause::Webhook) };
            tally.add_object(&stored(resource("a.dev", "v1", "Widget"), &object), diagnosis.into());
        }
        tally.into_report(true).findings
    }

    fn names(findings: &[ScanFinding]) -> Vec<Vec<&str>> {
        findings.iter().map(|finding| finding.objects.sorted().map(|object| object.name).collect()).collect()
    }

    #[test]
    fn messages_that_differ_only_in_the_objects_name_are_one_finding() {
        let found = findings(FindingType::Frozen, [("b", "shop/b is bad"), ("c", "too big"), ("a", "shop/a is bad")]);
        assert_eq!(names(&found), [vec!["a", "b"], vec!["c"]]);
        assert!(found.iter().all(|finding| !finding.mixed));
    }

    #[test]
    fn a_name_that_happens_to_be_a_word_of_the_message_splits_nothing() {
        let found = findings(FindingType::Frozen, [("big", "too big"), ("a", "too big")]);
        assert_eq!(names(&found), [["a", "big"]]);
    }

    #[test]
    fn endless_variety_is_capped_and_loses_no_object() {
        let found = findings(FindingType::Frozen, (0..500).map(|n| (format!("w{n}"), format!("size {n} is bad"))));
        assert_eq!(found.len(), VARIANTS);
        assert_eq!(names(&found).concat().len(), 500);
        let mixed: Vec<_> = found.iter().filter(|finding| finding.mixed).map(|f| f.objects.count()).collect();
        assert_eq!(mixed, [491]);
    }

    #[test]
    fn an_outage_is_one_finding_however_it_is_worded() {
        let found = findings(FindingType::WebhookUnreachable, [("a", "connection refused"), ("b", "EOF")]);
        assert_eq!(names(&found), [["a", "b"]]);
    }

    #[test]
    fn a_huge_message_is_cut_between_characters() {
        let found = findings(FindingType::Frozen, [("a".to_owned(), "€".repeat(5000))]);
        assert_eq!(found[0].message, Some("€".repeat(1365) + "..."));
    }
}
