//! Any text as an entry's path, and as a path that it leaves out.
#![no_main]

use lockstep_fuzz::{contract, exercise};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|path: &str| {
    let frozen = json!({"path": path, "value": 1, "updatePolicy": "Immutable"});
    let excepted = json!({"path": "spec", "except": [path], "updatePolicy": "Immutable"});
    [frozen, excepted].into_iter().flat_map(contract).for_each(|contract| exercise(&contract));
});
