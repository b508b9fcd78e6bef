//! A verb's way through the gateway, in order.
//!
//! 1. [`VerbRelay::submit`] limits it, stamps it with the actor's reach (the rules have no positions) and with the
//!    time since its [press](VerbRelay::press), and sends it.
//! 2. [`VerbRelay::remeasure`] measures it again while it waits, so that it is judged by where its actor is when it
//!    runs, and [`VerbRelay::resend`] sends it again if the rules restart.
//! 3. [`VerbRelay::answered`] forgets it, as its reply goes to the client.
//! 4. If it is a timed verb, the rules set a tether, and [`VerbRelay::check_tether`] tells them if that breaks.

use std::collections::VecDeque;
use std::time::Duration;

use dee_client_protocol::limits::{MAX_VERBS_IN_FLIGHT, TOO_OFTEN};
use dee_client_protocol::message::{Act, Reply};
use dee_cluster_protocol::message::{ReachInfo, ToConceptual};
use dee_cluster_protocol::role::Outbox;
use dee_model::catalog::Catalog;
use dee_model::ids::{ConnectionId, EntityId, NodeId};
use dee_model::rate::{Rate, RateLimiter};
use dee_model::time::Time;

use super::presses::Presses;
use super::reach::{Observer, Tether};
use crate::mirror::Mirror;

/// For verbs and menus together.
const VERB_RATE: Rate = Rate::per_second(30, 60);
/// Nearly every verb is answered sooner than this, and so is measured only once.
const REMEASURE_AFTER: Duration = Duration::from_millis(40);
/// A key that has been down for longer has probably been let go without its verb.
const LONGEST_PRESS: Duration = Duration::from_secs(30);

#[derive(Debug)]
struct PendingVerb {
    act: Act,
    /// As the rules last heard it.
    reach_info: ReachInfo,
    submitted_at: Time,
}

impl PendingVerb {
    /// Its measurements now. The poses and the time held stay as they were when it arrived.
    fn remeasured(&self, observer: Observer<'_>) -> ReachInfo {
        let (before, now) = (&self.reach_info, observer.for_verb(&self.act));
        ReachInfo {
            actor: before.actor.or(now.actor),
            target: before.target.or(now.target),
            held: before.held,
            ..now
        }
    }
}

/// One client's verbs that have no reply yet.
#[derive(Debug)]
pub(super) struct VerbRelay {
    connection: ConnectionId,
    limiter: RateLimiter,
    pending: VecDeque<PendingVerb>,
    presses: Presses,
    tether: Option<Tether>,
}

impl VerbRelay {
    pub(super) fn new(connection: ConnectionId) -> Self {
        let (limiter, pending, presses) = Default::default();
        Self { connection, limiter, pending, presses, tether: None }
    }

    pub(super) fn press(&mut self, now: Time, target: EntityId, verb: String, catalog: &Catalog) {
        self.presses.press(now, target, verb, catalog);
    }

    /// Sends a verb to the rules, or keeps it until there are some. The error is the gateway's own refusal.
    pub(super) fn submit(
        &mut self,
        act: Act,
        observer: Observer<'_>,
        rules: Option<NodeId>,
        out: &mut Outbox,
    ) -> Result<(), Reply> {
        let held = self.presses.release(observer.now, act.target, &act.verb);
        if self.pending.len() >= MAX_VERBS_IN_FLIGHT || !self.limiter.try_take(VERB_RATE, observer.now) {
            return Err(Reply { number: act.number, refusal: Some(TOO_OFTEN.to_owned()) });
        }
        let reach_info = ReachInfo { held, ..observer.for_verb(&act) };
        if let Some(rules) = rules {
            out.send(rules, ToConceptual::Act(self.connection, act.clone(), reach_info.clone()));
        }
        self.pending.push_back(PendingVerb { act, reach_info, submitted_at: observer.now });
        Ok(())
    }

    /// Tells the rules of each waiting verb whose measurements have changed.
    pub(super) fn remeasure(&mut self, observer: Observer<'_>, rules: NodeId, out: &mut Outbox) {
        for verb in
            self.pending.iter_mut().filter(|verb| observer.now.since(verb.submitted_at) >= REMEASURE_AFTER)
        {
            let reach_info = verb.remeasured(observer);
            if reach_info != verb.reach_info {
                verb.reach_info = reach_info.clone();
                out.send(rules, ToConceptual::ReachUpdated(self.connection, verb.act.number, reach_info));
            }
        }
    }

    /// Sends every waiting verb to rules that have just admitted the client. They set any tether again themselves.
    pub(super) fn resend(&mut self, observer: Observer<'_>, rules: NodeId, out: &mut Outbox) {
        self.tether = None;
        for verb in &mut self.pending {
            verb.reach_info = verb.remeasured(observer);
            out.send(rules, ToConceptual::Act(self.connection, verb.act.clone(), verb.reach_info.clone()));
        }
    }

    /// Returns when the verb arrived.
    pub(super) fn answered(&mut self, number: u64) -> Option<Time> {
        let submitted_at = self.pending.iter().find(|verb| verb.act.number == number)?.submitted_at;
        self.pending.retain(|verb| verb.act.number != number);
        Some(submitted_at)
    }

    /// When the oldest unanswered verb arrived.
    pub(super) fn waiting_since(&self) -> Option<Time> {
        self.pending.front().map(|verb| verb.submitted_at)
    }

    /// Whether a key is being timed, which another gateway could not take over.
    pub(super) fn is_timing_press(&self, now: Time) -> bool {
        self.presses.is_timing(now - LONGEST_PRESS)
    }

    /// Sets or clears the target of a timed verb, with how many metres from it the actor may go.
    pub(super) fn set_tether(&mut self, now: Time, tether: Option<(EntityId, f64)>) {
        self.tether = tether.map(|(target, length_m)| Tether::new(now, target, length_m));
    }

    pub(super) fn check_tether(
        &mut self,
        now: Time,
        actor: EntityId,
        mirror: &Mirror,
        rules: Option<NodeId>,
        out: &mut Outbox,
    ) {
        if let Some(tether) = self.tether.take_if(|tether| tether.is_broken(now, actor, mirror))
            && let Some(rules) = rules
        {
            out.send(rules, ToConceptual::OutOfRange(self.connection, tether.target()));
        }
    }

    /// Asks the rules which of a target's verbs are on offer, and says whether they could be asked.
    pub(super) fn request_menu(
        &mut self,
        target: EntityId,
        observer: Observer<'_>,
        rules: Option<NodeId>,
        out: &mut Outbox,
    ) -> bool {
        let Some(rules) = rules.filter(|_| self.limiter.try_take(VERB_RATE, observer.now)) else {
            return false;
        };
        out.send(rules, ToConceptual::Menu(self.connection, target, observer.for_menu(target)));
        true
    }
}
