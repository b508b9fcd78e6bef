//! Poses a model's bones from its gaits and clips.

use glam::Affine3A;

use super::gait::{Gait, copy_pose};
use crate::assets::{BonePose, Skeleton};

/// What one model is playing.
pub(super) struct Playing<'a, Clips> {
    pub(super) gaits: &'a [(usize, f32)],
    /// The gaits that it had until lately, and how much of them is left.
    pub(super) old_gaits: (&'a [(usize, f32)], f32),
    /// The clip that its states have it loop.
    pub(super) looping: Option<&'a str>,
    /// Each clip's name, how many seconds of it have been played, and its weight. A later one wins.
    pub(super) clips: Clips,
    /// Runs the clips that have no beginning.
    pub(super) clock_s: f64,
    pub(super) delta_s: f32,
}

/// Holds the pose of one model at a time, so that posing allocates nothing.
#[derive(Default)]
pub(super) struct Poser {
    pose: Vec<BonePose>,
    second_gait: Vec<BonePose>,
    old_pose: Vec<BonePose>,
    bones: Vec<Affine3A>,
}

impl Poser {
    pub(super) fn pose<'a>(
        &mut self,
        skeleton: &Skeleton,
        gait: &mut Gait,
        playing: Playing<'a, impl Iterator<Item = (&'a str, f32, f32)>>,
    ) {
        let Playing { gaits, old_gaits: (old_gaits, old_share), looping, clips, clock_s, delta_s } = playing;
        copy_pose(&skeleton.rest, &mut self.pose);
        gait.pose(gaits, &skeleton.clips, (clock_s, delta_s), &mut self.pose, &mut self.second_gait);
        if old_share > 0.0 {
            copy_pose(&skeleton.rest, &mut self.old_pose);
            gait.pose(old_gaits, &skeleton.clips, (clock_s, 0.0), &mut self.old_pose, &mut self.second_gait);
            self.pose.iter_mut().zip(&self.old_pose).for_each(|(bone, old)| bone.blend(old, old_share));
        }
        let clips = clips.map(|(name, seconds, weight)| (name, f64::from(seconds), weight));
        for (name, seconds, weight) in looping.map(|name| (name, clock_s, 1.0)).into_iter().chain(clips) {
            if let Some(clip) = skeleton.clip(name).map(|clip| &skeleton.clips[clip]) {
                clip.apply(clip.looped(seconds), weight, &mut self.pose);
            }
        }
        skeleton.flatten(&self.pose, &mut self.bones);
    }

    /// Where a bone is in the model's own frame.
    pub(super) fn bone(&self, bone: usize) -> Affine3A {
        self.bones[bone]
    }

    pub(super) fn bones(&self) -> &[Affine3A] {
        &self.bones
    }

    pub(super) fn morph_weights(&self, bone: usize) -> &[f32] {
        &self.pose[bone].morphs
    }
}
