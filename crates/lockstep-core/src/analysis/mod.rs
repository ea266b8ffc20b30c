//! What is known of a contract without an object: what it reads, and which requests it needs to see.

pub mod conditions;
pub mod operations;
pub mod reads;
