//! The client's copy of the world: the catalog, the land, the entities in view and their colliders, kept in step.

use std::sync::Arc;

use dee_client_protocol::message::ShownEntity;
use dee_model::asset::Hash;
use dee_model::body::Stance;
use dee_model::catalog::{Catalog, World};
use dee_model::ids::{EntityId, WorldId};
use dee_model::look::{Look, LookState, Playback, SEATED_MODE, StateCondition, VisualState};
use dee_model::mesh::Triangles;
use dee_model::motion::Motion;
use dee_model::mount::MountPoint;
use dee_model::sky::WorldLook;
use dee_model::table::FieldEdit;
use dee_model::text;
use dee_model::time::Time;
use dee_model::value::Value;

use crate::clock::Clock;
use crate::collision::CollisionWorld;
use crate::landscape::Landscape;
use crate::prediction::StepContext;
use crate::view::{Entity, View};

#[derive(Debug, Default)]
pub(crate) struct Scene {
    catalog: Arc<Catalog>,
    avatar: Option<EntityId>,
    world: Option<World>,
    world_look: Arc<WorldLook>,
    landscape: Landscape,
    view: View,
    collision: CollisionWorld,
}

impl Scene {
    pub(crate) fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub(crate) fn avatar(&self) -> Option<EntityId> {
        self.avatar
    }

    pub(crate) fn world(&self) -> Option<&World> {
        self.world.as_ref()
    }

    pub(crate) fn world_look(&self) -> &WorldLook {
        &self.world_look
    }

    pub(crate) fn set_world_look(&mut self, look: Arc<WorldLook>) {
        self.world_look = look;
    }

    pub(crate) fn landscape(&self) -> &Landscape {
        &self.landscape
    }

    /// Changes the land, and has predicted steps meet the result.
    pub(crate) fn change_landscape(&mut self, change: impl FnOnce(&mut Landscape)) {
        // While the two share the edits, changing them would copy them all.
        self.collision.set_land(None);
        change(&mut self.landscape);
        self.collision.set_land(self.landscape.land());
    }

    pub(crate) fn view(&self) -> &View {
        &self.view
    }

