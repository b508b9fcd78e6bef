//! Checks credentials: guests' tokens, session tokens and passwords.
//!
//! Argon2 is slow on purpose, so each password is a job for the rules' shell to run on another thread.

mod tokens;

use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;

use dee_admin_protocol::accounts::Grant;
use dee_admin_protocol::{AdminError, AdminErrorKind, AdminReply, RequestId};
use dee_client_protocol::message::{Credential, GuestProof, Hello, check_name};
use dee_cluster_protocol::message::{ClientOrigin, ToManager};
use dee_model::asset::Hash;
use dee_model::ids::NodeId;
use dee_model::secret::Secret;

pub(crate) use self::tokens::Secrets;
use crate::accounts::attempts::{Attempts, Source};
use crate::accounts::guests::{Owner, Right, taken};
use crate::accounts::passwords::Work;
use crate::accounts::{PasswordJob, PasswordOutcome};
use crate::link::Link;
use crate::refusal::PlayerRefusal;
use crate::transaction::Transactions;

const MIN_PASSWORD_CHARS: usize = 8;

const MAX_PASSWORD_CHARS: usize = 256;

/// The most passwords that wait to be checked.
const MAX_WAITING: usize = 256;

const SALT_BYTES: usize = 16;

const WRONG: &str = "the name or the password is wrong";

/// Whether a connection may have the account that it asked for.
pub(crate) struct SignInVerdict {
    pub(crate) link: Link,
    pub(crate) outcome: Result<Authenticated, PlayerRefusal>,
}

pub(crate) struct Authenticated {
    /// With the account's own name.
    pub(crate) hello: Hello,
    pub(crate) right: Right,
    /// The session token that a password has earned.
    pub(crate) token: Option<Secret>,
}

/// Who is waiting to hear whether a password was right.
enum Waiter {
    Client(Link, Hello),
    /// An operator's command, and the manager that it came through.
    Command(NodeId, RequestId),
}

struct Applicant {
    name: String,
    password: Secret,
    /// For a sign-up: what shows that the account, if there is one, is its own.
    sign_up: Option<GuestProof>,
    address: Option<IpAddr>,
    waiter: Waiter,
}

impl Applicant {
    fn sources(&self) -> Vec<Source> {
        self.address.map(Source::address).into_iter().chain([Source::Account(self.name.clone())]).collect()
    }
}

pub(crate) struct SignIn {
    secrets: Secrets,
    attempts: Attempts,
    /// Each with the hash that its account had when its job was made.
    waiting: BTreeMap<u64, (Applicant, Option<String>)>,
    jobs: VecDeque<PasswordJob>,
    last_number: u64,
}

impl SignIn {
    pub(crate) fn new(entropy: &[u8]) -> Self {
        let (attempts, waiting, jobs, last_number) = Default::default();
        Self { secrets: Secrets::new(Hash::of(entropy)), attempts, waiting, jobs, last_number }
    }

    pub(crate) fn secrets(&mut self) -> &mut Secrets {
        &mut self.secrets
    }

    pub(crate) fn take_job(&mut self) -> Option<PasswordJob> {
        self.jobs.pop_front()
    }

    /// Signs in or up for an admin request, which is answered once the password has been checked.
    pub(crate) fn request(
        &mut self,
        tx: &mut Transactions,
        (name, password, address): (String, Secret, Option<IpAddr>),
        sign_up: Option<GuestProof>,
        (manager, request): (NodeId, RequestId),
    ) {
        self.queue_password(
            tx,
            Applicant { name, password, sign_up, address, waiter: Waiter::Command(manager, request) },
        );
    }

    /// Forgets the clients on connections that have gone. Their attempts still count.
    pub(crate) fn forget(&mut self, gone: impl Fn(Link) -> bool) {
        self.waiting
            .retain(|_, (applicant, _)| !matches!(applicant.waiter, Waiter::Client(link, _) if gone(link)));
        self.jobs.retain(|job| self.waiting.contains_key(&job.number));
    }

    /// Checks a connection's credential. The verdict on a password comes later, from [`Self::password_done`].
    pub(crate) fn connect(
        &mut self,
        tx: &mut Transactions,
        link: Link,
        mut hello: Hello,
        ClientOrigin { address, admitted }: ClientOrigin,
    ) -> Option<SignInVerdict> {
        let refuse = |why: PlayerRefusal| Some(SignInVerdict { link, outcome: Err(why) });
        self.forget(|other| other == link);
        if let Err(why) = check_name(&hello.name) {
            return refuse(why.to_string().into());
        }
        let name = hello.name.clone();
        let applicant = |password, sign_up, hello| {
            let (name, password, waiter) = (name.clone(), Secret(password), Waiter::Client(link, hello));
            Applicant { name, password, sign_up, address, waiter }
        };
        // A gateway's word is good only for the account's present session, whose random id it must have been shown.
        hello.resuming |= admitted;
        let opened = match std::mem::take(&mut hello.credential) {
            _ if admitted => tx.state.borrow().reopened(&name),
            Credential::Guest(proof) if tx.vm().content.guests => {
                tx.state.borrow().opened_as_guest(&name, &proof)
            }
            Credential::Guest(_) => return refuse("this game has no guests; sign up, or sign in".into()),
            Credential::Token(secret) => tx.state.borrow().opened_by(secret, &name),
            Credential::SignUp(password, proof) => {
                return self.queue_password(tx, applicant(password, Some(proof), hello));
            }
            Credential::Password(password) => {
                return self.queue_password(tx, applicant(password, None, hello));
            }
        };
        // An owner is never kept out by what others at its address have tried.
        let is_attempt = match &opened {
            Ok((_, Right::FirstVisit(_))) => address.is_some_and(|it| !it.to_canonical().is_loopback()),
            Ok(_) => false,
            Err(_) => true,
        };
        let now = tx.now();
        let counted = if is_attempt {
            self.attempts.count(&Vec::from_iter(address.map(Source::address)), now)
        } else {
            Ok(())
        };
        let opened = counted.map_err(|refusal| refusal.detail).and(opened);
        let authenticated =
            |(name, right)| Authenticated { hello: Hello { name, ..hello }, right, token: None };
        Some(SignInVerdict { link, outcome: opened.map(authenticated).map_err(PlayerRefusal::from) })
    }

