//! The declared types of functions. They choose the overload when an expression runs, and lint checks against them.

use super::call::Body;
use super::value::TypeTag;

/// A function and its signatures, separated by `;`. Each reads `name(a, b) -> r` or `target.name(a) -> r`.
///
/// A parameter may list alternatives, as in `int|uint`, and a name too, as in `first|last`.
pub(super) type Declaration = (&'static str, Body);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Declared {
    /// `dyn`
    Any,
    /// `T` or `K`: any type, but the same throughout one signature.
    Variable(char),
    /// With the types of a list's items, of a map's keys and values, or of an optional's content.
    Of(TypeTag, Vec<Declared>),
}

#[derive(Debug)]
pub(crate) struct Signature {
    pub name: &'static str,
    pub is_method: bool,
    /// A method's target is the first.
    pub parameters: Vec<Declared>,
    pub result: Declared,
    pub(super) body: Body,
}

impl Declared {
    fn parse(text: &str) -> Option<Self> {
        let (name, inner) = text.strip_suffix('>').and_then(|text| text.split_once('<')).unwrap_or((text, ""));
        let inner = inner.split(',').filter(|part| !part.is_empty()).map(Self::parse).collect::<Option<_>>()?;
        Some(match name {
            "dyn" => Self::Any,
            "T" | "K" => Self::Variable(name.chars().next()?),
            _ => Self::Of(TypeTag::with_short_name(name)?, inner),
        })
    }

    /// Only the outermost type is looked at: a function checks the items of a list as it reads them.
    pub(super) fn admits(&self, tag: TypeTag) -> bool {
        !matches!(self, Self::Of(declared, _) if *declared != tag)
    }
}

impl Signature {
    /// One signature for each choice among the alternatives; `None` if the text is malformed.
    pub(super) fn expand(text: &'static str, body: Body) -> Option<Vec<Self>> {
        let (head, rest) = text.trim().split_once('(')?;
        let (arguments, result) = rest.split_once(") -> ")?;
        // Before the dot stands a type or a namespace. `optional` is the namespace, and `optional<T>` the type.
        let is_type = |target: &str| target != "optional" && target.split('|').all(|it| Declared::parse(it).is_some());
        let method = head.split_once('.').filter(|(target, _)| is_type(target));
        let names = method.map_or(head, |(_, names)| names);
        let mut choices = vec![Vec::new()];
        for parameter in method.map(|(target, _)| target).into_iter().chain(arguments.split_terminator(", ")) {
            let types = parameter.split('|').map(Declared::parse).collect::<Option<Vec<_>>>()?;
            let extend = |before: &Vec<Declared>| {
                types.iter().map(|next| before.iter().chain([next]).cloned().collect()).collect::<Vec<_>>()
            };
            choices = choices.iter().flat_map(extend).collect();
        }
        let (result, is_method) = (Declared::parse(result)?, method.is_some());
        let each = names.split('|').flat_map(|name| choices.iter().map(move |parameters| (name, parameters.clone())));
        Some(
            each.map(|(name, parameters)| Self { name, is_method, parameters, result: result.clone(), body }).collect(),
        )
    }
}
