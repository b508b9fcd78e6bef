//! What actions and the mouse do: walking, turning the camera, aiming, and telling a click from a drag.

use bevy::input::ButtonState;
use bevy::input::mouse::{AccumulatedMouseMotion, AccumulatedMouseScroll, MouseScrollUnit};
use bevy::prelude::*;
use bevy::window::{CursorGrabMode, CursorOptions, WindowEvent};
use dee_model::input::Input;

use super::{Actions, Focus};
use crate::bindings::{Action, Control};
use crate::camera::Orbit;
use crate::frame::{ActiveConnection, Frame, widen};
use crate::schedule::FrameStage;
use crate::settings::Settings;

const DRAG_RADIANS_PER_PIXEL: f32 = 0.005;
const LOCKED_RADIANS_PER_PIXEL: f32 = 0.0025;
const STICK_RADIANS_PER_S: f32 = 3.3;
const ZOOM_NOTCHES_PER_S: f32 = 10.0;
/// A press that moves further than this is a drag.
const CLICK_SLOP_PIXELS: f32 = 5.0;
const CREEP_THROTTLE: f32 = 0.3;

/// The world has been clicked here, in logical pixels, with a button that does not fire.
#[derive(Message)]
pub(crate) struct Click(pub(crate) Vec2);

/// Where on the screen the player is pointing.
#[derive(Resource, Default)]
pub(crate) struct Aim {
    /// In logical pixels.
    pub(crate) at: Option<Vec2>,
    /// Whether that is the middle of the screen, with no cursor to mark it.
    pub(crate) centred: bool,
    /// Whether the mouse turns the camera with no button down.
    locked: bool,
}

#[derive(Default)]
struct Pointer {
    at: Vec2,
    /// How far it has moved with a button down, if one is.
    dragged: Option<f32>,
}

pub(super) fn plugin(app: &mut App) {
    let systems = (aim, drag, turn_and_zoom, walk).chain().run_if(resource_exists::<ActiveConnection>);
    app.init_resource::<Aim>()
        .add_message::<Click>()
        .add_systems(Update, (lock_cursor, systems).chain().in_set(FrameStage::Input));
}

fn lock_cursor(
    window: Single<(&Window, &mut CursorOptions)>,
    (frame, orbit, focus): (Res<Frame>, Res<Orbit>, Res<Focus>),
    mut aim: ResMut<Aim>,
) {
    let (window, mut cursor) = window.into_inner();
    let is_playing = window.focused && frame.avatar.is_some() && !focus.menu && !focus.typing;
    let locked = is_playing && orbit.is_first_person();
    if std::mem::replace(&mut aim.locked, locked) != locked {
        cursor.visible = !locked;
        cursor.grab_mode = if locked { CursorGrabMode::Locked } else { CursorGrabMode::None };
    }
}

fn aim(window: Single<&Window>, actions: Res<Actions>, mut aim: ResMut<Aim>) {
    aim.centred = aim.locked || actions.on_pad;
    aim.at = if aim.centred { Some(window.size() / 2.0) } else { window.cursor_position() };
}

/// Reads the events in order, because on a slow renderer a whole drag can fall within one frame.
fn drag(
    mut events: MessageReader<WindowEvent>,
    (frame, aim, focus, settings): (Res<Frame>, Res<Aim>, Res<Focus>, Res<Settings>),
    mut pointer: Local<Pointer>,
    mut orbit: ResMut<Orbit>,
    mut clicks: MessageWriter<Click>,
) {
    let fires = |button| frame.armed && settings.keys.of(Action::Fire).contains(&Control::Mouse(button));
    for event in events.read() {
        match event {
            WindowEvent::CursorMoved(moved) if !aim.locked => {
                let step = moved.position - std::mem::replace(&mut pointer.at, moved.position);
                pointer.dragged = pointer.dragged.map(|pixels| pixels + step.length());
                if pointer.dragged.is_some_and(|pixels| pixels > CLICK_SLOP_PIXELS) {
                    turn(&mut orbit, step * DRAG_RADIANS_PER_PIXEL, &settings);
                }
            }
            WindowEvent::MouseButtonInput(input) if input.state == ButtonState::Pressed => {
                let is_for_world = !focus.hovering && (focus.menu || !fires(input.button));
                pointer.dragged = pointer.dragged.or(is_for_world.then_some(0.0));
            }
            WindowEvent::MouseButtonInput(input) if focus.menu || !fires(input.button) => {
                let dragged = pointer.dragged.take();
                if dragged.is_some_and(|pixels| pixels <= CLICK_SLOP_PIXELS) {
                    clicks.write(Click(aim.at.filter(|_| aim.locked).unwrap_or(pointer.at)));
                }
            }
            _ => {}
        }
    }
}

/// Turns the camera to the right and down.
fn turn(orbit: &mut Orbit, radians: Vec2, settings: &Settings) {
    let radians = radians * settings.sensitivity;
    orbit.turn(-radians.x, if settings.invert_look { -radians.y } else { radians.y });
}

fn turn_and_zoom(
    (actions, aim, focus, settings): (Res<Actions>, Res<Aim>, Res<Focus>, Res<Settings>),
    (motion, scroll): (Res<AccumulatedMouseMotion>, Res<AccumulatedMouseScroll>),
    time: Res<Time<Real>>,
    mut orbit: ResMut<Orbit>,
) {
    let stick = actions.look * Vec2::new(1.0, -0.6) * STICK_RADIANS_PER_S * time.delta_secs();
    let mouse = if aim.locked { motion.delta * LOCKED_RADIANS_PER_PIXEL } else { Vec2::ZERO };
    turn(&mut orbit, stick + mouse, &settings);
    let notches = match scroll.unit {
        _ if focus.hovering => 0.0,
        MouseScrollUnit::Line => scroll.delta.y,
        MouseScrollUnit::Pixel => scroll.delta.y / MouseScrollUnit::SCROLL_UNIT_CONVERSION_FACTOR,
    };
    let keyed = actions.axis(Action::ZoomOut, Action::ZoomIn) * ZOOM_NOTCHES_PER_S * time.delta_secs();
    orbit.zoom(0.88_f32.powf(notches + keyed));
    if actions.pressed(Action::View) {
        orbit.change_view();
    }
}

fn walk(actions: Res<Actions>, orbit: Res<Orbit>, connection: Res<ActiveConnection>) {
    let direction = orbit.heading() * Vec3::new(actions.walk.x, 0.0, -actions.walk.y);
    let throttle = actions.walk.length() * if actions.held(Action::Creep) { CREEP_THROTTLE } else { 1.0 };
    let input =
        Input { jump: actions.held(Action::Jump), ..Input::toward(widen(direction), throttle.into()) };
    connection.with(|replica, _| replica.set_input(if orbit.flying.is_some() { default() } else { input }));
}
