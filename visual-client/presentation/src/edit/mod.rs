//! Edit mode: a designer flies about, and places, moves, turns and deletes things in the live world.
//!
//! The server decides every edit, keeps what undoes it, and writes the export.

mod editor;
mod exports;
mod palette;
mod placement;

use bevy::prelude::*;
use bevy::ui::RelativeCursorPosition;
use dee_client_protocol::message::Reply;
use dee_model::interface::built_in;
use dee_model::space::Vector;
use dee_model::value::Value;
use dee_replica::Event;

use self::editor::Editor;
use self::placement::{Placement, SNAPS};
use crate::bindings::Action;
use crate::camera::Orbit;
use crate::frame::{ActiveConnection, Body, Frame, ReplicaEvent, widen};
use crate::highlight::{EditTarget, PREVIEW};
use crate::input::{Actions, Aim, Click, Focus};
use crate::schedule::FrameStage;

const FLIGHT_M_PER_S: f32 = 12.0;
/// How far away things can be picked and put.
const REACH_M: f64 = 300.0;

fn send_edit(connection: &ActiveConnection, what: &str, args: Vec<(&str, Value)>) -> u64 {
    let args = args.into_iter().chain([("do", what.into())]).map(|(name, value)| (name.to_owned(), value));
    connection
        .with(|replica, _| replica.act(replica.avatar().unwrap_or_default(), built_in::EDIT, args.collect()))
}

fn is_editing(orbit: Res<Orbit>) -> bool {
    orbit.flying.is_some()
}

pub(crate) fn plugin(app: &mut App) {
    let editing = (point, press_keys, click, preview).chain().run_if(is_editing);
    app.init_resource::<Editor>()
        .init_resource::<EditTarget>()
        .add_plugins(palette::plugin)
        .add_systems(Update, highlight_target.in_set(FrameStage::Point))
        .add_systems(Update, (switch, handle_event, fly).chain().in_set(FrameStage::Input))
        .add_systems(Update, editing.after(FrameStage::Camera).before(FrameStage::Point));
}

fn highlight_target(editor: Res<Editor>, mut target: ResMut<EditTarget>) {
    target.0 = editor.target();
}

fn switch(
    connection: Option<Res<ActiveConnection>>,
    actions: Res<Actions>,
    mut editor: ResMut<Editor>,
    mut orbit: ResMut<Orbit>,
) {
    match connection {
        Some(_) if !actions.pressed(Action::Edit) => {}
        Some(connection) if orbit.flying.is_none() => {
            editor.beginning = Some(send_edit(&connection, "begin", Vec::new()))
        }
        _ => (*editor, orbit.flying) = (Editor { snap: editor.snap, ..default() }, None),
    }
}

fn handle_event(
    mut events: MessageReader<ReplicaEvent>,
    (frame, camera): (Res<Frame>, Single<&Transform, With<Camera>>),
    (mut editor, mut orbit): (ResMut<Editor>, ResMut<Orbit>),
) {
    for event in events.read() {
        match &**event {
            Event::Reply(Reply { number, refusal: None }) if editor.beginning == Some(*number) => {
                (editor.beginning, orbit.flying) = (None, Some(frame.global(camera.translation)));
            }
            Event::Export(world, lua) if std::mem::take(&mut editor.exporting) => {
                editor.notice = match exports::save(exports::FOLDER.as_ref(), world, lua) {
                    Ok(path) => format!("Wrote {}", path.display()),
                    Err(error) => format!("Not exported: {error:#}"),
                };
            }
            _ => {}
        }
    }
}

/// The server shows only what is near the avatar, so the camera stays within sight of that.
fn fly(
    actions: Res<Actions>,
    frame: Res<Frame>,
    time: Res<Time<Real>>,
    keys: Res<ButtonInput<KeyCode>>,
    mut orbit: ResMut<Orbit>,
) {
    let (Some(from), Some(avatar), Some(world)) = (orbit.flying, frame.avatar, &frame.world) else { return };
    let level = orbit.heading() * Vec3::new(actions.walk.x, 0.0, -actions.walk.y);
    let direction = level + Vec3::Y * actions.axis(Action::Creep, Action::Jump);
    let step = if has_control(&keys) { Vec3::ZERO } else { direction * FLIGHT_M_PER_S * time.delta_secs() };
    let mut to =
        avatar.pose.position + (from + widen(step) - avatar.pose.position).cap_magnitude(world.view_distance);
    if world.ground {
        to.y = to.y.max(0.3);
    }
    orbit.flying = Some(to);
}

/// A key that went down and up within the frame counts.
fn has_control(keys: &ButtonInput<KeyCode>) -> bool {
    let control = [KeyCode::ControlLeft, KeyCode::ControlRight];
    keys.any_pressed(control) || keys.any_just_released(control)
}

