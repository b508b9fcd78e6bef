//! What has been done under each caller's idempotency keys.
//!
//! A receipt is written in the commit that has its request's effect, so the two are stored together or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bytes::Bytes;
use dee_admin_protocol::idempotency::{HttpReply, MAX_KEPT_BYTES, Progress, seal, unseal};
use dee_admin_protocol::{AdminError, AdminErrorKind, AdminResult};
use dee_model::asset::Hash;
use dee_model::idempotency::IdempotencyKey;
use dee_model::interface::PlayerRefusal;
use dee_model::secret::Secret;
use dee_model::time::Time;
use dee_model::wire;
use dee_store::{Changes, RowKey, RowKind};
use serde::{Deserialize, Serialize};

const LIFETIME: Duration = Duration::from_secs(7 * 86_400);
/// Past this, a caller's oldest receipts are dropped.
const MAX_CALLER_BYTES: usize = 4 << 20;
/// Past this total, the heaviest caller's oldest receipts are dropped, so nobody can push out a lighter caller's.
const MAX_BYTES: usize = 32 << 20;
/// What a receipt is charged besides its contents.
const OVERHEAD_BYTES: usize = 256;
/// Receipts that one write drops for their age, which keeps that write small.
const MAX_EXPIRED_AT_ONCE: usize = 16;

const OTHER_REQUEST: &str = "that idempotency key has been used for another request";
const ANSWERED: &str = "the request with that idempotency key has been answered";

/// One caller's one key.
pub(crate) struct ReceiptId {
    caller: String,
    row: RowKey,
    fingerprint: Hash,
}

impl ReceiptId {
    pub(crate) fn new(caller: String, key: IdempotencyKey) -> Self {
        let Hash(hash) = Hash::of(&[&key.id.0, caller.as_bytes()].concat());
        // A store's keys are signed integers, so each half has 63 bits.
        let half = |index: usize| u64::from_le_bytes(hash.as_chunks().0[index]) >> 1;
        Self { caller, row: RowKey(RowKind::Receipt, half(0), half(1)), fingerprint: key.fingerprint }
    }
}

/// It is stored as an array, so a new field goes last, with a default.
#[derive(Serialize, Deserialize)]
pub(crate) struct Receipt {
    caller: String,
    fingerprint: Hash,
    /// Rises with each that is written.
    number: u64,
    written: Time,
    stage: Stage,
}

#[derive(Serialize, Deserialize)]
enum Stage {
    /// The answers to its commands so far.
    Commands(Vec<KeptAnswer>),
    Verb(Result<(), PlayerRefusal>),
    Replied(HttpReply),
}

/// Answers stay encoded, so that a receipt still loads when a later release has changed their shape.
#[derive(Clone, Serialize, Deserialize)]
enum KeptAnswer {
    Plain(Bytes),
    /// It has a token in it, and opens only with the token that asked for it.
    Sealed(Bytes),
    TooLong,
}

impl Receipt {
    fn bytes(&self) -> usize {
        let length = |answer: &KeptAnswer| match answer {
            KeptAnswer::Plain(bytes) | KeptAnswer::Sealed(bytes) => bytes.len(),
            KeptAnswer::TooLong => 0,
        };
        OVERHEAD_BYTES
            + match &self.stage {
                Stage::Commands(answers) => answers.iter().map(length).sum(),
                Stage::Verb(outcome) => outcome.as_ref().err().map_or(0, |refusal| refusal.0.len()),
                Stage::Replied(reply) => reply.body.len(),
            }
    }
}

#[derive(Default)]
struct CallerUsage {
    bytes: usize,
    oldest_first: BTreeSet<(u64, RowKey)>,
}

#[derive(Default)]
pub(crate) struct Receipts {
    rows: BTreeMap<RowKey, Receipt>,
    oldest_first: BTreeSet<(u64, RowKey)>,
    usage: BTreeMap<String, CallerUsage>,
    /// The callers, by the bytes of their shares.
    smallest_first: BTreeSet<(usize, String)>,
    bytes: usize,
}

