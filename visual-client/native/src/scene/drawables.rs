//! Every entity that is drawn, and what those of one type share.

use std::sync::Arc;

use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use dee_model::catalog::Catalog;
use dee_model::ids::{EntityId, TypeId};
use dee_model::space::Vector;

use super::drawable::Drawable;
use super::type_visuals::TypeVisuals;

#[derive(Resource, Default)]
pub(crate) struct Drawables {
    pub(super) by_id: HashMap<EntityId, Drawable>,
    pub(super) catalog: Arc<Catalog>,
    pub(super) by_type: HashMap<TypeId, Arc<TypeVisuals>>,
    pub(super) frames: u64,
    /// Where the camera is.
    pub(super) eye: Vector,
}

impl Drawables {
    /// Whether every drawable's meshes match its look, given the models that have loaded.
    pub(crate) fn is_up_to_date(&self) -> bool {
        self.by_id.values().all(|drawable| !drawable.stale)
    }

    /// Moves to a catalog, and returns the types that it has differently from the last.
    pub(super) fn set_catalog(&mut self, catalog: &Arc<Catalog>) -> HashSet<TypeId> {
        let old = std::mem::replace(&mut self.catalog, catalog.clone());
        if Arc::ptr_eq(&old, catalog) {
            return HashSet::new();
        }
        let ids = old.types.keys().chain(catalog.types.keys()).copied();
        let drawn =
            |catalog: &Catalog, id| catalog.types.get(&id).map(|it| (it.visual.clone(), it.dynamic.clone()));
        let changed = HashSet::from_iter(ids.filter(|&id| drawn(&old, id) != drawn(catalog, id)));
        for id in &changed {
            self.by_type.remove(id);
            self.by_type.extend(
                catalog
                    .types
                    .get(id)
                    .and_then(|it| Some((*id, TypeVisuals::new(it.visual.as_ref()?).into()))),
            );
        }
        changed
    }
}
