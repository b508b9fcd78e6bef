//! What tells a node to end: a signal or, for a supervisor's child, the closing of its standard input.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;

use crate::os;

/// How long a child that has had a signal waits to hear whether its supervisor has had it too.
const SIGNAL_GRACE: Duration = Duration::from_millis(500);

/// Ends a supervisor's child when the supervisor says so, or is gone.
///
/// Ctrl-C signals the whole process group, but the world can be saved only while every node is up. So the
/// supervisor writes a byte to say that it is stopping them in order, and then a child ignores signals.
pub(super) fn hold(end: UnboundedSender<()>) -> io::Result<()> {
    os::die_with_parent()?;
    let stopping = Arc::new(AtomicBool::new(false));
    let (told, end_on_signal) = (stopping.clone(), end.clone());
    os::on_stop_signal(move || {
        std::thread::sleep(SIGNAL_GRACE);
        if !told.load(Ordering::Relaxed) {
            _ = end_on_signal.send(());
        }
    })?;
    std::thread::spawn(move || {
        for _ in io::stdin().lock().bytes().map_while(Result::ok) {
            stopping.store(true, Ordering::Relaxed);
        }
        _ = end.send(());
    });
    Ok(())
}
