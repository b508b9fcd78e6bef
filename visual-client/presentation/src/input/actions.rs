//! Turns keys, mouse and gamepads into [`Actions`], which is all that the rest of the client reads of them.

mod controls;
pub(crate) mod gamepads;

use bevy::ecs::system::SystemParam;
use bevy::input::InputSystems;
use bevy::prelude::*;

pub(crate) use self::controls::{Aim, Click};
use crate::bindings::{Action, Control};
use crate::settings::Settings;

/// Which inputs the interface has captured. The interface sets it.
#[derive(Resource, Default)]
pub(crate) struct Focus {
    /// Keys are being typed as text, so none of them is an action.
    pub(crate) typing: bool,
    /// A menu is open: the cursor is free, nothing is fired, and the gamepad belongs to the menu.
    pub(crate) menu: bool,
    /// The cursor is over the interface, so a press of the mouse does nothing in the world.
    pub(crate) hovering: bool,
}

/// What the player is doing this frame.
#[derive(Resource, Default)]
pub(crate) struct Actions {
    held: Vec<Action>,
    pressed: Vec<Action>,
    /// To the right and forward, no longer than 1.
    pub(crate) walk: Vec2,
    /// To the right and up, as a share of the fastest turn.
    pub(crate) look: Vec2,
    /// The control that went down this frame, whatever the focus, for binding it to something.
    pub(crate) just_pressed: Option<Control>,
    /// Whether the gamepad has been touched since the keyboard and mouse were.
    pub(crate) on_pad: bool,
}

impl Actions {
    /// A tap that begins and ends within a frame counts for that frame.
    pub(crate) fn held(&self, action: Action) -> bool {
        self.held.contains(&action)
    }

    /// Whether it began this frame.
    pub(crate) fn pressed(&self, action: Action) -> bool {
        self.pressed.contains(&action)
    }

    pub(crate) fn axis(&self, less: Action, more: Action) -> f32 {
        f32::from(self.held(more)) - f32::from(self.held(less))
    }
}

#[derive(SystemParam)]
struct Devices<'w, 's> {
    keys: Res<'w, ButtonInput<KeyCode>>,
    mouse: Res<'w, ButtonInput<MouseButton>>,
    pads: Query<'w, 's, &'static Gamepad>,
}

impl Devices<'_, '_> {
    fn is_down(&self, control: Control) -> bool {
        match control {
            Control::Key(key) => self.keys.pressed(key),
            Control::Mouse(button) => self.mouse.pressed(button),
            Control::Pad(button) => self.pads.iter().any(|pad| pad.pressed(button)),
        }
    }

    fn just_pressed(&self) -> Vec<Control> {
        let keys = self.keys.get_just_pressed().copied().map(Control::Key);
        let mouse = self.mouse.get_just_pressed().copied().map(Control::Mouse);
        let pads = self.pads.iter().flat_map(Gamepad::get_just_pressed).copied().map(Control::Pad);
        keys.chain(mouse).chain(pads).collect()
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((actions, controls::plugin));
}

fn actions(app: &mut App) {
    app.init_resource::<Actions>().init_resource::<Focus>().add_systems(PreUpdate, read.after(InputSystems));
}

/// Applies a dead zone, in which a worn stick may come to rest.
fn without_dead_zone(stick: Vec2) -> Vec2 {
    const DEAD_ZONE: f32 = 0.125;
    stick.normalize_or_zero() * ((stick.length() - DEAD_ZONE) / (1.0 - DEAD_ZONE)).clamp(0.0, 1.0)
}

fn read(devices: Devices, settings: Res<Settings>, focus: Res<Focus>, mut actions: ResMut<Actions>) {
    let just_pressed = devices.just_pressed();
    let was_held = std::mem::take(&mut actions.held);
    actions.pressed.clear();
    for (action, ..) in Action::ALL {
        let counts = |control: &&Control| match control {
            Control::Key(_) => !focus.typing,
            Control::Mouse(_) => !focus.menu && (!focus.hovering || was_held.contains(&action)),
            Control::Pad(_) => !focus.menu || !matches!(action, Action::Jump | Action::Fire),
        };
        let mut controls = settings.keys.of(action).iter().filter(counts);
        if controls.clone().any(|control| just_pressed.contains(control)) {
            actions.pressed.push(action);
            actions.held.push(action);
        } else if was_held.contains(&action) && controls.any(|&control| devices.is_down(control)) {
            // Only a press starts an action, so the click that closes a menu does not go on to fire.
            actions.held.push(action);
        }
    }
    let pads = || devices.pads.iter().filter(|_| !focus.menu);
    let (left, right): (Vec2, Vec2) = (
        pads().map(Gamepad::left_stick).map(without_dead_zone).sum(),
        pads().map(Gamepad::right_stick).map(without_dead_zone).sum(),
    );
    let keys =
        Vec2::new(actions.axis(Action::Left, Action::Right), actions.axis(Action::Back, Action::Forward));
    actions.walk = (keys + left).clamp_length_max(1.0);
    actions.look = right * right.length() + Vec2::X * actions.axis(Action::TurnLeft, Action::TurnRight) * 0.6;
    actions.just_pressed = just_pressed.first().copied();
    let sticks_moved = left != Vec2::ZERO || right != Vec2::ZERO;
    actions.on_pad = actions.just_pressed.map_or(actions.on_pad || sticks_moved, Control::is_on_pad);
}

#[cfg(test)]
mod tests {
    use bevy::input::InputPlugin;
    use bevy::input::keyboard::{Key, KeyboardInput};

