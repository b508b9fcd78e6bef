//! An endpoint's reading half: each packet to its lane, its connection or the door, and then the timers.

use std::collections::hash_map::Entry;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bytes::BytesMut;
use quinn_proto::{DatagramEvent, Incoming, Transmit};

use super::door::Verdict;
use super::endpoint::{Endpoint, MAX_CONNECTIONS};
use super::lane::{self, Lane, Outcome};
use super::socket::Route;
use super::{Ending, Event};
use dee_client_protocol::CLIENT_PROTOCOL_VERSION;
use dee_model::limits::MAX_DATAGRAM_BYTES;
use dee_model::wire;

/// What one call of `receive` spends on beginning handshakes, so that newcomers cannot stall those who are in.
const HANDSHAKE_TIME: Duration = Duration::from_millis(4);
/// Batches read in one call of `receive`, so that a flood cannot keep the caller from its tick.
const MAX_BATCHES_AT_ONCE: usize = 256;

impl Endpoint {
    /// Reads the socket and runs the timers that are due. What happened comes from [`Self::poll`].
    pub fn receive(&mut self) {
        let now = Instant::now();
        let mut arrived = std::mem::take(&mut self.arrived);
        for _ in 0..MAX_BATCHES_AT_ONCE {
            let more = self.socket.receive(now, &mut arrived);
            for (from, packet) in arrived.drain(..) {
                if lane::is_for_a_lane(&packet) {
                    self.take_sealed(now, from.peer, packet);
                } else {
                    self.take_quic(now, from, packet);
                }
            }
            if !more {
                break;
            }
        }
        self.arrived = arrived;
        self.begin_handshakes(now);
        for slot in 0..self.deadlines.len() {
            if self.deadlines[slot].is_some_and(|due| due <= now) {
                self.run_timers(now, slot);
            }
            if self.dials
                && let Some(lane) = &mut self.lanes[slot]
            {
                let outcome = lane.probe(now, &mut self.socket);
                self.act_on(now, slot, outcome);
            }
        }
    }

    fn take_sealed(&mut self, now: Instant, from: SocketAddr, packet: BytesMut) {
        let Some(&slot) = lane::name_in(&packet).and_then(|name| self.lane_slots.get(name)) else { return };
        let Some(lane) = &mut self.lanes[slot] else { return };
        let outcome = lane.receive(now, from, packet, &mut self.socket);
        self.act_on(now, slot, outcome);
    }

    fn act_on(&mut self, now: Instant, slot: usize, outcome: Outcome) {
        match outcome {
            Outcome::Nothing => {}
            Outcome::Datagram(datagram) if datagram.len() > MAX_DATAGRAM_BYTES => {
                let bytes = datagram.len();
                let reason = format!("a datagram of {bytes} bytes is over the limit of {MAX_DATAGRAM_BYTES}");
                self.fail(now, slot, Ending::Refused(reason));
            }
            Outcome::Datagram(datagram) => {
                self.events.extend(
                    self.lanes[slot].as_ref().map(|lane| Event::Datagram(lane.id, datagram.freeze())),
                );
            }
            Outcome::TryQuic => self.touch(slot).into_iter().for_each(|channel| channel.quic.ping()),
            Outcome::Lost(reason) => self.fail(now, slot, Ending::Lost(reason)),
        }
    }

    fn fail(&mut self, now: Instant, slot: usize, ending: Ending) {
        self.touch(slot);
        if let Some(channel) = &mut self.channels[slot] {
            channel.fail(now, ending, &mut self.events);
        }
        self.let_go_if_ended(slot);
    }

    fn run_timers(&mut self, now: Instant, slot: usize) {
        self.touch(slot);
        let Some(channel) = &mut self.channels[slot] else { return };
        // A packet just read may have put the deadline off.
        if channel.deadline().is_some_and(|due| due <= now) {
            channel.run_timers(now, &mut self.events);
            self.read(now, slot);
        }
    }

    fn take_quic(&mut self, now: Instant, from: Route, packet: BytesMut) {
        self.scratch.clear();
        match self.quic.handle(now, from.peer, from.local, None, packet, &mut self.scratch) {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                let Some(channel) = self.touch(handle.0) else { return };
                channel.quic.handle_event(event);
                self.lanes[handle.0].iter_mut().for_each(|lane| lane.heard(now));
                self.read(now, handle.0);
            }
            Some(DatagramEvent::NewConnection(incoming)) => self.admit(now, incoming),
            Some(DatagramEvent::Response(transmit)) => self.respond(now, &transmit),
            None => {}
        }
    }

    /// Turns what a connection has taken in into events. One that has just been greeted may yet be turned away.
    fn read(&mut self, now: Instant, slot: usize) {
        let Some(channel) = &mut self.channels[slot] else { return };
        let (was_greeted, events_before) = (channel.is_greeted(), self.events.len());
        channel.read(now, &mut self.events);
        if !was_greeted && channel.is_greeted() && !channel.has_ended() {
            let lane = Lane::new(now, channel.id, &channel.quic);
            match (channel.pass.as_mut().map(|pass| self.door.greet(pass)), self.lane_slots.entry(lane.name))
            {
                (Some(Err(reason)), _) => {
                    self.events.truncate(events_before);
                    channel.close(now, &Ending::Refused(reason));
                }
                (_, Entry::Occupied(_)) => {
                    channel.fail(
                        now,
                        Ending::Lost("two connections drew one name".to_owned()),
                        &mut self.events,
                    );
                }
                (_, Entry::Vacant(name)) => self.lanes[*name.insert(slot)] = Some(lane),
            }
        }
        self.let_go_if_ended(slot);
    }

    fn admit(&mut self, now: Instant, incoming: Incoming) {
        if self.quic.open_connections() + self.door.queue.len() >= MAX_CONNECTIONS {
            let refusal = self.quic.refuse(incoming, &mut self.scratch);
            return self.respond(now, &refusal);
        }
        match self.door.judge(&incoming) {
            Verdict::Queue => self.door.enqueue(incoming),
            Verdict::Ignore => self.quic.ignore(incoming),
            Verdict::Challenge => match self.quic.retry(incoming, &mut self.scratch) {
                Ok(challenge) => self.respond(now, &challenge),
                Err(error) => self.quic.ignore(error.into_incoming()),
            },
        }
    }

    fn begin_handshakes(&mut self, now: Instant) {
        let began = Instant::now();
        while let Some((incoming, pass)) = self.door.queue.pop_front() {
            self.scratch.clear();
            match self.quic.accept(incoming, now, &mut self.scratch, None) {
                Ok((handle, quic)) => {
                    self.insert(now, handle, quic, &wire::preamble(CLIENT_PROTOCOL_VERSION)).pass = Some(pass)
                }
                Err(error) => {
                    self.door.release(pass);
                    error.response.iter().for_each(|refusal| self.respond(now, refusal));
                }
            }
            if began.elapsed() > HANDSHAKE_TIME {
                break;
            }
        }
    }

    fn respond(&mut self, now: Instant, transmit: &Transmit) {
        self.socket.queue(now, transmit.into(), &self.scratch[..transmit.size]);
    }
}
