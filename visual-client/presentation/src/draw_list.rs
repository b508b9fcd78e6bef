//! Everything that a renderer draws in one frame.
//!
//! Positions are in metres from the [frame's origin](crate::frame::Frame::origin), with y up and right-handed axes.
//! A colour is in linear light unless it is said to be sRGB. Lights are scaled so that a matte surface is drawn as
//! `color × (ambient + Σ light × max(0, normal · direction to the light))`, with no exposure or tone mapping. A pixel
//! that is brighter than 1 is divided by its largest channel, so that it keeps its hue, and then fogged.

use std::ops::Range;

use glam::{Affine3A, Mat4, Vec3, Vec4};

use crate::assets::{MaterialId, MeshId, Submesh, TextureId};
use crate::outdoors::Outdoors;
use crate::transform::Transform;

#[derive(Default)]
pub struct DrawList {
    pub camera: Camera,
    pub environment: Environment,
    /// Nearest first, and no more than the quality's budget. It is empty when entities' lights are off.
    pub lights: Vec<PointLight>,
    /// Every mesh, including the sky, the ground, the land and the debug overlay. Only this is kept from frame to frame.
    pub instances: Instances,
    /// Each takes a vertex of a skinned mesh straight to the world. Instances say which are theirs.
    pub joints: Vec<Mat4>,
    /// Instances say which are theirs.
    pub morph_weights: Vec<f32>,
    /// Drawn last and in order: unlit, fogged, two-sided and blended, testing depth but not writing it.
    pub sprites: Vec<Sprite>,
    /// What every sprite shows.
    pub sprite_texture: Option<TextureId>,
}

/// A perspective camera that looks along its own -z. It needs no far plane nearer than 100 km.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Its scale is 1.
    pub transform: Transform,
    pub vertical_fov_radians: f32,
    pub near_m: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self { transform: Transform::IDENTITY, vertical_fov_radians: 55_f32.to_radians(), near_m: 0.1 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Environment {
    /// It casts the shadows that the quality's budget allows.
    pub sun: DirectionalLight,
    /// It casts no shadows. Without it, every face in shade would be the same flat colour.
    pub fill: DirectionalLight,
    pub ambient: Vec3,
    /// Its colour is also the one that the picture is cleared to.
    pub fog: Fog,
    /// Whether there can be any [`DrawList::lights`]. It seldom changes, so a shader may be built for it.
    pub has_point_lights: bool,
    pub outdoors: Outdoors,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DirectionalLight {
    /// A unit vector that points at the light.
    pub direction: Vec3,
    /// Its colour times its strength.
    pub color: Vec3,
}

/// A pixel is mixed with the fog's colour in proportion to its straight-line distance from the camera.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fog {
    pub color: Vec3,
    pub start_m: f32,
    /// Where it hides everything. It is more than `start_m`.
    pub end_m: f32,
}

/// At a distance `d` it gives `color × max(0, 1 - (d / range_m)⁴)² / d²`. It casts no shadows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PointLight {
    pub position: Vec3,
    /// Its colour times its strength at one metre.
    pub color: Vec3,
    pub range_m: f32,
}

/// A quad whose corners are `centre ± half_sides[0] ± half_sides[1]`, which shows the whole texture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sprite {
    pub centre: Vec3,
    pub half_sides: [Vec3; 2],
    /// Multiplies the texture. Its fourth part is opacity, which is not premultiplied.
    pub color: Vec4,
}

/// One mesh at one place. Its mesh, material, bounds and shadows, and the lengths of its ranges, never change.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    pub mesh: MeshId,
    pub material: MaterialId,
    /// The least and greatest corners of a box round it in any pose, before `transform`.
    pub bounds: (Vec3, Vec3),
    pub casts_shadow: bool,
    /// From the mesh to the world. It may shear or mirror. Of a skinned mesh, it places only the bounds.
    pub transform: Affine3A,
    pub paint: Paint,
    /// Its part of [`DrawList::joints`], which the mesh's joint indices count from. Empty unless it is skinned.
    pub joints: Range<u32>,
    /// Its part of [`DrawList::morph_weights`], with one for each of the mesh's morph targets.
    pub morph_weights: Range<u32>,
}

