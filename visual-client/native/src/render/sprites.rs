//! Draws all sprites as one mesh.

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::light::NotShadowCaster;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use dee_presentation::draw_list::{Paint, Sprite};

use super::surface::tag;
use super::uploads::Uploader;
use crate::host::Presenter;

#[derive(Component)]
pub(super) struct SpriteMesh;

pub(super) fn draw(
    mut commands: Commands,
    presenter: Res<Presenter>,
    mut sheet: Query<(&Mesh3d, &mut Transform, &mut Visibility), With<SpriteMesh>>,
    mut uploader: Uploader,
) {
    let draw_list = presenter.draw_list();
    // Being at the camera, the mesh is drawn after everything else that is seen through.
    let (sprites, eye) = (&draw_list.sprites, draw_list.camera.transform.translation);
    if let Ok((mesh, mut transform, mut visibility)) = sheet.single_mut() {
        visibility.set_if_neq(if sprites.is_empty() { Visibility::Hidden } else { Visibility::Inherited });
        if !sprites.is_empty() {
            transform.translation = eye;
            _ = uploader.meshes.insert(mesh, quads(sprites, eye));
        }
    } else if let Some(texture) = draw_list.sprite_texture.filter(|_| !sprites.is_empty()) {
        let material = uploader.surface(StandardMaterial {
            base_color_texture: uploader.texture(texture),
            alpha_mode: AlphaMode::Blend,
            unlit: true,
            cull_mode: None,
            ..default()
        });
        let drawn =
            (Mesh3d(uploader.meshes.add(quads(sprites, eye))), MeshMaterial3d(material), tag(Paint::PLAIN));
        commands.spawn((
            SpriteMesh,
            drawn,
            Transform::from_translation(eye),
            NoFrustumCulling,
            NotShadowCaster,
        ));
    }
}

fn quads(sprites: &[Sprite], eye: Vec3) -> Mesh {
    const CORNERS: [Vec2; 4] = [Vec2::NEG_ONE, Vec2::new(1.0, -1.0), Vec2::ONE, Vec2::new(-1.0, 1.0)];
    let positions = sprites.iter().flat_map(|&Sprite { centre, half_sides: [u, v], .. }| {
        CORNERS.map(|at| centre - eye + u * at.x + v * at.y)
    });
    let colors = sprites.iter().flat_map(|sprite| [sprite.color; 4]);
    let indices =
        (0..sprites.len() as u32).flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|corner| quad * 4 + corner));
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(positions))
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![Vec3::Y; sprites.len() * 4])
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, CORNERS.map(|at| at / 2.0 + 0.5).repeat(sprites.len()))
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, Vec::from_iter(colors))
        .with_inserted_indices(Indices::U32(indices.collect()))
}
