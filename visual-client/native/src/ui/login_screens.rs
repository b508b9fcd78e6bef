//! The login screens.

use dee_model::tr;
use dee_presentation::settings::{Recent, Settings};
use dee_presentation::ui::theme::{self, ACCENT, BAD, BODY, INK, SMALL, TITLE};
use dee_presentation::ui::view::{column, row, text};
use dee_presentation::ui::widgets::{button, note, pressable, primary, scrolling, sheet, submit};
use dee_presentation::ui::{AccountForm, FieldPurpose, Lobby, Screen, UiAction, View, labels, lobby};

use super::login::{Job, Login, LoginStep};

const WIDTH: f32 = AccountForm::WIDTH;

pub(super) fn view(login: &Login, settings: &Settings, screen: Screen) -> View {
    let sheet = match &login.step {
        LoginStep::Account(_) if matches!(login.job, Some(Job::Browser(_))) => {
            lobby::connecting(tr!("Sign in with your browser, and then come back here."))
        }
        LoginStep::Account(_) => login.account.sheet(screen, tr!("on this computer"), true),
        _ if login.job.is_some() => lobby::connecting(&labels::verbatim(&login.address.text())),
        LoginStep::Server => servers(login, &settings.recent),
        LoginStep::Changed { before, now } => warning(login, before, &now.to_string()),
    };
    lobby::backdrop(screen, login.heading(), sheet)
}

fn servers(login: &Login, recent: &[Recent]) -> View {
    let address = login.address.view(tr!("Address"), tr!("host, or host:port"), FieldPurpose::Text, true);
    let address = address.growing().on(UiAction::Field(0));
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
        lobby::error_banner(login.error_text.as_deref()),
        row(6.0).rigid().children([address, submit(tr!("Connect"))]),
        note(tr!("Go back to")).rigid().hidden(recent.is_empty()),
        scrolling(entries).hidden(recent.is_empty()),
    ])
}

fn warning(login: &Login, before: &str, now: &str) -> View {
    let story = tr!(
        "The server at {address} does not have the certificate that it had. Its owner may have made a new world, \
         or someone may be posing as it to get your password. If you are not sure, ask its owner.",
        address = login.address.text()
    );
    let print = |when, print: &str| column(0.0).children([note(when), text(print, SMALL - 2.0, INK)]);
    let choices = [primary(tr!("Cancel"), UiAction::Close), button(tr!("Trust it"), UiAction::Trust)];
    sheet(520.0).edged(BAD, 2.0).children([
        text(format!("⚠ {}", login.heading()), TITLE, BAD),
        text(story, BODY, INK),
        print(tr!("Before"), before),
        print(tr!("Now"), now),
        row(8.0).children(choices.map(|choice| choice.growing().padded(12.0, 7.0))),
    ])
}
