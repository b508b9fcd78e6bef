//! The joints of a scene, and the groups of bodies that they make.
//!
//! A joint is stored in the record of the body that asked for it, and mirrored in the other's. Every site that
//! sees a group works out the same root for it, and hands its members to whoever owns that root.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::time::Duration;

use dee_cluster_protocol::record::Joint;
use dee_geometry::Category;
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::time::Time;
use rapier3d::prelude::{ImpulseJointHandle, RigidBodyHandle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bodies::BodySet;
use super::dirty::DirtyLists;
use super::scenery_set::ScenerySet;
use crate::physics::Physics;

/// How long a body that has been joined across a border is held for the other's ghost to arrive.
const PARTNER_WAIT: Duration = Duration::from_secs(1);

/// What decides a group's owner.
#[derive(Clone, Copy)]
pub(crate) enum GroupRoot {
    /// The point at which it is fastened to scenery. That never moves, so nor does its ownership.
    Anchor(Vector),
    Body(EntityId),
}

struct Group {
    members: Vec<EntityId>,
    root: GroupRoot,
    extent: Bounds,
}

#[derive(Default)]
pub(crate) struct JointSet {
    /// The bodies and ghosts whose records have joints.
    holders: BTreeSet<EntityId>,
    /// Those, and everything that their joints name.
    named: FxHashSet<EntityId>,
    /// The joints that rapier has, by asker and other, with the rapier bodies that they were made between.
    made: BTreeMap<(EntityId, EntityId), (Joint, [RigidBodyHandle; 2], ImpulseJointHandle)>,
    groups: Vec<Group>,
    membership: FxHashMap<EntityId, usize>,
    /// Bodies held until the other end of a new joint is in the scene, with that end and a deadline.
    awaiting: FxHashMap<EntityId, (EntityId, Time)>,
    stale: bool,
}

/// The pose and rapier body of something that a joint can hold.
pub(crate) fn joint_end(
    bodies: &BodySet,
    scenery: &ScenerySet,
    entity: EntityId,
) -> Option<(Pose, RigidBodyHandle)> {
    match bodies.get(entity) {
        Some(body) => Some((body.record.pose, body.handle.filter(|_| body.def.is_rigid())?)),
        None => scenery.get(entity).and_then(|copy| Some((copy.scenery.pose, copy.handle?))),
    }
}

impl JointSet {
    /// Notes that a body or scenery has entered the scene.
    pub(crate) fn note_added(&mut self, entity: EntityId, joints: &[Joint]) {
        if !joints.is_empty() {
            self.holders.insert(entity);
        }
        self.stale |= !joints.is_empty() || self.named.contains(&entity);
    }

    pub(crate) fn forget(&mut self, entity: EntityId) {
        self.stale |= self.holders.remove(&entity) || self.named.contains(&entity);
    }

    pub(crate) fn note_edited(&mut self, entity: EntityId) {
        self.holders.insert(entity);
        self.stale = true;
    }

    #[inline]
    pub(crate) fn involves(&self, entity: EntityId) -> bool {
        !self.named.is_empty() && self.named.contains(&entity)
    }

    pub(crate) fn holders(&self) -> &BTreeSet<EntityId> {
        &self.holders
    }

    /// The bodies that have asked for a joint to this one.
    pub(crate) fn askers_of(&self, entity: EntityId) -> impl Iterator<Item = EntityId> {
        self.made.keys().filter(move |(_, other)| *other == entity).map(|(asker, _)| *asker)
    }

    pub(crate) fn await_partner(&mut self, entity: EntityId, partner: EntityId, now: Time) {
        self.awaiting.retain(|_, (_, until)| now < *until);
        self.awaiting.insert(entity, (partner, now + PARTNER_WAIT));
    }

    pub(crate) fn awaited_partner(&self, entity: EntityId, now: Time) -> Option<EntityId> {
        self.awaiting.get(&entity).filter(|(_, until)| now < *until).map(|(partner, _)| *partner)
    }

    fn group(&self, entity: EntityId) -> Option<&Group> {
        Some(&self.groups[*self.membership.get(&entity)?])
    }

    pub(crate) fn group_of(&self, entity: EntityId) -> &[EntityId] {
        self.group(entity).map_or(&[], |group| &group.members)
    }

    pub(crate) fn root_of(&self, entity: EntityId) -> GroupRoot {
        self.group(entity).map_or(GroupRoot::Body(entity), |group| group.root)
    }

    pub(crate) fn extent_of(&self, entity: EntityId) -> Option<Bounds> {
        self.group(entity).map(|group| group.extent)
    }

    fn groups_of<'a>(&self, entities: impl IntoIterator<Item = &'a EntityId>) -> BTreeSet<usize> {
        if self.groups.is_empty() {
            return BTreeSet::new();
        }
        entities.into_iter().filter_map(|entity| self.membership.get(entity).copied()).collect()
    }

    /// Adds the rest of every group that has a member in the set.
    pub(crate) fn complete_groups(&self, entities: &mut BTreeSet<EntityId>) {
        for group in self.groups_of(entities.iter()) {
            entities.extend(&self.groups[group].members);
        }
    }

    /// Has a whole group reviewed if any member is to be, and updates the group's extent.
    pub(crate) fn review_whole_groups(&mut self, bodies: &mut BodySet, dirty: &mut DirtyLists) {
        for number in self.groups_of(dirty.awaiting_review()) {
            let group = &mut self.groups[number];
            let paths = group.members.iter().map(|member| bodies[*member].path(2.0));
            group.extent = paths.reduce(Bounds::union).expect("a group has members");
            group.members.iter().for_each(|member| dirty.review(&mut bodies[*member]));
        }
    }

    /// Makes rapier's joints, the mirrors and the groups agree with the records.
    pub(super) fn sync(
        &mut self,
        bodies: &mut BodySet,
        scenery: &ScenerySet,
        physics: &mut Physics,
        dirty: &mut DirtyLists,
    ) {
        if !take(&mut self.stale) {
            return;
        }
        self.holders.retain(|entity| bodies.get(*entity).is_some_and(|body| !body.record.joints.is_empty()));
        let mut wanted = BTreeMap::new();
        self.named.clear();
        for &asker in &self.holders {
            for joint in &bodies[asker].record.joints {
                self.named.extend([asker, joint.other]);
                let ends = [asker, joint.other].map(|end| joint_end(bodies, scenery, end));
                if let ([Some((_, a)), Some((_, b))], false) = (ends, joint.mirror) {
                    wanted.insert((asker, joint.other), (*joint, [a, b]));
                }
            }
        }
        self.made.retain(|pair, (joint, ends, handle)| {
            let kept = wanted.get(pair) == Some(&(*joint, *ends));
            if !kept {
                physics.unjoin(*handle);
            }
            kept
        });
        for (&pair, &(joint, ends)) in &wanted {
            self.made.entry(pair).or_insert_with(|| (joint, ends, physics.join(ends[0], ends[1], &joint)));
        }
        for ((asker, other), (joint, _)) in wanted {
            if bodies.owned_mut(other).is_some_and(|body| add_mirror(&mut body.record.joints, asker, joint)) {
                self.holders.insert(other);
                dirty.save(other);
            }
        }
        self.regroup(bodies, scenery);
        let mut named: Vec<_> = self.named.iter().copied().collect();
        named.sort_unstable();
        for entity in named {
            bodies.get_mut(entity).into_iter().for_each(|body| dirty.review(body));
        }
    }

    fn regroup(&mut self, bodies: &BodySet, scenery: &ScenerySet) {
        let mut links: BTreeMap<EntityId, Vec<EntityId>> = BTreeMap::new();
        let mut anchors = BTreeMap::new();
        for (&(asker, other), (joint, ..)) in &self.made {
            let partners = links.entry(asker).or_default();
            if let Some(copy) = scenery.get(other) {
                let pose = copy.scenery.pose;
                anchors.entry(asker).or_insert(pose.position + pose.rotation * joint.other_anchor);
            } else {
                partners.push(other);
                links.entry(other).or_default().push(asker);
            }
        }
        self.groups.clear();
        self.membership.clear();
        while let Some((first, mut next)) = links.pop_first() {
            let mut members = vec![first];
            while let Some(member) = next.pop() {
                if let Some(partners) = links.remove(&member) {
                    members.push(member);
                    next.extend(partners);
                }
            }
            members.sort_unstable();
            let driven = members.iter().find(|member| bodies[**member].def.category == Category::Driven);
            let anchor =
                members.iter().find_map(|member| anchors.get(member)).map(|at| GroupRoot::Anchor(*at));
            let root =
                driven.map(|driven| GroupRoot::Body(*driven)).or(anchor).unwrap_or(GroupRoot::Body(first));
            self.membership.extend(members.iter().map(|member| (*member, self.groups.len())));
            self.groups.push(Group { members, root, extent: bodies[first].bounds });
        }
    }
}

/// Adds the mirror of `asker`'s joint to the other body's joints. False if nothing changed.
fn add_mirror(joints: &mut Vec<Joint>, asker: EntityId, joint: Joint) -> bool {
    let mirror = Joint { other: asker, mirror: true, ..joint };
    // If two bodies have each asked for a joint to the other, both joints hold.
    if joints.iter().any(|known| *known == mirror || (known.other == asker && !known.mirror)) {
        return false;
    }
    joints.retain(|known| known.other != asker);
    joints.push(mirror);
    true
}
