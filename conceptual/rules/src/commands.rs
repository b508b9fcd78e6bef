//! An operator's commands to the rules.

use dee_admin_protocol::accounts::StaffLog;
use dee_admin_protocol::entities::{BodyView, EntityView};
use dee_admin_protocol::versions::{ContentChange, Pruned};
use dee_admin_protocol::{
    AdminError, AdminReply, AdminResult, AuthoredRequest, KeyedRequest, KeyedStep, Outage, RequestId,
    RulesRequest,
};
use dee_cluster_protocol::message::ToManager;
use dee_model::ids::{ContentVersion, EntityId, NodeId, WorldId};
use dee_model::time::Tick;
use dee_model::value::Value;

use mlua::MultiValue;
use rand::Rng;

use crate::Conceptual;
use crate::receipts::ReceiptId;
use crate::runtime::options::to_value;
use crate::runtime::{Failure, Run};
use crate::schedule::PendingCommand;

const OVERTAKEN: &str = "a later change went live while this one was being prepared";

impl Conceptual {
    /// Carries a command out and answers it, unless its content must first be loaded or migrated.
    pub(crate) fn try_command(&mut self, mut pending: PendingCommand) {
        if self.changes.is_overtaken(&pending) {
            return self.give_up_on(&pending, OVERTAKEN);
        }
        self.history.preparation.replace(pending.preparation);
        let AuthoredRequest { author, request } = pending.command.clone();
        let answer = self.take_command((pending.from, pending.call), &author, request);
        pending.preparation = self.history.preparation.take();
        if pending.preparation.recall.is_waiting() {
            return self.archive.push(pending);
        } else if pending.preparation.is_unfinished() {
            return self.keep_waiting(pending);
        } else if pending.replaces_content() && matches!(answer, Some(Ok(_))) {
            for overtaken in self.changes.take_overtaken(pending.number) {
                self.give_up_on(&overtaken, OVERTAKEN);
            }
        }
        if let Some(answer) = answer {
            self.journal.reply(pending.from, ToManager::Answer(pending.call, answer));
        }
    }

    pub(crate) fn prepare_next_change(&mut self) {
        let Some(mut pending) = self.changes.pop() else { return };
        pending.preparation.step(&self.state.borrow(), self.random.next_u64());
        if self.stopped {
            self.give_up_on(&pending, "the world is stopping");
        } else if pending.preparation.is_unfinished() {
            self.keep_waiting(pending);
        } else {
            self.try_command(pending);
        }
    }

    fn keep_waiting(&mut self, pending: PendingCommand) {
        if let Some(oldest) = self.changes.push(pending) {
            self.give_up_on(&oldest, "too many later changes are being prepared");
        }
    }

    fn give_up_on(&mut self, pending: &PendingCommand, reason: &str) {
        let refusal = Err(match pending.command.request {
            // Another attempt under the same key may go live, so this must not become the key's result.
            RulesRequest::Keyed(_) => Outage::GaveWay.into(),
            _ => AdminError::failed(format!("{reason}, so nothing of it has been made live")),
        });
        self.journal.reply(pending.from, ToManager::Answer(pending.call, refusal));
    }

    /// The answer, unless that is to be sent later.
    fn take_command(
        &mut self,
        from: (NodeId, RequestId),
        author: &str,
        request: RulesRequest,
    ) -> Option<AdminResult> {
        match request {
            _ if self.stopped => Some(Err(Outage::Stopping.into())),
            RulesRequest::Keyed(keyed) => {
                self.take_keyed(from, author, *keyed).unwrap_or_else(|error| Some(Err(error)))
            }
            request => self.take_ask(author, request, from),
        }
    }

    /// A command and its receipt are written in one call, so no commit comes between them.
    fn take_keyed(
        &mut self,
        from: (NodeId, RequestId),
        author: &str,
        KeyedRequest { token, key, step }: KeyedRequest,
    ) -> Result<Option<AdminResult>, AdminError> {
        let (id, now) = (ReceiptId::new(self.state.borrow().whose(&token)?.name, key), self.now());
        let progress = match step {
            KeyedStep::Recall => self.receipts.progress(&id)?,
            KeyedStep::Finish(steps, reply) => {
                self.receipts.finish(&id, (steps, reply), now, self.journal.changes())?
            }
            KeyedStep::Run(step, command) => {
                return Ok(self.receipts.answer(&id, step, &token)?.or_else(|| {
                    let answer = self.take_command(from, author, *command)?;
                    // A command whose content is still being prepared will be tried again.
                    if !self.history.preparation.borrow().is_unfinished() {
                        self.receipts.keep_answer((&id, step, &token), &answer, now, self.journal.changes());
                    }
                    Some(answer)
                }));
            }
        };
        Ok(Some(Ok(AdminReply::Progress(progress))))
    }

    pub(crate) fn audit(&mut self, by: &str, subject: &str, action: &str) {
        self.change(|state| state.write_down(StaffLog::Audit, by, subject, action));
    }

