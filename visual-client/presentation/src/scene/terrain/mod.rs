//! Draws the land and its sea in levels of detail, and keeps their meshes up to date within a budget for each frame.
//!
//! The levels are measured from a focus, which follows the player only as far as the chunks for it have been built. So
//! what is drawn always fits together, however slowly it is built.

mod chunk;
mod colors;
mod cutouts;
mod levels;
mod vertex;

use std::time::Duration;

use dee_geometry::terrain::Land;
use dee_model::space::{Bounds, Vector};
use glam::{Affine3A, DVec2, Vec3Swizzles};
use rustc_hash::FxHashMap;

pub(super) use self::chunk::triangle_height;
pub(super) use self::cutouts::{Cutout, Silhouette};
use self::levels::ChunkId;
pub(super) use self::levels::ring;
use crate::assets::{Aabb, AssetLibrary, Handle, MaterialId, Mesh, MeshId, Shader};
use crate::draw_list::{DrawList, Instance, InstanceId, Instances, Paint};
use crate::frame::Frame;
use crate::quality::Quality;

/// How many points of the land are looked at in a sixtieth of a second. That takes about two milliseconds.
const WORK_PER_TICK: f32 = 4000.0;
/// A slow frame does the work of up to this many ticks.
const MAX_TICKS_PER_FRAME: f32 = 6.0;
/// The focus is at the avatar, unless the camera is further from it than this.
const MAX_FOCUS_OFFSET_M: f64 = 16.0;
/// How fast the focus catches up.
const FOCUS_M_PER_S: f64 = 150.0;
/// If it is further behind than this, the player has been teleported, and the land is drawn as it is built.
const MAX_FOCUS_LAG_M: f64 = 128.0;
/// How long a chunk is kept after it was last wanted.
const KEEP: Duration = Duration::from_secs(2);
/// Rebuilt chunks are shown together, so that they meet, unless some have waited this long for the rest.
const MAX_SWAP_WAIT: Duration = Duration::from_millis(750);
/// The picture is not finished while a raster tile within this distance has yet to arrive.
const AWAITED_M: f64 = 1000.0;

/// A chunk's ground or water, in the renderer.
struct Layer {
    mesh: Handle<MeshId>,
    material: Handle<MaterialId>,
    bounds: Aabb,
    id: Option<InstanceId>,
}

#[derive(Default)]
struct Chunk {
    layers: Vec<Layer>,
    /// Whether the land has changed since it, or its replacement, was built.
    is_stale: bool,
    replacement: Option<Vec<Layer>>,
    /// The bits of its hidden quarters, if it is among those that are shown.
    hidden: Option<u8>,
    wanted_at: Duration,
}

impl Chunk {
    fn hide(&mut self, instances: &mut Instances) {
        self.layers.iter_mut().for_each(|layer| instances.remove(&mut layer.id));
    }
}

#[derive(Default)]
pub(super) struct Terrain {
    chunks: FxHashMap<ChunkId, Chunk>,
    focus: DVec2,
    /// Whether every chunk for the focus has been built.
    is_whole: bool,
    is_up_to_date: bool,
    /// Those that the chunks were built with.
    cutouts: Vec<Cutout>,
    /// When the first of the waiting replacements was built.
    replaced_at: Option<Duration>,
    wanted: Vec<(ChunkId, u8)>,
}

impl Terrain {
    pub(super) fn is_up_to_date(&self) -> bool {
        self.chunks.is_empty() || self.is_up_to_date
    }

    /// The list must already have its camera and its environment.
    pub(super) fn draw(
        &mut self,
        frame: &Frame,
        (quality, cutouts): (Quality, &[Cutout]),
        assets: &mut AssetLibrary,
        list: &mut DrawList,
    ) {
        let Some(land) = &frame.land else {
            self.chunks.drain().for_each(|(_, mut chunk)| chunk.hide(&mut list.instances));
            self.is_whole = false;
            return;
        };
        let eye = level(frame.global(list.camera.transform.translation));
        let avatar = frame.avatar.map_or(eye, |avatar| level(avatar.pose.position));
        let target = eye + (avatar - eye).clamp_length_max(MAX_FOCUS_OFFSET_M);
        self.is_whole &= target.distance(self.focus) < MAX_FOCUS_LAG_M;
        let step_m = FOCUS_M_PER_S * f64::from(frame.delta_s.clamp(1.0 / 60.0, 0.25));
        let focus = if self.is_whole { self.focus.move_towards(target, step_m) } else { target };

        self.mark_stale(&frame.land_changes, cutouts);
        levels::select(quality.budget().land_cells, focus, &mut self.wanted);
        let (is_whole, is_fresh) = self.build(frame, land, assets);
        if is_whole || !self.is_whole {
            (self.focus, self.is_whole) = (focus, is_whole);
            self.chunks.values_mut().for_each(|chunk| chunk.hidden = None);
            for (id, hidden) in &self.wanted {
                self.chunks.get_mut(id).into_iter().for_each(|chunk| chunk.hidden = Some(*hidden));
            }
        }
        if self.replaced_at.take_if(|since| is_fresh || frame.elapsed > *since + MAX_SWAP_WAIT).is_some() {
            self.swap_in_replacements(&mut list.instances);
        }
        let corner = |side: f64| Vector::new(focus.x, 0.0, focus.y).add_scalar(side * AWAITED_M);
        self.is_up_to_date =
            is_whole && is_fresh && land.is_known(&Bounds { min: corner(-1.0), max: corner(1.0) });
        self.show(frame, eye, list);
    }

