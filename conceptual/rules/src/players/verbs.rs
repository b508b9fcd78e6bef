//! Verbs: each numbered use takes effect once and in order, after the engine's checks and the class's own.

use std::hint::black_box;
use std::rc::Rc;
use std::time::Duration;

use dee_client_protocol::message::{Act, MenuEntry, Reply};
use dee_cluster_protocol::message::{ToGateway, Vantage};
use dee_model::idempotency::IdempotencyKey;
use dee_model::ids::EntityId;
use dee_model::limits::MAX_VERBS_IN_FLIGHT;
use dee_model::value::Value;
use dee_script::to_lua;
use mlua::{Function, IntoLuaMulti, Value as LuaValue};

use super::checks::{check_arguments, check_offer, shortened, unknown_to};
use super::{Link, built_in};
use crate::Conceptual;
use crate::limits::MAX_SECONDS;
use crate::receipts::ReceiptId;
use crate::runtime::{Failure, Handle};
use crate::transaction::Handler;
use dee_compiler::{Class, MAY_ACT, Range, Verb};
use dee_store::{Kind, RowKey};

pub(super) const GONE: &str = "It is not there any more.";
pub(super) const NO_SUCH_VERB: &str = "You cannot do that to it.";

/// What a player is told of a handler that was undone. A script's error is for the log, not for players.
pub(super) fn excuse(failure: Failure) -> String {
    match failure {
        Failure::Refused(reason) => reason,
        Failure::Fault(_) => "That did not work, because of an error in the game's rules.".to_owned(),
    }
}

impl Conceptual {
    /// The avatar or the creature that a connection is for.
    pub(crate) fn actor_on(&self, link: Link) -> Option<EntityId> {
        let creature = || Some(EntityId(link.1.0)).filter(|id| self.creatures.link(*id) == Some(link));
        self.sessions.links.get(&link).copied().or_else(creature)
    }

    pub(crate) fn link_of(&self, actor: EntityId) -> Option<Link> {
        self.sessions.account(actor).map_or_else(|| self.creatures.link(actor), |account| account.link)
    }

    pub(crate) fn act(&mut self, link: Link, act: Act, vantage: Vantage) {
        let Some(actor) = self.actor_on(link) else { return };
        // A creature's link never sends a verb again, so it needs no replies kept.
        if let Some(replies) = self.sessions.account(actor).map(|account| &account.replies)
            && act.number <= replies.back().map_or(0, |reply| reply.number)
        {
            let kept = replies.iter().find(|reply| reply.number == act.number).cloned();
            let forgotten =
                || Reply { number: act.number, refusal: Some("That was answered long ago.".to_owned()) };
            return self.journal.reply(link.0, ToGateway::Reply(link.1, kept.unwrap_or_else(forgotten)));
        }
        if self.queues.first(actor).is_some() || self.awaited_by(actor, &act).is_some() {
            self.queues.push(actor, act, vantage, self.now());
        } else {
            self.perform(actor, act, vantage);
        }
    }

    /// Takes the gateway's latest measurement for a verb, if that has yet to run.
    pub(crate) fn remeasured(&mut self, link: Link, number: u64, latest: Vantage) {
        let actor = self.actor_on(link);
        if let Some(vantage) =
            self.inbox.vantage(link, number).or_else(|| self.queues.vantage(actor?, number))
        {
            *vantage = latest;
        }
    }

