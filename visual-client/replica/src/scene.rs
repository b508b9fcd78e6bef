//! The client's copy of the world: the catalog, the entities in view and their colliders, kept in step.

use std::sync::Arc;

use dee_client_protocol::message::ShownEntity;
use dee_model::asset::Hash;
use dee_model::catalog::{Catalog, World};
use dee_model::ids::{EntityId, WorldId};
use dee_model::look::{Look, Playback, VisualState};
use dee_model::mesh::Triangles;
use dee_model::motion::Motion;
use dee_model::time::Time;
use dee_model::value::Value;

use crate::clock::Clock;
use crate::collision::CollisionWorld;
use crate::prediction::StepContext;
use crate::view::{Entity, View};

#[derive(Debug, Default)]
pub(crate) struct Scene {
    catalog: Arc<Catalog>,
    avatar: Option<EntityId>,
    world: Option<World>,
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

    pub(crate) fn view(&self) -> &View {
        &self.view
    }

    pub(crate) fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.view.get(id)
    }

    pub(crate) fn label(&self, id: EntityId) -> Option<String> {
        let entity = self.entity(id)?;
        let own = entity.visual_state.as_ref().and_then(|it| it.look.label.clone().or(it.name.clone()));
        own.or_else(|| Some(self.catalog.types.get(&entity.entity_type)?.label()))
    }

    pub(crate) fn look(&self, id: EntityId, cluster_time: Time) -> Option<Look> {
        let entity = self.entity(id)?;
        let visual = self.catalog.types.get(&entity.entity_type)?.visual.as_ref()?;
        let states = visual.states.iter().filter(|it| it.test.holds(&entity.field(&it.field, cluster_time)));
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
        let Some(entity) = self.view.apply_motion(id, motion, render_time) else { return false };
        self.collision.update_motion(id, entity, &self.catalog);
        true
    }

    pub(crate) fn set_fields(&mut self, id: EntityId, whole: bool, fields: Vec<(String, Value)>) {
        if let Some(entity) = self.view.revise(id) {
            entity.set_fields(whole, fields);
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
            world: self.world.as_ref(),
            view: &self.view,
            collision: &mut self.collision,
        }
    }

    fn clear_view(&mut self) {
        self.view.clear();
        self.collision = CollisionWorld::default();
    }

    fn rebuild_collision(&mut self) {
        self.collision = CollisionWorld::of(&self.view, &self.catalog, self.avatar);
    }
}
