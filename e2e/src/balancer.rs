//! Stands in for a Service: one address, whose connections go to the ready replicas in turn.

use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, thread};

use anyhow::Result;

use crate::net::http_get;

#[derive(Clone, Copy)]
pub(crate) struct Endpoint {
    pub webhook: SocketAddr,
    pub admin: SocketAddr,
}

pub(crate) struct Balancer {
    address: SocketAddr,
    stopped: Arc<AtomicBool>,
}

impl Balancer {
    pub fn start(address: SocketAddr, mut endpoints: Vec<Endpoint>) -> Result<Self> {
        let listener = TcpListener::bind(address)?;
        let stopped = Arc::new(AtomicBool::new(false));
        let balancer = Self { address, stopped: stopped.clone() };
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst)) {
                endpoints.rotate_left(1);
                let endpoints = endpoints.clone();
                thread::spawn(move || forward(&client, &endpoints));
            }
        });
        Ok(balancer)
    }
}

impl Drop for Balancer {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that is accepting.
        let _ = TcpStream::connect(self.address);
    }
}

fn forward(client: &TcpStream, endpoints: &[Endpoint]) {
    let mut ready = endpoints.iter().filter(|endpoint| http_get(endpoint.admin, "/readyz").is_ok());
    let Some(server) = ready.find_map(|endpoint| TcpStream::connect(endpoint.webhook).ok()) else { return };
    thread::scope(|scope| {
        scope.spawn(|| copy(client, &server));
        copy(&server, client);
    });
}

fn copy(mut from: &TcpStream, mut to: &TcpStream) {
    let _ = to.set_nodelay(true);
    let _ = io::copy(&mut from, &mut to);
    let _ = to.shutdown(Shutdown::Write);
}
