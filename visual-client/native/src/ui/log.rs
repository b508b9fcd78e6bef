//! Chat, and lines from the rules.

use std::collections::VecDeque;
use std::time::Duration;

use bevy::prelude::*;

use super::labels;
use super::view::{View, ViewRole, column, text};
use super::widgets::{glass, note};
use crate::theme::{self, SMALL};

const MAX_LINES: usize = 200;
const MAX_LINE_CHARS: usize = 500;
/// How many lines are shown while playing, and while reading back.
const SHOWN: (usize, usize) = (6, 16);

#[derive(Default)]
pub(super) struct Log {
    lines: VecDeque<Entry>,
    /// How many of the newest have been scrolled past.
    back: f32,
}

struct Entry {
    text: String,
    color: Color,
    fades: Duration,
}

impl Log {
    pub(super) fn add(&mut self, line: &str, color: Color, clock: Duration) {
        let text = labels::shortened(line, MAX_LINE_CHARS);
        let time_to_read = Duration::from_secs(9) + Duration::from_millis(50) * text.chars().count() as u32;
        self.lines.truncate(MAX_LINES - 1);
        self.lines.push_front(Entry { text, color, fades: clock + time_to_read });
    }

    pub(super) fn scroll(&mut self, notches: f32) {
        self.back = (self.back - notches * 2.0).clamp(0.0, self.lines.len().saturating_sub(1) as f32);
    }

    pub(super) fn scroll_to_end(&mut self) {
        self.back = 0.0;
    }

    /// The lines that are still fresh or, when it `is_open`, all that fit.
    pub(super) fn view(&self, is_open: bool, clock: Duration, screen: Vec2) -> View {
        let lines = self.lines.iter().skip(self.back as usize).take(if is_open { SHOWN.1 } else { SHOWN.0 });
        let lines = lines.take_while(|line| is_open || line.fades > clock);
        let mut lines = Vec::from_iter(lines.map(|line| text(&line.text, SMALL + 1.0, line.color).rigid()));
        if lines.is_empty() && is_open {
            lines.push(note("No messages yet."));
        }
        let list = column(3.0).clipped().with_layout(|node| {
            node.flex_direction = FlexDirection::ColumnReverse;
            node.max_height = px(screen.y * if is_open { 0.42 } else { 0.27 });
        });
        let sheet = glass(column(0.0)).hidden(lines.is_empty()).child(list.children(lines));
        if is_open { sheet.filled(theme::PANEL, 8.0).role(ViewRole::Solid) } else { sheet }
    }
}
