//! Selects and runs the project's own gates, in the same way for every step that has them.

use super::Context;
use crate::base::error::Result;
use crate::model::config::{Config, GateMoment};
use crate::proof::gates::Policy;
use crate::proof::project_gates::{GateEnv, GateRun};

/// Selects the gates that are configured for one moment of the loop.
pub fn at(
    moment: GateMoment,
    config: &Config,
    policy: &Policy,
    touches: impl Fn(&[String]) -> Result<bool>,
) -> Result<Vec<GateRun>> {
    let due = config.gates.custom.iter().filter(|gate| gate.at == moment);
    due.map(|gate| policy.select(gate, &touches)).collect()
}

/// Runs the pending gates. One that fails does not stop the others, so that a refusal lists them all.
pub fn run(cx: &Context, runs: &mut [GateRun], env: &GateEnv) -> Result<()> {
    for run in runs.iter_mut().filter(|run| run.is_pending()) {
        let _working = cx.console.working(&format!("Running the gate {}", run.name));
        run.run(env)?;
    }
    Ok(())
}
