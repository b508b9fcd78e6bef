//! The rules' log: what scripts say, changes of content, and script errors, grouped so that they cannot flood it.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::time::Duration;

use dee_admin_protocol::debugging::{ErrorDetail, ErrorGroup, LocalVariable, LogEntry};
use dee_model::text::plain;
use dee_model::time::Time;
use dee_script::ScriptError;

use super::tracer::locals;
use crate::limits::MAX_LINE_BYTES;
use crate::state::State;

/// Lines kept for `dee logs`.
const KEPT_LINES: usize = 2000;
/// Lines from `dee.log` in one second. The rest are counted.
const MAX_LINES_PER_SECOND: u64 = 1000;
/// How long a group of errors stays quiet after it has been logged.
const REPEAT_INTERVAL: Duration = Duration::from_secs(60);
/// Groups of errors kept. Past it, the one that has been quiet longest is forgotten.
const KEPT_GROUPS: usize = 1000;
/// Errors kept for a test harness.
const KEPT_ERRORS: usize = 20;

struct LoggedErrors {
    summary: ErrorGroup,
    locals: Vec<LocalVariable>,
    /// When it was last logged under the live content.
    logged: Option<Time>,
}

#[derive(Default)]
pub(crate) struct Log {
    lines: VecDeque<LogEntry>,
    /// The second that scripts last printed in, and how many lines they printed in it.
    printed: (u64, u64),
    /// By handler, file and line.
    groups: BTreeMap<(String, String, u32), LoggedErrors>,
    untaken: Vec<String>,
    /// Every script error so far, logged or not.
    error_count: u64,
}

impl Log {
    pub(crate) fn write(&mut self, time: Time, error: bool, text: String) {
        if error {
            tracing::error!(target: "rules", "{text}");
        } else {
            tracing::info!(target: "rules", "{text}");
        }
        self.keep(time, error, text);
    }

    /// Says that content has changed. It is traced apart from what scripts say, so that `dee test` can hide it.
    pub(crate) fn announce(&mut self, time: Time, text: String) {
        tracing::info!(target: "content", "{text}");
        self.keep(time, false, text);
    }

    /// Changes the lines that are kept.
    pub(crate) fn rewrite(&mut self, change: impl Fn(&str) -> String) {
        self.lines.iter_mut().for_each(|line| line.text = change(&line.text));
    }

    fn keep(&mut self, time: Time, error: bool, text: String) {
        // Numbers follow the clock, so that a reader's place still holds after a restart.
        let number = self.lines.back().map_or(0, |last| last.number + 1).max(time.0).max(1);
        if self.lines.len() == KEPT_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(LogEntry { number, time, error, text });
    }

    /// Takes what `dee.log` has printed.
    pub(crate) fn collect(&mut self, state: &mut State) {
        for line in mem::take(&mut state.printed) {
            let second = state.now.seconds() as u64;
            self.printed = (second, if self.printed.0 == second { self.printed.1 + 1 } else { 1 });
            if self.printed.1 <= MAX_LINES_PER_SECOND {
                self.write(state.now, false, line);
            } else if self.printed.1 == MAX_LINES_PER_SECOND + 1 {
                let text = format!(
                    "dee.log is over its limit of {MAX_LINES_PER_SECOND} lines; the rest of this second's are dropped"
                );
                self.write(state.now, true, text);
            }
        }
    }

    /// Takes a line from a brain node, which limits their rate. An error counts as a script's.
    pub(crate) fn brain(&mut self, now: Time, brain: &str, mut line: String, error: bool) {
        line = plain(&line).into_owned();
        line.truncate(line.floor_char_boundary(MAX_LINE_BYTES));
        if !error {
            return self.write(now, false, line);
        }
        let (message, traceback) = line.split_once('\n').unwrap_or((&line, ""));
        self.group(
            now,
            &format!("brain {brain}"),
            (message.to_owned(), 0),
            message.to_owned(),
            (traceback, Vec::new()),
        );
    }

    pub(crate) fn script_error(&mut self, state: &State, handler: &str, script_error: &ScriptError) {
        let place = (script_error.diagnostic.file.clone(), script_error.diagnostic.line);
        let evidence = (&*script_error.traceback, locals(state, &script_error.locals));
        self.group(state.now, handler, place, script_error.diagnostic.to_string(), evidence);
    }

    /// Counts an error with those of the same handler and place.
    fn group(
        &mut self,
        now: Time,
        handler: &str,
        place: (String, u32),
        mut message: String,
        (traceback, locals): (&str, Vec<LocalVariable>),
    ) {
        self.error_count += 1;
        message = plain(&message).into_owned();
        message.truncate(message.floor_char_boundary(MAX_LINE_BYTES));
        let traced = || format!("{message} (in {handler})\n{traceback}").trim_end().to_owned();
        if self.untaken.len() < KEPT_ERRORS {
            self.untaken.push(traced());
        }
        let key = (handler.to_owned(), place.0, place.1);
        let earlier = self.groups.remove(&key);
        let count = earlier.as_ref().map_or(1, |group| group.summary.count + 1);
        let mut logged = earlier.and_then(|group| group.logged);
        let text = match logged {
            None => Some(traced()),
            Some(then) if now.since(then) < REPEAT_INTERVAL => None,
            Some(_) => Some(format!("{message} (in {handler}; {count} times so far)")),
        };
        if let Some(text) = text {
            self.write(now, true, text);
            logged = Some(now);
        }
        if self.groups.len() == KEPT_GROUPS {
            let quietest =
                self.groups.iter().min_by_key(|(_, group)| group.summary.last).map(|(key, _)| key.clone());
            quietest.map(|key| self.groups.remove(&key));
        }
        let (handler, traceback) = (handler.to_owned(), traceback.to_owned());
        self.groups.insert(
            key,
            LoggedErrors {
                summary: ErrorGroup { handler, message, traceback, count, last: now },
                locals,
                logged,
            },
        );
    }

    /// Lets each error be logged once more, since new content may have changed its cause.
    pub(crate) fn content_changed(&mut self) {
        self.groups.values_mut().for_each(|group| group.logged = None);
    }

    pub(crate) fn after(&self, number: u64) -> Vec<LogEntry> {
        self.lines.range(self.lines.partition_point(|line| line.number <= number)..).cloned().collect()
    }

    /// Every group of errors, the most frequent first.
    pub(crate) fn errors(&self) -> Vec<ErrorGroup> {
        let mut errors: Vec<_> = self.groups.values().map(|group| group.summary.clone()).collect();
        errors.sort_by_key(|group| std::cmp::Reverse(group.count));
        errors
    }

    /// The same, each with the locals of the latest.
    pub(crate) fn errors_with_locals(&self) -> Vec<ErrorDetail> {
        let script_error = |group: &LoggedErrors| {
            let ErrorGroup { handler, message, traceback, count, last } = group.summary.clone();
            ErrorDetail {
                handler,
                message,
                traceback,
                locals: group.locals.clone(),
                count,
                last: last.seconds(),
            }
        };
        let mut faults: Vec<_> = self.groups.values().map(script_error).collect();
        faults.sort_by_key(|script_error| std::cmp::Reverse(script_error.count));
        faults
    }

    pub(crate) fn error_count(&self) -> u64 {
        self.error_count
    }

    pub(crate) fn take_errors(&mut self) -> Vec<String> {
        mem::take(&mut self.untaken)
    }
}
