//! Changes that made a slice easier to settle, as a record keeps them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::choice::choice;
use crate::model::stored::Open;

choice! {
    /// A kind of change that makes a slice easier to settle.
    ReviewFlagKind {
        TestEdited = "test-edited-after-refusal",
        TestDeleted = "test-deleted",
        TestSkipped = "test-skipped",
        TestEmptied = "test-no-longer-asserts",
        SettingChanged = "setting-changed",
        RunnerChanged = "test-command-changed",
        ReviewRepeated = "review-repeated",
    }
}

/// One change that a person should look at, because it made the slice easier to settle.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReviewFlag {
    pub kind: Open<ReviewFlagKind>,
    pub message: String,
}
