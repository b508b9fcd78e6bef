//! Keeps one Bevy entity for each instance in the draw list.
//!
//! These have a `GlobalTransform` and no `Transform`, which could not hold a shear. Bevy then leaves them alone.

use std::ops::Range;

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{NoAutoAabb, NoFrustumCulling};
use bevy::light::NotShadowCaster;
use bevy::math::Affine3A;
use bevy::mesh::MeshTag;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use dee_presentation::assets::MAX_JOINTS;
use dee_presentation::draw_list::{Instance, InstanceChange, InstanceId};

use super::surface::tag;
use super::uploads::{AnyMaterial, Uploads};
use crate::host::Presenter;

const _: () = assert!(MAX_JOINTS <= bevy::pbr::MAX_JOINTS);

#[derive(Resource)]
pub(super) struct InstanceEntities {
    /// By the instance's id.
    entities: Vec<Option<Entity>>,
    /// Bevy reads joints from entities. There is one for each place that the draw list's joints have had.
    joints: Vec<Entity>,
    /// The draw list's joints already include their inverse bind matrices.
    identities: Handle<SkinnedMeshInverseBindposes>,
}

impl FromWorld for InstanceEntities {
    fn from_world(world: &mut World) -> Self {
        let identities = world.add_asset(SkinnedMeshInverseBindposes::from(vec![Mat4::IDENTITY; MAX_JOINTS]));
        Self { entities: Vec::new(), joints: Vec::new(), identities }
    }
}

impl InstanceEntities {
    fn spawn(
        &self,
        commands: &mut Commands,
        id: InstanceId,
        instance: &Instance,
        uploads: &Uploads,
    ) -> Option<Entity> {
        let (mesh, material) = (Mesh3d(uploads.mesh(instance.mesh)?), uploads.material(instance.material)?);
        let bounds = (Aabb::from_min_max(instance.bounds.0, instance.bounds.1), NoAutoAabb);
        let mut entity =
            commands.spawn((mesh, bounds, tag(instance.paint), GlobalTransform::from(instance.transform)));
        entity.remove::<Transform>();
        match material {
            AnyMaterial::Surface(handle) => entity.insert(MeshMaterial3d(handle)),
            AnyMaterial::Outdoor(handle) => entity.insert(MeshMaterial3d(handle)),
        };
        if !instance.casts_shadow {
            entity.insert(NotShadowCaster);
        }
        if !instance.joints.is_empty() {
            let joints = self.joints[indices(&instance.joints)].to_vec();
            entity.insert(SkinnedMesh { inverse_bindposes: self.identities.clone(), joints });
        }
        if !instance.morph_weights.is_empty() {
            entity.insert((Morphed(id), MeshMorphWeights::Value { weights: Vec::new() }, NoFrustumCulling));
        }
        Some(entity.id())
    }
}

#[derive(Component)]
pub(super) struct Morphed(InstanceId);

fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

pub(super) fn apply_changes(
    mut commands: Commands,
    (presenter, uploads): (Res<Presenter>, Res<Uploads>),
    mut instances: ResMut<InstanceEntities>,
    mut meshes: Query<(&mut GlobalTransform, &mut MeshTag, Option<&mut SkinnedMesh>)>,
) {
    let draw_list = presenter.draw_list();
    while instances.joints.len() < draw_list.joints.len() {
        instances.joints.push(commands.spawn(GlobalTransform::IDENTITY).id());
    }
    for (id, change) in draw_list.instances.changes() {
        let slot = id.0 as usize;
        if instances.entities.len() <= slot {
            instances.entities.resize(slot + 1, None);
        }
        match (change, instances.entities[slot]) {
            (InstanceChange::Added(instance), _) => {
                instances.entities[slot] = instances.spawn(&mut commands, id, instance, &uploads);
            }
            (InstanceChange::Updated(instance), Some(entity)) => {
                let Ok((mut transform, mut paint, skin)) = meshes.get_mut(entity) else { continue };
                transform.set_if_neq(instance.transform.into());
                paint.set_if_neq(tag(instance.paint));
                let joints = &instances.joints[indices(&instance.joints)];
                if let Some(mut skin) = skin.filter(|skin| skin.joints != joints) {
                    joints.clone_into(&mut skin.joints);
                }
            }
            (InstanceChange::Removed, Some(entity)) => {
                commands.entity(entity).despawn();
                instances.entities[slot] = None;
            }
            (_, None) => {}
        }
    }
}

pub(super) fn pose_joints(
    (presenter, instances): (Res<Presenter>, Res<InstanceEntities>),
    mut transforms: Query<&mut GlobalTransform>,
) {
    for (&entity, &matrix) in instances.joints.iter().zip(&presenter.draw_list().joints) {
        if let Ok(mut transform) = transforms.get_mut(entity) {
            *transform = Affine3A::from_mat4(matrix).into();
        }
    }
}

pub(super) fn set_morph_weights(
    presenter: Res<Presenter>,
    mut meshes: Query<(&Morphed, &mut MeshMorphWeights)>,
) {
    let draw_list = presenter.draw_list();
    for (Morphed(id), mut morphs) in &mut meshes {
        if let (Some(instance), MeshMorphWeights::Value { weights }) =
            (draw_list.instances.get(*id), &mut *morphs)
        {
            draw_list.morph_weights[indices(&instance.morph_weights)].clone_into(weights);
        }
    }
}
