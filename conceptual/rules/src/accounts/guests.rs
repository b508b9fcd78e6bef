//! Who owns an account that has no password.
//!
//! A guest's client makes its own token and saves it before it dials, so a lost reply cannot lock it out. The first
//! visit stores a hash of that token, which never expires.

use dee_admin_protocol::accounts::{AccountRole, StaffLog};
use dee_admin_protocol::{AdminError, AdminErrorKind};
use dee_client_protocol::message::GuestProof;
use dee_model::asset::Hash;
use serde::{Deserialize, Serialize};

use super::names::check_new_name;
use super::tokens::Bearer;
use crate::state::State;

/// A shorter token could be guessed.
const MIN_TOKEN_BYTES: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Owner {
    /// It was stored before guests had tokens, and goes to its next visitor.
    #[default]
    Unclaimed,
    /// Whoever has the token with this hash.
    Guest(Hash),
    /// No guest: it opens only to a pass, to a named token or to its password.
    Operator,
}

impl Owner {
    /// The name is hashed too, so that the store does not show which accounts share a computer.
    fn of(name: &str, token: &str) -> Option<Self> {
        (token.len() >= MIN_TOKEN_BYTES).then(|| Self::Guest(Hash::of(format!("{name}\0{token}").as_bytes())))
    }
}

/// Why a visitor may open an account that has no password.
#[derive(Clone, Copy)]
pub(crate) enum Right {
    /// It has the account's token, or an operator's pass. The account stays as it is.
    Proven,
    /// An operator has let it make the account, or take it over.
    Granted(Owner),
    /// The account is new or unclaimed, and it has come first.
    FirstVisit(Owner),
}

pub(crate) fn taken(name: &str) -> AdminError {
    AdminError::new(
        AdminErrorKind::Conflict,
        format!("the name {name:?} is taken, as is any that looks like it"),
    )
}

impl State {
    /// Decides whether a visitor may open, or make, the account of this name without a password.
    pub(crate) fn guest_right(&self, name: &str, proof: &GuestProof) -> Result<Right, AdminError> {
        let refuse = |why: String| Err(AdminError::new(AdminErrorKind::Conflict, why));
        let visitor = proof.token.as_ref().and_then(|token| Owner::of(name, &token.0));
        let bearer = proof.pass.as_ref().and_then(|pass| self.bearer(&pass.0).ok());
        let has_pass = matches!(bearer, Some(Bearer::Pass));
        let (profile, granted) = (self.profile(name), Right::Granted(visitor.unwrap_or(Owner::Operator)));
        if profile.is_some_and(|profile| profile.password.is_some()) {
            return refuse(format!("{name:?} has a password; sign in with it"));
        } else if matches!(bearer, Some(Bearer::Named(account, _)) if account == name) {
            return Ok(granted);
        } else if !self.has_account(name) {
            self.check_name_is_free(name)?;
        }
        match (profile.map(|profile| profile.owner), visitor) {
            (None, _) if has_pass && !self.has_account(name) => Ok(granted),
            _ if has_pass => Ok(Right::Proven),
            (Some(owner), Some(visitor)) if owner == visitor => Ok(Right::Proven),
            (None | Some(Owner::Unclaimed), _) if !self.roster().named_tokens.contains_key(name) => {
                Ok(Right::FirstVisit(visitor.unwrap_or(Owner::Operator)))
            }
            _ => refuse(format!(
                "the name {name:?} is taken; if it is yours, play from the computer that first used it, or ask the \
                 world's operator for a token"
            )),
        }
    }

    /// Says why a new account cannot have this name, if it cannot.
    pub(crate) fn check_name_is_free(&self, name: &str) -> Result<(), AdminError> {
        check_new_name(name)?;
        let roster = self.roster();
        match roster.account_names.like(name).chain(roster.token_names.like(name)).next() {
            Some(other) if other == name => Err(taken(name)),
            Some(other) => Err(AdminError::new(
                AdminErrorKind::Conflict,
                format!("that name looks too like {other:?}, which is taken"),
            )),
            None => Ok(()),
        }
    }

    /// Records whose an account is, as its visitor comes in.
    pub(crate) fn exercise(&mut self, name: &str, right: Right) {
        let (Right::Granted(owner) | Right::FirstVisit(owner)) = right else { return };
        // Anyone could have been first, so none of the account's powers come with it.
        let is_staff = self.profile(name).is_some_and(|profile| profile.role != AccountRole::Player);
        if is_staff && matches!(right, Right::FirstVisit(_)) {
            self.write_down(
                StaffLog::Audit,
                "rules",
                name,
                "set role to player, as its next visitor claimed it",
            );
            self.edit_profile(name, |profile| profile.role = AccountRole::Player);
        }
        self.edit_profile(name, |profile| profile.owner = owner);
    }

    /// Whether a stranger could still get this account by asking for it.
    pub(crate) fn is_unclaimed(&self, name: &str) -> bool {
        self.profile(name).is_none_or(|it| it.password.is_none() && it.owner == Owner::Unclaimed)
            && !self.roster().named_tokens.contains_key(name)
    }
}
