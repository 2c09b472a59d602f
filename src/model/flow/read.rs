//! Reads a flow's file. Each step is parsed separately, so that all errors are found and each names its step.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Flow, FlowError, FlowStep, lint};
use crate::base::choice::did_you_mean;
use crate::base::files;
use crate::base::name::Name;
use crate::model::config::{Config, in_plain_words};

/// The steps of a slice between approve and settle.
#[derive(Deserialize, JsonSchema)]
#[serde(expecting = "an object with steps")]
#[schemars(title = "Flow", deny_unknown_fields)]
pub struct FlowFile {
    /// Where an editor finds the output of `git cadence config schema flow`.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// Ignored, since the file's name is the flow's name. `flow show --json` prints one.
    #[serde(rename = "name")]
    _name: Option<String>,
    /// What kind of work it is for.
    #[serde(default)]
    description: String,
    #[schemars(with = "Vec<FlowStep>")]
    steps: Vec<Value>,
}

pub fn read(name: Name, text: &str, config: &Config) -> Result<Flow, Vec<FlowError>> {
    let json = files::from_json(text)
        .map_err(|error| vec![FlowError::new(None, format!("it is not valid JSON: {error}"))])?;
    let mut errors = Vec::new();
    let Some(FlowFile { description, steps, .. }) = parse_part(&json, None, &mut errors) else {
        return Err(errors);
    };
    let read = (1..).zip(&steps).map(|(number, step)| {
        parse_part(
            step,
            Some(step["id"].as_str().map_or(format!("number {number}"), str::to_owned)),
            &mut errors,
        )
    });
    let read: Vec<Option<FlowStep>> = read.collect();
    let is_whole = read.iter().all(Option::is_some);
    let flow = Flow { name, description, steps: read.into_iter().flatten().collect() };
    errors.extend(lint::steps(&flow, config));
    // Transitions to and from a step that could not be parsed would only look broken, so they are not
    // checked.
    if is_whole {
        errors.extend(lint::routes(&flow));
    }
    if errors.is_empty() { Ok(flow) } else { Err(errors) }
}

/// Parses the file's top level or one step, and adds its unknown keys and wrong values to `errors`.
fn parse_part<T: DeserializeOwned>(
    json: &Value,
    step: Option<String>,
    errors: &mut Vec<FlowError>,
) -> Option<T> {
    const KEYS: [&str; 11] = [
        "description",
        "steps",
        "id",
        "type",
        "instructions",
        "output",
        "gates",
        "next",
        "onFail",
        "goto",
        "maxRounds",
    ];
    let mut unknown = |path: serde_ignored::Path| {
        let path = path.to_string().replace(".?", "");
        let advice = did_you_mean(path.rsplit('.').next().unwrap_or_default(), KEYS);
        errors.push(FlowError::new(step.clone(), format!("`{path}` is not a key here{advice}")));
    };
    let read = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(json, &mut unknown));
    read.map_err(|error| errors.push(FlowError::new(step, in_plain_words(&error.to_string())))).ok()
}
