//! Shares one thread's processor time among the simulated processes.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_model::ids::NodeId;

pub(crate) struct Meter {
    /// Reads the thread's processor time. That is a system call, so it is made only when the process changes.
    clock: fn() -> Duration,
    running: Option<(NodeId, Duration)>,
    totals: BTreeMap<NodeId, Duration>,
}

impl Meter {
    pub(crate) fn new(clock: fn() -> Duration) -> Self {
        Self { clock, running: None, totals: BTreeMap::new() }
    }

    /// Charges the time from now on to this process, or to none.
    pub(crate) fn charge(&mut self, process: Option<NodeId>) {
        if self.running.map(|(id, _)| id) == process {
            return;
        }
        let now = (self.clock)();
        if let Some((id, since)) = std::mem::replace(&mut self.running, process.map(|id| (id, now))) {
            *self.totals.entry(id).or_default() += now - since;
        }
    }

    /// Each process's time since the last call.
    pub(crate) fn take(&mut self) -> BTreeMap<NodeId, Duration> {
        self.charge(None);
        std::mem::take(&mut self.totals)
    }
}