fn point(
    (frame, aim, focus): (Res<Frame>, Res<Aim>, Res<Focus>),
    camera: Single<(&Camera, &Transform)>,
    panels: Query<&RelativeCursorPosition, With<palette::Panel>>,
    mut editor: ResMut<Editor>,
) {
    let is_covered = focus.hovering || panels.iter().any(|cursor| cursor.cursor_over);
    let ray = aim
        .at
        .filter(|_| !is_covered)
        .and_then(|at| camera.0.viewport_to_world(&(*camera.1).into(), at).ok());
    let carried = editor.held.as_ref().and_then(|held| held.entity);
    let is_solid = |body: &Body| {
        let is_drawn = frame.extents.contains_key(&body.id);
        is_drawn && Some(body.id) != carried && !frame.is_avatar(body.id)
    };
    editor.under = ray.and_then(|ray| {
        let (from, direction) = (frame.global(ray.origin), widen(*ray.direction).normalize());
        let (metres, body) = frame.first_hit((from, direction), REACH_M, is_solid)?;
        let normal = body.and_then(|body| {
            let shape = frame.type_of(&body)?.shape()?;
            Some(dee_geometry::cast_ray_with_normal(shape, &body.pose, from, direction, REACH_M)?.1)
        });
        Some((from + direction * metres, normal.unwrap_or(Vector::y()), body))
    });
}

fn press_keys(
    (connection, frame, focus): (If<Res<ActiveConnection>>, Res<Frame>, Res<Focus>),
    keys: Res<ButtonInput<KeyCode>>,
    mut editor: ResMut<Editor>,
) {
    let (_, step_degrees) = SNAPS[editor.snap];
    for key in keys.get_just_pressed().filter(|_| !focus.typing) {
        match (key, editor.target(), editor.under) {
            (KeyCode::KeyZ, ..) if has_control(&keys) => _ = send_edit(&connection, "undo", Vec::new()),
            (KeyCode::KeyS, ..) if has_control(&keys) => {
                editor.exporting = true;
                send_edit(&connection, "export", Vec::new());
            }
            (KeyCode::Tab, ..) => editor.snap = (editor.snap + 1) % SNAPS.len(),
            (KeyCode::KeyQ, ..) => editor.held = None,
            (KeyCode::KeyR, ..) => editor.held.iter_mut().for_each(|held| held.turn(-step_degrees)),
            (KeyCode::KeyT, ..) => editor.held.iter_mut().for_each(|held| held.turn(step_degrees)),
            (KeyCode::KeyC, _, Some((.., Some(body)))) => {
                editor.held = Some(Placement { entity: None, ..Placement::take(&body) })
            }
            (KeyCode::Delete | KeyCode::KeyX, Some(entity), _) => {
                editor.held = None;
                send_edit(&connection, "delete", vec![("entity", Value::Entity(entity))]);
            }
            (KeyCode::KeyB, _, Some((point, ..))) => {
                let Some(avatar) = frame.avatar else { continue };
                let at = point + Vector::y() * avatar.reach_m;
                send_edit(
                    &connection,
                    "move",
                    vec![("entity", Value::Entity(avatar.id)), ("at", Value::Vector(at))],
                );
            }
            _ => {}
        }
    }
}

fn click(
    mut clicks: MessageReader<Click>,
    connection: If<Res<ActiveConnection>>,
    frame: Res<Frame>,
    mut editor: ResMut<Editor>,
) {
    let (Some(_), Some((point, normal, body))) = (clicks.read().last(), editor.under) else { return };
    let Some(held) = &editor.held else { return editor.held = body.as_ref().map(Placement::take) };
    let Some(entity_type) = frame.catalog.types.get(&held.entity_type) else { return };
    let at = held.pose(entity_type, (point, normal), SNAPS[editor.snap].0).position;
    let mut args = vec![("at", Value::Vector(at)), ("yaw", Value::Number(held.yaw_degrees))];
    if let Some(entity) = held.entity {
        args.push(("entity", Value::Entity(entity)));
        send_edit(&connection, "move", args);
        editor.held = None;
    } else {
        args.push(("type", entity_type.name.as_str().into()));
        send_edit(&connection, "place", args);
    }
}

fn preview(editor: Res<Editor>, mut frame: ResMut<Frame>) {
    let (Some(held), Some((point, normal, _))) = (&editor.held, editor.under) else { return };
    let Some(entity_type) = frame.catalog.types.get(&held.entity_type) else { return };
    let pose = held.pose(entity_type, (point, normal), SNAPS[editor.snap].0);
    frame.extras.push(Body { id: PREVIEW, entity_type: held.entity_type, pose, revision: 0, reach_m: 0.0 });
}
