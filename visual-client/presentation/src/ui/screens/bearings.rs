//! The minimap and the compass. North is toward -z.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use dee_model::space::Vector;
use dee_model::tr;
use dee_model::widget::{Mark, MarkTarget, WidgetStyle};
use glam::Vec2;

use super::drawing::{Drawing, Inherited, sane, units};
use crate::ui::picture::Picture;
use crate::ui::role::Role;
use crate::ui::style::Rgba;
use crate::ui::theme::{self, ACCENT, INK, SMALL};
use crate::ui::view::{View, column, text};
use crate::ui::widgets::dot;

const MAP_SIDE: f32 = 168.0;
const COMPASS_SIZE: Vec2 = Vec2::new(300.0, 28.0);
const MAX_MARKS: usize = 64;
/// How far within the edge a mark is kept.
const INSET: f32 = 8.0;
const MIDDLE: Vec2 = Vec2::splat(0.5);
const POINTS: [&str; 8] =
    [tr!("N"), tr!("NE"), tr!("E"), tr!("SE"), tr!("S"), tr!("SW"), tr!("W"), tr!("NW")];

/// Clockwise from north, in radians, of an offset to the east and south.
fn bearing(offset: Vec2) -> f32 {
    offset.x.atan2(-offset.y)
}

fn flat(vector: Vector) -> Vec2 {
    Vec2::new(vector.x as f32, vector.z as f32)
}

fn panel(name: &str, size: Vec2) -> View {
    let panel = View::default().sized(size.x, size.y).filled(theme::GLASS, theme::RADIUS).unmirrored();
    panel.role(Role::Image { name: name.to_owned() })
}

