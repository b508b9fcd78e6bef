//! One line of text that is being typed.

use bevy::input::keyboard::Key;
use bevy::prelude::*;

use super::inputs::KeyPress;
use super::view::{View, row, text};
use crate::theme::{self, BODY, INK};

/// So that the caret stays in sight in a line that is longer than its box.
const SHOWN_AFTER_CARET: usize = 24;

#[derive(Default)]
pub(super) struct TextField {
    letters: Vec<char>,
    caret: usize,
    max_chars: usize,
    /// Whether it is all selected, so that typing replaces it.
    selected: bool,
    masked: bool,
}

impl TextField {
    pub(super) fn new(text: &str, max_chars: usize) -> Self {
        let letters = Vec::from_iter(text.chars().take(max_chars));
        Self { caret: letters.len(), selected: !letters.is_empty(), letters, max_chars, masked: false }
    }

    pub(super) fn secret(max_chars: usize) -> Self {
        Self { masked: true, ..Self::new("", max_chars) }
    }

    pub(super) fn text(&self) -> String {
        self.letters.iter().collect()
    }

    /// Says whether the key was one that edits.
    pub(super) fn take(&mut self, key_press: &KeyPress) -> bool {
        let typed = Vec::from_iter(key_press.text.chars().filter(|letter| !letter.is_control()));
        let erases = matches!(key_press.key, Some(Key::Backspace | Key::Delete));
        if self.selected && (erases || !typed.is_empty()) {
            (self.letters, self.caret) = default();
        }
        match key_press.key {
            Some(Key::Backspace) => {
                let from = self.caret.saturating_sub(1);
                self.letters.drain(from..std::mem::replace(&mut self.caret, from));
            }
            Some(Key::Delete) => drop(self.letters.drain(self.caret..self.letters.len().min(self.caret + 1))),
            Some(Key::ArrowLeft) => self.caret = self.caret.saturating_sub(1),
            Some(Key::ArrowRight) => self.caret = self.letters.len().min(self.caret + 1),
            Some(Key::Home) => self.caret = 0,
            Some(Key::End) => self.caret = self.letters.len(),
            _ if typed.is_empty() => return false,
            _ => {
                for letter in typed.into_iter().take(self.max_chars - self.letters.len()) {
                    self.letters.insert(self.caret, letter);
                    self.caret += 1;
                }
            }
        }
        self.selected = false;
        true
    }

    pub(super) fn view(&self, has_caret: bool, hint: &str) -> View {
        // A space at the end of a text would be given no width.
        let shown = |letters: &[char]| {
            let glyph = |&letter| {
                if self.masked {
                    '•'
                } else if letter == ' ' {
                    '\u{a0}'
                } else {
                    letter
                }
            };
            text(String::from_iter(letters.iter().map(glyph)), BODY, INK).unbroken()
        };
        let (before, after) = self.letters.split_at(self.caret);
        let shade = if self.selected && has_caret { theme::CHOSEN } else { Color::NONE };
        let inside = row(0.0).rigid().with_layout(|node| node.min_width = percent(100)).children([
            shown(before).filled(shade, 2.0),
            View::default().sized(1.5, 18.0).filled(if has_caret { theme::ACCENT } else { Color::NONE }, 0.0),
            shown(&after[..after.len().min(SHOWN_AFTER_CARET)]),
            text(if self.letters.is_empty() { hint } else { "" }, BODY, theme::DIM).unbroken(),
        ]);
        let window =
            row(0.0).growing().clipped().with_layout(|node| node.justify_content = JustifyContent::End);
        let edge = if has_caret { theme::ACCENT } else { theme::RIM };
        row(0.0).padded(9.0, 6.0).filled(theme::WELL, 7.0).edged(edge, 1.5).child(window.child(inside))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bindings::Control;

    fn after(mut line: TextField, keys: &[Key]) -> String {
        for key in keys {
            let text = if let Key::Character(text) = key { text.to_string() } else { String::new() };
            line.take(&KeyPress {
                control: Control::Key(KeyCode::KeyA),
                key: Some(key.clone()),
                text,
                repeat: false,
            });
        }
        line.text()
    }

    #[test]
    fn any_alphabet_is_edited_letter_by_letter_up_to_the_limit() {
        let typed = |text: &str| Key::Character(text.into());
        let keys = [typed("Żółw"), Key::ArrowLeft, Key::Backspace, typed("Ω\u{7}"), Key::Home, Key::Delete];
        assert_eq!(after(TextField::new("suggestion", 20), &keys), "óΩw");
        assert_eq!(after(TextField::new("ab", 4), &[Key::End, Key::Delete, typed("вгд")]), "abвг");
        assert_eq!(after(TextField::new("ab", 4), &[Key::Backspace, Key::Backspace]), "");
    }
}
