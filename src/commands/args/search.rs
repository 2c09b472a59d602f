//! What `search` and `workspace search` look for.

use std::num::NonZeroUsize;

use super::text::non_blank;
use crate::base::error::Result;
use crate::workflow::search::{SearchQuery, SearchSource};

#[derive(clap::Args, Debug)]
pub struct SearchArgs {
    /// The words to find, next to each other and in any letter case
    #[arg(required = true, value_parser = non_blank)]
    text: Vec<String>,
    /// Look only here
    #[arg(long = "in", value_name = "SOURCE", value_delimiter = ',')]
    within: Vec<SearchSource>,
    /// Show this many at most
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
}

impl SearchArgs {
    pub fn query(self) -> Result<SearchQuery> {
        SearchQuery::new(&self.text.join(" "), self.within, self.limit)
    }
}
