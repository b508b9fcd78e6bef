//! What floats over the nearest few entities: names, bars, speech and signs.

use dee_model::catalog::BodyKind;
use dee_model::ids::EntityId;
use dee_model::space::Vector;
use dee_model::theme::BuiltInPart;
use dee_model::time::Time;
use dee_model::timeline::Step;
use dee_model::tr;
use dee_model::widget::Widget;
use dee_replica::Replica;
use glam::Vec2;

use super::context::UiContext;
use super::picture::Pictures;
use super::role::Role;
use super::style::{Length, Rgba};
use super::theme::{self, ACCENT, INK, SMALL};
use super::view::{View, column, nothing, row, text};
use super::widgets::{bar, key};
use super::{labels, readings, screens};
use crate::frame::{Body, Frame};
use crate::sort;

const MAX_TAGS: usize = 16;
/// The most nameplates that are tested for a wall in the way, since each test costs a ray cast.
const MAX_TESTED: usize = 32;
const MAX_TAG_DISTANCE_M: f64 = 30.0;
/// A sign has its full size within this distance of the camera, and shrinks beyond it.
const FULL_SIGN_M: f64 = 10.0;
const LEAST_SIGN_SCALE: f32 = 0.5;
/// The most widgets on all signs together. Further signs are left out.
const MAX_SIGN_WIDGETS: usize = 400;
const MAX_BARS: usize = 3;
const MAX_BUBBLE_CHARS: usize = 160;
const LIFT_M: f64 = 0.15;
/// A nameplate this close to a nearer one would be drawn over it, and is left out.
const MIN_SPACING: Vec2 = Vec2::new(56.0, 18.0);

struct Nameplate {
    view: View,
    speaks: bool,
}

/// `use_key` is the name of the key that opens the entity in reach.
pub(super) fn view(context: &UiContext, replica: &Replica, use_key: &str, pictures: &mut Pictures) -> View {
    let UiContext { now, picker, candidates, .. } = *context;
    let (frame, layer) =
        (picker.frame, View::default().covering().role(Role::Group { name: tr!("Nearby").to_owned() }));
    let Some(avatar) = frame.avatar else { return layer };
    let targets = [candidates.targeted(), candidates.usable()];
    let is_targeted = |id| targets.contains(&Some(id));
    let distance_m = |body: &Body| (body.pose.position - avatar.pose.position).norm();
    let others =
        frame.tagged.iter().filter(|body| !is_targeted(body.id)).map(|body| (distance_m(body), body));
    let mut near = Vec::from_iter(others.filter(|(metres, _)| *metres < MAX_TAG_DISTANCE_M));
    let mut walls = Vec::new();
    for body in &frame.bodies {
        if is_targeted(body.id) {
            near.push((0.0, body));
        }
        if body.reach_m > 1.0 && distance_m(body) < MAX_TAG_DISTANCE_M + body.reach_m && is_wall(frame, body)
        {
            walls.push(body);
        }
    }
    sort::by_rank(&mut near, |it| it.0 as f32);
    let (time, screen) = (replica.cluster_time(now), context.screen().size);
    let tags = near.into_iter().filter(|(_, body)| body.id != avatar.id || !picker.is_inside_avatar());
    let tags = tags.filter_map(|(_, body)| {
        let on_screen = |point| {
            let at = context.in_units(picker.project(point)?);
            (at.cmpge(Vec2::ZERO) & at.cmple(screen)).all().then_some(at)
        };
        let top = frame.top_of(body) + Vector::y() * LIFT_M;
        // The top of a gate or a tree may be out of sight.
        let lower = || on_screen(body.pose.position + Vector::y()).filter(|_| is_targeted(body.id));
        let at = on_screen(top).or_else(lower)?;
        let key = (candidates.usable() == Some(body.id)).then_some(use_key);
        Some((body.id, top, at, tag(replica, context, body.id, time, is_targeted(body.id), key)?))
    });
    let is_seen = |id, top| is_targeted(id) || is_in_sight(frame, &walls, id, picker.eye(), top);
    let mut placed = Vec::<(Vec2, Nameplate)>::new();
    let mut room = MAX_SIGN_WIDGETS;
    for (id, top, at, mut tag) in tags.take(MAX_TESTED) {
        let is_crowded = placed.iter().any(|(other, _)| (*other - at).abs().cmplt(MIN_SPACING).all());
        if placed.len() < MAX_TAGS && (tag.speaks || !is_crowded) && is_seen(id, top) {
            if let Some(sign) = sign_of(replica, id)
                && let Some(left) = room.checked_sub(sign.descendants().count())
            {
                // It shrinks in steps, since each size is laid out afresh.
                let scale = ((FULL_SIGN_M / (top - picker.eye()).norm() * 8.0).round() / 8.0) as f32;
                tag.view.children[1] =
                    screens::sign(sign, scale.clamp(LEAST_SIGN_SCALE, 1.0), replica, context, pictures);
                room = left;
            }
            placed.push((at, tag));
        }
    }
    // Speech is in front, and then whatever is nearest.
    sort::by_rank(&mut placed, |(_, tag)| (!tag.speaks).into());
    layer.children(placed.into_iter().rev().map(|(at, tag)| tag.view.at(at.round(), Vec2::new(0.5, 1.0))))
}