impl Drawing<'_> {
    /// Each mark with its offset from the avatar, and whether it is pointed out however far away it is.
    fn marked<'m>(&self, marks: &'m [Mark]) -> Vec<(&'m Mark, Vec2, bool)> {
        let frame = self.context.picker.frame;
        let (Some(avatar), mut found) = (frame.avatar, Vec::new()) else { return Vec::new() };
        for mark in marks {
            let mut add =
                |position, is_pinned| found.push((mark, flat(position - avatar.pose.position), is_pinned));
            match &mark.target {
                MarkTarget::Position(position) => add(*position, true),
                MarkTarget::Entity(id) => {
                    frame.body(*id).into_iter().for_each(|it| add(it.pose.position, true))
                }
                MarkTarget::Every(name) => {
                    let types =
                        Vec::from_iter(frame.catalog.types.iter().filter(|it| it.1.is(name)).map(|it| *it.0));
                    let bodies = frame
                        .bodies
                        .iter()
                        .filter(|it| it.id != avatar.id && types.contains(&it.entity_type));
                    bodies.for_each(|body| add(body.pose.position, false));
                }
            }
        }
        // The nearest are kept, and each stays in its place so that its view lasts.
        if found.len() > MAX_MARKS {
            let distance =
                |(_, offset, is_pinned): &(_, Vec2, bool)| if *is_pinned { 0.0 } else { offset.length() };
            let mut limit = found.iter().map(distance).fold(0.0, f32::max);
            while limit > 1.0 && found.iter().filter(|it| distance(it) <= limit).count() > MAX_MARKS {
                limit *= 0.85;
            }
            found.retain(|it| distance(it) <= limit);
            found.truncate(MAX_MARKS);
        }
        found
    }

    fn mark(&mut self, mark: &Mark, at: Vec2) -> View {
        let color = mark.color.map(theme::paint);
        let icon = match mark.image.as_ref().and_then(|name| self.pictures.image(name)) {
            Some((picture, pixels)) => {
                let size = pixels * 18.0 / pixels.max_element();
                View::default()
                    .sized(size.x, size.y)
                    .pictured(Some(Picture { tint: color.unwrap_or(Rgba::WHITE), ..picture }))
            }
            None => dot(color.unwrap_or(ACCENT), 9.0).edged(Rgba::BLACK.with_alpha(0.7), 1.0),
        };
        let label = mark
            .label
            .as_ref()
            .map(|label| text(label, SMALL - 3.0, Rgba::WHITE).cut(16).shadowed().unbroken());
        let label = label.map(|label| column(0.0).child(label).at(Vec2::splat(9.0), Vec2::new(0.5, -0.5)));
        column(0.0).sized(18.0, 18.0).centred().child(icon).children(label).at(at.round(), MIDDLE)
    }

    pub(super) fn minimap(&mut self, radius_m: f32, marks: &[Mark], style: &WidgetStyle, room: Vec2) -> View {
        self.shows.is_live = true;
        let (width, height) = (units(style.width, room.x), units(style.height, room.y));
        let side = width.or(height).unwrap_or(MAP_SIDE);
        let size = Vec2::new(width.unwrap_or(side), height.unwrap_or(side)).max(Vec2::splat(4.0 * INSET));
        let size = size * (room / size).min_element().min(1.0);
        let (frame, radius_m) = (self.context.picker.frame, sane(radius_m).ceil().max(1.0));
        let (half, zoom) = (size / 2.0, size.max_element() / 2.0 / radius_m);
        let corner = style.radius.map_or(theme::RADIUS, sane).min(half.min_element());
        // How many times further out it is than a mark may be, in a box with rounded corners.
        let excess = |at: Vec2| {
            let boxed = (at.abs() / (half - INSET)).max_element();
            boxed.max(at.length() / ((half - corner).length() + corner - INSET))
        };
        let marks = self.marked(marks).into_iter().filter_map(|(mark, offset, is_pinned)| {
            let excess = excess(offset * zoom);
            (is_pinned || excess <= 1.0).then(|| self.mark(mark, half + offset * zoom / excess.max(1.0)))
        });
        let marks = View::default().covering().children(marks);
        let faces =
            frame.steered.or(frame.avatar).map(|body| bearing(flat(body.pose.rotation * -Vector::z())));
        let mut arrow = View::default().sized(18.0, 18.0).pictured(self.pictures.arrow()).at(half, MIDDLE);
        arrow
            .style
            .position
            .iter_mut()
            .for_each(|it| it.turn = (faces.unwrap_or_default() * 32.0).round() / 32.0);
        let north = text(POINTS[0], SMALL - 2.0, Rgba::WHITE).shadowed().unbroken();
        let north = column(0.0).child(north).at(Vec2::new(half.x, 2.0), Vec2::new(0.5, 0.0));
        let land = self.pictures.map(frame, radius_m, size / size.max_element());
        let rounded = |view: View| {
            let view = view.covering().filled(Rgba::NONE, corner);
            if style.radius.is_some() { view.round() } else { view }
        };
        let rim = rounded(View::default())
            .edged(theme::RIM, 2.0)
            .hidden(style.border.is_some() || style.frame.is_some());
        panel(tr!("Map"), size).children([rounded(View::default().pictured(land)), rim, north, marks, arrow])
    }

    pub(super) fn compass(&mut self, marks: &[Mark], style: &WidgetStyle, outer: Inherited) -> View {
        let (room, fills) =
            (outer.room, outer.is_bounded && !outer.is_in_row && outer.room.x < 2.0 * COMPASS_SIZE.x);
        self.shows.is_live = true;
        let width =
            units(style.width, room.x).unwrap_or(if fills { room.x } else { COMPASS_SIZE.x }).min(room.x);
        // Marks have a line of their own under the points, and their labels another.
        let labels = if marks.iter().any(|mark| mark.label.is_some()) { 11.0 } else { 0.0 };
        let below = if marks.is_empty() { 0.0 } else { 14.0 + labels };
        let size = Vec2::new(width, units(style.height, room.y).unwrap_or(COMPASS_SIZE.y + below));
        let heading = -self.context.picker.camera.heading_radians();
        // From -1 at its left end to 1 at its right.
        let place = |bearing: f32| ((bearing - heading + PI).rem_euclid(TAU) - PI) / FRAC_PI_2;
        let point = |place: f32, y| {
            Vec2::new(size.x / 2.0 + place.clamp(-1.0, 1.0) * (size.x / 2.0 - 18.0), y).round()
        };
        let ink = style.color.map_or(INK, theme::paint);
        let ticks =
            (0..24).map(|index| (index, place(index as f32 * TAU / 24.0))).filter(|(_, it)| it.abs() <= 1.0);
        let ticks = ticks.map(|(index, place)| {
            let tick = match index % 6 {
                0 => text(POINTS[index / 3], SMALL + 3.0, if index == 0 { ACCENT } else { ink })
                    .in_heading_font(),
                3 => text(POINTS[index / 3], SMALL - 2.0, theme::MUTED),
                _ => View::default().sized(1.5, 7.0).filled(theme::DIM, 0.0),
            };
            column(0.0)
                .child(tick.unbroken())
                .keyed(index)
                .at(point(place, (size.y - below).max(16.0) / 2.0 + 2.0), MIDDLE)
        });
        let marks = self.marked(marks).into_iter().filter_map(|(mark, offset, is_pinned)| {
            let place = place(bearing(offset));
            (is_pinned || place.abs() <= 1.0).then(|| self.mark(mark, point(place, size.y - labels - 11.0)))
        });
        let marks = View::default().covering().children(marks);
        let needle =
            View::default().sized(2.0, 5.0).filled(ACCENT, 0.0).at(Vec2::X * size.x / 2.0, Vec2::X / 2.0);
        let facing = POINTS[(heading / TAU * 8.0).round().rem_euclid(8.0) as usize % 8];
        let name = tr!("Compass: {point}", point = dee_model::text::translatable(facing));
        panel(&name, size).children([View::default().covering().children(ticks), marks, needle])
    }
}
