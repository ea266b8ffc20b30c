//! Engines with one part missing. Each must fail its law, or the law's test shows nothing.

use lockstep_core::Request;
use serde_json::Value;

use crate::contracts::Generated;
use crate::laws::{Answer, agreement, among_others, exit, exits, replay};
use crate::objects::manifest;
use crate::search::refute;

#[test]
fn exit_fails_with_no_defaulter_on_update() {
    let only_validates = |generated: &Generated, request: &Request<'_>| {
        let verdict = generated.contract.validate(request);
        Answer { allowed: verdict.allowed, object: request.object().clone(), violations: verdict.violations }
    };
    refute(exits(), "a typed client is refused", |generated, sample| exit(only_validates, generated, sample));
}

#[test]
fn replay_fails_with_no_restoring() {
    let never_restores = |generated: &Generated, request: &Request<'_>| {
        let checking = generated.changed(|_, field| {
            if field["onRemoval"].is_null() && !field["path"].as_str().unwrap().starts_with("status") {
                field["onRemoval"] = "Check".into();
            }
        });
        among_others(&checking, request).into()
    };
    refute(manifest(), "applied again", |generated, sample| replay(never_restores, generated, sample));
}

#[test]
fn agreement_fails_if_each_entry_writes_once_in_order() {
    let never_settles = |generated: &Generated, sent: &Value| {
        let mut object = sent.clone();
        let fields = generated.contract.spec().fields.iter().enumerate();
        for (writer, _) in fields.filter(|(_, field)| field.value.is_some() || field.value_expression.is_some()) {
            let alone = generated.changed(|index, field| {
                if index != writer {
                    let keeps = ["name", "path", "normalize", "aliases", "absentMeans", "emptyIsAbsent"];
                    field.as_object_mut().unwrap().retain(|key, _| keeps.contains(&key.as_str()));
                }
            });
            let patch = alone.mutate(&Request::create(&object)).patch;
            json_patch::patch(&mut object, &patch).unwrap();
        }
        object
    };
    refute(manifest(), "the defaulter", |generated, sample| agreement(never_settles, generated, sample));
}
