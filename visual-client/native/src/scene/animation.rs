//! What actors do in each frame: take their places, move their bones, and change colour.

use std::f32::consts::TAU;
use std::time::Duration;

use bevy::mesh::MeshTag;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use dee_model::ids::EntityId;
use dee_model::space::{Vector, yaw_toward};
use dee_model::weapon::SignalKind;
use dee_replica::Event;

use super::drawable::Actor;
use super::drawables::Cast;
use super::sprites::Sprites;
use super::timeline::{Cue, Effect};
use crate::frame::{Body, Frame, News, narrow};
use crate::highlight::{EditTarget, PREVIEW, Pointed, Tints};
use crate::models::Joint;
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
const DOLL_STRIDE_M: f32 = 2.0;

pub(super) fn hear(mut news: MessageReader<News>, mut cast: ResMut<Cast>) {
    for news in news.read() {
        let Event::Signal(signal) = &**news else { continue };
        let Some(actor) = cast.actors.get_mut(&signal.source) else { continue };
        match &signal.kind {
            SignalKind::Emote(name) => actor.emote(name, signal.time),
            SignalKind::Shot { velocity, .. } => {
                actor.aim = Some((Quat::from_rotation_y(yaw_toward(*velocity) as f32), signal.time + AIM));
            }
            SignalKind::Noise(..) => {}
        }
    }
}

fn effect<'a>(actor: &'a Actor, frame: &Frame) -> Effect<'a> {
    let mut effect = Effect::default();
    actor.plays.iter().for_each(|(_, play)| play.apply(frame.now, &mut effect));
    effect
}

pub(super) fn place(
    (frame, quality): (Res<Frame>, Res<Quality>),
    (mut cast, mut sprites, mut sounds): (ResMut<Cast>, ResMut<Sprites>, ResMut<Sounds>),
    time: Res<Time<Real>>,
    mut entities: Query<&mut Transform>,
    mut origin: Local<Vector>,
) {
    let (shifted, seconds, eye) =
        (std::mem::replace(&mut *origin, frame.origin) != frame.origin, time.delta_secs(), cast.eye);
    let has_shadows = quality.budget().shadows.is_some();
    for body in frame.bodies.iter().chain(&frame.extras) {
        let Some(actor) = cast.actors.get_mut(&body.id) else { continue };
        let is_near = (body.pose.position - eye).norm_squared() < PARTICLES_WITHIN_M * PARTICLES_WITHIN_M;
        perform(actor, body, &frame, (&mut sprites, &mut sounds), if is_near { seconds } else { 0.0 });
        let moved = body.pose.position - actor.pose.position;
        if actor.is_character && is_near && !has_shadows {
            cast_blob(actor, body, moved.y.abs() < f64::from(seconds) * 0.5, &mut sprites);
        }
        if actor.settled
            && actor.plays.is_empty()
            && actor.aim.is_none()
            && actor.pose == body.pose
            && !shifted
        {
            continue;
        }
        actor.pose = body.pose;
        actor.gait.moved(narrow(moved), seconds);
        let mut target = frame.transform(&body.pose);
        actor.aim.take_if(|(_, until)| *until < frame.now);
        let heading = actor.aim.map_or(target.rotation, |(aim, _)| aim);
        let turned = if actor.is_character { 1.0 - (-TURN_RATE * seconds).exp() } else { 1.0 };
        actor.facing = if turned < 1.0 { actor.facing.slerp(heading, turned).normalize() } else { heading };
        target.rotation = actor.facing;
        let is_still = actor.gait.speed < 0.01 && actor.facing.dot(heading).abs() > 0.999_999;
        actor.settled = is_still && actor.plays.is_empty() && actor.aim.is_none();
        let Ok(mut transform) = entities.get_mut(actor.root) else { continue };
        transform.set_if_neq(if actor.plays.is_empty() {
            target
        } else {
            target * effect(actor, &frame).transform
        });

        swing_limbs(actor, seconds, &mut entities);
    }
}

/// Makes an actor's sounds and particles, with `seconds` of the steady ones.
fn perform(
    actor: &mut Actor,
    body: &Body,
    frame: &Frame,
    (sprites, sounds): (&mut Sprites, &mut Sounds),
    seconds: f32,
) {
    if let Some(name) = &actor.role.visual.sound {
        sounds.hum(name, body.id, body.pose.position);
    }
    if let Some(emitter) = &actor.role.visual.particles {
        sprites.trickle(emitter, &body.pose, seconds);
    }
    actor.plays.retain(|(_, play)| !play.is_over(frame.now));
    for (_, play) in &mut actor.plays {
        play.cue(frame.now, |cue| match cue {
            Cue::Sound(name, volume, late_s) => {
                sounds.play(name, volume as f32, late_s, (body.id, body.pose.position))
            }
            Cue::Particles(emitter, count) => sprites.spray(emitter, &body.pose, count),
        });
    }
}

