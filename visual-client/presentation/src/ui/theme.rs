//! The interface's colours and sizes of text.
//!
//! Views are described in the engine's own colours, at any opacity. Each stands for a colour of the game's
//! [`Palette`], which replaces it when the frame is finished.

use dee_model::theme::{Theme, ThemeColor};
use dee_model::widget::Paint;
use serde::Serialize;

use super::style::Rgba;

pub const INK: Rgba = Rgba::rgb(0.96, 0.96, 0.94);
pub const MUTED: Rgba = Rgba::rgb(0.68, 0.72, 0.78);
pub const ACCENT: Rgba = Rgba::rgb(1.0, 0.82, 0.38);
pub const GOOD: Rgba = Rgba::rgb(0.42, 0.86, 0.52);
pub const BAD: Rgba = Rgba::rgb(1.0, 0.58, 0.52);
pub const DIM: Rgba = Rgba::rgb(0.5, 0.54, 0.61);
pub const PANEL: Rgba = Rgba::rgb(0.05, 0.07, 0.11).with_alpha(0.995);
/// Behind what stays on screen during play.
pub const GLASS: Rgba = PANEL.with_alpha(0.95);
/// Takes the place of glass on a phone, where the interface covers more of the world.
pub(super) const THIN_GLASS: Rgba = GLASS.with_alpha(0.78);
pub const RIM: Rgba = Rgba::rgb(0.25, 0.3, 0.41);
/// Behind a row of a list.
pub const STRIPE: Rgba = Rgba::rgb(0.1, 0.13, 0.19);
/// Behind typed text, and the empty part of a bar.
pub const WELL: Rgba = Rgba::rgb(0.02, 0.03, 0.05);
pub const BUTTON: Rgba = Rgba::rgb(0.16, 0.23, 0.37);
pub(super) const BUTTON_INK: Rgba = Rgba::rgb(0.97, 0.97, 0.95);
pub const CHOSEN: Rgba = Rgba::rgb(0.17, 0.42, 0.72);
pub const KEY: Rgba = Rgba::rgb(0.27, 0.3, 0.38);
/// Behind an error.
pub const ALERT: Rgba = Rgba::rgb(0.36, 0.1, 0.1);
/// The panel of a theme that gives only a dark colour for text.
const PAPER: Rgba = Rgba::rgb(0.96, 0.95, 0.91);

/// Those that a theme can name, in the order of [`ThemeColor`], and then those that are always worked out.
const OWN: [Rgba; 15] =
    [INK, MUTED, ACCENT, GOOD, BAD, PANEL, STRIPE, WELL, RIM, BUTTON, BUTTON_INK, CHOSEN, DIM, KEY, ALERT];

pub const TITLE: f32 = 19.0;
pub const BODY: f32 = 15.0;
pub const SMALL: f32 = 13.0;
/// The radius of the engine's own buttons.
pub(super) const RADIUS: f32 = 7.0;
/// What WCAG asks of body text.
const LEGIBLE_CONTRAST: f32 = 4.5;

/// A theme's colours, with those that it leaves out worked out from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Palette {
    pub text: Rgba,
    pub muted: Rgba,
    pub accent: Rgba,
    pub good: Rgba,
    pub bad: Rgba,
    pub panel: Rgba,
    pub stripe: Rgba,
    pub well: Rgba,
    pub border: Rgba,
    pub button: Rgba,
    pub button_text: Rgba,
    pub chosen: Rgba,
    /// For what is not on offer.
    pub dim: Rgba,
    pub key: Rgba,
    pub alert: Rgba,
    /// Of a button's corners.
    pub radius: f32,
}

impl Default for Palette {
    fn default() -> Self {
        Self::of(&Theme::default())
    }
}

