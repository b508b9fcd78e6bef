//! The conversation with each neighbouring site: what is heard when, who is waited for, and who is late.
//!
//! A site writes straight after each step, with the states that the next starts from. So a link has a whole
//! tick, and the wait on top of that, before anything is late.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem::take;
use std::time::Duration;

use dee_cluster_protocol::border::{Border, GhostState, Note, Site};
use dee_model::ids::NodeId;
use dee_model::time::{TICK_HZ, Tick, Time};

use super::Tile;
use super::ghosts::HISTORY_TICKS;
use crate::context::{ASK_AGAIN, Context};

/// For this many ticks without news, ghosts are simulated as if it had come. Then the band freezes.
const GRACE_TICKS: u64 = 2;
/// The longest that the ghosts of a node whose link is lost stand frozen, for their bodies to be loaded again.
const ORPHAN_LIFE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Neighbour {
    inbox: VecDeque<Border>,
    /// The tick of its last message that has been acted on.
    heard: Tick,
    /// Whether it has promised to write after every tick.
    lively: bool,
    /// Steps taken since that message.
    silent_ticks: u64,
    /// Whether it has broken that promise for too long, or its link is lost.
    pub(super) stalled: bool,
    /// The last ticks for which a moving rigid body's state came, and went.
    pub(super) motion_heard: Tick,
    pub(super) motion_sent: Tick,
    /// The tick of the last message to it, if that promised another.
    promised: Option<Tick>,
    /// How many of the tile's bodies it has ghosts of.
    pub(super) shown: usize,
    pub(super) notes: Vec<Note>,
    pub(super) states: Vec<GhostState>,
}

impl Neighbour {
    /// Tells it that one of its ghosts is no longer this tile's to write.
    pub(super) fn hide(&mut self, note: Note) {
        self.shown -= 1;
        self.notes.push(note);
    }

    /// It is being given a moving body, so from now on its silence matters.
    pub(super) fn expect_news(&mut self, tick: Tick) {
        if !std::mem::replace(&mut self.lively, true) {
            (self.heard, self.silent_ticks) = (tick, 0);
        }
    }
}

/// A question that is answered as soon as it can be. The asker repeats it, so it need not be kept for long.
pub(super) struct Deferred {
    from: Site,
    question: Note,
    expires: Time,
}

impl Tile {
    pub(super) fn neighbour(&mut self, site: Site) -> &mut Neighbour {
        self.neighbours.entry(site).or_default()
    }

    pub(super) fn is_stalled(&self, site: Site) -> bool {
        self.neighbours.get(&site).is_some_and(|neighbour| neighbour.stalled)
    }

    pub(crate) fn receive(&mut self, from: NodeId, message: Border) {
        self.neighbour(Site { node: from, tile: message.from }).inbox.push_back(message);
    }

    pub(super) fn owes_neighbours(&self) -> bool {
        self.neighbours.values().any(|neighbour| neighbour.promised.is_some() || !neighbour.inbox.is_empty())
    }

    /// The earliest tick that an unread message is for.
    pub(crate) fn earliest_news(&self) -> Option<Tick> {
        self.neighbours.values().filter_map(|neighbour| Some(neighbour.inbox.front()?.tick)).min()
    }

    /// Whether a neighbour's states for `cx.tick` are still to come.
    pub(crate) fn is_waiting(&self, cx: &Context) -> bool {
        self.neighbours.values().any(|neighbour| {
            let ahead = neighbour.inbox.front().is_some_and(|message| message.tick > cx.tick);
            neighbour.lively && !neighbour.stalled && neighbour.heard < cx.tick && !ahead
        })
    }

    pub(super) fn hear_neighbours(&mut self, cx: &mut Context) {
        // A clock that is a second ahead is wrong, and is not waited for.
        let (tick, paced, halted) = (cx.tick, cx.paced, cx.halted);
        self.hear_until(cx, |_, of| of <= tick || halted || (paced && of.since(tick) > TICK_HZ));
    }

