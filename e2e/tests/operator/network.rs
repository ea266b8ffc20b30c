//! The operator on IPv6, and behind a network that loses an answer.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use anyhow::{Context, Result};
use lockstep_e2e::{
    ControlPlane, Operator, Process, Scratch, free_address, http_get, lockstep_binary, repository, tool,
};
use serde_json::{Value, json};

use crate::support::{Subject, small};

#[test]
fn the_shipped_deployment_listens_on_both_families() -> Result<()> {
    let deployment: Value = serde_saphyr::from_str(&fs::read_to_string(repository("deploy/deployment.yaml"))?)?;
    let args = deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap();
    for flag in ["--listen=", "--admin-listen="] {
        let address = args.iter().find_map(|arg| arg.as_str()?.strip_prefix(flag)).context(flag)?;
        assert_eq!(address.parse::<SocketAddr>()?.ip(), Ipv6Addr::UNSPECIFIED, "{flag}");
    }
    Ok(())
}

#[test]
fn the_api_server_calls_and_trusts_the_webhooks_over_ipv6() -> Result<()> {
    let (plane, scratch) = (ControlPlane::start()?, Scratch::new()?);
    plane.kubectl().install_crds(&repository("config/crd"))?;
    let (webhook, admin) = (SocketAddr::from((Ipv6Addr::LOCALHOST, free_address()?.port())), free_address()?);
    // An IPv6 socket that takes IPv4 calls, as `[::]` does, but on loopback.
    let mapped = SocketAddr::from((Ipv4Addr::LOCALHOST.to_ipv6_mapped(), admin.port()));
    let mut command = Command::new(lockstep_binary()?);
    command.env_clear().env("KUBECONFIG", plane.kubeconfig()).arg("run");
    command.args([format!("--listen={webhook}"), format!("--webhook-url=https://{webhook}")]);
    command.arg(format!("--admin-listen={mapped}"));
    let mut process = Process::spawn(&mut command, &scratch.path().join("log"))?;
    process.wait_until("the operator to be ready", || http_get(admin, "/readyz").map(drop))?;

    let subject = Subject::on(&plane, "Six")?;
    subject.guard(small())?;
    subject.expect_guarded()
}

/// Passes plain HTTP on to `server`, but swallows the first request that has `text` and leaves its connection open.
fn relay(server: SocketAddr, text: &'static str, swallowed: Arc<AtomicBool>) -> Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let address = listener.local_addr()?;
    let pass_on = move |mut client: TcpStream, swallowed: &AtomicBool| -> io::Result<()> {
        let mut server = TcpStream::connect(server)?;
        let (mut answers, mut asker) = (server.try_clone()?, client.try_clone()?);
        thread::spawn(move || io::copy(&mut answers, &mut asker).and(asker.shutdown(Shutdown::Both)));
        let mut buffer = [0; 4096];
        while let length @ 1.. = client.read(&mut buffer)? {
            let request = &buffer[..length];
            if !String::from_utf8_lossy(request).contains(text) || swallowed.swap(true, Ordering::SeqCst) {
                server.write_all(request)?;
            }
        }
        server.shutdown(Shutdown::Both)
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let swallowed = swallowed.clone();
            thread::spawn(move || pass_on(client, &swallowed));
        }
    });
    Ok(address)
}

#[test]
fn a_list_that_is_never_answered_is_made_again() -> Result<()> {
    let (plane, scratch) = (ControlPlane::start()?, Scratch::new()?);
    let plain = free_address()?;
    let mut command = Command::new(tool("kubectl")?);
    command.env("KUBECONFIG", plane.kubeconfig()).arg("proxy").arg(format!("--port={}", plain.port()));
    let mut proxy = Process::spawn(&mut command, &scratch.path().join("proxy.log"))?;
    proxy.wait_until("kubectl proxy", || http_get(plain, "/readyz").map(drop))?;
    let swallowed = Arc::new(AtomicBool::new(false));
    let lossy = relay(plain, "GET /apis/example.com/v1/stalls?", swallowed.clone())?;
    let kubeconfig = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "lossy",
        "contexts": [{"name": "lossy", "context": {"cluster": "lossy"}}],
        "clusters": [{"name": "lossy", "cluster": {"server": format!("http://{lossy}")}}],
    });
    let _operator =
        Operator::builder(&plane).kubeconfig(&scratch.write("kubeconfig", kubeconfig.to_string())?).start()?;

    let subject = Subject::on(&plane, "Stall")?;
    subject.create("a", json!({"size": 99}))?;
    subject.kubectl.apply(subject.contract(small())).ok()?;
    subject.wait_for_counts(1, 1)?;
    assert!(swallowed.load(Ordering::SeqCst));
    Ok(())
}
