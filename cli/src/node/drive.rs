//! The one loop round every core: wait, hand over a burst of what has arrived, wake it, send what it says.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::{Context, Poll};
use std::time::Duration;

use anyhow::Result;
use dee_protocol::role::{Core, Outbox, Role};
use dee_protocol::time::Time;
use tokio::sync::mpsc;

use crate::clock::Clock;
use crate::link::{LinkEvent, Links};
use crate::os::Alarm;

/// A core, with whatever it needs from the machine besides links and a clock.
pub(super) trait Shell {
    fn core(&mut self) -> &mut dyn Core;

    /// Ready when something of the shell's own calls for a wake.
    fn poll_outside(&mut self, _cx: &mut Context<'_>) -> Poll<()> {
        Poll::Pending
    }

    fn next_wake(&mut self) -> Option<Time> {
        self.core().next_wake()
    }

    /// Sees an event just before the core does.
    fn observe(&mut self, _event: &LinkEvent) {}

    fn wake(&mut self, now: Time, out: &mut Outbox) -> Result<()> {
        self.core().wake(now, out);
        Ok(())
    }

    /// Whether the node has no further use.
    fn is_spent(&self) -> bool {
        false
    }

    /// The last call.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// What a core is driven by.
pub(super) struct Surroundings<'a> {
    pub(super) links: Links,
    pub(super) clock: &'a Clock,
    /// Ends the loop.
    pub(super) end: mpsc::UnboundedReceiver<()>,
    /// How long to hold what comes from dynamic nodes, as a longer network would.
    pub(super) dynamic_delay: Duration,
}

pub(super) async fn drive(shell: &mut impl Shell, surroundings: Surroundings<'_>) -> Result<()> {
    let Surroundings { mut links, clock, mut end, dynamic_delay } = surroundings;
    let mut timer = Timer { alarm: Alarm::new()?, set_for: None };
    let mut delayed = Delayed { delay: dynamic_delay, ..Delayed::default() };
    let (mut events, mut out) = (VecDeque::new(), Outbox::default());
    while !shell.is_spent() {
        let due = shell.next_wake().into_iter().chain(delayed.next_due()).min();
        let mut ending = false;
        poll_fn(|cx| {
            links.poll(cx, &mut events);
            ending = end.poll_recv(cx).is_ready();
            // A core that is always due still waits on the alarm, or its sockets would never be polled.
            let rung = timer.poll(cx, due, clock)?.is_ready();
            let outside = shell.poll_outside(cx).is_ready();
            if rung || outside || ending || !events.is_empty() {
                Poll::Ready(anyhow::Ok(()))
            } else {
                Poll::Pending
            }
        })
        .await?;
        if ending {
            break;
        }
        let now = clock.now();
        delayed.exchange(now, &links, &mut events);
        for event in events.drain(..) {
            shell.observe(&event);
            match event {
                LinkEvent::Up(peer) => shell.core().link_up(now, &peer, &mut out),
                LinkEvent::Down(peer) => shell.core().link_down(now, peer, &mut out),
                LinkEvent::Message(from, message) => shell.core().receive(now, from, message, &mut out),
            }
        }
        shell.wake(clock.now(), &mut out)?;
        out.drain().for_each(|(to, message)| links.send(to, &message));
    }
    shell.finish()
}

/// An alarm that is set again only when the time changes, since that is a system call.
struct Timer {
    alarm: Alarm,
    set_for: Option<Time>,
}

impl Timer {
    fn poll(&mut self, cx: &mut Context<'_>, due: Option<Time>, clock: &Clock) -> Poll<Result<()>> {
        if self.alarm.poll_rung(cx).is_ready() {
            self.set_for = None;
            return Poll::Ready(Ok(()));
        }
        if let Some(time) = due.filter(|_| due != self.set_for) {
            self.alarm.set(time.since(clock.now()))?;
            self.set_for = due;
        }
        Poll::Pending
    }
}

/// Events from dynamic nodes that are being held back.
#[derive(Default)]
struct Delayed {
    delay: Duration,
    held: VecDeque<(Time, LinkEvent)>,
}

impl Delayed {
    fn next_due(&self) -> Option<Time> {
        self.held.front().map(|(due, _)| *due)
    }

    /// Takes the events that must wait out of `events`, and puts in those that have waited.
    fn exchange(&mut self, now: Time, links: &Links, events: &mut VecDeque<LinkEvent>) {
        if self.delay.is_zero() {
            return;
        }
        for event in std::mem::take(events) {
            let peer = event.peer();
            // A link that has closed has no role, but its last events must stay in order.
            if links.role_of(peer) == Some(Role::Dynamic)
                || self.held.iter().any(|(_, held)| held.peer() == peer)
            {
                self.held.push_back((now + self.delay, event));
            } else {
                events.push_back(event);
            }
        }
        while let Some((_, event)) = self.held.pop_front_if(|(due, _)| *due <= now) {
            events.push_back(event);
        }
    }
}
