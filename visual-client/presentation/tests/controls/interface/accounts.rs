//! The account form.

use std::time::Duration;

use dee_client_protocol::message::{Credential, GuestProof, check_name};
use dee_presentation::input::InputEvent;
use dee_presentation::ui::{AccountForm, FieldPurpose, Ui, ViewEvent};
use dee_presentation::{Config, Presentation};

use super::{alerts, control, dialog, field, focused};
use crate::rig::{DESKTOP, Stacked};

struct Page {
    presentation: Presentation,
    form: AccountForm,
}

impl Page {
    fn new() -> Self {
        let mut page = Self {
            presentation: Presentation::new(Config::default()),
            form: AccountForm::new("Fair", "", 1),
        };
        page.presentation.handle(InputEvent::Resized(DESKTOP));
        page.report([]);
        page
    }

    fn ui(&self) -> &Ui {
        self.presentation.ui()
    }

    fn report(&mut self, events: impl IntoIterator<Item = ViewEvent>) {
        events.into_iter().for_each(|event| self.presentation.ui_mut().handle(event));
        self.presentation.update_lobby(Duration::ZERO, &mut self.form, &Stacked);
    }

    fn click(&mut self, name: &str) {
        self.report([ViewEvent::Press { id: control(self.ui(), name).id }]);
    }

    fn fill(&mut self, name: &str, text: &str) {
        self.report([ViewEvent::Text { id: field(self.ui(), name).0, text: text.into() }]);
    }

    fn enter(&mut self, name: &str, text: &str) {
        self.fill(name, text);
        self.report([ViewEvent::Submit { id: field(self.ui(), name).0 }]);
    }
}

#[test]
fn a_guest_needs_a_name_and_may_have_one_invented() {
    let mut page = Page::new();
    page.click("Play as a guest");
    assert!(alerts(page.ui())[0].starts_with("A name has 1 to") && page.form.take_request().is_none());
    page.click("Invent one");
    page.click("Play as a guest");
    let (name, credential) = page.form.take_request().unwrap();
    assert_eq!((check_name(&name), credential), (Ok(()), Credential::default()));
    assert_eq!(dialog(page.ui()), Some("Connecting…"));
    page.click("Cancel");
    assert!(!page.form.is_waiting());
}

#[test]
fn enter_moves_through_signing_up_and_two_passwords_must_agree() {
    let mut page = Page::new();
    page.click("Sign up");
    page.enter("Name", " ada ");
    assert_eq!(focused(page.ui()).as_deref(), Some("Password"));
    page.enter("Password", "long enough");
    page.enter("Password again", "long enuogh");
    assert_eq!(alerts(page.ui()), ["The two passwords differ."]);
    assert_eq!(focused(page.ui()).as_deref(), Some("Password"));
    page.enter("Password", "long enough");
    page.enter("Password again", "long enough");
    let credential = Credential::SignUp("long enough".into(), GuestProof::default());
    assert_eq!(page.form.take_request(), Some(("ada".to_owned(), credential)));
}

#[test]
fn a_password_manager_fills_fields_that_have_no_focus_and_a_refusal_empties_the_password() {
    let mut page = Page::new();
    page.click("Sign in");
    page.fill("Password", "secret");
    page.fill("Name", "ada");
    assert_eq!(field(page.ui(), "Password").1.purpose, FieldPurpose::CurrentPassword);
    page.click("Sign in");
    assert_eq!(page.form.take_request(), Some(("ada".to_owned(), Credential::Password("secret".into()))));
    page.form.fail("wrong name or password");
    page.report([]);
    assert_eq!(alerts(page.ui()), ["Wrong name or password."]);
    assert_eq!(["Name", "Password"].map(|name| field(page.ui(), name).1.value.as_str()), ["ada", ""]);
}
