//! A person's permission for an MCP client to approve or to settle. Grants are kept in the git directory, so
//! that no commit can add one.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::files::{self, Lock};
use crate::base::time::Time;
use crate::model::project::Project;

const VERSION: &str = env!("CARGO_PKG_VERSION");

choice! {
    /// The kind of effect that an MCP tool has, which decides whether it needs a grant.
    CapabilityClass {
        ReadOnly = "READ_ONLY",
        LedgerWrite = "LEDGER_WRITE",
        LoopWrite = "LOOP_WRITE",
        ApprovalBypass = "APPROVAL_BYPASS",
        Settle = "SETTLE",
    }
}

/// The facts about an MCP tool that a grant is tied to.
pub struct ToolDefinition {
    pub name: String,
    pub class: CapabilityClass,
    /// The hash of the tool's name, description and arguments.
    pub hash: String,
}

impl ToolDefinition {
    pub fn needs_a_grant(&self) -> bool {
        matches!(self.class, CapabilityClass::ApprovalBypass | CapabilityClass::Settle)
    }
}

/// A person's permission for MCP clients to call one guarded tool in this clone.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub tool_name: String,
    pub capability_class: CapabilityClass,
    def_hash: String,
    pub granted_at: Time,
    granted_version: String,
    pub expires_at: Option<Time>,
}

impl Grant {
    pub fn new(tool: &ToolDefinition, days: Option<u32>) -> Result<Self> {
        let now = Time::now_or_override()?;
        Ok(Self {
            tool_name: tool.name.clone(),
            capability_class: tool.class,
            def_hash: tool.hash.clone(),
            granted_at: now,
            granted_version: VERSION.into(),
            expires_at: days.map(|days| now.days_later(days)).transpose()?,
        })
    }

    /// Returns the reason why the grant no longer holds, if there is one.
    pub fn why_invalid(&self, tool: Option<&ToolDefinition>, now: Time) -> Option<String> {
        match self.expires_at {
            Some(expiry) if expiry <= now => Some(format!("it expired at {expiry}")),
            _ if self.granted_version != VERSION => {
                Some(format!("it was given for version {}", self.granted_version))
            }
            _ if tool.is_none_or(|tool| tool.hash != self.def_hash) => {
                Some("the tool has changed since".into())
            }
            _ => None,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TrustFile {
    schema_version: u32,
    grants: Vec<Grant>,
}

fn path(project: &Project) -> PathBuf {
    project.repo.shared_path(&project.in_repo("mcp-trust.json"))
}

pub fn grants(project: &Project) -> Result<Vec<Grant>> {
    let path = path(project);
    let stored = files::load::<TrustFile>(&path)
        .map_err(|error| error.hint("it grants nothing; delete it, and grant again"));
    let Some(stored) = stored? else { return Ok(Vec::new()) };
    crate::storage::store::refuse_newer(stored.schema_version, 1, &path.display().to_string())?;
    Ok(stored.grants)
}

/// Replaces or removes a tool's grant, and returns the one that was there.
pub fn replace(project: &Project, tool: &str, grant: Option<Grant>) -> Result<Option<Grant>> {
    files::refuse_if_read_only()?;
    let _lock = Lock::acquire(&project.repo.shared_path("trust.lock"))?;
    let mut grants = grants(project)?;
    let old = grants.extract_if(.., |each| each.tool_name == tool).last();
    grants.extend(grant);
    files::save(&path(project), &TrustFile { schema_version: 1, grants }).map(|()| old)
}

/// Refuses a call of a guarded tool that has no valid grant.
pub fn require(project: &Project, tool: &ToolDefinition) -> Result<()> {
    let grant = grants(project)?.into_iter().find(|grant| grant.tool_name == tool.name);
    let reason = match grant {
        Some(grant) => grant.why_invalid(Some(tool), Time::now_or_override()?),
        None => Some("there is none".into()),
    };
    reason.map_or(Ok(()), |reason| {
        Err(Error::new(format!("{} needs a trust grant, and {reason}", tool.name)).hint(format!(
            "ask the user to run `git cadence mcp trust grant --tool {}` at a terminal",
            tool.name
        )))
    })
}
