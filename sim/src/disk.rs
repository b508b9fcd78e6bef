//! The store under a simulated disk, on which a commit takes time, and can be lost or refused.

use std::time::Duration;

use dee_model::ids::NodeId;
use dee_model::time::Time;
use dee_store::{Commit, Store, StoreError, StoredWorld};
use rand::RngExt;

use crate::network::Network;
use crate::options::Options;
use crate::process::{Process, Program};

const FOLD_AFTER_BYTES: usize = 64 << 10;

/// What became of the rules' pending commit.
pub(crate) enum WriteOutcome {
    /// There is none, or it has not been synced yet.
    Pending,
    Committed,
    /// The rules must exit.
    Failed,
}

pub(crate) struct Disk {
    max_commit_delay: Duration,
    store: Store,
    /// The rules process that last loaded it, and whether that has committed since.
    holder: Option<(NodeId, bool)>,
    fails_until: Time,
    largest_commit_bytes: usize,
}

impl Disk {
    pub(crate) fn new(options: &Options) -> Result<Self, StoreError> {
        let mut store = Store::in_memory()?;
        if options.folds_often {
            store.fold_after(FOLD_AFTER_BYTES);
        }
        Ok(Self {
            max_commit_delay: options.commit_delay,
            store,
            holder: None,
            fails_until: Time::default(),
            largest_commit_bytes: 0,
        })
    }

    pub(crate) fn load(&mut self, rules: NodeId) -> Result<StoredWorld, StoreError> {
        self.holder = Some((rules, false));
        self.store.load()
    }

    pub(crate) fn holder(&self) -> Option<NodeId> {
        self.holder.map(|(rules, _)| rules)
    }

    pub(crate) fn fail_until(&mut self, time: Time) {
        self.fails_until = time;
    }

    pub(crate) fn largest_commit_bytes(&self) -> usize {
        self.largest_commit_bytes
    }

    /// Runs the rules' background jobs, starts their next write, and finishes a write whose time has come.
    pub(crate) fn serve(&mut self, now: Time, node: &mut Process, network: &mut Network) -> WriteOutcome {
        let id = node.peer.id;
        let Program::Conceptual(rules) = &mut node.program else { return WriteOutcome::Pending };
        while let Some(job) = rules.take_password_job() {
            rules.password_done(now + node.clock_lead, job.run());
            node.needs_wake = true;
        }
        while self.holder.is_some_and(|(holder, _)| holder == id)
            && let Some(job) = rules.take_archive_job()
        {
            rules.archive_done(now + node.clock_lead, job.run(&mut self.store));
            node.needs_wake = true;
        }
        if node.writing.is_none() {
            node.writing =
                rules.take_commit().map(|commit| (now + network.up_to(self.max_commit_delay), commit));
        }
        let Some((_, commit)) = node.writing.take_if(|(synced, _)| *synced <= now) else {
            return WriteOutcome::Pending;
        };
        self.largest_commit_bytes = self.largest_commit_bytes.max(commit.bytes());
        // Until its successor has committed a term, a replaced process is kept out by the lease and not the store.
        let lacks_lease = self.holder.is_some_and(|(holder, fenced)| holder != id && !fenced);
        if now < self.fails_until || lacks_lease || self.store.commit(&commit).is_err() {
            return WriteOutcome::Failed;
        }
        self.holder.iter_mut().for_each(|(holder, fenced)| *fenced |= *holder == id);
        WriteOutcome::Committed
    }

    /// A write that was not yet synced when its process died may have reached the disk, or not.
    pub(crate) fn abandon_write(&mut self, now: Time, id: NodeId, commit: &Commit, network: &mut Network) {
        if self.holder() == Some(id) && now >= self.fails_until && network.random.random() {
            self.store.commit(commit).expect("a store in memory takes every commit of its holder");
        }
    }
}
