//! The types that a value may have.

use std::fmt;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::expression::TypeTag;
use crate::json::path::Path;
use crate::schema::Schema;

/// Past these a type is taken for unknown, so that no expression can make one grow without bound.
const MAX_NESTING: usize = 4;
const MAX_ALTERNATIVES: usize = 32;

#[derive(Clone, Debug)]
pub enum Alternative<'a> {
    Unknown,
    Scalar(TypeTag),
    /// A string that stands for an amount, which the function of this name reads.
    Amount(&'static str),
    /// A string that is one of these.
    Choice(&'a [Value]),
    List(Type<'a>),
    /// With the types of its values. Those of its keys are not followed.
    Map(Type<'a>),
    Optional(Type<'a>),
    /// A map at this path of the object.
    Object(Schema<'a>, Path),
    /// A map at this path of a looked-up object of this kind, to which no normalization applies.
    Referent(Schema<'a>, Path, &'a str),
    /// A map that the contract spells out, with its name.
    Constant(&'a Value, String),
}

/// With no alternative, it is the type of what `[]` holds, and goes with anything.
#[derive(Clone, Debug, Default)]
pub struct Type<'a>(Vec<Alternative<'a>>);

impl Alternative<'_> {
    pub fn tag(&self) -> Option<TypeTag> {
        Some(match self {
            Self::Unknown => return None,
            Self::Scalar(tag) => *tag,
            Self::Amount(_) | Self::Choice(_) => TypeTag::String,
            Self::List(_) => TypeTag::List,
            Self::Map(_) | Self::Object(..) | Self::Referent(..) | Self::Constant(..) => TypeTag::Map,
            Self::Optional(_) => TypeTag::Optional,
        })
    }

    fn nesting(&self) -> usize {
        match self {
            Self::List(inner) | Self::Map(inner) | Self::Optional(inner) => {
                1 + inner.0.iter().map(Self::nesting).max().unwrap_or_default()
            }
            _ => 0,
        }
    }

    fn can_equal(&self, other: &Self) -> bool {
        let is_number = |tag| matches!(tag, TypeTag::Int | TypeTag::Uint | TypeTag::Double);
        match (self, other, self.tag().zip(other.tag())) {
            (Self::List(a), Self::List(b), _) | (Self::Optional(a), Self::Optional(b), _) => a.can_equal(b),
            (.., None) => true,
            // An absent `fields.NAME` is null.
            (.., Some((TypeTag::Null, tag) | (tag, TypeTag::Null))) => tag != TypeTag::Optional,
            (.., Some((a, b))) => a == b || (is_number(a) && is_number(b)),
        }
    }
}

impl<'a> Type<'a> {
    pub fn unknown() -> Self {
        Alternative::Unknown.into()
    }

    pub fn scalars<const N: usize>(tags: [TypeTag; N]) -> Self {
        Self(tags.map(Alternative::Scalar).into())
    }

    pub fn bool() -> Self {
        Self::scalars([TypeTag::Bool])
    }

    pub fn string() -> Self {
        Self::scalars([TypeTag::String])
    }

    /// The type of a literal or a param, which messages call `name`.
    pub fn of_constant(value: &'a Value, name: &str) -> Self {
        match value {
            Value::Null => Self::scalars([TypeTag::Null]),
            Value::Bool(_) => Self::bool(),
            Value::Number(number) if number.is_f64() => Self::scalars([TypeTag::Double]),
            Value::Number(number) if number.is_i64() => Self::scalars([TypeTag::Int]),
            Value::Number(_) => Self::scalars([TypeTag::Uint]),
            Value::String(_) => Self::string(),
            Value::Array(items) => {
                let name = format!("{name}[*]");
                Alternative::List(items.iter().map(|item| Self::of_constant(item, &name)).collect()).into()
            }
            Value::Object(_) => Alternative::Constant(value, name.to_owned()).into(),
        }
    }

    pub fn of_request() -> Self {
        // What is null may hold anything.
        static SAMPLE: LazyLock<Value> = LazyLock::new(
            || json!({"dryRun": false, "userInfo": {"username": "", "uid": "", "groups": [""], "extra": null}}),
        );
        Self::of_constant(&SAMPLE, "request")
    }

    /// The type of a looked-up object. Of a custom kind only the metadata is known.
    pub fn of_kind(api_version: &str, kind: &'a str) -> Self {
        let schema = Schema::built_in(api_version, kind).unwrap_or(Schema::ANY_KIND);
        Alternative::Referent(schema, Path::default(), kind).into()
    }

    pub fn alternatives(&self) -> &[Alternative<'a>] {
        &self.0
    }

    /// Whether nothing can be said against any use of it.
    pub fn is_open(&self) -> bool {
        self.0.is_empty() || self.0.iter().any(|alternative| matches!(alternative, Alternative::Unknown))
    }

    pub fn may_be(&self, tag: TypeTag) -> bool {
        self.is_open() || self.0.iter().any(|alternative| alternative.tag() == Some(tag))
    }

    pub fn can_equal(&self, other: &Self) -> bool {
        self.is_open() || other.is_open() || self.0.iter().any(|a| other.0.iter().any(|b| a.can_equal(b)))
    }

    /// The strings that it can be, if a schema lists them.
    pub fn choices(&self) -> Option<Vec<&'a str>> {
        let listed = |it: &Alternative<'a>| if let Alternative::Choice(values) = it { Some(*values) } else { None };
        let lists: Vec<_> = self.0.iter().map(listed).collect::<Option<_>>()?;
        (!lists.is_empty()).then(|| lists.into_iter().flatten().filter_map(Value::as_str).collect())
    }

    pub fn optional(self) -> Self {
        Alternative::Optional(self).into()
    }

    /// What it holds, if it can be an optional.
    pub fn content(&self) -> Option<Self> {
        let inner = self.0.iter().find_map(|it| if let Alternative::Optional(inner) = it { Some(inner) } else { None });
        if self.is_open() { Some(Self::unknown()) } else { inner.cloned() }
    }

    #[must_use]
    pub fn or(mut self, other: Self) -> Self {
        use Alternative::{Amount, Constant, List, Map, Object, Optional, Referent, Scalar, Unknown};
        for new in other.0 {
            let is_absorbed = self.0.iter_mut().any(|known| match (known, &new) {
                (List(a), List(b)) | (Map(a), Map(b)) | (Optional(a), Optional(b)) => {
                    *a = std::mem::take(a).or(b.clone());
                    true
                }
                (Scalar(a), Scalar(b)) => a == b,
                (Amount(a), Amount(b)) => a == b,
                (Object(_, a), Object(_, b)) => a == b,
                (Referent(_, a, own), Referent(_, b, other)) => a == b && own == other,
                (Constant(a, _), Constant(b, _)) => std::ptr::eq(*a, *b),
                (Unknown, Unknown) => true,
                (Alternative::Choice(a), Alternative::Choice(b)) => a == b,
                _ => false,
            });
            self.0.extend((!is_absorbed).then_some(new));
        }
        if self.0.len() > MAX_ALTERNATIVES { Self::unknown() } else { self }
    }
}

impl<'a> From<Alternative<'a>> for Type<'a> {
    fn from(alternative: Alternative<'a>) -> Self {
        Self(vec![if alternative.nesting() > MAX_NESTING { Alternative::Unknown } else { alternative }])
    }
}

impl FromIterator<Self> for Type<'_> {
    fn from_iter<I: IntoIterator<Item = Self>>(types: I) -> Self {
        types.into_iter().fold(Self::default(), Self::or)
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |alternative: &Alternative<'_>| match alternative {
            Alternative::List(inner) if !inner.is_open() => format!("list<{inner}>"),
            Alternative::Optional(inner) if !inner.is_open() => format!("optional<{inner}>"),
            other => other.tag().map_or("dyn", TypeTag::short_name).to_owned(),
        };
        let mut names: Vec<_> = self.0.iter().map(name).collect();
        names.dedup();
        if self.is_open() { f.write_str("dyn") } else { f.write_str(&names.join(" or ")) }
    }
}
