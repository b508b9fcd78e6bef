//! What a 3D client shows, for any renderer.

pub mod assets;
pub mod audio;
pub mod overlay;
pub mod scene;
pub mod color;
pub mod quality;
pub mod transform;
pub mod draw_list;
pub mod frame;
pub mod highlight;
mod avatar;
pub mod camera;
pub mod edit;
pub mod input;
pub mod picking;
pub mod quality_choice;
pub mod settings;
pub mod ui;
mod presentation;

pub use self::presentation::{Config, Cursor, Presentation, Session};
