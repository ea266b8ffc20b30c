//! Writes expressions that are mostly well typed. Calls come from the table of functions, so a new one is fuzzed too.

use fastrand::Rng;
use serde_json::Value;

use super::samples::{Hole, pick};
use crate::expression::library::SIGNATURES;
use crate::expression::signature::{Declared, Signature};
use crate::expression::value::TypeTag;

/// Stands on both sides of the number of a hole.
const MARK: char = '§';

/// An expression with holes for JSON values.
pub(super) struct Sentence {
    text: String,
    pub holes: Vec<Hole>,
}

impl Sentence {
    pub fn new(rng: &mut Rng) -> Self {
        let mut writer = Writer { rng, holes: Vec::new(), variables: Vec::new() };
        let (tag, depth) = (writer.any_type(), writer.rng.u8(1..=4));
        Self { text: writer.term(tag, depth, ""), holes: writer.holes }
    }

    /// Hole N reads `object.vN`.
    pub fn reading_the_object(&self) -> String {
        self.fill(|n| format!("object.v{n}"))
    }

    pub fn with_literals(&self, values: &[Value]) -> String {
        self.fill(|n| format!("({})", values[n]))
    }

    fn fill(&self, hole: impl Fn(usize) -> String) -> String {
        let parts = self.text.split(MARK).enumerate();
        parts.map(|(at, part)| if at % 2 == 0 { part.to_owned() } else { hole(part.parse().unwrap()) }).collect()
    }
}

/// The syntax that is not a function, by its result. `<T>` is a term of the wanted type, `<?>` one of any type, and
/// `<int>` an integer. After `<x>`, the variable `x` is in scope.
fn forms(tag: TypeTag) -> &'static [&'static str] {
    match tag {
        TypeTag::Bool => &[
            "(<bool> && <bool>)",
            "(<bool> || <bool>)",
            "has(<map>.a)",
            "<list>.all(<x>, <bool>)",
            "<map>.exists(<x>, <bool>)",
            "<list>.exists_one(<x>, <bool>)",
            "<list>.existsOne(i, <x>, <bool>)",
            "<map>.all(k, <x>, <bool>)",
        ],
        TypeTag::List => &[
            "[<?>, <?>]",
            "[?<optional>, <?>]",
            "<list>.map(<x>, <?>)",
            "<list>.map(<x>, <bool>, <?>)",
            "<map>.map(<x>, <?>)",
            "<list>.filter(<x>, <bool>)",
            "<list>.sortBy(<x>, <?>)",
            "<list>.transformList(i, <x>, <?>)",
        ],
        TypeTag::Map => &[
            "{<string>: <?>, <?>: <?>}",
            "{?'a': <optional>}",
            "<map>.transformMap(k, <x>, <?>)",
            "<list>.transformMap(i, <x>, <bool>, <?>)",
            "<map>.transformMapEntry(k, <x>, <map>)",
        ],
        TypeTag::Optional => &[
            "<map>.?a",
            "<map>.?a.b",
            "<map>[?<string>]",
            "<list>[?<int>]",
            "<optional>.or(<optional>)",
            "<optional>.optMap(<x>, <?>)",
            "<optional>.optFlatMap(<x>, <optional>)",
        ],
        _ => FORMS_OF_ANY_TYPE,
    }
}

const FORMS_OF_ANY_TYPE: &[&str] = &[
    "(<bool> ? <T> : <T>)",
    "<optional>.orValue(<T>)",
    "cel.bind(<x>, 1, <T>)",
    "<list>[<int>]",
    "<map>.a",
    "[<T>][0]",
];

struct Writer<'r> {
    rng: &'r mut Rng,
    holes: Vec<Hole>,
    variables: Vec<String>,
}

