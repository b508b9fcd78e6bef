//! The rows that a store holds, and the changes that its log is made of.
//!
//! ```text
//! change   operation: u8   kind: u8   first: u64   second: u64   length: u32   payload
//! ```
//!
//! Numbers are little-endian, and a payload other than a body's is MessagePack.
//! A log entry is any number of changes, one after another.

use std::fmt;

use bytes::{Buf, BufMut};
use dee_model::ids::{EntityId, TypeId, WorldId};
use dee_model::table::{self, Edit};
use dee_model::value::{Key, Value};
use dee_model::wire;
use serde::{Deserialize, Serialize};

pub(super) const HEADER_BYTES: usize = 22;
/// More items than any script's budget lets one edit move, so a longer shift in the log is damage.
const MAX_SHIFT: i64 = 1 << 24;

/// What a row holds. The numbers are part of the store's format, and rows are loaded in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RowKind {
    /// The numbers given to types and worlds.
    Numbering = 0,
    /// What a content version changed.
    Version = 1,
    /// The game folder as it was last accepted.
    Folder = 2,
    /// An entity's fields, or the tombstone of a destroyed one.
    Entity = 3,
    Body = 4,
    /// A request that has not been applied or answered, by entity and number.
    Request = 5,
    Timer = 6,
    /// An account and its session, by avatar.
    Account = 7,
    /// A notice that has not been acknowledged, by avatar and number.
    Notice = 8,
    /// A placement, by the entity that it made.
    Placement = 9,
    /// The bytes of a file of any content version, by their hash.
    Blob = 10,
    /// What holds an entity.
    Holder = 11,
    /// An entity's own look.
    Look = 12,
    /// A timeline that is playing, by entity and number.
    Playback = 13,
    /// An actor's timed verb.
    TimedVerb = 14,
    /// Verbs that are cooling down, by actor and target.
    Cooldown = 15,
    /// An avatar's latest dialogue.
    Dialog = 16,
    /// An avatar's open panel.
    Panel = 17,
    /// A channel that an avatar is in, by avatar and number.
    Membership = 18,
    /// An instance that exists or, under a template's number, that template's last serial number.
    Instance = 19,
    /// An account's password and standing, by the hash of its name.
    Profile = 20,
    /// A token, by its hash.
    Token = 21,
    /// A line of the chat log, the reports or the audit log, by log and number.
    LogRecord = 22,
    /// An event whose handler has yet to run, by body and number.
    PendingHandler = 23,
    /// The time of the latest commit.
    Clock = 24,
    /// The live content version, with the hashes of its files.
    LiveContent = 25,
    /// What has been done under an idempotency key, by the hash of that and its caller.
    Receipt = 26,
    /// The edits of one patch of land, by world and patch.
    Patch = 27,
    /// A world's look and its time of day.
    Sky = 28,
    /// The `dee.scatter` that things were made by, by the hash of its world and name.
    ScatterLine = 29,
    /// Which cells of a scatter have had their thing, by scatter and tile.
    ScatterTile = 30,
    /// The scatter and the cell that an entity came from.
    Scattered = 31,
    /// What a rider is on.
    Mount = 32,
    /// The seat that a carrier has last heard a rider to be in, by rider.
    HeardSeat = 33,
    /// A screen that is open, by avatar and number.
    Screen = 34,
    /// The settings of an avatar's camera.
    Camera = 35,
    /// The latest timeline of an avatar's camera.
    CameraPlayback = 36,
    /// An entity's team.
    Team = 37,
    /// What an avatar's player reads.
    Locale = 38,
    /// A request to an outside service that has not been answered, by number.
    ServiceRequest = 39,
}

impl RowKind {
    pub(super) fn numbered(number: u8) -> Option<Self> {
        use RowKind::*;
        [
            Numbering,
            Version,
            Folder,
            Entity,
            Body,
            Request,
            Timer,
            Account,
            Notice,
            Placement,
            Blob,
            Holder,
            Look,
            Playback,
            TimedVerb,
            Cooldown,
            Dialog,
            Panel,
            Membership,
            Instance,
            Profile,
            Token,
            LogRecord,
            PendingHandler,
            Clock,
            LiveContent,
            Receipt,
            Patch,
            Sky,
            ScatterLine,
            ScatterTile,
            Scattered,
            Mount,
            HeardSeat,
            Screen,
            Camera,
            CameraPlayback,
            Team,
            Locale,
            ServiceRequest,
        ]
        .get(usize::from(number))
        .copied()
    }

    /// Whether its rows are history, which a commit writes directly and not through the log, and a start skips.
    pub(super) fn is_archived(self) -> bool {
        matches!(self, Self::Version | Self::Blob)
    }
}

/// The name that error messages give it.
impl fmt::Display for RowKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Holder => "Held",
            Self::Playback => "Playing",
            Self::TimedVerb => "Doing",
            Self::Dialog => "Question",
            Self::LogRecord => "Record",
            Self::PendingHandler => "Task",
            _ => return fmt::Debug::fmt(self, f),
        })
    }
}

