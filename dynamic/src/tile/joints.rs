//! Joints, and the groups of bodies that they make.
//!
//! A joint is in the record of the body that asked for it. Every site that sees a group works out the same
//! root for it, and hands its members to whoever has that root, so a group ends up with one owner.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use dee_cluster_protocol::record::{Join, Joint, JointKind};
use dee_geometry::Category;
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::time::Time;
use rapier3d::prelude::{ImpulseJointHandle, RigidBodyHandle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Tile;
use crate::body::Body;
use crate::context::Context;

/// The most joints that one body may ask for.
const MAX_JOINTS: usize = 32;
/// How long a body that has been joined across a border is held for the other to come into view.
const PARTNER_WAIT: Duration = Duration::from_secs(1);
/// How far past its length `move_to` may stretch a joint.
const STRETCH_M: f64 = 0.1;

/// What a group's owner is decided by.
#[derive(Clone, Copy)]
pub(super) enum Root {
    /// The point at which it is fastened to scenery. That never moves, so nor does its ownership.
    Anchor(Vector),
    Body(EntityId),
}

struct Group {
    members: Vec<EntityId>,
    root: Root,
    extent: Bounds,
}

#[derive(Default)]
pub(super) struct Joints {
    /// The bodies and ghosts whose records have joints.
    holders: BTreeSet<EntityId>,
    /// Those, and everything that their joints name.
    named: FxHashSet<EntityId>,
    /// The joints that rapier has, by asker and other, with the rapier bodies that they were made between.
    made: BTreeMap<(EntityId, EntityId), (Joint, [RigidBodyHandle; 2], ImpulseJointHandle)>,
    groups: Vec<Group>,
    membership: FxHashMap<EntityId, usize>,
    /// Bodies held until the other end of a new joint is in view.
    awaiting: FxHashMap<EntityId, (EntityId, Time)>,
    stale: bool,
}

impl Joints {
    /// Takes note of something that has come into the tile, or whose joints have changed.
    pub(super) fn notice(&mut self, entity: EntityId, joints: &[Joint]) {
        if !joints.is_empty() {
            self.holders.insert(entity);
        }
        self.stale |= !joints.is_empty() || self.named.contains(&entity);
    }

    pub(super) fn forget(&mut self, entity: EntityId) {
        self.stale |= self.holders.remove(&entity) || self.named.contains(&entity);
    }

    #[inline]
    pub(super) fn involve(&self, entity: EntityId) -> bool {
        !self.named.is_empty() && self.named.contains(&entity)
    }

    fn group(&self, entity: EntityId) -> Option<&Group> {
        Some(&self.groups[*self.membership.get(&entity)?])
    }

    pub(super) fn group_of(&self, entity: EntityId) -> &[EntityId] {
        self.group(entity).map_or(&[], |group| &group.members)
    }

    pub(super) fn root_of(&self, entity: EntityId) -> Root {
        self.group(entity).map_or(Root::Body(entity), |group| group.root)
    }

    pub(super) fn extent_of(&self, entity: EntityId) -> Option<Bounds> {
        self.group(entity).map(|group| group.extent)
    }

    fn groups_of<'a>(&self, entities: impl IntoIterator<Item = &'a EntityId>) -> BTreeSet<usize> {
        if self.groups.is_empty() {
            return BTreeSet::new();
        }
        entities.into_iter().filter_map(|entity| self.membership.get(entity).copied()).collect()
    }

    /// Adds the rest of every group that has a member in the set.
    pub(super) fn complete_groups(&self, entities: &mut BTreeSet<EntityId>) {
        for group in self.groups_of(entities.iter()) {
            entities.extend(&self.groups[group].members);
        }
    }
}

impl Tile {
    fn end_of(&self, entity: EntityId) -> Option<(Pose, RigidBodyHandle)> {
        match self.bodies.get(&entity) {
            Some(body) => Some((body.record.pose, body.handle.filter(|_| body.form.is_rigid())?)),
            None => self.scenery.get(entity).and_then(|copy| Some((copy.scenery.pose, copy.handle?))),
        }
    }

