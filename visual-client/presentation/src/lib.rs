//! What a 3D client shows, for any renderer. A host drives a [`Presentation`], and draws what it is told to.
//!
//! Nothing here uses a socket, file, thread, clock or the system's randomness, so it also runs in a browser.

pub mod assets;
pub mod audio;
mod avatar;
pub mod camera;
pub mod color;
pub mod draw_list;
pub mod edit;
pub mod frame;
pub mod highlight;
pub mod input;
pub mod outdoors;
pub mod overlay;
pub mod picking;
mod presentation;
pub mod quality;
pub mod quality_choice;
pub mod scene;
pub mod settings;
pub mod sort;
pub mod transform;
pub mod ui;

pub use self::presentation::{Config, Cursor, Presentation, Session};
