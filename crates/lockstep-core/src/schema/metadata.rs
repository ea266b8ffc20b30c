//! The syntax that the API server demands of any kind's names, labels and annotations.

use std::sync::LazyLock;

use serde_json::Value;

use super::go_defaults::compile;
use super::mismatch::Mismatch;
use crate::base::text::show;
use crate::expression::{Expression, Locals};
use crate::kinds::is_built_in_object;

/// Kubernetes' `format` library is these very checks.
static FIRST_FLAW: LazyLock<Option<Expression>> =
    LazyLock::new(|| compile("format.named(parent).value().validate(self).optMap(flaws, flaws[0])", true));

fn flaw(format: &str, text: &str) -> Option<String> {
    let (format, text) = (format.into(), text.into());
    let locals = Locals { parent: Some(&format), value: Some(&text), ..Locals::default() };
    let flaw = FIRST_FLAW.as_ref()?.on(&Value::Null).compute(locals, &<_>::default()).ok()??;
    Some(format!("{} {}", show(Some(&text)), flaw.as_str()?))
}

/// What is wrong with the metadata of an object that is about to be stored.
pub(crate) fn check_metadata(object: &Value) -> Vec<Mismatch> {
    let metadata = &object["metadata"];
    let name = match metadata["name"].as_str() {
        None => Some("name or generateName is required".to_owned()),
        // Each built-in kind has a syntax of its own.
        Some(_) if is_built_in_object(object) => None,
        Some(name) => flaw("dns1123Subdomain", name),
    };
    let entries = |map: &str| metadata[map].as_object().into_iter().flatten();
    let labels = entries("labels")
        .flat_map(|(key, value)| [flaw("qualifiedName", key), flaw("labelValue", value.as_str().unwrap_or_default())]);
    let annotations = entries("annotations").map(|(key, _)| flaw("qualifiedName", &key.to_lowercase()));
    std::iter::once(("name", name))
        .chain(labels.map(|flaw| ("labels", flaw)))
        .chain(annotations.map(|flaw| ("annotations", flaw)))
        .filter_map(|(key, flaw)| Some(Mismatch { path: format!("metadata.{key}"), message: flaw? }))
        .collect()
}
