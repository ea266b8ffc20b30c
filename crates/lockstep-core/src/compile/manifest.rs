//! Reads a FieldContract manifest against the spec's own schema. Unlike a deserializer, this goes on after a fault, so
//! that unknown keys and wrong types are all reported at once, together with the rest.

use lockstep_json::location::{Location, Segment};
use serde_json::{Map, Value, json};

use super::faults::FaultList;
use crate::base::fault::{Fault, suggestion};
use crate::base::text::show;
use crate::spec::{ContractSpec, manifest_schema};

/// The name and spec, in which placeholders stand for what is at fault.
pub(crate) fn read_manifest(manifest: &Value) -> (String, ContractSpec, Vec<Fault>) {
    let mut reader = Reader { at: Location::default(), faults: FaultList::default() };
    let mut sound = reader.read(manifest, manifest_schema());
    let name = sound["metadata"]["name"].as_str().unwrap_or_default().to_owned();
    let spec = serde_json::from_value(sound["spec"].take()).unwrap_or_else(|error| {
        reader.faults.add("spec", error.to_string());
        ContractSpec::default()
    });
    (name, spec, reader.faults.0)
}

struct Reader {
    at: Location,
    faults: FaultList,
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().chain([list]).filter_map(Value::as_str)
}

fn choices(schema: &Value) -> impl Iterator<Item = &str> {
    strings(&schema["enum"]).chain(schema["const"].as_str())
}

fn type_of(schema: &Value) -> Option<&str> {
    strings(&schema["type"]).find(|name| *name != "null")
}

/// The emptiest value that fits a schema.
fn placeholder(schema: &Value) -> Value {
    match (choices(schema).next(), type_of(schema)) {
        (Some(first), _) => first.into(),
        (_, Some("object")) => {
            strings(&schema["required"]).map(|key| (key, placeholder(&schema["properties"][key]))).collect()
        }
        (_, Some("array")) => json!([]),
        (_, Some("boolean")) => json!(false),
        (_, Some("integer")) => schema["minimum"].clone(),
        _ => json!(""),
    }
}

impl Reader {
    fn refuse(&mut self, message: String) {
        let place = if self.at.0.is_empty() { "the document".to_owned() } else { self.at.to_string() };
        self.faults.add(place, message);
    }

    fn inside<T>(&mut self, segment: Segment, read: impl FnOnce(&mut Self) -> T) -> T {
        self.at.0.push(segment);
        let result = read(self);
        self.at.0.pop();
        result
    }

    fn read(&mut self, value: &Value, schema: &Value) -> Value {
        let choices: Vec<_> = choices(schema).collect();
        let (least, most) = (schema["minimum"].as_i64(), schema["maximum"].as_i64());
        let wanted = match (type_of(schema), value) {
            (_, Value::String(text)) if choices.contains(&text.as_str()) => return value.clone(),
            _ if !choices.is_empty() => choices.join(" or "),
            (Some("object"), Value::Object(map)) => return self.read_map(map, schema),
            (Some("array"), Value::Array(items)) => {
                let read =
                    |(index, item)| self.inside(Segment::Index(index), |reader| reader.read(item, &schema["items"]));
                return items.iter().enumerate().map(read).collect();
            }
            (None, _) | (Some("string"), Value::String(_)) | (Some("boolean"), Value::Bool(_)) => return value.clone(),
            (Some("integer"), _) if value.is_i64() && (least..=most).contains(&value.as_i64()) => return value.clone(),
            (Some("integer"), _) => format!("a whole number from {} to {}", schema["minimum"], schema["maximum"]),
            (Some("object"), _) => "a map".to_owned(),
            (Some("array"), _) => "a list".to_owned(),
            (Some("boolean"), _) => "true or false".to_owned(),
            (Some(_), _) => "a string (in YAML, put it in quotes)".to_owned(),
        };
        self.refuse(format!("must be {wanted}, not {}", show(Some(value))));
        placeholder(schema)
    }

    fn read_map(&mut self, map: &Map<String, Value>, schema: &Value) -> Value {
        let mut sound = Map::new();
        for (key, value) in map {
            let read = self.inside(Segment::Key(key.as_str().into()), |reader| {
                match (schema["properties"].get(key), &schema["additionalProperties"]) {
                    (Some(_), _) if value.is_null() => None,
                    (None, Value::Bool(false)) => {
                        let known =
                            schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
                        reader.refuse(format!("unknown key `{key}`{}", suggestion(key, known)));
                        None
                    }
                    (Some(schema), _) | (None, schema) => Some(reader.read(value, schema)),
                }
            });
            sound.extend(read.map(|value| (key.clone(), value)));
        }
        for key in strings(&schema["required"]) {
            sound.entry(key).or_insert_with(|| {
                self.inside(Segment::Key(key.into()), |reader| reader.refuse("is required".to_owned()));
                placeholder(&schema["properties"][key])
            });
        }
        Value::Object(sound)
    }
}
