//! The order of work within a frame.

use bevy::prelude::*;

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FrameStage {
    /// Input and files are handed to the presentation.
    Input,
    /// The presentation works out the frame.
    Present,
    /// Its outputs are carried out.
    Draw,
}
