//! The report for people. All text from the cluster goes through [`escape_controls`].

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use lockstep_core::escape_controls;
use lockstep_doctor::{Cause, FindingType, Objects, ScanFinding, ScanReport};

/// How many objects of a finding are listed by default.
pub const FIRST_OBJECTS: usize = 20;
const LABEL_WIDTH: usize = 10;
const ADVICE_WIDTH: usize = 88;
const SKIPPED_NAMES: usize = 3;
const BOLD: Style = Style::new().bold();

pub fn write(out: &mut impl Write, report: &ScanReport, object_limit: usize) -> io::Result<()> {
    for finding in &report.findings {
        write_finding(out, finding)?;
        write_objects(out, &finding.objects, object_limit)?;
        writeln!(out)?;
    }
    write_summary(out, report)
}

fn write_finding(out: &mut impl Write, finding: &ScanFinding) -> io::Result<()> {
    let colour = match finding.r#type {
        FindingType::MutatedOnUpdate | FindingType::Unknown => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    };
    let style = colour.on_default().bold();
    writeln!(out, "{style}{}{style:#}: {BOLD}{}{BOLD:#}", finding.r#type, escape_controls(&headline(finding)))?;
    let message = finding.message.iter().flat_map(|message| message.lines()).filter(|line| !line.trim().is_empty());
    write_field(out, "Message:", message)?;
    write_field(out, "Paths:", &finding.paths)?;
    let others = finding.mutators.iter().filter(|mutator| Some(*mutator) != finding.culprit.as_ref());
    write_field(out, "Mutators:", others.map(ToString::to_string))?;
    write_field(out, "Unlisted:", &finding.unlisted)?;
    let mixed = finding.mixed.then(|| "The above is one sample: the answers differ.".to_owned());
    let inferred = (finding.inferred > 0).then(|| {
        format!("Not waited for, as the webhook's rules take them in: {}.", count(finding.inferred, "object"))
    });
    write_field(out, "Note:", mixed.into_iter().chain(inferred))?;
    write_field(out, "Try:", finding.advice.iter().flat_map(|step| wrap(step)))
}

fn headline(finding: &ScanFinding) -> String {
    let culprit = |unnamed: &str| finding.culprit.as_ref().map_or_else(|| unnamed.to_owned(), ToString::to_string);
    match finding.cause {
        Cause::Webhook if finding.r#type == FindingType::WebhookUnreachable => {
            format!("no answer from {}", culprit("a webhook"))
        }
        Cause::Webhook | Cause::Policy => format!("refused by {}", culprit("admission")),
        Cause::MatchCondition => format!("an error in the matchConditions of {}", culprit("a webhook")),
        Cause::Mutation if finding.message.is_some() => format!("a bad patch from {}", culprit("a mutator")),
        Cause::Mutation if finding.mutators.is_empty() => "changed, though no known mutator matches".to_owned(),
        Cause::Mutation => format!("changed by {}", culprit("one or more mutators")),
        Cause::Validation => "refused by the schema or built-in validation".to_owned(),
        Cause::BuiltInAdmission => "refused by an admission plugin of the API server".to_owned(),
        Cause::NamespaceMissing => "left behind by a namespace that was removed".to_owned(),
        Cause::Permission => "no permission".to_owned(),
        Cause::DryRunRefused => format!("dry runs are refused by {}", culprit("a webhook")),
        Cause::Conflict => "a conflict at every try".to_owned(),
        Cause::Throttled => "too many requests at every try".to_owned(),
        Cause::Timeout => format!("perhaps behind {}", culprit("a webhook")),
        _ => "the API did not answer".to_owned(),
    }
}

fn write_field(out: &mut impl Write, label: &str, lines: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
    for (index, line) in lines.into_iter().enumerate() {
        writeln!(out, "  {:LABEL_WIDTH$}{}", if index == 0 { label } else { "" }, escape_controls(line.as_ref()))?;
    }
    Ok(())
}

/// Breaks text into lines between words. A command stays on one, so that it can be copied.
fn wrap(text: &str) -> Vec<String> {
    if text.starts_with("kubectl ") {
        return vec![text.to_owned()];
    }
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < ADVICE_WIDTH => line.extend([" ", word]),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

fn write_objects(out: &mut impl Write, objects: &Objects, limit: usize) -> io::Result<()> {
    if objects.count() == 0 {
        return Ok(());
    }
    let rows = || {
        let listed = objects.sorted().take(limit).map(|each| [each.kind, each.namespace.unwrap_or("-"), each.name]);
        std::iter::once(["KIND", "NAMESPACE", "NAME"]).chain(listed).map(|row| row.map(escape_controls))
    };
    let [kinds, namespaces] = [0, 1].map(|column| rows().map(|row| row[column].len()).max().unwrap_or_default());
    writeln!(out)?;
    for [kind, namespace, name] in rows() {
        writeln!(out, "  {kind:kinds$}   {namespace:namespaces$}   {name}")?;
    }
    if objects.count() > limit {
        writeln!(out, "  and {} more, which -o wide lists", objects.count() - limit)?;
    }
    Ok(())
}

fn write_summary(out: &mut impl Write, report: &ScanReport) -> io::Result<()> {
    let ScanReport { summary, resources, .. } = report;
    let place = report
        .namespace
        .as_ref()
        .map_or("all namespaces".into(), |name| format!("namespace {}", escape_controls(name)));
    let others = [
        (summary.stuck_terminating, "StuckTerminating"),
        (summary.stuck_orphan, "StuckOrphan"),
        (summary.frozen, "Frozen"),
        (summary.webhook_unreachable, "WebhookUnreachable"),
        (summary.mutated_on_update, "MutatedOnUpdate"),
        (summary.unknown, "Unknown"),
        (summary.deleted, "deleted meanwhile"),
    ];
    if resources.is_empty() && report.complete && report.findings.is_empty() {
        writeln!(out, "Nothing to check in {place}: no kind there is intercepted on UPDATE or DELETE.")?;
    } else {
        let (objects, kinds) = (count(summary.objects, "object"), count(resources.len(), "kind"));
        write!(out, "Checked {objects} of {kinds} in {place}: {} healthy", summary.healthy)?;
        for (number, result) in others.into_iter().filter(|(number, _)| *number > 0) {
            write!(out, ", {number} {result}")?;
        }
        writeln!(out, ".")?;
    }

    let mut skipped: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for each in &report.skipped {
        skipped.entry(each.reason).or_default().push(&each.resource);
    }
    for (reason, names) in skipped {
        let (named, rest) = names.split_at(names.len().min(SKIPPED_NAMES));
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        writeln!(out, "Skipped {}{more}: {reason}.", escape_controls(&named.join(", ")))?;
    }
    report.notes.iter().try_for_each(|note| writeln!(out, "Note: {}", escape_controls(note)))
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
