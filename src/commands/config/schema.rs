use serde::Serialize;
use serde_json::Value;

use crate::base::choice::choice;
use crate::base::report::{Report, Text};
use crate::model::config::keys;
use crate::model::flow;
use crate::model::record::Proof;

choice! { SchemaKind { Config = "config", Flow = "flow", Proof = "proof" } }

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Whose schema
    #[arg(default_value = "config")]
    of: SchemaKind,
}

#[derive(Serialize)]
pub struct Schema(Value);

pub fn run(args: Args) -> Schema {
    Schema(match args.of {
        SchemaKind::Config => keys::schema(),
        SchemaKind::Flow => schemars::schema_for!(flow::FlowFile).to_value(),
        SchemaKind::Proof => schemars::schema_for!(Proof).to_value(),
    })
}

impl Report for Schema {
    fn text(&self, out: &mut Text) {
        out.line(format!("{:#}", self.0));
    }
}
