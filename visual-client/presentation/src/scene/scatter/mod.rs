//! Draws scattered scenery where there is no entity for it: beyond the view distance, or before the rules have made
//! it. Near by that is its own model, and further out a [`Cutout`] in the land's meshes.

mod stand_ins;

use std::sync::Arc;

use dee_geometry::terrain::{self, Land, Spot};
use dee_model::catalog::{Catalog, EntityType, World};
use dee_model::ids::{TypeId, WorldId};
use dee_model::space::{Pose, Vector};
use dee_model::terrain::{DRAW_DISTANCE_M, PatchId, Scatter};
use glam::IVec2;

use self::stand_ins::{Prototype, StandIns};
use super::culling::{Culling, Size};
use super::terrain::{Cutout, Silhouette};
use super::tree_builder::{self, BuildRequest};
use super::type_visuals::ResolvedLook;
use crate::assets::{AssetLibrary, LoadState};
use crate::draw_list::Instances;
use crate::frame::Frame;
use crate::quality::Quality;

/// The most scatters of a world that are drawn beyond the view distance.
const MAX_SCATTERS: usize = 32;
/// Models are drawn for no more than this many of a scatter's cells each way.
const MAX_MODEL_CELLS: f64 = 48.0;
/// The same for the whole of a small area, along each side.
const MAX_LOCAL_CELLS: f64 = 16.0;
/// Beyond the view, a thing keeps its model only while its reach is this share of its distance. A smaller one would be
/// seen to float, since the land there is not exact.
const LEAST_MODEL_SIZE: f32 = 0.012;
/// Lower things are not missed in the distance, and their models end so near that a cutout would be seen to be one.
const MIN_CUTOUT_HEIGHT_M: f32 = 2.0;
/// How many tiles of stand-ins are filled in one frame.
const TILES_PER_FRAME: usize = 24;

#[derive(Default)]
pub(super) struct Scatters {
    /// What the rest was made for.
    made_for: (Arc<Catalog>, Option<(WorldId, Quality)>),
    stand_ins: Vec<StandIns>,
    types: Vec<TypeId>,
    cutouts: Vec<Cutout>,
    is_behind: bool,
}

impl Scatters {
    pub(super) fn cutouts(&self) -> &[Cutout] {
        &self.cutouts
    }

    /// The types whose entities have stand-ins.
    pub(super) fn types(&self) -> &[TypeId] {
        &self.types
    }

    pub(super) fn is_up_to_date(&self) -> bool {
        !self.is_behind
    }

    /// Follows the world's scatters, their types and their models.
    pub(super) fn follow(
        &mut self,
        frame: &Frame,
        (quality, culling): (Quality, Culling),
        has_new_models: bool,
        assets: &mut AssetLibrary,
        instances: &mut Instances,
    ) {
        let world = frame.world.as_ref().filter(|_| frame.land.is_some());
        let key = world.map(|world| (world.id, quality));
        if has_new_models || key != self.made_for.1 || !Arc::ptr_eq(&self.made_for.0, &frame.catalog) {
            self.made_for = (frame.catalog.clone(), key);
            self.stand_ins.iter_mut().for_each(|it| it.hide(instances));
            let mut old = std::mem::take(&mut self.stand_ins);
            for (world, scatter) in
                world.iter().flat_map(|it| it.scatters.iter().map(move |scatter| (it, scatter)))
            {
                let prototype = prototype(&frame.catalog, (world, scatter), (quality, culling), assets);
                if let Some(prototype) = prototype.filter(|_| self.stand_ins.len() < MAX_SCATTERS) {
                    self.stand_ins.push(StandIns::new(scatter, prototype, &mut old));
                }
            }
            self.types = self.stand_ins.iter().map(|it| it.prototype().entity_type).collect();
            // Each change of the cutouts rebuilds all the land, so they wait for the last model.
            if !self.request_models(frame, assets) {
                self.cutouts = self.stand_ins.iter().filter_map(cutout).collect();
            }
        }
        self.request_models(frame, assets);
    }

    /// Keeps the models loaded, and returns whether any is still on its way.
    fn request_models(&self, frame: &Frame, assets: &mut AssetLibrary) -> bool {
        let view_m = frame.world.as_ref().map_or(0.0, |world| world.view_distance as f32);
        let visuals = self.types.iter().filter_map(|id| frame.catalog.types.get(id)?.visual.as_ref());
        let models = visuals.flat_map(|visual| visual.look.models());
        models.filter(|name| matches!(assets.model(name, view_m), LoadState::Loading)).count() > 0
    }

