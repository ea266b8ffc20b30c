//! Parses JSON text in one pass, building only what a projection names.
//!
//! Most of a review is never read, so stepping over text is the hot path. What is stepped over is still checked against
//! the grammar, but its numbers and escapes are not decoded.

mod error;
mod reader;
mod scan;
#[cfg(test)]
mod tests;
mod tokens;

use serde_json::Value;

pub use error::JsonError;
pub use reader::JsonReader;

use super::Projection;

impl Projection {
    /// Parses a JSON document into what [`project`](Self::project) would keep of it.
    pub fn parse(&self, json: &[u8]) -> Result<Value, JsonError> {
        let mut reader = JsonReader::new(json)?;
        let value = reader.project(self)?;
        reader.finish()?;
        Ok(value)
    }
}
