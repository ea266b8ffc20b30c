//! The listening sockets.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::Context;
use socket2::SockRef;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Handle;

const BACKLOG: u32 = 1024;

/// `[::]` stands for every address of either family, so one manifest serves every cluster.
pub fn bind(address: SocketAddr, flag: &str, runtime: &Handle) -> anyhow::Result<TcpListener> {
    let _entered = runtime.enter();
    listen(address).with_context(|| format!("cannot listen on {address}; choose another address with {flag}"))
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = match if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() } {
        // Hardened nodes are started with no IPv6 in the kernel.
        Err(_) if address.ip() == Ipv6Addr::UNSPECIFIED => {
            return listen((Ipv4Addr::UNSPECIFIED, address.port()).into());
        }
        socket => socket?,
    };
    if address.is_ipv6() {
        // The default is the sysctl `bindv6only`.
        SockRef::from(&socket).set_only_v6(false)?;
    }
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
