use std::time::Duration;

use serde_json::json;
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::support::{NEVER, PATIENCE, Server, VALIDATE, admitted, create, eventually};

async fn start_draining(server: &Server) {
    server.shutdown.cancel();
    eventually("the listener to close", || std::net::TcpStream::connect(server.address).is_err()).await;
}

async fn stopped(server: Server) {
    timeout(PATIENCE, server.task).await.expect("the server is still running").unwrap();
}

#[tokio::test]
async fn a_review_in_progress_and_the_next_on_a_kept_alive_connection_are_both_answered() {
    let server = Server::with_limits(|limits| (limits.drain_quiet, limits.drain) = (NEVER, NEVER)).await;
    let body = create(json!({})).to_string();
    let (mut in_progress, mut kept_alive) = (server.connect().await, server.connect().await);
    in_progress.begin(VALIDATE, body.len()).await;
    assert!(!kept_alive.post(VALIDATE, &body).await.is_last());

    start_draining(&server).await;
    in_progress.send(&body).await;
    for response in [in_progress.response().await, kept_alive.post(VALIDATE, &body).await] {
        assert_eq!(response.answer(), admitted());
        assert!(response.is_last());
    }
    drop((in_progress, kept_alive));
    stopped(server).await;
}

#[tokio::test]
async fn a_connection_that_was_still_waiting_to_be_accepted_is_served() {
    let server = Server::start().await;
    // Nothing is awaited between these two, so the server has not seen the connection.
    let socket = std::net::TcpStream::connect(server.address).unwrap();
    server.shutdown.cancel();

    socket.set_nonblocking(true).unwrap();
    let mut client = server.handshake(TcpStream::from_std(socket).unwrap()).await.unwrap();
    assert_eq!(client.post(VALIDATE, create(json!({})).to_string()).await.answer(), admitted());
}

#[tokio::test]
async fn an_unused_connection_is_closed_once_all_is_quiet() {
    let server =
        Server::with_limits(|limits| (limits.drain_quiet, limits.drain, limits.idle) = (Duration::ZERO, NEVER, NEVER));
    let server = server.await;
    let mut unused = server.connect().await;
    server.shutdown.cancel();
    unused.closed().await;
    stopped(server).await;
}

#[tokio::test]
async fn a_stalled_client_cannot_hold_up_the_shutdown() {
    let server = Server::with_limits(|limits| (limits.drain, limits.body) = (Duration::from_millis(100), NEVER)).await;
    let mut stalled = server.connect().await;
    stalled.begin(VALIDATE, 100).await;
    server.shutdown.cancel();
    stalled.closed().await;
    stopped(server).await;
}
