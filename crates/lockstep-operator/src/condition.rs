//! A condition of a contract, before it is written to the status.

/// A condition, but for its times.
#[derive(Clone, Debug)]
pub struct ConditionDraft {
    pub type_: &'static str,
    pub holds: bool,
    pub reason: &'static str,
    pub message: String,
}
