//! The browser client's WebAssembly: the core and the presentation.
//!
//! The page passes its input to one [`Player`], updates it, and takes from it what to draw, play and paint.

mod account;
mod downloads;
mod input;
mod inspection;
mod output;
mod player;

pub use self::player::Player;
