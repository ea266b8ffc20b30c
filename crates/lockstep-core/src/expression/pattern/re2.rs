//! Respells a pattern from RE2's syntax into Rust's.
//!
//! They differ in silent ways. In Rust, `\d` and its like take in all of Unicode, `\<` is a word boundary, and in a
//! class `&&`, `--`, `~~` and `[` are operators. What is wrong in both is left for Rust's parser to report.

const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "word",
    "xdigit",
];

pub(super) fn to_rust(source: &str) -> String {
    let mut speller = Speller { rest: source, out: String::new() };
    while let Some(next) = speller.next() {
        match next {
            '\\' if speller.skip("Q") => speller.quotation(),
            '\\' if speller.skip("b") => speller.out.push_str(r"(?-u:\b)"),
            '\\' if speller.skip("B") => speller.out.push_str(r"(?-u:\B)"),
            '\\' => _ = speller.escape(),
            '[' => speller.class(),
            '(' => speller.group(),
            '{' if !starts_with_counts(speller.rest) => speller.literal(next),
            _ => speller.out.push(next),
        }
    }
    speller.out
}

/// Whether `n}`, `n,}` or `n,m}` follows. After anything else, a brace is a plain character.
fn starts_with_counts(text: &str) -> bool {
    let (counts, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != ',').unwrap_or(text.len()));
    let is_count = |it: &str| it == "0" || (it.starts_with(|c| matches!(c, '1'..='9')) && !it.contains(','));
    let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
    rest.starts_with('}') && is_count(least) && (most.is_empty() || is_count(most))
}

struct Speller<'s> {
    rest: &'s str,
    out: String,
}

impl<'s> Speller<'s> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.take(next.len_utf8());
        Some(next)
    }

    fn take(&mut self, bytes: usize) -> &'s str {
        let taken;
        (taken, self.rest) = self.rest.split_at(bytes);
        taken
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn literal(&mut self, character: char) {
        regex_syntax::escape_into(character.encode_utf8(&mut [0; 4]), &mut self.out);
    }

    /// After `\Q`.
    fn quotation(&mut self) {
        let quoted;
        (quoted, self.rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
        regex_syntax::escape_into(quoted, &mut self.out);
    }

    /// After `(`. Nothing reads a group's name, and RE2 allows names that Rust does not.
    fn group(&mut self) {
        self.out.push('(');
        if let Some(named) = self.rest.strip_prefix("?P<").or_else(|| self.rest.strip_prefix("?<")) {
            let after = named.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            self.rest = after.strip_prefix('>').filter(|_| after.len() < named.len()).unwrap_or(self.rest);
        }
    }

    /// After a backslash. Says whether it was one character, and not a class.
    fn escape(&mut self) -> bool {
        let octal = self.rest.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
        if octal > 1 || self.rest.starts_with('0') {
            let code = u32::from_str_radix(self.take(octal), 8).ok().and_then(char::from_u32);
            self.literal(code.unwrap_or_default());
            return true;
        }
        let next = self.next();
        let class = match next {
            Some('d') => "[0-9]",
            Some('D') => "[^0-9]",
            Some('w') => "[0-9A-Za-z_]",
            Some('W') => "[^0-9A-Za-z_]",
            Some('s') => r"[\t\n\f\r\x20]",
            Some('S') => r"[^\t\n\f\r\x20]",
            Some('p') if self.skip("{^") => return self.braced(r"\P{", false),
            Some('P') if self.skip("{^") => return self.braced(r"\p{", false),
            Some(letter @ ('p' | 'P' | 'x' | 'u' | 'U')) => {
                let is_character = !matches!(letter, 'p' | 'P');
                self.out.extend(['\\', letter]);
                if self.skip("{") {
                    return self.braced("{", is_character);
                }
                let operand = [self.next(), is_character.then(|| self.next()).flatten()];
                self.out.extend(operand.into_iter().flatten());
                return is_character;
            }
            Some(angle @ ('<' | '>')) => {
                self.out.push(angle);
                return true;
            }
            _ => {
                self.out.extend(['\\'].into_iter().chain(next));
                return true;
            }
        };
        self.out.push_str(class);
        false
    }

    /// Writes `opening`, copies up to the closing brace, and hands `is_character` back.
    fn braced(&mut self, opening: &str, is_character: bool) -> bool {
        let inside = self.take(self.rest.find('}').map_or(self.rest.len(), |end| end + 1));
        self.out.extend([opening, inside]);
        is_character
    }

    /// After `[`.
    fn class(&mut self) {
        let opening = if self.skip("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        // The first member may be `]`.
        while !self.rest.is_empty() {
            if self.member() && !self.rest.starts_with("-]") && self.skip("-") {
                self.out.push('-');
                self.character();
            }
            if self.skip("]") {
                return self.out.push(']');
            }
        }
    }

    /// Says whether it was one character, which may start a range.
    fn member(&mut self) -> bool {
        let name = self.rest.strip_prefix("[:").map(|rest| rest.strip_prefix('^').unwrap_or(rest));
        let after = name.and_then(|name| POSIX_CLASSES.iter().find_map(|it| name.strip_prefix(it)?.strip_prefix(":]")));
        let Some(after) = after else { return self.character() };
        let class = self.take(self.rest.len() - after.len());
        self.out.push_str(class);
        false
    }

    fn character(&mut self) -> bool {
        match self.next() {
            Some('\\') => return self.escape(),
            Some(plain) => self.literal(plain),
            None => {}
        }
        true
    }
}
