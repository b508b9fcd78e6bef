//! How much of what was sent has really arrived, judged from WebSocket's own pings, which a browser answers itself.
//!
//! A socket that still takes writes proves nothing, since the kernel and any proxy on the way each buffer megabytes.
//! So the sender keeps the rest of its stream, where the gateway can count it, and keeps its datagrams, where a newer
//! one can replace them.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Reliable bytes in flight, as over QUIC.
const WINDOW_BYTES: u64 = 48 << 10;
/// A ping follows this many bytes of the stream, or else this long of sending anything.
const BYTES_PER_PING: u64 = WINDOW_BYTES / 4;
const PING_INTERVAL: Duration = Duration::from_millis(250);
/// A ping that is this much slower than the quickest is waiting in a queue.
const QUEUEING_DELAY: Duration = Duration::from_millis(150);
/// Beyond this many unanswered pings no more are sent, until one is answered.
const MAX_UNANSWERED_PINGS: usize = 32;

struct Ping {
    number: u64,
    sent_at: Instant,
    /// How much of the stream went before it.
    stream_bytes: u64,
}

#[derive(Default)]
pub(super) struct FlowControl {
    sent_bytes: u64,
    arrived_bytes: u64,
    pings: u64,
    /// When the last ping went, and how much of the stream went before it.
    last_ping: Option<(Instant, u64)>,
    unanswered: VecDeque<Ping>,
    min_rtt: Option<Duration>,
}

impl FlowControl {
    /// How many more bytes of the stream may go now, before the next ping.
    pub(super) fn room_bytes(&self) -> usize {
        (WINDOW_BYTES - (self.sent_bytes - self.arrived_bytes)).min(BYTES_PER_PING) as usize
    }

    pub(super) fn note_sent(&mut self, stream_bytes: usize) {
        self.sent_bytes += stream_bytes as u64;
    }

    /// Whether a datagram sent now would wait behind others.
    pub(super) fn is_queueing(&self, now: Instant) -> bool {
        let waited = self.unanswered.front().map(|oldest| now.saturating_duration_since(oldest.sent_at));
        waited.is_some_and(|waited| waited > self.min_rtt.unwrap_or_default() + QUEUEING_DELAY)
    }

    /// The number of a ping to send after what has just been written, if one is due.
    pub(super) fn poll_ping(&mut self, now: Instant) -> Option<u64> {
        let is_due = self.last_ping.is_none_or(|(sent_at, stream_bytes)| {
            now >= sent_at + PING_INTERVAL || self.sent_bytes >= stream_bytes + BYTES_PER_PING
        });
        if !is_due || self.unanswered.len() >= MAX_UNANSWERED_PINGS {
            return None;
        }
        self.pings += 1;
        self.last_ping = Some((now, self.sent_bytes));
        self.unanswered.push_back(Ping { number: self.pings, sent_at: now, stream_bytes: self.sent_bytes });
        Some(self.pings)
    }

    /// A peer may answer only the latest of several pings, so this also answers those before it.
    pub(super) fn note_pong(&mut self, now: Instant, number: u64) {
        let Some(index) = self.unanswered.iter().position(|ping| ping.number == number) else { return };
        let Some(ping) = self.unanswered.drain(..=index).next_back() else { return };
        let rtt = now.saturating_duration_since(ping.sent_at);
        self.arrived_bytes = ping.stream_bytes;
        // It drifts upward, in case the route has become longer.
        self.min_rtt = Some(self.min_rtt.map_or(rtt, |least| rtt.min(least + rtt / 64)));
    }

    pub(super) fn min_rtt(&self) -> Option<Duration> {
        self.min_rtt
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    #[test]
    fn datagrams_wait_only_while_a_ping_is_slower_than_the_path() {
        let (mut flow, start) = (FlowControl::default(), Instant::now());
        let first = flow.poll_ping(start).unwrap();
        flow.note_pong(start + 400 * MS, first);
        let sent = start + 400 * MS;
        let second = flow.poll_ping(sent).unwrap();
        assert_eq!([540, 560].map(|ms| flow.is_queueing(sent + ms * MS)), [false, true]);
        flow.note_pong(sent + 900 * MS, second + 1);
        assert!(flow.is_queueing(sent + 900 * MS));
        flow.note_pong(sent + 900 * MS, second);
        assert!(!flow.is_queueing(sent + 900 * MS));
    }

    #[test]
    fn the_stream_stops_at_its_window_and_one_late_pong_opens_all_of_it() {
        let (mut flow, now) = (FlowControl::default(), Instant::now());
        let mut send_all = |answered| {
            flow.note_pong(now, answered);
            let (mut bytes, mut last) = (0, 0);
            while let room @ 1.. = flow.room_bytes() {
                flow.note_sent(room);
                (bytes, last) = (bytes + room, flow.poll_ping(now).unwrap());
            }
            (bytes, last)
        };
        let (bytes, last) = send_all(0);
        assert_eq!([bytes, send_all(0).0, send_all(last).0], [48 << 10, 0, 48 << 10]);
    }
}
