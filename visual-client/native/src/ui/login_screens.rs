//! How the way into a world looks.

use bevy::prelude::*;

use super::labels;
use super::login::{Door, Step};
use super::ui_action::{Press, Way};
use super::view::{Role, View, column, row, text};
use super::widgets::{button, note, option, pressable, screen, scrolling, sheet, submit, window};
use crate::settings::{Recent, Settings};
use crate::theme::{self, ACCENT, BAD, BODY, INK, SMALL, TITLE};

const WIDTH: f32 = 440.0;

pub(super) fn view(door: &Door, settings: &Settings) -> View {
    let sheet = match &door.step {
        _ if door.job.is_some() => {
            let words = [text(door.heading(), TITLE, ACCENT), note(door.address.text())];
            sheet(300.0).children(words.map(View::centred)).child(button("Cancel", Press::Close))
        }
        Step::Server => servers(door, &settings.recent),
        Step::Changed { before, now } => warning(door, before, &now.to_string()),
        Step::Account(place, way) => account(door, &place.address, *way),
    };
    let backdrop = screen().centred().filled(Color::srgba(0.02, 0.04, 0.12, 0.55), 0.0).role(Role::Solid);
    backdrop.keyed(door.heading()).child(sheet)
}

fn complaint(door: &Door) -> View {
    let words = text(door.complaint.as_deref().unwrap_or_default(), SMALL + 1.0, INK);
    let banner = column(0.0).padded(10.0, 6.0).filled(Color::srgb(0.36, 0.1, 0.1), 7.0).rigid();
    banner.hidden(door.complaint.is_none()).child(words)
}

fn servers(door: &Door, recent: &[Recent]) -> View {
    let address = door.address.view(true, "host, or host:port").growing().on(Press::Field(0));
    let entries = recent.iter().enumerate().map(|(place, recent)| {
        let title = if recent.title.is_empty() { &recent.address } else { &recent.title };
        let who = format!(
            "{}{} · {}",
            recent.name,
            if recent.token.is_some() { "" } else { " (guest)" },
            recent.address
        );
        let lines = column(0.0).growing().children([text(title, BODY, INK), note(labels::line(&who, 90))]);
        let rejoin = pressable(Press::Rejoin(place)).padded(10.0, 5.0).growing().child(lines);
        row(5.0).children([rejoin, button("×", Press::Forget(place)).filled(theme::STRIPE, 7.0)])
    });
    sheet(WIDTH).children([
        column(0.0)
            .centred()
            .rigid()
            .children([text("D E E", 40.0, ACCENT).unbroken(), note(door.heading()).unbroken()]),
        complaint(door),
        row(6.0).rigid().children([address, submit("Connect")]),
        note("Go back to").rigid().hidden(recent.is_empty()),
        scrolling(entries).hidden(recent.is_empty()),
    ])
}

fn warning(door: &Door, before: &str, now: &str) -> View {
    let story = format!(
        "The server at {} does not have the certificate that it had. Its owner may have made a new world, or \
         someone may be posing as it to get your password. If you are not sure, ask its owner.",
        door.address.text()
    );
    let print = |when, print: &str| column(0.0).children([note(when), text(print, SMALL - 2.0, INK)]);
    let choices = [option("Cancel", true, Press::Close), button("Trust it", Press::Trust)];
    sheet(520.0).edged(BAD, 2.0).children([
        text(format!("⚠ {}", door.heading()), TITLE, BAD),
        text(story, BODY, INK),
        print("Before", before),
        print("Now", now),
        row(8.0).children(choices.map(|choice| choice.growing().padded(12.0, 7.0))),
    ])
}

fn account(door: &Door, address: &str, way: Way) -> View {
    let tabs = [("Guest", Way::Guest), ("Sign in", Way::SignIn), ("Sign up", Way::SignUp)];
    let tabs = tabs.map(|(label, tab)| option(label, tab == way, Press::Way(tab)).growing());
    let labels = ["Name", "Password", "Again"].into_iter().enumerate().take(way.fields());
    let fields = labels.map(|(place, label)| {
        let field = door.account[place].view(door.caret == place, "").growing().on(Press::Field(place));
        let invent = (place == 0 && way != Way::SignIn).then(|| button("Invent one", Press::InventName));
        row(6.0).children([note(label).unbroken().wide(72.0), field]).maybe(invent)
    });
    let advice = match way {
        Way::Guest => "No password is needed. The name is yours on this computer only.",
        Way::SignIn => "You stay signed in on this computer. Your password is not kept.",
        Way::SignUp => "A password opens it on any computer. It has at least 8 characters.",
    };
    window(address, WIDTH)
        .children([row(5.0).children(tabs), complaint(door)])
        .children(fields)
        .children([text(advice, SMALL - 1.0, theme::MUTED), submit(way.label())])
}
