//! What the client keeps of one drawn entity: its look, what it is playing, and its meshes.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use dee_model::catalog::EntityType;
use dee_model::look::{Light, Look};
use dee_model::mount::{Mount, MountPoint};
use dee_model::space::{Pose, Vector};
use dee_model::time::Time;
use dee_model::weapon::{Signal, SignalKind};
use glam::{Affine3A, Quat, Vec3, Vec3Swizzles};

use super::coloring::Coloring;
use super::culling::Size;
use super::draw_context::DrawContext;
use super::look_inputs::LookInputs;
use super::mesh_tree::MeshTree;
use super::movement::Movement;
use super::playbacks::Playbacks;
use super::posing::{Playing, Poser};
use super::sleep::Sleep;
use super::timeline::Cue;
use super::tree_builder::{self, BuildRequest};
use super::type_visuals::{ResolvedLook, TypeVisuals};
use super::view_edge::GROWTH_S;
use crate::assets::{Aabb, AssetLibrary};
use crate::draw_list::Instances;
use crate::frame::{Body, Frame};
use crate::transform::Transform;

/// Steady particles and the spots under characters are drawn only this near.
const SPRITES_WITHIN_M: f32 = 50.0;
/// A state's models are fetched as if they were this much further away than their entity.
const STATE_MODELS_M: f32 = 100.0;
/// How long a model takes to change from one set of gaits to another.
const GAIT_CHANGE_S: f32 = 0.2;

pub(super) struct Drawable {
    /// As it is in this frame.
    body: Body,
    type_visuals: Arc<TypeVisuals>,
    is_scenery: bool,
    /// The body's revision when its look was last read.
    revision: Option<u64>,
    look_inputs: Option<LookInputs>,
    light: Option<Box<Light>>,
    playbacks: Playbacks,
    movement: Movement,
    mesh_tree: MeshTree,
    /// Whether the meshes no longer match the look.
    stale: bool,
    /// Whether it is among those near enough to move their limbs.
    posed: bool,
    /// The colouring that its meshes have in the list. `None` if they are not in it.
    drawn: Option<Coloring>,
    /// Where its carrier has it drawn in this frame.
    perch: Option<Transform>,
    /// How much of its size it has, at the edge of the view. `None` until it is first drawn.
    growth: Option<f32>,
}

impl Drawable {
    pub(super) fn new(body: &Body, type_visuals: Arc<TypeVisuals>, of: &EntityType) -> Self {
        Self {
            body: *body,
            type_visuals,
            is_scenery: of.is_scenery() && of.verbs.is_empty(),
            revision: None,
            look_inputs: None,
            light: None,
            playbacks: Playbacks::default(),
            movement: Movement::new(body.pose, of.dynamic.as_ref()),
            mesh_tree: MeshTree::default(),
            stale: true,
            posed: false,
            drawn: None,
            perch: None,
            growth: None,
        }
    }

    pub(super) fn body(&self) -> &Body {
        &self.body
    }

    /// Takes this frame's body. `entity` is asked for only if the look may have changed, with the cluster's time.
    pub(super) fn follow<'a>(
        &mut self,
        body: &Body,
        now: Time,
        entity: impl FnOnce() -> Option<(&'a dee_replica::Entity, Time)>,
    ) {
        let has_new_stance = std::mem::replace(&mut self.body, *body).stance != body.stance;
        let is_revised = self.revision.replace(body.revision) != Some(body.revision) || has_new_stance;
        let (old, of) = (self.look_inputs.as_ref(), &*self.type_visuals);
        if !is_revised && !self.drifts() {
            return;
        }
        match entity() {
            Some((entity, time)) if is_revised || old.is_some_and(|it| it.has_drifted(entity, of, time)) => {
                let preview = old.and_then(|old| old.preview.clone());
                self.show(LookInputs { preview, ..LookInputs::of(entity, body.stance, of, time) }, now);
            }
            None if old.is_none() => self.show(LookInputs::default(), now),
            _ => {}
        }
    }

