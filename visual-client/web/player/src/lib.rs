//! The browser client's WebAssembly: the core and the presentation.
//!
//! The page passes its input to one [`Player`], updates it, and takes from it what to draw, play and paint.

mod account;
mod audio;
mod downloads;
mod graphics;
mod input;
mod inspection;
mod media;
mod output;
mod pictures;
mod player;
mod span;
mod view_update;

pub use self::player::Player;
