//! Where a skin puts a mesh's vertices.

use gltf::{Primitive, Skin};
use nalgebra::Matrix4;

use super::files::Buffers;

/// The joints that one vertex follows, and its share of each.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Influence {
    /// Places in a skin's list of joints.
    pub joints: [u16; 4],
    /// They add up to 1, unless all are 0.
    pub weights: [f32; 4],
}

impl Influence {
    /// Keeps a joint if it pulls harder than the weakest so far.
    fn offer(&mut self, joint: u16, weight: f32) {
        let weakest = (0..4).min_by(|a, b| self.weights[*a].total_cmp(&self.weights[*b])).unwrap_or(0);
        if weight > self.weights[weakest] && weight.is_finite() {
            (self.joints[weakest], self.weights[weakest]) = (joint, weight);
        }
    }

    /// Nothing if it follows a joint that the skin lacks, or none.
    pub(super) fn blend(&self, joints: &[Matrix4<f64>]) -> Option<Matrix4<f64>> {
        let share = |(joint, weight): (&u16, f32)| Some(joints.get(usize::from(*joint))? * f64::from(weight));
        self.joints
            .iter()
            .zip(self.weights)
            .map(share)
            .sum::<Option<_>>()
            .filter(|_| self.weights != [0.0; 4])
    }
}

/// For each vertex, the four joints that pull hardest among all its sets, which is as many as renderers blend.
pub(super) fn influences(primitive: &Primitive, buffers: &Buffers) -> Vec<Influence> {
    let (reader, mut all) = (primitive.reader(|buffer| buffers.get(&buffer)), Vec::<Influence>::new());
    for (joints, weights) in (0..).map_while(|set| reader.read_joints(set).zip(reader.read_weights(set))) {
        for (vertex, (joints, weights)) in joints.into_u16().zip(weights.into_f32()).enumerate() {
            all.resize(all.len().max(vertex + 1), Influence::default());
            joints.into_iter().zip(weights).for_each(|(joint, weight)| all[vertex].offer(joint, weight));
        }
    }
    for Influence { weights, .. } in &mut all {
        let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        *weights = weights.map(|weight| weight / total);
    }
    all
}

/// What each joint does to a vertex, given where the scene's nodes are. It is empty if any is in another scene.
pub(super) fn joints_at_rest(
    skin: &Skin,
    placed: &[Option<Matrix4<f64>>],
    buffers: &Buffers,
) -> Vec<Matrix4<f64>> {
    let reader = skin.reader(|buffer| buffers.get(&buffer));
    let unbind = reader.read_inverse_bind_matrices().into_iter().flatten().map(|it| Matrix4::from(it).cast());
    let joints = skin.joints().zip(unbind.chain(std::iter::repeat(Matrix4::identity())));
    joints
        .map(|(node, unbind)| Some(placed[node.index()]? * unbind))
        .collect::<Option<_>>()
        .unwrap_or_default()
}
