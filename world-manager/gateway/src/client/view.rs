//! What one client has been shown.

use std::collections::BTreeSet;
use std::time::Duration;

use bytes::Bytes;
use dee_client_protocol::message::ToClient;
use dee_client_protocol::snapshot::Acks;
use dee_model::ids::{EntityId, WorldId};
use dee_model::input::Steering;
use dee_model::space::{Bounds, Vector};
use dee_model::time::Time;
use rustc_hash::FxHashSet;

use crate::client::snapshots::Feed;
use crate::client::stream::{Line, Outputs};
use crate::mirror::Mirror;
use crate::mirror::body::Body;
use crate::slot::Slot;

/// How far past the view distance something stays in view, so that it does not blink at the edge.
const KEEP_MARGIN_M: f64 = 2.0;
/// An avatar that has gone this far since its view was searched has it searched at once.
const STRIDE_M: f64 = 3.0;
/// A motion is older than the round that it arrives in, by this much at most.
const MOTION_AGE: Duration = Duration::from_secs(1);

/// Where a client looks from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Eye {
    pub(crate) client: Slot,
    pub(crate) avatar: EntityId,
    pub(crate) world: WorldId,
    pub(crate) position: Vector,
    pub(crate) range_m: f64,
}

impl Eye {
    pub(crate) fn keeps(&self, world: WorldId, bounds: &Bounds) -> bool {
        world == self.world
            && bounds.distance_squared(self.position) <= (self.range_m + KEEP_MARGIN_M).powi(2)
    }
}

#[derive(Debug, Default)]
pub(crate) struct View {
    pub(crate) feed: Feed,
    eye: Option<Eye>,
    searched_at: Time,
    /// Whether the last search found all that there was to show.
    complete: bool,
    seen: FxHashSet<Slot>,
    /// Bodies whose fields or outward changed while the line was busy.
    owed: BTreeSet<Slot>,
}

impl View {
    pub(crate) fn eye(&self) -> Option<Eye> {
        self.eye
    }

    pub(crate) fn bodies(&self) -> impl Iterator<Item = Slot> {
        self.seen.iter().copied()
    }

    pub(crate) fn sees(&self, body: &Body) -> bool {
        self.seen.contains(&body.slot)
    }

    pub(crate) fn look_again(&mut self) {
        self.complete = false;
    }

    pub(crate) fn needs_search(&self, eye: &Eye, its_turn: bool, mirror: &Mirror) -> bool {
        let strode = |last: Eye| {
            last.world != eye.world || (last.position - eye.position).norm_squared() > STRIDE_M * STRIDE_M
        };
        !self.complete
            || self.eye.is_none_or(strode)
            || its_turn && mirror.changed_at() + MOTION_AGE >= self.searched_at
    }

    /// Hides what has gone out of range and shows what has come in, nearest first, until the line is busy.
    pub(crate) fn search(
        &mut self,
        now: Time,
        eye: Eye,
        line: &mut Line,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        if self.eye.replace(eye).is_none_or(|last| last.world != eye.world) {
            for slot in Vec::from_iter(self.bodies()) {
                self.hide(&mut mirror.bodies[slot], &eye, line, outputs);
            }
            line.tell(&ToClient::World(eye.world), outputs);
        }
        self.searched_at = now;
        let (gone, mut unseen) = self.compare(&eye, mirror);
        gone.into_iter().for_each(|slot| self.hide(&mut mirror.bodies[slot], &eye, line, outputs));
        let own = mirror.get(eye.avatar).map(|body| body.slot);
        unseen.sort_unstable_by_key(|(distance_squared, slot)| {
            (Some(*slot) != own, distance_squared.to_bits(), *slot)
        });
        self.complete = unseen.into_iter().all(|(_, slot)| {
            let room = !line.is_busy();
            if room {
                mirror.bodies[slot].viewers.push(eye.client);
                self.seen.insert(slot);
                self.show(&mirror.bodies[slot], &eye, line, outputs);
            }
            room
        });
    }

