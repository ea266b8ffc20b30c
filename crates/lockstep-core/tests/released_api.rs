//! The public paths and signatures of the release `e42dc99`. This file compiles as long as a program written against
//! that release does, so nothing in it may be edited to fit a change.
#![cfg(test)]

use std::collections::BTreeMap;
use std::sync::Arc;

use lockstep_core::hosting::{Cluster, ContractObserver, Lookup, Revision, Route};
use lockstep_core::lint::{self, Check, Finding, Search, StuckObject};
use lockstep_core::spec::{
    ContractSpec, DeletionRule, Enforcement, Exempt, FieldSpec, LabelSelector, Normalize, OnRemoval, RecordSpec,
    SelectorOperator, SelectorRequirement, Severity, Target, UpdatePolicy, Validation, ValidationReason,
    WhileTerminating,
};
use lockstep_core::{
    API_VERSION, Admission, Audit, Contract, Explanation, Fault, Faults, JsonError, JsonReader, KIND, Mutation,
    Operation, Projection, Reason, RecordWrite, Request, Rule, Verdict, Violation, admit, limits, normalize_quantity,
    within_steps,
};
use serde_json::{Map, Value, json};

fn spec() -> ContractSpec {
    let mut rule = Validation::default();
    (rule.rule, rule.message, rule.create_only) = ("self != 'c'".to_owned(), None::<String>, false);
    (rule.reason, rule.severity) = (ValidationReason::Forbidden, Severity::Error);
    let mut record = RecordSpec::default();
    (record.path, record.read_only) = ("status.mode".to_owned(), false);
    let mut field = FieldSpec::default();
    (field.name, field.path, field.required) = ("mode".to_owned(), "spec.mode".to_owned(), true);
    (field.when, field.value_expression, field.message) = (None::<String>, None::<String>, None::<String>);
    (field.value, field.absent_means, field.normalize) = (Some(json!("a")), None::<Value>, Some(Normalize::Lowercase));
    (field.update_policy, field.record, field.on_removal) = (UpdatePolicy::Recorded, Some(record), OnRemoval::Restore);
    (field.aliases, field.ignore_lint) = (BTreeMap::<String, Value>::new(), BTreeMap::<String, String>::new());
    (field.except, field.validations) = (Vec::<String>::new(), vec![rule]);
    let mut kept = DeletionRule::default();
    (kept.name, kept.when, kept.message) = ("kept".to_owned(), None::<String>, None::<String>);
    kept.severity = Severity::Warning;
    let mut exempt = Exempt::default();
    (exempt.api_versions, exempt.users, exempt.groups) = (vec!["v9".to_owned()], vec!["u".to_owned()], Vec::new());
    let unlabelled =
        SelectorRequirement { key: "k".to_owned(), operator: SelectorOperator::DoesNotExist, values: Vec::new() };

    let mut spec = ContractSpec::default();
    spec.targets = vec![Target { api_version: "example.com/v1".to_owned(), kind: "Widget".to_owned() }];
    spec.object_selector = Some(LabelSelector { match_labels: BTreeMap::new(), match_expressions: vec![unlabelled] });
    (spec.namespace_selector, spec.params) = (None::<LabelSelector>, Map::new());
    (spec.enforcement, spec.while_terminating) = (Enforcement::Deny, WhileTerminating::Enforce);
    (spec.exempt, spec.fields, spec.deletion) = (exempt, vec![field], vec![kept]);
    spec
}

fn contract() -> Contract {
    Contract::compile("mode", spec()).unwrap()
}

fn widget(mode: Option<&str>) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": {"mode": mode}})
}

#[test]
fn a_contract_describes_itself() {
    let manifest = json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": {"name": "mode"}, "spec": spec()});
    let contract = Contract::from_manifest(&manifest).unwrap();
    assert_eq!((contract.name(), contract.spec()), ("mode", &spec()));
    assert!(contract.targets(&widget(None)) && contract.selects(&widget(None)));
    assert_eq!(contract.mutated_operations(), [Operation::Create, Operation::Update]);
    assert_eq!(contract.validated_operations(), [Operation::Create, Operation::Update, Operation::Delete]);
    assert!(contract.possible_rejections().contains(&("mode", Operation::Update, Reason::RecordMismatch)));
    let rules = [Rule::Policy(0), Rule::Required(0), Rule::Normalize(0), Rule::Validation(0, 0), Rule::Deletion(0)];
    assert_eq!(contract.rules(), rules);
    assert!(contract.change_condition().contains("oldObject") && contract.exemption_condition().is_some());
    assert_eq!((spec().targets[0].group(), spec().targets[0].version()), ("example.com", "v1"));
    let selector = spec().object_selector.unwrap();
    assert!(selector.matches(|_| None) && selector.keys().eq(["k"]));

    let Faults(faults) = Contract::compile("mode", ContractSpec::default()).unwrap_err();
    let Fault { place, position, message, .. } = &faults[0];
    assert_eq!((place.as_str(), *position, message), ("spec.targets", None::<(usize, usize)>, &faults[0].detail()));
}

