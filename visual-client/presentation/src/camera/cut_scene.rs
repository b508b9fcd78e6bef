//! What the camera's timeline does to the view. It follows from the time alone, so a latecomer joins it midway.

use dee_model::camera::{CameraStep, CameraTarget};
use dee_model::color::Color;
use dee_model::ids::EntityId;
use dee_model::look::Playback;
use dee_model::space::{Pose, Vector};
use dee_model::time::Time;
use dee_model::timeline::{Ease, Step};
use glam::{EulerRot, Quat, Vec3, Vec4};
use rustc_hash::FxHashMap;

use crate::frame::Frame;
use crate::transform::Transform;

/// How long the camera takes to go back to its avatar, and a fade to lift, once the timeline has ended.
const RETURN_S: f64 = 0.4;
/// Across and up. They have no common beat, so that a shake does not repeat.
const SHAKE_RADIANS_PER_S: [f64; 2] = [71.0, 89.0];

#[derive(Default)]
pub(super) struct CutScene {
    playback: Option<Playback>,
    /// Where the entities that it follows were last seen, since one may be destroyed on camera.
    targets: FxHashMap<EntityId, Pose>,
    has_left_avatar: bool,
    fade: Option<Color>,
}

impl CutScene {
    /// What is drawn is a little behind the rules, so the timeline before goes on until the latest is due.
    pub(super) fn read(&mut self, latest: Option<&Playback>, now: Time) {
        let identity = |playback: Option<&Playback>| playback.map(|it| (it.number, it.began));
        if latest.is_none_or(|it| it.began <= now) && identity(latest) != identity(self.playback.as_ref()) {
            *self = Self { playback: latest.cloned(), ..Self::default() };
        }
    }

    pub(super) fn has_left_avatar(&self) -> bool {
        self.has_left_avatar
    }

    pub(super) fn fade(&self) -> Option<Color> {
        self.fade
    }

    /// Where the camera is. Without the timeline it would be at `home`, looking at a point `focus_m` away.
    pub(super) fn apply(&mut self, frame: &Frame, home: Transform, focus_m: f32) -> Transform {
        (self.has_left_avatar, self.fade) = (false, None);
        let Some(playback) = &self.playback else { return home };
        let at = frame.now.seconds_after(playback.began);
        let strength = 1.0 - eased(progress(at - playback.timeline.seconds(), RETURN_S), Ease::Smooth);
        if strength == 0.0 {
            return home;
        }
        let mut place =
            |target: &Option<CameraTarget>| Some(frame.local(locate((*target)?, frame, &mut self.targets)?));
        let (mut position, mut shake_m, mut cover) = (home.translation, 0.0, Vec4::ZERO);
        let mut looks = vec![(home.translation + home.forward() * focus_m, 1.0)];
        for (start, seconds, step) in playback.timeline.steps().into_iter().filter(|(start, ..)| *start <= at)
        {
            let Step::Camera(step, ease) = step else { continue };
            let done = progress(at - start, seconds);
            let share = eased(done, *ease);
            match step {
                CameraStep::Move { to, look_at } => {
                    self.has_left_avatar = true;
                    position = position.lerp(place(to).unwrap_or(position), share);
                    looks.extend(place(look_at).map(|point| (point, share)));
                }
                CameraStep::Shake(metres) => shake_m += *metres as f32 * (1.0 - done),
                // Colours are mixed in proportion to their opacities, so that fading in from white is not grey.
                CameraStep::Fade(color) => {
                    let color = Vec4::from(color.map(f32::from));
                    cover = cover.lerp((color.truncate() * color.w).extend(color.w), share);
                }
            }
        }
        let color =
            (cover.truncate() / cover.w).extend(cover.w * strength).to_array().map(|it| it.round() as u8);
        self.fade = (color[3] > 0).then_some(color);
        let turn = |rotation: Quat, (point, share): (Vec3, f32)| {
            facing(point - position).map_or(rotation, |wanted| rotation.slerp(wanted, share))
        };
        let rotation = home.rotation.slerp(looks.into_iter().fold(home.rotation, turn), strength);
        let [across, up] = SHAKE_RADIANS_PER_S.map(|rate| (at * rate).sin() as f32 * shake_m);
        let shaken = home.translation.lerp(position, strength) + rotation * Vec3::new(across, up, 0.0);
        Transform::from_translation(shaken).with_rotation(rotation)
    }
}

fn locate(target: CameraTarget, frame: &Frame, last_seen: &mut FxHashMap<EntityId, Pose>) -> Option<Vector> {
    match target {
        CameraTarget::Position(position) => Some(position),
        CameraTarget::Entity(id, offset) => {
            if let Some(body) = frame.body(id) {
                last_seen.insert(id, body.pose);
            }
            last_seen.get(&id).map(|pose| pose.position + pose.rotation * offset)
        }
    }
}

/// The upright rotation that looks this way, if it is a way at all.
fn facing(direction: Vec3) -> Option<Quat> {
    let Vec3 { x, y, z } = direction.try_normalize()?;
    // Straight down has north at the top.
    let yaw = if x == 0.0 && z == 0.0 { 0.0 } else { f32::atan2(-x, -z) };
    Some(Quat::from_euler(EulerRot::YXZ, yaw, y.atan2(x.hypot(z)), 0.0))
}

/// How much of something that lasts so long is done, from 0 to 1.
fn progress(into_s: f64, seconds: f64) -> f32 {
    if into_s < seconds { (into_s / seconds).max(0.0) as f32 } else { 1.0 }
}

fn eased(done: f32, ease: Ease) -> f32 {
    if ease == Ease::Smooth { done * done * (3.0 - 2.0 * done) } else { done }
}
