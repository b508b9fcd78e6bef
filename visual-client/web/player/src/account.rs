//! The title screen with its account form, and what they ask of the page.

use std::sync::Arc;

use dee_client_protocol::message::{Credential, ToClient};
use dee_model::asset::Hash;
use dee_model::theme::TitleScreen;
use dee_presentation::assets::AssetLibrary;
use dee_presentation::ui::{AccountForm, Lobby};
use wasm_bindgen::prelude::*;

use crate::output::{FormCredential, PageRequest};
use crate::player::Player;

pub(crate) struct Account {
    form: AccountForm,
    title: Option<Arc<TitleScreen>>,
    seed: u64,
    /// Whether the page is joining, as far as the form has told it.
    is_joining: bool,
    requests: Vec<PageRequest>,
}

impl Account {
    pub(crate) fn new(seed: u32) -> Self {
        let form = AccountForm::new("", "", seed.into());
        Self { form, title: None, seed: seed.into(), is_joining: false, requests: Vec::new() }
    }

    pub(crate) fn lobby(&mut self) -> &mut dyn Lobby {
        &mut self.form
    }

    pub(crate) fn admitted(&mut self) {
        self.form.reset();
        self.is_joining = false;
    }

    pub(crate) fn request_wanted(&mut self, assets: &mut AssetLibrary) {
        for wanted in assets.take_wanted() {
            let mut listed = self.title.iter().flat_map(|title| &title.assets);
            let name = listed.find(|(_, asset)| asset.hash == wanted.hash).map(|(name, _)| name.clone());
            self.requests.extend(name.map(|name| PageRequest::FetchTitleAsset { name }));
        }
    }

    pub(crate) fn take_requests(&mut self) -> Vec<PageRequest> {
        let mut requests = std::mem::take(&mut self.requests);
        requests.extend(self.form.take_provider().map(|provider| PageRequest::SignInWith { provider }));
        requests.extend(self.take_join());
        requests
    }

    fn take_join(&mut self) -> Option<PageRequest> {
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
    pub fn reset_form(&mut self, place: &str, name: &str, is_joining: bool) {
        let account = &mut self.account;
        account.seed += 1;
        account.form = AccountForm::new(place, name, account.seed);
        account.is_joining = is_joining;
        if let Some(title) = &account.title {
            account.form.set_title(title.clone());
        }
        if is_joining {
            account.form.wait();
        }
    }

    /// Takes the gateway's answer to `/title`, and ignores anything else.
    #[wasm_bindgen(js_name = setTitle)]
    pub fn set_title(&mut self, message: &[u8]) {
        let Ok(ToClient::Title(title)) = dee_replica::decode(message) else { return };
        let title = self.account.title.insert(title.into());
        self.account.form.set_title(title.clone());
        self.language = Arc::new(title.language.clone());
    }

    /// Takes one of the title screen's assets, or nothing if it could not be fetched.
    #[wasm_bindgen(js_name = titleAssetArrived)]
    pub fn title_asset_arrived(&mut self, name: &str, bytes: Option<Vec<u8>>) {
        let Some(asset) = self.account.title.as_ref().and_then(|title| title.assets.get(name)) else {
            return;
        };
        let bytes = bytes.filter(|bytes| Hash::of(bytes) == asset.hash).map(Into::into);
        let outcome = bytes.ok_or_else(|| "the server has not sent it".to_owned());
        self.presentation.assets_mut().file_arrived(asset.hash, outcome);
    }

    #[wasm_bindgen(js_name = setQueuePlace)]
    pub fn set_queue_place(&mut self, place: Option<u32>) {
        self.account.form.set_queue_place(place);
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

    /// Has a player who is new from a provider choose a name, and then join with its ticket.
    #[wasm_bindgen(js_name = askForName)]
    pub fn ask_for_name(&mut self, suggested: &str, ticket: String) {
        self.account.form.ask_for_name(suggested, Credential::Token(ticket));
    }

    /// Answers what the player asked of their account in the world, with the reason if it failed.
    #[wasm_bindgen(js_name = accountAnswered)]
    pub fn account_answered(&mut self, refusal: Option<String>) {
        self.presentation.ui_mut().account_answered(refusal.as_deref().map_or(Ok(()), Err));
    }
}
