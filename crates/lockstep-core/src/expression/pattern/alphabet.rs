//! Makes a pattern small by giving it a small alphabet.
//!
//! Compiled to UTF-8, `\pL` takes tens of kilobytes, and `\pL{1,253}` has 253 copies. But that pattern tells only two
//! kinds of character apart beyond ASCII. So each kind gets one stand-in, in the pattern and in the text.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

const FIRST: char = '\u{80}';
/// Sorting characters into kinds takes the number of sets times the number of runs.
const MAX_WORK: usize = 1 << 18;

/// Characters beyond ASCII, as ranges.
type Set = Vec<(char, char)>;

/// Runs of characters that the pattern cannot tell apart: where each starts, and its stand-in.
#[derive(Debug)]
pub(super) struct Alphabet(Vec<(char, char)>);

impl Alphabet {
    /// `None` if the pattern names only ASCII, or too many sets to gain anything.
    pub fn of(pattern: &Hir) -> Option<Self> {
        let mut sets = BTreeSet::new();
        collect(pattern, &mut sets);
        sets.remove(&Set::new());
        let edges =
            sets.iter().flatten().flat_map(|&(first, last)| (last..=char::MAX).nth(1).into_iter().chain([first]));
        let starts: BTreeSet<char> = edges.chain([FIRST]).collect();
        if sets.is_empty() || sets.len() * starts.len() > MAX_WORK {
            return None;
        }
        let (mut kinds, mut stand_ins) = (BTreeMap::new(), FIRST..=char::MAX);
        let runs = starts.into_iter().map(|start| {
            let kind: Vec<bool> = sets.iter().map(|set| contains(set, start)).collect();
            (start, *kinds.entry(kind).or_insert_with(|| stand_ins.next().unwrap_or(char::MAX)))
        });
        Some(Self(runs.collect()))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }

    fn run_of(&self, character: char) -> usize {
        self.0.partition_point(|(start, _)| *start <= character).saturating_sub(1)
    }

    /// The text with as many characters as before, each replaced by its stand-in.
    pub fn respell<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if text.is_ascii() {
            return Cow::Borrowed(text);
        }
        text.chars().map(|it| if it.is_ascii() { it } else { self.0[self.run_of(it)].1 }).collect()
    }

    /// The pattern that matches respelled text where this one matches the original.
    pub fn translate(&self, pattern: &Hir) -> Hir {
        let each = |parts: &[Hir]| parts.iter().map(|part| self.translate(part)).collect();
        match pattern.kind() {
            HirKind::Literal(literal) => Hir::literal(self.respell(&String::from_utf8_lossy(&literal.0)).as_bytes()),
            HirKind::Class(Class::Unicode(class)) => {
                let runs =
                    beyond_ascii(class).flat_map(|(first, last)| &self.0[self.run_of(first)..=self.run_of(last)]);
                let ascii =
                    class.iter().filter(|it| it.start().is_ascii()).map(|it| (it.start(), it.end().min('\x7f')));
                let ranges = ascii.chain(runs.map(|&(_, stand_in)| (stand_in, stand_in)));
                Hir::class(Class::Unicode(ClassUnicode::new(ranges.map(|(a, b)| ClassUnicodeRange::new(a, b)))))
            }
            HirKind::Repetition(it) => Hir::repetition(Repetition {
                sub: Box::new(self.translate(&it.sub)),
                min: it.min,
                max: it.max,
                greedy: it.greedy,
            }),
            HirKind::Capture(group) => self.translate(&group.sub),
            HirKind::Concat(parts) => Hir::concat(each(parts)),
            HirKind::Alternation(parts) => Hir::alternation(each(parts)),
            HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => pattern.clone(),
        }
    }
}

fn beyond_ascii(class: &ClassUnicode) -> impl Iterator<Item = (char, char)> {
    class.iter().filter(|range| !range.end().is_ascii()).map(|range| (range.start().max(FIRST), range.end()))
}

fn contains(set: &Set, character: char) -> bool {
    set.get(set.partition_point(|(_, last)| *last < character)).is_some_and(|(first, _)| *first <= character)
}

fn collect(pattern: &Hir, sets: &mut BTreeSet<Set>) {
    match pattern.kind() {
        HirKind::Literal(literal) => {
            sets.extend(
                String::from_utf8_lossy(&literal.0).chars().filter(|it| !it.is_ascii()).map(|it| vec![(it, it)]),
            );
        }
        HirKind::Class(Class::Unicode(class)) => _ = sets.insert(beyond_ascii(class).collect()),
        other => other.subs().iter().for_each(|part| collect(part, sets)),
    }
}
