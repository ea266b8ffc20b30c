//! Parses JSON text, keeping only what a projection names.

use serde_json::Value;

use super::Projection;

/// Text that is not JSON, or is nested too deeply.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct JsonError(#[from] serde_json::Error);

impl Projection {
    /// Parses a JSON document into what [`project`](Self::project) would keep of it.
    pub fn parse(&self, json: &[u8]) -> Result<Value, JsonError> {
        Ok(self.project(&serde_json::from_slice(json)?))
    }
}
