//! Keeps one drawn entity for each entity in view that has a visual representative.

use bevy::light::NotShadowCaster;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use dee_protocol::ids::{EntityId, TypeId};

use crate::Stage;
use crate::camera::Orbit;
use crate::figures::Gait;
use crate::frame::{Body, Frame};
use crate::looks::{Finish, Looks, Paint};
use crate::overlay::Tints;
use crate::pointing::Pointed;

/// How quickly a character is drawn turning to a new heading, which it takes at once.
const TURN_RATE: f32 = 18.0;

/// What draws each entity.
#[derive(Resource, Default)]
struct Drawn(HashMap<EntityId, (Entity, TypeId)>);

/// The paint that a drawn entity has now.
#[derive(Component)]
struct Painted(Paint);

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Drawn>()
        .add_systems(Update, (populate.in_set(Stage::Point), (place, paint).in_set(Stage::Draw)));
}

fn populate(mut commands: Commands, frame: Res<Frame>, mut drawn: ResMut<Drawn>, mut looks: Looks) {
    let changed = looks.adopt(&frame.catalog);
    let in_view: HashSet<_> = frame.bodies.iter().map(|body| (body.id, body.entity_type)).collect();
    drawn.0.retain(|&id, &mut (entity, entity_type)| {
        let stays = in_view.contains(&(id, entity_type)) && !changed.contains(&entity_type);
        if !stays {
            commands.entity(entity).despawn();
        }
        stays
    });
    for body in &frame.bodies {
        if !drawn.0.contains_key(&body.id)
            && let Some(entity) = spawn(&mut commands, &frame, body, &mut looks)
        {
            drawn.0.insert(body.id, (entity, body.entity_type));
        }
    }
}

fn spawn(commands: &mut Commands, frame: &Frame, body: &Body, looks: &mut Looks) -> Option<Entity> {
    let look = looks.of(body.entity_type)?.clone();
    let paint = Paint { color: look.color, finish: Finish::Plain };
    let material = looks.material(paint);
    let parts = (Mesh3d(look.mesh), MeshMaterial3d(material.clone()), Painted(paint));
    let mut entity = commands.spawn((parts, frame.transform(&body.pose)));
    if look.color[3] < u8::MAX {
        entity.insert(NotShadowCaster);
    }
    if let Some(figure) = look.figure {
        figure.dress(&mut entity, material, looks.unlit(), frame.is_avatar(body.id));
    }
    Some(entity.id())
}

fn place(
    frame: Res<Frame>,
    drawn: Res<Drawn>,
    orbit: Res<Orbit>,
    time: Res<Time<Real>>,
    mut entities: Query<(&mut Transform, &mut Visibility, Option<&mut Gait>), With<Painted>>,
) {
    for body in &frame.bodies {
        let Some(Ok((mut transform, mut visibility, gait))) =
            drawn.0.get(&body.id).map(|&(entity, _)| entities.get_mut(entity))
        else {
            continue;
        };
        let mut target = frame.transform(&body.pose);
        if let Some(mut gait) = gait {
            gait.move_to(body.pose.position, time.delta_secs());
            let turned = 1.0 - (-TURN_RATE * time.delta_secs()).exp();
            target.rotation = transform.rotation.slerp(target.rotation, turned).normalize();
        }
        transform.set_if_neq(target);
        let fills_screen = frame.is_avatar(body.id) && orbit.is_inside_avatar();
        visibility.set_if_neq(if fills_screen { Visibility::Hidden } else { Visibility::Inherited });
    }
}

fn paint(
    drawn: Res<Drawn>,
    pointed: Res<Pointed>,
    tints: Res<Tints>,
    mut looks: Looks,
    mut entities: Query<(&mut Painted, &mut MeshMaterial3d<StandardMaterial>)>,
) {
    for (&id, &(entity, entity_type)) in &drawn.0 {
        let (Ok((mut painted, mut material)), Some(look)) = (entities.get_mut(entity), looks.of(entity_type))
        else {
            continue;
        };
        let color = tints.get(&id).copied().unwrap_or(look.color);
        let paint =
            Paint { color, finish: if pointed.0 == Some(id) { Finish::Glowing } else { Finish::Plain } };
        if painted.0 != paint {
            painted.0 = paint;
            material.0 = looks.material(paint);
        }
    }
}
