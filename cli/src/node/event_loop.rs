//! The one loop round every core: wait, hand over a burst of what has arrived, wake it, send what it says.

use std::collections::{VecDeque, vec_deque};
use std::future::poll_fn;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use anyhow::Result;
use dee_admin_protocol::cluster::{ClientLink, NodeReport};
use dee_cluster_protocol::link::NodeProtocol;
use dee_cluster_protocol::message::{Message, ToManager};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::node::Role;
use dee_model::time::Time;
use dee_model::wire;
use tokio::sync::mpsc;

use super::http::Probe;
use super::lifeline::Farewell;
use super::meters::Meters;
use super::watchdog::Watchdog;
use crate::operator::Access;
use crate::os::PreciseTimer;
use dee_transport::link::ClusterClock;
use dee_transport::link::{LinkEvent, Links};

/// A core, with whatever it needs from the machine besides links and a clock.
pub(super) trait Shell {
    fn core(&mut self) -> &mut dyn Core;

    fn report(&self) -> NodeReport;

    /// Adds what only this role measures.
    fn meter(&self, _meters: &mut Meters) {}

    /// Each player's connection, for the role that has them.
    fn clients(&self) -> Vec<ClientLink> {
        Vec::new()
    }

    /// The way to the whole cluster, for the role whose metrics cover it.
    fn cluster(&self) -> Option<Access> {
        None
    }

    fn farewell(&self) -> Farewell {
        Box::new(|| {})
    }

    /// Ready when something of the shell's own calls for a wake.
    fn poll_outside(&mut self, _cx: &mut Context<'_>) -> Poll<()> {
        Poll::Pending
    }

    fn next_wake(&mut self) -> Option<Time> {
        self.core().next_wake()
    }

    /// Events handed over before a wake. A longer burst is split, so that a tick is not kept waiting.
    fn max_events_per_turn(&self) -> usize {
        256
    }

    /// Sees a burst of events before the core is given any of them.
    fn foresee(&mut self, _events: vec_deque::Iter<'_, LinkEvent<Message>>) {}

    /// Sees an event just before the core does.
    fn observe(&mut self, _event: &LinkEvent<Message>) {}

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
    pub(super) links: Links<NodeProtocol>,
    pub(super) clock: &'a ClusterClock,
    /// Ends the loop.
    pub(super) end: mpsc::UnboundedReceiver<()>,
    pub(super) probes: mpsc::Receiver<Probe>,
    /// How long to hold what comes from dynamic nodes, as a longer network would.
    pub(super) dynamic_delay: Duration,
}

pub(super) async fn drive(shell: &mut impl Shell, surroundings: Surroundings<'_>) -> Result<()> {
    let Surroundings { mut links, clock, mut end, mut probes, dynamic_delay } = surroundings;
    let mut timer = Timer { alarm: PreciseTimer::new()?, set_for: None };
    let mut delayed = Delayed { delay: dynamic_delay, ..Delayed::default() };
    let (mut arrived, mut events, mut out) = (VecDeque::new(), VecDeque::new(), Outbox::default());
    let (mut watchdog, mut meters) = (Watchdog::start(), Meters::default());
    while !shell.is_spent() {
        let due = shell.next_wake().into_iter().chain(delayed.next_due()).min();
        let mut ending = false;
        poll_fn(|cx| {
            links.poll(cx, events.len() >= shell.max_events_per_turn(), &mut arrived);
            ending = end.poll_recv(cx).is_ready();
            while let Poll::Ready(Some(probe)) = probes.poll_recv(cx) {
                _ = probe
                    .send(NodeReport { meters: read_meters(shell, &links, &mut meters), ..shell.report() });
            }
            // A core that is always due still waits on the alarm, or its sockets would never be polled.
            let rung = timer.poll(cx, due, clock)?.is_ready();
            let outside = shell.poll_outside(cx).is_ready();
            if rung || outside || ending || !arrived.is_empty() || !events.is_empty() {
                Poll::Ready(anyhow::Ok(()))
            } else {
                Poll::Pending
            }
        })
        .await?;
        if ending {
            break;
        }
        let (now, began) = (clock.now(), Instant::now());
        delayed.exchange(now, &links, &mut arrived, &mut events);
        let burst = ..events.len().min(shell.max_events_per_turn());
        shell.foresee(events.range(burst));
        for event in events.drain(burst) {
            watchdog.begin();
            hand_over(shell, now, event, &mut out);
        }
        watchdog.begin();
        shell.wake(clock.now(), &mut out)?;
        watchdog.rest();
        for (to, mut message) in out.drain() {
            if let Message::Manager(ToManager::Surveyed(_, report)) = &mut message {
                report.meters = read_meters(shell, &links, &mut meters);
                report.clients = shell.clients();
            }
            links.send(to, &message);
        }
        meters.worked(now.tick(), began.elapsed());
    }
    shell.finish()
}

fn hand_over(shell: &mut impl Shell, now: Time, event: LinkEvent<Message>, out: &mut Outbox) {
    shell.observe(&event);
    match event {
        LinkEvent::Up(peer) => shell.core().link_up(now, &peer, out),
        LinkEvent::Down(peer) => shell.core().link_down(now, peer, out),
        LinkEvent::Message(from, message) => shell.core().receive(now, from, message, out),
    }
}

fn read_meters(shell: &impl Shell, links: &Links<NodeProtocol>, meters: &mut Meters) -> bytes::Bytes {
    (meters.link_sent_bytes, meters.link_received_bytes) =
        (links.traffic().sent_bytes, links.traffic().received_bytes);
    shell.meter(meters);
    wire::encode(meters)
}

/// An alarm that is set again only when the time changes, since that is a system call.
struct Timer {
    alarm: PreciseTimer,
    set_for: Option<Time>,
}

impl Timer {
    fn poll(&mut self, cx: &mut Context<'_>, due: Option<Time>, clock: &ClusterClock) -> Poll<Result<()>> {
        if self.alarm.poll_expired(cx).is_ready() {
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
    held: VecDeque<(Time, LinkEvent<Message>)>,
}

impl Delayed {
    fn next_due(&self) -> Option<Time> {
        self.held.front().map(|(due, _)| *due)
    }

    /// Moves what has arrived to `events`, at once or when it has waited.
    fn exchange(
        &mut self,
        now: Time,
        links: &Links<NodeProtocol>,
        arrived: &mut VecDeque<LinkEvent<Message>>,
        events: &mut VecDeque<LinkEvent<Message>>,
    ) {
        if self.delay.is_zero() {
            return events.append(arrived);
        }
        for event in arrived.drain(..) {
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
