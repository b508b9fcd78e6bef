//! Issues tokens.

use std::time::Duration;

use dee_admin_protocol::AdminError;
use dee_admin_protocol::accounts::{AccountRole, Caller, Grant};
use dee_client_protocol::message::check_name;
use dee_model::asset::Hash;
use dee_model::secret::Secret;
use dee_model::time::Time;
use dee_model::value::Value;

use crate::accounts::key_of;
use crate::accounts::names::OWNER;
use crate::accounts::tokens::{Bearer, SESSION_LIFETIME, Token};
use crate::admin_errors::invalid;
use crate::limits::MAX_SECONDS;
use crate::state::State;
use crate::transaction::Transactions;

const PASS_LIFETIME: Duration = Duration::from_secs(86_400);

const MAX_NAMED_TOKENS: usize = 1000;

/// The most of those that an account has. Past it, the oldest ends.
const MAX_SESSIONS: usize = 16;

/// What tokens and salts are drawn from, and how many have been.
pub(crate) struct Secrets {
    key: Hash,
    drawn: u64,
}

impl Secrets {
    pub(crate) fn new(key: Hash) -> Self {
        Self { key, drawn: 0 }
    }

    pub(crate) fn set_key(&mut self, key: Hash) {
        self.key = key;
    }

    /// Bytes that nobody can guess who does not have the key.
    pub(super) fn draw(&mut self) -> Hash {
        self.drawn += 1;
        let key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, &self.key.0);
        Hash::of(ring::hmac::sign(&key, &self.drawn.to_le_bytes()).as_ref())
    }

    pub(crate) fn make_pass(&mut self, tx: &mut Transactions) -> Grant {
        self.issue(tx, Bearer::Pass, Some(PASS_LIFETIME))
    }

    pub(crate) fn make_token(
        &mut self,
        tx: &mut Transactions,
        name: String,
        role: AccountRole,
        seconds: Option<f64>,
    ) -> Result<Grant, AdminError> {
        check_name(&name).map_err(|why| invalid(why.to_string()))?;
        let is_known =
            |state: &State| state.has_account(&name) || state.roster().named_tokens.contains_key(&name);
        if name != OWNER && !is_known(&tx.state.borrow()) {
            tx.state.borrow().check_name_is_free(&name)?;
        }
        let seconds = seconds.map(|it| {
            crate::runtime::options::number(Value::Number(it), 0.0..=MAX_SECONDS, "a token's seconds")
        });
        let lifetime = seconds.transpose().map_err(invalid)?.map(Duration::from_secs_f64);
        tx.change(|state| {
            state.forget_expired_tokens();
            match state.revoke_token(&name) {
                Err(_) if state.roster().named_tokens.len() >= MAX_NAMED_TOKENS => {
                    Err(invalid(format!("a world may have at most {MAX_NAMED_TOKENS} named tokens")))
                }
                _ => Ok(()),
            }
        })?;
        Ok(self.issue(tx, Bearer::Named(name, role), lifetime))
    }

    pub(super) fn issue(
        &mut self,
        tx: &mut Transactions,
        bearer: Bearer,
        lifetime: Option<Duration>,
    ) -> Grant {
        let token = Secret(format!("dee_{}", self.draw()));
        tx.change(|state| {
            let (Caller { name, role }, expires) =
                (state.caller(&bearer), lifetime.map(|span| state.now + span));
            state.forget_expired_tokens();
            state.enter(key_of(&token.0), Some(Token { bearer, made: state.now, expires }));
            Grant { token, name, role, expires: expires.map(Time::seconds) }
        })
    }

    pub(super) fn open_session(&mut self, tx: &mut Transactions, name: &str) -> Grant {
        tx.change(|state| state.end_sessions(name, MAX_SESSIONS - 1));
        self.issue(tx, Bearer::Session(name.to_owned()), Some(SESSION_LIFETIME))
    }
}
