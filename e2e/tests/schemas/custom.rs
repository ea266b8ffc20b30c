//! A CRD's schema prunes, defaults and refuses what the API server does, read from the CRD or from its OpenAPI.

use anyhow::{Context, Result, ensure};
use lockstep_core::schema::Schema;
use lockstep_e2e::{eventually, fixtures};
use serde_json::{Value, json};

use crate::support::{differences, server};

#[test]
fn a_custom_resource_is_pruned_defaulted_and_validated_as_in_the_api_server() -> Result<()> {
    let kubectl = &server()?.kubectl;
    let cases: Value = serde_saphyr::from_str(include_str!("custom.yaml"))?;
    let mut crd = fixtures::free_form_crd("Gadget");
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = cases["schema"].clone();
    kubectl.install_crd(&crd)?;
    let document = eventually("the CRD's OpenAPI", || {
        let document = kubectl.run("get --raw /openapi/v3/apis/example.com/v1").json()?;
        ensure!(Schema::from_openapi(&document, "example.com/v1", "Gadget").is_some(), "no Gadget yet");
        Ok(document)
    })?;
    let schemas = [
        Schema::from_crd(&crd, "example.com/v1", "Gadget"),
        Schema::from_openapi(&document, "example.com/v1", "Gadget"),
    ];

    for (list, is_valid) in [("valid", true), ("invalid", false)] {
        let specs = cases[list].as_array().context("no cases")?.iter().enumerate();
        let sent: Vec<_> =
            specs.map(|(n, spec)| fixtures::object("Gadget", &format!("{list}-{n}"), json!({"spec": spec}))).collect();
        let answer = kubectl.create(json!({"apiVersion": "v1", "kind": "List", "items": sent}));
        let stored = kubectl.get("gadgets")?;
        for (object, schema) in sent.iter().flat_map(|object| schemas.map(|schema| (object, schema))) {
            let (schema, mut ours) = (schema.context("no schema")?, object.clone());
            ensure!(schema.decode(&mut ours).is_ok(), "{object} does not decode");
            let mismatches = schema.validate(&ours);
            let same_name = |item: &&Value| item["metadata"]["name"] == object["metadata"]["name"];
            let theirs = stored["items"].as_array().context("no list")?.iter().find(same_name);
            ensure!(
                (mismatches.is_empty(), theirs.is_some()) == (is_valid, is_valid),
                "{object}: {mismatches:?}\n{answer}"
            );
            let found = theirs.map(|theirs| differences(&ours, theirs, "")).unwrap_or_default();
            ensure!(found.is_empty(), "{object}: {found:#?}");
        }
    }
    Ok(())
}
