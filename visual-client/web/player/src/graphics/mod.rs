//! Packs each frame's draw list for `page/renderer`, as one instanced call for each mesh in each of two passes.
//!
//! The page keeps the meshes, materials, textures and each call's instances, so only what has changed is sent.

mod batches;
mod instances;
mod passes;
mod uploads;
mod volumes;

use dee_presentation::assets::AssetChange;
use dee_presentation::draw_list::{DrawList, PointLight};
use dee_presentation::outdoors::Outdoors;
use dee_presentation::quality::Quality;
use glam::{Mat4, Vec3A};
use serde::Serialize;
use tsify::Tsify;

use self::batches::{BatchChanges, Batches, Call};
use self::instances::{Entries, Record};
use self::uploads::{AssetChanges, Uploads};
use self::volumes::{Cascades, Extent, Frustum, MAX_CASCADES};
use crate::span::Span;

/// Everything that the page's renderer needs for one frame. It must be given every frame's.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Picture {
    assets: AssetChanges,
    batches: BatchChanges,
    shading: Shading,
    /// The share of the device's pixels, across and down, that are drawn.
    render_scale: f32,
    uniforms: Uniforms,
    /// Two texels for each point light that the shading allows.
    lights: Span,
    /// The rows of the presentation's `Outdoors`.
    outdoors: Span,
    /// The texels of all joints and morph weights.
    poses: Span,
    shadow_calls: Span,
    color_calls: Span,
    sprites: Span,
    sprite_texture: Option<u32>,
}

/// What shaders are built for. It changes only with the quality, or between day and night.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Shading {
    /// Whether surfaces are all matte, and edges are left jagged.
    plain: bool,
    cascades: usize,
    /// The side of a cascade, in texels.
    shadow_side: usize,
    /// How many times across and down a shadow is sampled.
    shadow_taps: u8,
    max_lights: usize,
}

/// The shader's uniforms of the same names.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Uniforms {
    #[tsify(type = "number[]")]
    clip_from_world: [f32; 16],
    eye: [f32; 3],
    sun_direction: [f32; 3],
    sun_color: [f32; 3],
    fill_direction: [f32; 3],
    fill_color: [f32; 3],
    ambient: [f32; 3],
    fog_color: [f32; 3],
    fog_range: [f32; 2],
    #[tsify(type = "number[]")]
    sun_from_world: [f32; 16],
    #[tsify(type = "number[]")]
    cascades: [f32; 4 * MAX_CASCADES],
    shadow_bias: f32,
    light_count: usize,
    first_weight_texel: u32,
}

/// What the host has chosen for a frame.
pub(crate) struct Target {
    pub(crate) quality: Quality,
    pub(crate) render_scale: f32,
    /// The picture's width over its height.
    pub(crate) aspect: f32,
}

/// It holds whatever the spans of the last [`Picture`] point into.
#[derive(Default)]
pub(crate) struct Graphics {
    uploads: Uploads,
    entries: Entries,
    batches: Batches,
    shadow_calls: Vec<Call>,
    color_calls: Vec<Call>,
    sprites: Vec<Record>,
    lights: Vec<[f32; 8]>,
    outdoors: [[f32; 4]; Outdoors::ROWS],
    poses: Vec<[f32; 4]>,
}

impl Graphics {
    pub(crate) fn pack(&mut self, list: &DrawList, assets: Vec<AssetChange>, target: &Target) -> Picture {
        let (environment, shading) = (&list.environment, Shading::of(list, target.quality));
        let frustum = Frustum::new(&list.camera, target.aspect);
        let shadows = target.quality.budget().shadows;
        let cascades = Cascades::new(
            &list.camera,
            target.aspect,
            environment.sun.direction,
            shadows.unwrap_or_default(),
        );

        self.entries.update(list, &assets);
        self.batches.begin_frame(&assets);
        self.shadow_calls = match shadows {
            Some(_) => passes::shadow_calls(&self.entries, &cascades, &mut self.batches),
            None => Vec::new(),
        };
        self.color_calls = passes::color_calls(&self.entries, &frustum, &mut self.batches);
        self.sprites.clear();
        self.sprites.extend(list.sprites.iter().map(Record::of_sprite));
        let light_count = self.write_lights(&list.lights, &frustum, shading.max_lights);
        let first_weight_texel = instances::write_poses(list, &mut self.poses);
        self.outdoors = environment.outdoors.rows();

        let fog = environment.fog;
        Picture {
            assets: self.uploads.describe(assets),
            batches: self.batches.take_changes(),
            shading,
            render_scale: target.render_scale,
            uniforms: Uniforms {
                clip_from_world: frustum.clip_from_world.to_cols_array(),
                eye: frustum.eye.into(),
                sun_direction: environment.sun.direction.into(),
                sun_color: environment.sun.color.into(),
                fill_direction: environment.fill.direction.into(),
                fill_color: environment.fill.color.into(),
                ambient: environment.ambient.into(),
                fog_color: fog.color.into(),
                fog_range: [fog.start_m, 1.0 / (fog.end_m - fog.start_m)],
                sun_from_world: Mat4::from(cascades.sun_from_world).to_cols_array(),
                cascades: std::array::from_fn(|index| cascades.squares[index / 4][index % 4]),
                shadow_bias: cascades.bias,
                light_count,
                first_weight_texel,
            },
            lights: Span::of(&self.lights),
            outdoors: Span::of(&self.outdoors),
            poses: Span::of(&self.poses),
            shadow_calls: Span::of(&self.shadow_calls),
            color_calls: Span::of(&self.color_calls),
            sprites: Span::of(&self.sprites),
            sprite_texture: list.sprite_texture.map(|id| id.0),
        }
    }

    /// Writes the lights that reach into view, padded to `room`, and counts them.
    fn write_lights(&mut self, lights: &[PointLight], frustum: &Frustum, room: usize) -> usize {
        let is_seen = |light: &&PointLight| {
            frustum.touches(Extent { centre: light.position.into(), half: Vec3A::splat(light.range_m) })
        };
        self.lights.clear();
        self.lights.extend(lights.iter().filter(is_seen).take(room).map(|light| {
            let (at, color) = (light.position, light.color);
            [at.x, at.y, at.z, light.range_m.powi(-2), color.x, color.y, color.z, 0.0]
        }));
        let count = self.lights.len();
        self.lights.resize(room, [0.0; 8]);
        count
    }
}

impl Shading {
    fn of(list: &DrawList, quality: Quality) -> Self {
        let budget = quality.budget();
        let (cascades, _, shadow_side) = budget.shadows.unwrap_or_default();
        Self {
            plain: quality.is_plain(),
            cascades: cascades.min(MAX_CASCADES),
            shadow_side,
            shadow_taps: match quality {
                Quality::Lowest | Quality::Low => 1,
                Quality::Medium => 2,
                Quality::High => 3,
            },
            max_lights: if list.environment.has_point_lights { budget.lights } else { 0 },
        }
    }
}
