//! Keeps one actor for each entity in view that has a visual representative, and has it built and rebuilt.

mod animation;
mod culling;
mod drawable;
mod drawables;
mod gait;
mod lights;
mod mesh_tree;
mod plain_character;
mod shapes;
mod shots;
mod sprites;
mod timeline;
mod type_visuals;

use std::time::Duration;

use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use dee_model::look::Look;

use self::drawable::{Actor, Showing};
pub(crate) use self::drawables::Cast;
use self::mesh_tree::{Order, Tailor};
pub(crate) use self::shapes::Shapes;
use self::shots::Flights;
use crate::frame::{Body, Frame, Link, narrow};
use crate::models::{Models, Restocked};
use crate::quality::Quality;
use crate::schedule::Stage;

/// The most meshes that are drawn. An entity that comes into view past it is not drawn until others leave.
const MAX_MESHES: usize = 200_000;
/// The most figures that are built in one frame, so that a crowd's arrival does not stop the picture.
const MAX_BUILT_A_FRAME: usize = 400;
/// How often models are asked for again, by how near they now are.
const WANT_EVERY: Duration = Duration::from_millis(500);

/// A look that is laid over the avatar's own, on this screen only.
#[derive(Resource, Default)]
pub(crate) struct Trial(pub(crate) Option<Look>);

pub(crate) fn plugin(app: &mut App) {
    let casting = (populate, revise, want_models, ration_poses, build, animation::hear).chain();
    let acting = (
        animation::place,
        animation::pose,
        animation::paint,
        culling::cull,
        lights::shine,
        shots::trace,
        sprites::draw,
    );
    app.init_resource::<Cast>()
        .init_resource::<Trial>()
        .init_resource::<Flights>()
        .add_systems(Startup, (shapes::start, sprites::start))
        .add_systems(Update, (shots::fire, shots::fly, casting).chain().in_set(Stage::Point))
        .add_systems(Update, acting.chain().in_set(Stage::Draw));
}

fn populate(
    mut commands: Commands,
    mut frame: ResMut<Frame>,
    camera: Single<&Transform, With<Camera>>,
    (cast, mut shapes): (ResMut<Cast>, ResMut<Shapes>),
) {
    let cast = cast.into_inner();
    let changed = cast.adopt(&frame.catalog);
    changed.iter().for_each(|&id| shapes.forget(id));
    (cast.frames, cast.eye) = (cast.frames + 1, frame.global(camera.translation));
    for body in frame.bodies.iter().chain(&frame.extras) {
        match cast.actors.get_mut(&body.id) {
            Some(actor) if actor.entity_type == body.entity_type && !changed.contains(&body.entity_type) => {
                actor.seen = cast.frames;
            }
            _ => {
                let Some(role) = cast.roles.get(&body.entity_type).cloned() else { continue };
                let root = commands.spawn((frame.transform(&body.pose), Visibility::Inherited)).id();
                let mut actor = Actor::new(root, body, role, &frame.catalog.types[&body.entity_type]);
                actor.seen = cast.frames;
                if let Some(old) = cast.actors.insert(body.id, actor) {
                    commands.entity(old.root).despawn();
                }
            }
        }
    }
    for (id, actor) in cast.actors.extract_if(|_, actor| actor.seen != cast.frames) {
        commands.entity(actor.root).despawn();
        frame.extents.remove(&id);
    }
}

/// Looks again at each entity whose fields or look have changed.
fn revise(link: If<Res<Link>>, (frame, trial): (Res<Frame>, Res<Trial>), mut cast: ResMut<Cast>) {
    let is_due = |body: &&Body| {
        let tried = trial.is_changed() && frame.is_avatar(body.id);
        cast.actors.get(&body.id).is_some_and(|it| it.revision != Some(body.revision) || it.drifts() || tried)
    };
    let due = Vec::from_iter(frame.bodies.iter().chain(&frame.extras).filter(is_due));
    let showings: Vec<_> = link.with(|replica, now| {
        let time = replica.cluster_time(now);
        let showing = |id| Some(Showing::of(replica.entity(id)?, &cast.actors[&id].role.visual, time));
        due.iter().map(|body| showing(body.id)).collect()
    });
    for (body, showing) in due.into_iter().zip(showings) {
        let Some(actor) = cast.actors.get_mut(&body.id) else { continue };
        if showing.is_some() || actor.revision.is_none() {
            actor.show(
                showing.unwrap_or_default(),
                trial.0.as_ref().filter(|_| frame.is_avatar(body.id)),
                frame.now,
            );
        }
        actor.revision = Some(body.revision);
    }
}

