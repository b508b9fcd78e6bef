//! Passes on the window's keys, mouse and size, and gives it the cursor that the presentation asks for.

use bevy::input::keyboard::{Key, KeyboardInput};
use bevy::input::mouse::MouseScrollUnit;
use bevy::prelude::*;
use bevy::window::{CursorGrabMode, CursorIcon, CursorOptions, Ime, SystemCursorIcon, WindowEvent};
use dee_presentation::Cursor;
use dee_presentation::input::{self, InputEvent, WHEEL_PIXELS_PER_NOTCH};
use dee_presentation::ui::ViewEvent;

use crate::host::Presenter;
use crate::schedule::FrameStage;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, (listen.in_set(FrameStage::Input), set_cursor.in_set(FrameStage::Draw)));
}

fn listen(mut events: MessageReader<WindowEvent>, window: Single<&Window>, mut presenter: ResMut<Presenter>) {
    presenter.handle(InputEvent::Resized(window.size()));
    for event in events.read() {
        match event {
            WindowEvent::Ime(event) => compose(event, &mut presenter),
            event => translate(event).into_iter().for_each(|event| presenter.handle(event)),
        }
    }
}

/// What an input method commits is typed as if by one key.
fn compose(event: &Ime, presenter: &mut Presenter) {
    let text = if let Ime::Preedit { value, .. } = event { value.clone() } else { String::new() };
    presenter.ui_mut().handle(ViewEvent::Compose { text });
    let Ime::Commit { value, .. } = event else { return };
    for pressed in [true, false] {
        let (code, key) = (input::KeyCode::Unidentified, "Process".to_owned());
        presenter.handle(InputEvent::Key { code, key, text: value.clone(), pressed, repeat: false });
    }
}

fn translate(event: &WindowEvent) -> Option<InputEvent> {
    Some(match event {
        WindowEvent::KeyboardInput(input) => translate_key(input),
        WindowEvent::CursorMoved(moved) => InputEvent::CursorMoved(moved.position),
        WindowEvent::CursorLeft(_) => InputEvent::CursorLeft,
        WindowEvent::MouseMotion(motion) => InputEvent::MouseMotion(motion.delta),
        WindowEvent::MouseButtonInput(it) => InputEvent::MouseButton {
            button: input::MouseButton::from_name(&format!("{:?}", it.button))?,
            pressed: it.state.is_pressed(),
        },
        WindowEvent::MouseWheel(wheel) => InputEvent::Wheel {
            notches: match wheel.unit {
                MouseScrollUnit::Line => -wheel.y,
                MouseScrollUnit::Pixel => -wheel.y / WHEEL_PIXELS_PER_NOTCH,
            },
        },
        WindowEvent::WindowFocused(it) => InputEvent::Focused(it.focused),
        _ => return None,
    })
}

/// Bevy names its keys as the presentation does, after the W3C.
fn translate_key(input: &KeyboardInput) -> InputEvent {
    InputEvent::Key {
        code: input::KeyCode::from_name(&format!("{:?}", input.key_code))
            .unwrap_or(input::KeyCode::Unidentified),
        key: match &input.logical_key {
            Key::Character(letter) => letter.to_string(),
            Key::Space => " ".to_owned(),
            named => format!("{named:?}"),
        },
        text: input.text.as_deref().unwrap_or_default().to_owned(),
        pressed: input.state.is_pressed(),
        repeat: input.repeat,
    }
}

fn set_cursor(
    mut commands: Commands,
    window: Single<(Entity, &mut CursorOptions), With<Window>>,
    mut presenter: ResMut<Presenter>,
    mut shown: Local<Cursor>,
) {
    let (window, mut options) = window.into_inner();
    let cursor = presenter.cursor();
    if std::mem::replace(&mut *shown, cursor) == cursor {
        return;
    }
    let is_locked = cursor == Cursor::Locked;
    if options.visible == is_locked {
        options.visible = !is_locked;
        options.grab_mode = if is_locked { CursorGrabMode::Locked } else { CursorGrabMode::None };
        presenter.handle(InputEvent::CursorLocked(is_locked));
    }
    commands.entity(window).insert(CursorIcon::from(match cursor {
        Cursor::Default | Cursor::Locked => SystemCursorIcon::Default,
        Cursor::Pointer => SystemCursorIcon::Pointer,
        Cursor::Crosshair => SystemCursorIcon::Crosshair,
    }));
}
