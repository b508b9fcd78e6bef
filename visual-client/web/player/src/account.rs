//! The account form, and what it asks of the page.

use dee_client_protocol::message::Credential;
use dee_presentation::ui::{AccountForm, Lobby};
use wasm_bindgen::prelude::*;

use crate::output::{FormCredential, PageRequest};
use crate::player::Player;

pub(crate) struct Account {
    form: AccountForm,
    seed: u64,
    /// Whether the page is joining, as far as the form has told it.
    is_joining: bool,
}

impl Account {
    pub(crate) fn new(seed: u32) -> Self {
        Self { form: AccountForm::new("", "", seed.into()), seed: seed.into(), is_joining: false }
    }

    pub(crate) fn lobby(&mut self) -> &mut dyn Lobby {
        &mut self.form
    }

    pub(crate) fn admitted(&mut self) {
        self.form.reset();
        self.is_joining = false;
    }

    pub(crate) fn take_request(&mut self) -> Option<PageRequest> {
        let was_joining = std::mem::replace(&mut self.is_joining, self.form.is_waiting());
        let Some((name, credential)) = self.form.take_request() else {
            return (was_joining && !self.is_joining).then_some(PageRequest::CancelJoin);
        };
        let credential = match credential {
            Credential::Guest(_) => FormCredential::Guest,
            Credential::SignUp(password, _) => FormCredential::SignUp { password },
            Credential::Password(password) => FormCredential::Password { password },
            Credential::Token(token) => FormCredential::Token { token },
        };
        Some(PageRequest::Join { name, credential })
    }
}

#[wasm_bindgen]
impl Player {
    /// Empties the form, but for the name. If the page `is_joining` without it, the form only offers to cancel.
    #[wasm_bindgen(js_name = resetForm)]
    pub fn reset_form(&mut self, title: &str, name: &str, is_joining: bool) {
        let account = &mut self.account;
        account.seed += 1;
        account.form = AccountForm::new(title, name, account.seed);
        account.is_joining = is_joining;
        if is_joining {
            account.form.wait();
        }
    }

    #[wasm_bindgen(js_name = showRefusal)]
    pub fn show_refusal(&mut self, reason: &str) {
        self.account.is_joining = false;
        self.account.form.fail(reason);
    }

    #[wasm_bindgen(js_name = askForPassword)]
    pub fn ask_for_password(&mut self) {
        self.account.form.ask_for_password();
    }
}
