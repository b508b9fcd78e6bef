//! The order of work within a frame.

use bevy::prelude::*;

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FrameStage {
    Input,
    Camera,
    Point,
    Draw,
}
