//! The two subresources that every contract on Pods judges.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::support::{Scene, pod, rule};

#[test]
fn a_debug_container_is_judged() -> Result<()> {
    let scene = Scene::new("debug")?;
    let path = "spec.ephemeralContainers[name=*].securityContext.capabilities.add[*]";
    scene.guard("Pod", json!({"fields": [rule(path, "self != 'NET_ADMIN'", "too much power")]}))?;
    scene.kubectl.create(pod("p")).ok()?;

    scene.kubectl.run("debug p --image=tools --profile=netadmin").refused(&["too much power"])?;
    scene.kubectl.run("debug p --image=tools --profile=general").ok()?;
    assert_eq!(scene.kubectl.get("pod/p")?["spec"]["ephemeralContainers"].as_array().map(Vec::len), Some(1));
    Ok(())
}

#[test]
fn a_resize_is_judged_where_the_api_server_has_it() -> Result<()> {
    let scene = Scene::new("resize")?;
    if !scene.kubectl.run("get --raw /api/v1").ok()?.stdout.contains("pods/resize") {
        let minor = scene.kubectl.run("get --raw /version").json()?["minor"].take();
        ensure!(minor.as_str().is_some_and(|minor| minor < "33"), "1.{minor} should serve pods/resize");
        println!("SKIPPED: this API server has no pods/resize");
        return Ok(());
    }
    let limit = rule("spec.containers[name=*].resources.limits.cpu", "self in ['1', '2']", "too much CPU");
    scene.guard("Pod", json!({"fields": [limit]}))?;
    scene.kubectl.create(pod("p")).ok()?;

    let resize = |cpu: &str| {
        let patch = json!({"spec": {"containers": [{"name": "app", "resources": {"limits": {"cpu": cpu}}}]}});
        scene.kubectl.run(&format!("patch pod p --subresource=resize -p '{patch}'"))
    };
    resize("8").refused(&["too much CPU"])?;
    resize("2").ok()?;
    scene.passes_uncalled(|| resize("2"))?;
    scene.passes_uncalled(|| scene.kubectl.run("debug p --image=tools --profile=general"))
}
