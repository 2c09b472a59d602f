//! A row of the table, joined with the command line's own description of its arguments.

use std::any::TypeId;

use clap::ArgAction;
use serde_json::{Map, Value, json};

use super::table::{Param, ParamRole, TOOLS, ToolReach, ToolRow};
use crate::agents::trust::{CapabilityClass, ToolDefinition};
use crate::base::error::{Error, Result};
use crate::base::hash::sha256;
use crate::base::report::list;

type JsonObject = Map<String, Value>;

pub struct McpTool {
    row: &'static ToolRow,
    /// The JSON Schema of each parameter.
    properties: JsonObject,
}

/// A call, as a command line.
#[derive(Default)]
pub struct ToolCall {
    pub words: Vec<String>,
    pub input: Option<String>,
    pub wants_json: bool,
}

pub fn all(mut grammar: clap::Command) -> Result<Vec<McpTool>> {
    grammar.build();
    let tool = |row: &'static ToolRow| {
        let mut path = row.command.split(' ').filter(|word| !word.starts_with('-'));
        let command = path.try_fold(&grammar, |command, word| command.find_subcommand(word));
        let properties =
            row.params.iter().map(|param| Some((param.name.to_owned(), schema(command?, param)?)));
        let properties = properties.collect::<Option<_>>();
        properties
            .map(|properties| McpTool { row, properties })
            .ok_or_else(|| Error::new(format!("the tool {} does not fit its command", row.name)))
    };
    TOOLS.iter().map(tool).collect()
}

fn schema(command: &clap::Command, param: &Param) -> Option<Value> {
    let name = match param.role {
        ParamRole::Arg(name) | ParamRole::ArgOr(name, _) => name,
        ParamRole::Unless(_) => return Some(json!({"type": "boolean", "default": true})),
        ParamRole::OneOf(flags) => return Some(json!({"type": "string", "enum": flags})),
        ParamRole::Json => {
            return Some(json!({"type": "boolean", "description": "Put the JSON in the text block too"}));
        }
        ParamRole::Input(about) => return Some(json!({"type": "string", "description": about})),
    };
    let arg = command.get_arguments().find(|arg| match name.strip_prefix("--") {
        Some(long) => arg.get_long() == Some(long),
        None => arg.get_id() == name,
    })?;
    let choices: Vec<_> = arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
    let mut schema = match arg.get_action() {
        ArgAction::SetTrue => json!({"type": "boolean"}),
        ArgAction::Append => json!({"type": "array", "items": {"type": "string"}}),
        _ if [TypeId::of::<u32>(), TypeId::of::<usize>()]
            .iter()
            .any(|id| arg.get_value_parser().type_id() == *id) =>
        {
            json!({"type": "integer", "minimum": 0})
        }
        _ if choices.is_empty() => json!({"type": "string"}),
        _ => json!({"type": "string", "enum": choices}),
    };
    let help = arg.get_help()?.to_string();
    schema["description"] = json!(help.split(" [default").next().filter(|_| param.required).unwrap_or(&help));
    Some(schema)
}

impl McpTool {
    pub fn name(&self) -> String {
        format!("cadence_{}", self.row.name)
    }

    fn input_schema(&self) -> Value {
        let required: Vec<_> =
            self.row.params.iter().filter(|param| param.required).map(|param| param.name).collect();
        json!({"type": "object", "properties": self.properties, "required": required, "additionalProperties": false})
    }

    pub fn definition(&self) -> ToolDefinition {
        let hash = sha256(&json!([self.name(), self.row.about, self.input_schema()]).to_string());
        ToolDefinition { name: self.name(), class: self.row.class, hash }
    }

