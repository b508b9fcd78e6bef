//! One line of text that is being typed.

use super::role::{Field, FieldPurpose, Role};
use super::style::{JustifyContent, Length, Rgba};
use super::theme::{self, BODY, INK};
use super::view::{View, row, text};
use crate::input::KeyPress;

/// So that the caret stays in sight in a line that is longer than its box.
const SHOWN_AFTER_CARET: usize = 24;

#[derive(Default)]
pub struct TextField {
    letters: Vec<char>,
    caret: usize,
    max_chars: usize,
    /// Whether it is all selected, so that typing replaces it.
    selected: bool,
}

impl TextField {
    pub fn new(text: &str, max_chars: usize) -> Self {
        let letters = Vec::from_iter(text.chars().take(max_chars));
        Self { caret: letters.len(), selected: !letters.is_empty(), letters, max_chars }
    }

    /// Takes the text of a host that has done the editing itself.
    pub(super) fn set(&mut self, text: &str) {
        let text = String::from_iter(text.chars().filter(|letter| !letter.is_control()).take(self.max_chars));
        *self = Self { selected: false, ..Self::new(&text, self.max_chars) };
    }

    pub fn text(&self) -> String {
        self.letters.iter().collect()
    }

    /// Says whether the key was one that edits.
    pub(super) fn take(&mut self, key_press: &KeyPress) -> bool {
        let typed = Vec::from_iter(key_press.text.chars().filter(|letter| !letter.is_control()));
        let erases = matches!(key_press.key.as_str(), "Backspace" | "Delete");
        if self.selected && (erases || !typed.is_empty()) {
            (self.letters, self.caret) = (Vec::new(), 0);
        }
        match key_press.key.as_str() {
            "Backspace" => {
                let from = self.caret.saturating_sub(1);
                self.letters.drain(from..std::mem::replace(&mut self.caret, from));
            }
            "Delete" => drop(self.letters.drain(self.caret..self.letters.len().min(self.caret + 1))),
            "ArrowLeft" => self.caret = self.caret.saturating_sub(1),
            "ArrowRight" => self.caret = self.letters.len().min(self.caret + 1),
            "Home" => self.caret = 0,
            "End" => self.caret = self.letters.len(),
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

    pub fn view(&self, name: &str, hint: &str, purpose: FieldPurpose, has_caret: bool) -> View {
        // A space at the end of a text would be given no width.
        let shown = |letters: &[char]| {
            let glyph = |&letter| {
                if purpose.is_secret() {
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
        let shade = if self.selected && has_caret { theme::CHOSEN } else { Rgba::NONE };
        let inside = row(0.0).rigid().styled(|style| style.min_width = Length::Percent(100.0)).children([
            shown(before).filled(shade, 2.0),
            View::default().sized(1.5, 18.0).filled(if has_caret { theme::ACCENT } else { Rgba::NONE }, 0.0),
            shown(&after[..after.len().min(SHOWN_AFTER_CARET)]),
            text(if self.letters.is_empty() { hint } else { "" }, BODY, theme::DIM).unbroken(),
        ]);
        let window = row(0.0).growing().clipped().justified(JustifyContent::FlexEnd);
        let edge = if has_caret { theme::ACCENT } else { theme::RIM };
        let role = Role::Field(Field {
            name: name.to_owned(),
            value: self.text(),
            hint: hint.to_owned(),
            max_chars: self.max_chars as u32,
            purpose,
            selected: self.selected,
        });
        row(0.0)
            .role(role)
            .padded(9.0, 6.0)
            .filled(theme::WELL, 7.0)
            .edged(edge, 1.5)
            .child(window.child(inside))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::{Control, KeyCode};

    /// Keys are parted by spaces, and one that starts with `+` types the rest.
    fn after(mut line: TextField, keys: &str) -> String {
        for key in keys.split(' ') {
            let text = key.strip_prefix('+').unwrap_or_default().to_owned();
            line.take(&KeyPress {
                control: Control::Key(KeyCode::KeyA),
                key: key.into(),
                text,
                repeat: false,
            });
        }
        line.text()
    }

    #[test]
    fn any_alphabet_is_edited_letter_by_letter_up_to_the_limit() {
        let keys = "+Żółw ArrowLeft Backspace +Ω\u{7} Home Delete";
        assert_eq!(after(TextField::new("suggestion", 20), keys), "óΩw");
        assert_eq!(after(TextField::new("ab", 4), "End Delete +вгд"), "abвг");
        assert_eq!(after(TextField::new("ab", 4), "Backspace Backspace"), "");
    }
}
