//! The Escape menu, with its settings and controls.

use dee_model::tr;
use dee_replica::Replica;

use super::game_ui::GameUi;
use super::languages;
use super::role::Role;
use super::screen::Screen;
use super::style::{Length, Rgba};
use super::theme::{self, BODY, INK};
use super::ui_action::{MAX_SENSITIVITY, Page, SETTING_STEP, SettingChange, UiAction};
use super::view::{View, column, row, text};
use super::widgets::{bar, button, note, option, scrolling, window};
use crate::input::{Action, Bindings, Control};
use crate::quality::Quality;
use crate::settings::Settings;

const QUALITIES: [(&str, Option<Quality>); 5] = [
    (tr!("Auto"), None),
    (tr!("Lowest"), Some(Quality::Lowest)),
    (tr!("Low"), Some(Quality::Low)),
    (tr!("Medium"), Some(Quality::Medium)),
    (tr!("High"), Some(Quality::High)),
];
const TOOLS: [Action; 4] = [Action::View, Action::Network, Action::Zones, Action::Edit];

pub(super) const REACH_HUD: &str = tr!("Buttons on the screen");

pub(super) struct Menu<'a> {
    pub(super) game_ui: &'a GameUi,
    pub(super) replica: &'a Replica,
    pub(super) settings: &'a Settings,
    pub(super) has_wardrobe: bool,
    pub(super) can_quit: bool,
}

/// The first of an action's controls on the gamepad, or off it.
pub(super) fn control_name(keys: &Bindings, action: Action, on_pad: bool) -> String {
    let control = keys.of(action).iter().find(|control| control.is_on_pad() == on_pad);
    control.map_or(tr!("none").to_owned(), Control::to_string)
}

impl Menu<'_> {
    pub(super) fn view(&self, page: Page, screen: Screen) -> View {
        let Self { game_ui, replica, settings, has_wardrobe, can_quit } = *self;
        let reaches_hud = !screen.touch && game_ui.screens.has_anchored_controls();
        let list = |entries: &[Option<(&str, UiAction)>]| {
            let entries =
                entries.iter().flatten().map(|(label, press)| button(label, press.clone()).padded(12.0, 9.0));
            window(page.heading(), 300.0).child(scrolling(entries))
        };
        let sheet = match page {
            Page::Main => list(&[
                Some((tr!("Back to the game"), UiAction::Close)),
                reaches_hud.then_some((REACH_HUD, UiAction::ReachHud)),
                has_wardrobe.then_some((tr!("Your avatar"), UiAction::Wardrobe)),
                Some((tr!("Settings"), UiAction::Menu(Page::Settings))),
                (!screen.touch).then_some((tr!("Controls"), UiAction::Menu(Page::Controls(None)))),
                Some((tr!("Account"), UiAction::Menu(Page::Account))),
                Some((tr!("Tools"), UiAction::Menu(Page::Tools))),
                Some((tr!("Leave this world"), UiAction::Leave)),
                can_quit.then_some((tr!("Quit"), UiAction::Quit)),
            ]),
            Page::Tools => {
                list(&TOOLS.map(|action| Some((Action::ALL[action as usize].1, UiAction::Tool(action)))))
            }
            Page::Account => window(page.heading(), 320.0)
                .child(scrolling(game_ui.account.entries(&replica.catalog().providers))),
            Page::Password => window(page.heading(), 360.0).child(scrolling(game_ui.account.form())),
            Page::Settings => {
                let options =
                    languages::options(&replica.catalog().locales, &replica.personal().language.locale);
                let language = (!options.is_empty()).then(|| {
                    let options = row(4.0).flowing().children(options);
                    setting(
                        tr!("Language"),
                        [options.styled(|style| style.max_width = Length::Units(400.0))],
                        screen,
                    )
                });
                window(page.heading(), 560.0)
                    .child(scrolling(language.into_iter().chain(choices(settings, screen))))
            }
            Page::Controls(waiting) => window(page.heading(), 540.0).children([
                note(tr!("Choose an action, then press a key or a button. Escape leaves it as it was."))
                    .rigid(),
                scrolling(controls(&settings.keys, waiting, screen)),
            ]),
        };
        screen.view().centred().filled(Rgba::BLACK.with_alpha(0.5), 0.0).solid().child(sheet)
    }
}

fn setting(name: &str, controls: impl IntoIterator<Item = View>, screen: Screen) -> View {
    let (label, group) = (text(name, BODY, INK), Role::Group { name: name.to_owned() });
    let line = if screen.is_narrow() {
        column(4.0).children([label, row(4.0).flowing().children(controls)])
    } else {
        row(6.0).child(label.growing()).children(controls)
    };
    line.role(group).padded(9.0, 5.0).filled(theme::STRIPE, 7.0)
}

fn choices(settings: &Settings, screen: Screen) -> [View; 5] {
    let dial = |name, value: f32, most: f32, change: fn(f32) -> SettingChange| {
        let amount = text(format!("{:.0} %", value * 100.0), BODY, INK).unbroken().wide(56.0);
        let step = |sign, label, by| button(sign, UiAction::Set(change(value + by))).named(label);
        let level = bar(name, (value / most).into(), theme::ACCENT, 8.0);
        let level = if screen.is_narrow() { level.growing() } else { level.wide(170.0) };
        setting(
            name,
            [amount, step("−", tr!("Less"), -SETTING_STEP), level, step("+", tr!("More"), SETTING_STEP)],
            screen,
        )
    };
    let quality = |(name, quality)| {
        let option =
            option(name, settings.quality == quality, UiAction::Set(SettingChange::Quality(quality)));
        if screen.is_narrow() {
            option.padded(4.0, 5.0).styled(|style| style.flex_grow = 1.0)
        } else {
            option
        }
    };
    let invert =
        |(name, on)| option(name, settings.invert_look == on, UiAction::Set(SettingChange::InvertLook(on)));
    [
        setting(tr!("Quality"), QUALITIES.map(quality), screen),
        dial(tr!("Volume"), settings.volume, 1.0, SettingChange::Volume),
        dial(tr!("Music"), settings.music, 1.0, SettingChange::Music),
        dial(tr!("Sensitivity"), settings.sensitivity, MAX_SENSITIVITY, SettingChange::Sensitivity),
        setting(tr!("Invert up and down"), [(tr!("No"), false), (tr!("Yes"), true)].map(invert), screen),
    ]
}

fn controls(keys: &Bindings, waiting: Option<Action>, screen: Screen) -> impl Iterator<Item = View> {
    let rows = Action::ALL.into_iter().map(move |(action, name, _)| {
        let (is_waiting, names) =
            (waiting == Some(action), Vec::from_iter(keys.of(action).iter().map(Control::to_string)));
        let label = match names.join(", ") {
            _ if is_waiting => tr!("Press a key…").to_owned(),
            names if names.is_empty() => tr!("none").to_owned(),
            names => names,
        };
        let change = option(&label, is_waiting, UiAction::Menu(Page::Controls(Some(action))));
        setting(name, [change.styled(|style| style.min_width = Length::Units(300.0))], screen)
    });
    rows.chain([button(tr!("Put them all back"), UiAction::Set(SettingChange::ResetControls))])
}
