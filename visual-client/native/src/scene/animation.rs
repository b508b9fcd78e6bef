//! Updates drawables in each frame: their transforms, their bones and their colours.

use std::f32::consts::TAU;
use std::time::Duration;

use bevy::mesh::MeshTag;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use dee_model::ids::EntityId;
use dee_model::space::{Vector, yaw_toward};
use dee_model::weapon::SignalKind;
use dee_replica::Event;

use super::drawable::Drawable;
use super::drawables::Drawables;
use super::sprites::Sprites;
use super::timeline::{Cue, Effect};
use crate::frame::{Body, Frame, ReplicaEvent, narrow};
use crate::highlight::{EditTarget, PREVIEW, Pointed, Tints};
use crate::models::BonePose;
use crate::quality::Quality;
use crate::sound::Sounds;
use crate::surface::tag;

/// How quickly a character is drawn turning to a new heading, which it takes at once.
const TURN_RATE: f32 = 18.0;
/// How long a character faces the way that it has fired.
const AIM: Duration = Duration::from_millis(700);
/// Steady particles are given off only this near.
const PARTICLES_WITHIN_M: f64 = 50.0;
const POINTED_GLOW: f32 = 0.22;
/// A tint also glows, or white would change nothing.
const TINT_GLOW: f32 = 0.3;
const PLAIN_STRIDE_M: f32 = 2.0;

pub(super) fn handle_event(mut events: MessageReader<ReplicaEvent>, mut drawables: ResMut<Drawables>) {
    for event in events.read() {
        let Event::Signal(signal) = &**event else { continue };
        let Some(drawable) = drawables.by_id.get_mut(&signal.source) else { continue };
        match &signal.kind {
            SignalKind::Emote(name) => drawable.emote(name, signal.time),
            SignalKind::Shot { velocity, .. } => {
                drawable.aim = Some((Quat::from_rotation_y(yaw_toward(*velocity) as f32), signal.time + AIM));
            }
            SignalKind::Noise(..) => {}
        }
    }
}

fn effect<'a>(drawable: &'a Drawable, frame: &Frame) -> Effect<'a> {
    let mut effect = Effect::default();
    drawable.playbacks.iter().for_each(|(_, play)| play.apply(frame.now, &mut effect));
    effect
}

pub(super) fn place(
    (frame, quality): (Res<Frame>, Res<Quality>),
    (mut drawables, mut sprites, mut sounds): (ResMut<Drawables>, ResMut<Sprites>, ResMut<Sounds>),
    time: Res<Time<Real>>,
    mut entities: Query<&mut Transform>,
    mut origin: Local<Vector>,
) {
    let (shifted, seconds, eye) =
        (std::mem::replace(&mut *origin, frame.origin) != frame.origin, time.delta_secs(), drawables.eye);
    let has_shadows = quality.budget().shadows.is_some();
    for body in frame.bodies.iter().chain(&frame.extras) {
        let Some(drawable) = drawables.by_id.get_mut(&body.id) else { continue };
        let is_near = (body.pose.position - eye).norm_squared() < PARTICLES_WITHIN_M * PARTICLES_WITHIN_M;
        emit_effects(
            drawable,
            body,
            &frame,
            (&mut sprites, &mut sounds),
            if is_near { seconds } else { 0.0 },
        );
        let moved = body.pose.position - drawable.pose.position;
        if drawable.is_character && is_near && !has_shadows {
            draw_blob_shadow(drawable, body, moved.y.abs() < f64::from(seconds) * 0.5, &mut sprites);
        }
        if drawable.settled
            && drawable.playbacks.is_empty()
            && drawable.aim.is_none()
            && drawable.pose == body.pose
            && !shifted
        {
            continue;
        }
        drawable.pose = body.pose;
        drawable.gait.moved(narrow(moved), seconds);
        let mut target = frame.transform(&body.pose);
        drawable.aim.take_if(|(_, until)| *until < frame.now);
        let heading = drawable.aim.map_or(target.rotation, |(aim, _)| aim);
        let turned = if drawable.is_character { 1.0 - (-TURN_RATE * seconds).exp() } else { 1.0 };
        drawable.facing =
            if turned < 1.0 { drawable.facing.slerp(heading, turned).normalize() } else { heading };
        target.rotation = drawable.facing;
        let is_still = drawable.gait.speed < 0.01 && drawable.facing.dot(heading).abs() > 0.999_999;
        drawable.settled = is_still && drawable.playbacks.is_empty() && drawable.aim.is_none();
        let Ok(mut transform) = entities.get_mut(drawable.root) else { continue };
        transform.set_if_neq(if drawable.playbacks.is_empty() {
            target
        } else {
            target * effect(drawable, &frame).transform
        });

        swing_limbs(drawable, seconds, &mut entities);
    }
}

