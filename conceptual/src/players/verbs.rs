//! Verbs: each numbered use takes effect once and in order, after the engine's checks and the class's own.

use std::rc::Rc;
use std::time::Duration;

use dee_protocol::client::{Act, MenuEntry, Reply};
use dee_protocol::ids::EntityId;
use dee_protocol::limits::MAX_VERBS_IN_FLIGHT;
use dee_protocol::message::{Reach, ToGateway};
use dee_protocol::value::{Key, Value};
use dee_script::to_lua;
use mlua::Value as LuaValue;

use super::sessions::Link;
use crate::Conceptual;
use crate::content::{Class, Range, Verb};
use crate::limits::{MAX_LINE_BYTES, MAX_SECONDS};
use crate::runtime::{Failure, Handle};
use crate::state::State;
use crate::store::{Kind, RowKey};
use crate::transaction::Handler;

/// How long a verb waits for its entity's answers, holding up its player's later verbs, before it is refused.
const MAX_VERB_WAIT: Duration = Duration::from_secs(10);

/// What a player is told of a handler that was undone. A script's error is for the log, not for players.
fn excuse(failure: Failure) -> String {
    match failure {
        Failure::Refused(reason) => reason,
        Failure::Fault(_) => "That did not work, because of an error in the game's rules.".to_owned(),
    }
}

impl Conceptual {
    pub(crate) fn act(&mut self, link: Link, act: Act, reach: Option<Reach>) {
        let Some(&avatar) = self.sessions.links.get(&link) else { return };
        let account = self.sessions.accounts.get_mut(&avatar).expect("a link is an account's");
        if act.number <= account.replies.back().map_or(0, |reply| reply.number) {
            let kept = account.replies.iter().find(|reply| reply.number == act.number).cloned();
            let forgotten =
                || Reply { number: act.number, refusal: Some("That was answered long ago.".to_owned()) };
            return self.journal.reply(link.0, ToGateway::Reply(link.1, kept.unwrap_or_else(forgotten)));
        }
        if account.verbs.back().is_none_or(|(last, _)| last.number < act.number) {
            account.verbs.push_back((act, reach));
            self.run_verbs(avatar);
        }
    }

