//! The menu's pages for the player's account: changing its password, and linking it to a provider.

use dee_model::tr;

use super::account_form::empty_password;
use super::host::AccountRequest;
use super::lobby;
use super::role::{FieldPurpose, Role};
use super::text_field::TextField;
use super::theme::{self, SMALL};
use super::ui_action::{Page, UiAction};
use super::view::{View, column, text};
use super::widgets::{button, note, submit};

const FIELDS: [(&str, FieldPurpose); 3] = [
    (tr!("Current password, if you have one"), FieldPurpose::CurrentPassword),
    (tr!("New password"), FieldPurpose::NewPassword),
    (tr!("New password again"), FieldPurpose::NewPassword),
];

pub(super) struct AccountMenu {
    pub(super) fields: [TextField; 3],
    pub(super) caret: usize,
    request: Option<AccountRequest>,
    /// What to say if the request that is under way succeeds.
    success: Option<&'static str>,
    /// How the last request ended.
    outcome: Option<Result<&'static str, String>>,
}

impl Default for AccountMenu {
    fn default() -> Self {
        let fields = [empty_password(), empty_password(), empty_password()];
        Self { fields, caret: 0, request: None, success: None, outcome: None }
    }
}

impl AccountMenu {
    pub(super) fn submit(&mut self) {
        let [old, new, again] = self.fields.each_ref().map(TextField::text);
        if let Some(empty) = (self.caret + 1..FIELDS.len()).find(|&next| self.fields[next].text().is_empty())
        {
            self.caret = empty;
        } else if new == again {
            let (request, success) =
                (AccountRequest::ChangePassword { old, new }, tr!("Your password has been changed."));
            *self = Self { request: Some(request), success: Some(success), ..Self::default() };
        } else {
            self.fields[1..].fill_with(empty_password);
            (self.caret, self.outcome) = (1, Some(Err(tr!("The two passwords differ.").to_owned())));
        }
    }

    pub(super) fn link(&mut self, name: String) {
        let (request, success) =
            (AccountRequest::LinkProvider { name }, tr!("Your account has been linked."));
        *self = Self { request: Some(request), success: Some(success), ..Self::default() };
    }

    /// Forgets what was typed and said, when its page is left.
    pub(super) fn clear(&mut self) {
        *self = Self { request: self.request.take(), success: self.success, ..Self::default() };
    }

    pub(super) fn take_request(&mut self) -> Option<AccountRequest> {
        self.request.take()
    }

    pub(super) fn answered(&mut self, outcome: Result<(), &str>) {
        self.outcome = self.success.take().map(|success| outcome.map(|()| success).map_err(str::to_owned));
    }

    fn notice(&self) -> View {
        match &self.outcome {
            Some(Ok(words)) => column(0.0).role(Role::Alert).child(text(*words, SMALL + 1.0, theme::GOOD)),
            Some(Err(reason)) => lobby::error_banner(Some(&lobby::sentence(reason))),
            None => column(0.0).child(note(tr!("Waiting…"))).hidden(self.success.is_none()),
        }
    }

    pub(super) fn entries(&self, providers: &[(String, String)]) -> Vec<View> {
        let links = providers.iter().map(|(name, label)| {
            let label = tr!("Link {provider}", provider = dee_model::text::translatable(label));
            button(&label, UiAction::Provider(name.clone()))
        });
        let entries =
            [button(tr!("Change password"), UiAction::Menu(Page::Password))].into_iter().chain(links);
        [self.notice()].into_iter().chain(entries.map(|entry| entry.padded(12.0, 9.0))).collect()
    }

    pub(super) fn form(&self) -> Vec<View> {
        let fields = FIELDS.iter().zip(&self.fields).enumerate().map(|(index, ((name, purpose), field))| {
            let field = field.view(name, "", *purpose, self.caret == index).on(UiAction::Field(index));
            column(2.0).children([note(*name).role(Role::Decoration), field])
        });
        [self.notice()].into_iter().chain(fields).chain([submit(tr!("Change password"))]).collect()
    }
}
