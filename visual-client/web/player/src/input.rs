//! The DOM's events, as the presentation's. Positions are in CSS pixels from the stage's top left corner.

use dee_presentation::input::{self, Device, InputEvent, Insets, KeyCode, MouseButton, PadAxis, PadButton};
use dee_presentation::ui::{ViewEvent, ViewId};
use wasm_bindgen::prelude::*;

use crate::player::Player;

/// The standard gamepad's axes in order, each with the sign that makes right and up positive.
const PAD_AXES: [(PadAxis, f32); 4] =
    [(PadAxis::LeftX, 1.0), (PadAxis::LeftY, -1.0), (PadAxis::RightX, 1.0), (PadAxis::RightY, -1.0)];

#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum TouchPhase {
    Started,
    Moved,
    Ended,
    Cancelled,
}

// The window and its devices.
#[wasm_bindgen]
impl Player {
    /// The insets are how far notches and rounded corners reach in from each side.
    pub fn resize(&mut self, width: f32, height: f32, top: f32, right: f32, bottom: f32, left: f32) {
        self.presentation.handle(InputEvent::Resized([width, height].into()));
        let insets = Insets { top_left: [left, top].into(), bottom_right: [right, bottom].into() };
        self.presentation.handle(InputEvent::Inset(insets));
    }

    #[wasm_bindgen(js_name = setFocused)]
    pub fn set_focused(&mut self, is_focused: bool) {
        self.presentation.handle(InputEvent::Focused(is_focused));
    }

    pub fn key(&mut self, code: &str, key: String, pressed: bool, repeat: bool) {
        if let Some(code) = KeyCode::from_dom(code) {
            self.presentation.handle(InputEvent::Key { code, key, text: String::new(), pressed, repeat });
        }
    }

    /// Whether the game has a use for this key with Ctrl or Command.
    #[wasm_bindgen(js_name = usesShortcut)]
    pub fn uses_shortcut(&self, code: &str) -> bool {
        KeyCode::from_dom(code).is_some_and(|code| self.presentation.uses_shortcut(code))
    }

    #[wasm_bindgen(js_name = moveCursor)]
    pub fn move_cursor(&mut self, x: f32, y: f32) {
        self.presentation.handle(InputEvent::CursorMoved([x, y].into()));
    }

    #[wasm_bindgen(js_name = removeCursor)]
    pub fn remove_cursor(&mut self) {
        self.presentation.handle(InputEvent::CursorLeft);
    }

    #[wasm_bindgen(js_name = setCursorLocked)]
    pub fn set_cursor_locked(&mut self, is_locked: bool) {
        self.presentation.handle(InputEvent::CursorLocked(is_locked));
    }

    #[wasm_bindgen(js_name = moveMouse)]
    pub fn move_mouse(&mut self, x: f32, y: f32) {
        self.presentation.handle(InputEvent::MouseMotion([x, y].into()));
    }

    #[wasm_bindgen(js_name = mouseButton)]
    pub fn mouse_button(&mut self, button: usize, pressed: bool) {
        if let Some(button) = MouseButton::from_dom(button) {
            self.presentation.handle(InputEvent::MouseButton { button, pressed });
        }
    }

    #[wasm_bindgen(js_name = turnWheel)]
    pub fn turn_wheel(&mut self, notches: f32) {
        self.presentation.handle(InputEvent::Wheel { notches });
    }

    pub fn touch(&mut self, id: u32, phase: TouchPhase, x: f32, y: f32) {
        let phase = match phase {
            TouchPhase::Started => input::TouchPhase::Started,
            TouchPhase::Moved => input::TouchPhase::Moved,
            TouchPhase::Ended => input::TouchPhase::Ended,
            TouchPhase::Cancelled => input::TouchPhase::Cancelled,
        };
        self.presentation.handle(InputEvent::Touch { id, phase, at: [x, y].into() });
    }

    /// Takes the values of a standard gamepad's buttons and axes.
    #[wasm_bindgen(js_name = setPad)]
    pub fn set_pad(&mut self, pad: u32, buttons: &[f32], axes: &[f32]) {
        for (button, &value) in (0..).map_while(PadButton::from_standard).zip(buttons) {
            self.presentation.handle(InputEvent::PadButton { pad, button, value });
        }
        for ((axis, sign), value) in PAD_AXES.into_iter().zip(axes) {
            self.presentation.handle(InputEvent::PadAxis { pad, axis, value: sign * value });
        }
    }

    #[wasm_bindgen(js_name = disconnectPad)]
    pub fn disconnect_pad(&mut self, pad: u32) {
        self.presentation.handle(InputEvent::PadDisconnected(pad));
    }
}

// The painted views.
#[wasm_bindgen]
impl Player {
    /// A button has been pressed by a finger, or else by a mouse.
    #[wasm_bindgen(js_name = noteDevice)]
    pub fn note_device(&mut self, is_finger: bool) {
        self.presentation.handle(InputEvent::DeviceUsed(if is_finger {
            Device::Touch
        } else {
            Device::Keyboard
        }));
    }

    #[wasm_bindgen(js_name = pressView)]
    pub fn press_view(&mut self, id: u32) {
        self.presentation.ui_mut().handle(ViewEvent::Press { id: ViewId(id) });
    }

    #[wasm_bindgen(js_name = releaseView)]
    pub fn release_view(&mut self, id: u32) {
        self.presentation.ui_mut().handle(ViewEvent::Release { id: ViewId(id) });
    }

    #[wasm_bindgen(js_name = grabView)]
    pub fn grab_view(&mut self, id: u32, x: f32, y: f32) {
        self.presentation.ui_mut().handle(ViewEvent::Grab { id: ViewId(id), at: [x, y] });
    }

    /// The pointer that has grabbed a view is now `over` this solid one.
    #[wasm_bindgen(js_name = dragView)]
    pub fn drag_view(&mut self, x: f32, y: f32, over: Option<u32>, drops: bool) {
        let (at, over) = ([x, y], over.map(ViewId));
        let event = if drops { ViewEvent::Drop { at, over } } else { ViewEvent::Drag { at, over } };
        self.presentation.ui_mut().handle(event);
    }

    #[wasm_bindgen(js_name = hoverView)]
    pub fn hover_view(&mut self, id: Option<u32>) {
        self.presentation.ui_mut().handle(ViewEvent::Hover { id: id.map(ViewId) });
    }

    #[wasm_bindgen(js_name = focusView)]
    pub fn focus_view(&mut self, id: Option<u32>) {
        self.presentation.ui_mut().handle(ViewEvent::Focus { id: id.map(ViewId) });
    }

    #[wasm_bindgen(js_name = typeInView)]
    pub fn type_in_view(&mut self, id: u32, text: String) {
        self.presentation.ui_mut().handle(ViewEvent::Text { id: ViewId(id), text });
    }

    #[wasm_bindgen(js_name = submitView)]
    pub fn submit_view(&mut self, id: u32) {
        self.presentation.ui_mut().handle(ViewEvent::Submit { id: ViewId(id) });
    }
}
