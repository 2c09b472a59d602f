//! `config get`: prints the effective value of one key.

use serde::Serialize;
use serde_json::Value;

use crate::base::error::Result;
use crate::base::report::{Report, Text};
use crate::model::config::keys;
use crate::model::record::without_nulls;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// A dotted key, such as verification.testCommand
    key: String,
}

/// The report of `config get` is the key's value, which is null if the key is not set and has no default.
#[derive(Serialize)]
pub struct ConfigValue(Value);

pub fn run(cx: &Context, args: Args) -> Result<ConfigValue> {
    let key = keys::find(&args.key)?;
    Ok(ConfigValue(key.value_in(&without_nulls(&cx.project()?.config)?).cloned().unwrap_or_default()))
}

impl Report for ConfigValue {
    fn text(&self, out: &mut Text) {
        match &self.0 {
            Value::Null => out.aside(|out| out.line("It is not set.")),
            Value::String(text) => out.line(text),
            other => out.line(other),
        }
    }
}
