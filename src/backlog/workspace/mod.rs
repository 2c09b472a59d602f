//! A workspace is a project and the other repositories that it names. They are read where they lie, with no network.

mod cycle;
mod dependency;
mod member;
mod slices;

pub use dependency::{DependencyState, MemberDependency, MemberReference};
pub use member::{FETCH_MEMBERS, MemberCheckout, MemberProblem, WorkspaceMember};

use crate::base::choice::did_you_mean;
use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::model::project::Project;
use crate::model::workspace::{self, EXAMPLE, PATH};

/// The members that one project names.
pub struct Workspace<'a> {
    pub home: &'a Project,
    pub members: Vec<WorkspaceMember<'a>>,
}

impl<'a> Workspace<'a> {
    /// Reads the list of members. Each is opened only when it is asked for.
    pub fn of(home: &'a Project) -> Result<Self> {
        let entries = workspace::read(home)?.ok_or_else(|| {
            Error::bad_input(format!("there is no {PATH}")).hint(format!("write one, such as {EXAMPLE}"))
        })?;
        Ok(Self {
            home,
            members: entries.into_iter().map(|entry| WorkspaceMember::new(home, entry)).collect(),
        })
    }

    pub fn member(&self, name: Name) -> Result<&WorkspaceMember<'a>> {
        self.members.iter().find(|member| member.entry.name == name).ok_or_else(|| {
            let advice =
                did_you_mean(name.as_str(), self.members.iter().map(|member| member.entry.name.as_str()));
            Error::bad_input(format!("{PATH} has no member {name}{advice}"))
        })
    }
}
