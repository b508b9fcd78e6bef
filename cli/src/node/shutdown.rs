//! What tells a node to end: a signal or, for a supervisor's child, the closing of its standard input.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use dee_transport::link::HEARTBEAT_INTERVAL;
use tokio::sync::mpsc;

use crate::output;

/// How long a child that has had a signal waits to hear whether its supervisor has had it too.
const SIGNAL_GRACE: Duration = Duration::from_millis(500);

/// What a node does, on another thread, before a signal ends it.
pub(super) type ShutdownHook = Box<dyn Fn() + Send + Sync>;

pub(super) struct ShutdownListener(Arc<OnceLock<(mpsc::UnboundedSender<()>, ShutdownHook)>>);

impl ShutdownListener {
    /// For a node that is started by hand.
    pub(super) fn on_signals() -> io::Result<Self> {
        let (listener, shared) = Self::pair();
        dee_os::on_stop_signal(move || {
            shared.0.get().into_iter().for_each(|(_, hook)| hook());
            shared.trigger();
        })?;
        Ok(listener)
    }

    /// For a supervisor's child, which also shows that it is not frozen by printing blank lines.
    ///
    /// Ctrl-C signals the whole process group, but the world can be saved only while every node is up. So the
    /// supervisor writes a byte to say that it is stopping them in order, and then a child ignores signals.
    pub(super) fn supervised() -> io::Result<Self> {
        dee_os::die_with_parent()?;
        let (listener, shared) = Self::pair();
        let stopping = Arc::new(AtomicBool::new(false));
        let (told, signalled) = (stopping.clone(), Self(shared.0.clone()));
        dee_os::on_stop_signal(move || {
            std::thread::sleep(SIGNAL_GRACE);
            if !told.load(Ordering::Relaxed) {
                signalled.trigger();
            }
        })?;
        std::thread::spawn(move || {
            io::stdin()
                .lock()
                .bytes()
                .map_while(Result::ok)
                .for_each(|_| stopping.store(true, Ordering::Relaxed));
            shared.trigger();
        });
        std::thread::spawn(|| {
            while output::say("") {
                std::thread::sleep(HEARTBEAT_INTERVAL);
            }
        });
        Ok(listener)
    }

    fn pair() -> (Self, Self) {
        let shared = Arc::new(OnceLock::new());
        (Self(shared.clone()), Self(shared))
    }

    /// From now on the node is told to end through this channel.
    pub(super) fn subscribe(self, hook: ShutdownHook) -> mpsc::UnboundedReceiver<()> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.0.get_or_init(|| (sender, hook));
        receiver
    }

    /// A node that is still starting or standing by has nothing to save, and exits at once.
    fn trigger(&self) {
        match self.0.get() {
            Some((sender, _)) => _ = sender.send(()),
            None => std::process::exit(0),
        }
    }
}
