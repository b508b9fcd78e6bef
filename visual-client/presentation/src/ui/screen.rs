//! The room that the interface has, and whether it is worked by touch.

use glam::Vec2;

use super::view::{View, column};
use crate::input::Device;

/// The least side of anything that a finger presses.
pub(super) const TOUCH_TARGET: f32 = 44.0;
const NARROW: f32 = 600.0;
const SHORT: f32 = 460.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Screen {
    /// In the interface's units.
    pub size: Vec2,
    /// Logical pixels to a unit.
    pub scale: f32,
    pub touch: bool,
}

impl Screen {
    /// The interface shrinks in a small window, as far as it can be read, and grows in a great one. It never shrinks
    /// under a finger.
    pub fn new(pixels: Vec2, device: Device) -> Self {
        let touch = device == Device::Touch;
        let room = |least: Vec2| (pixels / least).min_element();
        let least = if touch { 1.0 } else { 0.75 };
        let scale = room(Vec2::new(900.0, 560.0)).clamp(least, 1.0).max(room(Vec2::new(1400.0, 800.0)));
        Self { size: pixels / scale, scale, touch }
    }

    pub(super) fn is_narrow(self) -> bool {
        self.size.x < NARROW
    }

    pub(super) fn is_short(self) -> bool {
        self.size.y < SHORT
    }

    /// The gap between a panel and the edge of the screen.
    pub(super) fn margin(self) -> f32 {
        if self.touch { 8.0 } else { 14.0 }
    }

    /// The whole screen, less its margin.
    pub fn view(self) -> View {
        column(8.0).covering().padded(self.margin(), self.margin())
    }
}
