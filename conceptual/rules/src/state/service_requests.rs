//! The requests to outside services that have not been answered.

use std::collections::BTreeMap;
use std::rc::Rc;

use dee_model::asset::Hash;
use dee_model::ids::EntityId;
use dee_model::service::ServiceRequest;
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::callback::Callback;
use super::entities::Entities;
use super::error::RuleError;
use super::table::{Row, RowId, Table};
use super::undo::UndoLog;
use crate::limits::MAX_WAITING_SERVICE_REQUESTS;

/// The bytes of a hash that make an idempotency key.
const KEY_BYTES: usize = 16;
/// The first half of every row's key, since a request outlives the entity that made it.
const ALL: EntityId = EntityId(0);

/// Keyed by a number that rises in the order of making.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PendingServiceRequest {
    pub(crate) request: ServiceRequest,
    /// The entity and the method that take the answer.
    pub(crate) listener: Option<(EntityId, Callback)>,
    /// The actor whose verb made it.
    pub(crate) actor: Option<EntityId>,
}

impl Row for PendingServiceRequest {
    const KIND: RowKind = RowKind::ServiceRequest;
    /// How many each service has.
    type Index = BTreeMap<String, usize>;

    fn index(&self, counts: &mut Self::Index, _: RowId, present: bool) {
        let count = counts.entry(self.request.service.clone()).or_default();
        *count = if present { *count + 1 } else { *count - 1 };
    }

    fn is_valid(&self, _: &Entities, (first, _): RowId) -> bool {
        first == ALL.0
    }
}

#[derive(Default)]
pub(crate) struct ServiceRequests {
    pub(super) table: Table<PendingServiceRequest>,
    /// Keys are a chain of hashes. It is not stored, so a restored backup never gives a new request an old key.
    key_chain: Hash,
}

impl ServiceRequests {
    pub(crate) fn get(&self, number: u64) -> Option<&PendingServiceRequest> {
        self.table.get((ALL.0, number))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u64, &PendingServiceRequest)> {
        self.table.all_of(ALL)
    }

    /// Makes later keys depend on these bytes too.
    pub(crate) fn mix_into_keys(&mut self, entropy: &[u8]) {
        self.key_chain = Hash::of(&[&self.key_chain.0, entropy].concat());
    }

    pub(crate) fn next_key(&mut self) -> String {
        self.mix_into_keys(&[]);
        hex::encode(&self.key_chain.0[..KEY_BYTES])
    }

    pub(crate) fn add(
        &mut self,
        undo: &mut UndoLog,
        pending: PendingServiceRequest,
    ) -> Result<(), RuleError> {
        let service = &pending.request.service;
        if self.table.index().get(service).is_some_and(|count| *count >= MAX_WAITING_SERVICE_REQUESTS) {
            return Err(RuleError(format!(
                "the service \"{service}\" is at the limit of {MAX_WAITING_SERVICE_REQUESTS} waiting requests"
            )));
        }
        self.table.append(undo, ALL, pending);
        Ok(())
    }

    pub(crate) fn take(&mut self, undo: &mut UndoLog, number: u64) -> Option<PendingServiceRequest> {
        let pending = self.get(number).cloned();
        self.table.set(undo, (ALL.0, number), None);
        pending
    }

    /// Has a request's answer go to another method or, given none, to nobody.
    pub(crate) fn redirect(&mut self, undo: &mut UndoLog, number: u64, method: Option<Rc<str>>) {
        let Some(mut pending) = self.get(number).cloned() else { return };
        let listener = pending.listener.zip(method);
        pending.listener = listener.map(|((id, callback), method)| (id, Callback { method, ..callback }));
        self.table.set(undo, (ALL.0, number), Some(pending));
    }
}
