//! Starts the rules from what a store holds and from a game folder, which may have changed meanwhile.

use std::mem;
use std::rc::Rc;

use dee_cluster_protocol::record::Action;
use dee_model::ids::{EntityId, Term};
use dee_model::time::Time;
use dee_model::wire;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;

use crate::Conceptual;
use crate::accounts::Accounts;
use crate::custody::Custody;
use crate::journal::Journal;
use crate::limits::MIN_TIMER;
use crate::live::{self, Archive, Authors, History, Offer};
use crate::players::Account;
use crate::runtime::Vm;
use crate::state::{Body, Entity, Pending, Schema, Timer};
use dee_compiler::{Diagnostic, Folder};
use dee_store::{EntityRow, Kind, RowKey, StoreError, Stored};

/// Far beyond any id that was given out, and well within what a Lua handle holds.
const MAX_STORED_ID: u64 = 1 << 56;

fn decode<T: DeserializeOwned>(row: &[u8]) -> Option<T> {
    wire::decode(row).ok()
}

fn damaged(RowKey(kind, number, _): RowKey) -> Vec<Diagnostic> {
    let error = StoreError::Damaged(format!("{kind:?} {number} does not fit the rest"));
    vec![Diagnostic::new("store", 0, error.to_string())]
}

/// The latest time that the world has seen. It must go on from there, whatever the machine's clock says.
pub fn stored_time(stored: &Stored) -> Time {
    let rows = |kind| stored.rows().filter(move |(key, _)| key.0 == kind).map(|(_, row)| row);
    // A store of format 2 has no clock, but a timer that repeats is never more than a period away.
    let by_timers =
        || rows(Kind::Timer).filter_map(decode).filter_map(|it: Timer| Some(it.due - it.every?)).max();
    rows(Kind::Clock).find_map(decode).or_else(by_timers).unwrap_or_default()
}

/// The live content, if there is any.
pub fn stored_folder(stored: &Stored) -> Option<Folder> {
    let (row, files) = stored.live_content();
    (row.version > 0).then(|| live::folder(&files))
}

impl Conceptual {
    /// Starts the rules on the one folder that their world has.
    pub fn start(folder: Folder, stored: Stored, now: Time, seed: u64) -> Result<Self, Vec<Diagnostic>> {
        let offer = Offer { folder, source: String::new(), author: String::new() };
        Self::start_on(Some(offer), stored, now, seed)
    }

    /// Starts the rules, on the stored content if no folder is offered. What a folder has changed is a reload, and
    /// is refused for the same reasons, except that a conflict with another author is only logged. Nothing is stored
    /// until the first [`Self::take_commit`].
    pub fn start_on(
        offer: Option<Offer>,
        stored: Stored,
        now: Time,
        seed: u64,
    ) -> Result<Self, Vec<Diagnostic>> {
        let (mut history, mut journal) = (History::restore(&stored), Journal::new(stored.term));
        let folders = stored.rows().filter(|(key, _)| key.0 == Kind::Folder);
        history.authors = Authors::restore(history.live(), folders, journal.changes()).map_err(damaged)?;
        let (candidate, conflict) = history.at_start(offer)?;
        let mut rules = Self { journal, ..Self::empty(candidate.vm.clone(), history, &stored, seed) };
        rules.set_now(now);
        if let Some(conflict) = conflict {
            let text =
                format!("the folder was refused, so the world starts on its stored content:\n{conflict}");
            rules.log.write(rules.now(), true, text);
        }
        let (mut names, mut bodies) = (FxHashSet::default(), Vec::new());
        stored.consume(|key, row| {
            bodies.extend((key.0 == Kind::Body).then_some(EntityId(key.1)));
            rules.restore(key, row, &mut names).ok_or_else(|| damaged(key))
        })?;
        rules.adopt(candidate, false, &bodies)?;
        Ok(rules)
    }

