//! Checks a decoded value against the keywords of its schema.

use std::collections::{HashMap, HashSet};

use lockstep_json::location::{Location, Segment};
use serde_json::{Map, Value};

use super::crd_rules::CrdRules;
use super::go_values::wrong_format;
use super::mismatch::{Mismatch, REQUIRED, wrong_type};
use super::node::Schema;
use crate::base::text::show;
use crate::expression::Pattern;
use crate::json::clean::clean;

impl Schema<'_> {
    /// What the schema refuses in a [decoded](Self::decode) object: types, required fields, enums, bounds, patterns and
    /// repeated list keys. It runs neither a CRD's `x-kubernetes-validations` nor a built-in kind's validation in Go.
    pub fn validate(self, object: &Value) -> Vec<Mismatch> {
        let mut validator = Validator::default();
        validator.visit(self, None, object);
        validator.mismatches
    }

    /// As [`validate`](Self::validate), with a CRD's own rules. An update is not refused for a part that it leaves alone.
    pub(crate) fn validate_write(self, stored: Option<&Value>, object: &Value) -> Vec<Mismatch> {
        let mut validator = Validator { crd_rules: Some(CrdRules::default()), ..Validator::default() };
        validator.visit(self, stored, object);
        validator.mismatches
    }
}

#[derive(Default)]
struct Validator<'a> {
    location: Location,
    mismatches: Vec<Mismatch>,
    /// `None` for one that does not compile, which then allows anything.
    patterns: HashMap<&'a str, Option<Pattern>>,
    crd_rules: Option<CrdRules<'a>>,
}

impl<'a> Validator<'a> {
    fn refuse(&mut self, problem: Option<String>) {
        self.mismatches.extend(problem.map(|message| Mismatch::at(&self.location, message)));
    }

    fn inside(&mut self, segment: Segment, check: impl FnOnce(&mut Self)) {
        self.location.0.push(segment);
        check(self);
        self.location.0.pop();
    }

    fn visit(&mut self, schema: Schema<'a>, old: Option<&Value>, value: &Value) {
        if !schema.body.is_object()
            || old == Some(value)
            || (value.is_null() && (schema.is_go || schema.keyword("nullable") == true))
        {
            return;
        }
        if let Some(problem) = wrong_type(schema, value).or_else(|| wrong_format(schema, value)) {
            return self.refuse(Some(problem));
        }
        self.refuse(outside_enum(schema, value));
        match value {
            Value::Number(number) => self.refuse(number.as_f64().and_then(|number| out_of_bounds(schema, number))),
            Value::String(text) => {
                self.refuse(wrong_size(schema, text.chars().count(), "Length", "characters"));
                let problem = self.unmatched(schema, text);
                self.refuse(problem.map(|pattern| format!("{} does not match {pattern}", show(Some(value)))));
            }
            Value::Array(items) => self.visit_items(schema, old, items),
            Value::Object(map) => self.visit_map(schema, old, map),
            Value::Null | Value::Bool(_) => {}
        }
        // In a built-in kind these only restate a type.
        if !schema.is_go {
            self.visit_alternatives(schema, value);
            let broken = self.crd_rules.as_mut().map(|rules| rules.broken(schema, old, value));
            broken.into_iter().flatten().for_each(|message| self.refuse(Some(message)));
        }
    }

