//! What the body of a function is given: its arguments, the meter, and what earlier runs have worked out.

use super::meter::{Fallible, Meter};
use super::pattern::{Pattern, RecentPatterns};
use super::value::{Indexes, List, Text, Val, unexpected};

pub(super) type Answer<'a> = Fallible<Val<'a>>;
pub(super) type Body = for<'a> fn(&Invocation<'_, 'a>) -> Answer<'a>;

/// Work that the runs of one expression on one object share.
#[derive(Default)]
pub(crate) struct Memo<'a> {
    pub indexes: Indexes<'a>,
    pub patterns: RecentPatterns,
}

pub(super) struct Invocation<'r, 'a> {
    pub name: &'static str,
    /// A method's target is the first. They fit the signature, and scanning their text once has been paid for.
    pub arguments: &'r [Val<'a>],
    /// The second argument, if it was compiled in advance.
    pub pattern: Option<&'r Pattern>,
    pub meter: &'r Meter,
    pub memo: &'r Memo<'a>,
}

impl<'r, 'a> Invocation<'r, 'a> {
    pub fn text(&self, position: usize) -> Fallible<&'r Text<'a>> {
        self.arguments[position].as_text()
    }

    pub fn list(&self, position: usize) -> Fallible<&'r List<'a>> {
        match &self.arguments[position] {
            Val::List(list) => Ok(list),
            other => Err(unexpected(other, "list")),
        }
    }

    pub fn int(&self, position: usize) -> Fallible<i64> {
        match &self.arguments[position] {
            Val::Int(int) => Ok(*int),
            other => Err(unexpected(other, "int")),
        }
    }

    /// A last argument that may be left out.
    pub fn optional_int(&self, position: usize) -> Option<i64> {
        if let Val::Int(int) = self.arguments.get(position)? { Some(*int) } else { None }
    }

    /// A count that may be left out. A negative one means no limit too.
    pub fn limit(&self, position: usize) -> usize {
        self.optional_int(position).and_then(|count| usize::try_from(count).ok()).unwrap_or(usize::MAX)
    }

    /// A new string that is short, or for which the function has checked that there is memory.
    pub fn string(&self, text: String) -> Answer<'a> {
        Text::build(text.len(), self.meter, || text).map(Val::String)
    }

    pub fn error(&self, message: impl std::fmt::Display) -> String {
        format!("{}: {message}", self.name)
    }

    /// The error for text that is not what the function reads.
    pub fn unparsed(&self, text: &str) -> String {
        self.error(format_args!("{:?} does not parse", crate::base::text::shorten(text)))
    }

    pub fn no_overload(&self) -> String {
        let types: Vec<_> = self.arguments.iter().map(|argument| argument.tag().short_name()).collect();
        let name = self.name.trim_matches(['_', '@']);
        format!("no such overload: `{name}` does not take {}", types.join(" and "))
    }
}
