//! Changing and resetting passwords, and linking accounts to identities at providers.

use std::time::Duration;

use dee_admin_protocol::AdminError;
use dee_admin_protocol::accounts::Grant;
use dee_admin_protocol::sign_in::Ticket;
use dee_client_protocol::message::check_name;
use dee_model::secret::Secret;
use dee_model::tr;

use super::AccountWriter;
use crate::error::{conflict, invalid, name_taken, unauthenticated};
use crate::reader::Avatars;
use crate::rows::{Bearer, ChangeLog, Identity, Owner};
use crate::secrets::SecretSource;

/// An operator may have to send the link by email.
const RESET_LIFETIME: Duration = Duration::from_secs(86_400);
/// Long enough to think of a name.
const TICKET_LIFETIME: Duration = Duration::from_secs(600);
const MAX_LINKS: usize = 8;
pub(super) const TICKET_PREFIX: &str = "ticket_";

/// Whether a secret is meant as a provider's ticket, even one that has been spent.
pub fn is_ticket(secret: &str) -> bool {
    secret.starts_with(TICKET_PREFIX)
}

impl<A: Avatars, C: ChangeLog> AccountWriter<'_, A, C> {
    /// Issues the code that sets an account's password once, in place of any earlier one.
    pub fn issue_reset(&mut self, secrets: &mut SecretSource, name: &str) -> Result<Grant, AdminError> {
        let name = self.reader().find(name)?.name;
        Ok(self.issue(secrets, Bearer::Reset(name), Some(RESET_LIFETIME)))
    }

    /// Sets a password, and puts out whoever had come in without it. That spends any reset code.
    pub fn replace_password(&mut self, name: &str, hash: String) {
        self.end_sessions(name, 0);
        self.revoke_single_use(&Bearer::Reset(name.to_owned()));
        self.edit_profile(name, |profile| {
            (profile.password, profile.owner) = (Some(hash), Owner::Operator);
            profile.kicked = Some(tr!("the account's password has been changed; sign in again").to_owned());
        });
    }

    /// For an identity whose provider has vouched for it.
    pub fn issue_ticket(&mut self, secrets: &mut SecretSource, identity: Identity) -> Ticket {
        let account = self.profiles.linked_to(&identity).map(|profile| profile.name.clone());
        Ticket { ticket: self.issue(secrets, Bearer::Ticket(identity), Some(TICKET_LIFETIME)).token, account }
    }

    /// Spends a ticket, and returns its identity's account, which is made under `new_name` if there is none. A
    /// refusal leaves the ticket unspent.
    pub fn redeem_ticket(&mut self, ticket: &Secret, new_name: &str) -> Result<String, AdminError> {
        let identity = self.reader().identity(ticket)?.clone();
        let name = match self.profiles.linked_to(&identity) {
            Some(profile) => profile.name.clone(),
            None if self.reader().exists(new_name) => return Err(name_taken(new_name)),
            None => {
                check_name(new_name).map_err(invalid)?;
                self.reader().check_name_is_free(new_name)?;
                new_name.to_owned()
            }
        };
        self.spend_ticket(identity, &name).map(|()| name)
    }

    /// Spends a ticket to link its identity to the account that a session's or a guest's token opens.
    pub fn link(&mut self, ticket: &Secret, name: &str, token: &Secret) -> Result<(), AdminError> {
        let identity = self.reader().identity(ticket)?.clone();
        if !self.reader().is_own_token(name, token) {
            return Err(unauthenticated(format!("the token is not for {name:?}")));
        }
        match self.profiles.linked_to(&identity) {
            Some(other) if other.name != name => {
                Err(conflict(tr!("that sign-in is linked to another account").into()))
            }
            None if self.profiles.get(name).is_some_and(|profile| profile.links.len() >= MAX_LINKS) => {
                Err(conflict(format!("an account may be linked to at most {MAX_LINKS} sign-ins")))
            }
            _ => self.spend_ticket(identity, name),
        }
    }

    fn spend_ticket(&mut self, identity: Identity, name: &str) -> Result<(), AdminError> {
        self.reader().check_ban(name)?;
        self.revoke_single_use(&Bearer::Ticket(identity.clone()));
        if self.profiles.linked_to(&identity).is_none() {
            self.edit_profile(name, |profile| {
                profile.links.push(identity);
                if profile.owner == Owner::Unclaimed {
                    profile.owner = Owner::Operator;
                }
            });
        }
        Ok(())
    }
}
