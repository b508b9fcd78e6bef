//! Keeps one drawable for each entity in view that has a visual representative, and rebuilds its meshes as needed.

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

use self::drawable::{Drawable, LookInputs};
pub(crate) use self::drawables::Drawables;
use self::mesh_tree::{BuildRequest, MeshTreeBuilder};
pub(crate) use self::shapes::Shapes;
use self::shots::Flights;
use crate::frame::{ActiveConnection, Body, Frame, narrow};
use crate::models::{ModelChanged, Models};
use crate::quality::Quality;
use crate::schedule::FrameStage;

/// The most meshes that are drawn. An entity that comes into view past it is not drawn until others leave.
const MAX_MESHES: usize = 200_000;
/// The most mesh trees that are built in one frame, so that a crowd's arrival does not stall the picture.
const MAX_BUILDS_PER_FRAME: usize = 400;
/// How often models are asked for again, by how near they now are.
const REQUEST_INTERVAL: Duration = Duration::from_millis(500);

/// A look that is laid over the avatar's own, on this screen only.
#[derive(Resource, Default)]
pub(crate) struct LookPreview(pub(crate) Option<Look>);

pub(crate) fn plugin(app: &mut App) {
    let preparing =
        (populate, update_looks, request_models, budget_animation, build, animation::handle_event).chain();
    let animating = (
        animation::place,
        animation::pose,
        animation::paint,
        culling::cull,
        lights::update,
        shots::trace,
        sprites::draw,
    );
    app.init_resource::<Drawables>()
        .init_resource::<LookPreview>()
        .init_resource::<Flights>()
        .add_systems(Startup, (shapes::start, sprites::start))
        .add_systems(Update, (shots::fire, shots::fly, preparing).chain().in_set(FrameStage::Point))
        .add_systems(Update, animating.chain().in_set(FrameStage::Draw));
}

fn populate(
    mut commands: Commands,
    mut frame: ResMut<Frame>,
    camera: Single<&Transform, With<Camera>>,
    (drawables, mut shapes): (ResMut<Drawables>, ResMut<Shapes>),
) {
    let drawables = drawables.into_inner();
    let changed = drawables.set_catalog(&frame.catalog);
    changed.iter().for_each(|&id| shapes.forget(id));
    (drawables.frames, drawables.eye) = (drawables.frames + 1, frame.global(camera.translation));
    for body in frame.bodies.iter().chain(&frame.extras) {
        match drawables.by_id.get_mut(&body.id) {
            Some(drawable)
                if drawable.entity_type == body.entity_type && !changed.contains(&body.entity_type) =>
            {
                drawable.seen = drawables.frames;
            }
            _ => {
                let Some(type_visuals) = drawables.by_type.get(&body.entity_type).cloned() else { continue };
                let root = commands.spawn((frame.transform(&body.pose), Visibility::Inherited)).id();
                let mut drawable =
                    Drawable::new(root, body, type_visuals, &frame.catalog.types[&body.entity_type]);
                drawable.seen = drawables.frames;
                if let Some(old) = drawables.by_id.insert(body.id, drawable) {
                    commands.entity(old.root).despawn();
                }
            }
        }
    }
    for (id, drawable) in drawables.by_id.extract_if(|_, drawable| drawable.seen != drawables.frames) {
        commands.entity(drawable.root).despawn();
        frame.extents.remove(&id);
    }
}

/// Looks again at each entity whose fields or look have changed.
fn update_looks(
    connection: If<Res<ActiveConnection>>,
    (frame, preview): (Res<Frame>, Res<LookPreview>),
    mut drawables: ResMut<Drawables>,
) {
    let is_due = |body: &&Body| {
        let tried = preview.is_changed() && frame.is_avatar(body.id);
        drawables
            .by_id
            .get(&body.id)
            .is_some_and(|it| it.revision != Some(body.revision) || it.drifts() || tried)
    };
    let due = Vec::from_iter(frame.bodies.iter().chain(&frame.extras).filter(is_due));
    let all_inputs: Vec<_> = connection.with(|replica, now| {
        let time = replica.cluster_time(now);
        let look_inputs =
            |id| Some(LookInputs::of(replica.entity(id)?, &drawables.by_id[&id].type_visuals.visual, time));
        due.iter().map(|body| look_inputs(body.id)).collect()
    });
    for (body, look_inputs) in due.into_iter().zip(all_inputs) {
        let Some(drawable) = drawables.by_id.get_mut(&body.id) else { continue };
        if look_inputs.is_some() || drawable.revision.is_none() {
            drawable.show(
                look_inputs.unwrap_or_default(),
                preview.0.as_ref().filter(|_| frame.is_avatar(body.id)),
                frame.now,
            );
        }
        drawable.revision = Some(body.revision);
    }
}

