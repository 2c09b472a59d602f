use serde::Serialize;
use serde_json::Value;

use crate::config::keys;
use crate::report::{Report, Text};

#[derive(Serialize)]
pub struct Schema(Value);

pub fn run() -> Schema {
    Schema(keys::schema())
}

impl Report for Schema {
    fn text(&self, out: &mut Text) {
        out.line(format!("{:#}", self.0));
    }
}
