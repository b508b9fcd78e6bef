//! The threads that a step may use.

use std::cell::OnceCell;

use rayon::{ThreadPool, ThreadPoolBuilder};

thread_local! {
    static OWN_POOL: OnceCell<Option<ThreadPool>> = const { OnceCell::new() };
}

/// Makes rapier do on this thread whatever this thread asks of it from now on. Otherwise it would hand parts of even
/// the smallest step to rayon's global pool, and wait for them.
pub fn keep_work_on_this_thread() {
    // It fails only on a thread that is in a pool already.
    let build = || ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().ok();
    OWN_POOL.with(|pool| _ = pool.get_or_init(build));
}
