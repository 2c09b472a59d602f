//! `.cadence/workspace.json` names the other repositories that a project is planned with.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

use crate::base::error::{Error, Exit, Result};
use crate::base::files;
use crate::base::ids::serde_as_text;
use crate::base::name::{self, Name};
use crate::base::pattern::pattern;
use crate::base::redact::redact;
use crate::model::project::Project;
use crate::storage::git::remote::is_safe_name;

pub const PATH: &str = ".cadence/workspace.json";
pub const EXAMPLE: &str =
    r#"{"members": [{"name": "api", "path": "../api"}, {"name": "web", "url": "URL"}]}"#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a list of members")]
struct WorkspaceFile {
    members: Vec<MemberEntry>,
}

/// One member, as the workspace's file describes it. It has a path, a URL, or both.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a name, and a path or a url")]
pub struct MemberEntry {
    pub name: Name,
    /// The member's project folder, from the folder of the project that names it.
    pub path: Option<String>,
    pub url: Option<MemberUrl>,
    /// The project's folder in the repository at `url`, if it is not the top.
    #[serde(default)]
    pub folder: String,
}

/// Reads a project's members, or returns `None` if it has no workspace.
pub fn read(project: &Project) -> Result<Option<Vec<MemberEntry>>> {
    let Some(text) = project.read(PATH)? else { return Ok(None) };
    parse(&text).map(Some).map_err(|error| {
        error
            .within(&format!("{PATH} is not valid"))
            .hint(format!("it should look like {EXAMPLE}"))
            .exit(Exit::BadInput)
    })
}

fn parse(text: &str) -> Result<Vec<MemberEntry>> {
    let json: serde_json::Value = files::from_json(text).map_err(|error| Error::new(error.to_string()))?;
    let WorkspaceFile { mut members } =
        serde_path_to_error::deserialize(&json).map_err(|error| Error::new(error.to_string()))?;
    if let Some(name) = name::repeated(members.iter().map(|member| member.name)) {
        return Err(Error::new(format!("two members are called {name}")));
    }
    for member in &mut members {
        let place = format!("the member {}", member.name);
        member.normalise().map_err(|error| error.within(&place))?;
    }
    Ok(members)
}

impl MemberEntry {
    /// Checks the entry, and gives its paths `/` between their segments, whichever system they were typed on.
    fn normalise(&mut self) -> Result<()> {
        match &mut self.path {
            Some(path) if path.trim().is_empty() || path.contains(char::is_control) => {
                return Err(Error::new("its path is blank, or has a control character"));
            }
            Some(path) => *path = path.replace('\\', "/"),
            None if self.url.is_none() => return Err(Error::new("it has neither a path nor a url")),
            None => {}
        }
        let segments =
            Vec::from_iter(self.folder.split(['/', '\\']).filter(|each| !matches!(*each, "" | ".")));
        if !segments.iter().all(|segment| is_safe_name(segment)) {
            return Err(Error::new(format!("`{}` is not a folder within a repository", self.folder)));
        }
        self.folder = segments.join("/");
        if self.url.is_none() && !self.folder.is_empty() {
            return Err(Error::new("`folder` goes with a url; a path leads to the project's folder itself"));
        }
        Ok(())
    }
}

/// A repository's address, which git cannot take for an option or for a program to run. Anybody who can open a pull
/// request can write one.
#[derive(Clone)]
pub struct MemberUrl(String);

impl MemberUrl {
    /// Returns the address whole, with any password that it holds.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for MemberUrl {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let text = typed.trim();
        let (scheme, address) = text.split_once("://").unwrap_or(("file", text));
        // Git runs `git-remote-NAME` for `NAME::ADDRESS`, and for a scheme that it does not know.
        let names_a_program = pattern!(r"^[^/\[]*::").is_match(text)
            || !matches!(scheme, "https" | "http" | "ssh" | "git" | "file");
        // The user and the host become arguments of ssh.
        let is_an_option = pattern!(r"^([^/]*[@\[])?-").is_match(address);
        if address.is_empty() || names_a_program || is_an_option || text.contains(char::is_control) {
            return Err(Error::new(format!(
                "`{}` is not a git URL: use https://, http://, ssh://, git://, file://, USER@HOST:PATH or a path",
                redact(typed)
            )));
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for MemberUrl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&pattern!(r"^(https?://)[^/]*@").replace(&self.0, "$1"))
    }
}

serde_as_text!(MemberUrl);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_an_address_and_nothing_else() {
        for url in
            ["https://a.invalid/b-c.git", "git@a.invalid:b/-c", "ssh://git@[::1]/a", "../a.git", "/a::b"]
        {
            assert_eq!(url.parse::<MemberUrl>().unwrap().to_string(), url);
        }
        for url in
            ["", "-u", "ext::sh", "x://a", "ssh://-o/a", "ssh://git@-o/a", "git@[-o]:a", "a\nb", "https://"]
        {
            assert!(url.parse::<MemberUrl>().is_err(), "{url}");
        }
    }

    #[test]
    fn a_url_is_shown_without_its_credentials() {
        let url: MemberUrl = "https://me:pw@a.invalid/b".parse().unwrap();
        assert_eq!(url.to_string(), "https://a.invalid/b");
    }
}
