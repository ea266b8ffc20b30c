//! A condition of a contract, before it is written to the status.

/// The reason of a condition that neither holds nor fails.
pub const NOT_CHECKED: &str = "NotChecked";

/// A condition, but for its times.
#[derive(Clone, Debug)]
pub struct ConditionDraft {
    pub type_: &'static str,
    pub holds: bool,
    pub reason: &'static str,
    pub message: String,
}

impl ConditionDraft {
    pub fn status(&self) -> &'static str {
        match (self.holds, self.reason) {
            (true, _) => "True",
            (false, NOT_CHECKED) => "Unknown",
            (false, _) => "False",
        }
    }
}
