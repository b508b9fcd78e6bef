//! Threads for work that blocks. Each service has a lane of its own, so a slow one holds up no other.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MAX_LANE_THREADS: usize = 16;
/// Past this many in all, a lane gets only its first.
const MAX_THREADS: usize = 256;
const MAX_LANE_JOBS: usize = 1024;

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Lane {
    waiting: VecDeque<Job>,
    threads: usize,
}

/// It holds only the lanes that have a thread.
#[derive(Clone, Default)]
pub(crate) struct Pool(Arc<Mutex<HashMap<String, Lane>>>);

impl Pool {
    /// The job is dropped if its lane is full, or if no thread can be made.
    pub(crate) fn run(&self, name: String, job: Job) {
        let mut lanes = self.lock();
        let threads: usize = lanes.values().map(|lane| lane.threads).sum();
        let lane = lanes.entry(name.clone()).or_default();
        if lane.threads == 0 || lane.threads < MAX_LANE_THREADS && threads < MAX_THREADS {
            let (pool, its_lane) = (self.clone(), name.clone());
            if std::thread::Builder::new()
                .name("service".into())
                .spawn(move || pool.work(&its_lane, job))
                .is_ok()
            {
                lane.threads += 1;
            } else if lane.threads == 0 {
                lanes.remove(&name);
            }
        } else if lane.waiting.len() < MAX_LANE_JOBS {
            lane.waiting.push_back(job);
        }
    }

    fn work(&self, name: &str, first: Job) {
        let mut next = Some(first);
        while let Some(job) = next {
            _ = catch_unwind(AssertUnwindSafe(job));
            let mut lanes = self.lock();
            let lane = lanes.get_mut(name).expect("a lane lasts as long as its threads");
            next = lane.waiting.pop_front();
            lane.threads -= usize::from(next.is_none());
            if lane.threads == 0 {
                lanes.remove(name);
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Lane>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
