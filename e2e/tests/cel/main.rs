//! Puts the lines of `crates/lockstep/tests/suites/expressions/` to a real API server, as the rules of an admission
//! policy. The suite beside those files holds Lockstep to the same answers.
#![cfg(test)]

use std::fs;

use anyhow::{Context, Result, ensure};
use lockstep_e2e::{ControlPlane, Kubectl, eventually, fixtures, repository, widget};
use serde_json::{Value, json};

/// Ends a line whose functions or answer the oldest supported Kubernetes lacks.
const RECENT: &str = "// since 1.34";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Truth {
    True,
    False,
    Error,
}

fn read(file: &str) -> Result<String> {
    Ok(fs::read_to_string(repository("crates/lockstep/tests/suites/expressions").join(file))?)
}

fn lines(file: &str, is_recent: bool) -> Result<Vec<String>> {
    let is_case = |line: &&str| !line.is_empty() && !line.starts_with("//") && (is_recent || !line.ends_with(RECENT));
    let lines: Vec<_> = read(file)?.lines().filter(is_case).map(str::to_owned).collect();
    ensure!(!lines.is_empty(), "{file} has no cases");
    Ok(lines)
}

/// A policy whose rule number N judges only the Widget that is named `case-N`.
fn policy(rules: &[&str]) -> Value {
    let validation = |(n, rule)| json!({"expression": format!("object.metadata.name == 'case-{n}' ? ({rule}\n) == true : true"), "message": "untrue"});
    let widgets = json!({"apiGroups": ["example.com"], "apiVersions": ["v1"], "resources": ["widgets"], "operations": ["CREATE"]});
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "cases"},
        "spec": {
            "matchConstraints": {"resourceRules": [widgets]},
            "validations": rules.iter().enumerate().map(validation).collect::<Vec<_>>(),
        },
    })
}

fn ask(kubectl: &Kubectl, rules: &[&str]) -> Result<Vec<Truth>> {
    let spec: Value = serde_json::from_str(&read("spec.json")?)?;
    let case = |n| widget(&format!("case-{n}"), json!({"spec": spec}));
    let create = |object: Value| kubectl.run_with_input("create --dry-run=server --validate=false -f -", object);
    // One more rule, which shows when the policy is in force.
    kubectl.create(policy(&[rules, &["false"]].concat())).ok()?;
    kubectl
        .create(json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding",
            "metadata": {"name": "cases"}, "spec": {"policyName": "cases", "validationActions": ["Deny"]},
        }))
        .ok()?;
    eventually("the policy to be in force", || create(case(rules.len())).refused(&["untrue"]))?;

    let answer =
        create(json!({"apiVersion": "v1", "kind": "List", "items": (0..rules.len()).map(case).collect::<Vec<_>>()}));
    let truth = |n| {
        let refusal = answer.stderr.lines().find(|line| line.contains(&format!("\"case-{n}\"")));
        match refusal {
            None if answer.stdout.contains(&format!("/case-{n} created")) => Ok(Truth::True),
            Some(line) if line.ends_with("denied request: untrue") => Ok(Truth::False),
            Some(line) if line.contains("denied request: expression") => Ok(Truth::Error),
            _ => anyhow::bail!("no answer for {}: {refusal:?}", rules[n]),
        }
    };
    (0..rules.len()).map(truth).collect()
}

#[test]
fn the_api_server_gives_the_answers_that_the_files_claim() -> Result<()> {
    let plane = ControlPlane::start()?;
    let kubectl = plane.kubectl();
    kubectl.install_crds(&fixtures::crd("widget"))?;
    let version = kubectl.run("get --raw /version").json()?;
    let is_recent = version["minor"].as_str().context("no minor version")?.parse::<u32>()? >= 34;

    let extensions = lines("extensions.cel", is_recent)?;
    let extensions: Vec<_> = extensions.iter().map(String::as_str).collect();
    let refusal = kubectl.create(policy(&extensions)).refused(&["compilation failed"])?;
    for (n, rule) in extensions.iter().enumerate() {
        ensure!(refusal.stderr.contains(&format!("spec.validations[{n}].")), "this is no extension: {rule}");
    }

    let mut cases = Vec::new();
    for (file, allowed) in [
        ("true.cel", &[Truth::True][..]),
        ("libraries.cel", &[Truth::True]),
        ("errors.cel", &[Truth::Error]),
        ("differences.cel", &[Truth::False, Truth::Error]),
    ] {
        cases.extend(lines(file, is_recent)?.into_iter().map(|rule| (rule, allowed)));
    }
    let answers = ask(&kubectl, &cases.iter().map(|(rule, _)| rule.as_str()).collect::<Vec<_>>())?;
    let wrong = cases.iter().zip(answers).filter(|((_, allowed), answer)| !allowed.contains(answer));
    let wrong: Vec<_> = wrong.map(|((rule, _), answer)| format!("{answer:?}: {rule}")).collect();
    ensure!(wrong.is_empty(), "the API server answers otherwise:\n{}", wrong.join("\n"));
    Ok(())
}
