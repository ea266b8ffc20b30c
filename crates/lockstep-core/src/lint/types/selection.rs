//! The type of `a.key`, or why there is none.

use super::model::{Alternative, Type};
use super::world::World;
use crate::base::fault::nearest;
use crate::json::path::{Path, Step};
use crate::lint::finding::Check;
use crate::schema::{Schema, built_in_version};

pub(super) struct Lack {
    pub check: Check,
    pub message: String,
    pub fix: String,
    /// Another key is spelled much like it.
    pub is_near: bool,
}

/// What to say of a key that the schema at `path` lacks, and the fix.
pub fn no_such_field(kind: &str, holder: Schema<'_>, path: &Path, key: &str) -> (String, String) {
    let place = if path.0.is_empty() { "the top level".to_owned() } else { path.to_string() };
    let fix = match nearest(key, holder.keys()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if holder.is_carried() => {
            format!("correct the name, unless the field is newer than Kubernetes {}", built_in_version())
        }
        None if holder.is_built_in() => "correct the name".to_owned(),
        None => "correct the name, or add the field to the CRD".to_owned(),
    };
    (format!("the schema of {kind} has no `{key}` in {place}"), fix)
}

impl<'a> World<'a> {
    pub(super) fn select(self, holder: &Type<'a>, key: &str) -> Result<Type<'a>, Lack> {
        let (mut found, mut lack) = (Type::default(), None);
        for alternative in holder.alternatives() {
            match self.select_from(alternative, key) {
                Ok(inner) => found = found.or(inner),
                Err(own) if lack.as_ref().is_none_or(|known: &Lack| own.is_near && !known.is_near) => lack = Some(own),
                Err(_) => {}
            }
        }
        // The `{}` of `orValue({})` supplies no key, and hides no mistake.
        lack.filter(|_| found.alternatives().is_empty()).map_or(Ok(found), Err)
    }

    fn select_from(self, holder: &Alternative<'a>, key: &str) -> Result<Type<'a>, Lack> {
        let (check, (message, fix)) = match holder {
            Alternative::Unknown => return Ok(Type::unknown()),
            Alternative::Map(values) => return Ok(values.clone()),
            Alternative::Optional(inner) => return self.select(inner, key).map(Type::optional),
            Alternative::Object(schema, path) => match schema.kept(key) {
                Some(field) => return Ok(self.type_of(field, &path.join(&[Step::Key(key.into())]))),
                None => (Check::UnknownField, no_such_field(self.kind, *schema, path, key)),
            },
            Alternative::Referent(schema, path, kind) => match schema.kept(key) {
                Some(field) => return Ok(self.in_referent(field, &path.join(&[Step::Key(key.into())]), kind)),
                None => (Check::UnknownField, no_such_field(kind, *schema, path, key)),
            },
            Alternative::Constant(map, name) => match map.get(key) {
                // A param that is null stands for one that is set elsewhere.
                Some(value) if value.is_null() => return Ok(Type::unknown()),
                Some(value) => return Ok(Type::of_constant(value, &format!("{name}.{key}"))),
                None => {
                    let known = map.as_object().into_iter().flat_map(|map| map.keys().map(String::as_str));
                    let fix = nearest(key, known).map(|near| format!("did you mean `{near}`?"));
                    (
                        Check::UnknownParam,
                        (format!("{name} has no `{key}`"), fix.unwrap_or_else(|| "add it to spec.params".to_owned())),
                    )
                }
            },
            Alternative::List(_) => {
                let fix = "go through its items, as in `list.all(item, ...)`";
                (Check::UnknownField, (format!("a list has no field `{key}`"), fix.to_owned()))
            }
            Alternative::Scalar(_) | Alternative::Amount(_) | Alternative::Choice(_) => {
                let message = format!("a value of type {} has no field `{key}`", Type::from(holder.clone()));
                (Check::UnknownField, (message, "correct the path".to_owned()))
            }
        };
        Err(Lack { check, message, is_near: fix.starts_with("did you mean"), fix })
    }
}
