//! Messages sent as their differences from an earlier one of the same length, which is their *template*.
//!
//! In a busy place most news is the same timeline, look or field again, with another entity and another time.
//!
//! ```text
//! message   template's slot: 8   runs   0: 8
//! run       bytes that are the same: 5   bytes that differ: 3   then those
//! ```

use bytes::Bytes;

/// A longer message is sent whole.
pub const MAX_TEMPLATE_BYTES: usize = 1024;
const MAX_SAME: usize = 31;
const MAX_DIFFERENT: usize = 7;

/// Appends a message to those of a [`Patched`](crate::message::ToClient::Patched). It is as long as its template.
pub fn write_patch(slot: u8, template: &[u8], message: &[u8], patches: &mut Vec<u8>) {
    let differs = |index: &usize| template[*index] != message[*index];
    let mut at = 0;
    patches.push(slot);
    while let Some(next) = (at..message.len()).find(differs) {
        let same = (next - at).min(MAX_SAME);
        at += same;
        let different = (at..message.len()).take_while(differs).take(MAX_DIFFERENT).count();
        patches.push((same << 3 | different) as u8);
        patches.extend_from_slice(&message[at..at + different]);
        at += different;
    }
    patches.push(0);
}

/// The templates that a client has been sent.
#[derive(Debug, Default)]
pub struct Templates(Vec<Bytes>);

impl Templates {
    pub fn define(&mut self, slot: u8, template: Bytes) {
        if template.len() <= MAX_TEMPLATE_BYTES {
            self.0.resize(self.0.len().max(usize::from(slot) + 1), Bytes::new());
            self.0[usize::from(slot)] = template;
        }
    }

    /// Takes the next message off some patches. `None` at their end, or if they are malformed.
    pub fn read_patch(&self, patches: &mut &[u8]) -> Option<Vec<u8>> {
        let (mut message, mut at) = (self.0.get(usize::from(*patches.split_off_first()?))?.to_vec(), 0);
        loop {
            let run = usize::from(*patches.split_off_first()?);
            if run == 0 {
                return Some(message);
            }
            let (start, different) = (at + (run >> 3), run & MAX_DIFFERENT);
            at = start + different;
            message.get_mut(start..at)?.copy_from_slice(patches.split_off(..different)?);
        }
    }
}
