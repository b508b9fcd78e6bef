//! The form for playing as a guest, signing in and signing up.

use dee_client_protocol::limits::MAX_NAME_CHARS;
use dee_client_protocol::message::{Credential, GuestProof, check_name};
use rand::SeedableRng;
use rand_pcg::Pcg32;

use super::lobby::{self, Lobby};
use super::names;
use super::role::{FieldPurpose, Role};
use super::screen::Screen;
use super::text_field::TextField;
use super::theme::{self, SMALL};
use super::ui_action::{LoginMethod, UiAction};
use super::view::{View, column, row, text};
use super::widgets::{button, heading, note, option, scrolling, sheet, submit};
use crate::settings::Settings;

const MAX_PASSWORD_CHARS: usize = 256;
const FIELD_NAMES: [&str; 3] = ["Name", "Password", "Again"];

/// By itself it is the lobby of a host that has only one server.
pub struct AccountForm {
    title: String,
    method: LoginMethod,
    /// The name, the password, and the password again.
    fields: [TextField; 3],
    caret: usize,
    error_text: Option<String>,
    request: Option<(String, Credential)>,
    is_waiting: bool,
    random: Pcg32,
}

impl AccountForm {
    pub const WIDTH: f32 = 440.0;

    /// `seed` chooses the names that it invents.
    pub fn new(title: &str, name: &str, seed: u64) -> Self {
        Self {
            title: title.to_owned(),
            method: LoginMethod::Guest,
            fields: [TextField::new(name, MAX_NAME_CHARS), empty_password(), empty_password()],
            caret: 0,
            error_text: None,
            request: None,
            is_waiting: false,
            random: Pcg32::seed_from_u64(seed),
        }
    }

    pub fn name(&self) -> String {
        self.fields[0].text().trim().to_owned()
    }

    pub fn method(&self) -> LoginMethod {
        self.method
    }

    /// Goes to the password of an account that the player has used before.
    pub fn ask_for_password(&mut self) {
        (self.method, self.caret) = (LoginMethod::SignIn, 1);
    }

    /// The name and credential to join with, once the form has been sent. The host adds a guest's proof.
    pub fn take_request(&mut self) -> Option<(String, Credential)> {
        self.request.take()
    }

    /// Shows that the host is joining, as it does by itself once it has been sent.
    pub fn wait(&mut self) {
        (self.is_waiting, self.error_text) = (true, None);
    }

    /// It turns false if the player cancels, and the host should then give up joining.
    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    /// Forgets the passwords, and is ready to be filled in again.
    pub fn reset(&mut self) {
        self.fields[1..].fill_with(empty_password);
        (self.caret, self.error_text, self.request, self.is_waiting) = (self.caret.min(1), None, None, false);
    }

    /// Says why the player was refused or disconnected.
    pub fn fail(&mut self, reason: &str) {
        self.reset();
        self.error_text = Some(lobby::sentence(reason));
    }

    fn submit(&mut self) {
        let [_, password, again] = self.fields.each_ref().map(TextField::text);
        let (name, next) = (self.name(), self.caret + 1);
        let credential = match (self.method, check_name(&name)) {
            (_, Err(rule)) => return self.error_text = Some(lobby::sentence(&rule.to_string())),
            _ if next < self.method.fields() && self.fields[next].text().is_empty() => {
                return self.caret = next;
            }
            (LoginMethod::Guest, _) => Credential::Guest(GuestProof::default()),
            (LoginMethod::SignIn, _) => Credential::Password(password),
            (LoginMethod::SignUp, _) if password != again => {
                self.caret = 1;
                return self.fail("the two passwords differ");
            }
            (LoginMethod::SignUp, _) => Credential::SignUp(password, GuestProof::default()),
        };
        self.request = Some((name, credential));
        self.wait();
    }

    /// What goes under a sheet's heading. `here` says where a guest's token is kept, as in "on this computer".
    pub fn rows(&self, screen: Screen, here: &str) -> Vec<View> {
        let tabs = [
            ("Guest", LoginMethod::Guest),
            ("Sign in", LoginMethod::SignIn),
            ("Sign up", LoginMethod::SignUp),
        ];
        let tabs =
            tabs.map(|(label, tab)| option(label, tab == self.method, UiAction::Method(tab)).growing());
        let tabs = row(5.0).role(Role::Group { name: "How to join".to_owned() }).children(tabs);
        let advice = match self.method {
            LoginMethod::Guest => format!("No password is needed. The name is yours {here} only."),
            LoginMethod::SignIn => format!("You stay signed in {here}. Your password is not kept."),
            LoginMethod::SignUp => {
                "A password opens it on any computer. It has at least 8 characters.".to_owned()
            }
        };
        let fields = (0..self.method.fields()).map(|index| self.field_row(index, screen));
        let foot = [text(advice, SMALL - 1.0, theme::MUTED), submit(self.method.label())];
        [tabs, lobby::error_banner(self.error_text.as_deref())]
            .into_iter()
            .chain(fields)
            .chain(foot)
            .collect()
    }

    fn field_row(&self, index: usize, screen: Screen) -> View {
        let purpose = match (index, self.method) {
            (0, _) => FieldPurpose::Username,
            (_, LoginMethod::SignUp) => FieldPurpose::NewPassword,
            _ => FieldPurpose::CurrentPassword,
        };
        let name = if index == 2 { "Password again" } else { FIELD_NAMES[index] };
        let field = self.fields[index].view(name, "", purpose, self.caret == index);
        let generate = (index == 0 && self.method != LoginMethod::SignIn)
            .then(|| button("Invent one", UiAction::GenerateName));
        let label = note(FIELD_NAMES[index]).unbroken().role(Role::Decoration);
        let field = field.growing().on(UiAction::Field(index));
        if screen.is_narrow() {
            column(2.0).children([label, row(6.0).child(field).maybe(generate)])
        } else {
            row(6.0).children([label.wide(72.0), field]).maybe(generate)
        }
    }
}

fn empty_password() -> TextField {
    TextField::new("", MAX_PASSWORD_CHARS)
}

impl Lobby for AccountForm {
    fn heading(&self) -> &'static str {
        if self.is_waiting { lobby::CONNECTING } else { self.method.label() }
    }

    fn caret(&self) -> usize {
        self.caret
    }

    fn field(&mut self, index: usize) -> Option<&mut TextField> {
        self.fields.get_mut(index).filter(|_| !self.is_waiting)
    }

    fn press(&mut self, press: &UiAction, _: &mut Settings) {
        match *press {
            UiAction::Close => (self.request, self.is_waiting) = (None, false),
            _ if self.is_waiting => {}
            UiAction::Field(index) => self.caret = index.min(self.method.fields() - 1),
            UiAction::Method(method) => (self.method, self.caret, self.error_text) = (method, 0, None),
            UiAction::GenerateName => {
                self.fields[0] = TextField::new(&names::generate(&mut self.random), MAX_NAME_CHARS);
            }
            UiAction::Submit => self.submit(),
            _ => {}
        }
    }

    fn view(&self, _: &Settings, screen: Screen) -> View {
        let sheet = if self.is_waiting {
            lobby::connecting(&self.title)
        } else {
            let rows = scrolling(self.rows(screen, "in this browser"));
            sheet(Self::WIDTH).children([heading(&self.title).rigid(), rows])
        };
        lobby::backdrop(screen, self.heading(), sheet)
    }
}
