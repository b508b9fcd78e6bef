//! How fast a thing is going over the ground, and which of its clips to blend for that.

use std::f32::consts::TAU;

use glam::{FloatExt, Vec3, Vec3Swizzles};

use crate::assets::{BonePose, Clip, Skeleton};

/// The gaits of a model whose type names none.
const USUAL_GAITS: [(&str, f64); 3] = [("idle", 0.0), ("walk", 2.0), ("run", 5.0)];
/// How much slower and faster than it was made a clip may be played, to keep feet from sliding.
const RATE_RANGE: (f32, f32) = (0.6, 1.8);
/// Anything faster has been teleported.
const MAX_SPEED_M_PER_S: f32 = 60.0;
/// How quickly the speed that is drawn follows the true one.
const SPEED_RATE: f32 = 12.0;
const PLAIN_STRIDE_M: f32 = 2.0;

#[derive(Default)]
pub(super) struct Gait {
    speed: f32,
    /// How far through its stride it is, from 0 to 1. The clips that move share it, which keeps them in step.
    phase: f32,
}

/// The clips that a model has for its gaits, each with its speed, slowest first.
pub(super) fn gaits(named: &[(String, f64)], skeleton: &Skeleton) -> Vec<(usize, f32)> {
    let usual = USUAL_GAITS.into_iter().filter(|_| named.is_empty());
    let all = named.iter().map(|(name, speed)| (&**name, *speed)).chain(usual);
    all.filter_map(|(name, speed)| Some((skeleton.clip(name)?, speed as f32))).collect()
}

/// The two gaits on either side of a speed, and how far it is toward the second.
fn bracket(gaits: &[(usize, f32)], speed: f32) -> Option<([(usize, f32); 2], f32)> {
    let above = gaits.partition_point(|gait| gait.1 <= speed);
    let (slow, fast) = (*gaits.get(above.saturating_sub(1))?, gaits[above.min(gaits.len() - 1)]);
    // A stroll is a slow walk, and not half of standing still.
    let full = if slow.1 == 0.0 { fast.1 * RATE_RANGE.0 } else { fast.1 };
    Some((
        [slow, fast],
        if full > slow.1 { ((speed - slow.1) / (full - slow.1)).clamp(0.0, 1.0) } else { 0.0 },
    ))
}

impl Gait {
    pub(super) fn moved(&mut self, by: Vec3, seconds: f32) {
        let speed = by.xz().length() / seconds.max(1e-4);
        let speed = if speed < MAX_SPEED_M_PER_S { speed } else { 0.0 };
        self.speed = self.speed.lerp(speed, 1.0 - (-SPEED_RATE * seconds).exp());
    }

    pub(super) fn is_still(&self) -> bool {
        self.speed < 0.01
    }

    /// Takes a plain character's stride on by `seconds`, and returns how far its limbs have swung, from -1 to 1.
    pub(super) fn swing(&mut self, seconds: f32) -> f32 {
        self.phase = (self.phase + self.speed * seconds / PLAIN_STRIDE_M).fract();
        (self.speed / 2.0).min(1.0) * (self.phase * TAU).sin()
    }

    /// Takes the stride on by `seconds`, and poses joints that are at rest. `clock` runs the clips that stand.
    /// `other` is room for a second pose.
    pub(super) fn pose(
        &mut self,
        gaits: &[(usize, f32)],
        clips: &[Clip],
        (clock, seconds): (f64, f32),
        joints: &mut [BonePose],
        other: &mut Vec<BonePose>,
    ) {
        let Some(([slow, fast], share)) = bracket(gaits, self.speed) else { return };
        let strides_per_s = |(clip, speed): (usize, f32)| {
            let rate = (self.speed / speed).clamp(RATE_RANGE.0, RATE_RANGE.1);
            (speed > 0.0 && self.speed > 0.05).then(|| rate / clips[clip].seconds.max(0.01))
        };
        let quick = strides_per_s(fast).unwrap_or(0.0);
        self.phase = (self.phase + strides_per_s(slow).unwrap_or(quick).lerp(quick, share) * seconds).fract();
        let play = |(clip, speed): (usize, f32), joints: &mut [BonePose]| {
            let clip = &clips[clip];
            clip.apply(if speed > 0.0 { self.phase * clip.seconds } else { clip.looped(clock) }, 1.0, joints);
        };
        let is_blend = (0.01..0.99).contains(&share);
        if is_blend {
            copy_pose(joints, other);
        }
        play(if share < 0.99 { slow } else { fast }, joints);
        if is_blend {
            play(fast, other);
            joints.iter_mut().zip(other).for_each(|(joint, other)| joint.blend(other, share));
        }
    }
}

/// Unlike `clone_from`, it reuses the room for morph weights.
pub(super) fn copy_pose(from: &[BonePose], to: &mut Vec<BonePose>) {
    to.resize_with(from.len(), BonePose::default);
    for (to, from) in to.iter_mut().zip(from) {
        to.transform = from.transform;
        to.morphs.clone_from(&from.morphs);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaits_blend_by_speed() {
        let blend = |speed| {
            let ([slow, fast], share) = bracket(&[(0, 0.0), (1, 2.0), (2, 5.0)], speed).unwrap();
            (slow.0, fast.0, share)
        };
        let expected = [(0, 1, 0.0), (0, 1, 0.5), (0, 1, 1.0), (1, 2, 0.5), (2, 2, 0.0)];
        assert_eq!([0.0, 0.6, 1.5, 3.5, 9.0].map(blend), expected);
        assert_eq!(bracket(&[(7, 2.0)], 0.0), Some(([(7, 2.0); 2], 0.0)));
        assert_eq!(bracket(&[], 1.0), None);
    }
}