fn want_models(
    mut restocked: MessageReader<Restocked>,
    (mut cast, mut models): (ResMut<Cast>, ResMut<Models>),
    time: Res<Time<Real>>,
    mut last: Local<Duration>,
) {
    let names = HashSet::<&str>::from_iter(restocked.read().map(|restocked| &*restocked.0));
    if names.is_empty() && time.elapsed() < *last + WANT_EVERY {
        return;
    }
    *last = time.elapsed();
    let Cast { actors, eye, .. } = &mut *cast;
    for actor in actors.values_mut() {
        let distance_m = (actor.pose.position - *eye).norm() as f32;
        let mut restocked = false;
        for name in actor.costume().models() {
            models.want(name, distance_m);
            restocked |= names.contains(name);
        }
        actor.stale |= restocked;
        // So that there is no placeholder when a state begins.
        for name in actor.role.visual.states.iter().flat_map(|state| state.look.models()) {
            models.want(name, distance_m + 100.0);
        }
    }
}

/// Gives bones to the nearest of those that have clips to play.
fn ration_poses(mut cast: ResMut<Cast>, quality: Res<Quality>, camera: Single<&Transform, With<Camera>>) {
    let Cast { actors, eye, .. } = &mut *cast;
    let mut rivals = Vec::new();
    for actor in actors.values_mut().filter(|actor| actor.posed || actor.has_clips()) {
        let offset = narrow(actor.pose.position - *eye);
        let behind = if offset.dot(*camera.forward()) < 0.0 { 3.0 } else { 1.0 };
        // One that has bones keeps them a little longer, or two as near would take turns at every frame.
        let held = if actor.posed { 0.8 } else { 1.0 };
        rivals.push((if actor.has_clips() { offset.length() * behind * held } else { f32::INFINITY }, actor));
    }
    let budget = quality.budget().animated;
    if rivals.len() > budget {
        rivals.select_nth_unstable_by(budget, |a, b| a.0.total_cmp(&b.0));
    }
    for (rank, (score, actor)) in rivals.into_iter().enumerate() {
        let posed = rank < budget && score.is_finite();
        actor.stale |= std::mem::replace(&mut actor.posed, posed) != posed;
    }
}

fn build(mut tailor: Tailor, mut frame: ResMut<Frame>, mut cast: ResMut<Cast>) {
    let Cast { actors, catalog, eye, .. } = &mut *cast;
    let mut meshes: usize = actors.values().map(|actor| actor.figure.meshes.len()).sum();
    let mut stale = Vec::from_iter(actors.iter_mut().filter(|(_, actor)| actor.stale));
    stale.sort_by_cached_key(|(_, actor)| (actor.pose.position - *eye).norm() as u64);
    for (&id, actor) in stale.into_iter().take(MAX_BUILT_A_FRAME) {
        let others = meshes - actor.figure.meshes.len();
        if others >= MAX_MESHES {
            continue;
        }
        actor.figure = tailor.make(&Order {
            root: actor.root,
            entity_type: (actor.entity_type, &catalog.types[&actor.entity_type]),
            visual: &actor.role.visual,
            look: &actor.costume(),
            distance_m: (actor.pose.position - *eye).norm() as f32,
            posed: actor.posed,
        });
        meshes = others + actor.figure.meshes.len();
        (actor.stale, actor.painted) = (false, default());
        frame.extents.insert(id, actor.figure.bounds.unwrap_or_default());
    }
}
