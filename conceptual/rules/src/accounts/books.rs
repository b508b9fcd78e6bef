//! The chat log, players' reports and the audit log. Each keeps its latest records.

use std::collections::BTreeSet;

use dee_admin_protocol::AdminError;
use dee_admin_protocol::accounts::{RecordFilter, StaffLog, StaffRecord};
use dee_admin_protocol::paging::{Page, PageRequest};
use dee_model::ids::EntityId;
use dee_model::time::Time;
use serde::{Deserialize, Serialize};

use crate::admin_errors::{missing, page};
use crate::state::State;
use crate::state::ledger::Entry;

/// Longer text is cut.
const MAX_TEXT_BYTES: usize = 1000;
const MAX_SUBJECT_BYTES: usize = 256;

/// The number that a log is stored under, and how many lines it keeps.
fn shelf(ledger: StaffLog) -> (u64, u64) {
    match ledger {
        StaffLog::Chat => (0, 20_000),
        StaffLog::Reports => (1, 5000),
        StaffLog::Audit => (2, 100_000),
    }
}

/// A [`Record`] as it is stored: an array, so a new field goes last, with a default.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Line {
    time: Time,
    by: String,
    subject: String,
    text: String,
    #[serde(default)]
    closed_by: Option<String>,
}

impl Line {
    fn record(&self, number: u64) -> StaffRecord {
        let Self { time, by, subject, text, closed_by } = self.clone();
        StaffRecord { number, time: time.seconds(), by, subject, text, closed_by }
    }
}

impl Entry for Line {
    const OF_ENTITY: bool = false;
}

impl State {
    pub(crate) fn write_down(&mut self, ledger: StaffLog, by: &str, subject: &str, text: &str) {
        let cut = |text: &str, most| text[..text.floor_char_boundary(most)].to_owned();
        let (by, subject) = (cut(by, MAX_SUBJECT_BYTES), cut(subject, MAX_SUBJECT_BYTES));
        let (shelf, most) = shelf(ledger);
        let number = self.entries::<Line>(shelf).next_back().map_or(1, |(last, _)| last.saturating_add(1));
        self.enter(
            (shelf, number),
            Some(Line { time: self.now, by, subject, text: cut(text, MAX_TEXT_BYTES), closed_by: None }),
        );
        self.enter::<Line>((shelf, number.saturating_sub(most)), None);
    }

    /// A page of a log, newest first.
    pub(crate) fn list_records(
        &self,
        ledger: StaffLog,
        filter: &RecordFilter,
        window: PageRequest,
    ) -> Page<StaffRecord> {
        let ((shelf, _), wanted) = (shelf(ledger), filter.text.trim().to_lowercase());
        let lines = self.ledger::<Line>().range((shelf, 0)..=(shelf, window.from.unwrap_or(u64::MAX))).rev();
        let found = lines.filter(|(_, line)| {
            filter.closed.is_none_or(|closed| closed == line.closed_by.is_some())
                && [&line.by, &line.subject, &line.text].iter().any(|it| it.to_lowercase().contains(&wanted))
        });
        page(found.map(|(&(_, number), line)| (number, line.record(number))), window)
    }

    /// The open reports and their numbers, oldest first.
    fn open_reports(&self) -> impl Iterator<Item = (u64, &Line)> {
        self.entries::<Line>(shelf(StaffLog::Reports).0).filter(|(_, report)| report.closed_by.is_none())
    }

    /// The avatars that have open reports, longest waiting first.
    pub(crate) fn reported(&self) -> Vec<EntityId> {
        let mut listed = BTreeSet::new();
        let avatars = self.open_reports().filter_map(|(_, report)| self.player(&report.subject));
        avatars.filter(|avatar| listed.insert(*avatar)).collect()
    }

    pub(crate) fn open_reports_of(&self, name: &str) -> Vec<StaffRecord> {
        let reports = self.open_reports().filter(|(_, report)| report.subject == name);
        reports.map(|(number, report)| report.record(number)).collect()
    }

    pub(crate) fn close_reports_of(&mut self, by: &str, name: &str) -> Result<(), AdminError> {
        self.open_reports_of(name).iter().try_for_each(|report| self.close_report(by, report.number, true))
    }

    /// The last so many lines that an account has said up to a time, oldest first.
    pub(crate) fn chat_lines(&self, name: &str, until: f64, most: usize) -> Vec<String> {
        let said = self.entries::<Line>(shelf(StaffLog::Chat).0).rev();
        let said = said.filter(|(_, line)| line.by == name && line.time.seconds() <= until);
        let mut lines = Vec::from_iter(said.take(most).map(|(_, line)| line.text.clone()));
        lines.reverse();
        lines
    }

    /// Closes a report or opens it again, and notes that in the audit log unless it was so already.
    pub(crate) fn close_report(&mut self, by: &str, number: u64, closed: bool) -> Result<(), AdminError> {
        let key = (shelf(StaffLog::Reports).0, number);
        let report = self.entry::<Line>(key).cloned();
        let report = report.ok_or_else(|| missing(format!("there is no report {number}")))?;
        if report.closed_by.is_some() != closed {
            let action = format!("{} report {number}", if closed { "close" } else { "reopen" });
            self.write_down(StaffLog::Audit, by, &report.subject, &action);
            self.enter(key, Some(Line { closed_by: closed.then(|| by.to_owned()), ..report }));
        }
        Ok(())
    }
}
