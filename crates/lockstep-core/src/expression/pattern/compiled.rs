//! A compiled pattern, and the scratch space for searching with it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::iter::Searcher;

use super::alphabet::Alphabet;
use super::re2;
use crate::base::limits::{MAX_PATTERN_BYTES, MAX_PATTERN_LENGTH, MAX_PATTERN_UNICODE_CLASSES};

/// What the engine's own account of its memory leaves out.
const FIXED_BYTES: usize = 4096;
/// The most scratch space that a thread keeps, over all patterns.
const KEPT_SCRATCH_BYTES: usize = 4 << 20;
const KEPT_SCRATCHES: usize = 64;

thread_local! {
    /// Scratch space and its size, by [`Pattern::id`], the latest last. The engine's own pool would keep megabytes for
    /// each pattern on each thread.
    static SCRATCH: RefCell<Vec<(u64, usize, Box<Cache>)>> = const { RefCell::new(Vec::new()) };
}

#[derive(Debug)]
pub(crate) struct Pattern {
    id: u64,
    regex: Regex,
    alphabet: Option<Alphabet>,
}

impl Pattern {
    pub fn compile(source: &str) -> Result<Self, String> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let invalid = |reason: &str| format!("invalid pattern: {reason}");
        // Parsing has no limit of its own.
        if source.len() > MAX_PATTERN_LENGTH {
            return Err(invalid(&format!("it is longer than the limit of {MAX_PATTERN_LENGTH} bytes")));
        }
        if source.matches(r"\p").count() + source.matches(r"\P").count() > MAX_PATTERN_UNICODE_CLASSES {
            return Err(invalid(&format!(
                "it has more than the limit of {MAX_PATTERN_UNICODE_CLASSES} Unicode classes"
            )));
        }
        let parsed = regex_syntax::parse(&re2::to_rust(source)).map_err(|error| {
            invalid(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))
        })?;
        let alphabet = Alphabet::of(&parsed);
        let translated = alphabet.as_ref().map(|alphabet| alphabet.translate(&parsed));
        let config = Regex::config()
            .nfa_size_limit(Some(MAX_PATTERN_BYTES))
            .which_captures(WhichCaptures::Implicit)
            .onepass(false)
            .dfa(false)
            .pool_capacity(1);
        let regex = (Regex::builder().configure(config).build_from_hir(translated.as_ref().unwrap_or(&parsed)))
            .map_err(|_| invalid(&format!("compiled, it takes more than the limit of {MAX_PATTERN_BYTES} bytes")))?;
        Ok(Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), regex, alphabet })
    }

    pub fn bytes(&self) -> usize {
        FIXED_BYTES + self.regex.memory_usage() + self.alphabet.as_ref().map_or(0, Alphabet::bytes)
    }

    pub fn is_match(&self, text: &str) -> bool {
        let text = self.respell(text);
        self.with_scratch(|cache| self.regex.search_half_with(cache, &Input::new(&*text).earliest(true)).is_some())
    }

    /// Hands `take` the matches, as parts of `text`.
    pub fn with_matches<'t, T>(&self, text: &'t str, take: impl FnOnce(&mut dyn Iterator<Item = &'t str>) -> T) -> T {
        let respelled = self.respell(text);
        // Offsets only grow, so one walk through both texts finds them all.
        let mut offsets = respelled.char_indices().zip(text.char_indices()).map(|(a, b)| (a.0, b.0)).peekable();
        let mut original = |offset| {
            if matches!(respelled, Cow::Borrowed(_)) {
                return offset;
            }
            while offsets.next_if(|(at, _)| *at < offset).is_some() {}
            offsets.peek().map_or(text.len(), |(_, at)| *at)
        };
        self.with_scratch(|cache| {
            let matches = Searcher::new(Input::new(&*respelled))
                .into_matches_iter(|input| Ok(self.regex.search_with(cache, input)))
                .infallible();
            take(&mut matches.map(|found| &text[original(found.start())..original(found.end())]))
        })
    }

    fn respell<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.alphabet.as_ref().map_or(Cow::Borrowed(text), |alphabet| alphabet.respell(text))
    }

    fn with_scratch<T>(&self, search: impl FnOnce(&mut Cache) -> T) -> T {
        let kept = SCRATCH.with_borrow_mut(|all| Some(all.remove(all.iter().rposition(|it| it.0 == self.id)?).2));
        let mut cache = kept.unwrap_or_else(|| Box::new(self.regex.create_cache()));
        let answer = search(&mut cache);
        SCRATCH.with_borrow_mut(|all| {
            all.push((self.id, cache.memory_usage(), cache));
            while all.len() > KEPT_SCRATCHES || all.iter().map(|it| it.1).sum::<usize>() > KEPT_SCRATCH_BYTES {
                all.remove(0);
            }
        });
        answer
    }
}