    /// Makes rapier's joints, the mirrors and the groups agree with the records.
    pub(super) fn rewire(&mut self) {
        if !std::mem::take(&mut self.joints.stale) {
            return;
        }
        self.joints
            .holders
            .retain(|entity| self.bodies.get(entity).is_some_and(|body| !body.record.joints.is_empty()));
        let mut wanted = BTreeMap::new();
        self.joints.named.clear();
        for &asker in &self.joints.holders {
            for joint in &self.bodies[&asker].record.joints {
                self.joints.named.extend([asker, joint.other]);
                if let (Some((_, a)), Some((_, b)), false) =
                    (self.end_of(asker), self.end_of(joint.other), joint.mirror)
                {
                    wanted.insert((asker, joint.other), (*joint, [a, b]));
                }
            }
        }
        self.joints.made.retain(|pair, (joint, ends, handle)| {
            let kept = wanted.get(pair) == Some(&(*joint, *ends));
            if !kept {
                self.physics.unjoin(*handle);
            }
            kept
        });
        for (&pair, &(joint, ends)) in &wanted {
            self.joints
                .made
                .entry(pair)
                .or_insert_with(|| (joint, ends, self.physics.join(ends[0], ends[1], &joint)));
        }
        for ((asker, other), (joint, _)) in wanted {
            self.mirror(asker, other, joint);
        }
        self.regroup();
    }

    fn mirror(&mut self, asker: EntityId, other: EntityId, joint: Joint) {
        let mirror = Joint { other: asker, mirror: true, ..joint };
        let Some(body) = self.bodies.get_mut(&other).filter(|body| body.is_owned()) else { return };
        let joints = &mut body.record.joints;
        // Of two that each asked for a joint to the other, both hold.
        if !joints.iter().any(|known| *known == mirror || (known.other == asker && !known.mirror)) {
            joints.retain(|known| known.other != asker);
            joints.push(mirror);
            self.joints.holders.insert(other);
            self.unsaved.insert(other);
        }
    }

    fn regroup(&mut self) {
        let mut links: BTreeMap<EntityId, Vec<EntityId>> = BTreeMap::new();
        let mut anchors = BTreeMap::new();
        for (&(asker, other), (joint, ..)) in &self.joints.made {
            let partners = links.entry(asker).or_default();
            if let Some(copy) = self.scenery.get(other) {
                let pose = copy.scenery.pose;
                anchors.entry(asker).or_insert(pose.position + pose.rotation * joint.other_anchor);
            } else {
                partners.push(other);
                links.entry(other).or_default().push(asker);
            }
        }
        self.joints.groups.clear();
        self.joints.membership.clear();
        while let Some((first, mut next)) = links.pop_first() {
            let mut members = vec![first];
            while let Some(member) = next.pop() {
                if let Some(partners) = links.remove(&member) {
                    members.push(member);
                    next.extend(partners);
                }
            }
            members.sort_unstable();
            let driven = members.iter().find(|member| self.bodies[*member].form.category == Category::Driven);
            let anchor = members.iter().find_map(|member| anchors.get(member)).map(|at| Root::Anchor(*at));
            let root = driven.map(|driven| Root::Body(*driven)).or(anchor).unwrap_or(Root::Body(first));
            self.joints.membership.extend(members.iter().map(|member| (*member, self.joints.groups.len())));
            self.joints.groups.push(Group { members, root, extent: self.bodies[&first].bounds });
        }
        let mut named: Vec<_> = self.joints.named.iter().copied().collect();
        named.sort_unstable();
        named.into_iter().for_each(|entity| self.stir(entity));
    }

    /// Has the whole of a group reviewed if any of it is, and measures it for that.
    pub(super) fn stir_groups(&mut self) {
        for place in self.joints.groups_of(&self.stirred) {
            let group = &mut self.joints.groups[place];
            let paths = group.members.iter().map(|member| self.bodies[member].path(2.0));
            group.extent = paths.reduce(Bounds::union).expect("a group has members");
            for member in group.members.clone() {
                self.stir(member);
            }
        }
    }

    /// How far off the other end may be of any joint whose other end is not in view.
    pub(super) fn missing_span_m(&self, body: &Body) -> f64 {
        let missing = body.record.joints.iter().filter(|joint| self.end_of(joint.other).is_none());
        let spans = missing.map(|joint| match joint.kind {
            JointKind::Spring { .. } => f64::INFINITY,
            _ => joint.length + joint.anchor.norm() + joint.other_anchor.norm(),
        });
        spans.fold(0.0, f64::max).min(self.world.zone_size / 2.0)
    }

    pub(super) fn awaits_partner(&self, cx: &Context, entity: EntityId) -> bool {
        let awaited = self.joints.awaiting.get(&entity);
        self.is_seeking_partner(entity)
            || awaited.is_some_and(|(other, until)| cx.now < *until && self.end_of(*other).is_none())
    }

