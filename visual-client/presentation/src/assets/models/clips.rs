//! The clips that pose a model's bones.

use dee_geometry::model::Opened;
use glam::{FloatExt, Quat, Vec3, Vec4};
use gltf::animation::util::ReadOutputs;
use gltf::animation::{Interpolation, Property};

use crate::transform::Transform;

/// One bone's transform relative to its parent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BonePose {
    pub transform: Transform,
    /// The weights of its mesh's morph targets.
    pub morphs: Vec<f32>,
}

impl BonePose {
    pub fn blend(&mut self, other: &Self, share: f32) {
        let (own, other_transform) = (&mut self.transform, &other.transform);
        own.translation = own.translation.lerp(other_transform.translation, share);
        own.rotation = own.rotation.slerp(other_transform.rotation, share);
        own.scale = own.scale.lerp(other_transform.scale, share);
        self.morphs.iter_mut().zip(&other.morphs).for_each(|(own, other)| *own = own.lerp(*other, share));
    }
}

pub struct Clip {
    pub name: String,
    pub seconds: f32,
    channels: Vec<Channel>,
}

/// The key frames of one property of one bone.
struct Channel {
    bone: usize,
    property: Property,
    interpolation: Interpolation,
    times: Vec<f32>,
    /// For each key, `width` numbers. A spline has its tangents before and after them.
    values: Vec<f32>,
    width: usize,
}

impl Clip {
    /// `bone_of` gives a node's bone, if the node is in the scene.
    pub(super) fn read(clip: &gltf::Animation, file: &Opened, bone_of: &[Option<usize>]) -> Self {
        let channels = Vec::from_iter(clip.channels().filter_map(|it| Channel::read(&it, file, bone_of)));
        let seconds = channels.iter().flat_map(|channel| &channel.times).fold(0.0, |a, &b| b.max(a));
        Self { name: clip.name().unwrap_or_default().to_owned(), seconds, channels }
    }

    /// Where it is after playing for so long. At the end of a lap that is its end, and not its start.
    pub fn looped(&self, seconds: f64) -> f32 {
        const END_S: f64 = 1e-3;
        let length = f64::from(self.seconds).max(END_S);
        if (0.0..length).contains(&seconds) {
            seconds as f32
        } else {
            ((seconds - END_S).rem_euclid(length) + END_S) as f32
        }
    }

    /// Moves what the clip animates so far toward its pose at `seconds`, and leaves the rest alone.
    pub fn apply(&self, seconds: f32, weight: f32, joints: &mut [BonePose]) {
        for channel in &self.channels {
            let BonePose { transform, morphs } = &mut joints[channel.bone];
            let span = channel.span(seconds);
            let number = |index| channel.number(span, index);
            let vector = || Vec3::from_array([0, 1, 2].map(number));
            match channel.property {
                Property::Translation => transform.translation = transform.translation.lerp(vector(), weight),
                Property::Scale => transform.scale = transform.scale.lerp(vector(), weight),
                Property::Rotation => {
                    transform.rotation = transform.rotation.slerp(channel.rotation(span), weight)
                }
                Property::MorphTargetWeights => {
                    let morphs = morphs.iter_mut().take(channel.width).enumerate();
                    morphs.for_each(|(index, morph)| *morph = morph.lerp(number(index), weight));
                }
            }
        }
    }
}

/// Two keys, and how far it is from the first to the second.
type Span = (usize, usize, f32);

impl Channel {
    fn read(channel: &gltf::animation::Channel, file: &Opened, bone_of: &[Option<usize>]) -> Option<Self> {
        let reader = channel.reader(|buffer| file.buffer(&buffer));
        let times: Vec<f32> = reader.read_inputs()?.collect();
        let (values, needed): (Vec<f32>, _) = match reader.read_outputs()? {
            ReadOutputs::Translations(vectors) | ReadOutputs::Scales(vectors) => {
                (vectors.flatten().collect(), 3)
            }
            ReadOutputs::Rotations(rotations) => (rotations.into_f32().flatten().collect(), 4),
            ReadOutputs::MorphTargetWeights(weights) => (weights.into_f32().collect(), 1),
        };
        let (target, interpolation) = (channel.target(), channel.sampler().interpolation());
        let each_key = if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let width = values.len().checked_div(times.len() * each_key).filter(|&width| width >= needed)?;
        let (bone, property) = (bone_of[target.node().index()]?, target.property());
        values.iter().all(|value| value.is_finite()).then_some(Self {
            bone,
            property,
            interpolation,
            times,
            values,
            width,
        })
    }

    fn span(&self, seconds: f32) -> Span {
        let next = self.times.partition_point(|&time| time <= seconds);
        let (from, to) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let length = self.times[to] - self.times[from];
        (from, to, if length > 0.0 { (seconds - self.times[from]) / length } else { 0.0 })
    }

    fn number(&self, (from, to, share): Span, index: usize) -> f32 {
        let at = |row: usize| self.values[row * self.width + index];
        match self.interpolation {
            Interpolation::Step => at(from),
            Interpolation::Linear => at(from).lerp(at(to), share),
            Interpolation::CubicSpline => {
                let (length, rest) = (self.times[to] - self.times[from], 1.0 - share);
                let tangents = length * share * rest * (rest * at(3 * from + 2) - share * at(3 * to));
                at(3 * from + 1).lerp(at(3 * to + 1), share * share * (3.0 - 2.0 * share)) + tangents
            }
        }
    }

    fn rotation(&self, span @ (from, to, share): Span) -> Quat {
        let at = |span| {
            let numbers = Vec4::from_array([0, 1, 2, 3].map(|index| self.number(span, index)));
            Quat::from_vec4(numbers.normalize_or(Vec4::W))
        };
        match self.interpolation {
            Interpolation::Linear => at((from, from, 0.0)).slerp(at((to, to, 0.0)), share),
            _ => at(span),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn height_at(interpolation: Interpolation, heights: &[f32], seconds: f32) -> f32 {
        let values = heights.iter().flat_map(|&height| [0.0, height, 0.0]).collect();
        let times = vec![1.0, 3.0];
        let channel =
            Channel { bone: 0, property: Property::Translation, interpolation, times, values, width: 3 };
        let mut joints = [BonePose::default()];
        Clip { name: String::new(), seconds: 3.0, channels: vec![channel] }.apply(seconds, 1.0, &mut joints);
        joints[0].transform.translation.y
    }

    #[test]
    fn keys_are_joined_as_the_file_asks_and_hold_beyond_the_ends() {
        let linear = [0.0, 1.5, 9.0].map(|seconds| height_at(Interpolation::Linear, &[2.0, 6.0], seconds));
        assert_eq!(linear, [2.0, 3.0, 6.0]);
        assert_eq!(height_at(Interpolation::Step, &[2.0, 6.0], 2.9), 2.0);
        // These are the ends and slopes of (t - 1) cubed.
        assert_eq!(height_at(Interpolation::CubicSpline, &[0.0, 0.0, 0.0, 12.0, 8.0, 0.0], 2.0), 1.0);
    }
}
