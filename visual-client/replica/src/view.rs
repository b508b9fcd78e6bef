//! The entities that a client has been shown.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use dee_client_protocol::message::ShownEntity;
use dee_model::body::Stance;
use dee_model::catalog::{Catalog, Dynamic, Setting};
use dee_model::ids::{EntityId, TypeId};
use dee_model::look::VisualState;
use dee_model::motion::Motion;
use dee_model::mount::Mount;
use dee_model::space::Pose;
use dee_model::time::Time;
use dee_model::value::Value;
use rustc_hash::FxHashMap;

use crate::track::Track;

/// The most entities in view. Any more that a server shows are ignored.
const MAX_IN_VIEW: usize = 200_000;

/// An entity in view.
#[derive(Clone, Debug)]
pub struct Entity {
    pub entity_type: TypeId,
    /// Its body's own settings.
    pub overrides: Vec<Setting>,
    /// The fields that this client may see, less those that are nil. [`Self::field`] reads one that drifts.
    pub fields: BTreeMap<String, Value>,
    /// What else the rules show of it.
    pub visual_state: Option<Arc<VisualState>>,
    /// What carries it.
    pub mount: Option<Mount>,
    /// Changes whenever anything but its motion does, and is never the same twice.
    pub revision: u64,
    track: Track,
}

impl Entity {
    /// A field at an instant on the cluster clock.
    pub fn field(&self, name: &str, time: Time) -> Cow<'_, Value> {
        self.fields.get(name).map_or(Cow::Owned(Value::Nil), |value| value.at(time))
    }

    /// The latest motion to have arrived.
    pub fn motion(&self) -> &Motion {
        self.track.latest()
    }

    /// Where its own motions have it at a [render time](crate::Replica::render_time).
    pub fn pose_at(&self, render_time: Time) -> Pose {
        self.track.pose_at(render_time)
    }

    /// The modes that it is drawn in then.
    pub fn stance_at(&self, render_time: Time) -> Stance {
        self.track.stance_at(render_time)
    }

    /// Its dynamic representative, with its own settings.
    pub fn dynamic(&self, catalog: &Catalog) -> Option<Dynamic> {
        Some(catalog.types.get(&self.entity_type)?.dynamic.as_ref()?.with(&self.overrides))
    }

    pub(crate) fn set_fields(&mut self, whole: bool, fields: Vec<(String, Value)>) {
        if whole {
            self.fields.clear();
        }
        for (name, value) in fields {
            match value {
                Value::Nil => self.fields.remove(&name),
                value => self.fields.insert(name, value),
            };
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct View {
    entities: FxHashMap<EntityId, Entity>,
    revisions: u64,
}

impl View {
    pub(crate) fn get(&self, id: EntityId) -> Option<&Entity> {
        self.entities.get(&id)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (EntityId, &Entity)> {
        self.entities.iter().map(|(&id, entity)| (id, entity))
    }

    pub(crate) fn remove(&mut self, id: EntityId) {
        self.entities.remove(&id);
    }

    pub(crate) fn clear(&mut self) {
        self.entities.clear();
    }

    pub(crate) fn show(&mut self, shown: ShownEntity, render_time: Time) -> Option<&Entity> {
        if self.entities.len() >= MAX_IN_VIEW {
            return None;
        }
        self.revisions += 1;
        let entity = self.entities.entry(shown.entity).or_insert_with(|| Entity {
            entity_type: shown.entity_type,
            overrides: Vec::new(),
            fields: BTreeMap::new(),
            visual_state: None,
            mount: None,
            revision: 0,
            track: Track::new(shown.motion),
        });
        entity.entity_type = shown.entity_type;
        entity.overrides = shown.overrides;
        // A rider is drawn on its carrier, so its own track has been followed only roughly.
        if entity.mount.is_some() && shown.mount.is_none() && shown.motion.tick >= entity.motion().tick {
            entity.track = Track::new(shown.motion);
        }
        entity.mount = shown.mount.map(|mount| *mount);
        entity.track.push(shown.motion, render_time);
        entity.set_fields(true, shown.fields);
        (entity.visual_state, entity.revision) = (shown.visual_state, self.revisions);
        Some(entity)
    }

    /// The entity with a new revision, for a change to it.
    pub(crate) fn revise(&mut self, id: EntityId) -> Option<&mut Entity> {
        let entity = self.entities.get_mut(&id)?;
        self.revisions += 1;
        entity.revision = self.revisions;
        Some(entity)
    }

    /// Applies a motion, and returns the entity if it is in view.
    pub(crate) fn apply_motion(
        &mut self,
        id: EntityId,
        motion: Motion,
        render_time: Time,
    ) -> Option<&Entity> {
        let entity = self.entities.get_mut(&id)?;
        entity.track.push(motion, render_time);
        Some(entity)
    }
}
