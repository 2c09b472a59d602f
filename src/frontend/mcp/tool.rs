//! Joins a row of the table with the command line's own description of its arguments.

use std::any::TypeId;

use clap::ArgAction;
use serde_json::{Map, Value, json};

use super::table::{FURTHER_TOOLS, Param, ParamRole, TOOLS, ToolReach, ToolRow};
use crate::agents::trust::{CapabilityClass, ToolDefinition};
use crate::base::error::{Error, Result};
use crate::base::hash::sha256;
use crate::base::report::list;

type JsonObject = Map<String, Value>;

/// An MCP tool, with the schemas of its parameters.
pub struct McpTool {
    row: &'static ToolRow,
    /// The JSON Schema of each parameter.
    properties: JsonObject,
    /// The input schema that a grant is tied to. It keeps a parameter required that has since become optional:
    /// leaving that out means the slice at hand, which a client with a grant could always name.
    granted_schema: Value,
}

/// A call of a tool, translated into a command line.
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
        let properties = |params: &[Param]| {
            let each = params.iter().map(|param| Some((param.name.to_owned(), schema(command?, param)?)));
            each.collect::<Option<JsonObject>>()
                .ok_or_else(|| Error::new(format!("the tool {} does not fit its command", row.name)))
        };
        let released: Vec<_> =
            row.params.iter().map(|param| Param { required: param.was_required, ..*param }).collect();
        let granted_schema = input_schema(&released, &properties(&released)?);
        Ok(McpTool { row, properties: properties(row.params)?, granted_schema })
    };
    TOOLS.iter().chain(FURTHER_TOOLS).map(tool).collect()
}

fn input_schema(params: &[Param], properties: &JsonObject) -> Value {
    let required: Vec<_> = params.iter().filter(|param| param.required).map(|param| param.name).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn schema(command: &clap::Command, param: &Param) -> Option<Value> {
    let name = match param.role {
        ParamRole::Arg(name) | ParamRole::BeforeDashes(name) | ParamRole::ArgOr(name, _) => name,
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
    // A required parameter has no default, whatever the command line's help says.
    let description = if param.required { help.split(" [default").next().unwrap_or(&help) } else { &help };
    schema["description"] = json!(description);
    Some(schema)
}

impl McpTool {
    pub fn name(&self) -> String {
        format!("cadence_{}", self.row.name)
    }

    pub fn is_listed_by_default(&self) -> bool {
        TOOLS.iter().any(|row| row.name == self.row.name)
    }

    pub fn definition(&self) -> ToolDefinition {
        let hash = sha256(&json!([self.name(), self.row.about, self.granted_schema]).to_string());
        ToolDefinition { name: self.name(), class: self.row.class, hash }
    }

    /// Returns the tool's entry in `tools/list`.
    pub fn listing(&self) -> Value {
        let ToolRow { class, reach, about, output, name, .. } = *self.row;
        let mut output = output().to_value();
        // The protocol requires `type: object`, which the schema of a union of objects does not state.
        output["type"] = json!("object");
        let read_only = class == CapabilityClass::ReadOnly && reach != ToolReach::Programs;
        json!({
            "name": self.name(),
            "description": about,
            "inputSchema": input_schema(self.row.params, &self.properties),
            "outputSchema": output,
            "annotations": {
                "readOnlyHint": read_only,
                // A handoff with `force` replaces another, and proposing milestones drops stale proposals.
                "destructiveHint": reach == ToolReach::Programs || matches!(name, "handoff" | "milestone_propose"),
                "idempotentHint": read_only,
                "openWorldHint": reach != ToolReach::Nothing,
            },
        })
    }

    /// Translates a call. Every value goes after `=` or `--`, or may not start with `-`, so that none can act as a flag.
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
        let (mut positional, mut missing_positional) = (Vec::new(), None);
        for param in self.row.params {
            let given = |name: &str| arguments.get(name).filter(|value| !value.is_null());
            let fallback = if let ParamRole::ArgOr(_, other) = param.role { given(other) } else { None };
            let is_positional = matches!(param.role, ParamRole::Arg(name) if !name.starts_with('-'));
            let Some(value) = given(param.name).or(fallback) else {
                if param.required {
                    return Err(Error::new(format!("{} needs the argument `{}`", self.name(), param.name)));
                }
                if is_positional {
                    missing_positional.get_or_insert(param.name);
                }
                continue;
            };
            if is_positional && let Some(missing) = missing_positional {
                return Err(Error::new(format!("`{}` needs `{missing}`", param.name)));
            }
            let texts = self.words_of(param, value)?;
            match param.role {
                ParamRole::Arg(_) if is_positional => positional.extend(texts),
                ParamRole::Arg(flag) if *value == true => call.words.push(flag.into()),
                ParamRole::BeforeDashes(_) if texts.iter().any(|text| text.starts_with('-')) => {
                    return Err(Error::new(format!("the argument `{}` must not start with `-`", param.name)));
                }
                ParamRole::BeforeDashes(_) => call.words.extend(texts),
                ParamRole::Unless(flag) => {
                    if *value == false {
                        call.words.push(flag.into());
                    }
                }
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

    /// Checks a value against its schema, and returns its words. A number is accepted for a string, because a
    /// model may well write a slice's number that way.
    fn words_of(&self, param: &Param, value: &Value) -> Result<Vec<String>> {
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
