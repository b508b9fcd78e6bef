//! One node's part of one tile: its zones, their bodies, and the order in which a tick treats them.
//!
//! Whatever changes a body only *stirs* it. Settling then reviews each stirred body: may it move, what has
//! it entered or touched, who should own it, and who needs a ghost of it. So cost follows activity.

mod arrival;
mod band;
mod characters;
mod content;
mod custody;
mod drives;
mod events;
mod firing;
mod flights;
mod footing;
mod ghosts;
mod handoff;
mod joints;
mod neighbours;
mod projectiles;
mod requests;
mod rest;
mod rigid;
mod scenery;
mod search;
mod sleep;
mod workload;
mod zones;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use dee_cluster_protocol::border::{Flight, Site, TileId};
use dee_geometry::{Category, Grid, SpatialIndex};
use dee_model::catalog::World;
use dee_model::ids::{EntityId, Epoch};
use dee_model::space::Vector;
use dee_model::time::{TICK_HZ, Time};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::body::{Body, State, out_of_bounds};
use crate::context::Context;
use crate::physics::Physics;
use crate::placement::{Misplaced, Searches};
use crate::scene::history::Trails;
use crate::tiling::origin_of;

type Entities = IndexSet<EntityId, FxBuildHasher>;
type Bodies = IndexMap<EntityId, Body, FxBuildHasher>;

pub(crate) struct Tile {
    site: Site,
    pub(crate) world: World,
    origin: Vector,
    pub(crate) zones: zones::Zones,
    /// Movable bodies and ghosts.
    pub(crate) bodies: Bodies,
    /// Bodies that the tile owns but has not put in its world.
    pub(crate) travellers: BTreeMap<EntityId, arrival::Traveller>,
    pub(crate) scenery: scenery::Copies,
    /// Bodies, ghosts and scenery.
    index: SpatialIndex,
    physics: Physics,
    dormant: Grid<EntityId>,
    misplaced: Misplaced,
    searches: Searches,
    proxies: characters::ProxyDensity,

    /// The bodies that rapier moved in the last step.
    rigid: Vec<EntityId>,
    /// For each of rapier's slots, where in `bodies` its body last was.
    places: Vec<u32>,
    /// The tile's own bodies of each other kind that are awake.
    walkers: Entities,
    drives: Entities,
    projectiles: Entities,
    held: Entities,
    /// Moving hinges and sliders, ghosts too.
    platforms: Entities,
    /// What each rigid rider is carried by. It is worked out only when a handoff may depend on it.
    riders: OnceCell<FxHashMap<EntityId, EntityId>>,
    joints: joints::Joints,
    mail: BTreeMap<EntityId, requests::Mailbox>,
    triggers: Vec<firing::Trigger>,
    flights: Vec<Flight>,
    trails: Trails,

    neighbours: BTreeMap<Site, neighbours::Neighbour>,
    /// Neighbours' questions that cannot be answered yet.
    deferred: Vec<neighbours::Deferred>,
    claims: band::Claims,
    /// Ghosts lately forgotten, so that an old owner's late introduction does not bring one back.
    forgotten: FxHashMap<EntityId, (Epoch, Time)>,

    stirred: Vec<EntityId>,
    unsaved: BTreeSet<EntityId>,
    pub(crate) unpublished: Vec<EntityId>,
}

impl Tile {
    pub(crate) fn new(cx: &Context, id: TileId, world: &World) -> Self {
        let origin = origin_of(world, id);
        Self {
            site: Site { node: cx.me, tile: id },
            world: world.clone(),
            origin,
            zones: zones::Zones::default(),
            bodies: Bodies::default(),
            travellers: BTreeMap::new(),
            scenery: scenery::Copies::default(),
            index: SpatialIndex::default(),
            physics: Physics::new(world, origin),
            dormant: Grid::default(),
            misplaced: Misplaced::default(),
            searches: Searches::default(),
            proxies: characters::ProxyDensity::default(),
            rigid: Vec::new(),
            places: Vec::new(),
            walkers: Entities::default(),
            drives: Entities::default(),
            projectiles: Entities::default(),
            held: Entities::default(),
            platforms: Entities::default(),
            riders: OnceCell::new(),
            joints: joints::Joints::default(),
            mail: BTreeMap::new(),
            triggers: Vec::new(),
            flights: Vec::new(),
            trails: Trails::default(),
            neighbours: BTreeMap::new(),
            deferred: Vec::new(),
            claims: band::Claims::default(),
            forgotten: FxHashMap::default(),
            stirred: Vec::new(),
            unsaved: BTreeSet::new(),
            unpublished: Vec::new(),
        }
    }

