//! Everything flat: what is drawn over the world, and the screens before it.
//!
//! Each frame, the [`Ui`] routes input to a [`Lobby`] or to the game's screens. It then describes the whole interface
//! as [`Layer`]s of [`View`]s, finishes them in the game's theme and the player's language, and the host paints those
//! that have changed.

mod account_form;
mod account_menu;
mod context;
mod edit_panels;
mod finish;
mod game_input;
mod game_ui;
mod game_views;
mod held_keys;
mod hints;
mod host;
mod hotkey_views;
mod hotkeys;
mod hud;
mod input_router;
mod interface;
pub mod labels;
mod languages;
mod layers;
mod legend;
pub mod lobby;
mod log;
mod menu;
mod nameplates;
mod names;
mod network;
mod offers;
mod panels;
mod picture;
mod pie;
mod pie_view;
mod prompt;
mod readings;
mod role;
mod screen;
mod screens;
mod selection;
pub mod style;
mod text_field;
pub mod theme;
mod tooltip;
mod touch_controls;
mod ui_action;
mod verb_call;
pub mod view;
mod wardrobe;
pub mod widgets;

pub use self::account_form::AccountForm;
pub use self::context::{UiContext, UiRequest};
pub use self::host::{AccountRequest, Layout, Rect, UiStatus, ViewEvent};
pub use self::interface::Ui;
pub use self::layers::Layer;
pub use self::lobby::Lobby;
pub use self::network::Traffic;
pub use self::picture::{Picture, PictureChange, PictureId};
pub use self::role::{Field, FieldPurpose, Role};
pub use self::screen::Screen;
pub use self::screens::{ScreenAction, WidgetRef};
pub use self::text_field::TextField;
pub use self::ui_action::{LoginMethod, UiAction};
pub use self::view::{View, ViewId};
