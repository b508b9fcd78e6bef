//! Lays a pie menu out: round a point where there is room, and in rows that cannot overlap on a phone.

use std::f32::consts::TAU;

use dee_model::time::Time;
use dee_model::tr;
use dee_replica::Replica;
use glam::{FloatExt, Vec2};

use super::labels;
use super::pie::{Pie, Slice};
use super::role::Role;
use super::screen::Screen;
use super::style::JustifyContent;
use super::style::Length::{Percent, Units};
use super::theme::{self, ACCENT, BODY, INK, SMALL};
use super::ui_action::UiAction;
use super::view::{View, column, row, text};
use super::widgets::{digit, glass, labelled_value, note, pressable, sheet};

const RADIUS: f32 = 92.0;
const SLICE: Vec2 = Vec2::new(230.0, 70.0);
const COMPACT_HUB: f32 = 96.0;
const COMPACT_WIDTH: f32 = 620.0;
const MAX_REASON_CHARS: usize = 56;
/// How many fields fit in the hub, and how many ems wide each may be. More go on a card of their own.
const HUB_FIELDS: (usize, f32) = (4, 9.6);
const MAX_CAPTION_CHARS: usize = 160;

pub(super) fn view(pie: &Pie, replica: &Replica, now: Time, screen: Screen) -> View {
    let name = pie.target.map_or(tr!("Emotes").to_owned(), |target| labels::name_of(replica, target));
    let is_own = pie.target == replica.avatar();
    let fields = pie.target.filter(|_| !is_own).and_then(|target| replica.fields(target, now));
    let fields = labels::fields(&fields.unwrap_or_default());
    let layout = if screen.touch || screen.is_narrow() { compact } else { ring };
    layout(pie, &name, &fields, screen).role(Role::Dialog { name })
}

fn hub(side: f32) -> View {
    column(1.0)
        .sized(side, side)
        .centred()
        .filled(theme::PANEL, side)
        .round()
        .edged(ACCENT.with_alpha(0.7), 2.0)
}

fn ring(pie: &Pie, name: &str, fields: &[(String, String)], screen: Screen) -> View {
    let (size, margin) = (screen.size, screen.margin());
    let reach = (SLICE + RADIUS).min(size / 2.0);
    let centre = pie.at.min(size - reach).max(reach);
    let fits = fields.len() <= HUB_FIELDS.0
        && fields.iter().all(|(name, value)| {
            labels::width_ems(&dee_model::text::plain(&[name.as_str(), value].concat())) <= HUB_FIELDS.1
        });
    let facts = || fields.iter().map(|(name, value)| labelled_value(name, value, INK));
    let hub = hub(RADIUS * 1.8).at(centre, Vec2::splat(0.5)).children([
        text(name, BODY + 1.0, ACCENT).centred().at_most(RADIUS * 1.45),
        column(0.0).children(facts()).hidden(!fits),
        note(tr!("Nothing to do")).hidden(!pie.is_empty()),
    ]);
    let card = sheet(220.0).child(column(2.0).child(text(name, BODY, ACCENT)).children(facts()));
    let side = if centre.x > size.x / 2.0 { 0.0 } else { 1.0 };
    let card = card.at(Vec2::new(margin.lerp(size.x - margin, side), margin), Vec2::X * side).hidden(fits);
    let slices = pie.shown();
    let count = slices.len();
    let slices = slices.into_iter().enumerate().map(|(index, slice)| {
        let out = Vec2::from_angle(TAU * (index as f32 / count as f32 - 0.25));
        // It grows away from the ring, however long its words are.
        let anchor =
            if out.x.abs() < 0.1 { Vec2::new(0.0, out.y) } else { Vec2::new(out.x.signum(), out.y * 0.4) };
        let button = slice_view(index, slice, |line| line.at_most(SLICE.x - 50.0));
        button.at(centre + out * RADIUS, (1.0 - anchor) / 2.0)
    });
    View::default().covering().children([card, hub]).children(slices)
}

/// The slices still go clockwise from the top: the first, then pairs down the two sides, and then any last one.
fn compact(pie: &Pie, name: &str, fields: &[(String, String)], screen: Screen) -> View {
    let slices = pie.shown();
    let slice = |index: usize| {
        let button = slice_view(index, slices[index].clone(), View::centred).padded(12.0, 4.0);
        button.centred().styled(|style| (style.min_width, style.max_width) = (Units(72.0), Percent(100.0)))
    };
    let hub = hub(COMPACT_HUB)
        .padded(6.0, 0.0)
        .on(UiAction::Dismiss)
        .named(tr!("Close {name}", name = dee_model::text::translatable(name)));
    let name = text(name, SMALL, ACCENT).centred().styled(|style| style.max_width = Percent(100.0));
    let mut hub = Some(hub.clipped().children([name, text("×", BODY, theme::MUTED)]));
    let (count, pairs) = (slices.len(), slices.len().saturating_sub(1) / 2);
    let mut rows = Vec::from_iter((count > 0).then(|| row(0.0).child(slice(0))));
    for pair in 0..pairs {
        let middle = hub.take_if(|_| pair == pairs / 2);
        let (between, above) = if pairs % 2 == 1 { (middle, None) } else { (None, middle) };
        let side = |index, along| row(0.0).growing().justified(along).child(slice(index));
        let left = side(count - 1 - pair, JustifyContent::FlexEnd);
        let gap = if between.is_some() { 6.0 } else { 28.0 };
        rows.extend(above.map(|hub| row(0.0).child(hub)));
        rows.push(row(gap).child(left).children(between).child(side(pair + 1, JustifyContent::FlexStart)));
    }
    rows.extend(hub.map(|hub| row(0.0).child(hub)));
    rows.extend((count > 0 && count % 2 == 0).then(|| row(0.0).child(slice(count / 2))));
    let facts =
        Vec::from_iter(fields.iter().map(|(name, value)| labels::named_value(name, value))).join(" · ");
    let facts = if facts.is_empty() && pie.is_empty() { tr!("Nothing to do") } else { &facts };
    let caption = glass(column(0.0)).child(text(facts, SMALL, INK).cut(MAX_CAPTION_CHARS).centred());
    let rows = column(5.0).wide(COMPACT_WIDTH).children(rows.into_iter().map(|row| row.rigid().centred()));
    screen.view().centred().children([caption.rigid().hidden(facts.is_empty()), rows])
}

fn slice_view(index: usize, slice: Slice, fit: impl Fn(View) -> View) -> View {
    let reason = slice.refusal().map(|it| text(it, SMALL - 1.0, theme::BAD).cut(MAX_REASON_CHARS));
    let is_refused = reason.is_some();
    let (ink, fill) = if is_refused { (theme::DIM, theme::PANEL) } else { (INK, theme::BUTTON) };
    let lines = column(0.0).children(
        [text(&slice.label, BODY, ink).cut(labels::MAX_LABEL_CHARS)].into_iter().chain(reason).map(fit),
    );
    let button = pressable(slice.press).unavailable(is_refused).padded(9.0, 6.0).filled(fill, 16.0);
    View { rank: index, ..button.edged(theme::RIM, 1.5).children([digit(index), lines]) }
}