impl Palette {
    pub fn of(theme: &Theme) -> Self {
        let given = |name| theme.colors.get(&name).map(|&color| Rgba(color));
        let has_dark_text = given(ThemeColor::Text).is_some_and(is_dark);
        let panel =
            given(ThemeColor::Panel).unwrap_or(if has_dark_text { PAPER } else { PANEL.with_alpha(1.0) });
        let ground = panel.with_alpha(1.0);
        let is_own = ground.is_like(PANEL) && given(ThemeColor::Text).is_none();
        let own_or = |own, derived| if is_own { own } else { derived };
        let text = given(ThemeColor::Text).unwrap_or(if is_dark(ground) {
            INK
        } else {
            ground.mixed(Rgba::BLACK, 0.87)
        });
        let text = given(ThemeColor::Text).unwrap_or(legible(text, ground));
        let shade = |own, share| own_or(own, ground.mixed(text, share));
        let ink = |name, own| given(name).unwrap_or(legible(own, ground));
        let (accent, bad) = (ink(ThemeColor::Accent, ACCENT), ink(ThemeColor::Bad, BAD));
        let fill = |name, own, share| {
            given(name).unwrap_or(if is_own && accent == ACCENT { own } else { ground.mixed(accent, share) })
        };
        let button = fill(ThemeColor::Button, BUTTON, 0.22);
        let depth = if is_dark(ground) { ground.mixed(Rgba::BLACK, 0.45) } else { ground.mixed(text, 0.13) };
        Self {
            text,
            muted: ink(ThemeColor::Muted, shade(MUTED, 0.7)),
            accent,
            good: ink(ThemeColor::Good, GOOD),
            bad,
            panel,
            stripe: given(ThemeColor::Stripe).unwrap_or(shade(STRIPE, 0.07)),
            well: given(ThemeColor::Well).unwrap_or(own_or(WELL, depth)),
            border: given(ThemeColor::Border).unwrap_or(shade(RIM, 0.3)),
            button,
            button_text: given(ThemeColor::ButtonText).unwrap_or(legible(text, button)),
            chosen: fill(ThemeColor::Chosen, CHOSEN, 0.5),
            dim: shade(DIM, 0.55),
            key: shade(KEY, 0.2),
            alert: own_or(ALERT, ground.mixed(bad, 0.3)),
            radius: theme.radius.unwrap_or(RADIUS),
        }
    }

    /// What takes the place of one of the engine's own colours.
    pub(super) fn replacing(&self, own: Rgba) -> Option<Rgba> {
        let Self { text, muted, accent, good, bad, panel, stripe, well, border, button, .. } = *self;
        let Self { button_text, chosen, dim, key, alert, .. } = *self;
        let all = [
            text,
            muted,
            accent,
            good,
            bad,
            panel,
            stripe,
            well,
            border,
            button,
            button_text,
            chosen,
            dim,
            key,
            alert,
        ];
        Some(all[OWN.iter().position(|it| it.is_like(own))?].faded(own.alpha()))
    }
}

pub(super) fn is_dark(color: Rgba) -> bool {
    color.contrast(Rgba::WHITE) > color.contrast(Rgba::BLACK)
}

/// A colour made lighter or darker, as far as it takes to be read on another.
pub(super) fn legible(color: Rgba, ground: Rgba) -> Rgba {
    let extreme = if is_dark(ground) { Rgba::WHITE } else { Rgba::BLACK };
    let mut shades = (0..10).map(|step| color.mixed(extreme, step as f32 / 10.0));
    shades.find(|shade| shade.contrast(ground) >= LEGIBLE_CONTRAST).unwrap_or(extreme)
}

/// A colour of the game's, made opaque.
pub(super) fn color([red, green, blue, _]: [u8; 4]) -> Rgba {
    paint(Paint::Color([red, green, blue, u8::MAX]))
}

pub(super) fn paint(paint: Paint) -> Rgba {
    match paint {
        Paint::Theme(name) => OWN[name as usize],
        // One that happens to be the engine's own is moved by the least step, so that it is not replaced.
        Paint::Color(color @ [red, green, blue, alpha]) => {
            Rgba([red, green, blue ^ u8::from(OWN.iter().any(|own| own.is_like(Rgba(color)))), alpha])
        }
    }
}
