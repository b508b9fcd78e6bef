//! Themes, languages, the title screen and cut scenes.

use std::sync::Arc;
use std::time::Duration;

use dee_client_protocol::message::{Credential, FromClient, ToClient};
use dee_model::camera::{CameraStep, CameraTarget};
use dee_model::locale::{Locales, Translations};
use dee_model::look::Playback;
use dee_model::space::Vector;
use dee_model::theme::{BuiltInPart, Frame, FramedPart, Theme, ThemeColor, TitleScreen};
use dee_model::timeline::{Ease, Step, Timeline};
use dee_model::tr;
use dee_presentation::input::{Device, InputEvent, KeyCode};
use dee_presentation::ui::style::{FlexDirection, Rgba};
use dee_presentation::ui::theme::Palette;
use dee_presentation::ui::{AccountForm, AccountRequest, PictureChange, Role, View, ViewEvent};
use dee_presentation::{Config, Presentation};

use super::fair::fair;
use super::forge::{assets, column, png, serve, text, texts, texture_of, with_text};
use super::{alerts, control, controls, dialog, field, name, shown};
use crate::rig::{DESKTOP, Rig, Stacked};

fn locales() -> Locales {
    let catalogue = |name: &str, lines: &[(&str, &str)]| {
        let lines = lines.iter().map(|(source, line)| (source.to_string(), vec![line.to_string()])).collect();
        Arc::new(Translations { name: name.into(), lines, ..Translations::default() })
    };
    let french = [
        ("Settings", "Réglages"),
        ("Bow", "Saluer"),
        ("walk", "marcher"),
        ("Forge", "Forge du roi"),
        ("{n} nails", "{n} clous"),
        ("ada", "not her name"),
        ("Sign in with {provider}", "Entrer par {provider}"),
    ];
    let all = [
        ("en", catalogue("English", &[])),
        ("fr", catalogue("Français", &french)),
        ("ar", catalogue("عربي", &[])),
    ];
    Locales { source: "en".into(), catalogues: all.map(|(tag, it)| (tag.to_owned(), it)).into() }
}

fn sheet(rig: &Rig) -> &View {
    shown(rig.ui()).find(|view| matches!(view.role, Role::Dialog { .. })).unwrap()
}

/// The least contrast of any text with the fill that is behind it.
fn least_contrast(view: &View, ground: Rgba) -> f32 {
    let ground = if view.style.background_color.0[3] > 200 { view.style.background_color } else { ground };
    let own = view.text.as_ref().map_or(21.0, |text| text.color.contrast(ground));
    view.children.iter().map(|child| least_contrast(child, ground)).fold(own, f32::min)
}

#[test]
fn one_colour_makes_a_legible_theme_for_the_built_in_screens_live() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.press(&[KeyCode::Escape]);
    rig.click("Settings");
    let (light, pink) = ([245, 235, 210, 255], [255, 120, 170, 255]);
    for given in [
        (ThemeColor::Panel, light),
        (ThemeColor::Panel, pink),
        (ThemeColor::Text, [20, 20, 20, 255]),
        (ThemeColor::Button, light),
    ] {
        let theme = Theme { colors: [given].into(), radius: Some(0.0), ..Theme::default() };
        let palette = Palette::of(&theme);
        rig.reload(|catalog| catalog.theme = theme.into());
        assert_eq!(
            (rig.ui().status().palette, &sheet(&rig).style.background_color.0[..3]),
            (palette, &palette.panel.0[..3])
        );
        assert!(least_contrast(sheet(&rig), Rgba::NONE) > 3.0, "{given:?}");
        assert!(sheet(&rig).shown().all(|view| view.style.border_radius == 0.0));
    }
}

#[test]
fn frames_and_fonts_come_as_assets_and_parts_are_hidden() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    assert!(["Bow", "walk"].iter().all(|it| texts(rig.ui()).contains(it)));
    let theme = Theme {
        fonts: vec!["body.ttf".into(), "missing.ttf".into()],
        frames: [(FramedPart::Panel, Frame { image: "oak.png".into(), slice: 8.0, width: 24.0 })].into(),
        hidden: vec![BuiltInPart::Hotbar, BuiltInPart::Hints],
        ..Theme::default()
    };
    rig.reload(|catalog| catalog.theme = theme.into());
    assert!(!["Bow", "walk"].iter().any(|it| texts(rig.ui()).contains(it)));
    rig.draw("Forge", text("Hot"));
    let changes = rig.load(&[("oak.png", &png(32, 32)), ("body.ttf", b"font")]);
    assert_eq!(texture_of(sheet(&rig), &changes).width, 32);
    assert_eq!(
        (sheet(&rig).picture.unwrap().frame, sheet(&rig).style.padding),
        (Some([8.0, 24.0]), [24.0; 4])
    );
    assert!(
        changes.iter().any(
            |it| matches!(it, PictureChange::Fonts { text, heading: None } if text[..] == [&b"font"[..]])
        )
    );
}

