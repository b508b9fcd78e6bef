//! The exchange of messages with each neighbouring site: what is read when, who is waited for, and who is late.
//!
//! A site writes straight after each step, with the states that the next starts from. So a link has a whole
//! tick, and the wait on top of that, before anything is late.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem::take;

use dee_cluster_protocol::border::{Border, BorderEvent, GhostState, TileAddress, TileId};
use dee_model::ids::NodeId;
use dee_model::time::{Tick, Time};

use crate::body::HISTORY_TICKS;
use crate::context::{NodeContext, RETRY_INTERVAL};

/// For this many ticks without a message, ghosts are simulated as usual. Then the neighbour counts as
/// stalled, and the bodies along its border freeze. So does one whose messages are more than `HISTORY_TICKS`
/// late. Its ghosts, and the bodies within 1 m of them, stay frozen until it is back.
const GRACE_TICKS: u64 = 2;

#[derive(Default)]
pub(crate) struct Neighbour {
    inbox: VecDeque<Border>,
    /// The tick of its last message that has been acted on.
    heard: Tick,
    /// Whether it has promised to write after every tick.
    has_awake_bodies: bool,
    /// Steps taken since that message.
    silent_ticks: u64,
    /// Whether it has broken that promise for too long, or its link is lost.
    stalled: bool,
    /// The last ticks in which a moving rigid body's state was received, and sent.
    motion_heard: Tick,
    motion_sent: Tick,
    /// The tick of the last message to it, if that promised another.
    promised: Option<Tick>,
    /// How many of the tile's bodies it has ghosts of.
    ghosts: usize,
    notes: Vec<BorderEvent>,
    states: Vec<GhostState>,
}

impl Neighbour {
    pub(crate) fn send(&mut self, note: BorderEvent) {
        self.notes.push(note);
    }

    pub(crate) fn send_state(&mut self, state: GhostState) {
        self.states.push(state);
    }

    pub(crate) fn note_motion_sent(&mut self, tick: Tick) {
        self.motion_sent = tick;
    }

    pub(crate) fn note_motion_heard(&mut self, tick: Tick) {
        self.motion_heard = tick;
    }

    /// It has a ghost of one more of the tile's bodies.
    pub(crate) fn add_ghost(&mut self) {
        self.ghosts += 1;
    }

    /// One of its ghosts is no longer this tile's to update. The note tells it why.
    pub(crate) fn remove_ghost(&mut self, note: Option<BorderEvent>) {
        self.ghosts -= 1;
        self.notes.extend(note);
    }

    /// It is being given a moving body, so from now on its silence matters.
    pub(crate) fn expect_messages(&mut self, tick: Tick) {
        if !std::mem::replace(&mut self.has_awake_bodies, true) {
            (self.heard, self.silent_ticks) = (tick, 0);
        }
    }
}

/// A neighbour's question that cannot be answered yet. The asker repeats it, so it need not be kept for long.
struct DeferredQuestion {
    from: TileAddress,
    question: BorderEvent,
    expires: Time,
}

#[derive(Default)]
pub(crate) struct Neighbours {
    sites: BTreeMap<TileAddress, Neighbour>,
    deferred: Vec<DeferredQuestion>,
}

impl Neighbours {
    pub(crate) fn is_empty(&self) -> bool {
        self.sites.is_empty()
    }

    /// A neighbour, which is added if it is new.
    pub(crate) fn entry(&mut self, site: TileAddress) -> &mut Neighbour {
        self.sites.entry(site).or_default()
    }

    pub(crate) fn send(&mut self, site: TileAddress, note: BorderEvent) {
        self.entry(site).send(note);
    }

    pub(crate) fn is_stalled(&self, site: TileAddress) -> bool {
        self.sites.get(&site).is_some_and(|neighbour| neighbour.stalled)
    }

    pub(crate) fn any_stalled(&self) -> bool {
        self.sites.values().any(|neighbour| neighbour.stalled)
    }

    pub(crate) fn receive(&mut self, from: NodeId, message: Border) {
        self.entry(TileAddress { node: from, tile: message.from }).inbox.push_back(message);
    }

    /// Whether a message is unread, or one has been promised.
    pub(crate) fn is_busy(&self) -> bool {
        self.sites.values().any(|neighbour| neighbour.promised.is_some() || !neighbour.inbox.is_empty())
    }

    /// Whether a neighbour has been promised the result of the next step.
    pub(crate) fn are_in_lock_step(&self) -> bool {
        self.sites.values().any(|neighbour| neighbour.promised.is_some())
    }

    pub(crate) fn has_deferred(&self) -> bool {
        !self.deferred.is_empty()
    }

    /// The tick that each neighbour's first unread message is for.
    pub(crate) fn unread_ticks(&self) -> impl Iterator<Item = Tick> {
        self.sites.values().filter_map(|neighbour| Some(neighbour.inbox.front()?.tick))
    }