    /// What is in view and should not be; and what is not and should be, with its distance squared.
    fn compare(&self, eye: &Eye, mirror: &mut Mirror) -> (Vec<Slot>, Vec<(f64, Slot)>) {
        mirror.searches += 1;
        let Mirror { outlines, grid, searches: search, .. } = mirror;
        self.seen.iter().for_each(|slot| outlines[slot.index()].sought = *search);
        let (keep_m, mut unseen) = (eye.range_m + KEEP_MARGIN_M, Vec::new());
        grid.visit(eye.world, &Bounds::point(eye.position).grown(keep_m), |slot| {
            let outline = &mut outlines[slot.index()];
            let distance_squared = distance_squared(&outline.bounds, eye.position);
            if distance_squared > keep_m * keep_m || !outline.showable {
            } else if outline.sought == *search {
                outline.sought = 0;
            } else if distance_squared <= eye.range_m * eye.range_m {
                unseen.push((distance_squared, slot));
            }
        });
        (self.bodies().filter(|slot| outlines[slot.index()].sought == *search).collect(), unseen)
    }

    /// Tells the client of a body's new settings, or that it has left the client's world.
    pub(crate) fn show_again(&mut self, body: &mut Body, line: &mut Line, outputs: &mut Outputs) {
        let Some(eye) = self.eye else { return };
        if body.world == eye.world && !line.is_busy() {
            self.show(body, &eye, line, outputs);
        } else {
            self.hide(body, &eye, line, outputs);
            self.look_again();
        }
    }

    fn show(&mut self, body: &Body, eye: &Eye, line: &mut Line, outputs: &mut Outputs) {
        line.tell_encoded(body.showing(eye.avatar), outputs);
        self.owed.remove(&body.slot);
        if body.entity == eye.avatar {
            self.feed.mark_steered();
        }
    }

    fn hide(&mut self, body: &mut Body, eye: &Eye, line: &mut Line, outputs: &mut Outputs) {
        body.remove_viewer(eye.client);
        self.forget(body, line, outputs);
    }

    /// Takes a body out of view, without changing its list of viewers.
    pub(crate) fn forget(&mut self, body: &Body, line: &mut Line, outputs: &mut Outputs) {
        self.seen.remove(&body.slot);
        self.owed.remove(&body.slot);
        self.feed.doubt();
        line.tell(&ToClient::Hide(body.entity), outputs);
    }

    /// Passes on a change to a body's fields or outward, or notes it for later if the line is busy.
    pub(crate) fn update(&mut self, body: &Body, message: &Bytes, line: &mut Line, outputs: &mut Outputs) {
        if line.is_busy() || self.owed.contains(&body.slot) {
            self.owed.insert(body.slot);
        } else if self.eye.is_some_and(|eye| eye.avatar == body.entity) {
            line.tell_encoded(message.clone(), outputs);
        } else {
            line.tell_later(message.clone());
        }
    }

    /// Shows again, as they now are, the bodies whose changes were skipped.
    pub(crate) fn pay(&mut self, line: &mut Line, mirror: &Mirror, outputs: &mut Outputs) {
        while !line.is_busy()
            && let Some(slot) = self.owed.pop_first()
            && let Some(eye) = self.eye
        {
            self.show(&mirror.bodies[slot], &eye, line, outputs);
        }
    }

    /// Takes a client's acknowledgements, and says when the latest snapshot among them was sent.
    pub(crate) fn acknowledged(&mut self, now: Time, acks: Acks, mirror: &Mirror) -> Option<Time> {
        self.feed.acknowledged(now, acks, &self.seen, mirror)
    }

    /// The next snapshot, if there is anything to say.
    pub(crate) fn snapshot(
        &mut self,
        now: Time,
        steering: Option<Steering>,
        mirror: &Mirror,
    ) -> Option<Bytes> {
        self.feed.snapshot(now, self.eye?.position, steering, &self.seen, mirror)
    }
}

/// [`Bounds::distance_squared`], in a form that compiles to no branch. It is most of a search's work.
fn distance_squared(bounds: &Bounds, point: Vector) -> f64 {
    let greater = |a: f64, b: f64| if a > b { a } else { b };
    let gap = |min: f64, max: f64, at: f64| greater(greater(min - at, at - max), 0.0).powi(2);
    gap(bounds.min.x, bounds.max.x, point.x)
        + gap(bounds.min.y, bounds.max.y, point.y)
        + gap(bounds.min.z, bounds.max.z, point.z)
}