    pub(crate) fn id(&self) -> TileId {
        self.site.tile
    }

    /// Whether it has a reason to be stepped.
    pub(crate) fn is_busy(&self) -> bool {
        let lists = [&self.walkers, &self.drives, &self.projectiles, &self.held];
        self.physics.is_busy()
            || lists.iter().any(|list| !list.is_empty())
            || !(self.travellers.is_empty() && self.mail.is_empty() && self.unpublished.is_empty())
            || !(self.triggers.is_empty() && self.flights.is_empty())
            || self.misplaced.is_busy()
            || self.zones.are_changing()
            || self.owes_neighbours()
    }

    /// Whether nothing would be lost with it.
    pub(crate) fn is_deserted(&self) -> bool {
        self.zones.is_empty() && self.bodies.is_empty() && self.deferred.is_empty() && !self.is_busy()
    }

    /// Steps `cx.tick`.
    pub(crate) fn step(&mut self, cx: &mut Context) {
        self.searches.begin_tick();
        self.proxies.clear();
        self.notice_silence(cx);
        self.pin_strays();
        self.review_stirred(cx);
        self.fire_waiting(cx);
        self.step_flights(cx);
        self.step_characters(cx);
        if self.physics.is_busy() {
            self.step_rigid_bodies(cx);
            if cx.tick.ends_round() && !self.neighbours.is_empty() {
                self.agree_on_sleep();
            }
        }
        self.step_drives();
        self.step_projectiles(cx);
        for entity in self.held.clone() {
            self.stir(entity);
        }
        if !(self.walkers.is_empty() && self.rigid.is_empty() && self.drives.is_empty()) {
            self.misplaced.note_vacancy();
        }
        if cx.tick.0.is_multiple_of(TICK_HZ) {
            let awake: Vec<_> = self.awake().map(|body| body.record.entity).collect();
            self.seek_room_for_shelved();
            self.unsaved.extend(awake);
            self.trails.prune(cx.tick);
        }
    }

    /// Does everything that does not wait for a tick.
    pub(crate) fn settle(&mut self, cx: &mut Context) {
        self.hear_neighbours(cx);
        if !cx.halted {
            self.promote_spare_scenery();
            self.move_travellers(cx);
            self.serve_mail(cx);
            self.check_footings(cx);
            self.review_stirred(cx);
            self.tend_zones(cx);
            self.answer_deferred(cx);
        }
        self.save_unsaved(cx);
        self.tell_neighbours(cx);
    }

    /// The tile's own bodies that are awake.
    pub(crate) fn awake(&self) -> impl Iterator<Item = &Body> {
        let rigid = self.rigid.iter().filter_map(|entity| self.bodies.get(entity));
        let rigid = rigid.filter(|body| body.is_mobile() && body.is_owned() && !body.record.asleep);
        let others = self.walkers.iter().chain(&self.drives).chain(&self.projectiles);
        let moving = rigid.chain(others.map(|entity| &self.bodies[entity])).filter(|body| !body.held);
        moving.chain(self.held.iter().map(|entity| &self.bodies[entity]))
    }

    fn review_stirred(&mut self, cx: &mut Context) {
        loop {
            self.rewire();
            if self.stirred.is_empty() {
                return;
            }
            self.riders.take();
            self.stir_groups();
            for entity in take(&mut self.stirred) {
                self.review(cx, entity);
            }
        }
    }