    /// The schema's pattern, if the text does not match it.
    fn unmatched(&mut self, schema: Schema<'a>, text: &str) -> Option<&'a str> {
        let source = schema.keyword("pattern").as_str()?;
        let pattern = self.patterns.entry(source).or_insert_with(|| Pattern::compile(source).ok()).as_ref()?;
        (!pattern.is_match(text)).then_some(source)
    }

    fn visit_items(&mut self, schema: Schema<'a>, old: Option<&Value>, items: &[Value]) {
        self.refuse(wrong_size(schema, items.len(), "Items", "items"));
        // Go's validation lets some keyed lists repeat a key, as `env` may.
        let is_keyed = !schema.is_go && schema.is_keyed_list();
        let stored = old.and_then(Value::as_array).filter(|_| is_keyed).into_iter().flatten();
        let stored: HashMap<_, _> = stored.map(|item| (schema.identity_of(item), item)).collect();
        let mut seen = HashSet::new();
        for (index, item) in items.iter().enumerate() {
            let identity = is_keyed.then(|| schema.identity_of(item));
            let old = identity.as_ref().and_then(|identity| stored.get(identity).copied());
            let repeat = identity.and_then(|identity| seen.replace(identity));
            self.inside(Segment::Index(index), |this| {
                this.refuse(repeat.map(|identity| format!("{} is in the list already", show(Some(&identity)))));
                this.visit(schema.items(), old, item);
            });
        }
    }

    fn visit_map(&mut self, schema: Schema<'a>, old: Option<&Value>, map: &Map<String, Value>) {
        self.refuse(wrong_size(schema, map.len(), "Properties", "keys"));
        let required = schema.keyword("required").as_array().into_iter().flatten().filter_map(Value::as_str);
        for key in required.filter(|key| !map.contains_key(*key)) {
            self.inside(Segment::Key(key.into()), |this| this.refuse(Some(REQUIRED.to_owned())));
        }
        for (key, value) in map {
            // What the schema itself says of `metadata`, such as a pattern for the name, counts too.
            let own = schema.body["properties"].get(key).map(|site| schema.part(site));
            self.inside(Segment::Key(key.as_str().into()), |this| {
                this.visit(own.unwrap_or_else(|| schema.property(key)), old.and_then(|old| old.get(key)), value);
            });
        }
    }

    fn visit_alternatives(&mut self, schema: Schema<'a>, value: &Value) {
        let parts =
            |keyword: &str| schema.body[keyword].as_array().into_iter().flatten().map(move |site| schema.part(site));
        parts("allOf").for_each(|part| self.visit(part, None, value));
        for (keyword, wanted, problem) in [("anyOf", 1..=usize::MAX, "at least one"), ("oneOf", 1..=1, "exactly one")] {
            let fitting = parts(keyword).filter(|part| self.fits(*part, value)).count();
            let is_unmet = schema.body[keyword].is_array() && !wanted.contains(&fitting);
            self.refuse(is_unmet.then(|| format!("must fit {problem} of the schemas in {keyword}")));
        }
        let is_excluded = schema.body.get("not").is_some_and(|site| self.fits(schema.part(site), value));
        self.refuse(is_excluded.then(|| "must not fit the schema in `not`".to_owned()));
    }

    fn fits(&mut self, schema: Schema<'a>, value: &Value) -> bool {
        let before = self.mismatches.len();
        self.visit(schema, None, value);
        self.mismatches.drain(before..).count() == 0
    }
}

fn outside_enum(schema: Schema<'_>, value: &Value) -> Option<String> {
    let choices = schema.keyword("enum");
    let is_chosen = choices.as_array()?.iter().any(|choice| clean(choice) == clean(value));
    (!is_chosen).then(|| format!("{} is not among the schema's values, {}", show(Some(value)), show(Some(choices))))
}

fn out_of_bounds(schema: Schema<'_>, number: f64) -> Option<String> {
    let bound = |keyword: &str| schema.keyword(keyword).as_f64();
    let is_exclusive = |keyword: &str| schema.keyword(keyword) == true;
    let is_multiple = |factor: f64| ((number / factor).round() * factor - number).abs() <= number.abs() * 1e-9;
    let wanted = match (bound("minimum"), bound("maximum"), bound("multipleOf")) {
        (Some(least), ..) if number <= least && is_exclusive("exclusiveMinimum") => format!("more than {least}"),
        (Some(least), ..) if number < least => format!("at least {least}"),
        (_, Some(most), _) if number >= most && is_exclusive("exclusiveMaximum") => format!("less than {most}"),
        (_, Some(most), _) if number > most => format!("at most {most}"),
        (.., Some(factor)) if !is_multiple(factor) => format!("a multiple of {factor}"),
        _ => return None,
    };
    Some(format!("is {number}, and the schema wants {wanted}"))
}

/// Checks `minLength` and `maxLength`, or their like.
fn wrong_size(schema: Schema<'_>, size: usize, keyword: &str, unit: &str) -> Option<String> {
    let bound = |side: &str| usize::try_from(schema.keyword(&format!("{side}{keyword}")).as_u64()?).ok();
    let too_few = bound("min").filter(|least| size < *least).map(|least| format!("at least {least}"));
    let wanted = too_few.or_else(|| bound("max").filter(|most| size > *most).map(|most| format!("at most {most}")))?;
    Some(format!("has {size} {unit}, and the schema wants {wanted}"))
}