    /// Acts on the messages whose term and content the node has reached, and whose ticks are `due`.
    pub(crate) fn hear_until(&mut self, cx: &mut Context, due: impl Fn(Site, Tick) -> bool) {
        let waiting = self.neighbours.iter().filter(|(_, neighbour)| !neighbour.inbox.is_empty());
        for site in waiting.map(|(site, _)| *site).collect::<Vec<_>>() {
            while let Some(message) = self.neighbour(site).inbox.pop_front_if(|message| {
                message.term <= cx.term && message.version <= cx.catalog.version && due(site, message.tick)
            }) {
                self.hear(cx, site, message);
            }
        }
    }

    fn hear(&mut self, cx: &mut Context, from: Site, message: Border) {
        let neighbour = self.neighbour(from);
        (neighbour.heard, neighbour.lively, neighbour.silent_ticks) = (message.tick, message.lively, 0);
        let recovered =
            neighbour.stalled && (!message.lively || cx.tick.since(message.tick) <= HISTORY_TICKS);
        neighbour.stalled &= !recovered;
        let (tick, mut handed, mut shots, mut strikes) = (message.tick, Vec::new(), Vec::new(), Vec::new());
        for note in message.notes {
            match note {
                Note::Introduce(introduction) => self.introduce(cx, from, *introduction, &message.states),
                Note::Gone(entity, epoch) => self.forget_ghost(cx, entity, epoch, false),
                Note::Stored(entity, epoch) => self.forget_ghost(cx, entity, epoch, true),
                Note::Passed(entity, epoch, owner) => self.pass_ghost(cx, entity, epoch, owner),
                Note::Handoff(record, watchers) => handed.push((*record, watchers)),
                Note::Push(entity, velocity) => self.push(entity, velocity, false),
                Note::Confirmed(theirs, mine) if cx.site_of(theirs) == Some(from) => {
                    self.zones.confirm(theirs, mine);
                    self.misplaced.reconsider();
                    self.stir_all(|body| body.held || (body.is_owned() && theirs == mine));
                }
                Note::Confirmed(..) | Note::Armed => {}
                Note::Fire(shooter, shot, hops) => shots.push((shooter, shot, hops)),
                Note::Flight(flight) => self.flights.push(*flight),
                Note::Struck(event, hops) => strikes.push((*event, hops)),
                Note::Found(search, found, body) => self.take_findings(&search, found, body),
                question @ (Note::Confirm(..) | Note::Search(_)) => {
                    self.deferred.push(Deferred { from, question, expires: cx.now + ASK_AGAIN * 2 });
                }
            }
        }
        for state in &message.states {
            self.update_ghost(cx, from, tick, state);
        }
        self.adopt(cx, tick, handed);
        shots.into_iter().for_each(|(shooter, shot, hops)| self.pull_trigger(cx, shooter, shot, hops));
        strikes.into_iter().for_each(|(event, hops)| self.report_strike(cx, event, from, hops));
        if recovered {
            self.refit_ghosts_of(cx, from);
        }
    }

    pub(super) fn answer_deferred(&mut self, cx: &mut Context) {
        for deferred in take(&mut self.deferred) {
            let answer = match deferred.question {
                Note::Confirm(mine, theirs) => {
                    self.can_confirm(cx, deferred.from, mine, theirs).then_some(Note::Confirmed(mine, theirs))
                }
                Note::Search(search) => {
                    self.search(cx, &search).map(|(found, body)| Note::Found(search, found, body))
                }
                _ => unreachable!("only questions are deferred"),
            };
            match answer {
                Some(answer) => self.neighbour(deferred.from).notes.push(answer),
                None if cx.now < deferred.expires => self.deferred.push(deferred),
                None => {}
            }
        }
    }

    /// Freezes the band of each neighbour that has been silent for too long, or has fallen too far behind.
    pub(super) fn notice_silence(&mut self, cx: &mut Context) {
        let mut stalled = Vec::new();
        for (site, neighbour) in &mut self.neighbours {
            let behind = cx.tick.since(neighbour.heard);
            let late =
                behind > HISTORY_TICKS || (behind > GRACE_TICKS && neighbour.silent_ticks > GRACE_TICKS);
            neighbour.silent_ticks += 1;
            if late
                && neighbour.lively
                && neighbour.inbox.back().is_none_or(|last| last.tick <= cx.tick)
                && !neighbour.stalled
            {
                neighbour.stalled = true;
                stalled.push(*site);
            }
        }
        for site in stalled {
            self.refit_ghosts_of(cx, site);
        }
    }

