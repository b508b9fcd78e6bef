//! All that one player is sent: its view, its land, its assets and its other messages, which share one stream.

use bytes::Bytes;
use dee_client_protocol::download::Fetch;
use dee_client_protocol::message::ToClient;
use dee_client_protocol::snapshot::Acks;
use dee_model::ids::{ConnectionId, EntityId, WorldId};
use dee_model::space::Vector;
use dee_model::terrain::PatchId;
use dee_model::time::Time;
use dee_model::weapon::{Signal, SignalKind};

use super::detail_level::DetailLevel;
use super::fetches::FetchQueue;
use super::inputs::InputQueue;
use super::land::LandFeed;
use super::stream::ReliableStream;
use super::view::View;
use crate::error::ClientError;
use crate::mirror::{Body, Mirror, Tier};
use crate::output::Outputs;
use crate::round::Round;
use crate::slot::{BodySlot, ClientSlot};

/// What the transport adds to a snapshot.
const DATAGRAM_OVERHEAD_BYTES: usize = 23;

/// A creature has one too, which only follows the land round it.
#[derive(Debug)]
pub(crate) struct Feed {
    stream: ReliableStream,
    view: View,
    land: LandFeed,
    detail_level: DetailLevel,
    fetches: FetchQueue,
    shows_overlay: bool,
}

impl Feed {
    pub(super) fn new(slot: ClientSlot, connection: ConnectionId, is_creature: bool) -> Self {
        Self {
            stream: ReliableStream::new(connection),
            view: View::new(slot),
            land: LandFeed::new(is_creature),
            detail_level: DetailLevel::default(),
            fetches: FetchQueue::default(),
            shows_overlay: false,
        }
    }

    pub(super) fn connection(&self) -> ConnectionId {
        self.stream.connection()
    }

    pub(crate) fn view(&self) -> &View {
        &self.view
    }

    /// Gives up its places among bodies' viewers, and among the watchers of areas.
    pub(super) fn release(self, mirror: &mut Mirror) {
        self.view.release(mirror);
        self.land.release(mirror.land_mut());
    }

    pub(super) fn send(&mut self, message: &ToClient, outputs: &mut Outputs) {
        self.stream.send(message, outputs);
    }

    /// Sends a player a signal with a coming round, or drops it if the stream is busy.
    pub(crate) fn send_signal(&mut self, signal: &Signal, encoded: &Bytes, outputs: &mut Outputs) {
        if !self.stream.is_busy() {
            let is_urgent =
                matches!(signal.kind, SignalKind::Shot { .. }) || self.view.is_close(signal.position);
            self.stream.defer_news(encoded, is_urgent, outputs);
        }
    }

    pub(crate) fn send_encoded(&mut self, encoded: Bytes, outputs: &mut Outputs) {
        self.stream.send_encoded(encoded, outputs);
    }

    pub(crate) fn send_catalog(&mut self, encoded: Bytes, outputs: &mut Outputs) {
        self.stream.send_encoded(encoded, outputs);
        self.view.invalidate();
    }

    pub(crate) fn set_team(&mut self, team: Option<String>, mirror: &Mirror, outputs: &mut Outputs) {
        self.view.set_team(team, &mut self.stream, mirror, outputs);
    }

    pub(crate) fn set_overlay(&mut self, shown: bool) {
        self.shows_overlay = shown;
    }

    pub(crate) fn wants_overlay(&self) -> bool {
        self.shows_overlay && !self.stream.is_busy()
    }

    pub(super) fn queue_fetch(&mut self, fetch: Fetch, length: Option<u32>) -> Result<(), ClientError> {
        self.fetches.push(fetch, length)
    }

    pub(crate) fn has_fetches(&self) -> bool {
        !self.fetches.is_empty()
    }

    pub(crate) fn serve_fetches(
        &mut self,
        read: impl FnMut(Fetch) -> Option<Bytes>,
        outputs: &mut Outputs,
    ) -> usize {
        self.fetches.serve(read, &mut self.stream, outputs)
    }

    pub(crate) fn body_moved(&mut self, body: BodySlot, number: u32, tier: Tier) {
        self.view.mark_moved(body, number, tier);
    }

    pub(crate) fn body_changed(&mut self, body: &Body, encoded: &Bytes, outputs: &mut Outputs) {
        self.view.send_change(body, encoded, &mut self.stream, outputs);
    }

    pub(crate) fn body_redefined(&mut self, body: BodySlot, mirror: &mut Mirror, outputs: &mut Outputs) {
        self.view.show_again(body, &mut self.stream, mirror, outputs);
    }

    pub(crate) fn body_removed(&mut self, body: &Body, outputs: &mut Outputs) {
        self.view.forget(body, &mut self.stream, outputs);
    }

    pub(crate) fn patches_changed(&mut self, world: WorldId, patches: &[PatchId]) {
        self.land.patches_changed(world, patches);
    }

    pub(crate) fn look_changed(&mut self, world: WorldId) {
        self.land.look_changed(world);
    }

    pub(crate) fn set_backlog(&mut self, unsent_bytes: usize) {
        self.stream.set_backlog(unsent_bytes);
    }

    pub(crate) fn has_stopped_reading(&self) -> bool {
        self.stream.is_overflowing()
    }

    pub(crate) fn gateway_stalled(&mut self, now: Time) {
        self.view.gateway_stalled(now);
    }

    pub(super) fn mark_steered(&mut self) {
        self.view.mark_steered();
    }

    /// Takes a client's acknowledgements, and says when the latest snapshot among them was sent.
    pub(super) fn acknowledged(&mut self, now: Time, acks: Acks, mirror: &mut Mirror) -> Option<Time> {
        self.view.acknowledged(now, acks, mirror)
    }

    pub(super) fn follow_land(&mut self, (world, position): (WorldId, Vector), mirror: &mut Mirror) {
        self.land.follow(world, position, mirror);
    }

    /// Sends a round's messages: the deferred ones, the land, and what has entered and left the view. `place` is where
    /// a zone has the avatar.
    pub(super) fn send_messages(
        &mut self,
        round: &Round,
        avatar: EntityId,
        place: Option<(WorldId, Vector)>,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        self.detail_level.count(self.stream.begin_round(outputs));
        if let Some(place @ (world, position)) = place
            && self.view.enter(world, &mut self.stream, mirror, outputs)
        {
            self.land.send(mirror.land(), &mut self.stream, outputs);
            if self.view.sees_avatar() || !self.land.withholds_avatar(round.now, mirror.land()) {
                self.view.update(round, avatar, place, &mut self.stream, mirror, outputs);
            }
            self.view.look(position, self.detail_level.slope(round.shedding), mirror);
        }
        self.view.resend_stale(&mut self.stream, mirror, outputs);
    }

    /// Ends a round with a snapshot, if there is anything to say. A client that has yet to play here has no `inputs`,
    /// and is sent none.
    pub(super) fn send_snapshot(
        &mut self,
        round: &Round,
        inputs: Option<&InputQueue>,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        let Some(inputs) = inputs else { return self.view.skip_snapshot(mirror) };
        if let Some(snapshot) = self.view.snapshot(round, inputs, mirror) {
            self.detail_level
                .count(outputs.send_snapshot(self.stream.connection(), snapshot) + DATAGRAM_OVERHEAD_BYTES);
        }
        self.detail_level.end_round();
        if self.detail_level.is_in_busy_place() {
            self.stream.economise();
        }
    }
}
