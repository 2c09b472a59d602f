//! What a record keeps of a test run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::choice::choice;
use crate::base::process::ProcessEnd;

choice! {
    /// Where a result came from.
    Runner {
        Node = "node", Vitest = "vitest", Jest = "jest", Pytest = "pytest", Go = "go",
        Cargo = "cargo", Nextest = "nextest", Junit = "junit", Tap = "tap",
    }
}

/// What a record keeps of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunLog {
    pub command: String,
    pub ending: ProcessEnd,
    pub took_ms: u64,
    /// The runners that reported each test. With none, only the exit code is known.
    pub runners: Vec<Runner>,
}
