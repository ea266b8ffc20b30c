use std::time::Duration;

use futures::future::join_all;
use lockstep_webhook::Limits;
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::support::{Client, NEVER, PATIENCE, Server, VALIDATE, admitted, create, head, recolor};

const MIB: usize = 1024 * 1024;
const SOON: Duration = Duration::from_millis(100);

fn closed_for(server: &Server, reason: &str) -> Option<u64> {
    server.count(&format!(r#"lockstep_connections_closed_total{{reason="{reason}"}}"#))
}

/// A review that is refused, of exactly this length.
fn padded(length: usize) -> String {
    let mut review = recolor();
    review["request"]["object"]["spec"]["padding"] = "".into();
    let review = review.to_string();
    review.replace(r#""padding":""#, &format!(r#""padding":"{}"#, "x".repeat(length - review.len())))
}

fn chunked(body: &str) -> String {
    let head = format!("POST {VALIDATE} HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n");
    format!("{head}{:x}\r\n{body}\r\n0\r\n\r\n", body.len())
}

#[tokio::test]
async fn a_body_of_twenty_mebibytes_is_judged_and_one_byte_more_is_refused() {
    let server = Server::with_limits(|limits| limits.body = NEVER).await;
    assert_eq!(server.post(VALIDATE, padded(20 * MIB)).await.answer()["status"]["code"], 422);

    let mut client = server.connect().await;
    client.send(head(VALIDATE, 20 * MIB + 1)).await;
    client.response().await.assert_failed(413, "larger than the limit of 20 MiB");
}

#[tokio::test]
async fn a_body_of_unknown_length_has_the_same_limit() {
    let server = Server::with_limits(|limits| limits.body = NEVER).await;
    let mut client = server.connect().await;
    client.send(chunked(&padded(MIB))).await;
    assert_eq!(client.response().await.answer()["status"]["code"], 422);
    client.send(chunked(&padded(20 * MIB + 1))).await;
    client.response().await.assert_failed(413, "larger than the limit of 20 MiB");
}

#[tokio::test]
async fn oversized_headers_are_refused() {
    let server = Server::start().await;
    let mut client = server.connect().await;
    client.send(format!("POST / HTTP/1.1\r\nPadding: {}", "x".repeat(40_000))).await;
    assert_eq!(client.response().await.status, 431);
}

/// Sends all of a body but its last byte, which is more than the kernel would hold for a server that did not read.
async fn stall(server: &Server) -> Client {
    let mut client = server.connect().await;
    client.send(head(VALIDATE, 20 * MIB) + &" ".repeat(20 * MIB - 1)).await;
    client
}

#[tokio::test]
async fn bodies_that_are_announced_and_not_sent_hold_no_memory() {
    let server = Server::with_limits(|limits| (limits.body, limits.stall) = (NEVER, NEVER)).await;
    let mut silent = join_all((0..20).map(|_| server.connect())).await;
    join_all(silent.iter_mut().map(|client| client.begin(VALIDATE, 20 * MIB))).await;
    assert_eq!(server.post(VALIDATE, padded(2 * MIB)).await.answer()["status"]["code"], 422);
}

#[tokio::test]
async fn a_body_that_stalls_gives_way_to_one_that_needs_its_memory() {
    let server = Server::with_limits(|limits| (limits.body, limits.memory_wait) = (NEVER, NEVER)).await;
    let mut stalled = stall(&server).await;
    assert_eq!(server.post(VALIDATE, padded(9 * MIB)).await.answer()["status"]["code"], 422);
    stalled.response().await.assert_failed(408, "another needed its memory");
}

#[tokio::test]
async fn when_memory_for_large_bodies_runs_out_only_they_are_turned_away() {
    let limit = |limits: &mut Limits| (limits.body, limits.stall, limits.memory_wait) = (NEVER, NEVER, SOON);
    let server = Server::with_limits(limit).await;
    let _stalled = stall(&server).await;
    server.post(VALIDATE, padded(5 * MIB)).await.assert_failed(503, "too many large reviews");
    for length in [2000, MIB] {
        assert_eq!(server.post(VALIDATE, padded(length)).await.answer()["status"]["code"], 422);
    }
}

fn patient(limits: &mut Limits) {
    (limits.body, limits.memory_wait, limits.stall) = (NEVER, NEVER, NEVER);
}

#[tokio::test]
async fn more_large_bodies_than_fit_in_memory_take_turns() {
    let server = Server::with_limits(patient).await;
    let body = padded(7 * MIB);
    for response in join_all((0..5).map(|_| server.post(VALIDATE, &body))).await {
        assert_eq!(response.answer()["status"]["code"], 422);
    }
}

#[tokio::test]
async fn a_client_that_hangs_up_gives_its_memory_back() {
    let server = Server::with_limits(patient).await;
    drop(stall(&server).await);
    assert_eq!(server.post(VALIDATE, padded(9 * MIB)).await.answer()["status"]["code"], 422);
}

#[tokio::test]
async fn a_stalled_handshake_is_closed() {
    let server = Server::with_limits(|limits| (limits.handshake, limits.idle) = (SOON, NEVER)).await;
    let mut socket = TcpStream::connect(server.address).await.unwrap();
    assert_eq!(timeout(PATIENCE, socket.read(&mut [0])).await.unwrap().unwrap(), 0);
    assert_eq!(closed_for(&server, "timeout"), Some(1));
}

#[tokio::test]
async fn stalled_headers_are_closed_while_an_idle_connection_stays() {
    let server = Server::with_limits(|limits| (limits.headers, limits.idle) = (Duration::from_secs(1), NEVER)).await;
    let (mut idle, mut stalled) = (server.connect().await, server.connect().await);
    assert_eq!(idle.post(VALIDATE, create(json!({})).to_string()).await.answer(), admitted());
    stalled.send("POST / HTTP/1.1\r\nHost").await;
    stalled.closed().await;
    assert_eq!(idle.post(VALIDATE, create(json!({})).to_string()).await.answer(), admitted());
}

#[tokio::test]
async fn a_stalled_body_is_refused() {
    let server = Server::with_limits(|limits| limits.body = SOON).await;
    let mut client = server.connect().await;
    client.send(head(VALIDATE, 100) + "{").await;
    client.response().await.assert_failed(408, "the body did not arrive within 100ms");
    client.closed().await;
}

#[tokio::test]
async fn an_idle_connection_is_closed_in_the_end() {
    let server = Server::with_limits(|limits| (limits.idle, limits.handshake) = (SOON, NEVER)).await;
    server.connect().await.closed().await;
    assert_eq!(closed_for(&server, "timeout"), Some(1));
}

#[tokio::test]
async fn one_connection_too_many_replaces_a_silent_one_but_never_a_busy_one() {
    let server = Server::with_limits(|limits| (limits.connections, limits.body) = (2, NEVER)).await;
    let body = create(json!({})).to_string();
    let mut busy = server.connect().await;
    busy.begin(VALIDATE, body.len()).await;
    let mut silent = server.connect().await;

    let mut newcomer = server.connect().await;
    silent.closed().await;
    newcomer.begin(VALIDATE, body.len()).await;
    assert!(server.try_connect().await.is_err());
    assert_eq!((closed_for(&server, "evicted"), closed_for(&server, "refused")), (Some(1), Some(1)));

    for client in [&mut busy, &mut newcomer] {
        client.send(&body).await;
        assert_eq!(client.response().await.answer(), admitted());
    }
}

/// The test's runtime has one thread, so nothing else could be answered if the evaluation ran on it.
#[tokio::test]
async fn an_expensive_evaluation_does_not_hold_up_other_reviews() {
    let rule = "self.all(a, self.all(b, self.all(c, a + b + c >= 0)))";
    let spec =
        json!({"fields": [{"name": "cubic", "path": "spec.items", "validations": vec![json!({"rule": rule}); 3]}]});
    let server = Server::with_spec(&spec).await;
    let (mut slow, mut quick) = (server.connect().await, server.connect().await);

    let expensive = create(json!({"items": (0..200).collect::<Vec<_>>()})).to_string();
    let cheap = create(json!({"items": [1]})).to_string();
    slow.begin(VALIDATE, expensive.len()).await;
    slow.send(expensive).await;
    for _ in 0..3 {
        assert_eq!(quick.post(VALIDATE, &cheap).await.answer(), admitted());
    }
    assert_eq!(server.count("lockstep_admission_duration_seconds_count"), Some(3));
    let message = slow.response().await.answer()["status"]["message"].take();
    assert!(message.as_str().unwrap().contains("EvaluationError"), "{message}");
}
