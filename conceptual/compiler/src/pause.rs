//! Lets a load stop between files, so that a running world can go on meanwhile.
//!
//! A load is a future only to keep its place. It waits for nothing, so whoever polls it needs no executor.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

/// Ends one step of a load.
pub(crate) async fn pause() {
    let mut has_paused = false;
    poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }).await
}

/// Runs a load to its next pause, and gives its result if that was its end.
pub fn step<T>(load: Pin<&mut (impl Future<Output = T> + ?Sized)>) -> Option<T> {
    match load.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Some(result),
        Poll::Pending => None,
    }
}

/// Runs a load from start to end.
pub fn finish<T>(load: impl Future<Output = T>) -> T {
    let mut load = pin!(load);
    loop {
        if let Some(result) = step(load.as_mut()) {
            return result;
        }
    }
}
