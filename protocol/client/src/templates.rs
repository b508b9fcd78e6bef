//! Messages sent as their differences from an earlier one of about the same length, which is their *template*.
//!
//! In a busy place most news is the same timeline, look or field again, with another entity and another time. Those
//! come first, and their lengths vary, so a message and its template are compared from their ends backwards. A template
//! is taken to have zeros before its start.
//!
//! ```text
//! message   template's slot: 8   runs   its length less the template's, plus 15: 5   0: 3
//! run       bytes that are the same: 5   bytes that differ: 3   then those, last first
//! ```

use std::iter::repeat;

use bytes::Bytes;

/// A longer message is sent whole.
pub const MAX_TEMPLATE_BYTES: usize = 1024;
const MAX_LENGTH_CHANGE: usize = 15;
/// Only a run with this many of the same can have none that differ.
const MAX_SAME: usize = 2 * MAX_LENGTH_CHANGE + 1;
const MAX_DIFFERENT: usize = 7;

/// How many of a message's bytes differ from a template's. `None` if their lengths are too far apart.
pub fn differences(template: &[u8], message: &[u8]) -> Option<usize> {
    (template.len().abs_diff(message.len()) <= MAX_LENGTH_CHANGE)
        .then(|| compare(template, message).filter(|(_, differs)| *differs).count())
}

/// A message's bytes from its end, each with whether it differs.
fn compare(template: &[u8], message: &[u8]) -> impl Iterator<Item = (u8, bool)> {
    message.iter().rev().zip(template.iter().rev().chain(repeat(&0))).map(|(new, old)| (*new, new != old))
}

/// Appends a message to those of a [`Patched`](crate::message::ToClient::Patched). It must have [`differences`] from
/// its template.
pub fn write_patch(slot: u8, template: &[u8], message: &[u8], patches: &mut Vec<u8>) {
    patches.push(slot);
    // The bytes that have been the same since the last run, and where that run's lengths are.
    let (mut same, mut run) = (0, None::<usize>);
    for (byte, differs) in compare(template, message) {
        if !differs {
            same += 1;
            continue;
        }
        match run.filter(|at| same == 0 && usize::from(patches[*at]) & MAX_DIFFERENT < MAX_DIFFERENT) {
            Some(at) => patches[at] += 1,
            None => {
                patches.extend(std::iter::repeat_n((MAX_SAME << 3) as u8, same / MAX_SAME));
                run = Some(patches.len());
                patches.push(((std::mem::take(&mut same) % MAX_SAME) << 3 | 1) as u8);
            }
        }
        patches.push(byte);
    }
    patches.push(((message.len() + MAX_LENGTH_CHANGE - template.len()) << 3) as u8);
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
        let template = self.0.get(usize::from(*patches.split_off_first()?))?;
        let mut message = [&[0; MAX_LENGTH_CHANGE][..], template].concat();
        let mut end = message.len();
        loop {
            let run = usize::from(*patches.split_off_first()?);
            let (same, different) = (run >> 3, run & MAX_DIFFERENT);
            if different == 0 && same < MAX_SAME {
                return Some(message.get(2 * MAX_LENGTH_CHANGE - same..)?.to_vec());
            }
            end = end.checked_sub(same + different)?;
            let changed = &mut message[end..end + different];
            changed.copy_from_slice(patches.split_off(..different)?);
            changed.reverse();
        }
    }
}
