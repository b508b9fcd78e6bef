//! What is done to every view, whichever screen made it: translating, theming, mirroring and fitting for touch.

use dee_model::locale::Language;
use dee_model::theme::{FramedPart, Theme};

use super::labels;
use super::picture::{Picture, Pictures};
use super::role::{Field, Role};
use super::screen::TOUCH_TARGET;
use super::style::{AlignItems, FlexDirection, Length, Rgba};
use super::theme::{self, Palette};
use super::view::{TextAlign, View, ViewId, column, nothing};

/// The longest that any one text is drawn, whoever wrote it.
const MAX_TEXT_CHARS: usize = 4000;
const MAX_NAME_CHARS: usize = 120;
/// Text in a theme's colour is made legible if it has less contrast than this with what is behind it.
const LEAST_CONTRAST: f32 = 2.4;
/// What is fainter than this does not count as being behind text.
const LEAST_GROUND_ALPHA: f32 = 0.5;
/// A frame hides a button's colour, so it is faint for each option that is not chosen.
const UNCHOSEN_ALPHA: f32 = 0.35;

pub(super) struct Finish<'a> {
    touch: bool,
    /// Those that the cursor, the keys or a finger are on.
    lit: &'a [ViewId],
    language: &'a Language,
    theme: &'a Theme,
    palette: &'a Palette,
    /// In the order of [`FramedPart`].
    frames: [Option<Picture>; 4],
}

/// What a view takes from those around it.
#[derive(Clone, Copy)]
struct Surroundings {
    /// The colour behind it, unless that is a picture or the world.
    ground: Option<Rgba>,
    is_on_button: bool,
    is_mirrored: bool,
}

