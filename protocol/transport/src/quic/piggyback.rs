//! Small reliable messages that travel in a native connection's datagrams.
//!
//! A player is sent a datagram in nearly every round. A QUIC packet beside it, and that packet's acknowledgement, cost
//! more than most messages do. So a small message goes once in a datagram, and is kept until a datagram acknowledges
//! it. QUIC takes everything else: large messages, those of a lossy path, and any that is not acknowledged in time.
//! Messages are [numbered](MessageNumber), so the other end delivers each once and in order whichever way it comes.
//!
//! ```text
//! acknowledgement   the number of the next message that is expected: 24
//! messages          the first one's number: 24   how many: 8   then each after its length, as a QUIC integer
//! ```

use std::time::{Duration, Instant};

use bytes::{Buf, BufMut, BytesMut};
use wtransport_proto::bytes::{BytesReader, BytesWriter};
use wtransport_proto::varint::VarInt;

use crate::message_stream::{MessageError, MessageNumber, MessageStream};

/// What one datagram carries. It also bounds what may be ahead of a datagram on the stream, since the other end drops
/// messages that overtake others.
const MAX_BATCH_BYTES: usize = 1000;
/// What may be unacknowledged. These have no congestion control.
const MAX_KEPT_BYTES: usize = 4 * MAX_BATCH_BYTES;
const MAX_KEPT_MESSAGES: usize = 128;
/// An acknowledgement waits a little over a round for a datagram to carry it.
const ACK_DELAY: Duration = Duration::from_millis(60);
/// What the ticks of the two ends, and a busy moment, add to that.
const TIMEOUT_MARGIN: Duration = Duration::from_millis(70);
/// How long messages keep to the stream after one has timed out.
const PAUSE_AFTER_TIMEOUT: Duration = Duration::from_secs(10);

/// The sending half.
pub(super) struct PiggybackSender {
    /// The unacknowledged messages, each after its length. The last few have yet to be sent.
    kept: Vec<u8>,
    kept_messages: usize,
    unsent_bytes: usize,
    unsent_messages: usize,
    /// The number of the first that is kept or, if none is, of the next message.
    first: MessageNumber,
    /// Messages keep to the stream until all before this one are acknowledged, and until the pause is over.
    blocked_by: Option<MessageNumber>,
    paused_until: Option<Instant>,
    /// What has gone on the stream since `blocked_by` was last set.
    streamed_bytes: usize,
    timeout: Duration,
    timeout_at: Option<Instant>,
}

impl PiggybackSender {
    pub(super) fn new(stream: &MessageStream, round_trip: Duration) -> Self {
        let first = stream.next_to_queue();
        Self {
            kept: Vec::new(),
            kept_messages: 0,
            unsent_bytes: 0,
            unsent_messages: 0,
            first,
            blocked_by: (first != MessageNumber::default()).then_some(first),
            paused_until: None,
            streamed_bytes: 0,
            timeout: timeout_for(round_trip),
            timeout_at: None,
        }
    }

    /// Keeps a message for the next datagram. If that returns false, give it to [`Self::send_on_stream`].
    pub(super) fn try_queue(&mut self, message: &[u8]) -> bool {
        let has_room = (self.blocked_by, self.paused_until) == (None, None)
            && self.unsent_bytes + message.len() <= MAX_BATCH_BYTES
            && self.kept.len() + message.len() <= MAX_KEPT_BYTES
            && self.kept_messages < MAX_KEPT_MESSAGES;
        if has_room {
            let before = self.kept.len();
            self.kept.put_varint(VarInt::from_u32(message.len() as u32)).expect("a vector has no end");
            self.kept.extend_from_slice(message);
            self.unsent_bytes += self.kept.len() - before;
            (self.kept_messages, self.unsent_messages) = (self.kept_messages + 1, self.unsent_messages + 1);
        }
        has_room
    }

    pub(super) fn send_on_stream(&mut self, message: &[u8], stream: &mut MessageStream) {
        self.move_to_stream(stream);
        stream.queue(message);
        self.note_streamed(message.len(), stream);
    }

    /// Leaves to QUIC every message that is kept. Some may have arrived already.
    pub(super) fn move_to_stream(&mut self, stream: &mut MessageStream) {
        stream.renumber(self.first);
        let mut rest = &self.kept[..];
        while let Some(message) = split_message(&mut rest) {
            stream.queue(message);
        }
        self.note_streamed(self.kept.len(), stream);
        self.kept.clear();
        (self.kept_messages, self.unsent_bytes, self.unsent_messages, self.timeout_at) = (0, 0, 0, None);
    }

