//! Reads one parent, and where its `/scale` writes.

use std::time::Duration;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{ApiResource, GroupVersionKind};
use kube::{Api, Client};
use lockstep_core::Projection;
use lockstep_core::hosting::{Parent, ParentRef};
use lockstep_core::kinds::is_built_in;
use lockstep_core::kinds::subresources::{PartialWrite, REPLICAS};

use crate::client::{ApiError, Raw, call_within};

/// `None` if there is no such object, or it has been replaced by another of its name.
pub async fn read(client: &Client, parent: ParentRef<'_>, deadline: Duration) -> Result<Option<Parent>, ApiError> {
    let ParentRef { group, version, plural, namespace, name, uid, write } = parent;
    // These go into a URL, and come from whoever called. So does the uid, which an API server sends with each Scale.
    let is_plain =
        |part: &&str| !part.starts_with('.') && part.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c));
    if ![group, version, plural, namespace, name].iter().all(is_plain)
        || (write == PartialWrite::Scale && uid.is_none())
    {
        return Ok(None);
    }
    let resource = ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, ""), plural);
    let api: Api<Raw> = match namespace {
        "" => Api::all_with(client.clone(), &resource),
        _ => Api::namespaced_with(client.clone(), namespace, &resource),
    };
    let (stored, replicas_path) =
        tokio::try_join!(call_within(deadline, api.get_opt(name)), replicas_path(client, &resource, deadline))?;
    let stored = stored.filter(|stored| uid.is_none_or(|uid| uid == stored.uid()));
    Ok(stored.map(|stored| Parent { json: stored.json().to_vec(), replicas_path }))
}

/// The keys that a resource's `/scale` writes. An aggregated API has no CRD, and is taken to follow the convention.
pub async fn replicas_path(
    client: &Client,
    resource: &ApiResource,
    deadline: Duration,
) -> Result<Vec<String>, ApiError> {
    let usual = || REPLICAS.map(str::to_owned).into();
    if is_built_in(&resource.group) {
        return Ok(usual());
    }
    let crds = Api::<Raw>::all_with(client.clone(), &ApiResource::erase::<CustomResourceDefinition>(&()));
    let crd = call_within(deadline, crds.get_opt(&format!("{}.{}", resource.plural, resource.group))).await?;
    Ok(crd.and_then(|crd| declared_path(&crd, &resource.version)).unwrap_or_else(usual))
}

fn declared_path(crd: &Raw, version: &str) -> Option<Vec<String>> {
    let mut keep = Projection::whole().under(&["name"]);
    keep.add(&Projection::whole().under(&["subresources"]));
    let crd = keep.under_each().under(&["spec", "versions"]).parse(crd.json()).ok()?;
    let version = crd["spec"]["versions"].as_array()?.iter().find(|defined| defined["name"] == version)?;
    let path = version["subresources"]["scale"]["specReplicasPath"].as_str()?;
    Some(path.trim_start_matches('.').split('.').map(str::to_owned).collect())
}