    /// As `tools/list` has it.
    pub fn described(&self) -> Value {
        let ToolRow { class, reach, about, output, name, .. } = *self.row;
        let mut output = output().to_value();
        // A union of objects is an object, and the protocol wants that said.
        output["type"] = json!("object");
        let read_only = class == CapabilityClass::ReadOnly && reach != ToolReach::Programs;
        json!({
            "name": self.name(),
            "description": about,
            "inputSchema": self.input_schema(),
            "outputSchema": output,
            "annotations": {
                "readOnlyHint": read_only,
                // `force` replaces a handoff, and proposing drops stale proposals.
                "destructiveHint": reach == ToolReach::Programs || matches!(name, "handoff" | "milestone_propose"),
                "idempotentHint": read_only,
                "openWorldHint": reach != ToolReach::Nothing,
            },
        })
    }

    /// A value goes behind `=` or `--`, so none can act as a flag.
    pub fn call(&self, arguments: &JsonObject) -> Result<ToolCall> {
        if let Some(unknown) = arguments.keys().find(|name| !self.properties.contains_key(*name)) {
            let known = if self.properties.is_empty() {
                "it takes none".into()
            } else {
                format!("it takes {}", list(self.properties.keys()))
            };
            return Err(Error::new(format!("{} has no argument `{unknown}`", self.name())).hint(known));
        }
        let mut call = ToolCall {
            words: self.row.command.split(' ').map(str::to_owned).collect(),
            ..ToolCall::default()
        };
        let (mut positional, mut gap) = (Vec::new(), None);
        for param in self.row.params {
            let given = |name: &str| arguments.get(name).filter(|value| !value.is_null());
            let stand_in = if let ParamRole::ArgOr(_, other) = param.role { given(other) } else { None };
            let is_positional = matches!(param.role, ParamRole::Arg(name) if !name.starts_with('-'));
            let Some(value) = given(param.name).or(stand_in) else {
                if param.required {
                    return Err(Error::new(format!("{} needs the argument `{}`", self.name(), param.name)));
                }
                gap = gap.or(is_positional.then_some(param.name));
                continue;
            };
            if let Some(missing) = gap.filter(|_| is_positional) {
                return Err(Error::new(format!("`{}` needs `{missing}`", param.name)));
            }
            let texts = self.texts(param, value)?;
            match param.role {
                ParamRole::Arg(_) if is_positional => positional.extend(texts),
                ParamRole::Arg(flag) if *value == true => call.words.push(flag.into()),
                ParamRole::Unless(flag) => call.words.extend((*value == false).then(|| flag.into())),
                ParamRole::Arg(flag) | ParamRole::ArgOr(flag, _) => {
                    call.words.extend(texts.iter().map(|text| format!("{flag}={text}")))
                }
                ParamRole::OneOf(_) => call.words.extend(texts.iter().map(|text| format!("--{text}"))),
                ParamRole::Json => call.wants_json = *value == true,
                ParamRole::Input(_) => call.input = texts.into_iter().next(),
            }
        }
        call.words.extend(std::iter::once("--".into()).chain(positional));
        Ok(call)
    }

    /// The words of a value that fits its schema. A model may well write a slice's number as a number.
    fn texts(&self, param: &Param, value: &Value) -> Result<Vec<String>> {
        let schema = &self.properties[param.name];
        let choices = schema["enum"].as_array();
        let texts = match (schema["type"].as_str(), value) {
            _ if choices.is_some_and(|choices| !choices.contains(value)) => None,
            (Some("boolean"), Value::Bool(_)) => Some(Vec::new()),
            (Some("string"), Value::String(text)) => Some(vec![text.clone()]),
            (Some("string" | "integer"), Value::Number(number)) => Some(vec![number.to_string()]),
            (Some("array"), Value::Array(items)) => {
                items.iter().map(|item| item.as_str().map(str::to_owned)).collect()
            }
            _ => None,
        };
        texts.ok_or_else(|| {
            let wanted = choices.map_or(format!("of the type {}", schema["type"]), |choices| {
                format!("one of {}", list(choices))
            });
            Error::new(format!("the argument `{}` must be {wanted}", param.name))
        })
    }
}
