//! What the HTTP API asks of the rules. Whatever changes anything is in the audit log, in the same commit.

use dee_protocol::console::{Ask, Caller, MAX_PAGE_ITEMS, Page, Refusal, RefusalKind, Told, Window};
use dee_protocol::ids::NodeId;
use dee_protocol::operator::Call;

use crate::Conceptual;

pub(crate) fn invalid(why: impl Into<String>) -> Refusal {
    Refusal::new(RefusalKind::Invalid, why)
}

pub(crate) fn missing(why: impl Into<String>) -> Refusal {
    Refusal::new(RefusalKind::Missing, why)
}

/// The first items of a list, each of which comes with where a page would start at it.
pub(crate) fn page<T>(mut items: impl Iterator<Item = (u64, T)>, window: Window) -> Page<T> {
    let taken = items.by_ref().take(window.limit.clamp(1, MAX_PAGE_ITEMS) as usize);
    Page { items: taken.map(|(_, item)| item).collect(), next: items.next().map(|(place, _)| place) }
}

impl Conceptual {
    /// Gives nothing for a password, whose answer is sent once it has been checked.
    pub(crate) fn take_ask(
        &mut self,
        caller: &str,
        ask: Ask,
        from: (NodeId, Call),
    ) -> Option<Result<Told, Refusal>> {
        match ask {
            Ask::SignUp(name, password, address) => self.sign_in((name, password, address), true, from),
            Ask::SignIn(name, password, address) => self.sign_in((name, password, address), false, from),
            ask => {
                let audited = self.privileged(&ask);
                let told = self.answer_ask(caller, ask);
                if let Some((subject, action)) = audited.filter(|_| told.is_ok()) {
                    self.audit(caller, &subject, &action);
                }
                return Some(told);
            }
        }
        None
    }

    /// What the audit log is to say of an ask, unless it changes nothing or is noted where it is done.
    fn privileged(&self, ask: &Ask) -> Option<(String, String)> {
        Some(match ask {
            Ask::MakeToken(name, role, _) => {
                (name.clone(), format!("make a token with the role {}", role.name()))
            }
            Ask::RevokeToken(name) => (name.clone(), "revoke the token".to_owned()),
            Ask::Pass => ("pass".to_owned(), "make a pass for bots".to_owned()),
            Ask::Audit(action) => ("cluster".to_owned(), action.clone()),
            _ => return None,
        })
    }

    fn answer_ask(&mut self, caller: &str, ask: Ask) -> Result<Told, Refusal> {
        let state = self.state.clone();
        Ok(match ask {
            Ask::SignUp(..) | Ask::SignIn(..) => unreachable!("a password is answered later"),
            Ask::SignOut(token) => {
                self.change(|state| state.sign_out(&token));
                Told::Done
            }
            Ask::Whose(token) => Told::Caller(state.borrow().whose(&token)?),
            Ask::MakeToken(name, role, seconds) => Told::Grant(self.make_token(name, role, seconds)?),
            Ask::Pass => Told::Grant(self.make_pass()),
            Ask::Tokens => Told::Tokens(state.borrow().named_tokens()),
            Ask::RevokeToken(name) => self.change(|state| state.revoke_token(&name).map(|()| Told::Done))?,
            Ask::Accounts(search, filter, window) => {
                Told::Accounts(state.borrow().list_accounts(&search, filter, window))
            }
            Ask::Account(name) => Told::Account(state.borrow().known_account(&name)?),
            Ask::Moderate(name, moderation, role) => {
                let caller = Caller { name: caller.to_owned(), role };
                Told::Account(self.change(|state| state.moderate_as(&caller, &name, moderation))?)
            }
            Ask::Records(ledger, window) => Told::Records(state.borrow().list_records(ledger, window)),
            Ask::Audit(_) => Told::Done,
            _ => return Err(missing("the rules do not know that")),
        })
    }
}
