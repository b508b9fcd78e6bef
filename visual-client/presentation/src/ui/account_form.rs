//! The form for playing as a guest, signing in and signing up.

use std::sync::Arc;

use dee_client_protocol::limits::MAX_NAME_CHARS;
use dee_client_protocol::message::{Credential, GuestProof, check_name};
use dee_model::text::{self, translatable};
use dee_model::theme::TitleScreen;
use dee_model::tr;
use rand::SeedableRng;
use rand_pcg::Pcg32;

use super::lobby::{self, Lobby};
use super::role::{FieldPurpose, Role};
use super::screen::Screen;
use super::style::Length::{Percent, Units};
use super::text_field::TextField;
use super::theme::{self, SMALL};
use super::ui_action::{LoginMethod, UiAction};
use super::view::{View, column, row, text};
use super::widgets::{button, close_button, note, option, scrolling, sheet, submit};
use super::{languages, names};
use crate::settings::Settings;

const MAX_PASSWORD_CHARS: usize = 256;
const FIELD_NAMES: [&str; 3] = [tr!("Name"), tr!("Password"), tr!("Again")];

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
    title_screen: Option<Arc<TitleScreen>>,
    queue_place: Option<u32>,
    /// The provider that the player has pressed.
    provider: Option<String>,
    /// From a provider, for a new player who has yet to choose a name.
    credential: Option<Credential>,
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
            title_screen: None,
            queue_place: None,
            provider: None,
            credential: None,
        }
    }

    pub fn set_title(&mut self, screen: Arc<TitleScreen>) {
        if !screen.title.is_empty() {
            self.title.clone_from(&screen.title);
        }
        if !screen.guests && self.method == LoginMethod::Guest {
            self.method = LoginMethod::SignIn;
        }
        self.title_screen = Some(screen);
    }

    /// The player's place, from 1, while the gateway is full.
    pub fn set_queue_place(&mut self, place: Option<u32>) {
        self.queue_place = place;
    }

    /// The name of the provider to sign in with, once the player has pressed its button.
    pub fn take_provider(&mut self) -> Option<String> {
        self.provider.take()
    }

    /// Asks only for a name, for a player whom a provider has signed in for the first time.
    pub fn ask_for_name(&mut self, suggested: &str, credential: Credential) {
        self.reset();
        self.fields[0] = TextField::new(suggested, MAX_NAME_CHARS);
        (self.caret, self.credential) = (0, Some(credential));
    }

    fn field_count(&self) -> usize {
        if self.credential.is_some() { 1 } else { self.method.fields() }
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
        (self.queue_place, self.provider, self.credential) = (None, None, None);
    }

    /// Says why the player was refused or disconnected.
    pub fn fail(&mut self, reason: &str) {
        let credential = self.credential.take();
        self.reset();
        let reason =
            self.title_screen.as_ref().map_or(text::plain(reason), |it| it.language.translate(reason));
        (self.error_text, self.credential) = (Some(lobby::sentence(&reason)), credential);
    }

    fn submit(&mut self) {
        let [_, password, again] = self.fields.each_ref().map(TextField::text);
        let (name, next) = (self.name(), self.caret + 1);
        let credential = match (self.method, check_name(&name)) {
            (_, Err(rule)) => return self.error_text = Some(lobby::sentence(&rule.to_string())),
            _ if self.credential.is_some() => self.credential.clone().unwrap_or_default(),
            _ if next < self.method.fields() && self.fields[next].text().is_empty() => {
                return self.caret = next;
            }
            (LoginMethod::Guest, _) => Credential::Guest(GuestProof::default()),
            (LoginMethod::SignIn, _) => Credential::Password(password),
            (LoginMethod::SignUp, _) if password != again => {
                self.caret = 1;
                return self.fail(tr!("The two passwords differ."));
            }
            (LoginMethod::SignUp, _) => Credential::SignUp(password, GuestProof::default()),
        };
        self.request = Some((name, credential));
        self.wait();
    }

    /// The game's title over the form, or over how joining is going. `here` says where a guest's token is kept, as
    /// in "on this computer".
    pub fn sheet(&self, screen: Screen, here: &str, closable: bool) -> View {
        let is_cramped = screen.is_short() || screen.is_narrow();
        let title = text(&self.title, if is_cramped { 26.0 } else { 46.0 }, theme::ACCENT).cut(60);
        let title = title.in_heading_font().role(Role::Heading);
        let tagline = self
            .title_screen
            .as_ref()
            .and_then(|it| it.theme.tagline.as_ref())
            .filter(|_| !screen.is_short());
        let tagline =
            tagline.map(|line| text(line, if is_cramped { SMALL } else { 17.0 }, theme::INK).cut(200));
        let masthead = [title]
            .into_iter()
            .chain(tagline)
            .map(|line| column(0.0).centred().child(line.centred().shadowed()));
        let sheet = match self.queue_place.filter(|_| self.is_waiting) {
            Some(place) => lobby::connecting(&lobby::queued(place)),
            None if self.is_waiting => lobby::connecting(&self.title),
            None => sheet(Self::WIDTH).child(scrolling(self.rows(screen, here, closable))),
        };
        let page = column(if is_cramped { 6.0 } else { 18.0 }).wide(720.0).centred();
        let page = page.styled(|style| (style.max_height, style.min_height) = (Percent(100.0), Units(0.0)));
        page.children([
            column(4.0).rigid().styled(|style| style.width = Percent(100.0)).children(masthead),
            sheet,
        ])
    }

    fn rows(&self, screen: Screen, here: &str, closable: bool) -> Vec<View> {
        let error = lobby::error_banner(self.error_text.as_deref());
        let fields = (0..self.field_count()).map(|index| self.field_row(index, screen));
        if self.credential.is_some() {
            let top = row(5.0).children([note(self.heading()).growing(), close_button(UiAction::Dismiss)]);
            return [top, error].into_iter().chain(fields).chain([submit(tr!("Play"))]).collect();
        }
        let title = self.title_screen.as_deref();
        let tabs = [
            (tr!("Guest"), LoginMethod::Guest),
            (tr!("Sign in"), LoginMethod::SignIn),
            (tr!("Sign up"), LoginMethod::SignUp),
        ];
        let tabs = tabs.into_iter().skip(title.is_some_and(|it| !it.guests).into());
        let tabs =
            tabs.map(|(label, tab)| option(label, tab == self.method, UiAction::Method(tab)).growing());
        let tabs = row(5.0).role(Role::Group { name: tr!("How to join").to_owned() }).children(tabs);
        let tabs = tabs.children(closable.then(|| close_button(UiAction::Dismiss)));
        let here = translatable(here);
        let advice = match self.method {
            LoginMethod::Guest => tr!("No password is needed. The name is yours {here} only.", here = here),
            LoginMethod::SignIn => tr!("You stay signed in {here}. Your password is not kept.", here = here),
            LoginMethod::SignUp => {
                tr!("A password opens it on any computer. It has at least 8 characters.").to_owned()
            }
        };
        let foot = [text(advice, SMALL - 1.0, theme::MUTED), submit(self.method.label())];
        let providers = title.iter().flat_map(|it| &it.providers).map(|(name, label)| {
            let label = tr!("Sign in with {provider}", provider = translatable(label));
            button(&label, UiAction::Provider(name.clone())).padded(16.0, 7.0)
        });
        let languages =
            title.map(|it| languages::options(&it.locales, &it.language.locale)).unwrap_or_default();
        let choice = row(4.0)
            .flowing()
            .centred()
            .padded(0.0, 4.0)
            .role(Role::Group { name: tr!("Language").to_owned() });
        let choice = choice.hidden(languages.is_empty()).children(languages);
        [tabs, error].into_iter().chain(fields).chain(foot).chain(providers).chain([choice]).collect()
    }

    fn field_row(&self, index: usize, screen: Screen) -> View {
        let purpose = match (index, self.method) {
            (0, _) => FieldPurpose::Username,
            (_, LoginMethod::SignUp) => FieldPurpose::NewPassword,
            _ => FieldPurpose::CurrentPassword,
        };
        let name = if index == 2 { tr!("Password again") } else { FIELD_NAMES[index] };
        let field = self.fields[index].view(name, "", purpose, self.caret == index);
        let generate = (index == 0 && (self.method != LoginMethod::SignIn || self.credential.is_some()))
            .then(|| button(tr!("Invent one"), UiAction::GenerateName));
        let label = note(FIELD_NAMES[index]).role(Role::Decoration);
        let field = field.growing().on(UiAction::Field(index));
        if screen.is_narrow() {
            column(2.0).children([label, row(6.0).child(field).maybe(generate)])
        } else {
            row(6.0)
                .children([column(0.0).rigid().styled(|style| style.width = Units(84.0)).child(label), field])
                .maybe(generate)
        }
    }
}