impl Receipts {
    pub(crate) fn restore(&mut self, row: RowKey, receipt: Receipt) {
        self.replace(row, Some(receipt));
    }

    pub(crate) fn progress(&self, id: &ReceiptId) -> Result<Progress, AdminError> {
        Ok(match self.stage(id)? {
            Some(Stage::Replied(reply)) => Progress::Replied(reply.clone()),
            Some(Stage::Verb(outcome)) => Progress::Unfinished { verb: Some(outcome.clone()) },
            Some(Stage::Commands(_)) | None => Progress::Unfinished { verb: None },
        })
    }

    /// The answer that a request's command of this number has had; nothing if the command is to be run.
    pub(crate) fn answer(
        &self,
        id: &ReceiptId,
        step: usize,
        token: &Secret,
    ) -> Result<Option<AdminResult>, AdminError> {
        let done = |why: &str| AdminError::new(AdminErrorKind::Conflict, why);
        let bytes = match self.stage(id)? {
            None => return Ok(None),
            Some(Stage::Commands(answers)) => match answers.get(step) {
                None => return Ok(None),
                Some(KeptAnswer::Plain(bytes)) => bytes.clone(),
                Some(KeptAnswer::Sealed(bytes)) => unseal(token.0.as_bytes(), bytes)
                    .ok_or_else(|| done("that was done, and its answer is only for the token that asked"))?,
                Some(KeptAnswer::TooLong) => {
                    return Err(done("that was done, but its answer was too long to keep"));
                }
            },
            Some(Stage::Verb(_) | Stage::Replied(_)) => return Err(done(ANSWERED)),
        };
        wire::decode(&bytes).map(Some).map_err(|_| done("that was done, by another release of the server"))
    }

    pub(crate) fn keep_answer(
        &mut self,
        (id, step, token): (&ReceiptId, usize, &Secret),
        answer: &AdminResult,
        now: Time,
        changes: &mut Changes,
    ) {
        let bytes = wire::encode(answer);
        let kept = match answer {
            _ if bytes.len() > MAX_KEPT_BYTES => KeptAnswer::TooLong,
            Ok(answer) if answer.has_secret() => KeptAnswer::Sealed(seal(token.0.as_bytes(), &bytes)),
            _ => KeptAnswer::Plain(bytes),
        };
        let mut answers = match self.stage(id) {
            Ok(Some(Stage::Commands(answers))) => answers.clone(),
            _ => Vec::new(),
        };
        if answers.len() == step {
            answers.push(kept);
            self.write(id, Stage::Commands(answers), now, changes);
        }
    }

    /// What a request's verb came to; nothing if the verb is to be run.
    pub(crate) fn verb_outcome(&self, id: &ReceiptId) -> Option<Result<(), PlayerRefusal>> {
        Some(match self.stage(id).transpose()? {
            Ok(Stage::Verb(outcome)) => outcome.clone(),
            Ok(Stage::Commands(_) | Stage::Replied(_)) => Err(ANSWERED.into()),
            Err(refusal) => Err(refusal.into()),
        })
    }

    pub(crate) fn keep_verb_outcome(
        &mut self,
        id: &ReceiptId,
        outcome: Result<(), PlayerRefusal>,
        now: Time,
        changes: &mut Changes,
    ) {
        self.write(id, Stage::Verb(outcome), now, changes);
    }

    /// Keeps a reply that was made from `steps` answers. If there have been more, another attempt has done something
    /// that this reply knows nothing of.
    pub(crate) fn finish(
        &mut self,
        id: &ReceiptId,
        (steps, reply): (usize, HttpReply),
        now: Time,
        changes: &mut Changes,
    ) -> Result<Progress, AdminError> {
        let is_whole = match self.stage(id)? {
            None => true,
            Some(Stage::Commands(answers)) => answers.len() <= steps,
            Some(Stage::Verb(outcome)) => steps > 0 && outcome.is_ok() == (reply.status < 400),
            Some(Stage::Replied(_)) => false,
        };
        if is_whole && reply.body.len() <= MAX_KEPT_BYTES {
            self.write(id, Stage::Replied(reply), now, changes);
        }
        self.progress(id)
    }

