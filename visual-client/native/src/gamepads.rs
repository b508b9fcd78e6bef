//! Passes on what gilrs hears from gamepads.

use bevy::prelude::*;
use dee_presentation::input::{InputEvent, PadAxis, PadButton};
use gilrs::{Axis, Button, EventType, Gilrs};

use crate::host::Presenter;
use crate::schedule::FrameStage;

pub(crate) fn plugin(app: &mut App) {
    match Gilrs::new() {
        Ok(gilrs) => _ = app.insert_non_send(gilrs).add_systems(Update, listen.in_set(FrameStage::Input)),
        Err(error) => info!("gamepads cannot be used: {error}"),
    }
}

fn listen(mut gilrs: NonSendMut<Gilrs>, mut presenter: ResMut<Presenter>) {
    while let Some(event) = gilrs.next_event() {
        if let Some(event) = translate(usize::from(event.id) as u32, event.event) {
            presenter.handle(event);
        }
    }
}

fn translate(pad: u32, event: EventType) -> Option<InputEvent> {
    Some(match event {
        EventType::Disconnected => InputEvent::PadDisconnected(pad),
        EventType::ButtonChanged(which, value, _) => {
            InputEvent::PadButton { pad, button: button(which)?, value }
        }
        EventType::AxisChanged(which, value, _) => InputEvent::PadAxis { pad, axis: axis(which)?, value },
        _ => return None,
    })
}

/// gilrs has the same names.
fn button(button: Button) -> Option<PadButton> {
    PadButton::from_name(&format!("{button:?}"))
}

fn axis(axis: Axis) -> Option<PadAxis> {
    match axis {
        Axis::LeftStickX => Some(PadAxis::LeftX),
        Axis::LeftStickY => Some(PadAxis::LeftY),
        Axis::RightStickX => Some(PadAxis::RightX),
        Axis::RightStickY => Some(PadAxis::RightY),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_button_that_gilrs_knows_has_a_name() {
        use Button::*;
        let face = [South, East, North, West, C, Z, Select, Start, Mode, LeftThumb, RightThumb];
        let edge =
            [LeftTrigger, LeftTrigger2, RightTrigger, RightTrigger2, DPadUp, DPadDown, DPadLeft, DPadRight];
        assert!(face.into_iter().chain(edge).all(|it| button(it).is_some()));
        assert_eq!(button(Unknown), None);
    }
}
