//! The events of a YAML stream, from libyaml: kubectl's parser descends from it too.

use std::io::{BufReader, Cursor};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};

use libyaml_safer::{Encoding, Error, EventData, Mark, Parser};

use super::advice::{self, QUOTE_IT};
use super::diagnostic::Diagnostic;
use super::source::Source;

const SEPARATOR: &str = "---";
const BYTE_ORDER_MARK: char = '\u{feff}';

/// An event, and the bytes of the source that it stands for.
pub(super) type Event = (EventData, Range<usize>);

pub(super) struct Events<'a> {
    source: &'a Source,
    range: Range<usize>,
    /// Where the last event ended.
    read_to: usize,
    parser: Parser<BufReader<Cursor<String>>>,
}

/// Gives `read` the events in a range of the source.
pub(super) fn with_events<T>(
    source: &Source,
    range: Range<usize>,
    read: impl FnOnce(&mut Events<'_>) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let mut parser = Parser::new();
    parser.set_encoding(Encoding::Utf8);
    parser.set_input(BufReader::new(Cursor::new(as_kubectl_splits_it(source, range.clone())?)));
    let mut events = Events { source, read_to: range.start, range, parser };

    // The parser panics on a tag that a comma follows, as in `{rule: !self.a, message: b}`.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let result = panic::catch_unwind(AssertUnwindSafe(|| read(&mut events)));
    panic::set_hook(hook);
    result.unwrap_or_else(|_| {
        let at = events.read_to + source.text[events.read_to..].find('!').unwrap_or(0);
        Err(Diagnostic::new(source, at..at, "YAML reads this as a tag, not as part of the value").with_fix(QUOTE_IT))
    })
}

/// kubectl cuts a file at each line that starts with `---`, before any YAML is parsed, and ends its last line. Here
/// the rest of such a line is blanked, so that every byte keeps its offset.
fn as_kubectl_splits_it(source: &Source, range: Range<usize>) -> Result<String, Diagnostic> {
    let mut text = String::with_capacity(range.len() + 1);
    let mut lines = source.text[range.clone()].split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let Some(rest) = line.strip_prefix(SEPARATOR).filter(|rest| !rest.trim_end().contains('\r')) else {
            text.push_str(line);
            continue;
        };
        if !rest.trim_start().is_empty() && !rest.trim_start().starts_with('#') {
            let at = range.start + text.len() + SEPARATOR.len();
            let message =
                "kubectl takes a line that starts with `---` for a separator, which only a comment may follow";
            return Err(Diagnostic::new(source, at..at, message).with_fix("move the rest to a line of its own"));
        }
        // Files that were joined keep their own byte order marks.
        let marked = lines.next_if(|next| next.starts_with(BYTE_ORDER_MARK));
        let (mark, next) = marked.map_or(("", ""), |next| next.split_at(BYTE_ORDER_MARK.len_utf8()));
        text.extend([SEPARATOR, &" ".repeat((rest.len() + mark.len()).saturating_sub(1)), "\n", next]);
    }
    if !text.ends_with(['\n', '\r']) {
        text.push('\n');
    }
    Ok(text)
}

impl Events<'_> {
    pub fn next(&mut self) -> Result<Event, Diagnostic> {
        let event = self.parser.parse().map_err(|error| self.syntax_error(&error))?;
        self.read_to = self.offset(event.end_mark);
        Ok((event.data, self.offset(event.start_mark)..self.read_to))
    }

    fn offset(&self, mark: Mark) -> usize {
        let offset = usize::try_from(mark.index).map_or(self.range.end, |index| self.range.start + index);
        self.source.text.floor_char_boundary(offset.min(self.range.end))
    }

    fn syntax_error(&self, error: &Error) -> Diagnostic {
        // Only a character that YAML forbids is reported without a mark.
        let is_forbidden = |c: char| (c.is_control() && !"\t\n\r\u{85}".contains(c)) || "\u{fffe}\u{ffff}".contains(c);
        let forbidden = || self.read_to + self.source.text[self.read_to..].find(is_forbidden).unwrap_or(0);
        let at = error.problem_mark().map_or_else(forbidden, |mark| self.offset(mark));
        let at = at.min(self.source.text.trim_end().len());
        let opened_on = error.context_mark().map(|mark| self.source.line(self.offset(mark)));
        let context = match error.context().zip(opened_on) {
            Some((context, line)) if line < self.source.line(at) => format!(" {context} that starts on line {line}"),
            _ => String::new(),
        };
        let message = format!("this is not valid YAML: {}{context}", error.problem());
        let mut diagnostic = Diagnostic::new(self.source, at..at, message);
        diagnostic.fix = advice::for_syntax_error(self.source, at);
        diagnostic
    }
}
