//! Signing up and in. Argon2 is slow on purpose, so each password is a job for the rules' shell to run elsewhere.

use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use dee_admin_protocol::accounts::Grant;
use dee_admin_protocol::{AdminError, AdminErrorKind, AdminReply, RequestId};
use dee_client_protocol::message::{GuestProof, Hello, check_name};
use dee_cluster_protocol::message::ToManager;
use dee_model::ids::NodeId;
use dee_model::secret::Secret;
use dee_model::time::Time;
use unicode_normalization::UnicodeNormalization;

use super::attempts::{Attempts, Source};
use super::guests::{Owner, taken};
use crate::Conceptual;
use crate::players::Link;

const MIN_PASSWORD_CHARS: usize = 8;
const MAX_PASSWORD_CHARS: usize = 256;
/// The most passwords that wait to be checked.
const MAX_WAITING: usize = 256;
const SALT_BYTES: usize = 16;

const WRONG: &str = "the name or the password is wrong";

/// A password to hash or to check, which takes some tens of milliseconds.
pub struct PasswordJob {
    number: u64,
    password: String,
    work: Work,
}

enum Work {
    Hash(Vec<u8>),
    Check(String),
}

/// What a [`PasswordJob`] came to.
pub struct PasswordOutcome {
    number: u64,
    /// The hash that the password has or was found to match.
    hash: Option<String>,
}

impl PasswordJob {
    /// Does the work, on any thread.
    pub fn run(self) -> PasswordOutcome {
        // Keyboards differ in how they compose an accent.
        let (argon2, password) = (Argon2::default(), self.password.nfkc().collect::<String>());
        let hash = match self.work {
            Work::Hash(salt) => {
                argon2.hash_password_with_salt(password.as_bytes(), &salt).ok().map(|it| it.to_string())
            }
            Work::Check(hash) => {
                argon2.verify_password(password.as_bytes(), hash.as_str()).is_ok().then_some(hash)
            }
        };
        PasswordOutcome { number: self.number, hash }
    }
}

/// Who is waiting to hear whether a password was right.
pub(super) enum Waiter {
    Client(Link, Hello),
    /// An operator's command, and the manager that it came through.
    Command(NodeId, RequestId),
}

pub(super) struct Applicant {
    pub(super) name: String,
    pub(super) password: Secret,
    /// For a sign-up: what shows that the account, if there is one, is its own.
    pub(super) sign_up: Option<GuestProof>,
    pub(super) address: Option<IpAddr>,
    pub(super) waiter: Waiter,
}

impl Applicant {
    fn sources(&self) -> Vec<Source> {
        self.address.map(Source::address).into_iter().chain([Source::Account(self.name.clone())]).collect()
    }
}

#[derive(Default)]
pub(super) struct Desk {
    attempts: Attempts,
    /// Each with the hash that its account had when its job was made.
    waiting: BTreeMap<u64, (Applicant, Option<String>)>,
    jobs: VecDeque<PasswordJob>,
    last_number: u64,
}

impl Desk {
    /// Counts against its address a connection that has failed, or that is to make an account.
    pub(super) fn count_attempt(&mut self, address: Option<IpAddr>, now: Time) -> Result<(), AdminError> {
        self.attempts.count(&Vec::from_iter(address.map(Source::address)), now)
    }

    /// Forgets the clients on connections that have gone. Their attempts still count.
    pub(super) fn forget(&mut self, gone: impl Fn(Link) -> bool) {
        self.waiting
            .retain(|_, (applicant, _)| !matches!(applicant.waiter, Waiter::Client(link, _) if gone(link)));
        self.jobs.retain(|job| self.waiting.contains_key(&job.number));
    }
}

impl Conceptual {
    /// The next password to work on. Its outcome goes to [`Self::password_done`].
    pub fn take_password_job(&mut self) -> Option<PasswordJob> {
        self.accounts.desk.jobs.pop_front()
    }

