//! The debug overlay: bodies in the colour of their node, the borders of zones, ghosts, and a legend.

use bevy::light::NotShadowCaster;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use dee_client_protocol::message::Overlay;
use dee_model::catalog;
use dee_model::ids::{EntityId, ZoneId};
use dee_model::space::{Pose, Vector};

use crate::bindings::Action;
use crate::frame::{ActiveConnection, Frame, narrow};
use crate::highlight::Tints;
use crate::input::Actions;
use crate::meshes::painted;
use crate::models::AssetStores;
use crate::options::Options;
use crate::scene::Shapes;
use crate::schedule::FrameStage;
use crate::surface::tag;
use crate::theme;

/// Each zone has a line inside each of its edges, which is wider where the next zone is on another node.
const EDGE_WIDTH_M: f64 = 0.04;
const SEAM_WIDTH_M: f64 = 0.2;
const LINE_HEIGHT_M: f64 = 0.08;
/// How far a ghost's shell stands out from its body. Each further ghost stands out as far again.
const SHELL_M: f32 = 0.06;

#[derive(Resource)]
struct Switch(bool);

/// Part of a zone's border, which stays at this place in the world.
#[derive(Component)]
struct Mark(Vector);

/// A larger copy of this body, seen only as an outline, for one of its ghosts.
#[derive(Component)]
struct Shell(EntityId);

#[derive(Component)]
struct Legend;

pub(crate) fn plugin(app: &mut App) {
    let drawing = (mark_zones, mark_bodies, draw_legend, place);
    app.init_resource::<Tints>()
        .add_systems(Startup, start)
        .add_systems(Update, (toggle.in_set(FrameStage::Input), drawing.chain().in_set(FrameStage::Draw)));
}

/// The first few hues are far from each other and from the ground's. Later nodes reuse them, darker.
fn node_color(node: u16) -> Color {
    const HUES: [f32; 8] = [25.0, 192.0, 315.0, 55.0, 255.0, 355.0, 160.0, 220.0];
    let (lap, hue) = (usize::from(node) / HUES.len(), HUES[usize::from(node) % HUES.len()]);
    Color::hsl(hue, 0.9, [0.55, 0.3, 0.8][lap % 3])
}

fn node_rgba(node: u16) -> [u8; 4] {
    node_color(node).to_srgba().to_u8_array()
}

fn start(mut commands: Commands, options: Res<Options>) {
    commands.insert_resource(Switch(options.overlay));
    let node = Node { right: px(theme::MARGIN), top: px(56), ..theme::card() };
    commands.spawn((Legend, theme::panel(node), Visibility::Hidden));
}

fn toggle(actions: Res<Actions>, mut switch: ResMut<Switch>, connection: If<Res<ActiveConnection>>) {
    let toggled = actions.pressed(Action::Zones);
    switch.0 ^= toggled;
    if toggled || (switch.0 && connection.is_added()) {
        connection.with(|replica, _| replica.set_overlay(switch.0));
    }
}

fn mark_zones(
    mut commands: Commands,
    frame: Res<Frame>,
    marks: Query<Entity, With<Mark>>,
    (shapes, mut meshes): (Res<Shapes>, ResMut<Assets<Mesh>>),
    mut drawn: Local<Vec<(ZoneId, u16)>>,
) {
    let zones = frame.overlay.as_ref().map_or(&[][..], |overlay| &overlay.zones);
    if zones == *drawn {
        return;
    }
    zones.clone_into(&mut drawn);
    marks.iter().for_each(|mark| commands.entity(mark).despawn());
    let Some(world) = &frame.world else { return };
    let cube = meshes.add(painted(Cuboid::from_length(1.0).into(), |_| Color::WHITE));
    let nodes: HashMap<_, _> = zones.iter().copied().collect();
    for &(zone, node) in zones {
        for side in [(-1, 0), (1, 0), (0, -1), (0, 1)] {
            let is_seam = nodes.get(&zone.offset(side.0, side.1)).is_some_and(|&other| other != node);
            let (centre, size) =
                along_edge(world, zone, side, if is_seam { SEAM_WIDTH_M } else { EDGE_WIDTH_M });
            let material = (MeshMaterial3d(shapes.unlit.clone()), tag(node_color(node).into(), 0.0));
            let transform = Transform::from_scale(narrow(size));
            commands.spawn((Mark(centre), Mesh3d(cube.clone()), material, transform, NotShadowCaster));
        }
    }
}

