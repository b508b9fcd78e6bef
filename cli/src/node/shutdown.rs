//! What tells a node to end: a signal or, for a supervisor's child, the closing of its standard input.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::mpsc;

use crate::{os, output};
use dee_transport::link::HEARTBEAT_INTERVAL;

/// How long a child that has had a signal waits to hear whether its supervisor has had it too.
const SIGNAL_GRACE: Duration = Duration::from_millis(500);

/// What a node does, on another thread, before a signal ends it.
pub(super) type Farewell = Box<dyn Fn() + Send + Sync>;

pub(super) struct Lifeline(Arc<OnceLock<(mpsc::UnboundedSender<()>, Farewell)>>);

impl Lifeline {
    /// For a node that is started by hand.
    pub(super) fn to_signals() -> io::Result<Self> {
        let (lifeline, held) = Self::pair();
        os::on_stop_signal(move || {
            held.0.get().into_iter().for_each(|(_, farewell)| farewell());
            held.cut();
        })?;
        Ok(lifeline)
    }

    /// For a supervisor's child, which also shows that it is not frozen by printing blank lines.
    ///
    /// Ctrl-C signals the whole process group, but the world can be saved only while every node is up. So the
    /// supervisor writes a byte to say that it is stopping them in order, and then a child ignores signals.
    pub(super) fn to_supervisor() -> io::Result<Self> {
        os::die_with_parent()?;
        let (lifeline, held) = Self::pair();
        let stopping = Arc::new(AtomicBool::new(false));
        let (told, signalled) = (stopping.clone(), Self(held.0.clone()));
        os::on_stop_signal(move || {
            std::thread::sleep(SIGNAL_GRACE);
            if !told.load(Ordering::Relaxed) {
                signalled.cut();
            }
        })?;
        std::thread::spawn(move || {
            io::stdin()
                .lock()
                .bytes()
                .map_while(Result::ok)
                .for_each(|_| stopping.store(true, Ordering::Relaxed));
            held.cut();
        });
        std::thread::spawn(|| {
            while output::say("") {
                std::thread::sleep(HEARTBEAT_INTERVAL);
            }
        });
        Ok(lifeline)
    }

    fn pair() -> (Self, Self) {
        let shared = Arc::new(OnceLock::new());
        (Self(shared.clone()), Self(shared))
    }

    /// From now on the node is told to end through this channel.
    pub(super) fn serving(self, farewell: Farewell) -> mpsc::UnboundedReceiver<()> {
        let (ender, end) = mpsc::unbounded_channel();
        self.0.get_or_init(|| (ender, farewell));
        end
    }

    /// A node that is still starting or standing by has nothing to put away.
    fn cut(&self) {
        match self.0.get() {
            Some((ender, _)) => _ = ender.send(()),
            None => std::process::exit(0),
        }
    }
}
