//! The chat log, players' reports and the audit log. Each keeps its latest records.

use dee_protocol::console::{Ledger, Record};
use dee_protocol::time::Time;
use serde::{Deserialize, Serialize};

use crate::state::State;
use crate::state::ledger::Entry;

/// Longer text is cut.
const MAX_TEXT_BYTES: usize = 1000;
const MAX_SUBJECT_BYTES: usize = 256;

/// The number that a log is stored under, and how many lines it keeps.
fn shelf(ledger: Ledger) -> (u64, u64) {
    match ledger {
        Ledger::Chat => (0, 20_000),
        Ledger::Reports => (1, 5000),
        Ledger::Audit => (2, 100_000),
    }
}

/// A [`Record`] as it is stored: an array, so a new field goes last, with a default.
#[derive(Serialize, Deserialize)]
pub(crate) struct Line {
    time: Time,
    by: String,
    subject: String,
    text: String,
}

impl Entry for Line {
    const OF_ENTITY: bool = false;
}

impl State {
    pub(crate) fn write_down(&mut self, ledger: Ledger, by: &str, subject: &str, text: &str) {
        let cut = |text: &str, most| text[..text.floor_char_boundary(most)].to_owned();
        let (by, subject) = (cut(by, MAX_SUBJECT_BYTES), cut(subject, MAX_SUBJECT_BYTES));
        let (shelf, most) = shelf(ledger);
        let number = self.entries::<Line>(shelf).next_back().map_or(1, |(last, _)| last.saturating_add(1));
        self.enter(
            (shelf, number),
            Some(Line { time: self.now, by, subject, text: cut(text, MAX_TEXT_BYTES) }),
        );
        self.enter::<Line>((shelf, number.saturating_sub(most)), None);
    }

    /// A log from the record of this number back.
    pub(super) fn records(&self, ledger: Ledger, from: Option<u64>) -> impl Iterator<Item = (u64, Record)> {
        let (shelf, _) = shelf(ledger);
        let lines = self.ledger::<Line>().range((shelf, 0)..=(shelf, from.unwrap_or(u64::MAX))).rev();
        lines.map(|(&(_, number), Line { time, by, subject, text })| {
            let (by, subject, text) = (by.clone(), subject.clone(), text.clone());
            (number, Record { number, time: time.seconds(), by, subject, text })
        })
    }
}
