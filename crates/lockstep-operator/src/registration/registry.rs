//! The stored webhook configurations, and the writes that bring them to what is desired.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use kube::Api;
use kube::api::{DeleteParams, DynamicObject, ObjectMeta, PostParams, Preconditions};
use serde_json::json;

use super::configuration::{Configuration, Desired, Id, OWN_CONFIGURATION, Phase, Snapshot, agrees};
use crate::client::mirror::{self, Mirror};
use crate::client::{ApiError, Raw, call};
use crate::context::Context;

const CONCURRENT_WRITES: usize = 8;
/// How long to wait for the watch to show a write.
const CATCH_UP: Duration = Duration::from_secs(2);

/// The stored configurations whose names could be the operator's.
#[derive(Default)]
pub struct Registry {
    pub mutating: Mirror<Arc<Configuration>>,
    pub validating: Mirror<Arc<Configuration>>,
}

impl Registry {
    fn mirror(&self, phase: Phase) -> &Mirror<Arc<Configuration>> {
        match phase {
            Phase::Mutating => &self.mutating,
            Phase::Validating => &self.validating,
        }
    }

    pub async fn maintain(&self, context: &Context) -> Infallible {
        // By name and not by label, because the label can be edited away.
        let keep = |raw: &Raw, _: Option<&_>| {
            let mut configuration: Configuration =
                raw.name().starts_with(OWN_CONFIGURATION).then(|| raw.parse().ok())??;
            configuration.metadata.managed_fields = None;
            Some(Arc::new(configuration))
        };
        let [mutating, validating] = Phase::BOTH.map(|phase| {
            let api = Api::all_with(context.client.clone(), &phase.resource());
            mirror::maintain(self.mirror(phase), api, mirror::watch_config(), &context.metrics, keep)
        });
        tokio::select! {
            never = mutating => never,
            never = validating => never,
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let mut all = Snapshot::new();
        for phase in Phase::BOTH {
            let stored = self.mirror(phase).borrow();
            all.extend(stored.iter().flatten().map(|(name, stored)| ((phase, name.clone()), stored.clone())));
        }
        all
    }

    /// Makes the writes that `desired` needs, and returns the errors of those that failed.
    pub async fn apply(&self, context: &Context, desired: &Desired) -> BTreeMap<Id, ApiError> {
        let stored = &self.snapshot();
        let changes = desired.iter().filter(|(id, desired)| !agrees(stored.get(id), desired.as_ref()));
        let writes = changes.map(|(id, desired)| async move {
            let (phase, name) = id;
            let before = stored.get(id);
            if let Err(error) = write(context, id, before.map(Arc::as_ref), desired.clone()).await {
                return Some((id.clone(), error));
            }
            let action = if desired.is_some() { "written" } else { "deleted" };
            tracing::debug!(name, "{} webhook configuration {action}", phase.as_str());
            let mut view = self.mirror(*phase).subscribe();
            let shown = view.wait_for(|all| all.as_ref().and_then(|all| all.get(name)) != before);
            let _ = tokio::time::timeout(CATCH_UP, shown).await;
            None
        });
        stream::iter(writes).buffer_unordered(CONCURRENT_WRITES).filter_map(std::future::ready).collect().await
    }
}

/// Every write names the version that it replaces, so a deposed leader cannot undo its successor's work.
async fn write(
    context: &Context,
    (phase, name): &Id,
    stored: Option<&Configuration>,
    desired: Option<Configuration>,
) -> Result<(), ApiError> {
    let resource = phase.resource();
    let api = Api::<DynamicObject>::all_with(context.client.clone(), &resource);
    let Some(Configuration { metadata, webhooks }) = desired else {
        let resource_version = stored.and_then(|stored| stored.metadata.resource_version.clone());
        let params = DeleteParams::default().preconditions(Preconditions { resource_version, uid: None });
        return call(api.delete(name, &params)).await.map(drop);
    };

    let mut object = DynamicObject::new(name, &resource).data(json!({"webhooks": webhooks}));
    if let Some(stored) = stored {
        object.metadata = ObjectMeta { owner_references: metadata.owner_references, ..stored.metadata.clone() };
        object.metadata.labels.get_or_insert_default().extend(metadata.labels.into_iter().flatten());
        call(api.replace(name, &PostParams::default(), &object)).await.map(drop)
    } else {
        object.metadata = metadata;
        call(api.create(&PostParams::default(), &object)).await.map(drop)
    }
}