/// A row's key: its kind, and two numbers whose meaning depends on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowKey(pub RowKind, pub u64, pub u64);

impl RowKey {
    /// The row of this kind that belongs to an entity.
    pub fn of(kind: RowKind, entity: EntityId) -> Self {
        Self(kind, entity.0, 0)
    }
}

/// An entity as it is stored. Fields go by name, so no change to a class can make one misread.
#[derive(Debug, Serialize, Deserialize)]
pub struct EntityRow<Fields = Vec<(String, Value)>> {
    pub entity_type: TypeId,
    pub world: WorldId,
    pub name: Option<String>,
    /// The fields that have been written; none once it is destroyed.
    pub fields: Option<Fields>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Put = 0,
    Delete = 1,
    /// Writes one field of an entity.
    Write = 2,
    /// Edits a table inside one field of an entity.
    Edit = 3,
}

impl Operation {
    /// Whether what the row held before no longer matters.
    pub(super) fn replaces(self) -> bool {
        matches!(self, Self::Put | Self::Delete)
    }
}

/// Changes, in the order that they were made.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes(pub(super) Vec<u8>);

impl Changes {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// Replaces a row or, given nothing, deletes it.
    pub fn put(&mut self, key: RowKey, row: Option<impl Serialize>) {
        match row {
            Some(row) => self.encode(Operation::Put, key, &row),
            None => self.push(Operation::Delete, key, |_| {}),
        }
    }

    /// Replaces a row with what `append` adds to a buffer, for a row that is not MessagePack.
    pub fn put_bytes(&mut self, key: RowKey, append: impl FnOnce(&mut Vec<u8>)) {
        self.push(Operation::Put, key, append);
    }

    pub fn write(&mut self, entity: EntityId, field: &str, value: &Value) {
        self.encode(Operation::Write, RowKey::of(RowKind::Entity, entity), &(field, value));
    }

    pub fn edit(&mut self, entity: EntityId, field: &str, path: &[Key], edit: &Edit) {
        self.encode(Operation::Edit, RowKey::of(RowKind::Entity, entity), &(field, path, edit));
    }

    fn encode(&mut self, operation: Operation, key: RowKey, payload: &impl Serialize) {
        self.push(operation, key, |bytes| {
            rmp_serde::encode::write(bytes, payload).expect("our own types serialise");
        });
    }

    pub(super) fn push(&mut self, operation: Operation, key: RowKey, payload: impl FnOnce(&mut Vec<u8>)) {
        self.0.extend_from_slice(&header(operation, key, 0));
        let start = self.0.len();
        payload(&mut self.0);
        let length = u32::try_from(self.0.len() - start).expect("rows are far smaller than 4 GiB");
        self.0[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }
}

/// What comes before a payload of this length.
pub(super) fn header(operation: Operation, key: RowKey, length: usize) -> [u8; HEADER_BYTES] {
    let mut header = [0; HEADER_BYTES];
    let mut fields = &mut header[..];
    fields.put_u8(operation as u8);
    fields.put_u8(key.0 as u8);
    fields.put_u64_le(key.1);
    fields.put_u64_le(key.2);
    fields.put_u32_le(u32::try_from(length).expect("rows are far smaller than 4 GiB"));
    header
}

/// Takes a change's header, which ends with its payload's length; nothing if it is malformed.
pub(super) fn take_header(bytes: &mut &[u8]) -> Option<(Operation, RowKey, usize)> {
    let mut header = bytes.split_off(..HEADER_BYTES)?;
    let operations = [Operation::Put, Operation::Delete, Operation::Write, Operation::Edit];
    let operation = *operations.get(usize::from(header.get_u8()))?;
    let key = RowKey(RowKind::numbered(header.get_u8())?, header.get_u64_le(), header.get_u64_le());
    Some((operation, key, header.get_u32_le() as usize))
}

/// Takes the next change off the front of a log entry; nothing if it is malformed.
pub(super) fn take<'a>(bytes: &mut &'a [u8]) -> Option<(Operation, RowKey, &'a [u8])> {
    let (operation, key, length) = take_header(bytes)?;
    Some((operation, key, bytes.split_off(..length)?))
}

impl EntityRow {
    /// Applies a change to one field; nothing if it is malformed or does not fit.
    pub(super) fn apply(&mut self, operation: Operation, payload: &[u8]) -> Option<()> {
        let fields = self.fields.as_mut()?;
        if operation == Operation::Write {
            let (name, value): (String, Value) = wire::decode(payload).ok()?;
            match fields.iter_mut().find(|field| field.0 == name) {
                Some(field) => field.1 = value,
                None => fields.push((name, value)),
            }
        } else {
            let (name, path, edit): (String, Vec<Key>, Edit) = wire::decode(payload).ok()?;
            if let Edit::Insert { at, last, .. } | Edit::Remove { at, last } = edit {
                last.checked_sub(at).filter(|shift| (0..=MAX_SHIFT).contains(shift))?;
            }
            let field = fields.iter_mut().find(|field| field.0 == name)?;
            edit.apply(table::descend_mut(&mut field.1, &path)?);
        }
        Some(())
    }
}