    /// Whether a neighbour's states for `cx.tick` are still to come.
    pub(crate) fn is_waiting(&self, cx: &NodeContext) -> bool {
        self.sites.values().any(|neighbour| {
            let ahead = neighbour.inbox.front().is_some_and(|message| message.tick > cx.tick);
            neighbour.has_awake_bodies && !neighbour.stalled && neighbour.heard < cx.tick && !ahead
        })
    }

    pub(crate) fn with_unread(&self) -> Vec<TileAddress> {
        self.sites
            .iter()
            .filter(|(_, neighbour)| !neighbour.inbox.is_empty())
            .map(|(site, _)| *site)
            .collect()
    }

    /// A site's next message, if the node has reached its term and content version and its tick is `due`.
    /// The flag says whether the message ends a stall.
    pub(crate) fn pop_message(
        &mut self,
        cx: &NodeContext,
        site: TileAddress,
        due: impl Fn(Tick) -> bool,
    ) -> Option<(Border, bool)> {
        let neighbour = self.entry(site);
        let message = neighbour.inbox.pop_front_if(|message| {
            message.term <= cx.term && message.version <= cx.catalog.version && due(message.tick)
        })?;
        (neighbour.heard, neighbour.has_awake_bodies, neighbour.silent_ticks) =
            (message.tick, message.has_awake_bodies, 0);
        let recovered =
            neighbour.stalled && (!message.has_awake_bodies || cx.tick.since(message.tick) <= HISTORY_TICKS);
        neighbour.stalled &= !recovered;
        Some((message, recovered))
    }

    pub(crate) fn defer(&mut self, from: TileAddress, question: BorderEvent, now: Time) {
        self.deferred.push(DeferredQuestion { from, question, expires: now + RETRY_INTERVAL * 2 });
    }

    /// Sends an answer to each deferred question for which `answer` has one.
    pub(crate) fn answer_deferred(
        &mut self,
        now: Time,
        mut answer: impl FnMut(TileAddress, &BorderEvent) -> Option<BorderEvent>,
    ) {
        for deferred in take(&mut self.deferred) {
            match answer(deferred.from, &deferred.question) {
                Some(answer) => self.send(deferred.from, answer),
                None if now < deferred.expires => self.deferred.push(deferred),
                None => {}
            }
        }
    }

    pub(crate) fn expire_deferred(&mut self, now: Time) {
        self.deferred.retain(|deferred| now < deferred.expires);
    }

    /// Counts a step, and returns the neighbours that have now been silent too long or fallen too far behind.
    pub(crate) fn detect_stalls(&mut self, cx: &NodeContext) -> Vec<TileAddress> {
        let mut stalled = Vec::new();
        for (site, neighbour) in &mut self.sites {
            let behind = cx.tick.since(neighbour.heard);
            let late =
                behind > HISTORY_TICKS || (behind > GRACE_TICKS && neighbour.silent_ticks > GRACE_TICKS);
            neighbour.silent_ticks += 1;
            if late
                && neighbour.has_awake_bodies
                && neighbour.inbox.back().is_none_or(|last| last.tick <= cx.tick)
                && !neighbour.stalled
            {
                neighbour.stalled = true;
                stalled.push(*site);
            }
        }
        stalled
    }

    pub(crate) fn sites_of(&self, node: NodeId) -> Vec<TileAddress> {
        self.sites.keys().copied().filter(|site| site.node == node).collect()
    }

    /// Forgets everything about a site whose link is lost, except that it is stalled.
    pub(crate) fn disconnect(&mut self, site: TileAddress) {
        *self.entry(site) = Neighbour { stalled: true, ..Neighbour::default() };
    }

    /// Sends each neighbour what has been queued for it, or the message that it was promised.
    pub(crate) fn flush(&mut self, cx: &mut NodeContext, from: TileId) {
        for (site, neighbour) in &mut self.sites {
            // A body that may be about to be hit matters as much as one that moves.
            let threatened = neighbour.ghosts > 0 && cx.tick.since(neighbour.motion_heard) <= GRACE_TICKS + 1;
            let has_awake_bodies = !cx.halted && (neighbour.motion_sent == cx.tick || threatened);
            let owed = neighbour.promised.map_or(has_awake_bodies, |tick| tick < cx.tick);
            if !owed && neighbour.notes.is_empty() && neighbour.states.is_empty() {
                continue;
            }
            neighbour.promised = has_awake_bodies.then_some(cx.tick);
            let message = Border {
                from,
                to: site.tile,
                term: cx.term,
                version: cx.catalog.version,
                tick: cx.tick,
                has_awake_bodies,
                notes: take(&mut neighbour.notes),
                states: take(&mut neighbour.states),
            };
            cx.borders.push((site.node, message));
        }
    }

    /// Forgets the neighbours with which nothing is shared or outstanding.
    pub(crate) fn prune(&mut self, ghost_owners: &BTreeSet<TileAddress>) {
        self.sites.retain(|site, neighbour| {
            let talking = neighbour.promised.is_some() || (neighbour.has_awake_bodies && !neighbour.stalled);
            let unsent = !neighbour.notes.is_empty() || !neighbour.inbox.is_empty();
            ghost_owners.contains(site) || neighbour.ghosts > 0 || talking || unsent
        });
    }
}
