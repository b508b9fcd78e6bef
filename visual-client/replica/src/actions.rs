//! What a player does.

use dee_client_protocol::message::{Credential, FromClient, Reply};
use dee_model::idempotency::IdempotencyKey;
use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::interface::built_in;
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_model::weapon::{Shot, Signal, SignalKind};

use crate::{Event, Replica};

impl Replica {
    /// How to prove who the player is, from the next connection on. Without this, it is a guest.
    pub fn set_credential(&mut self, credential: Credential) {
        self.session.set_credential(credential);
    }

    /// What to do with every tick from now on.
    pub fn set_input(&mut self, input: Input) {
        self.input = input;
    }

    /// Uses a verb, now or once connected. Returns the number that its [`Event::Reply`] will have.
    pub fn act(&mut self, target: EntityId, verb: &str, args: Vec<(String, Value)>) -> u64 {
        let (number, refusal) = self.session.act(target, verb, args);
        if refusal.is_some() {
            self.announce(Event::Reply(Reply { number, refusal }));
        }
        number
    }

    /// Gives an idempotency key to the verb that `act` uses. The rules run a key's verb once, in whichever session.
    pub fn with_key<T>(&mut self, key: Option<IdempotencyKey>, act: impl FnOnce(&mut Self) -> T) -> T {
        self.session.set_key(key);
        let result = act(self);
        self.session.set_key(None);
        result
    }

    fn act_on_self(&mut self, verb: &str, args: impl IntoIterator<Item = (&'static str, Value)>) -> u64 {
        let args = args.into_iter().filter(|(_, value)| *value != Value::Nil);
        let args = args.map(|(name, value)| (name.to_owned(), value)).collect();
        self.act(self.avatar.unwrap_or_default(), verb, args)
    }

    /// Answers the open dialogue or, with no choice, closes it. It stays open until the rules have taken that.
    pub fn choose(&mut self, choice: Option<&str>) -> u64 {
        let number = self.personal.dialog.as_ref().map_or(0, |dialog| dialog.number);
        let choice = choice.map(Value::from).unwrap_or_default();
        self.act_on_self(built_in::ANSWER, [("dialog", Value::Integer(number as i64)), ("choice", choice)])
    }

    /// Closes the open panel. The rules do not hear of it.
    pub fn close_panel(&mut self) {
        self.personal.revise().panel = None;
    }

    /// Gives up the timed verb in progress.
    pub fn cancel(&mut self) -> u64 {
        self.act_on_self(built_in::CANCEL, [])
    }

    /// Chooses from the wardrobe: a colour by its index, and for each part a choice, or "" for none.
    pub fn dress(&mut self, color: Option<usize>, parts: &[(&str, &str)]) -> u64 {
        let color = color.map(|index| Value::Integer(index as i64 + 1)).unwrap_or_default();
        let parts = Value::record(parts.iter().map(|&(part, choice)| (part, choice.into())));
        self.act_on_self(built_in::DRESS, [("color", color), ("parts", parts)])
    }

    /// Reports another player to the moderators.
    pub fn report(&mut self, player: EntityId, reason: &str) -> u64 {
        self.act_on_self(built_in::REPORT, [("player", Value::Entity(player)), ("reason", reason.into())])
    }

    /// Fires, if the avatar is armed and its weapon is ready. The shot comes back at once as an
    /// [`Event::Signal`], to be drawn like any other.
    pub fn fire(&mut self, now: Time, direction: Vector) -> bool {
        let aim = direction.try_normalize(0.0).filter(|aim| aim.sum().is_finite());
        let Some(direction) = aim.filter(|_| self.is_admitted()) else { return false };
        let drawn = self.render_time(now);
        let Some((weapon, seen)) = self.personal.fire(now, drawn) else { return false };
        let (projectile, velocity, sound) =
            (weapon.projectile, direction * weapon.speed, weapon.sound.clone());
        self.session.say(FromClient::Fire(Shot { direction, seen }));
        self.signal(now, SignalKind::Shot { projectile, velocity, sound });
        true
    }

    /// Shows an emote to those nearby, if the avatar's type has one of that name. It too comes back at once.
    pub fn emote(&mut self, now: Time, name: &str) -> bool {
        let visual = self.avatar.and_then(|avatar| self.type_of(avatar)?.visual.as_ref());
        let known = visual.is_some_and(|visual| visual.emotes.contains_key(name));
        if known {
            self.session.say(FromClient::Emote(name.to_owned()));
            self.signal(now, SignalKind::Emote(name.to_owned()));
        }
        known
    }

    fn signal(&mut self, now: Time, kind: SignalKind) {
        let (Some(source), Some(world)) = (self.avatar, self.world()) else { return };
        let position = self.drawn(source, now).unwrap_or_default().position;
        self.announce(Event::Signal(Signal {
            source,
            world: world.id,
            position,
            time: self.render_time(now),
            kind,
        }));
    }

    /// Asks for an entity's verbs, which come as an [`Event::Menu`].
    pub fn ask_menu(&mut self, target: EntityId) {
        self.session.ask_menu(target);
    }

    /// Starts or stops asking how the view is spread over nodes.
    pub fn set_overlay(&mut self, on: bool) {
        self.session.set_overlay(on);
        self.overlay = None;
    }

    /// Leaves the world. The gateway then closes the connection.
    pub fn quit(&mut self) {
        self.session.quit();
    }
}
