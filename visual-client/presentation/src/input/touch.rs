//! What fingers do: a thumb stick that appears under the left thumb, dragging to look, pinching and tapping.

use std::time::Duration;

use glam::Vec2;

use super::devices::without_dead_zone;
use super::event::TouchPhase;
use super::gestures::Gestures;

/// Any further fingers are ignored.
const MAX_FINGERS: usize = 10;
/// More than this between two frames means that frames have stopped, so the rest are dropped.
const MAX_TAPS: usize = 16;
/// A finger that moves further than this is no tap.
const TAP_SLOP_PIXELS: f32 = 10.0;
const LONG_PRESS: Duration = Duration::from_millis(500);
const STICK_RADIUS_PIXELS: f32 = 52.0;
const DRAG_RADIANS_PER_PIXEL: f32 = 0.007;
/// Two fingers that land nearer than this share of the screen's shorter side are of one hand, so neither is a
/// thumb for the stick.
const ONE_HAND_SHARE: f32 = 0.35;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ThumbStick {
    pub centre: Vec2,
    /// No further than the radius from the centre.
    pub knob: Vec2,
    pub radius: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It has hardly moved, so it may yet be a tap.
    Undecided,
    /// Likewise, where moving would make it the stick.
    UndecidedThumb,
    /// It has stayed too long for a tap, where moving would make it the stick.
    RestingThumb,
    Stick,
    Look,
    Pinch,
}

struct Finger {
    id: u32,
    role: Role,
    /// Where it landed, or the centre of its stick.
    origin: Vec2,
    at: Vec2,
    /// The first frame that saw it. Timing by frames means that a slow frame never makes a tap a long press.
    since: Option<Duration>,
}

impl Finger {
    fn is_thumb(&self) -> bool {
        matches!(self.role, Role::UndecidedThumb | Role::RestingThumb | Role::Stick)
    }

    fn may_tap(&self) -> bool {
        matches!(self.role, Role::Undecided | Role::UndecidedThumb)
    }
}

#[derive(Default)]
pub(super) struct Touches {
    fingers: Vec<Finger>,
    taps: Vec<Vec2>,
    dragged_pixels: Vec2,
    spread: f32,
}

/// Whether a point is within reach of the left thumb.
fn is_in_stick_area(at: Vec2, viewport: Vec2) -> bool {
    let corner = viewport * if viewport.x < viewport.y { Vec2::new(0.5, 0.5) } else { Vec2::new(0.4, 0.25) };
    at.x < corner.x && at.y > corner.y
}

impl Touches {
    pub(super) fn handle(&mut self, id: u32, phase: TouchPhase, at: Vec2, viewport: Vec2) {
        match phase {
            TouchPhase::Started => {
                self.lift(id);
                self.land(id, at, viewport);
            }
            TouchPhase::Moved => self.slide(id, at),
            TouchPhase::Ended => {
                self.slide(id, at);
                let tap = self.lift(id).filter(|finger| finger.may_tap() && self.taps.len() < MAX_TAPS);
                self.taps.extend(tap.map(|finger| finger.origin));
            }
            TouchPhase::Cancelled => drop(self.lift(id)),
        }
    }

    fn land(&mut self, id: u32, at: Vec2, viewport: Vec2) {
        if self.fingers.len() == MAX_FINGERS {
            return;
        }
        let is_thumb = is_in_stick_area(at, viewport) && !self.fingers.iter().any(Finger::is_thumb);
        let is_pinching = self.fingers.iter().any(|finger| finger.role == Role::Pinch);
        let pairs = |other: &&mut Finger| {
            let is_one_hand =
                other.may_tap() && other.at.distance(at) < viewport.min_element() * ONE_HAND_SHARE;
            !is_pinching && (is_one_hand || !(is_thumb || other.is_thumb()))
        };
        let role = match self.fingers.iter_mut().find(pairs) {
            Some(other) => {
                other.role = Role::Pinch;
                Role::Pinch
            }
            None if is_thumb => Role::UndecidedThumb,
            None => Role::Undecided,
        };
        self.fingers.push(Finger { id, role, origin: at, at, since: None });
    }

    fn slide(&mut self, id: u32, at: Vec2) {
        let partner = self.fingers.iter().find(|it| it.role == Role::Pinch && it.id != id).map(|it| it.at);
        let Some(finger) = self.fingers.iter_mut().find(|finger| finger.id == id) else { return };
        let from = std::mem::replace(&mut finger.at, at);
        if at.distance(finger.origin) > TAP_SLOP_PIXELS {
            finger.role = match finger.role {
                Role::Undecided => Role::Look,
                Role::UndecidedThumb | Role::RestingThumb => Role::Stick,
                role => role,
            };
        }
        match (finger.role, partner) {
            // The stick follows a thumb that overshoots, so that turning back takes effect at once.
            (Role::Stick, _) => {
                finger.origin = at - (at - finger.origin).clamp_length_max(STICK_RADIUS_PIXELS)
            }
            (Role::Look, _) => self.dragged_pixels += at - from,
            (Role::Pinch, Some(partner)) => {
                let gap = |at: Vec2| at.distance(partner).max(TAP_SLOP_PIXELS);
                self.spread += (gap(at) / gap(from)).ln();
            }
            _ => {}
        }
    }

    fn lift(&mut self, id: u32) -> Option<Finger> {
        let lifted = self.fingers.remove(self.fingers.iter().position(|finger| finger.id == id)?);
        if lifted.role == Role::Pinch {
            self.fingers.iter_mut().filter(|it| it.role == Role::Pinch).for_each(|it| it.role = Role::Look);
        }
        Some(lifted)
    }

    /// Returns the taps since the last frame. A long press is a click, which never fires.
    pub(super) fn update(&mut self, elapsed: Duration, gestures: &mut Gestures) -> Vec<Vec2> {
        for finger in &mut self.fingers {
            let is_long = elapsed.saturating_sub(*finger.since.get_or_insert(elapsed)) >= LONG_PRESS;
            match finger.role {
                Role::Undecided if is_long => {
                    finger.role = Role::Look;
                    gestures.clicks.push(finger.origin);
                }
                Role::UndecidedThumb if is_long => finger.role = Role::RestingThumb,
                _ => {}
            }
        }
        gestures.turn += std::mem::take(&mut self.dragged_pixels) * DRAG_RADIANS_PER_PIXEL;
        gestures.spread = std::mem::take(&mut self.spread);
        std::mem::take(&mut self.taps)
    }

    pub(super) fn thumb_stick(&self) -> Option<ThumbStick> {
        let thumb =
            self.fingers.iter().find(|finger| matches!(finger.role, Role::Stick | Role::RestingThumb))?;
        Some(ThumbStick { centre: thumb.origin, knob: thumb.at, radius: STICK_RADIUS_PIXELS })
    }

    /// To the right and forward, no longer than 1.
    pub(super) fn walk(&self) -> Vec2 {
        self.fingers.iter().find(|finger| finger.role == Role::Stick).map_or(Vec2::ZERO, |thumb| {
            without_dead_zone((thumb.at - thumb.origin) * Vec2::new(1.0, -1.0) / STICK_RADIUS_PIXELS)
        })
    }
}
