//! The store under a simulated disk, on which a commit takes time, and can be lost or refused.

use std::time::Duration;

use dee_model::ids::NodeId;
use dee_model::time::Time;
use dee_store::{Store, StoreError, Stored};
use rand::RngExt;

use crate::cluster::Cluster;
use crate::process::Program;

/// Small, so that a short run folds its log many times.
const FOLD_AFTER_BYTES: usize = 64 << 10;

pub(crate) struct Disk {
    store: Store,
    /// The rules process that last loaded it, and whether that has committed since.
    holder: Option<(NodeId, bool)>,
    fails_until: Time,
    largest_commit_bytes: usize,
}

impl Disk {
    pub(crate) fn new() -> Result<Self, StoreError> {
        let mut store = Store::in_memory()?;
        store.fold_after(FOLD_AFTER_BYTES);
        Ok(Self { store, holder: None, fails_until: Time::default(), largest_commit_bytes: 0 })
    }

    pub(crate) fn load(&mut self, rules: NodeId) -> Result<Stored, StoreError> {
        self.holder = Some((rules, false));
        self.store.load()
    }

    pub(crate) fn holder(&self) -> Option<NodeId> {
        self.holder.map(|(rules, _)| rules)
    }
}

impl Cluster {
    /// Refuses every write for so many seconds, as a full or failing disk does. The rules exit at the first.
    pub fn fail_disk(&mut self, seconds: f64) {
        self.disk.fails_until = self.now + Duration::from_secs_f64(seconds);
    }

    /// The most that the rules have given the store at once.
    pub fn largest_commit_bytes(&self) -> usize {
        self.disk.largest_commit_bytes
    }

    /// Finishes the rules' write if its time has come, and starts their next.
    pub(crate) fn serve_disk(&mut self, id: NodeId) {
        let now = self.now;
        let Some(node) = self.nodes.get_mut(&id) else { return };
        let Program::Conceptual(rules) = &mut node.program else { return };
        while let Some(job) = rules.take_password_job() {
            rules.password_done(now + node.clock_lead, job.run());
            node.stirred = true;
        }
        while self.disk.holder.is_some_and(|(holder, _)| holder == id)
            && let Some(job) = rules.take_archive_job()
        {
            rules.archive_done(now + node.clock_lead, job.run(&mut self.disk.store));
            node.stirred = true;
        }
        if node.writing.is_none() {
            node.writing = rules
                .take_commit()
                .map(|commit| (now + self.network.up_to(self.options.commit_delay), commit));
        }
        let Some((_, commit)) = node.writing.take_if(|(synced, _)| *synced <= now) else { return };
        self.disk.largest_commit_bytes = self.disk.largest_commit_bytes.max(commit.bytes());
        // Until its successor has committed a term, a replaced process is kept out by the lease and not the store.
        let shut_out = self.disk.holder.is_some_and(|(holder, fenced)| holder != id && !fenced);
        if now < self.disk.fails_until || shut_out || self.disk.store.commit(&commit).is_err() {
            return self.end(id);
        }
        self.disk.holder.iter_mut().for_each(|(holder, fenced)| *fenced |= *holder == id);
        self.call(id, |node, now, out| {
            node.stirred = true;
            if let Program::Conceptual(rules) = &mut node.program {
                rules.committed(now, out);
            }
        });
    }

    /// A write that was not yet synced when its process died may have reached the disk, or not.
    pub(crate) fn abandon_write(&mut self, id: NodeId, commit: &dee_store::Commit) {
        if self.disk.holder() == Some(id) && self.now >= self.disk.fails_until && self.network.random.random()
        {
            self.disk.store.commit(commit).expect("a store in memory takes every commit of its holder");
        }
    }
}
