//! Text that is being typed.

use dee_model::text;

use super::role::{Field, FieldPurpose, Role};
use super::style::Length;
use super::theme::{self, BODY};
use super::view::{View, row};
use crate::input::KeyPress;

#[derive(Default)]
pub struct TextField {
    letters: Vec<char>,
    caret: usize,
    max_chars: usize,
    /// Whether it is all selected, so that typing replaces it.
    selected: bool,
    extra_lines: u8,
    composing: String,
}

impl TextField {
    pub fn new(text: &str, max_chars: usize) -> Self {
        let letters = Vec::from_iter(text.chars().take(max_chars));
        Self { caret: letters.len(), selected: !letters.is_empty(), letters, max_chars, ..Self::default() }
    }

    /// One of this height, in which nothing is selected.
    pub(super) fn with_lines(self, lines: u8) -> Self {
        Self { extra_lines: lines.saturating_sub(1), selected: false, ..self }
    }

    /// Leaves out control characters, and the markers of messages.
    fn typeable(&self, typed: &str) -> Vec<char> {
        let is_typeable = |&letter: &char| !letter.is_control() || (letter == '\n' && self.extra_lines > 0);
        text::plain(typed).chars().filter(is_typeable).take(self.max_chars).collect()
    }

    pub(super) fn compose(&mut self, text: &str) {
        self.composing = self.typeable(text).into_iter().collect();
    }

    /// Takes the text of a host that has done the editing itself.
    pub(super) fn set(&mut self, text: &str) {
        self.letters = self.typeable(text);
        (self.caret, self.selected) = (self.letters.len(), false);
    }

    pub fn text(&self) -> String {
        self.letters.iter().collect()
    }

    /// Says whether the key was one that edits.
    pub(super) fn take(&mut self, key_press: &KeyPress) -> bool {
        let typed = self.typeable(if key_press.key == "Enter" { "\n" } else { &key_press.text });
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
                self.composing.clear();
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
        let lines = self.extra_lines + 1;
        let role = Role::Field(Field {
            name: name.to_owned(),
            value: self.text(),
            hint: hint.to_owned(),
            max_chars: self.max_chars as u32,
            purpose,
            selected: self.selected,
            lines,
            caret: self.caret as u32,
            composing: if has_caret { self.composing.clone() } else { String::new() },
        });
        let edge = if has_caret { theme::ACCENT } else { theme::RIM };
        let field = row(0.0).role(role).padded(9.0, 6.0).filled(theme::WELL, 7.0).edged(edge, 1.5);
        field.styled(|style| style.min_height = Length::Units(15.0 + BODY * 1.2 * f32::from(lines)))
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
