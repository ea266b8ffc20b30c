//! What the API server makes of an object before any webhook sees it, and again after each patch.

use lockstep_json::location::{Location, Segment};
use serde_json::{Map, Value};

use super::go_defaults;
use super::go_values::{respelled, wrong_format};
use super::mismatch::{Mismatch, wrong_type};
use super::node::Schema;
use crate::kinds::plugins::run_plugins;
use crate::spec::group_of;

impl Schema<'_> {
    /// Prunes unknown fields, drops nulls and applies the kind's defaults. A built-in kind also loses the zero values
    /// that Go omits, and has its quantities and times respelled.
    ///
    /// Returns the paths that were pruned, or else what Go cannot decode. A custom resource's types are left to
    /// [`validate`](Self::validate), which the API server runs after the mutating webhooks.
    pub fn decode(self, object: &mut Value) -> Result<Vec<String>, Vec<Mismatch>> {
        let mut decoder = Decoder::default();
        decoder.visit(self, object);
        if !decoder.mismatches.is_empty() {
            return Err(decoder.mismatches);
        }
        if self.is_go {
            go_defaults::apply(self, object);
            // Go encodes the object again for the webhook.
            Decoder::default().visit(self, object);
        }
        Ok(decoder.pruned)
    }

    /// Decodes an object again after a webhook's patch. A custom resource is not pruned until it is stored.
    pub fn decode_patched(self, object: &mut Value) {
        if self.is_go {
            // No defaulter writes what Go cannot decode: see `undecodable`.
            let _ = self.decode(object);
        } else {
            Decoder { keeps_unknown: true, ..Decoder::default() }.visit(self, object);
        }
    }

    /// Does to a decoded object what the API server's own admission plugins do on CREATE, before any webhook, as far as
    /// that does not depend on other objects in the cluster.
    pub fn admit_built_in(self, object: &mut Value) {
        let text = |key: &str| object[key].as_str().unwrap_or_default().to_owned();
        let (api_version, kind) = (text("apiVersion"), text("kind"));
        if self.is_go {
            run_plugins((group_of(&api_version), &kind), object);
        }
    }

    /// Decodes a part of an object, without Go's defaults. Returns what was pruned, and what Go cannot decode.
    pub(crate) fn decode_part(self, value: &mut Value) -> (Vec<String>, Vec<Mismatch>) {
        let mut decoder = Decoder::default();
        decoder.visit(self, value);
        (decoder.pruned, decoder.mismatches)
    }
}

/// Why a value must not be patched into an object at this location, if Go could not decode it there. A built-in kind
/// would answer 500 under any failure policy, and a custom resource would silently lose all its labels or annotations.
///
/// It asks only the schemas that the binary carries, so every replica and the command line agree.
pub(crate) fn undecodable(object: &Value, location: &Location, value: &Value) -> Option<String> {
    let built_in = Schema::built_in(object["apiVersion"].as_str()?, object["kind"].as_str()?);
    let mut schema = built_in.unwrap_or(Schema::ANY_KIND);
    for (depth, segment) in location.0.iter().enumerate() {
        schema = match segment {
            Segment::Key(key) if schema.takes("object") => schema.kept(key)?,
            Segment::Index(_) => schema.items(),
            Segment::Key(_) => {
                let holder = Location(location.0[..depth].to_vec());
                return Some(format!("{holder} is of type {}, so it has no fields", schema.type_name()?));
            }
        };
    }
    if !schema.is_go {
        return None;
    }
    schema.decode_part(&mut value.clone()).1.first().map(Mismatch::to_string)
}

#[derive(Default)]
struct Decoder {
    location: Location,
    keeps_unknown: bool,
    pruned: Vec<String>,
    mismatches: Vec<Mismatch>,
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Bool(true) => false,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty(),
    }
}

impl Decoder {
    fn visit(&mut self, schema: Schema<'_>, value: &mut Value) {
        if value.is_null() && schema.keyword("nullable") != true {
            value.clone_from(schema.keyword("default"));
        }
        if schema.is_go && !value.is_null() {
            if let Some(message) = wrong_type(schema, value).or_else(|| wrong_format(schema, value)) {
                return self.mismatches.push(Mismatch::at(&self.location, message));
            }
            if let Some(spelling) = respelled(schema, value) {
                *value = spelling.into();
            }
        }
        match value {
            Value::Object(map) if schema.takes("object") => self.visit_map(schema, map),
            Value::Array(items) if schema.body.get("items").is_some() => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.location.0.push(Segment::Index(index));
                    self.visit(schema.items(), item);
                    self.location.0.pop();
                }
            }
            _ => {}
        }
    }

    fn visit_map(&mut self, schema: Schema<'_>, map: &mut Map<String, Value>) {
        let is_omitted = |key: &str, value: &Value| is_zero(value) && schema.omits_zero(key);
        map.retain(|key, value| {
            self.location.0.push(Segment::Key(key.as_str().into()));
            let field = schema.kept(key).or(self.keeps_unknown.then_some(Schema::OPEN));
            match field {
                Some(field) => self.visit(field, value),
                None => self.pruned.push(self.location.to_string()),
            }
            self.location.0.pop();
            let keeps_null = |field: Schema<'_>| !field.body.is_object() || field.keyword("nullable") == true;
            field.is_some_and(|field| !value.is_null() || keeps_null(field)) && !is_omitted(key, value)
        });
        for key in schema.keys() {
            let field = schema.property(key);
            if map.contains_key(key) || field.keyword("default").is_null() || is_omitted(key, field.keyword("default"))
            {
                continue;
            }
            let mut default = field.keyword("default").clone();
            self.location.0.push(Segment::Key(key.into()));
            self.visit(field, &mut default);
            self.location.0.pop();
            map.insert(key.to_owned(), default);
        }
    }
}
