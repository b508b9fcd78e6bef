//! What the client keeps of one drawn entity: its look, what it is playing, and its meshes.

use std::sync::Arc;

use dee_model::catalog::{BodyKind, EntityType};
use dee_model::look::{Light, Look};
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::weapon::{Signal, SignalKind};
use glam::Vec3Swizzles;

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
use crate::assets::{Aabb, AssetLibrary};
use crate::draw_list::Instances;
use crate::frame::{Body, Frame};

/// Steady particles and the spots under characters are drawn only this near.
const SPRITES_WITHIN_M: f32 = 50.0;
/// A state's models are fetched as if they were this much further away than their entity.
const STATE_MODELS_M: f32 = 100.0;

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
}

impl Drawable {
    pub(super) fn new(body: &Body, type_visuals: Arc<TypeVisuals>, of: &EntityType) -> Self {
        let is_character =
            of.dynamic.as_ref().is_some_and(|it| matches!(it.kind, BodyKind::Character { .. }));
        Self {
            body: *body,
            type_visuals,
            is_scenery: of.is_scenery() && of.verbs.is_empty(),
            revision: None,
            look_inputs: None,
            light: None,
            playbacks: Playbacks::default(),
            movement: Movement::new(body.pose, is_character),
            mesh_tree: MeshTree::default(),
            stale: true,
            posed: false,
            drawn: None,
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
        self.body = *body;
        let is_revised = self.revision.replace(body.revision) != Some(body.revision);
        let (old, visual) = (self.look_inputs.as_ref(), &self.type_visuals.visual);
        if !is_revised && !self.drifts() {
            return;
        }
        match entity() {
            Some((entity, time))
                if is_revised || old.is_some_and(|it| it.has_drifted(entity, visual, time)) =>
            {
                let preview = old.and_then(|old| old.preview.clone());
                self.show(LookInputs { preview, ..LookInputs::of(entity, visual, time) }, now);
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
        for name in self.resolved_look().models() {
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
            distance_m: self.distance_m(eye),
            posed: self.posed,
        };
        (self.mesh_tree, self.stale) = (tree_builder::build(&request, assets), false);
        self.mesh_tree.bounds.unwrap_or_default()
    }

    pub(super) fn hide(&mut self, instances: &mut Instances) {
        if self.drawn.take().is_some() {
            self.mesh_tree.hide(instances);
        }
    }

    /// Touches the list's instances only if it is drawn differently from the last frame.
    pub(super) fn draw(&mut self, context: &mut DrawContext) {
        let (frame, id, distance_m) = (context.frame, self.body.id, self.distance_m(context.culling.eye));
        // A timeline that ends in this frame has its effect undone in it.
        let was_playing = !self.playbacks.is_empty();
        let has_moved = self.movement.advance(&self.body.pose, frame);
        self.give_off(distance_m < SPRITES_WITHIN_M, context);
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
            let root = self.movement.transform(frame) * effect.unwrap_or_default().transform;
            let swing = self.pose(frame, context.poser);
            self.mesh_tree.draw(root.compute_affine(), &coloring, swing, context.poser, context.list);
        }
    }

    fn size(&self) -> Size {
        Size { reach_m: self.mesh_tree.reach_m, is_scenery: self.is_scenery }
    }

    /// `None` if the next frame might draw it differently with nothing having changed. Ask after drawing it.
    pub(super) fn sleep(&self) -> Option<Sleep> {
        let visual = &self.type_visuals.visual;
        let gives_off = visual.sound.is_some() || visual.particles.is_some() || self.light.is_some();
        let is_animated = self.movement.is_character() || self.has_clips() || !self.playbacks.is_empty();
        let is_changing = self.stale || !self.movement.is_settled() || self.drifts();
        let is_plain = self.drawn.is_none_or(|coloring| coloring == Coloring::default());
        (is_plain && !gives_off && !is_animated && !is_changing)
            .then(|| Sleep::new(&self.body, self.size(), self.drawn.is_none()))
    }

    fn drifts(&self) -> bool {
        self.look_inputs.as_ref().is_some_and(|look_inputs| look_inputs.drifts)
    }

    /// Poses its bones, and returns how far a plain character's limbs have swung.
    fn pose(&mut self, frame: &Frame, poser: &mut Poser) -> f32 {
        let tree = &self.mesh_tree;
        if let Some(model) = tree.model.as_ref().filter(|_| tree.rig.is_some()) {
            let playing = Playing {
                gaits: &tree.gaits,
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
    fn give_off(&mut self, is_near: bool, context: &mut DrawContext) {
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
        let needs_spot = self.movement.is_character() && is_near && !context.has_shadows;
        if let Some(Aabb { min, max }) = self.mesh_tree.bounds.filter(|_| needs_spot) {
            sprites.blob_shadow(self.movement.floor(min.y), (max - min).xz().element_sum() * 0.6);
        }
    }
}

#[cfg(test)]
mod tests {
    use dee_model::ids::{EntityId, TypeId};
    use dee_model::look::{FieldTest, LookState, Playback, Visual, VisualState};
    use dee_model::space::Vector;
    use dee_model::timeline::{Ease, Step, Timeline};

    use super::*;

    const START: Time = Time(100_000_000);

    fn rise() -> Timeline {
        Timeline::Step(Step::Move(Vector::y(), Ease::Linear), 1.0)
    }

    fn chest() -> Drawable {
        let look = |model: &str| Look { model: Some(model.into()), ..Default::default() };
        let open = LookState {
            field: "open".into(),
            test: FieldTest::Truthy,
            look: look("open"),
            clip: None,
            play: Some(rise()),
        };
        let type_visuals =
            TypeVisuals::new(&Visual { look: look("shut"), states: vec![open], ..Default::default() });
        let body = Body {
            id: EntityId(1),
            entity_type: TypeId(0),
            pose: Default::default(),
            revision: 0,
            reach_m: 0.0,
        };
        Drawable::new(&body, type_visuals.into(), &Default::default())
    }

    fn height_after(drawable: &Drawable, seconds: f64) -> f32 {
        let now = START + std::time::Duration::from_secs_f64(seconds);
        drawable.playbacks.effect(now).transform.translation.y
    }

    #[test]
    fn a_state_animates_for_those_who_see_it_begin_and_has_finished_for_a_latecomer() {
        let (mut early, mut late) = (chest(), chest());
        early.show(Default::default(), START);
        early.stale = false;
        for drawable in [&mut early, &mut late] {
            drawable.show(LookInputs { states: vec![0], ..Default::default() }, START);
        }
        assert_eq!((early.stale, early.resolved_look().model), (true, Some("open")));
        assert_eq!([height_after(&early, 0.25), height_after(&late, 0.25)], [0.25, 1.0]);
        late.show(Default::default(), START);
        assert_eq!((height_after(&late, 1.0), late.resolved_look().model), (0.0, Some("shut")));
    }

    #[test]
    fn a_timeline_that_is_told_of_twice_plays_once_and_rebuilds_nothing() {
        let mut drawable = chest();
        let playing = vec![Playback { number: 1, began: START, timeline: rise().into() }];
        let visual_state = Some(Arc::new(VisualState { playing, ..Default::default() }));
        for _ in 0..2 {
            drawable.stale = false;
            drawable.show(LookInputs { visual_state: visual_state.clone(), ..Default::default() }, START);
        }
        assert_eq!((height_after(&drawable, 0.5), drawable.stale), (0.5, false));
    }
}
