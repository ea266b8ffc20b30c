//! The types of an object's parts, as a contract's rules see them.

use lockstep_json::location::Key;

use super::model::{Alternative, Type};
use crate::contract::Contract;
use crate::expression::TypeTag;
use crate::json::path::{Path, Step};
use crate::lint::subject::Subject;
use crate::schema::Schema;
use crate::spec::Normalize;

/// A contract on one kind.
#[derive(Clone, Copy)]
pub struct World<'a> {
    pub contract: &'a Contract,
    pub kind: &'a str,
    pub root: Schema<'a>,
}

impl<'a> World<'a> {
    /// Unknown where the schema lacks the path: that is reported where the path is written.
    pub fn type_at(self, path: &Path) -> Type<'a> {
        self.root.follow(path).map_or_else(|_| Type::unknown(), |schema| self.type_of(schema, path))
    }

    pub(super) fn type_of(self, schema: Schema<'a>, path: &Path) -> Type<'a> {
        let mut found = self.as_stored(schema, path);
        for subject in Subject::all(self.contract).filter(|subject| subject.entry.path.meets(path)) {
            let spec = subject.spec();
            let makes_text = spec.normalize.is_some_and(|form| form != Normalize::Set);
            let takes_in = |(own, other): (&Step, &Step)| own == other || matches!(own, Step::Each | Step::EachBy(_));
            if makes_text {
                let text = match spec.normalize {
                    Some(Normalize::Quantity) => Alternative::Amount("quantity").into(),
                    Some(Normalize::Duration) => Alternative::Amount("duration").into(),
                    _ => Type::string(),
                };
                let is_everywhere = subject.entry.path.0.iter().zip(&path.0).all(takes_in);
                found = if is_everywhere { text } else { found.or(text) };
            }
            let meanings = spec.aliases.values().chain(&spec.absent_means);
            let scalars = meanings.filter(|meaning| !makes_text && !meaning.is_object());
            found = found.or(scalars.map(|meaning| Type::of_constant(meaning, "")).collect());
        }
        found
    }

    /// The type of `key` in an entry at this path.
    pub(super) fn type_of_key(self, own: &Path) -> Type<'a> {
        let Some(depth) = own.0.iter().rposition(Step::is_wildcard) else { return Type::unknown() };
        let (holder, item) = (Path(own.0[..depth].to_vec()), Path(own.0[..=depth].to_vec()));
        let of_key = |key: &Key| self.type_at(&item.join(&[Step::Key(key.clone())]));
        match own.0[depth].item_keys() {
            [] => self.type_at(&holder).alternatives().iter().filter_map(|it| Some(self.entries(it)?.0)).collect(),
            [key] => of_key(key),
            keys => Alternative::Map(keys.iter().map(of_key).collect()).into(),
        }
    }

    pub(super) fn in_referent(self, schema: Schema<'a>, path: &Path, kind: &'a str) -> Type<'a> {
        match schema.type_name() {
            Some("array") => {
                Alternative::List(self.in_referent(schema.items(), &path.join(&[Step::Each]), kind)).into()
            }
            Some("object") => Alternative::Referent(schema, path.clone(), kind).into(),
            _ => self.as_stored(schema, path),
        }
    }

    fn as_stored(self, schema: Schema<'a>, path: &Path) -> Type<'a> {
        match schema.type_name() {
            // Go writes every quantity as text.
            _ if schema.is_quantity() => Alternative::Amount("quantity").into(),
            Some("string") => {
                schema.keyword("enum").as_array().map_or_else(Type::string, |all| Alternative::Choice(all).into())
            }
            Some("boolean") => Type::bool(),
            Some("integer") => Type::scalars([TypeTag::Int]),
            // A whole number is an int, however it is written.
            Some("number") => Type::scalars([TypeTag::Int, TypeTag::Double]),
            Some("integer or string") => Type::scalars([TypeTag::Int, TypeTag::String]),
            Some("array") => Alternative::List(self.type_of(schema.items(), &path.join(&[Step::Each]))).into(),
            Some("object") => Alternative::Object(schema, path.clone()).into(),
            _ if path.0.is_empty() => Alternative::Object(schema, path.clone()).into(),
            _ => Type::unknown(),
        }
    }

    /// The types of the keys and the values of a list or a map.
    pub(super) fn entries(self, holder: &Alternative<'a>) -> Option<(Type<'a>, Type<'a>)> {
        Some(match holder {
            Alternative::Unknown => (Type::unknown(), Type::unknown()),
            Alternative::List(items) => (Type::scalars([TypeTag::Int]), items.clone()),
            Alternative::Map(values) => (Type::unknown(), values.clone()),
            Alternative::Object(schema, path) => {
                (Type::string(), self.type_of(schema.items(), &path.join(&[Step::Each])))
            }
            Alternative::Referent(schema, path, kind) => {
                (Type::string(), self.in_referent(schema.items(), &path.join(&[Step::Each]), kind))
            }
            Alternative::Constant(map, name) => {
                let name = format!("{name}[*]");
                (Type::string(), map.as_object()?.values().map(|value| Type::of_constant(value, &name)).collect())
            }
            Alternative::Scalar(_) | Alternative::Amount(_) | Alternative::Choice(_) | Alternative::Optional(_) => {
                return None;
            }
        })
    }
}

impl Type<'_> {
    /// The value's JSON Schema type and the one that is wanted, if no value of this type can be written there.
    pub fn misfit(&self, schema: Schema<'_>) -> Option<(&'static str, String)> {
        let misfit = |alternative: &Alternative<'_>| {
            let own = match alternative {
                Alternative::Optional(inner) => return inner.misfit(schema),
                Alternative::List(inner) if schema.takes("array") => return inner.misfit(schema.items()),
                Alternative::Map(inner) if schema.is_map() => return inner.misfit(schema.items()),
                // A whole one is written as an integer.
                Alternative::Scalar(TypeTag::Double) if schema.takes("integer") => return None,
                other => match other.tag()? {
                    TypeTag::Bool => "boolean",
                    TypeTag::Int | TypeTag::Uint => "integer",
                    TypeTag::Double => "number",
                    TypeTag::String | TypeTag::Duration | TypeTag::Timestamp | TypeTag::Quantity => "string",
                    TypeTag::List => "array",
                    TypeTag::Map => "object",
                    _ => return None,
                },
            };
            Some((own, schema.type_name().filter(|_| !schema.takes(own))?.to_owned()))
        };
        let values = self.alternatives().iter().filter(|alternative| alternative.tag() != Some(TypeTag::Null));
        values.map(misfit).collect::<Option<Vec<_>>>()?.into_iter().next()
    }
}
