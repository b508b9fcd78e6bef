//! What the interface's buttons do.

use dee_model::ids::EntityId;
use dee_model::value::Value;

use super::login::Way;
use super::menu::{Change, Page};
use super::prompt::Call;
use super::wardrobe::Garment;

#[derive(Clone, PartialEq)]
pub(super) enum Press {
    /// Closes whatever is on top.
    Close,
    /// The same, on a button that arrows and digits pass over.
    Dismiss,
    /// Sends what has been typed.
    Submit,
    /// Moves the caret to the form's field at this place.
    Field(usize),
    /// Goes back to the recent server at this place.
    Rejoin(usize),
    Forget(usize),
    Way(Way),
    InventName,
    /// Accepts a changed certificate.
    Trust,
    /// Opens an entity's pie menu.
    Open(EntityId),
    /// Shows the next of a pie's pages.
    More,
    /// Uses a verb, once its arguments are known.
    Use(Box<Call>),
    /// Says why a verb is not on offer.
    Explain(String),
    /// Gives the argument that is being asked for.
    Give(Value),
    /// Adds to the number that is being asked for.
    Add(i64),
    /// Answers the dialogue.
    Choose(String),
    Emote(String),
    /// Gives up the timed verb.
    Cancel,
    Holdings,
    Menu(Page),
    Set(Change),
    Wardrobe,
    Wear(Garment),
    Leave,
    Quit,
}
