//! The login screens.

use bevy::prelude::*;

use super::labels;
use super::login::{Login, LoginStep};
use super::ui_action::{LoginMethod, UiAction};
use super::view::{View, ViewRole, column, row, text};
use super::widgets::{button, note, option, pressable, screen, scrolling, sheet, submit, window};
use crate::settings::{Recent, Settings};
use crate::theme::{self, ACCENT, BAD, BODY, INK, SMALL, TITLE};

const WIDTH: f32 = 440.0;

pub(super) fn view(login: &Login, settings: &Settings) -> View {
    let sheet = match &login.step {
        _ if login.job.is_some() => {
            let words = [text(login.heading(), TITLE, ACCENT), note(login.address.text())];
            sheet(300.0).children(words.map(View::centred)).child(button("Cancel", UiAction::Close))
        }
        LoginStep::Server => servers(login, &settings.recent),
        LoginStep::Changed { before, now } => warning(login, before, &now.to_string()),
        LoginStep::Account(index, method) => account(login, &index.address, *method),
    };
    let backdrop = screen().centred().filled(Color::srgba(0.02, 0.04, 0.12, 0.55), 0.0).role(ViewRole::Solid);
    backdrop.keyed(login.heading()).child(sheet)
}

fn error_banner(login: &Login) -> View {
    let words = text(login.error_text.as_deref().unwrap_or_default(), SMALL + 1.0, INK);
    let banner = column(0.0).padded(10.0, 6.0).filled(Color::srgb(0.36, 0.1, 0.1), 7.0).rigid();
    banner.hidden(login.error_text.is_none()).child(words)
}

fn servers(login: &Login, recent: &[Recent]) -> View {
    let address = login.address.view(true, "host, or host:port").growing().on(UiAction::Field(0));
    let entries = recent.iter().enumerate().map(|(index, recent)| {
        let title = if recent.title.is_empty() { &recent.address } else { &recent.title };
        let who = format!(
            "{}{} · {}",
            recent.name,
            if recent.token.is_some() { "" } else { " (guest)" },
            recent.address
        );
        let lines = column(0.0).growing().children([text(title, BODY, INK), note(labels::line(&who, 90))]);
        let rejoin = pressable(UiAction::Rejoin(index)).padded(10.0, 5.0).growing().child(lines);
        row(5.0).children([rejoin, button("×", UiAction::Forget(index)).filled(theme::STRIPE, 7.0)])
    });
    sheet(WIDTH).children([
        column(0.0)
            .centred()
            .rigid()
            .children([text("D E E", 40.0, ACCENT).unbroken(), note(login.heading()).unbroken()]),
        error_banner(login),
        row(6.0).rigid().children([address, submit("Connect")]),
        note("Go back to").rigid().hidden(recent.is_empty()),
        scrolling(entries).hidden(recent.is_empty()),
    ])
}

fn warning(login: &Login, before: &str, now: &str) -> View {
    let story = format!(
        "The server at {} does not have the certificate that it had. Its owner may have made a new world, or \
         someone may be posing as it to get your password. If you are not sure, ask its owner.",
        login.address.text()
    );
    let print = |when, print: &str| column(0.0).children([note(when), text(print, SMALL - 2.0, INK)]);
    let choices = [option("Cancel", true, UiAction::Close), button("Trust it", UiAction::Trust)];
    sheet(520.0).edged(BAD, 2.0).children([
        text(format!("⚠ {}", login.heading()), TITLE, BAD),
        text(story, BODY, INK),
        print("Before", before),
        print("Now", now),
        row(8.0).children(choices.map(|choice| choice.growing().padded(12.0, 7.0))),
    ])
}

fn account(login: &Login, address: &str, method: LoginMethod) -> View {
    let tabs =
        [("Guest", LoginMethod::Guest), ("Sign in", LoginMethod::SignIn), ("Sign up", LoginMethod::SignUp)];
    let tabs = tabs.map(|(label, tab)| option(label, tab == method, UiAction::Method(tab)).growing());
    let labels = ["Name", "Password", "Again"].into_iter().enumerate().take(method.fields());
    let fields = labels.map(|(index, label)| {
        let field = login.account[index].view(login.caret == index, "").growing().on(UiAction::Field(index));
        let generate = (index == 0 && method != LoginMethod::SignIn)
            .then(|| button("Invent one", UiAction::GenerateName));
        row(6.0).children([note(label).unbroken().wide(72.0), field]).maybe(generate)
    });
    let advice = match method {
        LoginMethod::Guest => "No password is needed. The name is yours on this computer only.",
        LoginMethod::SignIn => "You stay signed in on this computer. Your password is not kept.",
        LoginMethod::SignUp => "A password opens it on any computer. It has at least 8 characters.",
    };
    window(address, WIDTH)
        .children([row(5.0).children(tabs), error_banner(login)])
        .children(fields)
        .children([text(advice, SMALL - 1.0, theme::MUTED), submit(method.label())])
}
