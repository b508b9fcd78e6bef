//! Keys and mouse: walking, jumping, turning the camera, and telling a click from a drag.

use bevy::input::ButtonState;
use bevy::input::mouse::{AccumulatedMouseScroll, MouseScrollUnit};
use bevy::prelude::*;
use bevy::window::WindowEvent;
use dee_protocol::input::Input;

use crate::Stage;
use crate::camera::Orbit;
use crate::frame::{Link, widen};

const RADIANS_PER_PIXEL: f32 = 0.005;
const KEY_RADIANS_PER_S: f32 = 2.0;
/// A press that moves further than this is a drag.
const CLICK_SLOP_PIXELS: f32 = 5.0;
const CREEP_THROTTLE: f64 = 0.3;

/// The left button has been pressed and released here, in logical pixels.
#[derive(Message)]
pub(crate) struct Click(pub(crate) Vec2);

#[derive(Default)]
struct Pointer {
    at: Vec2,
    /// How far it has moved with a button down, if one is.
    dragged: Option<f32>,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_message::<Click>().add_systems(Update, (drag, turn_and_zoom, walk).chain().in_set(Stage::Input));
}

/// Reads the events in order, because on a slow renderer a whole drag can fall within one frame.
fn drag(
    mut events: MessageReader<WindowEvent>,
    mut pointer: Local<Pointer>,
    mut orbit: ResMut<Orbit>,
    mut clicks: MessageWriter<Click>,
) {
    for event in events.read() {
        match event {
            WindowEvent::CursorMoved(moved) => {
                let step = moved.position - std::mem::replace(&mut pointer.at, moved.position);
                pointer.dragged = pointer.dragged.map(|pixels| pixels + step.length());
                if pointer.dragged.is_some_and(|pixels| pixels > CLICK_SLOP_PIXELS) {
                    orbit.turn(-step.x * RADIANS_PER_PIXEL, step.y * RADIANS_PER_PIXEL);
                }
            }
            WindowEvent::MouseButtonInput(input) if input.state == ButtonState::Pressed => {
                pointer.dragged = Some(0.0);
            }
            WindowEvent::MouseButtonInput(input) => {
                let still = pointer.dragged.take().is_some_and(|pixels| pixels <= CLICK_SLOP_PIXELS);
                if still && input.button == MouseButton::Left {
                    clicks.write(Click(pointer.at));
                }
            }
            _ => {}
        }
    }
}

fn turn_and_zoom(
    keys: Res<ButtonInput<KeyCode>>,
    scroll: Res<AccumulatedMouseScroll>,
    time: Res<Time<Real>>,
    mut orbit: ResMut<Orbit>,
) {
    let turn = axis(&keys, &[KeyCode::ArrowRight], &[KeyCode::ArrowLeft]);
    orbit.turn(turn * KEY_RADIANS_PER_S * time.delta_secs(), 0.0);
    let notches = match scroll.unit {
        MouseScrollUnit::Line => scroll.delta.y,
        MouseScrollUnit::Pixel => scroll.delta.y / MouseScrollUnit::SCROLL_UNIT_CONVERSION_FACTOR,
    };
    orbit.zoom(0.88_f32.powf(notches));
}

fn walk(keys: Res<ButtonInput<KeyCode>>, orbit: Res<Orbit>, link: Res<Link>) {
    let right = axis(&keys, &[KeyCode::KeyA], &[KeyCode::KeyD]);
    let back = axis(&keys, &[KeyCode::KeyW, KeyCode::ArrowUp], &[KeyCode::KeyS, KeyCode::ArrowDown]);
    let direction = orbit.heading() * Vec3::new(right, 0.0, back);
    let throttle = match keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]) {
        _ if direction == Vec3::ZERO => 0.0,
        true => CREEP_THROTTLE,
        false => 1.0,
    };
    let input = Input { jump: held(&keys, &[KeyCode::Space]), ..Input::toward(widen(direction), throttle) };
    link.with(|replica, _| replica.set_input(input));
}

fn axis(keys: &ButtonInput<KeyCode>, less: &[KeyCode], more: &[KeyCode]) -> f32 {
    f32::from(held(keys, more)) - f32::from(held(keys, less))
}

/// A tap that begins and ends within a frame counts for that frame.
fn held(keys: &ButtonInput<KeyCode>, any_of: &[KeyCode]) -> bool {
    any_of.iter().any(|&key| keys.pressed(key) || keys.just_pressed(key))
}
