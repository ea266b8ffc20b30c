//! Any bytes as an AdmissionReview. The one-pass parser must agree with serde_json on whatever both read.
#![no_main]

use std::sync::LazyLock;

use lockstep_core::{Contract, Projection};
use lockstep_fuzz::contract;
use lockstep_webhook::Review;
use serde_json::{Value, json};

static FROZEN: LazyLock<Contract> =
    LazyLock::new(|| contract(json!({"path": "spec.l[name=*].v", "value": 1, "updatePolicy": "Immutable"})).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let plainly = serde_json::from_slice::<Value>(bytes).ok();
    for keep in [&Projection::whole(), FROZEN.reads()] {
        match (keep.parse(bytes), &plainly) {
            (Ok(kept), Some(whole)) => assert_eq!(kept, keep.project(whole)),
            (Err(error), Some(_)) => assert!(error.to_string().contains("nest"), "valid JSON is refused: {error}"),
            (_, None) => {}
        }
        let Ok(review) = Review::parse(bytes, keep) else { continue };
        review.with_request(|request| (FROZEN.mutate(request), FROZEN.validate(request)));
        if let (Some(object), Some(whole)) = (review.object(), &plainly) {
            assert_eq!(*object, keep.project(&whole["request"]["object"]));
        }
    }
});
