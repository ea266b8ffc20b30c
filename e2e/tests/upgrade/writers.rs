//! A steady stream of good and bad writes.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, PostParams};
use kube::config::{Config, KubeConfigOptions, Kubeconfig};
use lockstep_e2e::{eventually, widget};
use serde_json::{Value, json};

use crate::NAMESPACE;

/// Several, so that the API server opens connections to both replicas.
const WRITERS: usize = 3;
const PAUSE_BETWEEN_ROUNDS: Duration = Duration::from_millis(100);

/// Each round creates a Widget, updates it, and tries a bad create and a bad update.
#[derive(Default)]
pub struct Writers {
    rounds: AtomicUsize,
    stopped: AtomicBool,
}

impl Writers {
    /// Runs `steps` under the stream, and returns the number of rounds. The first wrong answer is an error.
    pub fn during(kubeconfig: &Path, steps: impl FnOnce(&Self) -> Result<()>) -> Result<usize> {
        let stream = Self::default();
        thread::scope(|scope| {
            let writers: Vec<_> =
                (0..WRITERS).map(|_| scope.spawn(|| stream.stop_after(stream.write(kubeconfig)))).collect();
            let stepped = stream.stop_after(steps(&stream));
            writers.into_iter().try_for_each(|writer| writer.join().ok().context("a writer panicked")?)?;
            stepped
        })?;
        Ok(stream.rounds.into_inner())
    }

    /// Waits until each writer has had time for several more rounds.
    pub fn go_on(&self) -> Result<()> {
        let goal = self.rounds.load(Ordering::Relaxed) + 10 * WRITERS;
        eventually("the writers to go on", || {
            ensure!(self.is_stopped() || self.rounds.load(Ordering::Relaxed) >= goal, "they are stuck");
            Ok(())
        })?;
        ensure!(!self.is_stopped(), "a writer has stopped");
        Ok(())
    }

    fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    fn stop_after(&self, ended: Result<()>) -> Result<()> {
        self.stopped.store(true, Ordering::Relaxed);
        ended
    }

    fn write(&self, kubeconfig: &Path) -> Result<()> {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let kubeconfig = Kubeconfig::read_from(kubeconfig)?;
            let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
            // A retry would hide a failed write.
            config.default_retry = false;
            let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("example.com", "v1", "Widget"));
            let widgets = Api::namespaced_with(config.try_into()?, NAMESPACE, &kind);
            while !self.is_stopped() {
                round(&widgets, &format!("round-{}", self.rounds.fetch_add(1, Ordering::Relaxed))).await?;
                tokio::time::sleep(PAUSE_BETWEEN_ROUNDS).await;
            }
            Ok(())
        })
    }
}

async fn round(widgets: &Api<DynamicObject>, name: &str) -> Result<()> {
    let object = |spec: Value| serde_json::from_value::<DynamicObject>(widget(name, json!({"spec": spec})));
    let update =
        async |spec: Value| widgets.patch(name, &PatchParams::default(), &Patch::Merge(json!({"spec": spec}))).await;
    refused(widgets.create(&PostParams::default(), &object(json!({"count": -1}))?).await, "is negative")?;
    let created = widgets.create(&PostParams::default(), &object(json!({"mode": "Old"}))?).await?;
    ensure!(created.data["spec"]["size"] == 1, "{name} lacks its default");
    update(json!({"count": 1})).await?;
    refused(update(json!({"size": 2})).await, "is immutable")
}

fn refused(answer: kube::Result<DynamicObject>, reason: &str) -> Result<()> {
    match answer {
        Err(kube::Error::Api(status)) if status.message.contains(reason) => Ok(()),
        other => bail!("expected a refusal with {reason:?}, got {other:?}"),
    }
}
