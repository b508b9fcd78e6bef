//! The loop that runs every core: wait, hand it a burst of events, wake it, and send its output.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use anyhow::Result;
use dee_admin_protocol::AdminReply;
use dee_admin_protocol::cluster::NodeReport;
use dee_cluster_protocol::link::NodeProtocol;
use dee_cluster_protocol::message::{Message, ToManager};
use dee_cluster_protocol::role::Outbox;
use dee_model::node::Role;
use dee_model::time::Time;
use dee_model::wire;
use dee_os::PreciseTimer;
use dee_transport::link::{ClusterClock, LinkEvent, Links};
use tokio::sync::mpsc;

use super::http::ReportRequest;
use super::load_meter::LoadMeter;
use super::sent_tiles::SentTiles;
use super::shell::Shell;
use super::shell_metrics::ShellMetrics;
use super::watchdog::Watchdog;

pub(super) struct EventLoop {
    links: Links<NodeProtocol>,
    clock: Arc<ClusterClock>,
    shutdown: mpsc::UnboundedReceiver<()>,
    report_requests: mpsc::Receiver<ReportRequest>,
    timer: WakeTimer,
    /// Events go from the links to `arrived`, through `delayed`, to `events`, and then to the core.
    arrived: VecDeque<LinkEvent<Message>>,
    delayed: DelayedEvents,
    events: VecDeque<LinkEvent<Message>>,
    sent_tiles: SentTiles,
    out: Outbox,
    watchdog: Watchdog,
    metrics: ShellMetrics,
    load: LoadMeter,
}

impl EventLoop {
    /// It must be made within a tokio runtime. Events from dynamic nodes are held for `dynamic_delay`, as a slower
    /// network would hold them.
    pub(super) fn new(
        links: Links<NodeProtocol>,
        shutdown: mpsc::UnboundedReceiver<()>,
        report_requests: mpsc::Receiver<ReportRequest>,
        dynamic_delay: Duration,
    ) -> Result<Self> {
        Ok(Self {
            clock: links.identity().clock.clone(),
            links,
            shutdown,
            report_requests,
            timer: WakeTimer { timer: PreciseTimer::new()?, set_for: None },
            arrived: VecDeque::new(),
            delayed: DelayedEvents { delay: dynamic_delay, ..DelayedEvents::default() },
            events: VecDeque::new(),
            sent_tiles: SentTiles::default(),
            out: Outbox::default(),
            watchdog: Watchdog::start(),
            metrics: ShellMetrics::default(),
            load: LoadMeter::start(),
        })
    }

    pub(super) async fn run(mut self, shell: &mut impl Shell) -> Result<()> {
        while !shell.is_finished() {
            let due = shell.next_wake().into_iter().chain(self.delayed.next_due()).min();
            if poll_fn(|cx| self.poll(cx, shell, due)).await?.is_break() {
                break;
            }
            self.turn(shell)?;
        }
        shell.finish()
    }

    /// Ready when the core has something to do, or with `Break` when the node is to end.
    fn poll(
        &mut self,
        cx: &mut Context<'_>,
        shell: &mut impl Shell,
        due: Option<Time>,
    ) -> Poll<Result<ControlFlow<()>>> {
        let began = Instant::now();
        self.links.poll(cx, self.events.len() >= shell.max_events_per_turn(), &mut self.arrived);
        self.load.add_work(began.elapsed());
        let is_ending = self.shutdown.poll_recv(cx).is_ready();
        while let Poll::Ready(Some(request)) = self.report_requests.poll_recv(cx) {
            let meters = encode_metrics(shell, &self.links, &mut self.metrics);
            _ = request.send(NodeReport { meters, load: self.load.average(), ..shell.report() });
        }
        // A core that is always due still waits on the timer, or its sockets would never be polled.
        let is_due = self.timer.poll(cx, due, &self.clock)?.is_ready();
        let shell_has_work = shell.poll_own_work(cx).is_ready();
        if is_ending {
            Poll::Ready(Ok(ControlFlow::Break(())))
        } else if is_due || shell_has_work || !self.arrived.is_empty() || !self.events.is_empty() {
            Poll::Ready(Ok(ControlFlow::Continue(())))
        } else {
            Poll::Pending
        }
    }

    fn turn(&mut self, shell: &mut impl Shell) -> Result<()> {
        let (now, began) = (self.clock.now(), Instant::now());
        self.arrived.iter_mut().for_each(|event| self.sent_tiles.restore(event));
        if let Some(busy_share) = self.load.sample(began) {
            shell.record_load(now, busy_share);
        }
        self.delayed.exchange(now, &self.links, &mut self.arrived, &mut self.events);
        let burst = ..self.events.len().min(shell.max_events_per_turn());
        shell.prefetch(self.events.range(burst));
        for event in self.events.drain(burst) {
            self.watchdog.begin_call();
            deliver(shell, now, event, &mut self.out);
        }
        self.watchdog.begin_call();
        shell.wake(self.clock.now(), &mut self.out)?;
        self.watchdog.idle();
        for (to, mut message) in self.out.drain() {
            if let Message::Manager(ToManager::StatusReport(_, report)) = &mut message {
                report.meters = encode_metrics(shell, &self.links, &mut self.metrics);
                (report.clients, report.load) = (shell.clients(), self.load.average());
            } else if let Message::Operator(_, Ok(AdminReply::Status(status))) = &mut message {
                let own = status.nodes.iter_mut().filter(|node| node.peer.role == Role::Manager);
                own.flat_map(|node| &mut node.report).for_each(|report| report.load = self.load.average());
            }
            self.sent_tiles.abridge(to, &mut message);
            self.links.send(to, &message);
        }
        let duration = began.elapsed();
        self.metrics.record_turn(now.tick(), duration);
        self.load.add_work(duration);
        Ok(())
    }
}

fn deliver(shell: &mut impl Shell, now: Time, event: LinkEvent<Message>, out: &mut Outbox) {
    shell.observe(&event);
    match event {
        LinkEvent::Up(peer) => shell.core().link_up(now, &peer, out),
        LinkEvent::Down(peer) => shell.core().link_down(now, peer, out),
        LinkEvent::Message(from, message) => shell.core().receive(now, from, message, out),
    }
}

fn encode_metrics(
    shell: &impl Shell,
    links: &Links<NodeProtocol>,
    metrics: &mut ShellMetrics,
) -> bytes::Bytes {
    let traffic = links.traffic();
    (metrics.link_sent_bytes, metrics.link_received_bytes) = (traffic.sent_bytes, traffic.received_bytes);
    shell.add_metrics(metrics);
    wire::encode(metrics)
}

/// A timer that is set again only when the time changes, since that is a system call.
struct WakeTimer {
    timer: PreciseTimer,
    set_for: Option<Time>,
}

impl WakeTimer {
    fn poll(&mut self, cx: &mut Context<'_>, due: Option<Time>, clock: &ClusterClock) -> Poll<Result<()>> {
        if self.timer.poll_expired(cx).is_ready() {
            self.set_for = None;
            return Poll::Ready(Ok(()));
        }
        if let Some(time) = due.filter(|_| due != self.set_for) {
            self.timer.set(time.since(clock.now()))?;
            self.set_for = due;
        }
        Poll::Pending
    }
}

/// Events from dynamic nodes that are being held back.
#[derive(Default)]
struct DelayedEvents {
    delay: Duration,
    held: VecDeque<(Time, LinkEvent<Message>)>,
}

impl DelayedEvents {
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
            return if events.is_empty() { std::mem::swap(events, arrived) } else { events.append(arrived) };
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
