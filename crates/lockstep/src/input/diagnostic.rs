//! A message about a place in a file, shown with the source line and a caret.

use std::fmt;
use std::io::Write;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use lockstep_core::escape_controls;

use super::source::{Position, Source};

/// Bytes of the source line kept on each side of the caret. Minified JSON is one line of any length.
const EXCERPT_REACH: usize = 400;

/// Something wrong at a place in a file. Returned as an error, it reaches the user rendered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub file: String,
    pub position: Position,
    pub message: String,
    pub fix: Option<String>,
    pub is_warning: bool,
    excerpt: Box<Excerpt>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    text: String,
    marked: Range<usize>,
    starts_line: bool,
}

impl Diagnostic {
    pub(super) fn new(source: &Source, span: Range<usize>, message: impl Into<String>) -> Self {
        let line = source.line_span(source.line(span.start));
        let within = |offset: usize| source.text.floor_char_boundary(offset.clamp(line.start, line.end));
        let (from, start) = (within(span.start.saturating_sub(EXCERPT_REACH)), within(span.start));
        let to = within(start + EXCERPT_REACH);
        let end = within(span.end).clamp(start, to);
        let steers_terminal = |c: char| escape_controls(c.encode_utf8(&mut [0; 4])).len() != c.len_utf8();
        let shown = |range: Range<usize>| source.text[range].replace(|c| c != '\t' && steers_terminal(c), "\u{fffd}");
        let excerpt = Excerpt {
            text: shown(from..to),
            marked: shown(from..start).len()..shown(from..end).len(),
            starts_line: from == line.start,
        };
        Self {
            file: source.name.clone(),
            position: source.position(start),
            message: message.into(),
            fix: None,
            is_warning: false,
            excerpt: Box::new(excerpt),
        }
    }

    /// Adds what the user should do about it.
    #[must_use]
    pub fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    /// Shows it as a warning instead of an error.
    #[must_use]
    pub fn warning(self) -> Self {
        Self { is_warning: true, ..self }
    }

    /// Several lines, coloured and safe for a terminal, with no final line break. Write it through `anstream`.
    pub fn render(&self) -> String {
        let level = if self.is_warning { Level::WARNING } else { Level::ERROR };
        let Excerpt { text, marked, starts_line } = &*self.excerpt;
        let snippet = Snippet::source(text)
            .line_start(self.position.line)
            .annotation(AnnotationKind::Primary.span(marked.clone()));
        // The renderer counts the column from the start of the excerpt, which is wrong for a cut one.
        let group = if *starts_line {
            level.primary_title(escape_controls(&self.message)).element(snippet.path(escape_controls(&self.file)))
        } else {
            level.primary_title(escape_controls(&self.to_string()).into_owned()).element(snippet)
        };
        let fix = self.fix.iter().map(|fix| {
            Level::HELP.with_name("fix").message(fix.lines().map(escape_controls).collect::<Vec<_>>().join("\n"))
        });
        Renderer::styled().render(&[group.elements(fix)])
    }

    /// Writes it to standard error. A reader that has gone away is no reason to stop.
    pub fn report(&self) {
        let _ = writeln!(anstream::stderr(), "{}\n", self.render());
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}: {}", self.file, self.position.line, self.position.column, self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// Several diagnostics as one error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Diagnostics {}