    fn mark_stale(&mut self, changes: &[Bounds], cutouts: &[Cutout]) {
        let is_all_stale = self.cutouts != cutouts;
        if is_all_stale {
            cutouts.clone_into(&mut self.cutouts);
        }
        if is_all_stale || !changes.is_empty() {
            self.chunks.retain(|id, chunk| {
                chunk.is_stale |= is_all_stale || changes.iter().any(|bounds| id.depends_on(bounds));
                !chunk.is_stale || chunk.hidden.is_some()
            });
        }
    }

    /// Builds the nearest of the wanted chunks that are missing or stale. Returns whether none is now missing, and
    /// whether none is stale.
    fn build(&mut self, frame: &Frame, land: &Land, assets: &mut AssetLibrary) -> (bool, bool) {
        let haste = if self.is_whole { 1.0 } else { 3.0 };
        let mut work_left = WORK_PER_TICK * (frame.delta_s * 60.0).clamp(haste, MAX_TICKS_PER_FRAME);
        let (mut is_whole, mut is_fresh) = (true, true);
        for &(id, _) in &self.wanted {
            if work_left > 0.0 && self.chunks.get(&id).is_none_or(|chunk| chunk.is_stale) {
                let meshes = chunk::build(id, land, &self.cutouts);
                work_left -= meshes.work as f32;
                let mut layers = vec![layer(meshes.ground, Shader::Land, assets)];
                layers.extend(meshes.water.map(|water| layer(water, Shader::Water, assets)));
                let chunk = self.chunks.entry(id).or_default();
                if std::mem::take(&mut chunk.is_stale) {
                    chunk.replacement = Some(layers);
                    self.replaced_at.get_or_insert(frame.elapsed);
                } else {
                    chunk.layers = layers;
                }
            }
            match self.chunks.get_mut(&id) {
                Some(chunk) => (chunk.wanted_at, is_fresh) = (frame.elapsed, is_fresh && !chunk.is_stale),
                None => is_whole = false,
            }
        }
        (is_whole, is_fresh)
    }

    fn swap_in_replacements(&mut self, instances: &mut Instances) {
        for chunk in self.chunks.values_mut() {
            if let Some(layers) = chunk.replacement.take() {
                chunk.hide(instances);
                chunk.layers = layers;
            }
        }
    }

    /// Puts the chunks that are shown in the list, takes the rest out, and drops those that are no longer needed.
    fn show(&mut self, frame: &Frame, eye: DVec2, list: &mut DrawList) {
        let local = |at: DVec2| frame.local(Vector::new(at.x, 0.0, at.y));
        list.environment.outdoors.focus = local(self.focus).xz();
        let fog_m = f64::from(list.environment.fog.end_m);
        self.chunks.retain(|id, chunk| {
            let Some(hidden) = chunk.hidden.filter(|_| id.distance_m(eye) < fog_m) else {
                chunk.hide(&mut list.instances);
                return chunk.hidden.is_some() || (!chunk.is_stale && frame.elapsed < chunk.wanted_at + KEEP);
            };
            for layer in &mut chunk.layers {
                let instance = Instance {
                    mesh: layer.mesh.id(),
                    material: layer.material.id(),
                    bounds: (layer.bounds.min, layer.bounds.max),
                    casts_shadow: false,
                    transform: Affine3A::from_translation(local(id.corner.as_dvec2())),
                    paint: Paint { glow: hidden, ..Paint::PLAIN },
                    joints: 0..0,
                    morph_weights: 0..0,
                };
                list.instances.set(&mut layer.id, instance);
            }
            true
        });
    }
}

fn layer((mesh, bounds): (Mesh, Aabb), shader: Shader, assets: &mut AssetLibrary) -> Layer {
    Layer { material: assets.outdoor_material(shader), mesh: assets.store().add_mesh(mesh), bounds, id: None }
}

/// A position's x and z.
pub(super) fn level(position: Vector) -> DVec2 {
    DVec2::new(position.x, position.z)
}