    /// Drops an erased account's receipts. Others' replies that name it lose their bodies, and are still not repeated.
    pub(crate) fn forget(&mut self, name: &str, changes: &mut Changes) {
        let own = self.usage.get(name).into_iter().flat_map(|used| &used.oldest_first);
        Vec::from_iter(own.map(|(_, row)| *row)).into_iter().for_each(|row| self.delete(row, changes));
        let quoted = serde_json::Value::from(name).to_string();
        let emptied = self.rows.iter().filter_map(|(row, receipt)| match &receipt.stage {
            Stage::Replied(reply) if str::from_utf8(&reply.body).is_ok_and(|body| body.contains(&quoted)) => {
                let stage = Stage::Replied(HttpReply { status: reply.status, body: Bytes::new() });
                Some((*row, Receipt { caller: receipt.caller.clone(), stage, ..*receipt }))
            }
            _ => None,
        });
        for (row, receipt) in Vec::from_iter(emptied) {
            changes.put(row, Some(&receipt));
            self.replace(row, Some(receipt));
        }
    }

    fn stage(&self, id: &ReceiptId) -> Result<Option<&Stage>, AdminError> {
        match self.rows.get(&id.row) {
            Some(receipt) if receipt.fingerprint != id.fingerprint => {
                Err(AdminError::new(AdminErrorKind::Invalid, OTHER_REQUEST))
            }
            receipt => Ok(receipt.map(|receipt| &receipt.stage)),
        }
    }

    fn write(&mut self, id: &ReceiptId, stage: Stage, now: Time, changes: &mut Changes) {
        let number = self.oldest_first.last().map_or(0, |(last, _)| last.saturating_add(1));
        let receipt =
            Receipt { caller: id.caller.clone(), fingerprint: id.fingerprint, number, written: now, stage };
        changes.put(id.row, Some(&receipt));
        self.replace(id.row, Some(receipt));
        let expired = |(_, row): &&(u64, RowKey)| now.since(self.rows[row].written) > LIFETIME;
        let expired = self.oldest_first.iter().take(MAX_EXPIRED_AT_ONCE).take_while(expired);
        Vec::from_iter(expired.copied()).into_iter().for_each(|(_, row)| self.delete(row, changes));
        while let Some((bytes, caller)) = self.smallest_first.last()
            && (*bytes > MAX_CALLER_BYTES || self.bytes > MAX_BYTES)
            && let Some(&(_, row)) = self.usage[caller].oldest_first.first()
        {
            self.delete(row, changes);
        }
    }

    fn delete(&mut self, row: RowKey, changes: &mut Changes) {
        changes.put(row, None::<&Receipt>);
        self.replace(row, None);
    }

    fn replace(&mut self, row: RowKey, new: Option<Receipt>) {
        if let Some(old) = self.rows.remove(&row) {
            self.index(row, &old, false);
        }
        if let Some(new) = new {
            self.index(row, &new, true);
            self.rows.insert(row, new);
        }
    }

    fn index(&mut self, row: RowKey, receipt: &Receipt, present: bool) {
        let (caller, place, bytes) = (&receipt.caller, (receipt.number, row), receipt.bytes());
        let used = self.usage.entry(caller.clone()).or_default();
        self.smallest_first.remove(&(used.bytes, caller.clone()));
        if present {
            (used.bytes, self.bytes) = (used.bytes + bytes, self.bytes + bytes);
            used.oldest_first.insert(place);
            self.oldest_first.insert(place);
        } else {
            (used.bytes, self.bytes) = (used.bytes - bytes, self.bytes - bytes);
            used.oldest_first.remove(&place);
            self.oldest_first.remove(&place);
        }
        if used.bytes == 0 {
            self.usage.remove(caller);
        } else {
            self.smallest_first.insert((used.bytes, caller.clone()));
        }
    }
}