/// Without shadows, a dark spot is all that shows a character to be on the ground.
fn cast_blob(actor: &mut Actor, body: &Body, is_level: bool, sprites: &mut Sprites) {
    let Some((min, max)) = actor.figure.bounds else { return };
    let foot_m = body.pose.position.y + f64::from(min.y);
    actor.floor_m = if is_level { foot_m } else { actor.floor_m.min(foot_m) };
    let width_m = (max - min).xz().element_sum() * 0.6;
    sprites.blob(Vector::new(body.pose.position.x, actor.floor_m, body.pose.position.z), width_m);
}

fn swing_limbs(actor: &mut Actor, seconds: f32, entities: &mut Query<&mut Transform>) {
    if actor.figure.limbs.is_empty() || !actor.posed {
        return;
    }
    let gait = &mut actor.gait;
    gait.phase = (gait.phase + gait.speed * seconds / DOLL_STRIDE_M).fract();
    let swing = (gait.speed / 2.0).min(1.0) * (gait.phase * TAU).sin();
    for &(limb, reach) in &actor.figure.limbs {
        if let Ok(mut transform) = entities.get_mut(limb) {
            transform.rotation = Quat::from_rotation_y(actor.role.visual.yaw as f32 + reach * swing);
        }
    }
}

pub(super) fn pose(
    (frame, time): (Res<Frame>, Res<Time<Real>>),
    mut cast: ResMut<Cast>,
    mut transforms: Query<&mut Transform>,
    mut weights: Query<&mut MeshMorphWeights>,
    mut joints: Local<Vec<Joint>>,
) {
    for (id, actor) in cast.actors.iter_mut().filter(|(_, actor)| !actor.figure.bones.is_empty()) {
        let Some(model) = actor.figure.model.clone() else { continue };
        let skeleton = &model.skeleton;
        joints.clone_from(&skeleton.rest);
        // No two breathe in step.
        let clock = time.elapsed_secs_f64() + (id.0 % 97) as f64 * 0.37;
        actor.gait.pose(&actor.figure.gaits, &skeleton.clips, (clock, time.delta_secs()), &mut joints);
        let named = |name| Some(&skeleton.clips[skeleton.clip(name)?]);
        if let Some(clip) = actor.looping().and_then(named) {
            clip.apply(clip.looped(clock), 1.0, &mut joints);
        }
        for (name, seconds, weight) in effect(actor, &frame).clips {
            named(name).inspect(|clip| clip.apply(clip.looped(seconds.into()), weight, &mut joints));
        }
        for (&bone, joint) in actor.figure.bones.iter().zip(&*joints) {
            _ = transforms.get_mut(bone).map(|mut transform| transform.set_if_neq(joint.transform));
        }
        for &(mesh, bone) in &actor.figure.morphs {
            if let Ok(MeshMorphWeights::Value { weights }) = weights.get_mut(mesh).as_deref_mut() {
                weights.iter_mut().zip(&joints[bone].morphs).for_each(|(weight, morph)| *weight = *morph);
            }
        }
    }
}

pub(super) fn paint(
    (frame, pointed, tints, edited): (Res<Frame>, Res<Pointed>, Res<Tints>, Res<EditTarget>),
    mut cast: ResMut<Cast>,
    mut tags: Query<&mut MeshTag>,
) {
    let is_pointed = |id: EntityId| id == PREVIEW || Some(id) == edited.0.or(pointed.0);
    for (&id, actor) in &mut cast.actors {
        let tint = if actor.plays.is_empty() { None } else { effect(actor, &frame).tint };
        let paint @ (_, overlaid, is_pointed) = (tint, tints.get(&id).copied(), is_pointed(id));
        if std::mem::replace(&mut actor.painted, paint) == paint {
            continue;
        }
        let glow =
            tint.map_or(0.0, |tint| tint.alpha * TINT_GLOW) + if is_pointed { POINTED_GLOW } else { 0.0 };
        for &(mesh, color, tinted) in &actor.figure.meshes {
            let color = overlaid.filter(|_| tinted).map_or(color, Srgba::from_u8_array);
            let color = tint.map_or(color, |tint| color.mix(&tint, tint.alpha));
            _ = tags.get_mut(mesh).map(|mut old| *old = tag(color, glow));
        }
    }
}
