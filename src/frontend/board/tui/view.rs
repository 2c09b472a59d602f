//! What is on the screen, and what the keys do to it.

use std::path::PathBuf;

use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{List, ListItem, ListState, Paragraph};

use super::content::{BoardReader, NowRow, RowStyle, RowSubject};
use super::wrap::wrap;
use crate::base::error::Error;
use crate::base::ids::Slice;
use crate::base::report::{Text, Tone};

/// The Now view, and the page that is open over it.
#[derive(Default)]
pub struct BoardView {
    rows: Vec<NowRow>,
    selection: ListState,
    pager: Option<Pager>,
    /// A remark about the last key, shown in place of the list of keys.
    remark: Option<&'static str>,
    /// The number of lines between the title and the keys, as they were last drawn.
    height: usize,
}

/// A page of text that scrolls.
struct Pager {
    page: PagerPage,
    text: Text,
    /// The first line on the screen, or `None` to stay at the end as the text grows.
    top: Option<usize>,
    /// The largest value of `top` at the last drawing.
    last_top: usize,
}

/// What a pager shows.
enum PagerPage {
    Proof(Slice),
    JobLog(Option<PathBuf>),
}

/// What has to happen after a key.
pub enum KeyEffect {
    Redraw,
    Refresh,
    Quit,
}

impl BoardView {
    /// Reads what is shown again. An error is shown in its place, since the next read may well succeed.
    pub fn refresh(&mut self, reader: &mut BoardReader) {
        if let Some(pager) = &mut self.pager {
            let text = match &pager.page {
                PagerPage::Proof(slice) => reader.proof(slice),
                PagerPage::JobLog(worktree) => reader.job_log(worktree.as_deref()),
            };
            pager.text = text.unwrap_or_else(|error| error_text(&error));
            return;
        }
        let rows = reader.now().unwrap_or_else(|error| {
            let lines = error_text(&error).lines.into_iter();
            let subject = RowSubject::default;
            lines
                .map(|line| NowRow { text: line.text, style: RowStyle::Toned(line.tone), subject: subject() })
                .collect()
        });
        self.selection.select(Some(self.place_among(&rows)));
        self.rows = rows;
    }

    fn selected(&self) -> Option<&NowRow> {
        self.rows.get(self.selection.selected()?)
    }

    /// Finds the selected row among new ones, so that the selection stays on its subject when rows come and go.
    fn place_among(&self, rows: &[NowRow]) -> usize {
        let (Some(old), Some(index)) = (self.selected(), self.selection.selected()) else {
            return rows.iter().position(|row| row.subject.slice.is_some()).unwrap_or(0);
        };
        let alike = rows.iter().enumerate().filter(|(_, row)| row.subject == old.subject);
        let nearest = alike.min_by_key(|(at, row)| (row.text != old.text, at.abs_diff(index)));
        nearest.map_or(index.min(rows.len().saturating_sub(1)), |(at, _)| at)
    }

    pub fn press(&mut self, key: KeyEvent) -> KeyEffect {
        self.remark = None;
        let page = self.height.max(1) as isize;
        let subject = self.selected().map(|row| row.subject.clone()).unwrap_or_default();
        match key.code {
            KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => KeyEffect::Quit,
            KeyCode::Char('q') => KeyEffect::Quit,
            KeyCode::Esc | KeyCode::Backspace | KeyCode::Left => {
                self.pager = None;
                KeyEffect::Refresh
            }
            KeyCode::Char('l') => self.open(PagerPage::JobLog(subject.worktree), None),
            KeyCode::Enter if subject.is_a_job => self.open(PagerPage::JobLog(subject.worktree), None),
            KeyCode::Char('p') | KeyCode::Enter => match subject.slice {
                Some(slice) => self.open(PagerPage::Proof(slice), Some(0)),
                None => {
                    self.remark = Some("This row is about no slice.");
                    KeyEffect::Redraw
                }
            },
            KeyCode::Up | KeyCode::Char('k') => self.move_by(-1),
            KeyCode::Down | KeyCode::Char('j') => self.move_by(1),
            KeyCode::PageUp => self.move_by(-page),
            KeyCode::PageDown | KeyCode::Char(' ') => self.move_by(page),
            KeyCode::Home | KeyCode::Char('g') => self.move_by(isize::MIN),
            KeyCode::End | KeyCode::Char('G') => self.move_by(isize::MAX),
            _ => KeyEffect::Redraw,
        }
    }

