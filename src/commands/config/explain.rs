//! `config explain` shows the gates that the config selects, and what its keys mean.

use serde::Serialize;
use serde_json::Value;

use crate::agents::hosts::Host;
use crate::base::error::Result;
use crate::base::report::{Report, Text, list};
use crate::model::config::keys::ConfigKey;
use crate::model::config::{AcDiscipline, Config, LoopEnforcement, keys};
use crate::model::policy::{Gate, Profile, Provider, Tier};
use crate::model::project::Project;
use crate::model::record::without_nulls;
use crate::model::{plan, review};
use crate::proof::gates;
use crate::workflow::Context;
use crate::workflow::config::{lint, reviewers};

// The arguments of `config explain`.
#[derive(clap::Args, Debug, Default)]
pub struct Args {
    /// One key or section
    field: Option<String>,
    /// Every key, those with no effect too
    #[arg(long)]
    all: bool,
}

/// The report of `config explain`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ConfigExplanation {
    profile: Profile,
    loop_enforcement: LoopEnforcement,
    ac_discipline: AcDiscipline,
    tiers: Vec<TierGates>,
    providers: Vec<ReviewerRow>,
    warnings: Vec<ConfigWarning>,
    keys: Vec<ExplainedKey>,
    /// Whether the text leaves out the gates and the warnings, because one key or section was asked for.
    #[serde(skip)]
    keys_only: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TierGates {
    tier: Tier,
    gates: Vec<Gate>,
    soft_cap: bool,
    current: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ReviewerRow {
    block: &'static str,
    gate: review::ReviewKind,
    provider: Provider,
    is_mock: bool,
}

#[derive(Serialize)]
struct ConfigWarning {
    code: &'static str,
    message: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ExplainedKey {
    key: String,
    value: Value,
    about: String,
    choices: Vec<String>,
    has_effect: bool,
}

pub fn run(cx: &Context, args: Args) -> Result<ConfigExplanation> {
    let field = args.field.as_deref().map(keys::find_loosely).transpose()?;
    let (project, here) = cx.open()?;
    let (config, values) = (&project.config, without_nulls(&project.config)?);
    let current = here.active.map(|active| plan::read(&active.text).plan.tier);
    let tiers = Tier::ALL.iter().map(|&tier| TierGates {
        tier,
        gates: gates::matrix(config.profile, tier),
        soft_cap: (config.profile, tier) == (Profile::Auto, Tier::Complex),
        current: current == Some(tier),
    });
    let shown = |key: &ConfigKey| match &field {
        Some(field) => keys::is_within(&key.name, &field.name),
        None => {
            args.all
                || key.has_effect()
                    && key
                        .value_in(&values)
                        .is_some_and(|value| value.as_array().is_none_or(|list| !list.is_empty()))
        }
    };
    let keys = keys::all().into_iter().filter(|key| !key.is_section && shown(key)).map(|key| ExplainedKey {
        value: key.value_in(&values).cloned().unwrap_or_default(),
        has_effect: key.has_effect(),
        key: key.name,
        about: key.about,
        choices: key.choices,
    });
    let providers = providers(config);
    Ok(ConfigExplanation {
        profile: config.profile,
        loop_enforcement: config.loop_enforcement,
        ac_discipline: config.ac_discipline,
        tiers: tiers.collect(),
        warnings: warnings(&project, &providers),
        providers,
        keys: keys.collect(),
        keys_only: field.as_ref().is_some_and(|field| field.name != "profile"),
    })
}

fn providers(config: &Config) -> Vec<ReviewerRow> {
    let row = |kind: &review::ReviewKind| {
        let provider = kind.provider_in(config).0;
        ReviewerRow { block: kind.key(), gate: *kind, provider, is_mock: provider == Provider::Mock }
    };
    review::ReviewKind::ALL.iter().map(row).collect()
}

fn warnings(project: &Project, providers: &[ReviewerRow]) -> Vec<ConfigWarning> {
    let (config, warning) =
        (&project.config, |code, message: &str| ConfigWarning { code, message: message.to_owned() });
    let mut warnings: Vec<_> =
        lint::conflicts(config).iter().map(|message| warning("conflict", message)).collect();
    if config.profile == Profile::Auto {
        warnings.push(warning(
            "auto-complex-softcap",
            "under the auto profile, a complex slice is refused unless `--allow soft-cap` is given",
        ));
    }
    if providers.iter().all(|row| row.is_mock) {
        let message = "no model is set up, so no gate asks one; `git cadence activate` chooses one";
        warnings.push(warning("all-mock", message));
    }
    let is_unwired = |host: &&Host| {
        let adapter = host.adapter();
        project.root.join(adapter.settings_file()).exists()
            && adapter.installed_hook_command(&project.root).is_ok_and(|found| found.is_none())
    };
    warnings.extend(Host::ALL.iter().filter(is_unwired).map(|host| {
        warning(
            "hooks-not-installed",
            &format!(
                "{} has none of the hooks; `git cadence host install {host}` adds them",
                host.adapter().title()
            ),
        )
    }));
    warnings.extend(reviewers::unready(project).iter().map(|message| warning("provider-no-key", message)));
    warnings
}

impl Report for ConfigExplanation {
    fn text(&self, out: &mut Text) {
        if !self.keys_only {
            out.line(format!("The {} profile has these gates:", self.profile));
            for each in &self.tiers {
                out.line(format!(
                    "  {:<10}{} {}",
                    each.tier,
                    if each.current { "*" } else { " " },
                    list(&each.gates)
                ));
            }
            out.line("Every slice also has the gates ac-verdict, evidence-floor, baseline, boundary-scan, skill-audit and landed-criteria, as set below.\n");
        }
        for setting in &self.keys {
            let value =
                if setting.value.is_null() { "(not set)".to_owned() } else { setting.value.to_string() };
            let choices = if setting.choices.is_empty() {
                String::new()
            } else {
                format!(" One of {}.", list(&setting.choices))
            };
            let about = if setting.has_effect { &setting.about } else { "It has no effect in this version." };
            out.line(format!("{} = {value}\n    {about}{choices}", setting.key));
        }
        if !self.keys_only {
            for warning in &self.warnings {
                out.line(format!("note: {}", warning.message));
            }
        }
    }
}
