//! What the mouse and fingers have in common.

use std::time::Duration;

use glam::Vec2;

use super::bindings::Bindings;
use super::ui_input::Focus;

/// What the mouse and fingers have done in one frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gestures {
    /// Radians to the right and down, at the usual sensitivity.
    pub turn: Vec2,
    /// Notches of the wheel, toward the avatar.
    pub zoom_notches: f32,
    /// The logarithm of how many times further apart a pinch has taken two fingers.
    pub spread: f32,
    /// Where the world has been clicked or tapped, other than to fire.
    pub clicks: Vec<Vec2>,
}

/// What decides the meaning of an input.
#[derive(Clone, Copy)]
pub struct InputContext<'a> {
    pub elapsed: Duration,
    pub bindings: &'a Bindings,
    pub focus: Focus,
    pub can_fire: bool,
    /// Whether the game needs an aim, for a verb or for the avatar's facing.
    pub aims: bool,
    pub is_driving: bool,
    pub is_first_person: bool,
}