#[test]
fn choosing_a_language_translates_everything_but_names_and_arabic_is_mirrored() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.presentation.set_system_locale("de_DE.UTF-8");
    rig.reload(|catalog| catalog.locales = locales());
    assert!(rig.said().contains(&FromClient::Locale("de-DE".into())));
    rig.press(&[KeyCode::Escape]);
    ["Settings", "Français"].into_iter().for_each(|name| rig.click(name));
    assert!(rig.said().contains(&FromClient::Locale("fr".into())));
    assert_eq!(rig.presentation.settings().locale.as_deref(), Some("fr"));
    rig.tell(ToClient::Language(locales().language(Some("fr"))));
    rig.frames(1);
    assert_eq!(
        (dialog(rig.ui()), rig.ui().status().title.as_str()),
        (Some("Réglages"), "Réglages · DEE · ada")
    );
    ["Saluer", "marcher", "ada"].into_iter().for_each(|words| _ = with_text(rig.ui(), words));
    (0..2).for_each(|_| rig.press(&[KeyCode::Escape]));
    rig.draw("Forge", column([text(&tr!("{n} nails", n = 3))]));
    ["Forge du roi", "3 clous"].into_iter().for_each(|words| _ = with_text(rig.ui(), words));
    rig.tell(ToClient::Language(locales().language(Some("ar"))));
    rig.frames(1);
    with_text(rig.ui(), "3 nails");
    assert!(
        rig.ui().status().right_to_left
            && sheet(&rig).children[0].style.flex_direction == FlexDirection::RowReverse
    );
}

#[test]
fn the_menu_changes_a_password_and_links_a_provider() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    rig.reload(|catalog| catalog.providers = vec![("hub".into(), "The Hub".into())]);
    rig.press(&[KeyCode::Escape]);
    ["Account", "Link The Hub"].into_iter().for_each(|name| rig.click(name));
    assert!(
        rig.presentation.ui_mut().take_account_request()
            == Some(AccountRequest::LinkProvider { name: "hub".into() })
    );
    rig.click("Change password");
    rig.enter("Current password, if you have one", "old");
    for again in ["wrong", "new"] {
        assert!(rig.presentation.ui_mut().take_account_request().is_none());
        rig.enter("New password", "new");
        rig.enter("New password again", again);
    }
    let request = AccountRequest::ChangePassword { old: "old".into(), new: "new".into() };
    assert!(rig.presentation.ui_mut().take_account_request() == Some(request));
    rig.presentation.ui_mut().account_answered(Err("it is too short"));
    rig.frames(1);
    assert_eq!(
        (alerts(rig.ui()), field(rig.ui(), "New password").1.value.as_str()),
        (vec!["It is too short.".into()], "")
    );
}

#[test]
fn the_title_screen_has_the_games_picture_providers_and_languages() {
    let (mut presentation, mut form) = (Presentation::new(Config::default()), AccountForm::new("", "", 1));
    presentation.handle(InputEvent::Resized(DESKTOP));
    let files = [("dawn.png", &png(720, 720)[..])];
    form.set_title(Arc::new(TitleScreen {
        title: "Keep".into(),
        theme: Theme {
            title_picture: Some("dawn.png".into()),
            tagline: Some("Hold it".into()),
            ..Theme::default()
        }
        .into(),
        assets: assets(&files),
        locales: locales(),
        language: locales().language(Some("fr")),
        providers: vec![("hub".into(), "Hub".into())],
        ..TitleScreen::default()
    }));
    let mut seconds = 0;
    let mut frame = |presentation: &mut Presentation, form: &mut AccountForm, press: Option<&str>| {
        let id = press.map(|name| control(presentation.ui(), name).id);
        id.into_iter().for_each(|id| presentation.ui_mut().handle(ViewEvent::Press { id }));
        seconds += 1;
        presentation.update_lobby(Duration::from_secs(seconds), form, &Stacked);
        presentation.compose();
        serve(presentation, &files);
    };
    [None, None, None, Some("Entrer par Hub"), Some("English")]
        .into_iter()
        .for_each(|it| frame(&mut presentation, &mut form, it));
    assert_eq!((form.take_provider().as_deref(), presentation.locale()), (Some("hub"), Some("en")));
    assert_eq!(texts(presentation.ui())[..2], ["Keep", "Hold it"]);
    assert!(controls(presentation.ui()).all(|view| name(view) != "Guest"), "it has no guests");
    assert_eq!(presentation.ui().layers()[0].view.picture.unwrap().crop, Some([0.0, 0.21875, 1.0, 0.78125]));
    form.ask_for_name("ada", Credential::Token("ticket".into()));
    form.fail("that name is taken");
    [None, Some("Play")].into_iter().for_each(|it| frame(&mut presentation, &mut form, it));
    assert_eq!(form.take_request(), Some(("ada".into(), Credential::Token("ticket".into()))));
    form.set_queue_place(Some(3));
    frame(&mut presentation, &mut form, None);
    with_text(presentation.ui(), "The server is full. You are number 3 in the queue.");
}

#[test]
fn a_cut_scene_hides_the_hud_and_a_fade_covers_the_world() {
    let mut rig = fair(DESKTOP, Device::Keyboard);
    let away =
        CameraStep::Move { to: Some(CameraTarget::Position(Vector::new(9.0, 9.0, 9.0))), look_at: None };
    let steps = [(CameraStep::Fade([0, 0, 0, 255]), 0.1), (away, 1.0)];
    let timeline = Timeline::Sequence(
        steps.map(|(step, seconds)| Timeline::Step(Step::Camera(step, Ease::default()), seconds)).into(),
    );
    rig.tell(ToClient::CameraPlay(Playback {
        number: 1,
        began: rig.presentation.frame().now,
        timeline: timeline.into(),
    }));
    rig.frames(40);
    assert_eq!((texts(rig.ui()).len(), rig.ui().layers()[0].view.style.background_color), (0, Rgba::BLACK));
    rig.frames(240);
    with_text(rig.ui(), "Bow");
}
