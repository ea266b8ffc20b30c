//! The fuzzer's dictionary: values at the edges of each type, and text that is nearly right for each parser.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::expression::value::TypeTag;

/// What fits a hole.
pub(super) struct Hole {
    pub tag: TypeTag,
    /// The type of the items of a list, or of the values of a map.
    pub item: TypeTag,
    /// The function that takes it, which says what text is worth trying.
    pub taker: &'static str,
}

const INTEGERS: &[i64] =
    &[0, 0, 1, 1, 2, 3, -1, 17, 63, 64, 1 << 32, (1 << 53) + 1, 253_402_300_799, i64::MAX, i64::MIN];
const DOUBLES: &[f64] = &[0.0, -0.0, 1.0, 0.5, -2.5, 1e6, 1e21, 5e-324, f64::MAX, 9.223_372_036_854_776e18];

/// The functions that read a kind of text, and samples of it. Both are separated by spaces.
const TEXTS: &[(&str, &str)] = &[
    (
        "validate",
        "a b ab a,b,,c Hello héllo 世界 😀 a-b. a/b_C example.com/x aGk= 123e4567-e89b-12d3-a456-426614174000",
    ),
    ("int uint double bool", "0 1 -1 +5 1.5 1e308 1_000 NaN -Inf true 9223372036854775808"),
    ("duration", "0 1h30m -1.5s .5us 1µs 2562047h47m16.854775807s -2562047h47m16.854775808s"),
    ("timestamp", "2024-02-29T12:30:00Z 0001-01-01T00:00:00+23:59 9999-12-31T23:59:59.999999999-08:00 2024-02-29"),
    ("getHours getDate getDayOfYear getFullYear", "UTC Europe/Paris +05:30 -00:30 99:99 2024-02-29T12:30:00Z"),
    ("quantity isQuantity add sub", "1 500m 1.5Gi -8Ei 1e18 1e-9 1e255 9223372036854775807 .1n"),
    ("url isURL", "https://u:p@example.com:80/a%20b?k=v&k=%zz#f /a//b http://[::1%25e]:1/é mailto:a * //a"),
    ("ip isIP ip.isCanonical containsIP", "192.0.2.1 0.0.0.0 ::1 2001:DB8::1 ::ffff:192.0.2.1 ff02::1"),
    ("cidr isCIDR containsCIDR", "192.0.2.1/24 0.0.0.0/0 2001:db8::/128 ::/0"),
    ("semver isSemver", "1.2.3 v01.2 1.0.0-rc.1+b 18446744073709551615.0.0"),
    ("json isJSON", r#"{"a":[1,2.5,null]} [[],{}] "é" 1e999 true"#),
    ("scaledIntOrPercent", "25% 0% -1% 100% 9223372036854775807% 5"),
    ("selector isSelector", "a=b a!=b,!c a.io/b==c a,b"),
    ("format", "%s %d%% %.2f %e %.100e %x%X %b%o %s,%s %.0f"),
    (
        "matches find findAll",
        r"a* ^\pL{1,9}$ [a&&b] [^\d-z] \Qa.\E (?i)é|\b \B [[:^alpha:]] a{,2} \x{e9}\101 (?P<n>.)?? héllo",
    ),
];
const PIECES: &str = "\\ ' \" ( ) [ ] { } . , : ? - + % 0 9 é 世 😀 \0 \n \u{2028} e T Z / * ^ 99999999999999999999";

pub(super) fn pick<T: Copy>(choices: &[T], rng: &mut Rng) -> T {
    choices[rng.usize(..choices.len())]
}

fn word<'t>(words: &'t str, rng: &mut Rng) -> &'t str {
    pick(&words.split(' ').collect::<Vec<_>>(), rng)
}

/// The text with a stretch cut out, repeated or replaced.
pub(super) fn mangle(text: &str, rng: &mut Rng) -> String {
    let start = text.floor_char_boundary(rng.usize(..=text.len()));
    let end = text.floor_char_boundary(start + rng.usize(..5));
    let middle = match rng.u8(..4) {
        0 => String::new(),
        1 => text[start..end].repeat(rng.usize(2..30)),
        _ => word(PIECES, rng).to_owned(),
    };
    [&text[..start], &middle, &text[end..]].concat()
}

fn text(taker: &str, rng: &mut Rng) -> String {
    let own = TEXTS.iter().find(|(takers, _)| takers.split(' ').any(|it| it == taker));
    let (_, words) = own.copied().unwrap_or_else(|| pick(TEXTS, rng));
    match rng.u8(..16) {
        0 => String::new(),
        1 => mangle(&mangle(word(words, rng), rng), rng),
        2..5 => mangle(word(words, rng), rng),
        _ => word(words, rng).to_owned(),
    }
}

pub(super) fn json(hole: &Hole, rng: &mut Rng) -> Value {
    let item = |rng: &mut Rng| json(&Hole { tag: hole.item, item: TypeTag::Int, taker: "" }, rng);
    match hole.tag {
        TypeTag::Bool => json!(rng.bool()),
        TypeTag::Int | TypeTag::Uint => json!(pick(INTEGERS, rng)),
        TypeTag::Double => json!(pick(DOUBLES, rng)),
        // A long list is searched through an index.
        TypeTag::List if hole.item != TypeTag::List && rng.u8(..8) == 0 => (0..20).map(|_| item(rng)).collect(),
        TypeTag::List => (0..rng.u8(..4)).map(|_| item(rng)).collect(),
        TypeTag::Map => (0..rng.u8(..4)).map(|_| (pick(&["a", "b", "é"], rng), item(rng))).collect(),
        _ => json!(text(hole.taker, rng)),
    }
}