    /// Whatever is added here must also count as mattering in [`Self::step_rigid_bodies`].
    fn review(&mut self, cx: &mut Context, entity: EntityId) {
        let Some(body) = self.bodies.get_mut(&entity) else { return };
        body.pending.review = false;
        let moved = take(&mut body.pending.moved);
        let disturbs = moved && body.form.is_rigid() && (!body.is_mobile() || !body.is_slow());
        let (owned, path) = (body.is_owned(), (disturbs && !self.dormant.is_empty()).then(|| body.stirs()));
        let may_carry = moved && !disturbs && !self.dormant.is_empty() && body.may_carry_characters();
        if owned {
            queue_for_gateways(body, &mut self.unpublished);
        }
        let fallen = owned && !body.inert && out_of_bounds(body.position());
        let at_border = owned && self.zones.locate(body, &self.world, cx);
        let plain = body.is_plain();
        if let Some(path) = path {
            self.wake_dormant(&path);
        } else if may_carry {
            self.nudge_riders(entity);
        }
        if moved && cx.armed.contains(&self.world.id.declared()) {
            self.extend_trail(cx, entity);
        }
        if fallen {
            self.lose(entity);
        }
        if moved && cx.forms.contacts_matter {
            self.stir_listeners(entity);
        }
        if !owned {
            return self.review_ghost(cx, entity);
        }
        let involved = at_border || !plain || !self.claims.is_empty() || self.joints.involve(entity);
        if involved {
            self.check_hold(cx, entity);
        }
        if !plain || cx.forms.contacts_matter || self.index.has(Category::Sensor) {
            self.notice_events(cx, entity, moved);
        }
        if involved && !self.hand_off_if_due(cx, entity) {
            self.show(cx, entity);
        }
    }

    fn stir(&mut self, entity: EntityId) {
        if let Some(body) = self.bodies.get_mut(&entity) {
            stir_body(body, &mut self.stirred);
        }
    }

    fn stir_all(&mut self, mut wanted: impl FnMut(&Body) -> bool) {
        for body in self.bodies.values_mut().filter(|body| wanted(body)) {
            stir_body(body, &mut self.stirred);
        }
    }

    fn body_mut(&mut self, entity: EntityId) -> &mut Body {
        self.bodies.get_mut(&entity).expect("the caller has found the body")
    }

    /// Changes a body's state everywhere but in rapier.
    fn set_state(&mut self, entity: EntityId, state: &State) {
        let body = self.bodies.get_mut(&entity).expect("the caller has found the body");
        move_body(body, state, &mut self.index);
        mark_moved(body, &mut self.stirred);
    }
}

#[inline]
fn stir_body(body: &mut Body, stirred: &mut Vec<EntityId>) {
    if !std::mem::replace(&mut body.pending.review, true) {
        stirred.push(body.record.entity);
    }
}

#[inline]
fn mark_moved(body: &mut Body, stirred: &mut Vec<EntityId>) {
    body.pending.moved = true;
    stir_body(body, stirred);
}

#[inline]
fn queue_for_gateways(body: &mut Body, unpublished: &mut Vec<EntityId>) {
    if !std::mem::replace(&mut body.pending.publish, true) {
        unpublished.push(body.record.entity);
    }
}

#[inline]
fn move_body(body: &mut Body, state: &State, index: &mut SpatialIndex) {
    (body.prior_position, body.prior_velocity) = (body.record.pose.position, body.record.velocity);
    (body.record.pose, body.record.velocity, body.record.spin) = (state.pose, state.velocity, state.spin);
    // A held body remembers its velocity, but carries nobody.
    let State { velocity, spin, .. } = if body.held { State::still(state.pose) } else { *state };
    let pose = body.form.shape_pose(&state.pose);
    let indexed = index.set_motion_at(&mut body.indexed, body.record.entity, pose, velocity, spin);
    body.bounds = indexed.unwrap_or_else(|| body.form.bounds(&state.pose));
}
