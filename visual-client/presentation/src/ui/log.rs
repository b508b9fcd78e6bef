//! Chat, and lines from the rules.

use std::collections::VecDeque;
use std::time::Duration;

use dee_model::tr;

use super::labels;
use super::role::Role;
use super::screen::Screen;
use super::style::Length::Units;
use super::style::{JustifyContent, Rgba};
use super::theme::{self, SMALL};
use super::view::{View, column, text};
use super::widgets::{glass, note};

const MAX_LINES: usize = 200;
const MAX_LINE_CHARS: usize = 500;
/// How many lines are shown while playing.
const MAX_FRESH: usize = 6;

#[derive(Default)]
pub(super) struct Log {
    /// The newest last.
    lines: VecDeque<Entry>,
    added: u64,
}

struct Entry {
    number: u64,
    text: String,
    color: Rgba,
    fades: Duration,
}

impl Entry {
    fn view(&self) -> View {
        column(0.0).rigid().clipped().keyed(self.number).child(text(
            labels::verbatim(&self.text),
            SMALL + 1.0,
            self.color,
        ))
    }
}

impl Log {
    /// The line has been translated.
    pub(super) fn add(&mut self, line: &str, color: Rgba, clock: Duration) {
        let text = labels::shortened(line, MAX_LINE_CHARS);
        let time_to_read = Duration::from_secs(9) + Duration::from_millis(50) * text.chars().count() as u32;
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
        }
        self.added += 1;
        self.lines.push_back(Entry { number: self.added, text, color, fades: clock + time_to_read });
    }

    /// The lines that have yet to fade. It stays when there are none, so that a screen reader speaks the next.
    pub(super) fn fresh(&self, clock: Duration, max_height: f32) -> View {
        let count = self.lines.iter().rev().take(MAX_FRESH).take_while(|line| line.fades > clock).count();
        let list = column(3.0).role(Role::Log).clipped().justified(JustifyContent::FlexEnd);
        let list = list.styled(|style| style.max_height = Units(max_height));
        let sheet = if count > 0 { glass(column(0.0)) } else { column(0.0) };
        sheet.child(list.children(self.lines.range(self.lines.len() - count..).map(Entry::view)))
    }

    pub(super) fn history(&self, screen: Screen) -> View {
        let list = column(3.0).role(Role::Log).solid().children(self.lines.iter().map(Entry::view));
        let list = list.children(self.lines.is_empty().then(|| note(tr!("No messages yet."))));
        list.styled(|style| (style.min_height, style.max_height) = (Units(0.0), Units(screen.size.y * 0.42)))
    }

    pub(super) fn open(&self, screen: Screen) -> View {
        glass(column(0.0)).filled(theme::PANEL, 8.0).solid().keyed("open").child(self.history(screen))
    }
}
