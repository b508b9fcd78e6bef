//! Describes a tree of widgets as views, and applies the keys that any widget may have.

use dee_model::value::Value;
use dee_model::widget::{self, Align, FieldBinding, Widget, WidgetKind, WidgetStyle};
use dee_model::widget_reading::WidgetPath;
use dee_replica::Replica;
use glam::Vec2;

use super::locals::Locals;
use super::{Carried, Shows};
use crate::ui::context::UiContext;
use crate::ui::labels;
use crate::ui::picture::Pictures;
use crate::ui::style::Length::{Auto, Percent, Units};
use crate::ui::style::{AlignItems, FlexDirection, JustifyContent, Rgba};
use crate::ui::theme::{self, BODY, INK, SMALL};
use crate::ui::view::{View, column, row, text};

const GAP: f32 = 6.0;
/// A text counts as no wider than this when its window is sized, and wraps.
const MAX_LINE_WIDTH: f32 = 380.0;
const MAX_HUD_LINE_WIDTH: f32 = 300.0;
const WRAPPING_BASIS: f32 = 140.0;
const DISABLED_ALPHA: f32 = 0.45;
/// A length from the rules is kept within this, so that no renderer is asked for a vast glyph or box.
const MAX_LENGTH: f32 = 4096.0;
const MAX_TEXT_SIZE: f32 = 160.0;

pub(super) struct Drawing<'a> {
    pub(super) replica: &'a Replica,
    pub(super) context: &'a UiContext<'a>,
    pub(super) pictures: &'a mut Pictures,
    /// Absent for a sign, whose buttons alone can be used.
    pub(super) usable: Option<Usable<'a>>,
    /// Of the widget that is being described.
    pub(super) path: WidgetPath,
    pub(super) shows: Shows,
}

#[derive(Clone, Copy)]
pub(super) struct Usable<'a> {
    pub(super) screen: usize,
    pub(super) locals: &'a Locals,
    pub(super) typing: Option<usize>,
    pub(super) carried: Option<&'a Carried>,
}

/// What a widget takes from those around it.
#[derive(Clone, Copy)]
pub(super) struct Inherited {
    pub(super) color: Rgba,
    pub(super) text_size: f32,
    pub(super) heading: bool,
    pub(super) disabled: bool,
    /// Whether it is within a button or a slot, which takes the pointer.
    pub(super) is_in_control: bool,
    /// The size of an image or a model that has none of its own.
    pub(super) icon_side: Option<f32>,
    pub(super) is_in_row: bool,
    /// Whether that row goes on to another line.
    pub(super) wraps: bool,
    /// Whether it is in a column that puts things in the middle, as a text's lines then are.
    pub(super) centres: bool,
    /// Whether something has a width for its text to wrap at.
    pub(super) is_bounded: bool,
    pub(super) is_over_world: bool,
    /// The most room that it can have.
    pub(super) room: Vec2,
}

impl Inherited {
    pub(super) fn root(room: Vec2, is_window: bool) -> Self {
        Self {
            color: INK,
            text_size: BODY,
            heading: false,
            disabled: false,
            is_in_control: false,
            icon_side: None,
            is_in_row: false,
            wraps: false,
            centres: false,
            is_bounded: is_window,
            is_over_world: !is_window,
            room,
        }
    }

    pub(super) fn text(&self, words: impl Into<String>) -> View {
        let words = text(words, self.text_size, self.color);
        let words = if self.heading { words.in_heading_font() } else { words };
        let words = if self.is_over_world { words.shadowed() } else { words };
        if self.is_bounded { words } else { words.at_most(self.room.x.min(MAX_HUD_LINE_WIDTH)) }
    }

    /// The small text that names a meter or an input.
    pub(super) fn caption(&self, words: impl Into<String>) -> View {
        let color = if self.is_over_world { INK } else { theme::MUTED };
        Self { color, text_size: self.text_size * SMALL / BODY, ..*self }.text(words)
    }
}

/// A field of an entity that is in view or held, as it is stored.
pub(super) fn read_field<'a>(
    replica: &'a Replica,
    FieldBinding { entity, field }: &FieldBinding,
) -> &'a Value {
    let held =
        || replica.personal().held.get(entity)?.fields.iter().find(|it| it.0 == *field).map(|it| &it.1);
    replica.entity(*entity).and_then(|it| it.fields.get(field)).or_else(held).unwrap_or(&Value::Nil)
}

/// A length in units, if the style has one.
pub(super) fn units(length: Option<widget::Length>, room: f32) -> Option<f32> {
    Some(match length? {
        widget::Length::Units(units) => sane(units),
        widget::Length::Percent(percent) => sane(room * percent / 100.0),
    })
}

pub(super) fn sane(length: f32) -> f32 {
    if length > 0.0 { length.min(MAX_LENGTH) } else { 0.0 }
}

