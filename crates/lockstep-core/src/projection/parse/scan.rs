//! Steps over JSON without building anything. Each function takes an offset, and returns the one after what it read.

use super::error::{JsonError, Problem};

/// The API server's own limit, so that nesting in a field that nobody reads never makes an object unreadable.
pub(super) const MAX_SKIPPED_DEPTH: usize = 10_000;

type Offset = Result<usize, JsonError>;

/// The next byte that is not white space, and its offset. At the end of the text it is 0, which starts no token.
#[inline]
pub(super) fn token(text: &[u8], mut at: usize) -> (u8, usize) {
    loop {
        match text.get(at) {
            Some(&byte) if byte > b' ' => return (byte, at),
            Some(b' ' | b'\n' | b'\r' | b'\t') => at += 1,
            _ => return (0, at),
        }
    }
}

/// Steps over white space and then `byte`.
#[inline]
pub(super) fn punctuation(text: &[u8], at: usize, byte: u8, name: &'static str) -> Offset {
    if text.get(at) == Some(&byte) {
        return Ok(at + 1);
    }
    match token(text, at) {
        (found, at) if found == byte => Ok(at + 1),
        (_, at) => Err(Problem::Expected(name).within(text, at)),
    }
}

/// Steps over any value. `closers` is scratch space for the brackets still open, so that depth costs no call stack.
pub(super) fn value(text: &[u8], mut at: usize, closers: &mut Vec<u8>) -> Offset {
    closers.clear();
    let mut closer = 0;
    loop {
        if closer == b'}' {
            at = string(text, punctuation(text, at, b'"', "a key")?)?;
            at = punctuation(text, at, b':', "':'")?;
        }
        let (first, start) = token(text, at);
        at = match first {
            b'"' => string(text, start + 1)?,
            b'{' | b'[' => {
                // In ASCII each closing bracket is two after its opening one.
                let (next, inside) = token(text, start + 1);
                if next != first + 2 {
                    if closers.len() == MAX_SKIPPED_DEPTH {
                        return Err(Problem::SkippedTooDeep.at(start));
                    }
                    closers.push(closer);
                    (closer, at) = (first + 2, inside);
                    continue;
                }
                inside + 1
            }
            b't' => word(text, start, "true")?,
            b'f' => word(text, start, "false")?,
            b'n' => word(text, start, "null")?,
            _ => number(text, start)?,
        };
        loop {
            if closer == 0 {
                return Ok(at);
            }
            let (next, found) = token(text, at);
            at = found + 1;
            if next == b',' {
                break;
            }
            if next != closer {
                return Err(missing_separator(text, found, closer));
            }
            closer = closers.pop().unwrap_or(0);
        }
    }
}

#[cold]
pub(super) fn missing_separator(text: &[u8], at: usize, closer: u8) -> JsonError {
    Problem::Expected(if closer == b'}' { "',' or '}'" } else { "',' or ']'" }).within(text, at)
}

/// Steps over the rest of a string, from after its opening quote.
#[inline]
pub(super) fn string(text: &[u8], at: usize) -> Offset {
    let at = plain_run(text, at);
    if text.get(at) == Some(&b'"') { Ok(at + 1) } else { escaped_string(text, at) }
}

/// Steps over the rest of a string, from the end of a plain run.
fn escaped_string(text: &[u8], mut at: usize) -> Offset {
    loop {
        match text.get(at..).unwrap_or_default() {
            [b'"', ..] => return Ok(at + 1),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => at += 2,
            [b'\\', b'u', digits @ ..] => match digits.iter().take(4).take_while(|d| d.is_ascii_hexdigit()).count() {
                4 => at += 6,
                good => return Err(Problem::Escape.within(text, at + 2 + good)),
            },
            [b'\\', ..] => return Err(Problem::Escape.within(text, at + 1)),
            _ => return Err(Problem::Control.within(text, at)),
        }
        at = plain_run(text, at);
    }
}

/// Steps to the next quote, backslash or control character, eight bytes at a time.
#[inline]
pub(super) fn plain_run(text: &[u8], mut at: usize) -> usize {
    const EACH: u64 = u64::MAX / 0xff;
    while let Some(chunk) = text.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk);
        // Subtracting n sets the top bit of an ASCII byte below n. Flipping bit 1 maps the quote to 0x20 and keeps the
        // control characters below it. A borrow can only mark a byte after a true match.
        let quote_or_control = (word ^ (EACH * 0x02)).wrapping_sub(EACH * 0x21);
        let backslash = (word ^ (EACH * 0x5c)).wrapping_sub(EACH);
        let matches = (quote_or_control | backslash) & !word & (EACH * 0x80);
        if matches != 0 {
            return at + matches.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while text.get(at).is_some_and(|&byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
        at += 1;
    }
    at
}

pub(super) fn word(text: &[u8], at: usize, word: &'static str) -> Offset {
    let same = word.bytes().zip(text.iter().skip(at)).take_while(|(expected, found)| expected == *found).count();
    if same == word.len() { Ok(at + same) } else { Err(Problem::Expected(word).within(text, at + same)) }
}

pub(super) fn number(text: &[u8], start: usize) -> Offset {
    let digits = |from: usize| match text.iter().skip(from).take_while(|byte| byte.is_ascii_digit()).count() {
        0 => Err(Problem::Expected(if from == start { "a value" } else { "a digit" }).within(text, from)),
        count => Ok(from + count),
    };
    let mut at = start + usize::from(text.get(start) == Some(&b'-'));
    at = if text.get(at) == Some(&b'0') { at + 1 } else { digits(at)? };
    if text.get(at) == Some(&b'.') {
        at = digits(at + 1)?;
    }
    if matches!(text.get(at), Some(b'e' | b'E')) {
        at = digits(at + 1 + usize::from(matches!(text.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Ok(at)
}
