//! The widgets that the player works: buttons, tabs, inputs and slots.

use dee_model::theme::FramedPart;
use dee_model::tr;
use dee_model::value::Value;
use dee_model::widget::{Call, InputControl, InputWidget, Slot, Widget, WidgetStyle};

use super::drawing::{Drawing, Inherited, units};
use super::locals::Local;
use super::{ScreenAction, WidgetRef};
use crate::ui::labels;
use crate::ui::role::{FieldPurpose, Role};
use crate::ui::style::Length::{Percent, Units};
use crate::ui::style::{JustifyContent, Rgba};
use crate::ui::theme::{self, BODY, INK, SMALL};
use crate::ui::ui_action::UiAction;
use crate::ui::verb_call::VerbCall;
use crate::ui::view::{View, column, row};
use crate::ui::widgets::{dot, option, pressable};

const SLOT_SIDE: f32 = 56.0;
const MIN_INPUT_WIDTH: f32 = 140.0;
const MAX_BUTTON_CHARS: usize = 80;

impl<'a> Drawing<'a> {
    fn here(&self) -> Option<WidgetRef> {
        Some(WidgetRef { screen: self.usable?.screen, path: self.path.clone() })
    }

    fn local(&self) -> Option<&'a Local> {
        self.usable?.locals.at(&self.path)
    }

    pub(super) fn is_carried(&self) -> bool {
        self.usable
            .and_then(|it| it.carried)
            .is_some_and(|carried| Some(&carried.from) == self.here().as_ref())
    }

    pub(super) fn button(
        &mut self,
        widget: &Widget,
        label: &str,
        call: &Call,
        style: &WidgetStyle,
        inner: Inherited,
    ) -> View {
        let press = match self.here() {
            Some(here) => UiAction::Screen(ScreenAction::Button(here)),
            None if inner.disabled => UiAction::Explain(tr!("That cannot be used now.").to_owned()),
            None => UiAction::Use(VerbCall::of_widget(call.clone(), self.replica).into()),
        };
        let inner = Inherited {
            color: style.color.map_or(INK, theme::paint),
            is_in_control: true,
            is_in_row: true,
            is_over_world: false,
            icon_side: Some(inner.text_size * 1.8),
            ..inner
        };
        let button = pressable(press).unavailable(inner.disabled).padded(12.0, 6.0).centred();
        if widget.children.is_empty() {
            let words = Inherited { is_bounded: true, ..inner }.text(label).cut(MAX_BUTTON_CHARS).centred();
            let fits = style.width.is_none() && self.natural_width(&words) + 27.0 < inner.room.x.min(320.0);
            if fits { button.rigid().child(words.unbroken()) } else { button.child(words) }
        } else {
            button.named(label).children(self.children(widget, inner))
        }
    }

    /// It is as wide as its widest page, so that its window keeps still.
    pub(super) fn tabs(&mut self, widget: &Widget, titles: &[String], gap: f32, inner: Inherited) -> View {
        let pages = self.children(widget, inner);
        let width = pages.iter().map(|page| self.natural_width(page)).fold(0.0, f32::max).min(inner.room.x);
        let (id, chosen) = self.local().map_or((0, 0), |local| (local.id, local.tab()));
        let chosen = chosen.min(pages.len().saturating_sub(1));
        let tabs = titles.iter().enumerate().map(|(index, title)| {
            let tab = option(title, index == chosen, UiAction::Screen(ScreenAction::Pick(id, index)));
            tab.padded(12.0, 6.0).styled(|style| style.flex_grow = 1.0)
        });
        let strip =
            row(4.0).flowing().rigid().role(Role::Group { name: tr!("Tabs").to_owned() }).children(tabs);
        let page = pages.into_iter().nth(chosen).map(|page| page.keyed(chosen));
        column(gap + 2.0).styled(|style| style.min_width = Units(width)).child(strip).children(page)
    }

    pub(super) fn input(&mut self, input: &InputWidget, style: &WidgetStyle, inner: Inherited) -> View {
        let name = input.label.clone().unwrap_or_else(|| labels::title(&input.name));
        let Some(local) = self.local() else { return column(0.0) };
        let (value, mut caption) = (local.value(), input.label.as_ref().map(|label| inner.caption(label)));
        let control = match &input.control {
            InputControl::Text { placeholder, .. } => {
                let has_caret = self.usable.is_some_and(|it| it.typing == Some(local.id));
                let field = local.field.view(
                    &name,
                    placeholder.as_deref().unwrap_or_default(),
                    FieldPurpose::Text,
                    has_caret,
                );
                if inner.disabled {
                    field.role(Role::Plain).child(inner.text(labels::verbatim(&local.field.text())))
                } else {
                    field.on(UiAction::Field(local.id)).styled(|style| style.flex_grow = 1.0)
                }
            }
            InputControl::Slider { min, max, .. } => {
                let amount = Inherited { text_size: inner.text_size * SMALL / BODY, ..inner };
                let amount = amount.text(labels::value(&value)).unbroken();
                let line = row(12.0).justified(JustifyContent::SpaceBetween);
                caption = Some(line.child(caption.unwrap_or_default()).child(amount));
                let color = style.color.map_or(theme::ACCENT, theme::paint);
                slider(local.id, name, [value.number().unwrap_or(*min), *min, *max], color)
            }
            InputControl::Choice(options) => {
                let options = options.iter().enumerate().map(|(index, (label, offered))| {
                    option(label, *offered == value, UiAction::Screen(ScreenAction::Pick(local.id, index)))
                        .unavailable(inner.disabled)
                });
                row(4.0).flowing().role(Role::Group { name }).children(options)
            }
        };
        let least = if style.width.is_some() { 0.0 } else { MIN_INPUT_WIDTH };
        column(3.0)
            .styled(|style| style.min_width = Units(least))
            .maybe(caption)
            .child(control.keyed(local.id))
    }

    pub(super) fn slot(
        &mut self,
        widget: &Widget,
        slot: &Slot,
        style: &WidgetStyle,
        inner: Inherited,
    ) -> View {
        let sides = [units(style.width, inner.room.x), units(style.height, inner.room.y)];
        let side = sides.into_iter().flatten().reduce(f32::min).unwrap_or(SLOT_SIDE);
        let is_filled = slot.holds != Value::Nil;
        let inner = Inherited {
            is_in_control: true,
            is_over_world: false,
            is_bounded: true,
            icon_side: Some((side - 12.0).max(8.0)),
            text_size: style.text_size.map_or(SMALL - 1.0, |_| inner.text_size),
            ..inner
        };
        let content = if widget.children.is_empty() && is_filled {
            vec![inner.text(&slot.label).centred().styled(|style| style.max_width = Percent(100.0))]
        } else {
            self.children(widget, inner)
        };
        let carried = self.usable.and_then(|it| it.carried);
        let takes = !inner.disabled && carried.is_some_and(|carried| slot.drop_of(&carried.slot).is_some());
        let edge = if takes || self.is_carried() { theme::ACCENT } else { theme::RIM };
        let view = column(0.0).centred().padded(2.0, 2.0).filled(theme::WELL, theme::RADIUS).edged(edge, 1.5);
        let mut view = view.framed_as(FramedPart::Slot).rigid().children(content);
        // One with a row of things in it grows to hold them.
        let is_square = sides[0].is_none()
            && (widget.children.is_empty() || self.natural_width(&view) <= SLOT_SIDE + 16.0);
        if is_square && !style.grow {
            view.style.width = Units(SLOT_SIDE);
        }
        view.style.min_height = Units(side.min(SLOT_SIDE));
        let Some(here) = self.here() else { return view };
        let name = if slot.label.is_empty() { tr!("Empty") } else { &slot.label };
        let view =
            view.on(UiAction::Screen(ScreenAction::Slot(here))).named(name).unavailable(inner.disabled);
        let view = if self.is_carried() { view.chosen(true) } else { view };
        let tooltip = (!widget.children.is_empty() && !slot.label.is_empty()).then(|| slot.label.clone());
        View { drags: is_filled && !inner.disabled, tooltip, ..view }
    }
}

fn slider(id: usize, name: String, [value, min, max]: [f64; 3], color: Rgba) -> View {
    let share = if max > min { ((value - min) / (max - min)) as f32 } else { 0.0 };
    let rail = |color, share: f32| {
        let rail = View::default().filled(color, 3.0);
        rail.styled(|style| {
            (style.height, style.flex_grow, style.flex_basis) = (Units(6.0), share, Units(0.0))
        })
    };
    // Flexbox leaves room over unless the shares come to at least 1.
    let parts = [
        rail(color, share * 100.0),
        dot(INK, 16.0).edged(color, 3.0),
        rail(theme::KEY, (1.0 - share) * 100.0),
    ];
    let track =
        row(0.0).padded(2.0, 3.0).filled(Rgba::NONE, theme::RADIUS).edged(Rgba::NONE, 1.5).unmirrored();
    let track =
        track.role(Role::Slider { name, value, min, max }).on(UiAction::Screen(ScreenAction::Slide(id)));
    View { drags: true, ..track.children(parts) }
}