    fn open(&mut self, page: PagerPage, top: Option<usize>) -> KeyEffect {
        self.pager = Some(Pager { page, text: Text::default(), top, last_top: 0 });
        KeyEffect::Refresh
    }

    fn move_by(&mut self, lines: isize) -> KeyEffect {
        if let Some(pager) = &mut self.pager {
            let top = pager.top.unwrap_or(pager.last_top).saturating_add_signed(lines);
            pager.top = (lines < 0 || top < pager.last_top).then_some(top);
        } else {
            let index = self.selection.selected().unwrap_or(0).saturating_add_signed(lines);
            self.selection.select(Some(index.min(self.rows.len().saturating_sub(1))));
        }
        KeyEffect::Redraw
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        let [top, body, bottom] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)])
                .areas(frame.area());
        self.height = body.height.into();
        let (title, keys) = match &mut self.pager {
            Some(pager) => (pager.draw(frame, body), "j/k scroll  p proof  l job log  Esc back  q quit"),
            None => (self.draw_rows(frame, body), "j/k move  Enter open  p proof  l job log  q quit"),
        };
        frame.render_widget(Line::styled(format!(" git cadence: {title}"), Style::new().reversed()), top);
        frame.render_widget(Line::styled(self.remark.unwrap_or(keys), Style::new().dim()), bottom);
    }

    /// Draws the Now view, and returns its title.
    fn draw_rows(&mut self, frame: &mut Frame, area: Rect) -> &'static str {
        const MARK: &str = "> ";
        let items = self.rows.iter().map(|row| {
            let style = match row.style {
                RowStyle::Heading => Style::new().bold(),
                RowStyle::Toned(tone) => style_of(tone),
            };
            // A list draws nothing of an item that is taller than it.
            let lines = wrap(&row.text, usize::from(area.width).saturating_sub(MARK.len()));
            ListItem::new(Vec::from_iter(lines.into_iter().take(area.height.into()).map(Line::raw)))
                .style(style)
        });
        let list = List::new(items).highlight_symbol(MARK).highlight_style(Style::new().reversed());
        frame.render_stateful_widget(list, area, &mut self.selection);
        "Now"
    }
}

impl Pager {
    /// Draws the page, and returns its title.
    fn draw(&mut self, frame: &mut Frame, area: Rect) -> &'static str {
        let mut lines = Vec::new();
        for line in &self.text.lines {
            let wrapped = wrap(&line.text, area.width.into()).into_iter();
            lines.extend(wrapped.map(|text| Line::styled(text, style_of(line.tone))));
        }
        self.last_top = lines.len().saturating_sub(area.height.into());
        self.top = self.top.map(|top| top.min(self.last_top));
        frame.render_widget(Paragraph::new(lines.split_off(self.top.unwrap_or(self.last_top))), area);
        match self.page {
            PagerPage::Proof(_) => "Proof",
            PagerPage::JobLog(_) => "Job log",
        }
    }
}

fn error_text(error: &Error) -> Text {
    let mut text = Text::default();
    text.error(error);
    text
}

fn style_of(tone: Tone) -> Style {
    match tone {
        Tone::Plain | Tone::Annotation => Style::new(),
        Tone::Good => Style::new().green(),
        Tone::Bad => Style::new().red(),
        Tone::Faint => Style::new().dim(),
    }
}
