//! Gives an account to a connection whose credential has been accepted, unless the account is banned.

use dee_accounts::{Access, SESSION_LIFETIME};
use dee_client_protocol::message::{Hello, ToClient};
use dee_cluster_protocol::message::ToGateway;
use dee_model::interface::PlayerRefusal;

use super::account_review::AccountReview;
use super::sessions::{Sessions, evict};
use crate::link::Link;
use crate::sign_in::{Authenticated, SignInVerdict};
use crate::transaction::Transactions;

pub(super) fn admit(
    tx: &mut Transactions,
    sessions: &mut Sessions,
    accounts: &mut AccountReview,
    verdict: SignInVerdict,
) {
    let SignInVerdict { link, outcome } = verdict;
    let admitted = outcome.and_then(|Authenticated { hello, access, token }| {
        admit_account(tx, sessions, accounts, link, &hello, access).map(|()| token)
    });
    match admitted {
        Ok(None) => {}
        Ok(Some(token)) => {
            let token = ToClient::Token(token.0, tx.now() + SESSION_LIFETIME);
            tx.journal.reply(link.0, ToGateway::Client(link.1, token));
        }
        Err(refusal) => evict(tx, link, &refusal.0),
    }
}

fn admit_account(
    tx: &mut Transactions,
    sessions: &mut Sessions,
    accounts: &mut AccountReview,
    link: Link,
    hello: &Hello,
    access: Access,
) -> Result<(), PlayerRefusal> {
    tx.state.borrow().accounts().check_ban(&hello.name)?;
    // An earlier kick must be applied first, or it would disconnect this new connection.
    accounts.review(tx, sessions);
    let is_new = !tx.state.borrow().accounts().exists(&hello.name);
    // This comes first, so that `on_spawn` and `on_join` can give the account a role.
    tx.change(|state| state.accounts_mut().claim(&hello.name, access));
    let avatar = sessions.admit(tx, link, hello).inspect_err(|_| {
        if is_new && tx.state.borrow().entities.avatar_of(&hello.name).is_none() {
            tx.change(|state| state.accounts_mut().remove_profile(&hello.name));
        }
    })?;
    accounts.admitted(tx, sessions, avatar);
    Ok(())
}
