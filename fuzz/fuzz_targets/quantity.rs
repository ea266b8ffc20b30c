//! Any text as a quantity.
#![no_main]

use std::sync::LazyLock;

use lockstep_core::Contract;
use lockstep_fuzz::{check_normalization, contract};
use serde_json::json;

static FROZEN: LazyLock<Contract> = LazyLock::new(|| {
    contract(json!({"path": "spec.v", "normalize": "Quantity", "updatePolicy": "Immutable"})).unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| check_normalization(&FROZEN, text));