    /// Call it once the entities of this frame have their meshes.
    pub(super) fn draw(
        &mut self,
        frame: &Frame,
        culling: Culling,
        has_shifted: bool,
        instances: &mut Instances,
    ) {
        let mut tiles_left = TILES_PER_FRAME;
        self.is_behind = false;
        let Some(land) = &frame.land else { return };
        for stand_ins in &mut self.stand_ins {
            self.is_behind |= !stand_ins.fill(frame, land, culling.eye, &mut tiles_left, instances);
            stand_ins.draw(frame, culling, has_shifted, instances);
        }
    }
}

/// `None` unless the scatter's type is scenery that can be seen. Anything else moves from where the seed put it.
fn prototype(
    catalog: &Catalog,
    (world, scatter): (&World, &Scatter),
    (quality, culling): (Quality, Culling),
    assets: &mut AssetLibrary,
) -> Option<Prototype> {
    let (&id, of) = catalog.types.iter().find(|(_, it)| it.name == scatter.entity_type)?;
    let visual = of.visual.as_ref().filter(|_| of.is_scenery())?;
    let look = ResolvedLook::of(std::iter::once(&visual.look)).0;
    let distance_m = world.view_distance as f32;
    let request =
        BuildRequest { entity_type: (id, of), visual, look: &look, inputs: None, distance_m, posed: false };
    let tree = tree_builder::build(&request, assets);
    let range_m = model_range_m((world, scatter), (of, tree.reach_m), (quality, culling));
    Some(Prototype { entity_type: id, tree, lift_m: -of.bounds(&Pose::default()).min.y, range_m })
}

/// How far a scatter's things are drawn as models. The fewer and the larger they are, the further that is.
fn model_range_m(
    (world, scatter): (&World, &Scatter),
    (of, reach_m): (&EntityType, f32),
    (quality, culling): (Quality, Culling),
) -> f64 {
    let entities_m = culling.too_small_m(Size { reach_m, is_scenery: of.verbs.is_empty() }).into();
    let in_view_m = world.view_distance * 1.1 + 10.0;
    let large_m = f64::from(reach_m / LEAST_MODEL_SIZE).min(DRAW_DISTANCE_M);
    let cells_m = |cells: f64| if is_local(scatter) { f64::INFINITY } else { scatter.spacing * cells };
    let further_m = large_m.min(cells_m(quality.budget().model_cells)).max(in_view_m);
    // Where entities that are in view are hidden for being small, their stand-ins must be too.
    let range_m: f64 = if entities_m < in_view_m { entities_m } else { further_m };
    range_m.min(cells_m(MAX_MODEL_CELLS))
}

/// Whether it has so small an area that all its things can be drawn from anywhere.
fn is_local(scatter: &Scatter) -> bool {
    let longest_m = scatter.area.map(|[min, max]| (max.0 - min.0).max(max.1 - min.1));
    longest_m.is_some_and(|metres| metres <= scatter.spacing * MAX_LOCAL_CELLS)
}

fn cutout(stand_ins: &StandIns) -> Option<Cutout> {
    let Prototype { tree, lift_m, range_m, .. } = stand_ins.prototype();
    let (lift_m, top_m) = (*lift_m as f32, tree.bounds?.max.y);
    let silhouette = Silhouette::fit(top_m + lift_m, |height_m| tree.slice_at(height_m - lift_m));
    (top_m + lift_m >= MIN_CUTOUT_HEIGHT_M)
        .then(|| Cutout::new(stand_ins.scatter(), silhouette, *range_m as f32))
}

/// Where a cell's thing stands, unless the cell has none or it has been cleared.
pub(super) fn standing_spot(scatter: &Scatter, land: &Land, cell: IVec2) -> Option<Spot> {
    let spot = terrain::scattered(scatter, Some(land), cell.into())?;
    let cleared =
        land.edit(PatchId::at(Vector::new(spot.x, 0.0, spot.z))).map_or(&[][..], |edit| &edit.cleared);
    let is_cleared =
        cleared.iter().any(|(name, cells)| *name == scatter.name && cells.contains(&cell.into()));
    (!is_cleared).then_some(spot)
}
