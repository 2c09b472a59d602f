//! Takes the terminal over, and gives it back.

use std::io::{self, Stdout};
use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Receiver};

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::cursor::Show;
use ratatui::crossterm::event::{self, Event};
use ratatui::crossterm::execute;
use ratatui::crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use ratatui::{Frame, Terminal};

use crate::base::error::{ErrorContext, Result};

/// The terminal in raw mode, on its alternate screen.
///
/// Ratatui's own clean-up is never run, because it prints its errors, and printing panics once the window is closed.
pub struct FullScreen(ManuallyDrop<Terminal<CrosstermBackend<Stdout>>>);

impl FullScreen {
    pub fn enter() -> Result<Self> {
        let failed = || "could not set the terminal up";
        let screen =
            Self(ManuallyDrop::new(Terminal::new(CrosstermBackend::new(io::stdout())).doing(failed)?));
        enable_raw_mode().doing(failed)?;
        match execute!(io::stdout(), EnterAlternateScreen) {
            Ok(()) => Ok(screen),
            Err(error) => screen.leave().and(Err(error).doing(failed)),
        }
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Frame)) -> Result<()> {
        self.0.draw(render).map(drop).doing(|| "could not draw on the terminal")
    }

    pub fn leave(self) -> Result<()> {
        let left = execute!(io::stdout(), LeaveAlternateScreen, Show);
        disable_raw_mode().and(left).doing(|| "could not restore the terminal")
    }
}

/// Reads keys and changes of size on a thread, because the read may never return from a terminal that has hung up.
pub fn events() -> Receiver<io::Result<Event>> {
    let (sender, events) = mpsc::sync_channel(0);
    std::thread::spawn(move || while sender.send(event::read()).is_ok() {});
    events
}