    /// Finishes a sign-up or a sign-in. The answer leaves with the next commit.
    pub(crate) fn password_done(
        &mut self,
        tx: &mut Transactions,
        outcome: PasswordOutcome,
    ) -> Option<SignInVerdict> {
        let (applicant, earlier) = self.waiting.remove(&outcome.number)?;
        let stored = stored_password(tx, &applicant.name);
        let verdict = match outcome.hash {
            // Another applicant has got in first, so this one is judged again.
            _ if stored != earlier => return self.make_job(tx, applicant),
            None if applicant.sign_up.is_some() => Err(taken(&applicant.name)),
            None => Err(AdminError::new(AdminErrorKind::Unauthenticated, WRONG)),
            Some(hash) => self.grant(tx, &applicant, stored.is_none().then_some(hash)),
        };
        deliver(tx, applicant, verdict)
    }

    fn queue_password(&mut self, tx: &mut Transactions, mut applicant: Applicant) -> Option<SignInVerdict> {
        let length = applicant.password.0.chars().count();
        let least = if applicant.sign_up.is_some() { MIN_PASSWORD_CHARS } else { 0 };
        let checked = check_name(&applicant.name)
            .map_err(|why| AdminError::new(AdminErrorKind::Invalid, why.to_string()))
            .and_then(|()| {
                if !(least..=MAX_PASSWORD_CHARS).contains(&length) {
                    let why =
                        format!("a password has {MIN_PASSWORD_CHARS} to {MAX_PASSWORD_CHARS} characters");
                    return Err(AdminError::new(AdminErrorKind::Invalid, why));
                } else if self.waiting.len() >= MAX_WAITING {
                    return Err(AdminError::new(
                        AdminErrorKind::RateLimited,
                        "too many are signing in; try again in a moment",
                    ));
                }
                if applicant.sign_up.is_none() {
                    applicant.name = tx.state.borrow().meant_by(&applicant.name);
                }
                let now = tx.now();
                self.attempts.count(&applicant.sources(), now)
            });
        match checked {
            Ok(()) => self.make_job(tx, applicant),
            Err(refusal) => deliver(tx, applicant, Err(refusal)),
        }
    }

    fn make_job(&mut self, tx: &mut Transactions, applicant: Applicant) -> Option<SignInVerdict> {
        let stored = stored_password(tx, &applicant.name);
        let work = match (&stored, &applicant.sign_up) {
            (Some(hash), _) => Work::Check(hash.clone()),
            (None, Some(proof)) => {
                let right = tx.state.borrow().guest_right(&applicant.name, proof);
                if let Err(refusal) = right {
                    return deliver(tx, applicant, Err(refusal));
                }
                Work::Hash(self.secrets.draw().0[..SALT_BYTES].to_vec())
            }
            (None, None) => {
                return deliver(tx, applicant, Err(AdminError::new(AdminErrorKind::Unauthenticated, WRONG)));
            }
        };

        self.last_number += 1;
        self.jobs.push_back(PasswordJob {
            number: self.last_number,
            password: applicant.password.0.clone(),
            work,
        });
        self.waiting.insert(self.last_number, (applicant, stored));
        None
    }

    /// Lets in an applicant whose password is right, or is to be `new_hash`.
    fn grant(
        &mut self,
        tx: &mut Transactions,
        applicant: &Applicant,
        new_hash: Option<String>,
    ) -> Result<Grant, AdminError> {
        let name = &applicant.name;
        tx.state.borrow().check_ban(name)?;
        // Making accounts counts against an address, unless that is the server's own.
        let counts =
            new_hash.is_some() && applicant.address.is_some_and(|it| !it.to_canonical().is_loopback());
        if let Some((hash, proof)) = new_hash.zip(applicant.sign_up.as_ref()) {
            // Asked again, since a guest may have taken the name while the password was being hashed.
            let right = tx.state.borrow().guest_right(name, proof)?;
            tx.change(|state| {
                state.exercise(name, right);
                state.edit_profile(name, |it| (it.password, it.owner) = (Some(hash), Owner::Operator));
            });
        }
        let forgiven =
            applicant.sources().into_iter().filter(|source| !counts || matches!(source, Source::Account(_)));
        forgiven.for_each(|source| self.attempts.forgive(&source));
        Ok(self.secrets.open_session(tx, name))
    }
}

fn stored_password(tx: &Transactions, name: &str) -> Option<String> {
    tx.state.borrow().profile(name)?.password.clone()
}

/// Answers an admin request, or gives the verdict on a connection.
fn deliver(
    tx: &mut Transactions,
    applicant: Applicant,
    verdict: Result<Grant, AdminError>,
) -> Option<SignInVerdict> {
    match applicant.waiter {
        Waiter::Client(link, hello) => {
            let authenticated = |Grant { name, token, .. }| Authenticated {
                hello: Hello { name, ..hello },
                right: Right::Proven,
                token: Some(token),
            };
            Some(SignInVerdict { link, outcome: verdict.map(authenticated).map_err(PlayerRefusal::from) })
        }
        Waiter::Command(manager, request) => {
            tx.journal.reply(manager, ToManager::Answer(request, verdict.map(AdminReply::Grant)));
            None
        }
    }
}
