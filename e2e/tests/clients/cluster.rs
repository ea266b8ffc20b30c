//! The cluster that these tests share. Each test has a namespace to itself, and contracts that select only that one.

use lockstep_e2e::{ControlPlane, Operator, Shared, fixtures};

pub static CLUSTER: Shared<(Operator, ControlPlane)> = Shared::new(|| {
    let plane = ControlPlane::builder().workload_controllers().start()?;
    plane.kubectl().install_crds(&fixtures::crd("widget"))?;
    Ok((Operator::start(&plane)?, plane))
});
