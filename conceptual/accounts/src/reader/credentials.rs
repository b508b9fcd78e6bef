//! What reset codes and providers' tickets are good for.

use dee_admin_protocol::AdminError;
use dee_model::secret::Secret;
use dee_model::tr;

use super::{AccountReader, Avatars};
use crate::error::unauthenticated;
use crate::rows::{Bearer, Identity, Owner};

impl<'a, A: Avatars> AccountReader<'a, A> {
    /// The account whose password a reset code sets.
    pub fn account_to_reset(self, code: &Secret) -> Result<&'a str, AdminError> {
        match self.bearer(&code.0) {
            Ok(Bearer::Reset(name)) => Ok(name),
            _ => Err(unauthenticated(tr!("this link has been used or has expired; ask for another"))),
        }
    }

    /// Whether spending a ticket to sign in would make an account.
    pub fn is_newcomer(self, ticket: &Secret) -> bool {
        self.identity(ticket).is_ok_and(|identity| self.profiles.linked_to(identity).is_none())
    }

    pub(crate) fn identity(self, ticket: &Secret) -> Result<&'a Identity, AdminError> {
        match self.bearer(&ticket.0) {
            Ok(Bearer::Ticket(identity)) => Ok(identity),
            _ => Err(unauthenticated(tr!("that sign-in has been used or has expired; sign in again"))),
        }
    }

    pub(crate) fn has_links(self, name: &str) -> bool {
        self.profiles.get(name).is_some_and(|profile| !profile.links.is_empty())
    }

    /// Whether a token is one of an account's sessions, or its guest's.
    pub(crate) fn is_own_token(self, name: &str, token: &Secret) -> bool {
        let owner = self.profiles.get(name).filter(|it| it.password.is_none()).map(|it| it.owner);
        matches!(self.bearer(&token.0), Ok(Bearer::Session(account)) if account == name)
            || owner.is_some() && owner == Owner::guest(name, &token.0)
    }
}