#[test]
fn a_contract_answers() {
    let (contract, bare, good, bad) = (contract(), widget(None), widget(Some("a")), widget(Some("c")));
    let Mutation { patch: json_patch::Patch(patch), warnings, .. } = contract.mutate(&Request::create(&bare));
    assert_eq!((patch.len(), warnings), (1, Vec::<String>::new()));
    let Admission { allowed, object, warnings, violations, tripped, .. } = admit([&contract], &Request::create(&bare));
    assert!(allowed && object == good && warnings.is_empty() && violations.is_empty());
    assert_eq!(tripped, Vec::<(String, Rule)>::new());

    let request = Request::update(&good, &bad).through("example.com/v1").by("someone", &["team"]);
    assert_eq!((request.operation().as_str(), request.object(), request.stored()), ("UPDATE", &bad, Some(&good)));
    let Verdict { allowed, violations, warnings, tripped, .. } = contract.validate(&request);
    assert!(!allowed && warnings.is_empty() && tripped == [Rule::Validation(0, 0)]);
    let Violation { contract: name, field, path, reason, message, tolerated, .. } = &violations[0];
    assert_eq!([name, field, path, reason.as_str()], ["mode", "mode", "spec.mode", "Forbidden"]);
    assert!(!tolerated && violations[0].cause().starts_with(message.as_str()));
    assert_eq!(within_steps(1000, || contract.validate(&Request::delete(&good)).allowed), Some(true));
    assert!(Verdict::default().allowed);

    let Audit { violations, records, .. } = contract.audit(&good);
    let RecordWrite { field, keys, value, .. } = &records[0];
    assert!(violations.is_empty() && field == "mode" && *keys == ["status", "mode"] && value == "a");
    let Explanation { contract, field, path, applied, skipped, written, normalized, expected, stored, .. } =
        contract.explain(&request).remove(0);
    assert!(applied && skipped.is_none() && [contract, field, path] == ["mode", "mode", "spec.mode"]);
    assert_eq!([written, normalized, expected, stored], [Some(json!("c")), Some(json!("c")), None, Some(json!("a"))]);
}