    use super::gamepads::{Change, Pads};
    use super::*;

    fn app() -> App {
        let mut app = App::new();
        app.add_plugins((InputPlugin, actions)).init_resource::<Settings>().init_resource::<Pads>();
        app
    }

    fn pad(app: &mut App, changes: impl IntoIterator<Item = Change>) -> &Actions {
        changes.into_iter().for_each(|change| gamepads::apply(app.world_mut(), 7, change));
        app.update();
        app.world().resource()
    }

    fn press(app: &mut App, key_code: KeyCode) -> &Actions {
        let (state, window) = (bevy::input::ButtonState::Pressed, Entity::PLACEHOLDER);
        let logical_key = Key::Dead(None);
        app.world_mut().write_message(KeyboardInput {
            key_code,
            logical_key,
            state,
            text: None,
            repeat: false,
            window,
        });
        pad(app, [])
    }

    #[test]
    fn a_gamepad_walks_looks_jumps_and_fires() {
        use gilrs::{Axis, Button};
        let mut app = app();
        pad(&mut app, [Change::Connected("Pad".into())]);
        let actions =
            pad(&mut app, [Change::Axis(Axis::LeftStickY, 1.0), Change::Axis(Axis::RightStickX, -1.0)]);
        assert_eq!((actions.walk, actions.look, actions.on_pad), (Vec2::Y, Vec2::NEG_X, true));
        let actions =
            pad(&mut app, [Change::Button(Button::South, 1.0), Change::Button(Button::RightTrigger2, 0.9)]);
        assert!(actions.pressed(Action::Jump) && actions.held(Action::Fire));
        let actions =
            pad(&mut app, [Change::Button(Button::South, 0.0), Change::Axis(Axis::LeftStickY, 0.02)]);
        assert!(!actions.held(Action::Jump) && actions.held(Action::Fire) && !actions.pressed(Action::Fire));
        assert_eq!(actions.walk, Vec2::ZERO, "a stick near its middle is at rest");
    }

    #[test]
    fn an_unplugged_gamepad_lets_go() {
        let mut app = app();
        pad(&mut app, [Change::Connected("Pad".into())]);
        assert_eq!(pad(&mut app, [Change::Axis(gilrs::Axis::LeftStickX, 1.0)]).walk, Vec2::X);
        assert_eq!(pad(&mut app, [Change::Disconnected]).walk, Vec2::ZERO);
    }

    #[test]
    fn a_rebound_key_walks_except_while_typing() {
        let mut app = app();
        app.world_mut().resource_mut::<Settings>().keys.bind(Action::Forward, Control::Key(KeyCode::KeyZ));
        assert_eq!(press(&mut app, KeyCode::KeyW).walk, Vec2::ZERO);
        assert_eq!(press(&mut app, KeyCode::KeyZ).walk, Vec2::Y);
        app.world_mut().resource_mut::<Focus>().typing = true;
        assert_eq!(press(&mut app, KeyCode::KeyD).walk, Vec2::ZERO);
    }
}
