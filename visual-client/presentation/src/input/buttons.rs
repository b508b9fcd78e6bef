//! The names of keys and buttons, which the settings file uses.

macro_rules! named {
    ($(#[$doc:meta])* $type:ident: $($variant:ident)+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $type {
            $($variant),+
        }

        impl $type {
            const NAMED: &[(Self, &str)] = &[$((Self::$variant, stringify!($variant))),+];

            pub fn name(self) -> &'static str {
                Self::NAMED[self as usize].1
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::NAMED.iter().find(|(_, known)| *known == name).map(|&(variant, _)| variant)
            }
        }
    };
}

named! {
    /// A key, by its place on a US keyboard. The names are the W3C's `code`s, but for `SuperLeft` and `SuperRight`.
    KeyCode:
    Backquote Backslash BracketLeft BracketRight Comma Digit0 Digit1 Digit2 Digit3 Digit4 Digit5 Digit6
    Digit7 Digit8 Digit9 Equal IntlBackslash IntlRo IntlYen KeyA KeyB KeyC KeyD KeyE KeyF KeyG KeyH KeyI
    KeyJ KeyK KeyL KeyM KeyN KeyO KeyP KeyQ KeyR KeyS KeyT KeyU KeyV KeyW KeyX KeyY KeyZ Minus Period
    Quote Semicolon Slash AltLeft AltRight Backspace CapsLock ContextMenu ControlLeft ControlRight Enter
    SuperLeft SuperRight ShiftLeft ShiftRight Space Tab Convert KanaMode Lang1 Lang2 Lang3 Lang4 Lang5
    NonConvert Delete End Help Home Insert PageDown PageUp ArrowDown ArrowLeft ArrowRight ArrowUp NumLock
    Numpad0 Numpad1 Numpad2 Numpad3 Numpad4 Numpad5 Numpad6 Numpad7 Numpad8 Numpad9 NumpadAdd
    NumpadBackspace NumpadClear NumpadClearEntry NumpadComma NumpadDecimal NumpadDivide NumpadEnter
    NumpadEqual NumpadHash NumpadMemoryAdd NumpadMemoryClear NumpadMemoryRecall NumpadMemoryStore
    NumpadMemorySubtract NumpadMultiply NumpadParenLeft NumpadParenRight NumpadStar NumpadSubtract Escape
    Fn FnLock PrintScreen ScrollLock Pause BrowserBack BrowserFavorites BrowserForward BrowserHome
    BrowserRefresh BrowserSearch BrowserStop Eject LaunchApp1 LaunchApp2 LaunchMail MediaPlayPause
    MediaSelect MediaStop MediaTrackNext MediaTrackPrevious Power Sleep AudioVolumeDown AudioVolumeMute
    AudioVolumeUp WakeUp Meta Hyper Turbo Abort Resume Suspend Again Copy Cut Find Open Paste Props Select
    Undo Hiragana Katakana F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12 F13 F14 F15 F16 F17 F18 F19 F20 F21 F22
    F23 F24 F25 F26 F27 F28 F29 F30 F31 F32 F33 F34 F35
    Unidentified
}

impl KeyCode {
    /// The key of a DOM event's `code`.
    pub fn from_dom(code: &str) -> Option<Self> {
        match code {
            "MetaLeft" => Some(Self::SuperLeft),
            "MetaRight" => Some(Self::SuperRight),
            _ => Self::from_name(code),
        }
    }
}

named! {
    /// In the order of a DOM event's `button`.
    MouseButton: Left Middle Right Back Forward
}

impl MouseButton {
    pub fn from_dom(button: usize) -> Option<Self> {
        Self::NAMED.get(button).map(|&(button, _)| button)
    }
}

named! {
    /// In the order of the W3C's standard gamepad, which ends at `Mode`. The `Trigger`s are the bumpers.
    PadButton:
    South East West North LeftTrigger RightTrigger LeftTrigger2 RightTrigger2 Select Start LeftThumb
    RightThumb DPadUp DPadDown DPadLeft DPadRight Mode C Z
}

impl PadButton {
    pub fn from_standard(index: usize) -> Option<Self> {
        Self::NAMED[..=Self::Mode as usize].get(index).map(|&(button, _)| button)
    }
}
