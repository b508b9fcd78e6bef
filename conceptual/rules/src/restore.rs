//! Reads what a store holds.

use std::rc::Rc;

use dee_cluster_protocol::record::Action;
use dee_compiler::{Diagnostic, Folder};
use dee_model::ids::EntityId;
use dee_model::limits::MAX_VALUE_DEPTH;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_model::wire;
use dee_store::{EntityRow, RowKey, RowKind, StoreError, StoredWorld};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::limits::MIN_TIMER;
use crate::live;
use crate::live::LiveContent;
use crate::players::Sessions;
use crate::receipts::Receipts;
use crate::state::{Body, Entity, PendingRequest, Schema, Timer};
use crate::transaction::Transactions;

/// Far beyond any id that was given out, and well within what a Lua handle holds.
const MAX_STORED_ID: u64 = 1 << 56;

/// Each level of a value is two levels of MessagePack, and its row adds a few more.
const MAX_ROW_NESTING: usize = 2 * MAX_VALUE_DEPTH + 24;

pub(crate) fn decode<T: DeserializeOwned>(row: &[u8]) -> Option<T> {
    wire::decode(row).ok()
}

/// As [`decode`], with text that is borrowed from the row.
fn decode_borrowed<'a, T: Deserialize<'a>>(row: &'a [u8]) -> Option<T> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(row);
    reader.set_max_depth(MAX_ROW_NESTING);
    T::deserialize(&mut reader).ok()
}

pub(crate) fn damaged(RowKey(kind, number, _): RowKey) -> Vec<Diagnostic> {
    let error = StoreError::Damaged(format!("{kind} {number} does not fit the rest"));
    vec![Diagnostic::new("store", 0, error.to_string())]
}

/// The latest time that the world has seen. It must go on from there, whatever the machine's clock says.
pub fn stored_time(stored: &StoredWorld) -> Time {
    let rows = |kind| stored.rows_of_kind(kind).map(|(_, row)| row);
    // A store of format 2 has no clock, but a timer that repeats is never more than a period away.
    let by_timers =
        || rows(RowKind::Timer).filter_map(decode).filter_map(|it: Timer| Some(it.due - it.every?)).max();
    rows(RowKind::Clock).find_map(decode).or_else(by_timers).unwrap_or_default()
}

/// The live content, if there is any.
pub fn stored_folder(stored: &StoredWorld) -> Option<Folder> {
    let (row, files) = stored.live_content();
    (row.version > 0).then(|| live::folder(&files))
}

/// Takes in a store's rows, in the order of their keys.
#[derive(Default)]
pub(crate) struct RowReader {
    /// Entities share the text of their fields' names.
    field_names: FxHashSet<Rc<str>>,
    bodies: Vec<EntityId>,
}

impl RowReader {
    pub(crate) fn bodies(&self) -> &[EntityId] {
        &self.bodies
    }

    /// Takes in one row; nothing if it is malformed or refers to what is not there.
    pub(crate) fn read(
        &mut self,
        tx: &mut Transactions,
        (sessions, receipts, live): (&mut Sessions, &mut Receipts, &mut LiveContent),
        key: RowKey,
        row: &[u8],
    ) -> Option<()> {
        let (mut state, id) = (tx.state.borrow_mut(), EntityId(key.1));
        match key.0 {
            RowKind::Folder => {}
            RowKind::Numbering => state.entities.set_schema(Rc::new(Schema::stored(decode(row)?))),
            RowKind::Entity => {
                let EntityRow::<Vec<(&str, Value)>> { entity_type, world, name, fields } =
                    decode_borrowed(row)?;
                state.schema().numbering.types.get(entity_type.0 as usize)?;
                ((state.entities.next_id().0..MAX_STORED_ID).contains(&id.0)
                    && state.schema().has_numbered(world))
                .then_some(())?;
                let exists = fields.is_some();
                let names = &mut self.field_names;
                let mut shared = |name: &str| {
                    names.get(name).cloned().unwrap_or_else(|| {
                        let name = Rc::<str>::from(name);
                        names.insert(name.clone());
                        name
                    })
                };
                let written =
                    fields.unwrap_or_default().into_iter().map(|(name, it)| (shared(name), it)).collect();
                state.restore_entity(
                    id,
                    Entity::new(entity_type, world, name.map(Rc::from), written),
                    exists,
                );
            }
            RowKind::Body => {
                let body = Body::read_row(row)?;
                let record = &body.record;
                let at = (record.world, &record.pose, record.arrival.as_deref());
                (record.entity == id && state.entities.is_valid_record(id, record.entity_type, at))
                    .then_some(())?;
                state.restore_body(id, body)?;
                self.bodies.push(id);
            }
            RowKind::Request => {
                state.entities.body(id)?;
                let pending = decode::<PendingRequest>(row)?;
                if let Action::MoveTo(place) = pending.action {
                    state.schema().has_numbered(place.world).then_some(())?;
                }
                state.requests.replace(id, key.2, Some(pending));
            }
            RowKind::Timer => {
                let timer =
                    decode::<Timer>(row).filter(|timer| state.entities.get(timer.entity).is_some())?;
                timer.every.is_none_or(|period| period >= MIN_TIMER).then_some(())?;
                state.timers.replace(key.1, Some(timer));
            }
            RowKind::Account => {
                state.restore_avatar(id)?;
                sessions.restore_session(id, decode(row)?, &mut state);
            }
            RowKind::PendingHandler => tx.backlog.restore((id, key.2), decode(row)?),
            RowKind::Clock => state.now = state.now.max(decode(row)?),
            RowKind::Notice => sessions.restore_notice(id, key.2, decode(row)?),
            RowKind::Receipt => receipts.restore(key, decode(row)?),
            RowKind::Placement => live.restore_placement(id, decode(row)?),
            _ => state.restore_row(key, row)?,
        }
        Some(())
    }
}
