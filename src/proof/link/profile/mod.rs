//! Regex profiles, which find tests in languages that have no parser here.

mod builtin;
mod extent;
mod mask;
mod read;

use std::sync::OnceLock;

use fancy_regex::Regex;

use super::languages;
use crate::base::error::{Error, ErrorContext, Result};
use crate::model::config::coverage_profile::{ProfileSpec, Strategy, Syntax};

/// The custom profiles of a config, and the built-in ones behind them.
#[derive(Debug, Default)]
pub struct Profiles {
    custom: Vec<Profile>,
    builtin: [OnceLock<Profile>; builtin::ALL.len()],
}

#[derive(Debug)]
pub struct Profile {
    spec: ProfileSpec,
    opener: Regex,
    assertion: Regex,
    skip: Option<Regex>,
    /// Only a built-in profile has these, and only it tells constants from other operands.
    structure: Option<Structure>,
}

#[derive(Debug)]
struct Structure {
    suite: Regex,
    helper: Regex,
}

impl Profiles {
    pub fn new(custom: &[ProfileSpec]) -> Result<Self> {
        let mut profiles = Self::default();
        for spec in custom {
            for extension in &spec.extensions {
                let file = format!("file.{}", extension.trim_start_matches('.'));
                let parser = languages::of(&file).map(|dialect| dialect.language().as_str());
                if let Some(owner) = parser.or_else(|| profiles.custom_for(&file).map(Profile::id)) {
                    let problem = format!("`{extension}` is already claimed by `{owner}`");
                    return Err(Error::new(format!("{}: {problem}", place(spec, "extensions"))));
                }
            }
            profiles.custom.push(Profile::new(spec.clone())?);
        }
        Ok(profiles)
    }

    fn custom_for(&self, file: &str) -> Option<&Profile> {
        self.custom.iter().find(|profile| profile.spec.extensions.iter().any(|end| has_extension(file, end)))
    }

    pub(super) fn of(&self, file: &str) -> Result<Option<&Profile>> {
        if let Some(custom) = self.custom_for(file) {
            return Ok(Some(custom));
        }
        let mut all = builtin::ALL.iter().zip(&self.builtin);
        let Some((builtin, compiled)) = all.find(|(builtin, _)| has_extension(file, builtin.extension))
        else {
            return Ok(None);
        };
        if compiled.get().is_none() {
            let profile = builtin.compile()?;
            compiled.get_or_init(|| profile);
        }
        Ok(compiled.get())
    }
}

impl Profile {
    fn new(spec: ProfileSpec) -> Result<Self> {
        if spec.strategy == Strategy::DoEndKeyword && spec.keyword.is_none() {
            return Err(Error::new(format!(
                "{}: the do-end-keyword strategy needs it",
                place(&spec, "keyword")
            )));
        }
        let Syntax { comments, strings } = &spec.syntax;
        let delimiters = (comments.line.iter())
            .chain(comments.block.iter().flat_map(|(open, close)| [open, close]))
            .chain(strings.iter().flat_map(|string| std::iter::once(&string.open).chain(&string.close)));
        if delimiters.map(String::len).min() == Some(0) {
            return Err(Error::new(format!("{}: a delimiter is empty", place(&spec, "syntax"))));
        }
        Ok(Self {
            opener: compile(&spec, "openerPattern", &spec.opener_pattern)?,
            assertion: compile(&spec, "assertionPattern", &spec.assertion_pattern)?,
            skip: spec
                .skip_pattern
                .as_ref()
                .map(|pattern| compile(&spec, "skipPattern", pattern))
                .transpose()?,
            structure: None,
            spec,
        })
    }

    pub fn id(&self) -> &str {
        &self.spec.id
    }
}

fn has_extension(file: &str, extension: &str) -> bool {
    file.strip_suffix(extension.trim_start_matches('.')).is_some_and(|stem| stem.ends_with('.'))
}

fn place(spec: &ProfileSpec, field: &str) -> String {
    format!("coverage profile `{}`, field `{field}`", spec.id)
}

fn compile(spec: &ProfileSpec, field: &str, pattern: &str) -> Result<Regex> {
    // `[^]` is JavaScript's way to match any character.
    let pattern = format!("(?m){}", pattern.replace("[^]", r"[\s\S]"));
    Regex::new(&pattern).doing(|| format!("{}: not a regular expression", place(spec, field)))
}
