//! What the interface's buttons do.

use dee_model::ids::EntityId;
use dee_model::look::{Look, Wardrobe};
use dee_model::tr;
use dee_model::value::Value;
use dee_replica::Replica;

use super::screens::ScreenAction;
use super::verb_call::VerbCall;
use crate::edit::EditCommand;
use crate::input::{Action, Bindings};
use crate::quality::Quality;
use crate::settings::Settings;

pub(super) const SETTING_STEP: f32 = 0.1;
pub(super) const MAX_SENSITIVITY: f32 = 3.0;

#[derive(Clone, PartialEq)]
pub enum UiAction {
    /// Closes whatever is on top.
    Close,
    /// Like `Close`, on a button that arrows and digits skip.
    Dismiss,
    /// Sends what has been typed.
    Submit,
    /// Moves the caret to the form's field of this index, or to the screen's input that has this id.
    Field(usize),
    /// Joins the recent server of this index.
    Rejoin(usize),
    Forget(usize),
    Method(LoginMethod),
    GenerateName,
    /// Signs in with, or links, the provider of this name.
    Provider(String),
    /// Reads the game in this locale.
    Language(String),
    /// Accepts a changed certificate.
    Trust,
    /// Opens an entity's pie menu.
    Open(EntityId),
    /// Shows the next of a pie's pages.
    More,
    /// Uses a verb, once its arguments are known.
    Use(Box<VerbCall>),
    /// Holds a verb's key down for as long as the button is, and then uses it.
    Charge(Box<VerbCall>),
    /// Turns the mode of this name on or off.
    ToggleMode(String),
    /// Says why a verb is not on offer.
    Explain(String),
    /// Gives the argument that is being asked for.
    Give(Value),
    /// Adds to the number that is being asked for.
    Add(i64),
    /// Answers the dialogue.
    Choose(String),
    Emote(String),
    Screen(ScreenAction),
    /// Moves the keys into the game's part of the HUD.
    ReachHud,
    /// Gives up the timed verb.
    Cancel,
    Holdings,
    /// Lists every hotkey, with those of this entity.
    Hotkeys(Option<EntityId>),
    /// Does what the action's key does in the interface.
    Act(Action),
    /// Holds the action's key down, for as long as the button is.
    Hold(Action),
    /// Closes the menu, and taps the action's key.
    Tool(Action),
    Edit(EditCommand),
    Menu(Page),
    Set(SettingChange),
    Wardrobe,
    Wear(WardrobeChoice),
    Leave,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoginMethod {
    Guest,
    SignIn,
    SignUp,
}

impl LoginMethod {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Guest => tr!("Play as a guest"),
            Self::SignIn => tr!("Sign in"),
            Self::SignUp => tr!("Sign up"),
        }
    }

    /// How many of the account form's fields it uses.
    pub(super) fn fields(self) -> usize {
        self as usize + 1
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Page {
    Main,
    Settings,
    /// With the action that is waiting for a control.
    Controls(Option<Action>),
    /// What function keys do, since phones lack them and browsers may keep them.
    Tools,
    Account,
    Password,
}

impl Page {
    pub(super) fn heading(self) -> &'static str {
        match self {
            Self::Main => tr!("Menu"),
            Self::Settings => tr!("Settings"),
            Self::Controls(_) => tr!("Controls"),
            Self::Tools => tr!("Tools"),
            Self::Account => tr!("Account"),
            Self::Password => tr!("Change password"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum SettingChange {
    Quality(Option<Quality>),
    Volume(f32),
    Music(f32),
    Sensitivity(f32),
    InvertLook(bool),
    ResetControls,
}

impl SettingChange {
    pub(super) fn apply(self, settings: &mut Settings) {
        let tidy = |value: f32, least, most| ((value * 100.0).round() / 100.0).clamp(least, most);
        match self {
            Self::Quality(quality) => settings.quality = quality,
            Self::Volume(volume) => settings.volume = tidy(volume, 0.0, 1.0),
            Self::Music(volume) => settings.music = tidy(volume, 0.0, 1.0),
            Self::Sensitivity(factor) => settings.sensitivity = tidy(factor, SETTING_STEP, MAX_SENSITIVITY),
            Self::InvertLook(inverted) => settings.invert_look = inverted,
            Self::ResetControls => settings.keys = Bindings::default(),
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum WardrobeChoice {
    Color(usize),
    /// A part and the choice for it, which is "" for none.
    Part(String, String),
}

impl WardrobeChoice {
    pub(super) fn wear(&self, replica: &mut Replica) {
        match self {
            Self::Color(index) => replica.dress(Some(*index), &[]),
            Self::Part(part, choice) => replica.dress(None, &[(part, choice)]),
        };
    }

    pub(super) fn look(&self, wardrobe: &Wardrobe) -> Option<Look> {
        Some(match self {
            Self::Color(index) => Look { color: wardrobe.colors.get(*index).copied(), ..Look::default() },
            Self::Part(part, choice) => Look {
                parts: [(part.clone(), wardrobe.parts.get(part)?.get(choice).cloned())].into(),
                ..Look::default()
            },
        })
    }
}
