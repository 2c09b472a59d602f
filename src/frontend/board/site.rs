//! The board's pages, and the data that they all read.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use maud::{Markup, html};

use super::record_cache::RecordCache;
use super::{backlog, decisions, graph, layout, now, promises, slice, slices, trends};
use crate::backlog::ledger::{EntryId, Ledger, Recommendation};
use crate::base::error::Result;
use crate::base::hash::sha256;
use crate::base::ids::{Slice, slug};
use crate::model::project::Project;
use crate::model::retirement::Retirements;
use crate::workflow::history::reasons::ReasonIndex;
use crate::workflow::history::slice_details::SliceDetails;
use crate::workflow::history::worktree_loops::WorktreeLoops;

/// One page of the board.
#[derive(Clone, Copy, PartialEq)]
pub enum BoardPage<'a> {
    Now,
    Promises,
    Slices,
    Backlog,
    Graph,
    Decisions,
    Trends,
    Slice(&'a Slice),
    Recommendation(&'a Recommendation),
}

impl BoardPage<'_> {
    pub const MAIN: [Self; 7] =
        [Self::Now, Self::Promises, Self::Slices, Self::Backlog, Self::Graph, Self::Decisions, Self::Trends];

    pub fn title(&self) -> String {
        match self {
            Self::Now => "Now".into(),
            Self::Promises => "Promises".into(),
            Self::Slices => "Slices".into(),
            Self::Backlog => "Backlog".into(),
            Self::Graph => "Graph".into(),
            Self::Decisions => "Decisions".into(),
            Self::Trends => "Trends".into(),
            Self::Slice(slice) => slice.to_string(),
            Self::Recommendation(each) => each.title.clone(),
        }
    }

    /// Returns the page's file name. All pages are in one folder, so that is also the link to it.
    pub fn file(&self) -> String {
        match self {
            Self::Now => "index.html".into(),
            Self::Slice(slice) => format!("slice-{}.html", safe_name(&slice.to_string())),
            Self::Recommendation(each) => format!("recommendation-{}.html", safe_name(&each.id.0)),
            main => format!("{}.html", main.title().to_lowercase()),
        }
    }
}

/// Makes a file name from an id, which can be any text. The hash separates ids that differ only in characters
/// that a file name cannot hold.
pub fn safe_name(id: &str) -> String {
    format!("{:.60}-{:.8}", slug(id), sha256(id))
}

/// The data from which all pages of the board are rendered.
pub struct BoardSite<'a> {
    pub project: &'a Project,
    pub ledger: Ledger<'a>,
    pub background: ReasonIndex,
    pub records: &'a RecordCache,
    pub loops: WorktreeLoops,
    pub slices: BTreeSet<Slice>,
    /// The retirements, which are read from every plan when the first page needs them.
    retirements: OnceCell<Retirements>,
    /// Messages about data that the pages had to leave out.
    pub notices: Vec<String>,
    pub is_served: bool,
}

impl<'a> BoardSite<'a> {
    pub fn read(project: &'a Project, records: &'a mut RecordCache, is_served: bool) -> Result<Self> {
        records.refresh(project)?;
        let ledger = Ledger::open(project)?;
        let background = ReasonIndex::read(&ledger)?;
        let loops = WorktreeLoops::read(project)?;
        let mut slices = loops.slices()?;
        slices.extend(records.slices().cloned());
        let damage = ledger.damage_notices().into_iter();
        let notices = damage.chain(records.unreadable()).chain(project.store().unfetched_hint()?).collect();
        Ok(Self {
            project,
            ledger,
            background,
            records,
            loops,
            slices,
            retirements: OnceCell::new(),
            notices,
            is_served,
        })
    }

    fn retirements(&self) -> Result<&Retirements> {
        if let Some(known) = self.retirements.get() {
            return Ok(known);
        }
        let read = Retirements::on_disk(self.project)?;
        Ok(self.retirements.get_or_init(|| read))
    }

    pub fn pages(&self) -> Vec<BoardPage<'_>> {
        let recommendations = self.background.recommendations.iter().map(BoardPage::Recommendation);
        BoardPage::MAIN
            .into_iter()
            .chain(self.slices.iter().map(BoardPage::Slice))
            .chain(recommendations)
            .collect()
    }

    /// Renders a page. The error is a whole page too, which says what went wrong.
    pub fn render(&self, page: &BoardPage) -> Result<String, String> {
        let body = match page {
            BoardPage::Now => now::page(self),
            BoardPage::Promises => promises::page(self),
            BoardPage::Slices => slices::page(self),
            BoardPage::Backlog => backlog::page(self),
            BoardPage::Graph => Ok(graph::page(self)),
            BoardPage::Decisions => Ok(decisions::page(self)),
            BoardPage::Trends => trends::page(self),
            BoardPage::Slice(which) => slice::page(self, which),
            BoardPage::Recommendation(each) => backlog::recommendation_page(self, each),
        };
        let framed = |body| layout::page(self, page, body);
        body.map(framed).map_err(|error| framed(layout::failure(&error)))
    }

    /// Returns what `show` says of a slice.
    pub fn details(&self, slice: &Slice) -> Result<SliceDetails> {
        let mut details = SliceDetails::of(&self.loops, slice, &self.background)?;
        details.account.note_retirements(self.retirements()?);
        Ok(details)
    }

    pub fn slice_link(&self, slice: &Slice) -> Markup {
        html! { a.id href=(BoardPage::Slice(slice).file()) { (slice) } }
    }

    pub fn recommendation_link(&self, id: &EntryId) -> Markup {
        match self.background.recommendations.iter().find(|each| each.id == *id) {
            Some(each) => html! { a href=(BoardPage::Recommendation(each).file()) { (each.title) } },
            None => {
                let mut in_members =
                    self.background.recommendations.iter().flat_map(|each| &each.member_dependencies);
                match in_members.find(|each| each.id == *id) {
                    Some(dependency) => html! { (dependency) },
                    None => html! { (id) " (which does not exist)" },
                }
            }
        }
    }
}