    /// Brings the entities that some verbs name into the processor's cache, and changes nothing. Fetching a
    /// burst's together takes little longer than fetching one.
    pub fn foresee<'a>(&self, acts: impl Iterator<Item = &'a Act>) {
        let named = acts.flat_map(|act| {
            let given = act
                .args
                .iter()
                .filter_map(|(_, it)| if let Value::Entity(id) = it { Some(*id) } else { None });
            given.chain([act.target])
        });
        let (state, named) = (self.state.borrow(), Vec::from_iter(named));
        // One pass for each pointer that is followed, so that no load in a pass waits for another.
        let entities = Vec::from_iter(named.into_iter().filter_map(|id| state.get(id)));
        let fields = Vec::from_iter(entities.into_iter().map(|it| (it.entity_type, it.fields.first())));
        for (entity_type, first) in fields {
            black_box((entity_type, first.map(|(name, value)| (name.len(), matches!(value, Value::Nil)))));
        }
    }

    pub(crate) fn resume_next_verb(&mut self) {
        if let Some(actor) = self.queues.take_ready(self.now()) {
            self.resume_verb(actor);
        }
    }

    /// Runs an actor's first waiting verb if its entity has had its answers, or refuses it if it has waited too long.
    pub(crate) fn resume_verb(&mut self, actor: EntityId) {
        let (now, awaited) =
            (self.now(), self.queues.first(actor).and_then(|act| self.awaited_by(actor, act)));
        if let Some(entity) = awaited.filter(|_| !self.queues.has_waited_enough(actor, now)) {
            return self.queues.block(actor, entity);
        }
        let Some((act, vantage)) = self.queues.pop(actor, now) else { return };
        if awaited.is_some() {
            let reply = Reply { number: act.number, refusal: Some("It is busy.".to_owned()) };
            self.answer(actor, self.link_of(actor), reply);
        } else {
            self.perform(actor, act, vantage);
        }
    }

    /// The entity that a verb must wait for, if it must.
    fn awaited_by(&self, actor: EntityId, act: &Act) -> Option<EntityId> {
        let state = self.state.borrow();
        built_in::addressee(&state, actor, act).filter(|entity| state.is_waiting(*entity))
    }

    fn perform(&mut self, actor: EntityId, act: Act, vantage: Vantage) {
        let (link, number) = (self.link_of(actor), act.number);
        let refusal = self.run_verb_once(actor, act, &vantage).err();
        self.answer(actor, link, Reply { number, refusal });
    }

    /// Runs a verb, unless it has an idempotency key under which one has been run before.
    fn run_verb_once(&mut self, actor: EntityId, mut act: Act, vantage: &Vantage) -> Result<(), String> {
        let receipt = IdempotencyKey::take_from(&mut act.args)
            .and_then(|key| Some(ReceiptId::new(self.state.borrow().account_of(actor)?.to_owned(), key)));
        let Some(receipt) = receipt else { return self.run_verb(actor, act, vantage) };
        self.receipts.verb_outcome(&receipt).unwrap_or_else(|| {
            let (outcome, now) = (self.run_verb(actor, act, vantage), self.now());
            self.receipts.keep_verb_outcome(&receipt, outcome.clone(), now, self.journal.changes());
            outcome
        })
    }

    /// Stores a reply in the commit that has the verb's effects, and sends it.
    fn answer(&mut self, actor: EntityId, link: Option<Link>, reply: Reply) {
        if let Some(account) = self.sessions.accounts.get_mut(&actor) {
            if account.replies.len() == MAX_VERBS_IN_FLIGHT {
                account.replies.pop_front();
            }
            account.replies.push_back(reply.clone());
            self.journal.mark(RowKey::of(Kind::Account, actor));
        }
        // A client that has the reply also has the dialogue, the panel and the holdings that the verb gave it.
        self.publish_personal();
        if let Some((gateway, connection)) = link {
            self.journal.reply(gateway, ToGateway::Reply(connection, reply));
        }
    }

    fn class_of(&self, id: EntityId) -> Option<Rc<Class>> {
        self.state.borrow().blueprint(id)?.declared.class.clone()
    }

    pub(crate) fn run_verb(&mut self, actor: EntityId, act: Act, vantage: &Vantage) -> Result<(), String> {
        self.state.borrow().get(actor).ok_or("You are not there any more.")?;
        let target = act.target;
        let class = self.class_of(target);
        let Some(verb) = class.as_ref().and_then(|class| class.verbs.get(&act.verb)) else {
            self.state.borrow().get(target).ok_or(GONE)?;
            if !act.verb.starts_with('$') {
                self.catch_guessing(actor);
            }
            return self.run_built_in(actor, &act);
        };
        check_offer(&self.state.borrow(), actor, target, verb, vantage.reach)?;
        self.ask_when(actor, target, verb).map_err(|failure| self.refused(actor, target, verb, failure))?;
        let unknown = unknown_to(&self.state.borrow(), actor, vantage);
        check_arguments(&self.state.borrow(), verb, &act.args, &unknown)?;
        let args = verb.fit_args(act.args).map_err(shortened)?;
        self.profile.tracer.actor = Some(actor);
        self.transact(Handler::Verb(target, &verb.name), |runtime, lua| match &verb.timed {
            None => {
                let table = lua.create_table_with_capacity(0, args.len())?;
                args.iter().try_for_each(|(name, value)| table.raw_set(*name, to_lua(lua, value)?))?;
                let run = || {
                    dee_script::call(lua, &verb.run, (Handle::Entity(target), Handle::Entity(actor), table))
                };
                runtime.for_verb((actor, target, &verb.name), || Value::record(args), run)
            }
            Some(timed) => runtime.begin((actor, target), (verb, timed), Value::record(args)),
        })
        .map_err(|failure| self.refused(actor, target, verb, failure))?;
        if verb.cooldown_s > 0.0 {
            let wait = Duration::from_secs_f64(verb.cooldown_s.min(MAX_SECONDS));
            self.change(|state| state.cool(actor, target, act.verb, state.now + wait));
        }
        Ok(())
    }

    fn refused(&mut self, actor: EntityId, target: EntityId, verb: &Verb, failure: Failure) -> String {
        if let Failure::Refused(reason) = &failure {
            self.report_refusal(actor, target, &verb.name, reason);
        }
        excuse(failure)
    }

    /// A refusal undoes everything, so this is the only way that the rules can learn of one.
    pub(super) fn report_refusal(&mut self, actor: EntityId, target: EntityId, verb: &str, reason: &str) {
        _ = self.notify(actor, "on_refused", &[Value::Entity(target), verb.into(), reason.into()]);
    }

    /// Asks the actor's `may_act`, and then the verb's `when`.
    fn ask_when(&mut self, actor: EntityId, target: EntityId, verb: &Verb) -> Result<(), Failure> {
        let (entity, by) = (Handle::Entity(target), Handle::Entity(actor));
        if let Some(veto) = self.class_of(actor).as_ref().and_then(|class| class.methods.get(MAY_ACT)) {
            self.ask_rules(Handler::Veto(actor), veto, (by, entity, verb.name.as_str()))?;
        }
        let Some(when) = &verb.when else { return Ok(()) };
        self.ask_rules(Handler::When(target, &verb.name), when, (entity, by))
    }

    fn ask_rules(
        &mut self,
        handler: Handler,
        question: &Function,
        args: impl IntoLuaMulti,
    ) -> Result<(), Failure> {
        self.transact(handler, |runtime, lua| {
            Ok(match dee_script::call(lua, question, args)? {
                (true, _) => Ok(()),
                (false, LuaValue::String(reason)) => {
                    Err(runtime.masked(shortened(reason.to_string_lossy()), None)?)
                }
                (false, _) => Err("You cannot do that now.".to_owned()),
            })
        })?
        .map_err(Failure::Refused)
    }

    pub(crate) fn menu(&mut self, link: Link, target: EntityId, vantage: &Vantage) {
        let Some(actor) = self.actor_on(link) else { return };
        let (class, mut entries) = (self.class_of(target), Vec::new());
        let held = self.state.borrow().holders(target).any(|holder| holder == actor);
        let known = unknown_to(&self.state.borrow(), actor, vantage).is_empty();
        let listed = |verb: &&Verb| match verb.range {
            _ if verb.hidden => false,
            Range::Own => actor == target,
            Range::Holder => held,
            Range::Metres(_) => known && !held,
            Range::Any => true,
        };
        for verb in class.iter().flat_map(|class| class.verbs.values()).filter(listed) {
            let offered = check_offer(&self.state.borrow(), actor, target, verb, vantage.reach);
            let refusal = offered.and_then(|()| self.ask_when(actor, target, verb).map_err(excuse)).err();
            entries.push(MenuEntry { verb: verb.name.clone(), label: verb.label.clone(), refusal });
        }
        self.journal.reply(link.0, ToGateway::Menu(link.1, target, entries));
    }
}