fn sign_of(replica: &Replica, id: EntityId) -> Option<&Widget> {
    replica.entity(id)?.visual_state.as_ref()?.sign.as_deref()
}

fn is_wall(frame: &Frame, body: &Body) -> bool {
    frame.kind_of(body) == Some(BodyKind::Fixed) && frame.extents.contains_key(&body.id)
}

fn is_in_sight(frame: &Frame, walls: &[&Body], id: EntityId, eye: Vector, top: Vector) -> bool {
    let (direction, metres) = ((top - eye).normalize(), (top - eye).norm());
    !walls.iter().any(|wall| wall.id != id && frame.cast_ray(wall, eye, direction, metres).is_some())
        && frame.land.as_ref().is_none_or(|land| land.cast_ray(eye, direction, metres).is_none())
}

/// What an entity is saying, in an emote or in a timeline of the rules'.
fn speech<'a>(replica: &'a Replica, frame: &Frame, id: EntityId, time: Time) -> Option<&'a str> {
    let emote = frame
        .emotes
        .get(&id)
        .and_then(|(name, began)| Some((replica.type_of(id)?.visual.as_ref()?.emotes.get(name)?, *began)));
    let playing = replica.entity(id)?.visual_state.iter().flat_map(|it| it.playing.iter().rev());
    playing.map(|it| (&*it.timeline, it.began)).chain(emote).find_map(|(timeline, began)| {
        let age_s = time.seconds_after(began).max(0.0);
        timeline.steps().into_iter().find_map(|step| match step {
            (start, seconds, Step::Say(words)) if (start..start + seconds).contains(&age_s) => Some(&**words),
            _ => None,
        })
    })
}

/// Its second child is left for the sign.
fn tag(
    replica: &Replica,
    context: &UiContext,
    id: EntityId,
    time: Time,
    is_targeted: bool,
    use_key: Option<&str>,
) -> Option<Nameplate> {
    let (entity, visual) = (replica.entity(id)?, replica.type_of(id)?.visual.as_ref());
    let is_hidden = context.hides(BuiltInPart::Nameplates) || context.picker.camera.is_in_cut_scene();
    let is_plated = replica.avatar() != Some(id) && !is_hidden;
    let is_named =
        is_plated && (is_targeted || visual.is_some_and(|it| it.tag) || labels::is_player(replica, id));
    let meters = visual.iter().flat_map(|it| &it.hud).filter(|meter| meter.overhead && is_plated);
    let bars = Vec::from_iter(meters.take(MAX_BARS).filter_map(|meter| {
        let (value, most) = readings::level(meter, entity, time)?;
        Some(
            bar(&meter.label, value / most, meter.color.map_or(theme::GOOD, theme::color), 6.0)
                .wide(52.0)
                .edged(theme::WELL, 1.0),
        )
    }));
    let speech = speech(replica, context.picker.frame, id, time);
    if !is_named && bars.is_empty() && speech.is_none() && sign_of(replica, id).is_none() {
        return None;
    }
    let words = speech.unwrap_or_default();
    let words = if labels::is_player(replica, id) { labels::verbatim(words) } else { words.to_owned() };
    let paper = Rgba::rgb(0.98, 0.97, 0.92);
    let bubble = column(0.0).rigid().padded(9.0, 5.0).filled(paper, 10.0);
    let bubble = bubble.child(
        text(words, SMALL, Rgba::BLACK.with_alpha(0.9)).cut(MAX_BUBBLE_CHARS).centred().at_most(200.0),
    );
    let tail = text("▼", SMALL, paper).unbroken().role(Role::Decoration);
    let tail =
        tail.styled(|style| (style.height, style.margin) = (Length::Units(7.0), [-5.0, 0.0, 5.0, 0.0]));
    let name = text(labels::name_of(replica, id), SMALL, if is_targeted { ACCENT } else { INK }).unbroken();
    let name = row(5.0)
        .padded(6.0, 2.0)
        .filled(theme::GLASS.with_alpha(0.9), 6.0)
        .children([key(use_key.unwrap_or_default()).hidden(use_key.is_none()), name])
        .hidden(!is_named);
    let bubble = column(0.0).rigid().centred().children([bubble, tail]).hidden(speech.is_none());
    Some(Nameplate {
        view: column(2.0).keyed(id).centred().children([bubble, nothing(), name]).children(bars),
        speaks: speech.is_some(),
    })
}