pub(super) fn empty_password() -> TextField {
    TextField::new("", MAX_PASSWORD_CHARS)
}

impl Lobby for AccountForm {
    fn heading(&self) -> &'static str {
        match &self.credential {
            _ if self.is_waiting => lobby::CONNECTING,
            Some(_) => tr!("Choose your name"),
            None => self.method.label(),
        }
    }

    fn caret(&self) -> usize {
        self.caret
    }

    fn field(&mut self, index: usize) -> Option<&mut TextField> {
        self.fields.get_mut(index).filter(|_| !self.is_waiting)
    }

    fn press(&mut self, press: &UiAction, _: &mut Settings) {
        match *press {
            UiAction::Close if self.is_waiting => (self.request, self.is_waiting) = (None, false),
            UiAction::Close => self.credential = None,
            _ if self.is_waiting => {}
            UiAction::Field(index) => self.caret = index.min(self.field_count() - 1),
            UiAction::Provider(ref name) => self.provider = Some(name.clone()),
            UiAction::Method(method) => (self.method, self.caret, self.error_text) = (method, 0, None),
            UiAction::GenerateName => {
                self.fields[0] = TextField::new(&names::generate(&mut self.random), MAX_NAME_CHARS);
            }
            UiAction::Submit => self.submit(),
            _ => {}
        }
    }

    fn view(&self, _: &Settings, screen: Screen) -> View {
        lobby::backdrop(screen, self.heading(), self.sheet(screen, tr!("in this browser"), false))
    }

    fn title_screen(&self) -> Option<&Arc<TitleScreen>> {
        self.title_screen.as_ref()
    }
}
