//! Puts a screen in a window, on the HUD or over an entity.

use dee_model::theme::FramedPart;
use dee_model::widget::Widget;
use dee_replica::Replica;
use glam::Vec2;

use super::drawing::{Drawing, Inherited};
use super::{OpenScreen, ScreenAction, Screens};
use crate::ui::context::UiContext;
use crate::ui::panels;
use crate::ui::picture::Pictures;
use crate::ui::role::Role;
use crate::ui::screen::Screen;
use crate::ui::style::Length::{Percent, Units};
use crate::ui::style::{AlignItems, JustifyContent, Rgba};
use crate::ui::theme::{self, ACCENT, BODY};
use crate::ui::ui_action::UiAction;
use crate::ui::view::{View, column, row, text};
use crate::ui::widgets::{button, close_button, glass, heading, scrolling, sheet};

const MIN_WINDOW_WIDTH: f32 = 260.0;
const WINDOW_GAP: f32 = 10.0;
/// A window's own padding.
const PADDING: f32 = 16.0;
/// Room for a window's title, and for the hotkeys under it.
const CHROME_HEIGHT: f32 = 140.0;
/// The HUD is drawn at this size on a phone, where it would cover the world.
const PHONE_SCALE: f32 = 0.72;
const SIGN_ROOM: Vec2 = Vec2::new(260.0, 260.0);

pub(super) fn screen(drawing: &mut Drawing, open: &OpenScreen) -> View {
    let view = if open.drawn.anchor.is_some() { anchored(drawing, open) } else { window(drawing, open) };
    view.keyed(open.id)
}

fn window(drawing: &mut Drawing, open: &OpenScreen) -> View {
    let (screen, theme) = (drawing.context.screen(), &drawing.context.picker.frame.catalog.theme);
    let root = &open.drawn.root;
    // An untitled screen with a background of its own is its own window.
    let is_bare = open.drawn.title.is_none()
        && root.style.as_ref().is_some_and(|it| it.background.is_some() || it.frame.is_some());
    let frame = theme.frames.get(&FramedPart::Panel).map_or(0.0, |frame| frame.width);
    let sides = if is_bare { 0.0 } else { 2.0 * (frame.max(PADDING) + theme.border_width.unwrap_or(1.0)) };
    let room = screen.size - 2.0 * screen.margin() - Vec2::new(sides, CHROME_HEIGHT);
    let content = drawing.widget(root, Inherited::root(room.max(Vec2::splat(100.0)), true));
    let close = open.drawn.closable.then(|| close_button(UiAction::Screen(ScreenAction::Close(open.id))));
    // Bevy would make the window tall enough for a title that wrapped at every letter.
    let title = heading(open.drawn.title.as_deref().unwrap_or_default()).unbroken();
    let top = row(8.0).rigid().aligned(AlignItems::Stretch).child(row(0.0).growing().clipped().child(title));
    let top = top.children(close).hidden(open.drawn.title.is_none() && !open.drawn.closable);
    let least = if is_bare { 0.0 } else { MIN_WINDOW_WIDTH };
    let width = (drawing.natural_width(&content).max(drawing.natural_width(&top)) + sides).max(least).ceil();
    let sheet = sheet(width).role(Role::Dialog { name: open.title() });
    let sheet = if is_bare {
        View { part: None, ..sheet.padded(0.0, 0.0).filled(Rgba::NONE, 0.0).edged(Rgba::NONE, 0.0) }
    } else {
        sheet
    };
    sheet.children([top, scrolling([column(0.0).child(content)])])
}

