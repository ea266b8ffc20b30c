use std::io;
use std::sync::{Arc, Mutex};

use lockstep_core::Contract;
use lockstep_core::hosting::ContractObserver;
use serde_json::{Value, json};

use crate::support::{MUTATE, Server, VALIDATE, contract, create, merged, recolor, update};

const REJECTED: &str =
    r#"lockstep_rejections_total{contract="widgets",field="color",operation="UPDATE",reason="Immutable"}"#;
const TOLERATED: &str = r#"lockstep_tolerated_total{contract="widgets",field="size"}"#;

fn requests(contract: &str, webhook: &str, operation: &str, result: &str) -> String {
    let labels = format!(r#"contract="{contract}",operation="{operation}",result="{result}",webhook="{webhook}""#);
    format!("lockstep_admission_requests_total{{{labels}}}")
}

#[tokio::test]
async fn series_start_at_zero_and_count_what_happens() {
    let server = Server::start().await;
    let series = [
        REJECTED.to_owned(),
        TOLERATED.to_owned(),
        requests("widgets", "mutate", "CREATE", "patched"),
        requests("widgets", "validate", "UPDATE", "denied"),
        requests("widgets", "validate", "UPDATE", "allowed"),
        requests("widgets", "validate", "", "error"),
    ];
    assert_eq!(series.each_ref().map(|series| server.count(series)), [Some(0); 6]);

    server.ask(MUTATE, &create(json!({}))).await;
    server.ask(VALIDATE, &recolor()).await;
    server.ask(VALIDATE, &update(json!({"sizes": [11]}), json!({"sizes": [11, 1]}))).await;
    server.post(VALIDATE, "junk").await;
    assert_eq!(series.each_ref().map(|series| server.count(series)), [Some(1); 6]);
    assert_eq!(server.count("lockstep_admission_duration_seconds_count"), Some(4));
}

#[tokio::test]
async fn a_violation_under_warn_is_not_counted_as_a_rejection() {
    let server = Server::with_spec(&json!({"enforcement": "Warn"})).await;
    server.ask(VALIDATE, &recolor()).await;
    assert_eq!(server.count(&requests("widgets", "validate", "UPDATE", "warned")), Some(1));
    assert_eq!(server.count(REJECTED).unwrap_or(0), 0);
}

#[tokio::test]
async fn an_edit_keeps_the_counts_of_the_entries_that_stay_and_drops_the_others() {
    let server = Server::start().await;
    server.ask(VALIDATE, &recolor()).await;
    let edited = contract(&json!({"fields": [{"name": "color", "path": "spec.color", "updatePolicy": "Immutable"}]}));
    server.metrics.loaded(&Arc::new(Contract::from_manifest(&edited).unwrap()));
    assert_eq!(server.count(REJECTED), Some(1));
    assert!(!server.scrape().contains(r#"field="size""#));
}

#[tokio::test]
async fn series_go_with_their_contract_and_no_request_can_make_one() {
    let server = Server::start().await;
    server.ask(VALIDATE, &recolor()).await;
    server.metrics.removed("widgets");
    server.ask(VALIDATE, &recolor()).await;
    server.ask("/validate/made-up/uid/1", &recolor()).await;

    let scrape = server.scrape();
    assert!(!scrape.contains("widgets") && !scrape.contains("made-up"), "{scrape}");
    assert_eq!(server.count(&requests("", "validate", "UPDATE", "allowed")), Some(1));
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn a_refusal_is_logged_once_and_annotated_without_a_value_from_the_object() {
    let log = Log::default();
    let writer = log.clone();
    // A subscriber for this thread alone can miss events whose call site another test reached first.
    tracing_subscriber::fmt().json().with_max_level(tracing::Level::DEBUG).with_writer(move || writer.clone()).init();

    let server = Server::start().await;
    let by_bob = |review| merged(review, json!({"request": {"userInfo": {"username": "bob"}}}));
    server.ask(VALIDATE, &by_bob(create(json!({})))).await;
    let secrets =
        update(json!({"color": "secret-1"}), json!({"color": "secret-2", "sizes": {"secret-3": 11, "b": 12}}));
    let answer = server.ask(VALIDATE, &by_bob(secrets)).await;

    let violations = "color:Immutable,size:Invalid";
    assert_eq!(
        answer["auditAnnotations"],
        json!({"contract": "widgets", "result": "denied", "violations": violations})
    );
    let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert!(!log.contains("secret") && !server.scrape().contains("secret"), "{log}");
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let by_bob: Vec<_> = lines.iter().filter(|line| line["fields"]["user"] == "bob").collect();
    let expected = json!({
        "message": "refused", "contract": "widgets", "violations": violations, "operation": "UPDATE",
        "kind": "Widget", "namespace": "ns", "name": "w", "user": "bob", "dry_run": false,
    });
    assert_eq!(by_bob.iter().map(|line| &line["fields"]).collect::<Vec<_>>(), [&expected]);
    let span = json!({
        "name": "review", "path": "/validate/widgets/uid/1", "uid": "review-1", "operation": "UPDATE",
        "kind": "Widget", "namespace": "ns", "object": "w",
    });
    assert_eq!(by_bob[0]["span"], span);
}
