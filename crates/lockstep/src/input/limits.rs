//! What one file may hold. A value costs memory however short its text, and a map several times as much.

pub(super) const MAX_FILE_BYTES: u64 = 64 << 20;
pub(super) const MAX_LINES: usize = 4_000_000;
const MAX_VALUES: usize = 2_000_000;
const MAX_MAPS: usize = 250_000;
/// Levels of nesting, as for JSON.
pub(super) const MAX_DEPTH: usize = 128;
/// What the aliases may stand for, roughly in bytes of memory.
pub(super) const MAX_ALIAS_WEIGHT: usize = 32 << 20;

pub(super) fn too_deep() -> String {
    format!("nested more than {MAX_DEPTH} levels deep")
}

/// How much of a file has been read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Census {
    pub values: usize,
    pub maps: usize,
}

impl Census {
    /// The limit that the file has passed, as a message.
    pub fn excess(self) -> Option<String> {
        let (limit, what) = match self {
            Self { values, .. } if values > MAX_VALUES => (MAX_VALUES, "values"),
            Self { maps, .. } if maps > MAX_MAPS => (MAX_MAPS, "maps"),
            _ => return None,
        };
        Some(format!("this file has more than {limit} {what}; split it"))
    }

    /// Where JSON text passes a limit, and which. Nothing is built, so a refusal costs no memory.
    pub fn excess_in_json(text: &str) -> Option<(usize, String)> {
        let (mut census, mut in_string, mut is_escaped) = (Self::default(), false, false);
        text.bytes().enumerate().find_map(|(at, byte)| {
            match byte {
                b'"' if !is_escaped => in_string = !in_string,
                b',' | b'[' | b'{' if !in_string => {
                    census.values += 1;
                    census.maps += usize::from(byte == b'{');
                }
                _ => {}
            }
            is_escaped = byte == b'\\' && !is_escaped;
            Some((at, census.excess()?))
        })
    }
}