impl Instance {
    /// One that is neither skinned nor morphed.
    pub(crate) fn rigid(submesh: &Submesh, transform: Affine3A, paint: Paint) -> Self {
        Self {
            mesh: submesh.mesh.id(),
            material: submesh.material.id(),
            bounds: (submesh.bounds.min, submesh.bounds.max),
            casts_shadow: submesh.casts_shadow,
            transform,
            paint,
            joints: 0..0,
            morph_weights: 0..0,
        }
    }
}

/// What tells one instance's colours from another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Paint {
    /// An sRGB colour that multiplies the surface's.
    pub tint: [u8; 3],
    /// The surface gives off `(color + 0.15) × glow / 255`, where `color` has been tinted. Land and water do not
    /// glow: for them each of the low four bits hides a quarter of the mesh.
    pub glow: u8,
}

impl Paint {
    pub const PLAIN: Self = Self { tint: [u8::MAX; 3], glow: 0 };

    pub fn tinted([red, green, blue, _]: [u8; 4]) -> Self {
        Self { tint: [red, green, blue], glow: 0 }
    }
}

/// A small index, so a renderer can keep its own data in an array. It is reused, from the frame after its removal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstanceId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InstanceChange<'a> {
    Added(&'a Instance),
    /// It has another transform or paint, or its ranges have moved. The joints and weights within its ranges change
    /// without this.
    Updated(&'a Instance),
    Removed,
}

struct Slot {
    instance: Option<Instance>,
    /// Whether it was in the last frame's list.
    was_drawn: bool,
    is_changed: bool,
}

/// The instances that are drawn. What is culled by distance is removed, but what is merely off screen stays.
#[derive(Default)]
pub struct Instances {
    slots: Vec<Slot>,
    free: Vec<InstanceId>,
    changed: Vec<InstanceId>,
}

impl Instances {
    /// What differs from the last frame, with each id at most once. A renderer must apply every frame's.
    pub fn changes(&self) -> impl Iterator<Item = (InstanceId, InstanceChange<'_>)> {
        self.changed.iter().filter_map(|&id| {
            let slot = &self.slots[id.0 as usize];
            let change = match (&slot.instance, slot.was_drawn) {
                (Some(instance), false) => InstanceChange::Added(instance),
                (Some(instance), true) => InstanceChange::Updated(instance),
                (None, true) => InstanceChange::Removed,
                (None, false) => return None,
            };
            Some((id, change))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (InstanceId, &Instance)> {
        (0..).zip(&self.slots).filter_map(|(index, slot)| Some((InstanceId(index), slot.instance.as_ref()?)))
    }

    pub fn get(&self, id: InstanceId) -> Option<&Instance> {
        self.slots.get(id.0 as usize)?.instance.as_ref()
    }

    /// Forgets the changes, which the renderer has applied.
    pub(crate) fn begin_frame(&mut self) {
        for id in self.changed.drain(..) {
            let slot = &mut self.slots[id.0 as usize];
            (slot.was_drawn, slot.is_changed) = (slot.instance.is_some(), false);
            if !slot.was_drawn {
                self.free.push(id);
            }
        }
    }

    /// Adds an instance if `id` is `None`. Otherwise replaces it, which is a change only if it differs.
    pub(crate) fn set(&mut self, id: &mut Option<InstanceId>, instance: Instance) {
        let id = *id.get_or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.slots.push(Slot { instance: None, was_drawn: false, is_changed: false });
                InstanceId(self.slots.len() as u32 - 1)
            })
        });
        if self.get(id) != Some(&instance) {
            *self.change(id) = Some(instance);
        }
    }

    pub(crate) fn remove(&mut self, id: &mut Option<InstanceId>) {
        if let Some(id) = id.take() {
            *self.change(id) = None;
        }
    }

    fn change(&mut self, id: InstanceId) -> &mut Option<Instance> {
        let slot = &mut self.slots[id.0 as usize];
        if !std::mem::replace(&mut slot.is_changed, true) {
            self.changed.push(id);
        }
        &mut slot.instance
    }
}
