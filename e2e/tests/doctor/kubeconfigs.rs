//! Kubeconfigs as people have them. What kubectl can use and Lockstep cannot gets its cause and a way to get on.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use lockstep_e2e::{Answer, Scratch, free_address};
use serde_json::{Value, json};

use crate::support::{DoctorOutput, PLANE, command, doctor};

/// The administrator's kubeconfig after an edit.
fn edited(scratch: &Scratch, edit: impl FnOnce(&mut Value)) -> Result<PathBuf> {
    let mut config: Value = serde_json::from_slice(&fs::read(PLANE.get()?.kubeconfig())?)?;
    edit(&mut config);
    scratch.write("config", config.to_string())
}

/// SEC 1, with every byte of the secret number set to 1.
fn p521_key() -> String {
    let der = [&b"\x30\x50\x02\x01\x01\x04\x42"[..], &[1; 66], b"\xa0\x07\x06\x05\x2b\x81\x04\x00\x23"].concat();
    let label = "EC PRIVATE KEY";
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", BASE64_STANDARD.encode(der))
}

#[test]
fn an_empty_namespace_or_current_context_means_what_it_means_to_kubectl() -> Result<()> {
    let scratch = Scratch::new()?;
    let config = edited(&scratch, |config| config["contexts"][0]["context"]["namespace"] = "".into())?;
    assert_eq!(DoctorOutput::of(&config, "limitranges")?.0["namespace"], "default");

    let new = scratch.write("new", "{apiVersion: v1, kind: Config, current-context: ''}")?;
    DoctorOutput::of(std::env::join_paths([&new, &config])?.as_ref(), "limitranges")?;
    let config = edited(&scratch, |config| config["current-context"] = "".into())?;
    doctor(&config, "limitranges")?.refused(&["no current context: pass --context (it has lockstep)"]).map(drop)
}

#[test]
fn a_server_with_no_scheme_is_an_error_that_says_what_to_write() -> Result<()> {
    let scratch = Scratch::new()?;
    for suffix in ["", "/"] {
        let config = edited(&scratch, |config| {
            let server = &mut config["clusters"][0]["cluster"]["server"];
            *server = format!("{}{suffix}", server.to_string().trim_matches('"').replace("https://", "")).into();
        })?;
        assert_eq!(doctor(&config, "-A")?.refused(&["server", "with https://"])?.code, Some(2));
    }
    Ok(())
}

#[test]
fn what_the_client_library_cannot_use_is_named_with_a_way_to_get_on() -> Result<()> {
    let scratch = Scratch::new()?;
    let token = scratch.write("token", "hunter2\n")?;
    let encoded = |pem: &str| Value::from(BASE64_STANDARD.encode(pem));
    for (key, value, cause) in [
        ("client-certificate-data", encoded(include_str!("version-1.crt")), "X.509 v1"),
        ("client-key-data", encoded(&p521_key()), "P-521"),
        ("tokenFile", json!(token), "line break"),
    ] {
        let config = edited(&scratch, |config| config["users"][0]["user"][key] = value)?;
        let answer = doctor(&config, "-A")?.refused(&[cause, "kubectl proxy"])?;
        assert!(!answer.stderr.contains("hunter2"), "{answer}");
    }
    let mut proxied = command(PLANE.get()?.kubeconfig(), "-A")?;
    proxied.env("HTTPS_PROXY", format!("http://{}", free_address()?)).env("NO_PROXY", "127.0.0.1,");
    Answer::of(&mut proxied, "").refused(&["NO_PROXY", "comma"]).map(drop)
}