pub(super) fn fade(view: &mut View, share: f32) {
    view.visit(&mut |view| {
        let style = &mut view.style;
        let colors = [&mut style.background_color, &mut style.border_color].into_iter();
        let colors = colors.chain(view.text.as_mut().map(|it| &mut it.color));
        colors
            .chain(view.picture.as_mut().map(|it| &mut it.tint))
            .for_each(|color| *color = color.faded(share));
    });
}

impl<'a> Drawing<'a> {
    pub(super) fn new(replica: &'a Replica, context: &'a UiContext<'a>, pictures: &'a mut Pictures) -> Self {
        Self { replica, context, pictures, usable: None, path: WidgetPath::new(), shows: Shows::default() }
    }

    pub(super) fn make_usable(
        &mut self,
        screen: usize,
        locals: &'a Locals,
        typing: Option<usize>,
        carried: Option<&'a Carried>,
    ) {
        self.usable = Some(Usable { screen, locals, typing, carried });
    }

    pub(super) fn widget(&mut self, widget: &Widget, outer: Inherited) -> View {
        let plain = WidgetStyle::default();
        let style = widget.style.as_deref().unwrap_or(&plain);
        let is_backed = style.background.is_some() || style.frame.is_some();
        let (width, across) =
            (units(style.width, outer.room.x), style.padding.map_or(0.0, |[across, _]| across));
        let inner = Inherited {
            color: style.color.map_or(outer.color, theme::paint),
            text_size: style.text_size.map_or(outer.text_size, |size| sane(size).clamp(1.0, MAX_TEXT_SIZE)),
            heading: outer.heading || style.heading,
            disabled: outer.disabled || style.disabled,
            is_in_row: widget.kind == WidgetKind::Row,
            wraps: style.wrap,
            centres: match widget.kind {
                WidgetKind::Text(..) => outer.centres,
                WidgetKind::Column => style.align == Some(Align::Center),
                _ => matches!(widget.kind, WidgetKind::Slot(_)),
            },
            is_bounded: outer.is_bounded || matches!(style.width, Some(widget::Length::Units(_))),
            is_over_world: outer.is_over_world && !is_backed,
            room: outer.room.with_x(width.unwrap_or(outer.room.x).min(outer.room.x) - 2.0 * across),
            ..outer
        };
        let gap = style.gap.map_or(GAP, sane);
        let view = match &widget.kind {
            WidgetKind::Row => row(gap).children(self.children(widget, inner)),
            WidgetKind::Column => column(gap).children(self.children(widget, inner)),
            WidgetKind::Grid(columns) => self.grid(widget, *columns, gap, inner),
            WidgetKind::Scroll => self.scroll(widget, style, gap, inner),
            WidgetKind::Tabs(titles) => self.tabs(widget, titles, gap, inner),
            WidgetKind::Stack => self.stack(widget, style, inner),
            WidgetKind::Text(words, field) => self.words(words, field.as_ref(), style, inner),
            WidgetKind::Image(name) => self.picture(name, false, style, outer),
            WidgetKind::Model(name) => self.picture(name, true, style, outer),
            WidgetKind::Meter(meter) => self.meter(meter, style, Inherited { color: outer.color, ..inner }),
            WidgetKind::Minimap(radius_m, marks) => self.minimap(*radius_m, marks, style, outer.room),
            WidgetKind::Compass(marks) => self.compass(marks, style, outer),
            WidgetKind::Button(label, call) => self.button(widget, label, call, style, inner),
            WidgetKind::Input(input) => self.input(input, style, inner),
            WidgetKind::Slot(slot) => self.slot(widget, slot, style, inner),
        };
        let mut view = self.styled(view, widget, style, outer);
        if style.disabled && !outer.disabled {
            fade(&mut view, DISABLED_ALPHA);
        }
        if matches!(widget.kind, WidgetKind::Slot(_)) && self.is_carried() {
            self.shows.carried = Some(view.clone());
            view.children.iter_mut().for_each(|child| fade(child, DISABLED_ALPHA));
        }
        view
    }

    /// Each is told from its siblings by its kind, so that a list stays scrolled when a line appears above it.
    pub(super) fn children(&mut self, widget: &Widget, inner: Inherited) -> Vec<View> {
        let mut counts = Vec::new();
        let children = widget.children.iter().zip(0..).map(|(child, index)| {
            let kind = std::mem::discriminant(&child.kind);
            let known = counts.iter().position(|(other, _)| *other == kind).unwrap_or_else(|| {
                counts.push((kind, 0));
                counts.len() - 1
            });
            counts[known].1 += 1;
            self.path.push(index);
            let view = self.widget(child, inner);
            self.path.pop();
            view.keyed(counts[known])
        });
        children.collect()
    }

