//! The widgets that only show things: grids, lists, stacks, texts, pictures and meters.

use dee_model::value::Value;
use dee_model::widget::{self, Align, Amount, FieldBinding, MeterWidget, Widget, WidgetKind, WidgetStyle};
use dee_model::widget_reading;
use glam::Vec2;

use super::drawing::{Drawing, Inherited, across, along, read_field, sane, units};
use crate::ui::labels;
use crate::ui::picture::Picture;
use crate::ui::role::Role;
use crate::ui::style::Length::{Auto, Percent, Units};
use crate::ui::style::{AlignItems, JustifyContent, Rgba};
use crate::ui::theme::{self, BODY, SMALL};
use crate::ui::view::{TextAlign, View, column, row};
use crate::ui::widgets::{bar, scrolling_with_gap};

const MODEL_SIDE: f32 = 64.0;
/// An image with no size is shown at its own, up to this.
const MAX_IMAGE_SIDE: f32 = 256.0;
/// The narrowest that a grid's cell is made by wrapping its text.
const MIN_CELL_WIDTH: f32 = 84.0;
const MAX_SCROLL_HEIGHT: f32 = 240.0;

// Layouts.
impl Drawing<'_> {
    /// It has fewer columns where there is no room for cells that cannot shrink.
    pub(super) fn grid(&mut self, widget: &Widget, columns: u16, gap: f32, inner: Inherited) -> View {
        let is_fixed = |cell: &Widget| {
            let width = cell.style.as_ref().and_then(|style| style.width);
            matches!(cell.kind, WidgetKind::Slot(_) | WidgetKind::Image(_) | WidgetKind::Model(_))
                || matches!(width, Some(widget::Length::Units(_)))
        };
        let (are_fixed, room) = (widget.children.iter().all(is_fixed), inner.room.x + gap);
        let fitting = |width: f32| usize::from(columns).min((room / (width + gap).max(1.0)) as usize).max(1);
        let share = if are_fixed { room } else { room / fitting(MIN_CELL_WIDTH) as f32 };
        let cells = self.children(widget, Inherited { room: inner.room.with_x(share - gap), ..inner });
        let width = cells.iter().map(|cell| self.natural_width(cell)).fold(0.0, f32::max).min(share - gap);
        let columns = fitting(if are_fixed { width } else { width.min(MIN_CELL_WIDTH) });
        let cell = |view: Option<View>| {
            let grow = f32::from(u8::from(!are_fixed));
            let cell = column(0.0).children(view.map(|view| view.styled(|style| style.flex_grow = grow)));
            cell.styled(|style| {
                (style.width, style.min_width, style.flex_grow, style.rigid) =
                    (Units(width), Units(0.0), grow, are_fixed)
            })
        };
        let (count, mut cells) = (cells.len().div_ceil(columns), cells.into_iter());
        let mut line = || {
            row(gap).rigid().aligned(AlignItems::Stretch).children((0..columns).map(|_| cell(cells.next())))
        };
        column(gap).children((0..count).map(|_| line()))
    }

    pub(super) fn scroll(
        &mut self,
        widget: &Widget,
        style: &WidgetStyle,
        gap: f32,
        inner: Inherited,
    ) -> View {
        let rows = self.children(widget, inner);
        let most = if style.height.is_none() && !style.grow { Units(MAX_SCROLL_HEIGHT) } else { Auto };
        // A window scrolls as a whole, so a list in it needs to only if it has a height.
        if inner.is_bounded && !inner.is_over_world && most != Auto {
            return column(gap).children(rows);
        }
        let mut list = scrolling_with_gap(gap, rows).styled(|style| style.max_height = most);
        list.children[0].style.align_items = style.align.map_or(AlignItems::Stretch, across);
        list
    }

    /// The first child gives it its size.
    pub(super) fn stack(&mut self, widget: &Widget, style: &WidgetStyle, inner: Inherited) -> View {
        let mut layers = self.children(widget, inner).into_iter();
        let stack = column(0.0).children(layers.next());
        let width = self.natural_width(&stack);
        let over = |mut view: View| {
            view.style.flex_grow = f32::from(u8::from(style.justify.is_none() && view.text.is_none()));
            let layer = column(0.0).covering().aligned(style.align.map_or(AlignItems::Stretch, across));
            layer.justified(style.justify.map_or(JustifyContent::FlexStart, along)).child(view)
        };
        let is_fixed = stack.children.first().is_some_and(|first| matches!(first.style.width, Units(_)));
        stack
            .styled(|style| style.width = if is_fixed { Units(width) } else { Auto })
            .children(layers.map(over))
    }
}

