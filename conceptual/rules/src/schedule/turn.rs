//! One turn of the rules: which lanes have work, and what one step of each is.

use dee_admin_protocol::{AuthoredRequest, RequestId};
use dee_cluster_protocol::message::{ToConceptual, Vantage};
use dee_model::ids::NodeId;
use dee_model::time::Time;
use dee_script::work_done;

use super::{FairQueue, Lane, STEP_COST, TURN_COST, cost_of};
use crate::Conceptual;
use crate::players::Link;

/// A body goes on with its events until they have cost this much, and then lets the next body go.
const BODY_SHARE: u64 = TURN_COST / 10;
/// A client with this many messages waiting is given no more menus. Its verbs are limited by its gateway.
const MAX_WAITING_MESSAGES: usize = 64;

/// Messages that may run handlers, and so wait for their turn. Losing them is no worse than losing their link.
#[derive(Default)]
pub(crate) struct Inbox {
    clients: FairQueue<Link, ToConceptual>,
    /// By the node that brought them and the one that sent them.
    commands: FairQueue<(NodeId, NodeId), (RequestId, AuthoredRequest)>,
}

impl Inbox {
    pub(crate) fn is_empty(&self) -> bool {
        self.clients.is_empty() && self.commands.is_empty()
    }

    pub(crate) fn is_crowded(&self, link: Link) -> bool {
        self.clients.len_of(link) >= MAX_WAITING_MESSAGES
    }

    pub(crate) fn push_client(&mut self, link: Link, message: ToConceptual) {
        self.clients.push(link, message);
    }

    pub(crate) fn push_command(&mut self, from: NodeId, call: RequestId, command: AuthoredRequest) {
        self.commands.push((from, call.caller), (call, command));
    }

    /// The measurement of a client's verb of this number, if it is here.
    pub(crate) fn vantage(&mut self, link: Link, number: u64) -> Option<&mut Vantage> {
        self.clients.items_of(link).find_map(|message| match message {
            ToConceptual::Act(_, act, vantage) if act.number == number => Some(vantage),
            _ => None,
        })
    }

    pub(crate) fn forget(&mut self, peer: NodeId) {
        self.clients.forget(|(gateway, _)| gateway == peer);
        self.commands.forget(|(from, _)| from == peer);
    }
}

impl Conceptual {
    /// Works until nothing is due, the turn is over, or the store must catch up.
    pub(crate) fn take_turn(&mut self) {
        let (mut spent, mut before) = (0, (work_done(), self.profile.read_stopwatch()));
        while spent < TURN_COST && !self.journal.is_full() {
            let Some(lane) = self.scheduler.next(|lane| self.due(lane).is_some_and(|due| due <= self.now()))
            else {
                return self.scheduler = Default::default();
            };
            self.step(lane);
            self.follow_up();
            let after = (work_done(), self.profile.read_stopwatch());
            let instructions = STEP_COST + (after.0 - before.0);
            let cost = instructions.max(cost_of(after.1.saturating_sub(before.1)));
            self.scheduler.charge(lane, cost);
            self.journal.add_work(instructions);
            (spent, before) = (spent + cost, after);
        }
    }

    /// When there will next be work to take a turn at.
    pub(crate) fn next_turn(&self) -> Option<Time> {
        Lane::ALL.into_iter().filter_map(|lane| self.due(lane)).min().filter(|_| !self.journal.is_full())
    }

    fn due(&self, lane: Lane) -> Option<Time> {
        let at_once = |busy: bool| busy.then(|| self.now());
        match lane {
            Lane::Commands => at_once(!self.inbox.commands.is_empty()),
            Lane::Changes => at_once(!self.changes.is_empty()),
            _ if self.stopped || self.changes.stop_play() => None,
            Lane::Calls => at_once(self.backlog.has_calls()),
            // A sensor must hear that a body has left before it hears that it is back.
            Lane::Answers | Lane::Events if self.backlog.has_calls() => None,
            Lane::Answers => at_once(self.backlog.has_answers()),
            Lane::Events => at_once(self.backlog.has_events()),
            Lane::WaitingVerbs => at_once(self.queues.has_ready()).or(self.queues.next_deadline()),
            Lane::Clients => at_once(!self.inbox.clients.is_empty()),
            Lane::Quits => self.sessions.next_deadline(),
            Lane::Timers => self.state.borrow().timers.next_due(),
            Lane::Agenda => self.state.borrow().next_on_agenda().map(|(due, _)| due),
        }
    }

    fn step(&mut self, lane: Lane) {
        match lane {
            Lane::Calls => self.run_next_call(),
            Lane::Answers | Lane::Events => self.serve_next_body(lane == Lane::Answers),
            Lane::WaitingVerbs => self.resume_next_verb(),
            Lane::Clients => {
                if let Some((link, message)) = self.inbox.clients.pop() {
                    self.serve_client(link, message);
                }
            }
            Lane::Commands => {
                if let Some(((from, _), (call, command))) = self.inbox.commands.pop() {
                    let pending = self.changes.begin(from, call, command);
                    self.try_command(pending);
                }
            }
            Lane::Changes => self.prepare_next_change(),
            Lane::Quits => self.end_next_grace_period(),
            Lane::Timers => self.fire_next_timer(),
            Lane::Agenda => self.keep_next_appointment(),
        }
    }

    fn serve_client(&mut self, link: Link, message: ToConceptual) {
        match message {
            ToConceptual::Connect(_, hello, origin) => self.connect(link, hello, origin),
            ToConceptual::Disconnect { quit, .. } => self.disconnect(link, quit),
            ToConceptual::Act(_, act, vantage) => self.act(link, act, vantage),
            ToConceptual::Menu(_, target, vantage) => self.menu(link, target, &vantage),
            ToConceptual::Strayed(_, target) => self.strayed(link, target),
            other => unreachable!("{other:?} is not queued"),
        }
    }

    fn serve_next_body(&mut self, with_answer: bool) {
        let Some(body) = self.backlog.next_body(with_answer) else { return };
        let (began, mut steps) = (work_done(), 0);
        while let Some(task) = self.backlog.pop(body) {
            self.run_task(body, task);
            self.follow_up();
            steps += 1;
            if self.backlog.has_calls() || work_done() - began + steps * STEP_COST >= BODY_SHARE {
                break;
            }
        }
        self.backlog.requeue(body, with_answer);
    }

    /// Makes the calls that the last transaction has left, so that they share its commit. Past a turn's worth, or
    /// behind others that are waiting, they take turns instead.
    pub(crate) fn follow_up(&mut self) {
        let (began, is_first) = (work_done(), !self.backlog.has_calls());
        self.queue_departures();
        let mut steps = 0;
        while is_first && self.backlog.has_calls() && work_done() - began + steps * STEP_COST < TURN_COST {
            self.run_next_call();
            self.queue_departures();
            steps += 1;
        }
    }
}
