//! Passes what gilrs hears from gamepads on to Bevy's input.

use bevy::input::InputSystems;
use bevy::input::gamepad::{
    GamepadConnection, GamepadConnectionEvent, RawGamepadAxisChangedEvent, RawGamepadButtonChangedEvent,
    RawGamepadEvent,
};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use gilrs::{Axis, Button, EventType, Gilrs};

/// The entity of each gamepad, by gilrs's number for it.
#[derive(Resource, Default)]
pub(super) struct Pads(HashMap<usize, Entity>);

/// One of gilrs's events, less the device's own codes.
pub(super) enum Change {
    Connected(String),
    Disconnected,
    Button(Button, f32),
    Axis(Axis, f32),
}

pub(crate) fn plugin(app: &mut App) {
    let gilrs = match Gilrs::new() {
        Ok(gilrs) => gilrs,
        Err(error) => return info!("gamepads cannot be used: {error}"),
    };
    app.init_resource::<Pads>();
    for (id, pad) in gilrs.gamepads() {
        apply(app.world_mut(), id.into(), Change::Connected(pad.name().to_owned()));
    }
    app.insert_non_send(gilrs).add_systems(PreUpdate, listen.before(InputSystems));
}

fn listen(world: &mut World) {
    while let Some(event) = world.non_send_mut::<Gilrs>().next_event() {
        let change = match event.event {
            EventType::Connected => {
                Change::Connected(world.non_send::<Gilrs>().gamepad(event.id).name().into())
            }
            EventType::Disconnected => Change::Disconnected,
            EventType::ButtonChanged(button, value, _) => Change::Button(button, value),
            EventType::AxisChanged(axis, value, _) => Change::Axis(axis, value),
            _ => continue,
        };
        apply(world, event.id.into(), change);
    }
}

pub(super) fn apply(world: &mut World, id: usize, change: Change) {
    let pad = world.resource_scope(|world, mut pads: Mut<Pads>| {
        *pads.0.entry(id).or_insert_with(|| world.spawn_empty().id())
    });
    let mut connect = |connection| {
        let event = GamepadConnectionEvent::new(pad, connection);
        world.write_message(event.clone());
        Some(RawGamepadEvent::from(event))
    };
    let event = match change {
        Change::Connected(name) => {
            connect(GamepadConnection::Connected { name, vendor_id: None, product_id: None })
        }
        Change::Disconnected => connect(GamepadConnection::Disconnected),
        Change::Button(which, value) => {
            button(which).map(|it| RawGamepadButtonChangedEvent::new(pad, it, value).into())
        }
        Change::Axis(which, value) => {
            axis(which).map(|it| RawGamepadAxisChangedEvent::new(pad, it, value).into())
        }
    };
    world.write_message_batch(event);
}

fn button(button: Button) -> Option<GamepadButton> {
    Some(match button {
        Button::South => GamepadButton::South,
        Button::East => GamepadButton::East,
        Button::North => GamepadButton::North,
        Button::West => GamepadButton::West,
        Button::C => GamepadButton::C,
        Button::Z => GamepadButton::Z,
        Button::LeftTrigger => GamepadButton::LeftTrigger,
        Button::LeftTrigger2 => GamepadButton::LeftTrigger2,
        Button::RightTrigger => GamepadButton::RightTrigger,
        Button::RightTrigger2 => GamepadButton::RightTrigger2,
        Button::Select => GamepadButton::Select,
        Button::Start => GamepadButton::Start,
        Button::Mode => GamepadButton::Mode,
        Button::LeftThumb => GamepadButton::LeftThumb,
        Button::RightThumb => GamepadButton::RightThumb,
        Button::DPadUp => GamepadButton::DPadUp,
        Button::DPadDown => GamepadButton::DPadDown,
        Button::DPadLeft => GamepadButton::DPadLeft,
        Button::DPadRight => GamepadButton::DPadRight,
        Button::Unknown => return None,
    })
}

fn axis(axis: Axis) -> Option<GamepadAxis> {
    match axis {
        Axis::LeftStickX => Some(GamepadAxis::LeftStickX),
        Axis::LeftStickY => Some(GamepadAxis::LeftStickY),
        Axis::RightStickX => Some(GamepadAxis::RightStickX),
        Axis::RightStickY => Some(GamepadAxis::RightStickY),
        _ => None,
    }
}