    /// Takes what a lost link had delivered, and freezes what its node owned.
    pub(crate) fn part_from(&mut self, cx: &mut Context, node: NodeId) {
        self.hear_until(cx, |site, _| site.node == node);
        let sites: Vec<_> = self.neighbours.keys().copied().filter(|site| site.node == node).collect();
        for body in self.bodies.values_mut() {
            body.shown.retain(|shown| shown.site.node != node);
            if let Some(ghost) = body.ghost.as_mut().filter(|ghost| ghost.owner.node == node) {
                ghost.orphaned = Some((cx.now, cx.term));
            }
        }
        for site in sites {
            *self.neighbour(site) = Neighbour { stalled: true, ..Neighbour::default() };
            self.refit_ghosts_of(cx, site);
        }
    }

    pub(super) fn tell_neighbours(&mut self, cx: &mut Context) {
        for (site, neighbour) in &mut self.neighbours {
            // A body that may be about to be hit matters as much as one that moves.
            let threatened = neighbour.shown > 0 && cx.tick.since(neighbour.motion_heard) <= GRACE_TICKS + 1;
            let lively = !cx.halted && (neighbour.motion_sent == cx.tick || threatened);
            let owed = neighbour.promised.map_or(lively, |tick| tick < cx.tick);
            if !owed && neighbour.notes.is_empty() && neighbour.states.is_empty() {
                continue;
            }
            neighbour.promised = lively.then_some(cx.tick);
            let message = Border {
                from: self.site.tile,
                to: site.tile,
                term: cx.term,
                version: cx.catalog.version,
                tick: cx.tick,
                lively,
                notes: take(&mut neighbour.notes),
                states: take(&mut neighbour.states),
            };
            cx.borders.push((site.node, message));
        }
    }

    /// Forgets what has outlived its use, and says when more will have.
    pub(crate) fn sweep_up(&mut self, cx: &mut Context) -> Option<Time> {
        self.forgotten.retain(|_, (_, at)| cx.now < *at + ORPHAN_LIFE);
        self.deferred.retain(|deferred| cx.now < deferred.expires);
        if self.neighbours.is_empty() {
            return None;
        }
        let orphans_remain = self.forget_orphans(cx);
        let ghosts = self.bodies.values().filter_map(|body| body.ghost.as_ref());
        let owners: BTreeSet<_> = ghosts.map(|ghost| ghost.owner).collect();
        self.neighbours.retain(|site, neighbour| {
            let talking = neighbour.promised.is_some() || (neighbour.lively && !neighbour.stalled);
            let unsent = !neighbour.notes.is_empty() || !neighbour.inbox.is_empty();
            owners.contains(site) || neighbour.shown > 0 || talking || unsent
        });
        orphans_remain.then_some(cx.now)
    }

    /// Forgets the ghosts whose bodies would have been heard of by now, and says whether others are in doubt.
    fn forget_orphans(&mut self, cx: &mut Context) -> bool {
        let orphans = self
            .bodies
            .values()
            .filter_map(|body| Some((body.record.entity, body.ghost.as_ref()?.orphaned?)));
        let mut remain = false;
        for (entity, (since, term)) in orphans.collect::<BTreeMap<_, _>>() {
            let body = &self.bodies[&entity];
            let zone = self.world.zone_at(body.position());
            let site = cx.site_of(zone);
            let settled = self.zones.serves(zone)
                || site.is_none_or(|site| cx.reaches(site) && self.zones.is_confirmed(zone));
            if since + ORPHAN_LIFE <= cx.now || (settled && term < cx.term && since + ASK_AGAIN <= cx.now) {
                self.forget_ghost(cx, entity, body.record.epoch, site.is_none());
            } else {
                remain = true;
            }
        }
        remain
    }
}