    fn note_streamed(&mut self, bytes: usize, stream: &MessageStream) {
        (self.first, self.streamed_bytes) = (stream.next_to_queue(), self.streamed_bytes + bytes);
        if self.streamed_bytes > MAX_BATCH_BYTES {
            (self.blocked_by, self.streamed_bytes) = (Some(self.first), 0);
        }
    }

    /// The length of the messages that wait for a datagram.
    pub(super) fn unsent_bytes(&self) -> usize {
        self.unsent_bytes
    }

    /// Appends those to a datagram.
    pub(super) fn write(&mut self, datagram: &mut Vec<u8>) {
        self.first.plus(self.kept_messages - self.unsent_messages).write(datagram);
        datagram.put_u8(self.unsent_messages as u8);
        datagram.extend_from_slice(&self.kept[self.kept.len() - self.unsent_bytes..]);
        (self.unsent_bytes, self.unsent_messages) = (0, 0);
    }

    /// Call it once messages have been sent.
    pub(super) fn start_timer(&mut self, now: Instant) {
        if self.kept_messages > 0 {
            self.timeout_at.get_or_insert(now + self.timeout);
        }
    }

    /// The other end has every message before `next`.
    pub(super) fn acknowledged(&mut self, now: Instant, next: MessageNumber) {
        self.blocked_by.take_if(|number| next.since(*number).is_some());
        self.paused_until.take_if(|until| *until <= now);
        let sent = self.kept_messages - self.unsent_messages;
        let Some(count) = next.since(self.first).filter(|count| (1..=sent).contains(count)) else { return };
        let mut rest = &self.kept[..];
        (0..count).for_each(|_| _ = split_message(&mut rest));
        self.kept.drain(..self.kept.len() - rest.len());
        (self.first, self.kept_messages) = (next, self.kept_messages - count);
        self.timeout_at = (count < sent).then(|| now + self.timeout);
    }

    pub(super) fn timeout_at(&self) -> Option<Instant> {
        self.timeout_at
    }

    /// Gives up on the datagrams that are unacknowledged. The path may have become longer.
    pub(super) fn time_out(&mut self, now: Instant, round_trip: Duration, stream: &mut MessageStream) {
        self.move_to_stream(stream);
        (self.paused_until, self.timeout) = (Some(now + PAUSE_AFTER_TIMEOUT), timeout_for(round_trip));
    }
}

fn timeout_for(round_trip: Duration) -> Duration {
    round_trip * 3 / 2 + ACK_DELAY + TIMEOUT_MARGIN
}

fn split_message<'a>(messages: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = messages.get_varint()?.into_inner();
    messages.split_off(..usize::try_from(length).ok()?)
}

/// The receiving half.
#[derive(Default)]
pub(super) struct PiggybackReceiver {
    /// The acknowledgement that the next datagram carries.
    unsent_ack: Option<MessageNumber>,
    /// When that goes alone, if the other end is waiting for it.
    ack_at: Option<Instant>,
    /// Messages taken since the last acknowledgement. An honest sender keeps to a limit.
    unacknowledged: usize,
}

impl PiggybackReceiver {
    /// Takes the messages off the front of a datagram, and gives each to `deliver` with its number.
    pub(super) fn read(
        &mut self,
        now: Instant,
        datagram: &mut BytesMut,
        mut deliver: impl FnMut(MessageNumber, BytesMut),
    ) -> Result<(), MessageError> {
        let first = MessageNumber::read(datagram)?;
        let count = usize::from(datagram.try_get_u8().map_err(|_| MessageError::MalformedDatagram)?);
        for index in 0..count {
            let mut rest = &datagram[..];
            let length = split_message(&mut rest).ok_or(MessageError::MalformedDatagram)?.len();
            datagram.advance(datagram.len() - rest.len() - length);
            let message = datagram.split_to(length);
            if self.unacknowledged < MAX_KEPT_MESSAGES {
                self.unacknowledged += 1;
                deliver(first.plus(index), message);
            }
        }
        self.ack_at.get_or_insert(now + ACK_DELAY);
        Ok(())
    }

    /// Notes that every message before `next` has been delivered, by either way.
    pub(super) fn delivered(&mut self, next: MessageNumber) {
        self.unsent_ack = Some(next);
    }

    pub(super) fn ack_at(&self) -> Option<Instant> {
        self.ack_at
    }

    pub(super) fn take_ack(&mut self) -> Option<MessageNumber> {
        self.unsent_ack.is_some().then(|| std::mem::take(self).unsent_ack)?
    }
}
