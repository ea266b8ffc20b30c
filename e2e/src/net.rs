//! Loopback ports and plain HTTP.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

/// Below the kernel's ephemeral range, so that no outgoing connection takes a port while its server restarts.
const PORTS: Range<u16> = 20_000..32_000;

/// A free loopback address, which no other call in any process returns until this program ends.
pub fn free_address() -> Result<SocketAddr> {
    let reserve = |port| {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        // The UDP port of the same number is the lock, and the kernel releases it at exit.
        let lock = UdpSocket::bind(address).ok()?;
        TcpListener::bind(address).ok()?;
        std::mem::forget(lock);
        Some(address)
    };
    // Programs start at different ports, since the servers of one that just ended may still be going down.
    let first = std::process::id() as usize * 37 % PORTS.len();
    PORTS.cycle().skip(first).take(PORTS.len()).find_map(reserve).context("no free port on loopback")
}

/// The body of `http://ADDRESS/PATH`. Any status but 200 is an error that quotes the status line and the body.
pub fn http_get(address: SocketAddr, path: &str) -> Result<String> {
    let exchange = || {
        let mut stream = TcpStream::connect(address)?;
        stream.set_read_timeout(Some(Duration::from_secs(30)))?;
        // HTTP/1.0 has no chunks, and its body ends with the connection.
        stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: {address}\r\n\r\n").as_bytes())?;
        let mut response = String::new();
        stream.read_to_string(&mut response)?;
        let (head, body) = response.split_once("\r\n\r\n").context("the response is cut short")?;
        let status = head.lines().next().unwrap_or_default();
        ensure!(status.split(' ').nth(1) == Some("200"), "{status}: {body}");
        Ok(body.to_owned())
    };
    exchange().with_context(|| format!("GET http://{address}{path}"))
}