    pub(super) fn preview(&mut self, look: Option<&Look>, now: Time) {
        if let Some(old) = self.look_inputs.as_ref().filter(|old| old.preview.as_deref() != look) {
            self.show(LookInputs { preview: look.cloned().map(Arc::new), ..old.clone() }, now);
        }
    }

    fn show(&mut self, look_inputs: LookInputs, now: Time) {
        let (resolved_look, light) = look_inputs.look(&self.type_visuals.visual);
        (self.stale, self.light) = (self.stale || resolved_look != self.resolved_look(), light.map(Box::new));
        let visual = &self.type_visuals.visual;
        self.stale |= self.look_inputs.as_ref().is_some_and(|old| !old.is_built_like(&look_inputs, visual));
        self.playbacks.follow(&self.type_visuals, &look_inputs, self.look_inputs.as_ref(), now);
        self.look_inputs = Some(look_inputs);
    }

    fn resolved_look(&self) -> ResolvedLook<'_> {
        self.look_inputs.as_ref().map(|it| it.look(&self.type_visuals.visual).0).unwrap_or_default()
    }

    pub(super) fn signal(&mut self, signal: &Signal) {
        match &signal.kind {
            SignalKind::Emote(name) => {
                if let Some(steps) = self.type_visuals.emotes.get(name) {
                    self.playbacks.emote(steps.clone(), signal.time);
                }
            }
            SignalKind::Shot { velocity, .. } => self.movement.fired(*velocity, signal.time),
            SignalKind::Noise(..) => {}
        }
    }

    pub(super) fn distance_m(&self, eye: Vector) -> f32 {
        (self.body.pose.position - eye).norm() as f32
    }

    /// Keeps its models loaded, and notes whether any is among those that have `changed`.
    pub(super) fn request_models(&mut self, eye: Vector, changed: &[String], assets: &mut AssetLibrary) {
        let (distance_m, mut has_changed) = (self.distance_m(eye), false);
        for name in self.resolved_look().models().chain(self.type_visuals.visual.wheel.as_deref()) {
            assets.model(name, distance_m);
            has_changed |= changed.iter().any(|other| other == name);
        }
        self.stale |= has_changed;
        // So that there is no placeholder when a state begins.
        for name in self.type_visuals.visual.states.iter().flat_map(|state| state.look.models()) {
            assets.model(name, distance_m + STATE_MODELS_M);
        }
    }

    /// Whether it would look any different with its limbs moving.
    pub(super) fn has_clips(&self) -> bool {
        let looping = || self.look_inputs.as_ref()?.looping(&self.type_visuals.visual);
        let is_playing =
            || !self.mesh_tree.gaits.is_empty() || looping().is_some() || self.playbacks.has_clips();
        self.mesh_tree.has_limbs || (self.mesh_tree.has_bones() && is_playing())
    }

    pub(super) fn is_posed(&self) -> bool {
        self.posed
    }

    pub(super) fn set_posed(&mut self, posed: bool) {
        self.stale |= std::mem::replace(&mut self.posed, posed) != posed;
    }

    pub(super) fn is_stale(&self) -> bool {
        self.stale
    }

    fn is_growing(&self) -> bool {
        self.growth.is_some_and(|growth| growth < 1.0)
    }

    pub(super) fn mesh_count(&self) -> usize {
        self.mesh_tree.pieces.len()
    }

    /// Makes its meshes match its look, and returns the box round them.
    pub(super) fn rebuild(
        &mut self,
        of: &EntityType,
        eye: Vector,
        assets: &mut AssetLibrary,
        instances: &mut Instances,
    ) -> Aabb {
        self.hide(instances);
        let request = BuildRequest {
            entity_type: (self.body.entity_type, of),
            visual: &self.type_visuals.visual,
            look: &self.resolved_look(),
            inputs: self.look_inputs.as_ref(),
            distance_m: self.distance_m(eye),
            posed: self.posed,
        };
        let tree = tree_builder::build(&request, assets);
        let old = std::mem::replace(&mut self.mesh_tree, tree);
        self.mesh_tree.follow_on_from(old);
        self.stale = false;
        self.mesh_tree.bounds.unwrap_or_default()
    }

    pub(super) fn hide(&mut self, instances: &mut Instances) {
        if self.drawn.take().is_some() {
            self.mesh_tree.hide(instances);
        }
    }

    /// Where a rider of this is drawn. A character is drawn turning later than its body does, and its bones move.
    pub(super) fn perch_of(&self, rider: &Body, mount: &Mount, frame: &Frame) -> Transform {
        let root = self.root(frame);
        if let MountPoint::Attached { bone: Some(name), yaw, .. } = &mount.point
            && let Some(bone) = self.mesh_tree.bone(name)
        {
            let (_, rotation, translation) = bone.to_scale_rotation_translation();
            let rotation = (rotation * Quat::from_rotation_y(*yaw as f32)).normalize();
            if rotation.is_finite() {
                return root * Transform::from_translation(translation).with_rotation(rotation);
            }
        }
        let (carrier, undo) = (&self.body.pose, self.body.pose.rotation.inverse());
        let position = undo * (rider.pose.position - carrier.position);
        root * Transform::from_pose(&Pose { position, rotation: undo * rider.pose.rotation })
    }

    fn root(&self, frame: &Frame) -> Transform {
        self.perch.unwrap_or_else(|| self.movement.transform(frame))
    }

    /// Draws it for one more frame after it has left the view. Returns whether any of it is left.
    pub(super) fn shrink(&mut self, context: &mut DrawContext) -> bool {
        let growth = self.growth.unwrap_or(0.0) - context.frame.delta_s / GROWTH_S;
        (self.growth, self.perch) = (Some(growth), None);
        match self.drawn.filter(|_| growth > 0.0) {
            Some(coloring) => self.draw_meshes(Transform::IDENTITY, &coloring, context),
            None => self.hide(&mut context.list.instances),
        }
        self.drawn.is_some()
    }

    /// Touches the list's instances only if it is drawn differently from the last frame.
    pub(super) fn draw(&mut self, perch: Option<Transform>, context: &mut DrawContext) {
        let (frame, id, distance_m) = (context.frame, self.body.id, self.distance_m(context.culling.eye));
        // A timeline that ends in this frame has its effect undone in it.
        let was_playing = !self.playbacks.is_empty();
        let is_carried = frame.mounts.contains_key(&id);
        let has_moved = self.movement.advance(&self.body, is_carried, frame)
            | (std::mem::replace(&mut self.perch, perch) != perch)
            | self.grow(context);
        self.give_off(distance_m < SPRITES_WITHIN_M, is_carried, context);
        let is_far = context.culling.hides(&self.body.pose.position, self.size());
        if is_far || (context.hides_avatar && frame.is_avatar(id)) {
            return self.hide(&mut context.list.instances);
        }
        let effect = was_playing.then(|| self.playbacks.effect(frame.now));
        let coloring = Coloring {
            tint: effect.and_then(|effect| effect.tint),
            overlaid: context.overlay.tint(id),
            is_lit: context.highlight.is_lit(id),
        };
        let is_recolored = self.drawn.replace(coloring) != Some(coloring);
        if is_recolored || has_moved || was_playing || context.has_shifted || self.mesh_tree.rig.is_some() {
            self.draw_meshes(effect.unwrap_or_default().transform, &coloring, context);
        }
    }

    /// Returns whether its size has changed.
    fn grow(&mut self, context: &DrawContext) -> bool {
        let old = *self.growth.get_or_insert_with(|| if context.edge.holds(&self.body) { 0.01 } else { 1.0 });
        self.growth = Some((old + context.frame.delta_s / GROWTH_S).min(1.0));
        old < 1.0
    }

    fn draw_meshes(&mut self, effect: Transform, coloring: &Coloring, context: &mut DrawContext) {
        let mut root = (self.root(context.frame) * effect).compute_affine();
        if let Some(growth) = self.growth.filter(|&growth| growth < 1.0) {
            let (size, foot_m) = (growth * (2.0 - growth), self.mesh_tree.bounds.unwrap_or_default().min.y);
            root *= Affine3A::from_translation(Vec3::Y * foot_m * (1.0 - size))
                * Affine3A::from_scale(Vec3::splat(size));
        }
        let swing = self.pose(context.frame, context.poser);
        self.mesh_tree.draw(root, coloring, (swing, self.movement.rolling), context.poser, context.list);
    }

    fn size(&self) -> Size {
        Size { reach_m: self.mesh_tree.reach_m, is_scenery: self.is_scenery }
    }

    /// `None` if the next frame might draw it differently with nothing having changed. Ask after drawing it.
    pub(super) fn sleep(&self) -> Option<Sleep> {
        let visual = &self.type_visuals.visual;
        let gives_off = visual.sound.is_some() || visual.particles.is_some() || self.light.is_some();
        let is_animated = self.movement.is_character() || self.has_clips() || !self.playbacks.is_empty();
        let is_changing = self.stale || !self.movement.is_settled() || self.drifts() || self.is_growing();
        let is_plain = self.drawn.is_none_or(|coloring| coloring == Coloring::default());
        (is_plain && !gives_off && !is_animated && !is_changing)
            .then(|| Sleep::new(&self.body, self.size(), self.drawn.is_none()))
    }

    fn drifts(&self) -> bool {
        self.look_inputs.as_ref().is_some_and(|look_inputs| look_inputs.drifts)
    }

    /// Poses its bones, and returns how far a plain character's limbs have swung.
    fn pose(&mut self, frame: &Frame, poser: &mut Poser) -> f32 {
        let old_share = &mut self.mesh_tree.old_gaits.1;
        *old_share = (*old_share - frame.delta_s / GAIT_CHANGE_S).max(0.0);
        let tree = &self.mesh_tree;
        if let Some(model) = tree.model.as_ref().filter(|_| tree.rig.is_some()) {
            let playing = Playing {
                gaits: &tree.gaits,
                old_gaits: (&tree.old_gaits.0, tree.old_gaits.1),
                looping: self.look_inputs.as_ref().and_then(|it| it.looping(&self.type_visuals.visual)),
                clips: self.playbacks.clips(frame.now),
                // No two breathe in step.
                clock_s: frame.elapsed.as_secs_f64() + (self.body.id.0 % 97) as f64 * 0.37,
                delta_s: frame.delta_s,
            };
            poser.pose(&model.skeleton, &mut self.movement.gait, playing);
        }
        if tree.has_limbs && self.posed { self.movement.gait.swing(frame.delta_s) } else { 0.0 }
    }

    /// Adds its sounds, sprites and light, which do not depend on whether it is seen.
    fn give_off(&mut self, is_near: bool, is_carried: bool, context: &mut DrawContext) {
        let DrawContext { frame, audio, sprites, lights, .. } = context;
        let (Body { id, pose, .. }, visual) = (&self.body, &self.type_visuals.visual);
        if let Some(name) = &self.type_visuals.sound {
            audio.play_loop(name, *id, pose.position);
        }
        if let Some(emitter) = visual.particles.as_ref().filter(|_| is_near) {
            sprites.emit_continuous(emitter, pose, frame.delta_s);
        }
        if let Some(light) = &self.light {
            lights.offer(
                light,
                &self.body,
                frame.avatar.map_or(context.culling.eye, |avatar| avatar.pose.position),
            );
        }
        if !self.playbacks.is_empty() {
            self.playbacks.advance(frame.now, |cue| match cue {
                Cue::Sound(name, volume, late_s) => {
                    audio.play(name, volume as f32, late_s, (*id, pose.position))
                }
                Cue::Particles(emitter, count) => sprites.emit_burst(emitter, pose, count),
            });
        }
        // Without shadows, a dark spot is all that shows a character to be on the ground.
        let is_walking = self.movement.is_character() && !is_carried && self.body.stance.medium.is_none();
        let needs_spot = is_walking && is_near && !context.has_shadows;
        if let Some(Aabb { min, max }) = self.mesh_tree.bounds.filter(|_| needs_spot) {
            sprites.blob_shadow(frame, self.movement.floor(min.y), (max - min).xz().element_sum() * 0.6);
        }
    }
}