fn anchored(drawing: &mut Drawing, open: &OpenScreen) -> View {
    let screen = drawing.context.screen();
    let scale = if screen.is_narrow() || screen.is_short() { PHONE_SCALE } else { 1.0 };
    let room = (screen.size - 2.0 * screen.margin()) / scale;
    let outer = Inherited::root(room, false);
    let outer = Inherited { is_over_world: open.drawn.title.is_none(), ..outer };
    let content = drawing.widget(&open.drawn.root, outer);
    let view = match &open.drawn.title {
        Some(title) => {
            let title = text(title, BODY, ACCENT).cut(60).in_heading_font().role(Role::Heading).unbroken();
            let card = glass(column(4.0)).padded(11.0, 8.0).edged(Rgba::NONE, 1.0);
            card.framed_as(FramedPart::Panel).children([title, content])
        }
        None => column(0.0).child(content),
    };
    scaled(view.rigid().role(Role::Group { name: open.title() }), scale)
}

/// A screen that is shown over an entity.
pub(in crate::ui) fn sign(
    root: &Widget,
    scale: f32,
    replica: &Replica,
    context: &UiContext,
    pictures: &mut Pictures,
) -> View {
    let view = Drawing::new(replica, context, pictures).widget(root, Inherited::root(SIGN_ROOM, false));
    scaled(view, scale)
}

fn scaled(mut view: View, scale: f32) -> View {
    view.visit(&mut |view| {
        let style = &mut view.style;
        let lengths = [
            &mut style.width,
            &mut style.height,
            &mut style.min_width,
            &mut style.min_height,
            &mut style.max_height,
        ];
        let lengths =
            lengths.into_iter().filter_map(|it| if let Units(units) = it { Some(units) } else { None });
        let lengths = lengths.chain(&mut style.padding).chain([&mut style.gap, &mut style.border_radius]);
        let lengths = lengths.chain(style.position.iter_mut().flat_map(|it| &mut it.point));
        let frame = view.picture.as_mut().and_then(|it| it.frame.as_mut()).map(|[_, width]| width);
        lengths.chain(frame).for_each(|length| *length *= scale);
        if let Some(text) = &mut view.text {
            // Each size of text costs a renderer its own glyphs, and small text cannot be read.
            text.size = (text.size * scale).round().max(text.size.min(10.0));
            text.max_width = text.max_width.map(|width| width * scale);
        }
    });
    view
}

impl Screens {
    /// As many windows as fit, side by side or, on an upright phone, two high. The rest have a button each.
    pub(in crate::ui) fn windows_view(&self, screen: Screen) -> Option<View> {
        let front = self.windows().next_back()?;
        let is_upright = screen.is_narrow() && !screen.is_short();
        let (mut shown, mut behind, mut room) =
            (Vec::new(), Vec::new(), screen.size.x - 2.0 * screen.margin());
        for open in self.windows().rev() {
            let width = if let Units(width) = open.view.style.width { width } else { room };
            if shown.is_empty() || (if is_upright { shown.len() < 2 } else { width <= room }) {
                room -= width + WINDOW_GAP;
                let place = shown.partition_point(|other: &&OpenScreen| other.drawn.order < open.drawn.order);
                shown.insert(place, open);
            } else {
                behind.push(
                    button(&open.title(), UiAction::Screen(ScreenAction::Raise(open.id)))
                        .edged(theme::RIM, 1.5),
                );
            }
        }
        // A phone's keyboard covers the bottom of the screen. What cannot be closed keeps clear of the avatar.
        let (along, across) = match () {
            () if screen.touch && self.typing.is_some() => (JustifyContent::FlexStart, AlignItems::FlexStart),
            () if is_upright || !front.drawn.closable => (JustifyContent::FlexEnd, AlignItems::FlexEnd),
            () => (JustifyContent::Center, AlignItems::Center),
        };
        let desk = if is_upright {
            column(WINDOW_GAP).centred().justified(along)
        } else {
            row(WINDOW_GAP).centred().aligned(across)
        };
        let desk = desk.styled(|style| {
            (style.flex_grow, style.flex_basis, style.min_height, style.width) =
                (1.0, Units(0.0), Units(0.0), Percent(100.0))
        });
        let strip = row(4.0).flowing().centred().rigid().hidden(behind.is_empty()).children(behind);
        Some(
            panels::above_hotkeys(screen)
                .children([strip, desk.children(shown.iter().map(|it| it.view.clone()))]),
        )
    }
}
