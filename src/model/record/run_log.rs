//! What a record keeps of a test run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::process::ProcessEnd;

/// The name of a test runner or report format, such as `pytest` or `junit`.
///
/// Any name is valid. It only describes a run, so one that a later version wrote is kept as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Runner(pub String);

impl std::fmt::Display for Runner {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(&self.0)
    }
}

/// The command, ending and duration of one test run, as a record stores them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunLog {
    pub command: String,
    pub ending: ProcessEnd,
    pub took_ms: u64,
    /// The runners that reported each test. With none, only the exit code is known.
    pub runners: Vec<Runner>,
}