    /// Runs the verbs whose entities have had their answers, and refuses those that have waited too long.
    pub(crate) fn resume_verbs(&mut self) {
        if !self.stopped {
            self.sessions
                .waits
                .keys()
                .copied()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|avatar| self.run_verbs(avatar));
        }
    }

    fn run_verbs(&mut self, avatar: EntityId) {
        let now = self.now();
        while let Some(account) = self.sessions.accounts.get_mut(&avatar)
            && let Some((act, reach)) = account.verbs.pop_front()
        {
            let (link, busy) = (account.link, self.state.borrow().is_waiting(act.target));
            let room = account.verbs.len() < MAX_VERBS_IN_FLIGHT;
            if busy && room && now < *self.sessions.waits.entry(avatar).or_insert(now + MAX_VERB_WAIT) {
                return account.verbs.push_front((act, reach));
            }
            self.sessions.waits.remove(&avatar);
            let number = act.number;
            let refusal =
                if busy { Some("It is busy.".to_owned()) } else { self.run_verb(avatar, act, reach).err() };
            self.answer(avatar, link, Reply { number, refusal });
            self.report_departures();
        }
        self.sessions.waits.remove(&avatar);
    }

    /// Stores a reply in the commit that has the verb's effects, and sends it.
    fn answer(&mut self, avatar: EntityId, link: Option<Link>, reply: Reply) {
        if let Some(account) = self.sessions.accounts.get_mut(&avatar) {
            if account.replies.len() == MAX_VERBS_IN_FLIGHT {
                account.replies.pop_front();
            }
            account.replies.push_back(reply.clone());
            self.journal.mark(RowKey::of(Kind::Account, avatar));
        }
        if let Some((gateway, connection)) = link {
            self.journal.reply(gateway, ToGateway::Reply(connection, reply));
        }
    }

    fn class_of(&self, id: EntityId) -> Option<Rc<Class>> {
        self.state.borrow().blueprint(id)?.declared.class.clone()
    }

    fn run_verb(&mut self, actor: EntityId, act: Act, reach: Option<Reach>) -> Result<(), String> {
        let target = act.target;
        self.state.borrow().get(target).ok_or("It is not there any more.")?;
        let class = self.class_of(target);
        let verb =
            class.as_ref().and_then(|class| class.verbs.get(&act.verb)).ok_or("You cannot do that to it.")?;
        self.check_offer(actor, target, verb, reach)?;
        for (name, value) in &act.args {
            check_argument(&self.state.borrow(), value)
                .map_err(|reason| shortened(format!("{name} {reason}")))?;
        }
        let args = verb.check_args(&Value::record(act.args)).map_err(shortened)?;
        self.transact(Handler::Verb(target, &verb.name), |_, lua| {
            verb.run.call::<()>((Handle::Entity(target), Handle::Entity(actor), to_lua(lua, &args)?))
        })
        .map_err(excuse)?;
        let now = self.now();
        if let Some(account) = self.sessions.accounts.get_mut(&actor).filter(|_| verb.cooldown_s > 0.0) {
            account.cooldowns.retain(|_, until| *until > now);
            account
                .cooldowns
                .insert((target, act.verb), now + Duration::from_secs_f64(verb.cooldown_s.min(MAX_SECONDS)));
        }
        Ok(())
    }

    /// Whether a verb is on offer to an actor. Range comes first, so that `when` gives nothing away from afar.
    fn check_offer(
        &mut self,
        actor: EntityId,
        target: EntityId,
        verb: &Verb,
        reach: Option<Reach>,
    ) -> Result<(), String> {
        match (verb.range, reach) {
            (Range::Any, _) => {}
            (Range::Own | Range::Metres(_), _) if actor == target => {}
            (Range::Own | Range::Holder, _) => return Err("That is not yours to do.".to_owned()),
            (Range::Metres(range), Some(reach)) if reach.distance <= range => {
                if !reach.in_sight && !verb.through {
                    return Err("Something is in the way.".to_owned());
                }
            }
            (Range::Metres(_), _) => return Err("It is too far away.".to_owned()),
        }
        let cooling = self.sessions.account(actor).filter(|_| verb.cooldown_s > 0.0);
        let until = cooling.and_then(|account| account.cooldowns.get(&(target, verb.name.clone())));
        if let Some(until) = until.filter(|until| **until > self.now()) {
            return Err(format!("Wait {} s.", until.seconds_after(self.now()).ceil()));
        }
        let Some(when) = &verb.when else { return Ok(()) };
        let verdict = self.transact(Handler::When(target, &verb.name), |_, _| {
            Ok(match when.call((Handle::Entity(target), Handle::Entity(actor)))? {
                (true, _) => Ok(()),
                (false, LuaValue::String(reason)) => Err(shortened(reason.to_string_lossy())),
                (false, _) => Err("You cannot do that now.".to_owned()),
            })
        });
        verdict.map_err(excuse)?
    }

    pub(crate) fn menu(&mut self, link: Link, target: EntityId, reach: Option<Reach>) {
        let Some(&actor) = self.sessions.links.get(&link) else { return };
        let class = self.class_of(target);
        let verbs = class.iter().flat_map(|class| class.verbs.values());
        let entries =
            verbs.filter(|verb| verb.range != Range::Own || actor == target).map(|verb| MenuEntry {
                verb: verb.name.clone(),
                label: verb.label.clone(),
                refusal: self.check_offer(actor, target, verb, reach).err(),
            });
        let entries = entries.collect();
        self.journal.reply(link.0, ToGateway::Menu(link.1, target, entries));
    }
}

fn shortened(mut line: String) -> String {
    line.truncate(line.floor_char_boundary(MAX_LINE_BYTES));
    line
}

/// Refuses what a client can put in a message, at any depth, but no script could have made.
fn check_argument(state: &State, value: &Value) -> Result<(), &'static str> {
    match value {
        Value::Number(number) if !number.is_finite() => Err("must be a finite number"),
        Value::Vector(vector) if !vector.iter().all(|part| part.is_finite()) => {
            Err("must be a finite vector")
        }
        Value::Entity(id) if state.get(*id).is_none() => Err("must be an entity that exists"),
        Value::Table(table) => table.iter().try_for_each(|(key, value)| match key {
            Key::Entity(id) if state.get(*id).is_none() => Err("must be an entity that exists"),
            _ => check_argument(state, value),
        }),
        _ => Ok(()),
    }
}
