//! The threads that a step may use. Its result is the same to the bit, however many there are.

use std::cell::OnceCell;
use std::sync::Arc;

use rayon::{ThreadPool, ThreadPoolBuilder};

thread_local! {
    static OWN_POOL: OnceCell<Option<ThreadPool>> = const { OnceCell::new() };
}

/// A node's workers, if it has any.
#[derive(Clone, Default)]
pub(crate) struct Threads(Option<Arc<ThreadPool>>);

impl Threads {
    pub(crate) fn new(count: usize) -> Self {
        if count < 2 {
            return Self(None);
        }
        let pool =
            ThreadPoolBuilder::new().num_threads(count).thread_name(|it| format!("physics-{it}")).build();
        let pool = pool.inspect_err(|error| tracing::warn!("the physics is using one thread: {error}"));
        Self(pool.ok().map(Arc::new))
    }

    pub(crate) fn count(&self) -> usize {
        self.0.as_ref().map_or(1, |pool| pool.current_num_threads())
    }

    /// Does some work, which is told whether it has several threads. Waking them pays only if it `is_large`.
    pub(crate) fn run<R: Send>(&self, is_large: bool, work: impl FnOnce(bool) -> R + Send) -> R {
        if let Some(pool) = self.0.as_ref().filter(|_| is_large) {
            return pool.install(|| work(true));
        }
        // A thread that is in no pool would have rapier hand parts of even the smallest step to rayon's global one.
        // Making it a pool of its own fails only if it is in one already.
        let join = || ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().ok();
        OWN_POOL.with(|pool| _ = pool.get_or_init(join));
        work(false)
    }
}
