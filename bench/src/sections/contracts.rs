//! Whether a review costs more when many other contracts are loaded.

use anyhow::Result;
use lockstep_e2e::ControlPlane;

use crate::fixtures::{JOB_GROUP, OFFSET_CONTRACT, contract_copies, install_jobs};
use crate::load::{Load, in_turns};
use crate::peers::{Captured, Lockstep};
use crate::plan::{CONNECTIONS, Plan};
use crate::report::{Report, figure, mebibytes, times};

pub fn run(plan: &Plan) -> Result<Report> {
    let counts = [1, 200 / plan.divisor];
    let planes = [ControlPlane::start()?, ControlPlane::start()?];
    let review = Captured::from(&planes[0])?.admitted;
    install_jobs(&planes[1], JOB_GROUP)?;
    let start = |index: usize| {
        plan.cpus.on_server(|| Lockstep::start(&planes[index], &contract_copies(OFFSET_CONTRACT, counts[index])?))
    };
    let (mut one, mut many) = (start(0)?, start(1)?);
    let servers = [one.webhooks()?, many.webhooks()?];
    let loads = servers.each_ref().map(|webhooks| Load {
        webhook: &webhooks.validate,
        server: webhooks.server,
        review: review.clone(),
        connections: CONNECTIONS,
    });
    let samples = in_turns(plan, &loads)?;

    let mut report = Report::new(&["Contracts", "CPU (µs)", "Peak memory"]);
    for ((count, sample), webhooks) in counts.iter().zip(samples).zip(&servers) {
        report.row(&[count, &figure(sample.cpu), &mebibytes(webhooks.server.peak_memory()?)]);
    }
    let measure = format!("CPU with {} contracts beside one", counts[1]);
    report.at_most(&measure, 1.1, samples[1].cpu / samples[0].cpu, times);
    Ok(report)
}
