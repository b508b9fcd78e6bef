//! The templates that all of a gateway's clients share, so that each message is shortened only once.

use bytes::Bytes;
use dee_client_protocol::message::ToClient;
use dee_client_protocol::templates::{MAX_TEMPLATE_BYTES, differences, write_patch};
use dee_model::wire;

pub(crate) const SLOTS: usize = 256;
/// A message that differs from every template by more than this becomes one itself, since its like will come again.
const MAX_DIFFERENCES: usize = 32;

#[derive(Debug)]
struct Template {
    bytes: Bytes,
    /// The encoded [`ToClient::Template`].
    definition: Bytes,
    /// The numbers of the messages that made it, and that last used it.
    made_by: u64,
    used_by: u64,
}

/// A message as its differences from a template.
pub(crate) struct Shortened<'a> {
    pub(crate) slot: usize,
    /// It changes when the slot gets another template, and is never 0.
    pub(crate) generation: u64,
    pub(crate) definition: &'a Bytes,
    pub(crate) patch: &'a [u8],
}

#[derive(Debug, Default)]
pub(crate) struct SharedTemplates {
    slots: Vec<Template>,
    messages: u64,
    /// The last message, which its other viewers are about to ask for, and its patch.
    last: Bytes,
    patch: Vec<u8>,
}

impl SharedTemplates {
    pub(crate) fn shorten(&mut self, message: &Bytes) -> Option<Shortened<'_>> {
        if message.len() > MAX_TEMPLATE_BYTES {
            return None;
        }
        if !std::ptr::eq::<[u8]>(&**message, &*self.last) {
            self.messages += 1;
            let slot = self.most_alike(message).unwrap_or_else(|| self.add(message));
            self.slots[slot].used_by = self.messages;
            self.last = message.clone();
            self.patch.clear();
            write_patch(slot as u8, &self.slots[slot].bytes, message, &mut self.patch);
        }
        let slot = usize::from(self.patch[0]);
        let Template { definition, made_by, .. } = &self.slots[slot];
        Some(Shortened { slot, generation: *made_by, definition, patch: &self.patch })
    }

    /// A template is used only if most of its bytes are the same.
    fn most_alike(&self, message: &[u8]) -> Option<usize> {
        let compared = |(slot, it): (usize, &Template)| Some((differences(&it.bytes, message)?, slot));
        let (different, slot) = self.slots.iter().enumerate().filter_map(compared).min()?;
        (5 * different <= 2 * message.len() && different <= MAX_DIFFERENCES).then_some(slot)
    }

    /// Past the limit, it replaces the one that has gone unused for longest.
    fn add(&mut self, message: &Bytes) -> usize {
        let stalest = (0..self.slots.len()).min_by_key(|slot| self.slots[*slot].used_by);
        let slot = stalest.filter(|_| self.slots.len() == SLOTS).unwrap_or(self.slots.len());
        let definition = wire::encode(&ToClient::Template(slot as u8, message.clone()));
        let template = Template { bytes: message.clone(), definition, made_by: self.messages, used_by: 0 };
        match self.slots.get_mut(slot) {
            Some(old) => *old = template,
            None => self.slots.push(template),
        }
        slot
    }
}