impl<'a> Finish<'a> {
    pub(super) fn new(
        (touch, lit): (bool, &'a [ViewId]),
        language: &'a Language,
        (theme, palette): (&'a Theme, &'a Palette),
        pictures: &mut Pictures,
    ) -> Self {
        let parts = [FramedPart::Panel, FramedPart::Button, FramedPart::Slot, FramedPart::Tooltip];
        let frames = parts.map(|part| pictures.frame(theme.frames.get(&part)?));
        Self { touch, lit, language, theme, palette, frames }
    }

    pub(super) fn apply(&self, view: &mut View) {
        let is_mirrored = self.language.is_right_to_left();
        self.finish(view, Surroundings { ground: None, is_on_button: false, is_mirrored });
    }

    fn finish(&self, view: &mut View, mut around: Surroundings) {
        if self.touch {
            fit_for_touch(view);
        }
        self.translate(view);
        self.shape(view, &mut around);
        self.color(view, &mut around);
        around.is_mirrored &= !view.keeps_direction;
        if around.is_mirrored {
            mirror(view);
        }
        view.children.iter_mut().for_each(|child| self.finish(child, around));
        wrap(view);
    }

    fn translate(&self, view: &mut View) {
        let translate =
            |name: &mut String| *name = labels::line(&self.language.translate(name), MAX_NAME_CHARS);
        match &mut view.role {
            Role::Button { name: Some(name), .. }
            | Role::Dialog { name }
            | Role::Group { name }
            | Role::Image { name }
            | Role::Meter { name, .. }
            | Role::Slider { name, .. } => translate(name),
            Role::Field(Field { name, hint, .. }) => [name, hint].into_iter().for_each(translate),
            _ => {}
        }
        if let Some(text) = &mut view.text {
            let words = self.language.translate(&text.words);
            text.words = match text.line_chars {
                Some(max_chars) => labels::line(&words, max_chars),
                None => labels::shortened(&words, MAX_TEXT_CHARS),
            };
        }
    }

    fn shape(&self, view: &mut View, around: &mut Surroundings) {
        let style = &mut view.style;
        if let Some(radius) = self.theme.radius.filter(|_| !view.keeps_radius) {
            style.border_radius = radius * (style.border_radius / theme::RADIUS).min(1.0);
        }
        // A button that has been given another colour is a chip over the world, or a row of a list.
        let is_plain_button =
            [theme::BUTTON, theme::CHOSEN].iter().any(|it| it.is_like(style.background_color));
        let Some(part) = view.part.filter(|&part| part != FramedPart::Button || is_plain_button) else {
            return;
        };
        around.is_on_button = part == FramedPart::Button;
        if let Some(width) = self.theme.border_width {
            style.border_width = width;
            if style.border_color == Rgba::NONE {
                style.border_color = theme::RIM;
            }
        }
        let Some(frame) = self.frames[part as usize].filter(|_| view.picture.is_none()) else { return };
        let is_unchosen =
            matches!(view.role, Role::Button { chosen: Some(false), .. }) && around.is_on_button;
        around.is_on_button &= !is_unchosen;
        let tint = Rgba::WHITE.with_alpha(if is_unchosen { UNCHOSEN_ALPHA } else { 1.0 });
        let mark = Some(style.border_color).filter(|it| *it != Rgba::NONE && !it.is_like(theme::RIM));
        view.picture = Some(Picture { tint: tint.faded(style.background_color.alpha()), ..frame });
        (style.background_color, style.border_color, style.border_radius) = (Rgba::NONE, Rgba::NONE, 0.0);
        if matches!(part, FramedPart::Panel | FramedPart::Tooltip) {
            style.padding = style.padding.map(|side| side.max(frame.frame.map_or(0.0, |[_, width]| width)));
        }
        view.children.extend(mark.map(|color| self.outline(color)));
    }

    fn color(&self, view: &mut View, around: &mut Surroundings) {
        let replace = |color: &mut Rgba| *color = self.palette.replacing(*color).unwrap_or(*color);
        replace(&mut view.style.background_color);
        replace(&mut view.style.border_color);
        if let Some(picture) = &mut view.picture {
            replace(&mut picture.tint);
            around.ground = None;
        } else if view.style.background_color.alpha() > LEAST_GROUND_ALPHA {
            around.ground = Some(view.style.background_color);
        }
        let Some(text) = &mut view.text else { return };
        if around.is_on_button && text.color.is_like(theme::INK) {
            text.color = theme::BUTTON_INK.faded(text.color.alpha());
        }
        let Some(color) = self.palette.replacing(text.color) else { return };
        // Over the world, only a light colour stands out from its shadow.
        let ground = around.ground.or(text.shadow.then_some(Rgba::BLACK));
        let least = if around.ground.is_some() { LEAST_CONTRAST } else { 6.0 };
        text.color = match ground.filter(|ground| color.contrast(*ground) < least) {
            Some(_) if around.ground.is_none() => text.color,
            Some(ground) if text.color.is_like(theme::INK) || text.color.is_like(theme::BUTTON_INK) => {
                let extreme = if theme::is_dark(ground) { Rgba::WHITE } else { Rgba::BLACK };
                ground.mixed(extreme, 0.9).with_alpha(color.alpha())
            }
            Some(ground) => theme::legible(color, ground).with_alpha(color.alpha()),
            None => color,
        };
    }

    /// Marks a view whose own border is hidden by a picture.
    fn outline(&self, color: Rgba) -> View {
        View::default()
            .covering()
            .filled(Rgba::NONE, self.palette.radius)
            .round()
            .edged(color, 2.0)
            .keyed("lit")
    }

    /// Shows that the cursor, the keys or a finger are on a view, once it has its id.
    pub(super) fn light(&self, view: &mut View) {
        if view.press.is_none() || !self.lit.contains(&view.id) {
            return;
        }
        let style = &mut view.style;
        if view.picture.is_some() {
            view.children.push(self.outline(self.palette.accent).keyed("pointed"));
        } else if matches!(view.role, Role::Field(_)) {
            style.background_color = style.background_color.mixed(Rgba::WHITE, 0.03);
        } else {
            style.background_color = style.background_color.mixed(Rgba::WHITE, 0.12);
            style.border_color = self.palette.accent;
        }
    }
}

fn fit_for_touch(view: &mut View) {
    if view.style.background_color == theme::GLASS {
        view.style.background_color = theme::THIN_GLASS;
    }
    if view.needs_keys {
        *view = nothing();
    } else if view.press.is_some() {
        for least in [&mut view.style.min_width, &mut view.style.min_height] {
            if !matches!(*least, Length::Units(units) if units > TOUCH_TARGET) {
                *least = Length::Units(TOUCH_TARGET);
            }
        }
    }
}

fn mirror(view: &mut View) {
    let style = &mut view.style;
    style.padding.swap(1, 3);
    style.margin.swap(1, 3);
    match (&mut view.text, style.flex_direction, style.align_items) {
        (Some(text), ..) if text.align == TextAlign::Left => text.align = TextAlign::Right,
        (Some(text), ..) if text.align == TextAlign::Right => text.align = TextAlign::Left,
        (None, FlexDirection::Row, _) => style.flex_direction = FlexDirection::RowReverse,
        (None, _, AlignItems::FlexStart) => style.align_items = AlignItems::FlexEnd,
        (None, _, AlignItems::FlexEnd) => style.align_items = AlignItems::FlexStart,
        _ => {}
    }
}

/// Does what [`View::at_most`] asked, now that the words are known.
fn wrap(view: &mut View) {
    let Some((text, width)) = view.text.as_ref().and_then(|text| Some((text, text.max_width?))) else {
        return;
    };
    *view = if labels::width_ems(&text.words) * text.size > width {
        column(0.0).rigid().styled(|style| style.width = Length::Units(width)).child(std::mem::take(view))
    } else {
        std::mem::take(view).unbroken()
    };
}
