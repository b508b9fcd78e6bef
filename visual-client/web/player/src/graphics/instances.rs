//! The draw list's instances as the shader reads them, in an order that keeps those of one batch together.

use dee_presentation::assets::{AlphaMode, AssetChange, MaterialId, MeshId};
use dee_presentation::color::Color;
use dee_presentation::draw_list::{DrawList, Instance, InstanceChange, Sprite};
use glam::{Affine3A, Mat4, Vec3, Vec3A, Vec4};
use rustc_hash::FxHashSet;

use super::volumes::Extent;

/// A joint is the three rows of its matrix.
const TEXELS_PER_JOINT: u32 = 3;

/// The attributes of one instance. `page/renderer/instanced.ts` has the same layout.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub(super) struct Record {
    rows: [[f32; 4]; 3],
    /// A tint in linear light, and then a mesh's glow or a sprite's opacity.
    paint: [f32; 4],
    first_joint_texel: f32,
    /// Counted from the first of all the weights.
    first_weight: f32,
    cascade: f32,
}

impl Record {
    fn of(instance: &Instance) -> Self {
        let [red, green, blue] = instance.paint.tint;
        let tint = Color::from_u8_array([red, green, blue, u8::MAX]).to_linear();
        Self {
            rows: rows(instance.transform.into()),
            paint: tint.with_w(f32::from(instance.paint.glow) / 255.0).into(),
            first_joint_texel: (instance.joints.start * TEXELS_PER_JOINT) as f32,
            first_weight: instance.morph_weights.start as f32,
            cascade: 0.0,
        }
    }

    pub(super) fn in_cascade(self, cascade: usize) -> Self {
        Self { cascade: cascade as f32, ..self }
    }

    pub(super) fn of_sprite(sprite: &Sprite) -> Self {
        let [across, up] = sprite.half_sides.map(Vec3A::from);
        let placed = Affine3A::from_cols(across, up, Vec3A::ZERO, sprite.centre.into());
        Self { rows: rows(placed.into()), paint: sprite.color.into(), ..Self::default() }
    }
}

fn rows(matrix: Mat4) -> [[f32; 4]; 3] {
    [matrix.row(0).into(), matrix.row(1).into(), matrix.row(2).into()]
}

/// Writes the texels of every joint and then of every morph weight, and says where the weights begin.
pub(super) fn write_poses(list: &DrawList, texels: &mut Vec<[f32; 4]>) -> u32 {
    texels.clear();
    list.joints.iter().for_each(|&joint| texels.extend_from_slice(&rows(joint)));
    texels.extend(list.morph_weights.iter().map(|&weight| Vec4::splat(weight).to_array()));
    list.joints.len() as u32 * TEXELS_PER_JOINT
}

/// What instances must share to be drawn in one call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Kind {
    pub(super) material: MaterialId,
    pub(super) mesh: MeshId,
    /// A mirror turns the triangles over.
    pub(super) is_mirrored: bool,
}

pub(super) struct Entry {
    pub(super) kind: Kind,
    pub(super) record: Record,
    pub(super) extent: Extent,
    pub(super) casts_shadow: bool,
    pub(super) is_blended: bool,
}

#[derive(Default)]
pub(super) struct Entries {
    /// By instance id.
    slots: Vec<Option<Entry>>,
    /// The slots in use, by kind.
    order: Vec<(Kind, usize)>,
    blended: FxHashSet<MaterialId>,
}

impl Entries {
    pub(super) fn update(&mut self, list: &DrawList, assets: &[AssetChange]) {
        for change in assets {
            match change {
                AssetChange::AddMaterial(id, material) if material.alpha_mode == AlphaMode::Blend => {
                    self.blended.insert(*id);
                }
                AssetChange::RemoveMaterial(id) => _ = self.blended.remove(id),
                _ => {}
            }
        }
        let mut is_reordered = false;
        for (id, change) in list.instances.changes() {
            let slot = id.0 as usize;
            if slot >= self.slots.len() {
                self.slots.resize_with(slot + 1, || None);
            }
            let entry = match change {
                InstanceChange::Added(it) | InstanceChange::Updated(it) => Some(self.entry(it)),
                InstanceChange::Removed => None,
            };
            let kinds = [&self.slots[slot], &entry].map(|entry| entry.as_ref().map(|it| it.kind));
            if kinds[0] != kinds[1] {
                is_reordered = true;
                self.order.extend(kinds[1].map(|kind| (kind, slot)));
            }
            self.slots[slot] = entry;
        }
        if is_reordered {
            self.order.retain(|&(kind, slot)| self.slots[slot].as_ref().is_some_and(|it| it.kind == kind));
            // A stable sort is quick when only the end is out of order.
            self.order.sort();
        }
    }

    fn entry(&self, instance: &Instance) -> Entry {
        let (min, max): (Vec3, Vec3) = instance.bounds;
        let local = Extent { centre: min.midpoint(max).into(), half: ((max - min) / 2.0).into() };
        let is_mirrored = instance.transform.matrix3.determinant() < 0.0;
        Entry {
            kind: Kind { material: instance.material, mesh: instance.mesh, is_mirrored },
            record: Record::of(instance),
            extent: local.transformed(&instance.transform),
            casts_shadow: instance.casts_shadow,
            is_blended: self.blended.contains(&instance.material),
        }
    }

    /// Those of one kind come one after another.
    pub(super) fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.order.iter().filter_map(|&(_, slot)| self.slots[slot].as_ref())
    }
}