    /// Notes a change of content in the audit log, and warns of the broken assets that it has made live.
    pub(crate) fn audited(&mut self, by: &str, action: &str, mut change: ContentChange) -> AdminReply {
        if change.changed {
            for fault in &self.rules.content.broken_assets {
                let warning = format!("{fault} (players get a placeholder, or silence)");
                self.log.write(self.state.borrow().now, true, warning.clone());
                change.changes.push(warning);
            }
            self.audit(by, &format!("content version {}", change.version), action);
        }
        AdminReply::Change(change)
    }

    pub(crate) fn prune(&mut self, keep: u64, author: &str) -> Result<Pruned, String> {
        let (through, files) = self.history.unused(keep)?;
        let versions = through - self.history.row().pruned;
        if versions == 0 {
            return Ok(Pruned { versions, files: 0, first: ContentVersion(through + 1) });
        }
        self.history.prune(through, &files, self.journal.changes());
        self.audit(author, &format!("content versions up to {through}"), "prune");
        Ok(Pruned { versions, files: files.len() as u64, first: ContentVersion(through + 1) })
    }

    /// Runs a chunk as one transaction, and gives what it returned and logged. An error in it goes to whoever sent
    /// it, and not to the log. Scripts poll from the command line, so from there only a change is audited.
    pub(crate) fn eval(
        &mut self,
        source: &str,
        caller: Option<&str>,
    ) -> Result<(Value, Vec<String>), Failure> {
        let chunk = self.rules.content.sandbox.compile_eval(source);
        let run = Run { acting: None, read_only: false, seed: self.random.next_u64() };
        let evaluate = || {
            self.rules.run(&self.state, run, |_, lua| {
                let returned: MultiValue = chunk.map_err(mlua::Error::external)?.call(())?;
                returned.iter().map(|value| to_value(lua, value)).collect::<mlua::Result<Vec<_>>>()
            })
        };
        let (result, lines) = if self.profile.tracer.wants(None, self.now()) {
            let (result, lines) = dee_script::record(evaluate);
            (result, Some(lines))
        } else {
            (evaluate(), None)
        };
        self.note_run("an eval".into(), None, result.as_ref().err(), lines);
        let mut state = self.state.borrow_mut();
        if caller.is_some() || !state.steps.is_empty() {
            state.write_down(StaffLog::Audit, caller.unwrap_or("command line"), "eval", source);
        }
        let printed = state.said.clone();
        self.log.collect(&mut state);
        drop(state);
        self.accept_steps();
        // What it returns may show the time, which must not be later than the time that a restart goes on from.
        if result.as_ref().is_ok_and(|values| !values.is_empty()) {
            self.journal.note_time(self.now());
        }
        result.map(|mut values| {
            (if values.len() > 1 { Value::list(values) } else { values.pop().unwrap_or_default() }, printed)
        })
    }

    /// The entity with this name in "main", or account, or name in any world, or `#id`.
    pub(crate) fn named(&self, name: &str) -> Result<EntityId, String> {
        let state = self.state.borrow();
        let numbered =
            || name.strip_prefix('#')?.parse().ok().map(EntityId).filter(|id| state.was_issued(*id));
        let found = state.find(WorldId::MAIN, name).or_else(|| state.player(name));
        let found = found.or_else(|| state.named(name).first().copied()).or_else(numbered);
        let id = found.ok_or_else(|| format!("there is no entity or player named \"{name}\""))?;
        state.living(id).map(|_| id)
    }

    pub(crate) fn view(&self, id: EntityId) -> Option<EntityView> {
        let state = self.state.borrow();
        let (entity, blueprint) = (state.get(id)?, state.blueprint(id)?);
        let fields = blueprint
            .slots
            .iter()
            .map(|slot| (slot.name.to_string(), entity.read(slot).at(state.now).into_owned()));
        Some(EntityView {
            id,
            name: entity.name.as_deref().map(str::to_owned),
            entity_type: blueprint.declared.name.clone(),
            fields: fields.filter(|(_, value)| *value != Value::Nil).collect(),
            body: self.stored_body(id),
        })
    }

    /// An entity's body as it was last saved, if it has one in a world.
    pub fn stored_body(&self, id: EntityId) -> Option<BodyView> {
        let state = self.state.borrow();
        let (record, catalog) = (&state.body(id).filter(|body| body.present)?.record, &state.schema.catalog);
        let zone = catalog.world(record.world)?.zone_at(record.pose.position);
        Some(BodyView {
            entity: id,
            tick: Tick(0),
            position: record.pose.position,
            velocity: record.velocity,
            asleep: record.asleep || catalog.types.get(&record.entity_type)?.is_scenery(),
            zone,
            zone_name: catalog.zone_name(zone),
            node: None,
        })
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Refused(reason) => write!(f, "refused: {reason}"),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}