// Content.
impl Drawing<'_> {
    fn follow(&mut self, field: &FieldBinding) -> Value {
        let value = read_field(self.replica, field);
        self.shows.fields.push((field.clone(), value.clone()));
        self.now(value)
    }

    fn now(&mut self, value: &Value) -> Value {
        self.shows.is_live |= matches!(value, Value::Drift(_));
        value.at(self.replica.cluster_time(self.context.now)).into_owned()
    }

    pub(super) fn words(
        &mut self,
        words: &str,
        field: Option<&FieldBinding>,
        style: &WidgetStyle,
        inner: Inherited,
    ) -> View {
        let mut view = inner.text(match field {
            Some(field) => {
                let value = match (self.follow(field), read_field(self.replica, field)) {
                    // It would flicker with all its decimals.
                    (Value::Number(number), Value::Drift(_)) => Value::Number(number.round()),
                    (value, _) => value,
                };
                labels::verbatim(&widget_reading::words(
                    words,
                    Some(&value),
                    &self.replica.personal().language,
                ))
            }
            None => words.to_owned(),
        });
        if style.heading {
            view.role = Role::Heading;
        }
        let align = style
            .align
            .or(inner.centres.then_some(Align::Center))
            .filter(|it| matches!(it, Align::Center | Align::End));
        if let (Some(text), Some(align)) = (&mut view.text, align) {
            text.align = if align == Align::Center { TextAlign::Center } else { TextAlign::Right };
        }
        // Its box is a view of its own, since no renderer's text takes every key of one.
        let own = column(0.0).aligned(align.map_or(AlignItems::Stretch, across));
        own.justified(style.justify.map_or(JustifyContent::FlexStart, along)).child(view)
    }

    /// An image or a model, as large as fits its box without being stretched.
    pub(super) fn picture(
        &mut self,
        name: &str,
        is_model: bool,
        style: &WidgetStyle,
        outer: Inherited,
    ) -> View {
        let (width, height) = (units(style.width, outer.room.x), units(style.height, outer.room.y));
        let (picture, own) = if is_model {
            let side = outer.icon_side.unwrap_or(MODEL_SIDE);
            (self.pictures.portrait(name, width.or(height).unwrap_or(side)), Vec2::splat(side))
        } else {
            let (picture, pixels) = self.pictures.image(name).unzip();
            let pixels = pixels.unwrap_or(Vec2::ONE);
            let side = outer.icon_side.unwrap_or(pixels.max_element().min(MAX_IMAGE_SIDE));
            (picture, pixels * side / pixels.max_element())
        };
        let zooms = [width.map(|it| it / own.x), height.map(|it| it / own.y)];
        let size =
            own * zooms.into_iter().flatten().reduce(f32::min).unwrap_or(1.0).min(outer.room.x / own.x);
        let tint = style.color.map_or(Rgba::WHITE, theme::paint);
        let image = View::default().pictured(picture.map(|picture| Picture { tint, ..picture }));
        let image = image.filled(Rgba::NONE, style.radius.map_or(0.0, sane)).round();
        let role = style.tooltip.clone().map_or(Role::Decoration, |name| Role::Image { name });
        let holder = row(0.0).centred().role(role).rigid();
        match style.width {
            Some(widget::Length::Percent(_)) if height.is_none() => holder.child(
                image.styled(|style| (style.width, style.aspect_ratio) = (Percent(100.0), own.x / own.y)),
            ),
            _ => holder.child(image.sized(size.x, size.y)),
        }
    }

    pub(super) fn meter(&mut self, meter: &MeterWidget, style: &WidgetStyle, inner: Inherited) -> View {
        let [value, most] = [&meter.value, &meter.max].map(|amount| match amount {
            Amount::Given(value) => self.now(value).number().unwrap_or_default(),
            Amount::Field(field) => self.follow(field).number().unwrap_or_default(),
        });
        let (name, color) = (meter.label.as_deref(), style.color.map_or(theme::GOOD, theme::paint));
        let height = units(style.height, inner.room.y).unwrap_or(10.0);
        let shown = |number: f64| {
            if most >= 10.0 { number.round() + 0.0 } else { (number * 10.0).round() / 10.0 + 0.0 }
        };
        let caption = name.map(|name| {
            let amounts = Inherited { text_size: inner.text_size * SMALL / BODY, ..inner };
            let amounts = amounts.text(format!("{} / {}", shown(value), shown(most))).unbroken();
            row(12.0).justified(JustifyContent::SpaceBetween).children([inner.caption(name), amounts])
        });
        let least =
            if style.width.is_some() || inner.is_in_control { Auto } else { Units(inner.room.x.min(110.0)) };
        let level = bar(name.unwrap_or_default(), value / most, color, height);
        column(2.0).styled(|style| style.min_width = least).children(caption).child(level)
    }
}
