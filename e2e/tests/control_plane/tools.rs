//! The release downloads of `scripts/tools.sh`, from a mirror on loopback that serves made-up programs.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::Result;
use lockstep_e2e::{Answer, Scratch, repository};

const ARCH: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
const ETCD_RELEASE: &str = "github.com/etcd-io/etcd/releases/download/v3.4.16";

struct Mirror {
    address: SocketAddr,
    scratch: Scratch,
}

impl Mirror {
    fn start() -> Result<Self> {
        let (listener, scratch) = (TcpListener::bind("127.0.0.1:0")?, Scratch::new()?);
        let (address, root) = (listener.local_addr()?, scratch.path().join("served"));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let file = fs::read(root.join(head[0].split(' ').nth(1).unwrap().trim_start_matches('/')));
                write!(stream, "HTTP/1.0 {}\r\n\r\n", if file.is_ok() { "200 OK" } else { "404 Not Found" }).unwrap();
                stream.write_all(&file.unwrap_or_default()).unwrap();
            }
        });
        Ok(Self { address, scratch })
    }

    fn serve(&self, path: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let file = self.scratch.path().join("served").join(path);
        fs::create_dir_all(file.parent().unwrap())?;
        fs::write(&file, contents)?;
        Ok(file)
    }

    /// Serves a Kubernetes program that prints its name and version, and returns its path on the mirror.
    fn publish_kubernetes(&self, name: &str, version: &str) -> Result<String> {
        let path = format!("dl.k8s.io/release/v{version}/bin/linux/{ARCH}/{name}");
        let program = self.serve(&path, format!("#!/bin/sh\necho {name} {version}\n"))?;
        self.serve(&format!("{path}.sha256"), sha256(&program)?)?;
        Ok(path)
    }

    fn publish_etcd(&self) -> Result<()> {
        let name = format!("etcd-v3.4.16-linux-{ARCH}");
        self.serve(&format!("{name}/etcd"), "#!/bin/sh\necho etcd\n")?;
        let archive = self.serve(&format!("{ETCD_RELEASE}/{name}.tar.gz"), "")?;
        let mut tar = Command::new("tar");
        Answer::of(tar.current_dir(self.scratch.path().join("served")).arg("-czf").arg(&archive).arg(&name), "")
            .ok()?;
        let sums = format!("{}  etcd-v3.4.16-darwin-amd64.zip\n{}  {name}.tar.gz\n", "0".repeat(64), sha256(&archive)?);
        self.serve(&format!("{ETCD_RELEASE}/SHA256SUMS"), sums).map(drop)
    }

    fn fetch(&self, version: &str, tools: &[&str]) -> Answer {
        let mut command = Command::new(repository("scripts/tools.sh"));
        command.args(tools).env("K8S_VERSION", version).env("LOCKSTEP_TOOLS", self.scratch.path().join("my tools"));
        command
            .env("LOCKSTEP_TOOLS_SOURCE", "release")
            .env("LOCKSTEP_TOOLS_MIRROR", format!("http://{}", self.address));
        Answer::of(command.env("no_proxy", "127.0.0.1"), "")
    }

    fn run(&self, version: &str, tool: &str) -> Result<Answer> {
        let folder = self.fetch(version, &[tool]).ok()?.stdout;
        Ok(Answer::of(&mut Command::new(Path::new(folder.trim_end()).join(tool)), ""))
    }

    fn has_kept(&self, name: &str) -> Result<bool> {
        let mut find = Command::new("find");
        let found = Answer::of(find.arg(self.scratch.path().join("my tools")).args(["-name", name]), "").ok()?;
        Ok(!found.stdout.is_empty())
    }
}

fn sha256(file: &Path) -> Result<String> {
    Ok(Answer::of(Command::new("sha256sum").arg(file), "").ok()?.stdout[..64].to_owned())
}

#[test]
fn downloads_with_good_checksums_are_installed_once_and_versions_stay_apart() -> Result<()> {
    let mirror = Mirror::start()?;
    mirror.publish_etcd()?;
    for name in ["kube-apiserver", "kube-controller-manager", "kubectl"] {
        mirror.publish_kubernetes(name, "1.34.3")?;
    }
    mirror.publish_kubernetes("kubectl", "1.30.3")?;
    mirror.fetch("1.34.3", &[]).ok()?;
    mirror.run("1.30.3", "kubectl")?.printed("kubectl 1.30.3")?;

    fs::remove_dir_all(mirror.scratch.path().join("served"))?;
    mirror.run("1.30.3", "etcd")?.printed("etcd")?;
    mirror.run("1.34.3", "kubectl")?.printed("kubectl 1.34.3")?;
    mirror.run("1.34.3", "kube-apiserver")?.printed("kube-apiserver 1.34.3")?;
    Ok(())
}

#[test]
fn a_download_with_a_bad_checksum_is_not_kept_and_a_later_good_one_is() -> Result<()> {
    let mirror = Mirror::start()?;
    mirror.serve(&mirror.publish_kubernetes("kubectl", "1.34.3")?, "#!/bin/sh\necho cut sh")?;
    mirror.fetch("1.34.3", &["kubectl"]).refused(&["checksum mismatch for kubectl"])?;
    assert!(!mirror.has_kept("kubectl")?);

    mirror.publish_kubernetes("kubectl", "1.34.3")?;
    mirror.run("1.34.3", "kubectl")?.printed("kubectl 1.34.3")?;
    assert!(mirror.has_kept("kubectl")?);
    Ok(())
}

#[test]
fn a_download_without_a_checksum_is_not_kept() -> Result<()> {
    let mirror = Mirror::start()?;
    mirror.publish_etcd()?;
    let sums = mirror.serve(&format!("{ETCD_RELEASE}/SHA256SUMS"), "")?;
    mirror.fetch("1.34.3", &["etcd"]).refused(&["has no checksum for etcd-v3.4.16"])?;
    fs::remove_file(sums)?;
    mirror.fetch("1.34.3", &["etcd"]).refused(&["cannot download", "SHA256SUMS"])?;
    assert!(!mirror.has_kept("etcd")?);
    Ok(())
}

#[test]
fn a_wrong_tool_or_version_is_named() -> Result<()> {
    let mirror = Mirror::start()?;
    mirror.fetch("1.34.3", &["kubectl", "kubeclt"]).refused(&["unknown tool 'kubeclt'"])?;
    mirror.fetch("v1.34", &[]).refused(&["K8S_VERSION must look like 1.34.3, not 'v1.34'"])?;
    Ok(())
}