#[test]
fn json_is_read_in_part() -> Result<(), JsonError> {
    let mut keep = Projection::whole().under(&["a"]);
    keep.add(&Projection::shape().under_each().under(&["b"]));
    assert_eq!(keep.parse(br#"{"a": 1, "b": [{"c": 1}], "d": 1}"#)?, json!({"a": 1, "b": [{}]}));
    assert_eq!(contract().reads().project(&json!({"other": 1})), json!({}));

    let mut reader = JsonReader::new(br#"{"s": ["x"], "b": true, "n": null, "p": {"a": 1}, "z": 0}"#)?;
    reader = reader.with_memory_limit(1 << 20);
    reader.members(|reader, key| match key {
        "s" => reader.items(|reader| reader.string().map(|text| assert_eq!(text, "x"))),
        "b" => reader.boolean().map(|flag| assert!(flag)),
        "n" => reader.null().map(|is_null| assert!(is_null)),
        "p" => reader.project(&keep).map(|kept| assert_eq!(kept, json!({"a": 1}))),
        _ => reader.skip(),
    })?;
    assert_eq!(normalize_quantity(&json!("500m")).as_deref(), Some("0.5"));
    reader.finish()
}

#[test]
fn lint_answers() {
    let (contract, target) = (contract(), &spec().targets[0]);
    let crd = json!({"spec": {"group": "example.com", "names": {"kind": "Widget"}, "versions": []}});
    assert!(lint::defines(&crd, target));
    let Finding { check, contract: name, place, position, message, fix, .. } =
        lint::check_schema(&contract, target, &crd).remove(0);
    assert_eq!((check, name.as_str(), position), (Check::UnknownVersion, "mode", None));
    assert!(place.starts_with("spec.targets") && !message.is_empty() && !fix.is_empty());
    assert_eq!(lint::check(&contract, &[], &[&widget(None)]), []);
    assert_eq!(lint::check_overlap(&contract, &Contract::compile("other", spec()).unwrap()), []);
    let Search { stuck, states, is_cut_short, .. } = lint::search(&contract, &widget(None), 1);
    let stuck = stuck.map(|StuckObject { finding, stored, violation, refused, .. }| -> (Finding, Value, Violation, Vec<(Value, Violation)>) {
        (finding, stored, violation, refused)
    });
    assert!(stuck.is_none() && states > 0 && !is_cut_short);
}

struct Nowhere;

impl Cluster for Nowhere {
    async fn contract(&self, revision: Revision<'_>) -> Lookup {
        Lookup::Unavailable(revision.name.to_owned())
    }

    async fn namespace_is_live(&self, _: &str) -> bool {
        false
    }

    async fn advise(&self, _: &Contract) -> Vec<String> {
        Vec::new()
    }
}

impl ContractObserver for Nowhere {
    fn loaded(&self, _: &Arc<Contract>) {}
    fn removed(&self, _: &str) {}
}

#[test]
fn a_host_needs_no_more_than_it_did() {
    fn hosts(_: &(impl Cluster + ContractObserver)) {}
    hosts(&Nowhere);
    let revision = Revision { name: "a", uid: "u", generation: 2_i64 };
    let routes = [Route::Mutate(revision), Route::Validate(revision), Route::CheckContract, Route::Probe("t")];
    assert_eq!(["/mutate/a/u/2", "/validate/a/u/2", "/check-contract", "/probe/t"].map(Route::parse), routes.map(Some));
}

/// A program may match on these without a catch-all, so they can gain no variant.
#[test]
fn closed_enums_stay_closed() {
    let (Lookup::Found(_) | Lookup::Gone | Lookup::Unavailable(_)) = Lookup::Found(Arc::new(contract()));
    let (Operation::Create | Operation::Update | Operation::Delete) = Request::create(&json!({})).operation();
    let (Enforcement::Deny | Enforcement::Warn | Enforcement::Audit) = spec().enforcement;
    let (WhileTerminating::Enforce | WhileTerminating::Skip) = spec().while_terminating;
    let (Severity::Error | Severity::Warning) = Severity::default();
    let (ValidationReason::Invalid | ValidationReason::Forbidden) = ValidationReason::default();
    let (SelectorOperator::In | SelectorOperator::NotIn | SelectorOperator::Exists | SelectorOperator::DoesNotExist) =
        SelectorOperator::In;
    assert_eq!(OnRemoval::default(), OnRemoval::Check);
}

#[test]
fn open_enums_keep_their_variants() {
    use Check::{
        Conflict, InvalidDefault, InvalidIgnore, LiftableFreeze, NoStatusSubresource, PositionalPairing, Pruned,
        Scalable, StrippedField, StuckObject, UnknownField, UnknownVersion, UnsettledDefaults, WrongType,
    };
    use Reason::{Drifted, EvaluationError, Forbidden, Immutable, Invalid, Protected, RecordMismatch, Required};
    use UpdatePolicy::{Derived, Mutable, Recorded, SetOnce};
    assert_eq!(
        json!([
            [Drifted, Immutable, RecordMismatch, Invalid, Forbidden, Required, Protected, EvaluationError],
            [Mutable, Derived, UpdatePolicy::Immutable, SetOnce, Recorded],
            [Normalize::Lowercase, Normalize::Quantity, Normalize::Duration, Normalize::Set],
            [UnknownVersion, UnknownField, WrongType, Pruned, NoStatusSubresource, Scalable, StrippedField],
            [
                InvalidDefault,
                UnsettledDefaults,
                Conflict,
                PositionalPairing,
                LiftableFreeze,
                StuckObject,
                InvalidIgnore
            ],
        ])
        .to_string()
        .replace(['"', '[', ']'], ""),
        "Drifted,Immutable,RecordMismatch,Invalid,Forbidden,Required,Protected,EvaluationError,\
         Mutable,Derived,Immutable,SetOnce,Recorded,Lowercase,Quantity,Duration,Set,\
         UnknownVersion,UnknownField,WrongType,Pruned,NoStatusSubresource,Scalable,StrippedField,\
         InvalidDefault,UnsettledDefaults,Conflict,PositionalPairing,LiftableFreeze,StuckObject,InvalidIgnore"
    );
}

#[test]
fn no_limit_has_shrunk() {
    let sizes: [(usize, usize); 9] = [
        (limits::MAX_ENTRIES, 128),
        (limits::MAX_RULES_PER_ENTRY, 32),
        (limits::MAX_TARGETS, 32),
        (limits::MAX_PATH_STEPS, 32),
        (limits::MAX_EXPRESSION_BYTES, 4096),
        (limits::MAX_EXPRESSION_DEPTH, 64),
        (limits::MAX_JSON_DEPTH, 120),
        (limits::MAX_QUANTITY_DIGITS, 256),
        (limits::MAX_PATTERN_BYTES, 1 << 20),
    ];
    let steps: [(u64, u64); 2] = [(limits::MAX_EXPRESSION_STEPS, 1_000_000), (limits::MAX_OBJECT_STEPS, 5_000_000)];
    assert!(sizes.iter().all(|(now, released)| now >= released) && steps.iter().all(|(now, released)| now >= released));
}
