//! What a simulated player does besides walking and verbs: firing, answering, and being played by a brain.

use dee_admin_protocol::{AdminReply, RulesRequest};
use dee_brain::{Autopilot, Target};
use dee_client_protocol::message::Credential;
use dee_model::ids::EntityId;
use dee_model::value::{Key, Value};
use dee_replica::Replica;
use rand::RngExt;

use crate::cluster::{Cluster, SimError};

/// The longest that one walk by a path may take.
const LONGEST_WALK_S: f64 = 600.0;

impl Cluster {
    /// Connects a client with an operator's pass, which a game without guests takes too.
    pub fn join_with_pass(&mut self, name: &str) -> Result<EntityId, SimError> {
        let pass = self.new_pass()?;
        let avatar = self.sign_in(name, pass)?;
        self.connected(name)?.has_pass = true;
        Ok(avatar)
    }

    /// Replaces the players' passes, which may have expired while the world was down.
    pub(crate) fn renew_passes(&mut self) -> Result<(), SimError> {
        if self.players.values().any(|player| player.has_pass) {
            let pass = self.new_pass()?;
            let holders = self.players.values_mut().filter(|player| player.has_pass);
            holders.for_each(|player| player.replica.set_credential(pass.clone()));
        }
        Ok(())
    }

    fn new_pass(&mut self) -> Result<Credential, SimError> {
        let AdminReply::Grant(pass) = self.command(RulesRequest::MakePass.by("tester").into())? else {
            unreachable!("a pass is never refused")
        };
        Ok(Credential::Token(pass.token.0))
    }

    /// Has the brain of this name play for a player from now on.
    pub fn hand_to_brain(&mut self, name: &str, brain: &str) -> Result<(), SimError> {
        let AdminReply::Brains(files) = self.command(RulesRequest::Brains.by("simulator").into())? else {
            unreachable!("the rules answer with their brains")
        };
        let pilot = self.pilot(name)?;
        let taken = pilot.load(&files).and_then(|()| pilot.set_brain(brain));
        taken.map_err(|error| SimError::Refused(error.to_string()))
    }

    /// Walks by a path round obstacles. Says whether the avatar got there.
    pub fn go_to(&mut self, name: &str, target: Target) -> Result<bool, SimError> {
        self.catch_up();
        self.pilot(name)?.go_to(Some(target));
        let pilot = |cluster: &Self| {
            cluster.players[name].pilot.as_ref().map(|it| (it.is_moving(), it.has_arrived()))
        };
        self.advance_until(LONGEST_WALK_S, |cluster| pilot(cluster).is_none_or(|(moving, _)| !moving));
        let arrived = pilot(self) == Some((false, true));
        self.pilot(name)?.go_to(None);
        self.catch_up();
        Ok(arrived)
    }

    fn pilot(&mut self, name: &str) -> Result<&mut Autopilot, SimError> {
        let seed = self.network.random.random();
        let first = self.players.values().find_map(|player| player.pilot.as_ref());
        let fresh = self.players[name].pilot.is_none().then(|| first.map(|first| first.sibling(seed)));
        Ok(self
            .connected(name)?
            .pilot
            .get_or_insert_with(|| fresh.flatten().unwrap_or_else(|| Autopilot::new(seed))))
    }

    /// Fires at a place, or at an entity where the player sees it. Says whether the weapon was ready.
    pub fn fire(&mut self, name: &str, target: Target) -> Result<bool, SimError> {
        self.catch_up();
        let now = self.now;
        let replica = &mut self.connected(name)?.replica;
        let at = match target {
            Target::Position(position) => Some(position),
            Target::Entity(entity) => replica.drawn(entity, now).map(|pose| pose.position),
        };
        let at = at.ok_or_else(|| SimError::Refused(format!("{name} cannot see that to aim at it")))?;
        Ok(replica.walker().is_some_and(|walker| replica.fire(now, at - walker.position)))
    }

    /// Shows an emote.
    pub fn emote(&mut self, name: &str, emote: &str) -> Result<(), SimError> {
        self.catch_up();
        let now = self.now;
        let known = self.connected(name)?.replica.emote(now, emote);
        known
            .then_some(())
            .ok_or_else(|| SimError::Refused(format!("{name}'s avatar has no emote {emote:?}")))
    }

    /// Has a player's client send a numbered verb, and returns why that was refused, if it was.
    pub fn request(
        &mut self,
        name: &str,
        send: impl FnOnce(&mut Replica) -> Result<u64, String>,
    ) -> Result<Option<String>, SimError> {
        self.catch_up();
        match send(&mut self.connected(name)?.replica) {
            Ok(number) => self.reply_to(name, number),
            Err(reason) => Ok(Some(reason)),
        }
    }

    /// An entity as a player's client has it, in the form of `p:sees`.
    pub(crate) fn seen_by(&self, name: &str, entity: EntityId) -> Option<Value> {
        let player = Some(&self.players[name]).filter(|player| player.closed.is_none())?;
        let (replica, now) = (&player.replica, self.now);
        let fields = ("fields", Value::record(replica.fields(entity, now)?));
        let Some(seen) = replica.entity(entity) else { return Some(Value::record([fields])) };
        let text = |text: Option<String>| text.map(Value::Text).unwrap_or_default();
        let look = replica.look(entity, now).unwrap_or_default();
        let parts = look.parts.into_iter().filter_map(|(name, part)| {
            Some((Key::Text(name), part?.model.map_or(Value::Boolean(true), Value::Text)))
        });
        let look = Value::record([
            (
                "color",
                text(look.color.map(|[red, green, blue, _]| format!("#{red:02x}{green:02x}{blue:02x}"))),
            ),
            ("model", text(look.model)),
            ("label", text(look.label.or(replica.label(entity)))),
            ("parts", Value::Table(parts.collect())),
        ]);
        let playing = seen.outward.iter().flat_map(|outward| &outward.playing);
        let playing = playing.filter(|it| now.seconds_after(it.began) < it.timeline.seconds()).count();
        let position = Value::Vector(seen.motion().position_at(now));
        Some(Value::record([
            fields,
            ("position", position),
            ("look", look),
            ("playing", Value::Integer(playing as i64)),
        ]))
    }
}