impl Writer<'_> {
    fn any_type(&mut self) -> TypeTag {
        use TypeTag::{Bool, Double, Int, List, Map, String};
        match &pick(&SIGNATURES.iter().collect::<Vec<_>>(), self.rng).result {
            Declared::Of(tag, _) if self.rng.bool() => *tag,
            _ => pick(&[Bool, Int, Double, String, String, List, List, Map], self.rng),
        }
    }

    fn term(&mut self, tag: TypeTag, depth: u8, taker: &'static str) -> String {
        match self.rng.u8(..40) {
            0..8 if !self.variables.is_empty() => self.variables[self.rng.usize(..self.variables.len())].clone(),
            8 => {
                let wrong = self.any_type();
                self.leaf(wrong, taker)
            }
            _ if depth == 0 => self.leaf(tag, taker),
            9..15 => self.leaf(tag, taker),
            15..17 => self.form(FORMS_OF_ANY_TYPE, tag, depth - 1),
            17..23 => self.form(forms(tag), tag, depth - 1),
            _ => self.call(tag, depth - 1),
        }
    }

    fn leaf(&mut self, tag: TypeTag, taker: &'static str) -> String {
        let mut parsed = |name| format!("{name}({})", self.leaf(TypeTag::String, name));
        match tag {
            TypeTag::Bytes => parsed("bytes"),
            TypeTag::Duration => parsed("duration"),
            TypeTag::Timestamp => parsed("timestamp"),
            TypeTag::Quantity => parsed("quantity"),
            TypeTag::Url => parsed("url"),
            TypeTag::Ip => parsed("ip"),
            TypeTag::Cidr => parsed("cidr"),
            TypeTag::Semver => parsed("semver"),
            TypeTag::Selector => parsed("selector"),
            TypeTag::Format => self.call(tag, 0),
            TypeTag::Null => "null".to_owned(),
            TypeTag::Type => "int".to_owned(),
            TypeTag::Uint => pick(&["0u", "1u", "64u", "18446744073709551615u"], self.rng).to_owned(),
            TypeTag::Optional => format!("{}.first()", self.leaf(TypeTag::List, taker)),
            TypeTag::Bool | TypeTag::Int | TypeTag::Double | TypeTag::String | TypeTag::List | TypeTag::Map => {
                let item = self.any_type();
                self.holes.push(Hole { tag, item, taker });
                format!("{MARK}{}{MARK}", self.holes.len() - 1)
            }
        }
    }

    fn form(&mut self, forms: &[&'static str], tag: TypeTag, depth: u8) -> String {
        let outer = self.variables.len();
        let mut text = String::new();
        for (at, part) in pick(forms, self.rng).split(['<', '>']).enumerate() {
            let piece = match part {
                _ if at % 2 == 0 => part.to_owned(),
                "x" => {
                    self.variables.push(format!("x{outer}"));
                    format!("x{outer}")
                }
                "T" => self.term(tag, depth, ""),
                name => {
                    let tag = TypeTag::with_short_name(name).unwrap_or_else(|| self.any_type());
                    self.term(tag, depth, "")
                }
            };
            text += &piece;
        }
        self.variables.truncate(outer);
        text
    }

    fn call(&mut self, tag: TypeTag, depth: u8) -> String {
        let fitting: Vec<&Signature> = SIGNATURES.iter().filter(|it| it.result.admits(tag)).collect();
        let exact: Vec<_> = fitting.iter().copied().filter(|it| matches!(it.result, Declared::Of(..))).collect();
        let signature =
            pick(if exact.is_empty() || (depth > 0 && self.rng.bool()) { &fitting } else { &exact }, self.rng);
        let variable = if matches!(signature.result, Declared::Of(..)) { self.any_type() } else { tag };
        let name = signature.name;
        let argument = |parameter: &Declared| match parameter {
            Declared::Of(tag, _) => self.term(*tag, depth, name),
            Declared::Any | Declared::Variable(_) => self.term(variable, depth, name),
        };
        let arguments: Vec<_> = signature.parameters.iter().map(argument).collect();
        match &arguments[..] {
            [left, right] if name.starts_with(['_', '@']) => {
                format!("({left} {} {right})", name.trim_matches(['_', '@']))
            }
            [only] if name.ends_with('_') => format!("({}({only}))", name.trim_end_matches('_')),
            [target, rest @ ..] if signature.is_method => format!("({target}).{name}({})", rest.join(", ")),
            all => format!("{name}({})", all.join(", ")),
        }
    }
}