fn request_models(
    mut changed: MessageReader<ModelChanged>,
    (mut drawables, mut models): (ResMut<Drawables>, ResMut<Models>),
    time: Res<Time<Real>>,
    mut last: Local<Duration>,
) {
    let names = HashSet::<&str>::from_iter(changed.read().map(|changed| &*changed.0));
    if names.is_empty() && time.elapsed() < *last + REQUEST_INTERVAL {
        return;
    }
    *last = time.elapsed();
    let Drawables { by_id, eye, .. } = &mut *drawables;
    for drawable in by_id.values_mut() {
        let distance_m = (drawable.pose.position - *eye).norm() as f32;
        let mut changed = false;
        for name in drawable.resolved_look().models() {
            models.request(name, distance_m);
            changed |= names.contains(name);
        }
        drawable.stale |= changed;
        // So that there is no placeholder when a state begins.
        for name in drawable.type_visuals.visual.states.iter().flat_map(|state| state.look.models()) {
            models.request(name, distance_m + 100.0);
        }
    }
}

/// Chooses which drawables are animated: the nearest of those that have clips to play.
fn budget_animation(
    mut drawables: ResMut<Drawables>,
    quality: Res<Quality>,
    camera: Single<&Transform, With<Camera>>,
) {
    let Drawables { by_id, eye, .. } = &mut *drawables;
    let mut candidates = Vec::new();
    for drawable in by_id.values_mut().filter(|drawable| drawable.posed || drawable.has_clips()) {
        let offset = narrow(drawable.pose.position - *eye);
        let behind = if offset.dot(*camera.forward()) < 0.0 { 3.0 } else { 1.0 };
        // One that has bones keeps them a little longer, or two as near would take turns at every frame.
        let held = if drawable.posed { 0.8 } else { 1.0 };
        candidates.push((
            if drawable.has_clips() { offset.length() * behind * held } else { f32::INFINITY },
            drawable,
        ));
    }
    let budget = quality.budget().animated;
    if candidates.len() > budget {
        candidates.select_nth_unstable_by(budget, |a, b| a.0.total_cmp(&b.0));
    }
    for (rank, (score, drawable)) in candidates.into_iter().enumerate() {
        let posed = rank < budget && score.is_finite();
        drawable.stale |= std::mem::replace(&mut drawable.posed, posed) != posed;
    }
}

fn build(mut builder: MeshTreeBuilder, mut frame: ResMut<Frame>, mut drawables: ResMut<Drawables>) {
    let Drawables { by_id, catalog, eye, .. } = &mut *drawables;
    let mut meshes: usize = by_id.values().map(|drawable| drawable.mesh_tree.meshes.len()).sum();
    let mut stale = Vec::from_iter(by_id.iter_mut().filter(|(_, drawable)| drawable.stale));
    stale.sort_by_cached_key(|(_, drawable)| (drawable.pose.position - *eye).norm() as u64);
    for (&id, drawable) in stale.into_iter().take(MAX_BUILDS_PER_FRAME) {
        let others = meshes - drawable.mesh_tree.meshes.len();
        if others >= MAX_MESHES {
            continue;
        }
        drawable.mesh_tree = builder.make(&BuildRequest {
            root: drawable.root,
            entity_type: (drawable.entity_type, &catalog.types[&drawable.entity_type]),
            visual: &drawable.type_visuals.visual,
            look: &drawable.resolved_look(),
            distance_m: (drawable.pose.position - *eye).norm() as f32,
            posed: drawable.posed,
        });
        meshes = others + drawable.mesh_tree.meshes.len();
        (drawable.stale, drawable.painted) = (false, default());
        frame.extents.insert(id, drawable.mesh_tree.bounds.unwrap_or_default());
    }
}