    /// Applies the keys that mean the same for every kind of widget.
    fn styled(&mut self, mut view: View, widget: &Widget, given: &WidgetStyle, outer: Inherited) -> View {
        let is_sized = matches!(widget.kind, WidgetKind::Minimap(..) | WidgetKind::Compass(_));
        let length = |length: widget::Length| match length {
            widget::Length::Percent(percent) if !self.path.is_empty() => Percent(sane(percent)),
            length => units(Some(length), outer.room.x).map_or(Auto, |units| Units(units.min(outer.room.x))),
        };
        // In a row that wraps, what grows would otherwise be squeezed to nothing before anything went below it.
        let basis =
            if given.grow && outer.wraps { self.natural_width(&view).min(WRAPPING_BASIS) } else { 0.0 };
        let style = &mut view.style;
        if let Some(width) = given.width.filter(|_| !is_sized) {
            style.width = length(width);
            style.rigid = outer.is_in_row && matches!(style.width, Units(_)) && widget.children.is_empty();
        }
        match given.height.filter(|_| !is_sized && !matches!(widget.kind, WidgetKind::Meter(_))) {
            Some(widget::Length::Percent(percent)) if !self.path.is_empty() => {
                style.height = Percent(sane(percent))
            }
            height => style.height = units(height, outer.room.y).map_or(style.height, Units),
        }
        style.rigid |= !outer.is_in_row && widget.kind != WidgetKind::Scroll;
        if given.grow {
            style.flex_grow = 1.0;
            if outer.is_in_row && outer.is_bounded {
                (style.flex_basis, style.min_width) = (Units(basis), Units(0.0));
            }
        }
        if let Some([across, down]) = given.padding {
            style.padding = [down, across, down, across].map(sane);
        }
        if !matches!(widget.kind, WidgetKind::Scroll | WidgetKind::Tabs(_) | WidgetKind::Text(..)) {
            style.align_items = given.align.map_or(style.align_items, across);
            style.justify_content = given.justify.map_or(style.justify_content, along);
        }
        style.wraps |= given.wrap;
        if let Some(background) = given.background {
            style.background_color = theme::paint(background);
        }
        if let Some(border) = given.border {
            let width = self.context.picker.frame.catalog.theme.border_width;
            (style.border_color, style.border_width) = (theme::paint(border), width.unwrap_or(1.5).max(1.0));
        }
        if let Some(radius) = given.radius {
            (style.border_radius, view.keeps_radius) = (sane(radius), true);
        } else if style.border_radius == 0.0 && (given.background.is_some() || given.border.is_some()) {
            style.border_radius = theme::RADIUS;
        }
        if let Some(frame) = &given.frame {
            view.picture = self.pictures.frame(frame).or(view.picture);
            if given.padding.is_none() && view.press.is_none() {
                style.padding = [sane(frame.width); 4];
            }
        }
        if given.background.is_some() {
            view.part = None;
        }
        let is_control = matches!(widget.kind, WidgetKind::Button(..) | WidgetKind::Slot(_));
        let mut tipped = widget.descendants().take(if is_control { usize::MAX } else { 1 });
        if !outer.is_in_control {
            view.tooltip = tipped.find_map(|it| it.style.as_ref()?.tooltip.clone()).or(view.tooltip);
            view.solid |= view.tooltip.is_some();
        }
        view
    }

    /// About how wide a view would be with all the room that it wants. Every client then makes a window as wide.
    pub(super) fn natural_width(&self, view: &View) -> f32 {
        let style = &view.style;
        let content = match (&view.text, style.width) {
            _ if style.hidden || style.position.is_some() => return 0.0,
            (_, Units(width)) => return width,
            (Some(text), _) => {
                let width =
                    labels::width_ems(&self.replica.personal().language.translate(&text.words)) * text.size;
                if text.wraps { width.min(MAX_LINE_WIDTH) } else { width }
            }
            (None, _) => {
                let widths = view.children.iter().map(|child| self.natural_width(child));
                let (sum, most) = widths
                    .fold((-style.gap, 0.0_f32), |(sum, most), it| (sum + style.gap + it, most.max(it)));
                match style.flex_direction {
                    FlexDirection::Column => most,
                    _ if style.wraps => sum.min(MAX_LINE_WIDTH).max(most),
                    _ => sum.max(0.0),
                }
            }
        };
        let whole = content + style.padding[1] + style.padding[3] + 2.0 * style.border_width;
        if let Units(least) = style.min_width { whole.max(least) } else { whole }
    }
}

pub(super) fn across(align: Align) -> AlignItems {
    [AlignItems::FlexStart, AlignItems::Center, AlignItems::FlexEnd, AlignItems::Stretch][align as usize]
}

pub(super) fn along(align: Align) -> JustifyContent {
    use JustifyContent::{Center, FlexEnd, FlexStart, SpaceBetween};
    [FlexStart, Center, FlexEnd, SpaceBetween][align as usize]
}
