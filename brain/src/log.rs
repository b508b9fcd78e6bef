//! What brains log, and the limit on how much of it a node sends to the rules.

use std::time::Duration;

use dee_model::time::Time;

/// Lines that may wait to be taken. Past it, they are dropped.
const MAX_WAITING_LINES: usize = 1000;
/// The most lines that a node sends to the rules' log in a second.
const MAX_LINES_PER_SECOND: u64 = 100;

/// Something that a brain has logged, or an error in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogLine {
    pub brain: String,
    /// An error has its file and line, and then its traceback on further lines.
    pub text: String,
    pub is_error: bool,
}

/// The lines that are waiting to be taken.
#[derive(Default)]
pub(crate) struct BrainLog(Vec<LogLine>);

impl BrainLog {
    pub(crate) fn info(&mut self, brain: &str, text: String) {
        self.push(brain, text, false);
    }

    pub(crate) fn error(&mut self, brain: &str, text: String) {
        self.push(brain, text, true);
    }

    pub(crate) fn take(&mut self) -> Vec<LogLine> {
        std::mem::take(&mut self.0)
    }

    fn push(&mut self, brain: &str, text: String, is_error: bool) {
        if self.0.len() < MAX_WAITING_LINES {
            self.0.push(LogLine { brain: brain.to_owned(), text, is_error });
        }
    }
}

/// Counts lines in windows of a second.
#[derive(Default)]
pub(crate) struct LogThrottle {
    window_start: Time,
    count: u64,
}

impl LogThrottle {
    /// Passes a line that is within the limit. The first one past it is replaced by a notice, and the rest dropped.
    pub(crate) fn filter(&mut self, now: Time, line: LogLine) -> Option<LogLine> {
        if now.since(self.window_start) >= Duration::from_secs(1) {
            (self.window_start, self.count) = (now, 0);
        }
        self.count += 1;
        if self.count <= MAX_LINES_PER_SECOND {
            return Some(line);
        }
        (self.count == MAX_LINES_PER_SECOND + 1).then(|| LogLine {
            brain: line.brain,
            text: format!("more than {MAX_LINES_PER_SECOND} lines in a second; the rest are left out"),
            is_error: false,
        })
    }
}