    fn empty(rules: Rc<Vm>, history: History, stored: &Stored, seed: u64) -> Self {
        Self {
            state: Rc::default(),
            rules,
            // The term is mixed in so that a restart with the same seed does not draw the same numbers again.
            random: Pcg64Mcg::seed_from_u64(seed ^ stored.term.0.rotate_left(32)),
            journal: Journal::new(stored.term),
            // Its very first commit has a new term, which fences out the process that it replaces.
            custody: Custody::new(Term(stored.term.0 + 1)),
            sessions: Default::default(),
            accounts: Accounts::new([seed, stored.term.0].map(u64::to_le_bytes).as_flattened()),
            receipts: Default::default(),
            subscriptions: Default::default(),
            personal: Default::default(),
            queues: Default::default(),
            creatures: Default::default(),
            archive: Archive::default(),
            history,
            placed: Default::default(),
            undos: Default::default(),
            log: Default::default(),
            profile: Default::default(),
            scheduler: Default::default(),
            inbox: Default::default(),
            backlog: Default::default(),
            changes: Default::default(),
            waiting_timers: Default::default(),
            departures: Default::default(),
            stopped: false,
        }
    }

    /// Takes in one row; nothing if it is malformed or refers to what is not there.
    fn restore(&mut self, key: RowKey, row: &[u8], names: &mut FxHashSet<Rc<str>>) -> Option<()> {
        let (mut state, id) = (self.state.borrow_mut(), EntityId(key.1));
        match key.0 {
            Kind::Folder => {}
            Kind::Numbering => state.schema = Rc::new(Schema::stored(decode(row)?)),
            Kind::Entity => {
                let EntityRow { entity_type, world, name, fields } = decode::<EntityRow>(row)?;
                state.schema.numbering.types.get(entity_type.0 as usize)?;
                ((state.next_id().0..MAX_STORED_ID).contains(&id.0) && state.schema.has_numbered(world))
                    .then_some(())?;
                let exists = fields.is_some();
                // Entities share the text of their fields' names.
                let mut shared = |name: String| {
                    names.get(&*name).cloned().unwrap_or_else(|| {
                        let name = Rc::<str>::from(name);
                        names.insert(name.clone());
                        name
                    })
                };
                let mut written: Vec<_> =
                    fields.into_iter().flatten().map(|(name, it)| (shared(name), it)).collect();
                written.shrink_to_fit();
                state.restore(id, Entity::new(entity_type, world, name.map(Rc::from), written), exists);
            }
            Kind::Body => {
                let body = decode::<Box<Body>>(row)
                    .filter(|body| body.record.entity == id && state.can_store(&body.record))?;
                state.restore_body(id, body)?;
            }
            Kind::Request => {
                state.body(id)?;
                let pending = decode::<Pending>(row)?;
                if let Action::MoveTo(place) = pending.action {
                    state.schema.has_numbered(place.world).then_some(())?;
                }
                state.swap_request(id, key.2, Some(pending));
            }
            Kind::Timer => {
                let timer = decode::<Timer>(row).filter(|timer| state.get(timer.entity).is_some())?;
                timer.every.is_none_or(|period| period >= MIN_TIMER).then_some(())?;
                state.swap_timer(key.1, Some(timer));
            }
            Kind::Account => {
                state.restore_avatar(id)?;
                let mut account: Account = decode(row)?;
                for ((target, verb), until) in mem::take(&mut account.cooldowns) {
                    state.cool(id, target, verb, until);
                }
                self.sessions.restore_account(id, account, state.now);
            }
            Kind::Task => self.backlog.restore((id, key.2), decode(row)?),
            Kind::Clock => state.now = state.now.max(decode(row)?),
            Kind::Notice => self.sessions.restore_notice(id, key.2, decode(row)?),
            Kind::Receipt => self.receipts.restore(key, decode(row)?),
            Kind::Placement => self.placed.insert(id, decode(row)?),
            _ => state.restore_entry(key, row)?,
        }
        Some(())
    }
}
