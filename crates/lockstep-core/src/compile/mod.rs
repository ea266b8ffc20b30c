//! From a spec to [`Rules`], or to all of its faults at once.

mod conflicts;
mod entry;
mod manifest;
mod scope;

use serde_json::Value;

pub(crate) use manifest::read_manifest;

use self::entry::Declared;
use crate::expected::Forms;
use crate::expression::{Expression, Names};
use crate::fault::SyntaxError;
use crate::limits::MAX_ENTRIES;
use crate::message::Template;
use crate::path::Path;
use crate::rules::{Entry, Protection, Rules};
use crate::spec::{ContractSpec, DeletionRule, Severity};
use crate::{Fault, Faults};

/// Collects faults.
#[derive(Debug, Default)]
pub(crate) struct Report(pub Vec<Fault>);

impl Report {
    fn add(&mut self, place: impl Into<String>, message: impl Into<String>) {
        self.add_error(place, SyntaxError::whole(message));
    }

    fn add_error(&mut self, place: impl Into<String>, error: SyntaxError) {
        self.0.push(Fault { place: place.into(), position: error.position, message: error.message });
    }

    fn keep<T>(&mut self, place: String, result: Result<T, SyntaxError>) -> Option<T> {
        result.map_err(|error| self.add_error(place, error)).ok()
    }

    /// The items within a limit. Any beyond it are a fault, and are not looked at.
    fn limited<'a, T>(&mut self, place: &str, items: &'a [T], limit: usize) -> &'a [T] {
        if items.len() > limit {
            self.add(place, format!("has {} items; the limit is {limit}", items.len()));
        }
        &items[..items.len().min(limit)]
    }

    fn expression(&mut self, place: &str, source: Option<&str>, names: &Names<'_>) -> Option<Expression> {
        let compiled = Expression::compile(source?, names);
        compiled.map_err(|errors| errors.into_iter().for_each(|error| self.add_error(place, error))).ok()
    }

    fn template(&mut self, place: String, source: Option<&str>) -> Option<Template> {
        self.keep(place, Template::parse(source?))
    }
}

/// Whether CEL can use this as the name of a field.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !matches!(name, "false" | "in" | "null" | "true")
}

pub(crate) fn compile(name: &str, spec: &ContractSpec) -> Result<Rules, Faults> {
    let mut report = Report::default();
    scope::check(name, spec, &mut report);

    let fields = report.limited("spec.fields", &spec.fields, MAX_ENTRIES);
    let paths: Vec<_> = fields.iter().map(|field| Path::parse(&field.path)).collect();
    let entries: Vec<_> =
        fields.iter().zip(&paths).map(|(field, path)| (field.name.as_str(), path.as_ref().ok())).collect();
    let params = Value::Object(spec.params.clone());
    let names = Names { params: &params, fields: &entries, has_parent: false, has_self: false };

    let mut declared = Vec::new();
    for (index, (field, path)) in fields.iter().zip(&paths).enumerate() {
        let compiled = entry::compile(index, field, path.clone(), &names, &mut report);
        declared.extend(compiled);
    }
    conflicts::check(&declared, &mut report);

    let deletion = report.limited("spec.deletion", &spec.deletion, MAX_ENTRIES);
    let deletion = (0..deletion.len()).map(|index| protection(deletion, index, &names, &mut report)).collect();

    if !report.0.is_empty() {
        return Err(Faults(report.0));
    }
    let forms = declared.iter().filter(|declared| !declared.form.is_empty());
    let forms = Forms::new(forms.map(|declared| (declared.entry.path.clone(), declared.form.clone())).collect());
    let entries = declared
        .into_iter()
        .map(|Declared { entry, .. }| Entry { sets_within: forms.sets_within(&entry.path), ..entry })
        .collect();
    Ok(Rules { name: name.to_owned(), entries, deletion, forms })
}

fn protection(rules: &[DeletionRule], index: usize, names: &Names<'_>, report: &mut Report) -> Protection {
    let rule = &rules[index];
    let place = |key: &str| format!("spec.deletion[{index}].{key}");
    if rule.name.is_empty() || !rule.name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)) {
        report.add(place("name"), "must consist of letters, digits, `_`, `.` and `-`");
    } else if rules[..index].iter().any(|earlier| earlier.name == rule.name) {
        report.add(place("name"), format!("another deletion rule is named `{}`", rule.name));
    }
    Protection {
        name: rule.name.clone(),
        when: report.expression(&place("when"), rule.when.as_deref(), names),
        message: report.template(place("message"), rule.message.as_deref()),
        only_warns: rule.severity == Severity::Warning,
    }
}
