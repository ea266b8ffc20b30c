//! Any text as a rule.
#![no_main]

use lockstep_fuzz::{contract, exercise};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|rule: &str| {
    if let Ok(contract) = contract(json!({"path": "spec.s", "validations": [{"rule": rule}]})) {
        exercise(&contract);
    }
});
