//! The chat log, players' reports and the audit log. Each keeps its latest entries.

use std::collections::BTreeMap;

use dee_admin_protocol::accounts::{RecordFilter, StaffLog, StaffRecord};
use dee_model::time::Time;

use crate::aliases::replace_name;
use crate::rows::{ChangeLog, LogEntry, Row, RowId};

/// Longer text is cut.
const MAX_TEXT_BYTES: usize = 1000;
const MAX_SUBJECT_BYTES: usize = 256;
/// What stands in the logs for the name of an erased account.
pub(crate) const ERASED: &str = "(erased)";

/// The first half of the keys of a log's rows. The second is the entry's number.
fn stored_number(log: StaffLog) -> u64 {
    match log {
        StaffLog::Chat => 0,
        StaffLog::Reports => 1,
        StaffLog::Audit => 2,
    }
}

fn max_entries(log: StaffLog) -> u64 {
    match log {
        StaffLog::Chat => 20_000,
        StaffLog::Reports => 5000,
        StaffLog::Audit => 100_000,
    }
}

fn record(number: u64, entry: &LogEntry) -> StaffRecord {
    let LogEntry { time, by, subject, text, closed_by } = entry.clone();
    StaffRecord { number, time: time.seconds(), by, subject, text, closed_by }
}

/// Whether an entry is by an account or about it. The subject of a line of chat is its channel.
fn concerns(log: StaffLog, entry: &LogEntry, name: &str) -> bool {
    entry.by == name || log != StaffLog::Chat && entry.subject == name
}

#[derive(Default)]
pub(crate) struct Logs {
    rows: BTreeMap<RowId, LogEntry>,
}

impl Logs {
    pub(crate) fn row(&self, id: RowId) -> Option<&LogEntry> {
        self.rows.get(&id)
    }

    /// The matching entries up to a number, newest first.
    pub(crate) fn search<'a>(
        &'a self,
        log: StaffLog,
        filter: &RecordFilter,
        last: u64,
    ) -> impl Iterator<Item = (u64, StaffRecord)> + use<'a> {
        let (closed, wanted) = (filter.closed, filter.text.trim().to_lowercase());
        let found = self.entries(log, last).rev().filter(move |(_, entry)| {
            closed.is_none_or(|closed| closed == entry.closed_by.is_some())
                && [&entry.by, &entry.subject, &entry.text]
                    .iter()
                    .any(|it| it.to_lowercase().contains(&wanted))
        });
        found.map(|(number, entry)| (number, record(number, entry)))
    }

    pub(crate) fn report(&self, number: u64) -> Option<&LogEntry> {
        self.row((stored_number(StaffLog::Reports), number))
    }

    /// The open reports and their numbers, oldest first.
    pub(crate) fn open_reports(&self) -> impl Iterator<Item = (u64, &LogEntry)> {
        self.entries(StaffLog::Reports, u64::MAX).filter(|(_, report)| report.closed_by.is_none())
    }

    pub(crate) fn open_reports_of(&self, name: &str) -> Vec<StaffRecord> {
        let reports = self.open_reports().filter(|(_, report)| report.subject == name);
        reports.map(|(number, report)| record(number, report)).collect()
    }

    pub(crate) fn chat_lines(&self, name: &str, until_s: f64, max_lines: usize) -> Vec<String> {
        let said = self.entries(StaffLog::Chat, u64::MAX).rev();
        let said = said.filter(|(_, entry)| entry.by == name && entry.time.seconds() <= until_s);
        let mut lines = Vec::from_iter(said.take(max_lines).map(|(_, entry)| entry.text.clone()));
        lines.reverse();
        lines
    }

    /// The entries by an account or about it, oldest first.
    pub(crate) fn records_of(&self, log: StaffLog, name: &str) -> Vec<StaffRecord> {
        let entries = self.entries(log, u64::MAX).filter(|(_, entry)| concerns(log, entry, name));
        entries.map(|(number, entry)| record(number, entry)).collect()
    }

    /// Removes an account's chat and reports, and takes its name out of the rest. The audit log keeps its entries.
    pub(crate) fn erase(&mut self, changes: &mut impl ChangeLog, name: &str) {
        let unquote =
            |text: &str, mark| text.replace(&format!("{mark}{name}{mark}"), &format!("{mark}{ERASED}{mark}"));
        for log in [StaffLog::Chat, StaffLog::Reports, StaffLog::Audit] {
            let whole = |text: &str| if text == name { ERASED } else { text }.to_owned();
            // A name can be any word, such as "ban", so the audit log loses it only where it is quoted.
            let within = |text: &str| match log {
                StaffLog::Audit => unquote(&unquote(text, '"'), '\''),
                _ => replace_name(text, name, ERASED),
            };
            let has_name = |it: &LogEntry| {
                [&it.by, &it.subject, &it.text]
                    .into_iter()
                    .chain(&it.closed_by)
                    .any(|text| text.contains(name))
            };
            let anonymised = |entry: &LogEntry| LogEntry {
                time: entry.time,
                by: whole(&entry.by),
                subject: within(&whole(&entry.subject)),
                text: within(&entry.text),
                closed_by: entry.closed_by.as_deref().map(whole),
            };
            let edits = self.entries(log, u64::MAX).filter(|(_, entry)| has_name(entry)).filter_map(
                |(number, entry)| {
                    let new =
                        (log == StaffLog::Audit || !concerns(log, entry, name)).then(|| anonymised(entry));
                    (new.as_ref() != Some(entry)).then_some((number, new))
                },
            );
            Vec::from_iter(edits).into_iter().for_each(|(number, new)| self.set(changes, log, number, new));
        }
    }

    /// Adds an entry, and drops the oldest if the log is full.
    pub(crate) fn append(
        &mut self,
        changes: &mut impl ChangeLog,
        log: StaffLog,
        time: Time,
        [by, subject, text]: [&str; 3],
    ) {
        let cut = |text: &str, max_bytes| text[..text.floor_char_boundary(max_bytes)].to_owned();
        let (by, subject) = (cut(by, MAX_SUBJECT_BYTES), cut(subject, MAX_SUBJECT_BYTES));
        let entry = LogEntry { time, by, subject, text: cut(text, MAX_TEXT_BYTES), closed_by: None };
        let number = self.entries(log, u64::MAX).next_back().map_or(1, |(last, _)| last.saturating_add(1));
        self.set(changes, log, number, Some(entry));
        self.set(changes, log, number.saturating_sub(max_entries(log)), None);
    }

    pub(crate) fn set(
        &mut self,
        changes: &mut impl ChangeLog,
        log: StaffLog,
        number: u64,
        new: Option<LogEntry>,
    ) {
        let id = (stored_number(log), number);
        if new.is_some() || self.rows.contains_key(&id) {
            changes.record(Row::Log(id, self.replace(id, new)));
        }
    }

    pub(crate) fn replace(&mut self, id: RowId, new: Option<LogEntry>) -> Option<LogEntry> {
        match new {
            Some(entry) => self.rows.insert(id, entry),
            None => self.rows.remove(&id),
        }
    }

    fn entries(&self, log: StaffLog, last: u64) -> impl DoubleEndedIterator<Item = (u64, &LogEntry)> {
        let log = stored_number(log);
        self.rows.range((log, 0)..=(log, last)).map(|((_, number), entry)| (*number, entry))
    }
}