/// Plays a drawable's sounds and emits its particles, with `seconds` worth from a continuous emitter.
fn emit_effects(
    drawable: &mut Drawable,
    body: &Body,
    frame: &Frame,
    (sprites, sounds): (&mut Sprites, &mut Sounds),
    seconds: f32,
) {
    if let Some(name) = &drawable.type_visuals.visual.sound {
        sounds.play_loop(name, body.id, body.pose.position);
    }
    if let Some(emitter) = &drawable.type_visuals.visual.particles {
        sprites.emit_continuous(emitter, &body.pose, seconds);
    }
    drawable.playbacks.retain(|(_, play)| !play.is_over(frame.now));
    for (_, play) in &mut drawable.playbacks {
        play.cue(frame.now, |cue| match cue {
            Cue::Sound(name, volume, late_s) => {
                sounds.play(name, volume as f32, late_s, (body.id, body.pose.position))
            }
            Cue::Particles(emitter, count) => sprites.emit_burst(emitter, &body.pose, count),
        });
    }
}

/// Without shadows, a dark spot is all that shows a character to be on the ground.
fn draw_blob_shadow(drawable: &mut Drawable, body: &Body, is_level: bool, sprites: &mut Sprites) {
    let Some((min, max)) = drawable.mesh_tree.bounds else { return };
    let foot_m = body.pose.position.y + f64::from(min.y);
    drawable.floor_m = if is_level { foot_m } else { drawable.floor_m.min(foot_m) };
    let width_m = (max - min).xz().element_sum() * 0.6;
    sprites.blob_shadow(Vector::new(body.pose.position.x, drawable.floor_m, body.pose.position.z), width_m);
}

fn swing_limbs(drawable: &mut Drawable, seconds: f32, entities: &mut Query<&mut Transform>) {
    if drawable.mesh_tree.limbs.is_empty() || !drawable.posed {
        return;
    }
    let gait = &mut drawable.gait;
    gait.phase = (gait.phase + gait.speed * seconds / PLAIN_STRIDE_M).fract();
    let swing = (gait.speed / 2.0).min(1.0) * (gait.phase * TAU).sin();
    for &(limb, reach) in &drawable.mesh_tree.limbs {
        if let Ok(mut transform) = entities.get_mut(limb) {
            transform.rotation =
                Quat::from_rotation_y(drawable.type_visuals.visual.yaw as f32 + reach * swing);
        }
    }
}

pub(super) fn pose(
    (frame, time): (Res<Frame>, Res<Time<Real>>),
    mut drawables: ResMut<Drawables>,
    mut transforms: Query<&mut Transform>,
    mut weights: Query<&mut MeshMorphWeights>,
    mut joints: Local<Vec<BonePose>>,
) {
    for (id, drawable) in
        drawables.by_id.iter_mut().filter(|(_, drawable)| !drawable.mesh_tree.bones.is_empty())
    {
        let Some(model) = drawable.mesh_tree.model.clone() else { continue };
        let skeleton = &model.skeleton;
        joints.clone_from(&skeleton.rest);
        // No two breathe in step.
        let clock = time.elapsed_secs_f64() + (id.0 % 97) as f64 * 0.37;
        drawable.gait.pose(
            &drawable.mesh_tree.gaits,
            &skeleton.clips,
            (clock, time.delta_secs()),
            &mut joints,
        );
        let named = |name| Some(&skeleton.clips[skeleton.clip(name)?]);
        if let Some(clip) = drawable.looping().and_then(named) {
            clip.apply(clip.looped(clock), 1.0, &mut joints);
        }
        for (name, seconds, weight) in effect(drawable, &frame).clips {
            named(name).inspect(|clip| clip.apply(clip.looped(seconds.into()), weight, &mut joints));
        }
        for (&bone, joint) in drawable.mesh_tree.bones.iter().zip(&*joints) {
            _ = transforms.get_mut(bone).map(|mut transform| transform.set_if_neq(joint.transform));
        }
        for &(mesh, bone) in &drawable.mesh_tree.morphs {
            if let Ok(MeshMorphWeights::Value { weights }) = weights.get_mut(mesh).as_deref_mut() {
                weights.iter_mut().zip(&joints[bone].morphs).for_each(|(weight, morph)| *weight = *morph);
            }
        }
    }
}

pub(super) fn paint(
    (frame, pointed, tints, edited): (Res<Frame>, Res<Pointed>, Res<Tints>, Res<EditTarget>),
    mut drawables: ResMut<Drawables>,
    mut tags: Query<&mut MeshTag>,
) {
    let is_pointed = |id: EntityId| id == PREVIEW || Some(id) == edited.0.or(pointed.0);
    for (&id, drawable) in &mut drawables.by_id {
        let tint = if drawable.playbacks.is_empty() { None } else { effect(drawable, &frame).tint };
        let paint @ (_, overlaid, is_pointed) = (tint, tints.get(&id).copied(), is_pointed(id));
        if std::mem::replace(&mut drawable.painted, paint) == paint {
            continue;
        }
        let glow =
            tint.map_or(0.0, |tint| tint.alpha * TINT_GLOW) + if is_pointed { POINTED_GLOW } else { 0.0 };
        for &(mesh, color, tinted) in &drawable.mesh_tree.meshes {
            let color = overlaid.filter(|_| tinted).map_or(color, Srgba::from_u8_array);
            let color = tint.map_or(color, |tint| color.mix(&tint, tint.alpha));
            _ = tags.get_mut(mesh).map(|mut old| *old = tag(color, glow));
        }
    }
}