    /// Joins an owned body to another, which is at `other`.
    pub(super) fn join(
        &mut self,
        cx: &mut Context,
        entity: EntityId,
        join: &Join,
        other: &Pose,
    ) -> Result<(), String> {
        let record = &self.bodies[&entity].record;
        if record.joints.iter().filter(|joint| !joint.mirror && joint.other != join.other).count()
            >= MAX_JOINTS
        {
            return Err(format!("a body may ask for at most {MAX_JOINTS} joints"));
        }
        let at = record.pose.position + record.pose.rotation * join.anchor;
        let locked = matches!(join.kind, JointKind::Hinge { .. } | JointKind::Weld);
        let same_point = other.rotation.inverse() * (at - other.position);
        let other_anchor = join.other_anchor.unwrap_or(if locked { same_point } else { Vector::zeros() });
        let apart = (other_anchor - same_point).norm();
        let length = if locked { 0.0 } else { join.length.unwrap_or(apart) };
        let limit = self.world.zone_size / 2.0;
        if apart.max(length) > limit {
            return Err(format!("a joint may span at most half a zone, which is {limit} m"));
        }
        let turn = other.rotation.inverse() * record.pose.rotation;
        let joint = Joint {
            other: join.other,
            kind: join.kind,
            anchor: join.anchor,
            other_anchor,
            turn,
            length,
            mirror: false,
        };
        self.edit_joints(join.other, |joints| joints.retain(|joint| joint.other != entity));
        self.edit_joints(entity, |joints| {
            joints.retain(|joint| joint.other != join.other);
            joints.push(joint);
        });
        self.joints.awaiting.retain(|_, (_, until)| cx.now < *until);
        self.joints.awaiting.insert(entity, (join.other, cx.now + PARTNER_WAIT));
        self.rewire();
        self.shove(entity);
        Ok(())
    }

    /// Cuts joints, unless the record of one is with another owner and has yet to come here.
    pub(super) fn unjoin(&mut self, entity: EntityId, other: Option<EntityId>) -> bool {
        let named = |joint: &Joint| other.is_none_or(|other| other == joint.other);
        let askers = self
            .joints
            .made
            .keys()
            .filter(|(asker, to)| *to == entity && other.is_none_or(|other| other == *asker));
        let mut partners: Vec<_> = askers.map(|(asker, _)| *asker).collect();
        if partners.iter().any(|asker| !self.bodies[asker].is_owned()) && self.bodies.contains_key(&entity) {
            return false;
        }
        if let Some(body) = self.bodies.get(&entity) {
            partners.extend(body.record.joints.iter().filter(|joint| named(joint)).map(|joint| joint.other));
        }
        for partner in partners {
            self.edit_joints(partner, |joints| joints.retain(|joint| joint.other != entity));
        }
        self.edit_joints(entity, |joints| joints.retain(|joint| !named(joint)));
        self.rewire();
        true
    }

    /// Frees whatever is joined to something that has been destroyed.
    pub(super) fn cut_joints_to(&mut self, gone: EntityId) {
        if self.joints.involve(gone) {
            for holder in self.joints.holders.clone() {
                self.edit_joints(holder, |joints| joints.retain(|joint| joint.other != gone));
            }
        }
    }

    /// Changes the joints of a body, if the tile owns it.
    fn edit_joints(&mut self, entity: EntityId, edit: impl FnOnce(&mut Vec<Joint>)) {
        let Some(body) = self.bodies.get_mut(&entity).filter(|body| body.is_owned()) else { return };
        let before = body.record.joints.clone();
        edit(&mut body.record.joints);
        if body.record.joints != before {
            body.shown.iter_mut().for_each(|shown| shown.told = None);
            self.joints.holders.insert(entity);
            self.joints.stale = true;
            self.unsaved.insert(entity);
            if body.is_mobile() { self.wake(entity) } else { self.stir(entity) }
        }
    }

    /// Whether a body's joints would reach it at a pose.
    pub(super) fn joints_allow(&self, body: &Body, pose: &Pose) -> bool {
        body.record.joints.iter().all(|joint| {
            let Some((other, _)) = self.end_of(joint.other) else { return true };
            let (mine, theirs) = if joint.mirror {
                (joint.other_anchor, joint.anchor)
            } else {
                (joint.anchor, joint.other_anchor)
            };
            let apart =
                (pose.position + pose.rotation * mine - other.position - other.rotation * theirs).norm();
            let elastic = matches!(joint.kind, JointKind::Spring { .. });
            apart <= if elastic { self.world.zone_size / 2.0 } else { joint.length + STRETCH_M }
        })
    }
}
