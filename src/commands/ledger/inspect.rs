//! `inspect`: the project at a glance, with a flag for each thing that needs attention.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::intelligence::stats::count_by_value;
use crate::backlog::ledger::{Decay, EvidenceEntry, Recommendation};
use crate::base::error::{ErrorContext, Result};
use crate::base::files;
use crate::base::report::{Report, Text, list};
use crate::base::time::Time;
use crate::model::project::{DIR, Project};
use crate::model::record::without_nulls;
use crate::storage::git::{BranchStatus, Repo};
use crate::workflow::Context;
use crate::workflow::backlog::situation::LoopOverview;

/// The report of `inspect` summarizes the repository, the loop and the ledgers.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InspectReport {
    schema_version: u32,
    generated_at: Time,
    repo: Value,
    backend: Value,
    ledger: Value,
    flags: Vec<InspectFlag>,
    #[serde(skip)]
    overview: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
struct InspectFlag {
    code: &'static str,
    severity: &'static str,
    message: &'static str,
    evidence: String,
}

const DOCS: [(&str, &str); 4] = [
    ("readme", "README.md"),
    ("design", "DESIGN.md"),
    ("roadmap", ".cadence/ROADMAP.md"),
    ("changelog", "CHANGELOG.md"),
];

pub fn run(cx: &Context) -> Result<InspectReport> {
    let (project, repo) = (cx.project_if_any()?, Repo::discover(&cx.dir)?);
    let root = project
        .as_ref()
        .map(|project| &project.root)
        .or(repo.as_ref().map(|repo| &repo.root))
        .unwrap_or(&cx.dir);
    let upstream = format!("origin/{}", project.as_ref().map_or("main", Project::integration_branch));
    let branch_status = repo.as_ref().map(|repo| repo.branch_status(&upstream)).transpose()?;
    let (situation, has) = (LoopOverview::of(project.as_ref()), |path: &str| root.join(path).exists());
    let read = |project| {
        cx.reading_in(project, |ledger| Ok((ledger.recommendations()?, ledger.all::<EvidenceEntry>()?.len())))
    };
    let (mut live, evidence): (Vec<Recommendation>, _) =
        project.as_ref().map(read).transpose()?.unwrap_or_default();
    live.retain(Recommendation::is_live);
    let (phases, by_decay) =
        (Project::phases_at(root)?, count_by_value(&[], live.iter().map(|each| each.decay_state)));

    let mut docs: Value = DOCS.iter().map(|(name, path)| (*name, has(path))).collect();
    docs["docsDir"] = has("docs").into();
    let mut git = without_nulls(&branch_status)?;
    git["available"] = branch_status.is_some().into();
    let mut backend = json!(situation);
    backend["kind"] = json!(situation.present.then_some("cadence"));
    backend["legalActions"] = situation.state.iter().map(|state| state.next_action.clone()).collect();
    backend["artifacts"] = json!({
        "phaseCount": phases.len(), "roadmap": docs["roadmap"], "state": situation.state.is_some(),
        "milestones": has(&format!("{DIR}/MILESTONES.md")),
    });

    let is_decayed =
        |state: &Decay| matches!(state, Decay::Stale | Decay::NeedsRevalidation | Decay::Contradicted);
    let counted = |only: &dyn Fn(&Decay) -> bool| {
        list(
            by_decay.iter().filter(|(state, _)| only(state)).map(|(state, count)| format!("{count} {state}")),
        )
    };
    let diverged =
        branch_status.as_ref().filter(|git| git.dirty || git.ahead > Some(0) || git.behind > Some(0));
    let flags = [
        ("git-dirty-or-diverged", "warn", "the checkout differs from the integration branch", list(diverged)),
        ("loop-state-inconsistent", "warn", "the loop state cannot be read", list(&situation.state_error)),
        ("ledger-decay", "warn", "recommendations may be out of date", counted(&is_decayed)),
        (
            "docs-missing",
            "info",
            "some usual documents are missing",
            list(DOCS.iter().map(|(_, path)| path).filter(|path| !has(path))),
        ),
    ];
    let raised = flags.into_iter().filter(|(.., evidence)| !evidence.is_empty());
    Ok(InspectReport {
        schema_version: 1,
        generated_at: Time::now_or_override()?,
        repo: json!({
            "git": git, "pkg": package(root)?, "docs": docs, "surfaces": {"turbo": has("turbo.json")},
            "phases": {"count": phases.len(), "latestId": phases.iter().max()},
        }),
        backend,
        ledger: json!({"recommendations": live.len(), "byDecay": by_decay, "evidence": evidence}),
        flags: raised
            .map(|(code, severity, message, evidence)| InspectFlag { code, severity, message, evidence })
            .collect(),
        overview: vec![
            ("git", branch_status.as_ref().map_or("this is no repository".into(), BranchStatus::to_string)),
            ("loop", situation.summary()),
            ("phases", phases.len().to_string()),
            ("latest phase", list(phases.iter().max())),
            ("live recommendations", live.len().to_string()),
            ("decay", counted(&|_| true)),
            ("evidence", evidence.to_string()),
        ],
    })
}

fn package(root: &Path) -> Result<Value> {
    let text = Project::read_source(root, "package.json")?.unwrap_or_else(|| "{}".into());
    let package: Value = files::from_json(&text).doing(|| "package.json is not valid JSON")?;
    let usual = ["test", "build", "lint", "typecheck"]
        .into_iter()
        .filter(|name| package["scripts"][name].is_string());
    let has_workspaces = !package["workspaces"].is_null() || root.join("pnpm-workspace.yaml").exists();
    without_nulls(&json!({
        "name": package["name"], "version": package["version"], "workspaces": has_workspaces.then_some(true),
        "scripts": usual.map(|name| (name, true)).collect::<Value>(),
    }))
}

impl Report for InspectReport {
    fn text(&self, out: &mut Text) {
        out.line("# The project\n");
        for (name, value) in &self.overview {
            out.field(name, value);
        }
        out.section(
            "Flags",
            self.flags
                .iter()
                .map(|flag| format!("{} {}: {} ({})", flag.severity, flag.code, flag.message, flag.evidence)),
        );
    }
}
