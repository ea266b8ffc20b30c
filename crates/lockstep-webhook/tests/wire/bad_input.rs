use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::{Server, VALIDATE, admitted, create, merged, recolor};

#[tokio::test]
async fn a_review_with_a_missing_or_wrongly_typed_field_gets_an_error_that_names_it() {
    let server = Server::start().await;
    for (damage, reason) in [
        (json!([]), "expected a map at byte 0"),
        (json!({"kind": "Pod"}), "kind must be AdmissionReview"),
        (json!({"apiVersion": "admission.k8s.io/v1beta1"}), "apiVersion must be admission.k8s.io/v1"),
        (json!({"request": null}), "request must be present"),
        (json!({"request": "x"}), "request: expected a map"),
        (json!({"request": {"uid": null}}), "request.uid must be present"),
        (json!({"request": {"uid": 7}}), "request.uid: expected a string"),
        (json!({"request": {"operation": "CONNECT"}}), "request.operation must be CREATE, UPDATE or DELETE"),
        (json!({"request": {"object": null}}), "request.object must be a map"),
        (json!({"request": {"object": [1]}}), "request.object must be a map"),
        (json!({"request": {"oldObject": "x"}}), "request.oldObject must be a map"),
        (json!({"request": {"requestKind": {"version": 1}}}), "request.requestKind: expected a string"),
        (json!({"request": {"userInfo": {"groups": "ops"}}}), "request.userInfo: expected a list"),
        (json!({"request": {"dryRun": "yes"}}), "request.dryRun: expected true or false"),
    ] {
        for path in [VALIDATE, "/mutate/gone/uid/1", "/check-contract", "/probe/t"] {
            server.post(path, merged(recolor(), damage.clone()).to_string()).await.assert_failed(400, reason);
        }
    }
}

#[tokio::test]
async fn text_that_is_cut_short_or_is_not_json_gets_an_error_that_says_where() {
    let server = Server::start().await;
    let whole = recolor().to_string();
    for end in (0..whole.len()).step_by(37) {
        server.post(VALIDATE, &whole[..end]).await.assert_failed(400, &format!("the JSON ends early at byte {end}"));
    }
    server.post(VALIDATE, b"{\"a\": \"\xff\"}").await.assert_failed(400, "invalid UTF-8 at byte 7");
    server.post(VALIDATE, whole + "x").await.assert_failed(400, "expected the end of the JSON");
}

#[tokio::test]
async fn an_object_with_fields_of_unexpected_types_still_gets_a_verdict() {
    let server = Server::start().await;
    for spec in [Value::Null, json!(7), json!([1]), json!({"sizes": "x", "color": {"a": []}})] {
        assert_eq!(server.ask(VALIDATE, &create(spec)).await["uid"], "review-1");
    }
}

#[tokio::test]
async fn other_paths_and_methods_are_refused() {
    let server = Server::start().await;
    server.post("/validate/widgets", "{}").await.assert_failed(404, "no webhook is served at this path");
    let mut client = server.connect().await;
    client.send(format!("GET {VALIDATE} HTTP/1.1\r\nHost: localhost\r\n\r\n")).await;
    let response = client.response().await;
    response.assert_failed(405, "must be sent with POST");
    assert!(response.headers.contains("allow: post"));
}

#[tokio::test]
async fn a_panic_fails_its_own_call_and_no_other() {
    let server = Server::start().await;
    let mut bystander = server.connect().await;
    server.post("/validate/panics/uid/1", recolor().to_string()).await.assert_failed(500, "internal error");
    assert_eq!(bystander.post(VALIDATE, recolor().to_string()).await.answer()["status"]["code"], 422);
}

#[tokio::test]
async fn plain_http_is_dropped_and_the_server_goes_on() {
    let server = Server::start().await;
    let mut socket = TcpStream::connect(server.address).await.unwrap();
    socket.write_all(b"GET / HTTP/1.1\r\n\r\n").await.unwrap();
    let mut reply = Vec::new();
    socket.read_to_end(&mut reply).await.ok();
    assert!(!reply.starts_with(b"HTTP"));
    assert_eq!(server.ask(VALIDATE, &create(json!({}))).await, admitted());
}
