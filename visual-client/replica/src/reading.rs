//! What a player sees.

use std::sync::Arc;
use std::time::Duration;

use dee_client_protocol::message::Overlay;
use dee_model::catalog::{Catalog, EntityType, World};
use dee_model::ids::EntityId;
use dee_model::input::Walker;
use dee_model::look::{Busy, Look};
use dee_model::space::Pose;
use dee_model::time::Time;
use dee_model::value::Value;

use crate::{Corrections, Entity, Personal, Replica};

impl Replica {
    /// The account.
    pub fn name(&self) -> &str {
        self.session.name()
    }

    /// Whether the present connection has been welcomed.
    pub fn is_admitted(&self) -> bool {
        self.session.is_admitted()
    }

    /// Whether [`Self::quit`] has been called.
    pub fn is_quitting(&self) -> bool {
        self.session.is_quitting()
    }

    /// Whether every input has been applied, and every verb and menu answered.
    pub fn settled(&self) -> bool {
        self.session.is_settled() && self.prediction.as_ref().is_none_or(|it| it.is_settled())
    }

    /// The game. It is empty until the first welcome. Its colliders fill in as they arrive, so only its version
    /// tells of new content.
    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    /// The world that the avatar is in.
    pub fn world(&self) -> Option<&World> {
        self.world.as_ref()
    }

    /// The player's entity.
    pub fn avatar(&self) -> Option<EntityId> {
        self.avatar
    }

    /// What only this player is told.
    pub fn personal(&self) -> &Personal {
        &self.personal
    }

    /// The timed verb that the avatar is in.
    pub fn busy(&self) -> Option<&Busy> {
        self.entity(self.avatar?)?.outward.as_ref()?.busy.as_ref()
    }

    /// The avatar after every input so far; nothing until a zone has said where it is.
    pub fn walker(&self) -> Option<Walker> {
        self.prediction.as_ref().map(|it| it.walker())
    }

    /// How wrong the prediction has been.
    pub fn corrections(&self) -> Corrections {
        self.corrections
    }

    /// An entity in view.
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.view.entities.get(&id)
    }

    /// Every entity in view.
    pub fn entities(&self) -> impl Iterator<Item = (EntityId, &Entity)> {
        self.view.entities.iter().map(|(&id, entity)| (id, entity))
    }

    /// The type of an entity that is in view or held.
    pub fn type_of(&self, id: EntityId) -> Option<&EntityType> {
        let held = || self.personal.held.get(&id).map(|held| held.entity_type);
        self.catalog.types.get(&self.entity(id).map(|entity| entity.entity_type).or_else(held)?)
    }

    /// The visible fields of an entity that is in view or held, with any that drift as they are now.
    pub fn fields(&self, id: EntityId, now: Time) -> Option<Vec<(String, Value)>> {
        let time = self.cluster_time(now);
        let read = |name: &String, value: &Value| (name.clone(), value.at(time).into_owned());
        Some(match self.entity(id) {
            Some(entity) => entity.fields.iter().map(|(name, value)| read(name, value)).collect(),
            None => {
                self.personal.held.get(&id)?.fields.iter().map(|(name, value)| read(name, value)).collect()
            }
        })
    }

    /// An entity's look: its type's, under what the rules have set, under that of each state that holds.
    pub fn look(&self, id: EntityId, now: Time) -> Option<Look> {
        let (entity, visual) = (self.entity(id)?, self.type_of(id)?.visual.as_ref()?);
        let time = self.cluster_time(now);
        let states = visual.states.iter().filter(|it| it.test.holds(&entity.field(&it.field, time)));
        let layers =
            entity.outward.iter().map(|outward| &outward.look).chain(states.map(|state| &state.look));
        Some(layers.fold(visual.look.clone(), |look, layer| look.with(layer)))
    }

    /// What players read as the name of an entity that is in view or held.
    pub fn label(&self, id: EntityId) -> Option<String> {
        let own = match self.entity(id) {
            Some(entity) => entity.outward.as_ref().and_then(|it| it.look.label.clone().or(it.name.clone())),
            None => self.personal.held.get(&id)?.label.clone(),
        };
        own.or_else(|| Some(self.type_of(id)?.label()))
    }

    /// How the view is spread over nodes, once [asked for](Self::set_overlay).
    pub fn overlay(&self) -> Option<&Overlay> {
        self.overlay.as_ref()
    }

    /// The cluster clock, as the quickest packets would tell it.
    pub fn cluster_time(&self, now: Time) -> Time {
        self.clock.cluster_time(now)
    }

    /// How far behind that others are drawn. It grows on a link that is uneven or loses packets.
    pub fn interpolation_delay(&self, now: Time) -> Duration {
        self.clock.delay(now)
    }

    /// The share of recent snapshots that have been lost.
    pub fn loss(&self) -> f64 {
        self.clock.loss()
    }

    /// The instant on the cluster clock at which others are drawn.
    pub fn render_time(&self, now: Time) -> Time {
        self.clock.render_time(self.lost_at.unwrap_or(now))
    }

    /// Where to draw an entity: the avatar where it is predicted to be, and others where they lately were.
    pub fn drawn(&self, id: EntityId, now: Time) -> Option<Pose> {
        match &self.prediction {
            Some(prediction) if self.avatar == Some(id) => {
                Some(prediction.drawn(now, &self.view, self.render_time(now)))
            }
            Some(prediction) => {
                Some(prediction.drawn_other(id, self.entity(id)?.pose_at(self.render_time(now)), now))
            }
            None => Some(self.entity(id)?.pose_at(self.render_time(now))),
        }
    }
}
