//! `board --tui`: the Now page in the terminal. Like the pages, it only reads.

mod content;
mod screen;
mod view;
mod wrap;

use std::io::IsTerminal;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use ratatui::crossterm::event::{Event, KeyEventKind};
use serde::Serialize;

use self::content::BoardReader;
use self::screen::FullScreen;
use self::view::{BoardView, KeyEffect};
use super::now_summary::NowSummary;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::process;
use crate::base::report::{Report, Text};
use crate::workflow::Context;

const REFRESH: Duration = Duration::from_secs(1);
/// The longest wait for a key, after which signals are looked for.
const POLL: Duration = Duration::from_millis(100);

/// The report of `board --tui`. With `--json` it is what the view would show, and otherwise there is none.
#[derive(Serialize)]
pub struct TuiReport(Option<NowSummary>);

impl Report for TuiReport {
    fn text(&self, _: &mut Text) {}
}

pub fn run(cx: &Context, wants_json: bool) -> Result<TuiReport> {
    cx.mention_set_aside(&cx.project()?)?;
    let mut reader = BoardReader::new(cx.dir.clone());
    if wants_json {
        return reader.with_site(NowSummary::of).map(|summary| TuiReport(Some(summary)));
    }
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    if !cx.console.has_terminal() || !std::io::stdout().is_terminal() || is_dumb {
        return Err(Error::new("--tui needs a terminal that can be drawn on, as both input and output")
            .hint("add --json for the same data, or run `git cadence status --all`"));
    }
    // A signal must unwind, so that the terminal is given back as it was.
    process::catch_interrupts()?;
    let mut screen = FullScreen::enter()?;
    let shown = show(&mut screen, &mut reader);
    shown.and(screen.leave()).map(|()| TuiReport(None))
}

fn show(screen: &mut FullScreen, reader: &mut BoardReader) -> Result<()> {
    let (mut view, events) = (BoardView::default(), screen::events());
    loop {
        view.refresh(reader);
        screen.draw(|frame| view.draw(frame))?;
        let refreshed = Instant::now();
        while refreshed.elapsed() < REFRESH {
            process::interrupted()?;
            let event = match events.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => continue,
                received => received.doing(|| "the terminal's input ended")?,
            };
            let effect = match event.doing(|| "could not read from the terminal")? {
                // Windows reports the release of a key too.
                Event::Key(key) if key.kind != KeyEventKind::Release => view.press(key),
                _ => KeyEffect::Redraw,
            };
            match effect {
                KeyEffect::Quit => return Ok(()),
                KeyEffect::Refresh => break,
                KeyEffect::Redraw => screen.draw(|frame| view.draw(frame))?,
            }
        }
    }
}