    pub(crate) fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.view.get(id)
    }

    /// It has yet to be [expanded](dee_model::locale::Language::expand). An account's name is never translated.
    pub(crate) fn label(&self, id: EntityId) -> Option<String> {
        let entity = self.entity(id)?;
        let own =
            |it: &Arc<VisualState>| it.look.label.as_deref().map(text::translatable).or(it.name.clone());
        let of_type = || Some(text::translatable(&self.catalog.types.get(&entity.entity_type)?.label()));
        entity.visual_state.as_ref().and_then(own).or_else(of_type)
    }

    pub(crate) fn look(&self, id: EntityId, stance: Stance, cluster_time: Time) -> Option<Look> {
        let entity = self.entity(id)?;
        let entity_type = self.catalog.types.get(&entity.entity_type)?;
        let (visual, modes) =
            (entity_type.visual.as_ref()?, entity_type.dynamic.as_ref().map(|it| &*it.modes));
        let is_seated = entity.mount.as_ref().is_some_and(|it| matches!(it.point, MountPoint::Seat(_)));
        let holds = |state: &&LookState| match &state.when {
            StateCondition::Field(field, test) => test.holds(&entity.field(field, cluster_time)),
            StateCondition::Mode(mode) if mode == SEATED_MODE && is_seated => true,
            StateCondition::Mode(mode) => stance.names(modes.unwrap_or_default()).any(|name| name == mode),
        };
        let states = visual.states.iter().filter(holds);
        let layers = entity
            .visual_state
            .iter()
            .map(|visual_state| &visual_state.look)
            .chain(states.map(|state| &state.look));
        Some(layers.fold(visual.look.clone(), |look, layer| look.with(layer)))
    }

    /// Forgets what the last connection showed.
    pub(crate) fn reset(&mut self, avatar: EntityId) {
        self.clear_view();
        (self.avatar, self.world) = (Some(avatar), None);
    }

    pub(crate) fn set_catalog(&mut self, catalog: Arc<Catalog>) {
        self.world = self.world.take().and_then(|old| Some(catalog.world(old.id)?.into_owned()));
        self.catalog = catalog;
        self.landscape.set_world(self.world.as_ref());
        self.rebuild_collision();
    }

    pub(crate) fn set_collider(&mut self, hash: Hash, triangles: &Arc<Triangles>) {
        let meshes = Arc::make_mut(&mut self.catalog).meshes_mut();
        meshes.filter(|mesh| mesh.hash == hash).for_each(|mesh| mesh.triangles = Some(triangles.clone()));
        self.rebuild_collision();
    }

    /// Returns whether the avatar left another world, which empties the view.
    pub(crate) fn enter(&mut self, world: WorldId) -> bool {
        let has_left = self.world.as_ref().is_some_and(|before| before.id != world);
        if has_left {
            self.clear_view();
        }
        self.world = self.catalog.world(world).map(|world| world.into_owned());
        self.landscape.set_world(self.world.as_ref());
        self.collision.set_land(self.landscape.land());
        has_left
    }

    /// Returns false if the view is full.
    pub(crate) fn show(&mut self, shown: ShownEntity, render_time: Time) -> bool {
        let id = shown.entity;
        let Some(entity) = self.view.show(shown, render_time) else { return false };
        self.collision.insert(id, entity, &self.catalog, self.avatar);
        true
    }

    pub(crate) fn hide(&mut self, id: EntityId) {
        self.view.remove(id);
        self.collision.remove(id);
    }

    /// Returns whether the entity is in view.
    pub(crate) fn apply_motion(&mut self, id: EntityId, motion: Motion, render_time: Time) -> bool {
        let Some(modes) = self.view.get(id).map(|entity| entity.motion().stance.modes) else { return false };
        match self.view.apply_motion(id, motion, render_time) {
            Some(entity) if entity.motion().stance.modes == modes => {
                self.collision.update_motion(id, entity, &self.catalog);
            }
            // Its shape may have changed.
            Some(entity) => self.collision.insert(id, entity, &self.catalog, self.avatar),
            None => {}
        }
        true
    }

    pub(crate) fn set_fields(&mut self, id: EntityId, whole: bool, fields: Vec<(String, Value)>) {
        if let Some(entity) = self.view.revise(id) {
            entity.set_fields(whole, fields);
        }
    }

    pub(crate) fn edit_fields(&mut self, id: EntityId, edits: Vec<FieldEdit>) {
        let Some(entity) = self.view.revise(id) else { return };
        for edit in edits {
            if let Some(value) = entity.fields.get_mut(&edit.field) {
                edit.apply(value);
            }
        }
    }

    pub(crate) fn set_outward(&mut self, id: EntityId, visual_state: Arc<VisualState>) {
        if let Some(entity) = self.view.revise(id) {
            entity.visual_state = Some(visual_state);
        }
    }

    pub(crate) fn play(&mut self, id: EntityId, begun: Vec<Playback>) {
        if let Some(entity) = self.view.revise(id) {
            Arc::make_mut(entity.visual_state.get_or_insert_default()).begin(begun);
        }
    }

    pub(crate) fn step_context(&mut self, now: Time, clock: &Clock) -> StepContext<'_> {
        StepContext {
            now,
            cluster_time: clock.cluster_time(now),
            render_time: clock.render_time(now),
            avatar: self.avatar.unwrap_or_default(),
            catalog: &self.catalog,
            world: self.world.as_ref(),
            view: &self.view,
            collision: &mut self.collision,
        }
    }

    fn clear_view(&mut self) {
        self.view.clear();
        self.landscape.clear();
        self.world_look = Arc::default();
        self.collision = CollisionWorld::default();
    }

    fn rebuild_collision(&mut self) {
        self.collision = CollisionWorld::of(&self.view, &self.catalog, self.avatar);
        self.collision.set_land(self.landscape.land());
    }
}