/// The centre and size of a box that stands on the ground just inside one edge of a zone.
fn along_edge(world: &catalog::World, zone: ZoneId, side: (i32, i32), width_m: f64) -> (Vector, Vector) {
    let outward = Vector::new(side.0.into(), 0.0, side.1.into());
    let middle = Vector::new(f64::from(zone.x) + 0.5, 0.0, f64::from(zone.z) + 0.5) * world.zone_size;
    let centre = middle + outward * (world.zone_size - width_m) / 2.0 + Vector::y() * LINE_HEIGHT_M / 2.0;
    let across = |outward: i32| if outward == 0 { world.zone_size } else { width_m };
    (centre, Vector::new(across(side.0), LINE_HEIGHT_M, across(side.1)))
}

fn mark_bodies(
    mut commands: Commands,
    frame: Res<Frame>,
    shells: Query<Entity, With<Shell>>,
    mut tints: ResMut<Tints>,
    (mut shapes, mut stores): (ResMut<Shapes>, AssetStores),
    mut drawn: Local<(Option<Overlay>, usize)>,
) {
    if frame.overlay == drawn.0 && frame.bodies.len() == drawn.1 {
        return;
    }
    *drawn = (frame.overlay.clone(), frame.bodies.len());
    shells.iter().for_each(|shell| commands.entity(shell).despawn());
    tints.0.clear();
    let Some(overlay) = &frame.overlay else { return };
    tints.0.extend(overlay.owners.iter().map(|&(id, node)| (id, node_rgba(node))));
    let mut bodies: HashMap<_, _> = frame.bodies.iter().map(|body| (body.id, (body, 0.0))).collect();
    for &(id, node) in &overlay.ghosts {
        let Some((body, thickness_m)) = bodies.get_mut(&id) else { continue };
        let Some(entity_type) = frame.type_of(body) else { continue };
        let Some(form) = shapes.of_type(body.entity_type, entity_type, &mut stores) else { continue };
        *thickness_m += SHELL_M;
        let bounds = entity_type.bounds(&Pose::default());
        let scale = 1.0 + 2.0 * *thickness_m / narrow(bounds.max - bounds.min);
        let mesh = Mesh3d(form.body.mesh.clone());
        let material = (MeshMaterial3d(shapes.outline.clone()), tag(node_color(node).into(), 0.0));
        commands.spawn((Shell(id), mesh, material, Transform::from_scale(scale), NotShadowCaster));
    }
}

fn place(
    frame: Res<Frame>,
    mut marks: Query<(&Mark, &mut Transform), Without<Shell>>,
    mut shells: Query<(&Shell, &mut Transform, &mut Visibility)>,
) {
    for (Mark(centre), mut transform) in &mut marks {
        transform.translation = frame.local(*centre);
    }
    if shells.is_empty() {
        return;
    }
    let poses: HashMap<_, _> = frame.bodies.iter().map(|body| (body.id, body.pose)).collect();
    for (Shell(id), mut transform, mut visibility) in &mut shells {
        match poses.get(id) {
            Some(pose) => *transform = frame.transform(pose).with_scale(transform.scale),
            None => *visibility = Visibility::Hidden,
        }
    }
}

fn draw_legend(
    mut commands: Commands,
    frame: Res<Frame>,
    switch: Res<Switch>,
    legend: Single<(Entity, &mut Visibility), With<Legend>>,
    mut drawn: Local<Vec<String>>,
) {
    let (legend, mut visibility) = legend.into_inner();
    let overlay = frame.overlay.as_ref().filter(|_| switch.0);
    visibility.set_if_neq(if overlay.is_some() { Visibility::Visible } else { Visibility::Hidden });
    let (Some(overlay), Some(world), Some(avatar)) = (overlay, &frame.world, frame.avatar) else { return };
    let count = |bodies: &[(EntityId, u16)], node| bodies.iter().filter(|&&(_, on)| on == node).count();
    let mut lines = vec![format!("Zone {}", frame.catalog.zone_name(world.zone_at(avatar.pose.position)))];
    lines.extend((0..).zip(&overlay.nodes).map(|(node, name)| {
        format!("{name}   owns {}, ghosts {}", count(&overlay.owners, node), count(&overlay.ghosts, node))
    }));
    if lines == *drawn {
        return;
    }
    let mut legend = commands.entity(legend);
    legend.despawn_children().with_child(theme::text(lines[0].clone(), theme::BODY, theme::ACCENT));
    for (node, line) in (0..).zip(&lines[1..]) {
        let text = theme::text(line.clone(), theme::SMALL, theme::INK);
        legend.with_child((theme::row(8.0), children![theme::dot(node_color(node)), text]));
    }
    let key = "Colour: the body's owner\nOutline: a node with its ghost\nThin line: between zones\nThick line: between nodes";
    legend.with_child(theme::text(key, theme::SMALL, theme::MUTED));
    *drawn = lines;
}