    /// Finishes a sign-up or a sign-in. The answer leaves with the next commit.
    pub fn password_done(&mut self, now: Time, outcome: PasswordOutcome) {
        self.set_now(now);
        let Some((applicant, earlier)) = self.accounts.desk.waiting.remove(&outcome.number) else { return };
        let stored = self.stored_password(&applicant.name);
        let verdict = match outcome.hash {
            _ if self.stopped => return,
            // Another applicant has got in first, so this one is judged again.
            _ if stored != earlier => return self.assign(applicant),
            None if applicant.sign_up.is_some() => Err(taken(&applicant.name)),
            None => Err(AdminError::new(AdminErrorKind::Unauthenticated, WRONG)),
            Some(hash) => self.grant(&applicant, stored.is_none().then_some(hash)),
        };
        self.tell_verdict(applicant, verdict);
    }

    pub(super) fn apply(&mut self, mut applicant: Applicant) {
        let length = applicant.password.0.chars().count();
        let least = if applicant.sign_up.is_some() { MIN_PASSWORD_CHARS } else { 0 };
        let checked = check_name(&applicant.name)
            .map_err(|why| AdminError::new(AdminErrorKind::Invalid, why))
            .and_then(|()| {
                if !(least..=MAX_PASSWORD_CHARS).contains(&length) {
                    let why =
                        format!("a password has {MIN_PASSWORD_CHARS} to {MAX_PASSWORD_CHARS} characters");
                    return Err(AdminError::new(AdminErrorKind::Invalid, why));
                } else if self.accounts.desk.waiting.len() >= MAX_WAITING {
                    return Err(AdminError::new(
                        AdminErrorKind::RateLimited,
                        "too many are signing in; try again in a moment",
                    ));
                }
                if applicant.sign_up.is_none() {
                    applicant.name = self.state.borrow().meant_by(&applicant.name);
                }
                let now = self.now();
                self.accounts.desk.attempts.count(&applicant.sources(), now)
            });
        match checked {
            Ok(()) => self.assign(applicant),
            Err(refusal) => self.tell_verdict(applicant, Err(refusal)),
        }
    }

    fn stored_password(&self, name: &str) -> Option<String> {
        self.state.borrow().profile(name)?.password.clone()
    }

    fn assign(&mut self, applicant: Applicant) {
        let stored = self.stored_password(&applicant.name);
        let work = match (&stored, &applicant.sign_up) {
            (Some(hash), _) => Work::Check(hash.clone()),
            (None, Some(proof)) => {
                let right = self.state.borrow().guest_right(&applicant.name, proof);
                if let Err(refusal) = right {
                    return self.tell_verdict(applicant, Err(refusal));
                }
                Work::Hash(self.accounts.draw().0[..SALT_BYTES].to_vec())
            }
            (None, None) => {
                return self
                    .tell_verdict(applicant, Err(AdminError::new(AdminErrorKind::Unauthenticated, WRONG)));
            }
        };
        let desk = &mut self.accounts.desk;
        desk.last_number += 1;
        desk.jobs.push_back(PasswordJob {
            number: desk.last_number,
            password: applicant.password.0.clone(),
            work,
        });
        desk.waiting.insert(desk.last_number, (applicant, stored));
    }

    /// Lets in an applicant whose password is right, or is to be `new_hash`.
    fn grant(&mut self, applicant: &Applicant, new_hash: Option<String>) -> Result<Grant, AdminError> {
        let name = &applicant.name;
        self.state.borrow().check_ban(name)?;
        // Making accounts counts against an address, unless that is the server's own.
        let counts =
            new_hash.is_some() && applicant.address.is_some_and(|it| !it.to_canonical().is_loopback());
        if let Some((hash, proof)) = new_hash.zip(applicant.sign_up.as_ref()) {
            // Asked again, since a guest may have taken the name while the password was being hashed.
            let right = self.state.borrow().guest_right(name, proof)?;
            self.change(|state| {
                state.exercise(name, right);
                state.edit_profile(name, |it| (it.password, it.owner) = (Some(hash), Owner::Operator));
            });
        }
        let forgiven =
            applicant.sources().into_iter().filter(|source| !counts || matches!(source, Source::Account(_)));
        forgiven.for_each(|source| self.accounts.desk.attempts.forgive(&source));
        Ok(self.open_session(name))
    }

    fn tell_verdict(&mut self, applicant: Applicant, verdict: Result<Grant, AdminError>) {
        match applicant.waiter {
            Waiter::Client(link, hello) => self.admit_applicant(link, hello, verdict),
            Waiter::Command(manager, call) => {
                let answer = verdict.map(AdminReply::Grant);
                self.journal.reply(manager, ToManager::Answer(call, answer));
            }
        }
    }
}
