//! Checks credentials: guests' tokens, session tokens, passwords and providers' tickets.
//!
//! Argon2 is slow on purpose, so each password is a job for the rules' shell to run on another thread.

mod providers;

use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;

use dee_accounts::{
    Access, AttemptLimiter, AttemptSource, PasswordJob, PasswordOutcome, ProviderJob, ProviderOutcome,
    SecretSource, check_password_length, is_ticket, name_taken,
};
use dee_admin_protocol::accounts::Grant;
use dee_admin_protocol::sign_in::ProviderStep;
use dee_admin_protocol::{AdminError, AdminErrorKind, AdminReply, RequestId};
use dee_client_protocol::message::{Credential, GuestProof, Hello, check_name};
use dee_cluster_protocol::message::{ClientOrigin, ToManager};
use dee_model::ids::NodeId;
use dee_model::interface::PlayerRefusal;
use dee_model::secret::Secret;
use dee_model::tr;

use self::providers::ProviderRequests;
use crate::link::Link;
use crate::transaction::Transactions;

/// The most passwords that wait to be checked. Past it, a sign-in is refused and told to try again.
const MAX_WAITING: usize = 256;
const WRONG_CREDENTIALS: &str = tr!("the name or the password is wrong");

/// Whether a connection may have the account that it asked for.
pub(crate) struct SignInVerdict {
    pub(crate) link: Link,
    pub(crate) outcome: Result<Authenticated, PlayerRefusal>,
}

pub(crate) struct Authenticated {
    /// With the account's own name.
    pub(crate) hello: Hello,
    pub(crate) access: Access,
    /// The session token that a password has earned.
    pub(crate) token: Option<Secret>,
}

/// Who is waiting to hear whether a password was right.
enum Requester {
    Client(Link, Hello),
    /// An operator's command, and the manager that it came through.
    Command(NodeId, RequestId),
}

/// Why a password is given, with what shows that the account is the giver's own.
pub(crate) enum Purpose {
    SignIn,
    SignUp(GuestProof),
    /// With the old password.
    Change(Secret),
    /// With an operator's code.
    Reset(Secret),
}

struct PasswordRequest {
    name: String,
    password: Secret,
    purpose: Purpose,
    address: Option<IpAddr>,
    requester: Requester,
}

impl PasswordRequest {
    fn sources(&self) -> Vec<AttemptSource> {
        // Others' guesses at a password must not keep its owner from resetting it.
        let account =
            (!matches!(self.purpose, Purpose::Reset(_))).then(|| AttemptSource::Account(self.name.clone()));
        self.address.map(AttemptSource::address).into_iter().chain(account).collect()
    }
}

pub(crate) struct SignIn {
    secrets: SecretSource,
    attempts: AttemptLimiter,
    /// Each with the hash that its account had when its job was made.
    waiting: BTreeMap<u64, (PasswordRequest, Option<String>)>,
    jobs: VecDeque<PasswordJob>,
    last_number: u64,
    providers: ProviderRequests,
}

impl SignIn {
    pub(crate) fn new(entropy: &[u8]) -> Self {
        let (attempts, waiting, jobs, last_number, providers) = Default::default();
        Self { secrets: SecretSource::new(entropy), attempts, waiting, jobs, last_number, providers }
    }

    pub(crate) fn secrets(&mut self) -> &mut SecretSource {
        &mut self.secrets
    }

    pub(crate) fn take_job(&mut self) -> Option<PasswordJob> {
        self.jobs.pop_front()
    }

    /// Counts a costly request against an account, as if it were a guess at its password.
    pub(crate) fn count_attempt(&mut self, tx: &Transactions, name: &str) -> Result<(), AdminError> {
        self.attempts.count(&[AttemptSource::Account(name.to_owned())], tx.now())
    }

    /// Takes a password from an admin request, which is answered once it has been checked.
    pub(crate) fn request(
        &mut self,
        tx: &mut Transactions,
        (name, password, address): (String, Secret, Option<IpAddr>),
        purpose: Purpose,
        (manager, request): (NodeId, RequestId),
    ) {
        self.queue_password(
            tx,
            PasswordRequest {
                name,
                password,
                purpose,
                address,
                requester: Requester::Command(manager, request),
            },
        );
    }

    /// Forgets the clients on connections that have gone. Their attempts still count.
    pub(crate) fn forget(&mut self, gone: impl Fn(Link) -> bool) {
        self.waiting.retain(
            |_, (applicant, _)| !matches!(applicant.requester, Requester::Client(link, _) if gone(link)),
        );
        self.jobs.retain(|job| self.waiting.contains_key(&job.number()));
    }

    /// Checks a connection's credential. The verdict on a password comes later, from [`Self::password_done`].
    pub(crate) fn connect(
        &mut self,
        tx: &mut Transactions,
        link: Link,
        mut hello: Hello,
        ClientOrigin { address, admitted, .. }: ClientOrigin,
    ) -> Option<SignInVerdict> {
        let refuse = |why: PlayerRefusal| Some(SignInVerdict { link, outcome: Err(why) });
        self.forget(|other| other == link);
        if let Err(why) = check_name(&hello.name) {
            return refuse(why.to_string().into());
        }
        let name = hello.name.clone();
        let applicant = |password, purpose, hello| {
            let (name, password, requester) =
                (name.clone(), Secret(password), Requester::Client(link, hello));
            PasswordRequest { name, password, purpose, address, requester }
        };
        // A gateway's claim that a client was admitted holds only for the account's current session, whose id is random.
        hello.resuming |= admitted;
        let opened = match std::mem::take(&mut hello.credential) {
            _ if admitted => tx.state.borrow().accounts().reopen(&name),
            Credential::Token(ticket) if is_ticket(&ticket) => {
                return Some(verdict_on(
                    link,
                    hello,
                    self.redeem_ticket(tx, &Secret(ticket), &name, address),
                ));
            }
            Credential::Guest(GuestProof { token: Some(token), pass: Some(ticket) })
                if is_ticket(&ticket.0) =>
            {
                let linked = tx.change(|state| state.accounts_mut().link(&ticket, &name, &token));
                return Some(verdict_on(link, hello, linked.map(|()| self.start_session(tx, &name))));
            }
            Credential::Guest(proof) if tx.vm().content.guests => {
                tx.state.borrow().accounts().open_as_guest(&name, &proof)
            }
            Credential::Guest(_) => {
                return refuse(tr!("this game has no guests; sign up, or sign in").into());
            }
            Credential::Token(secret) => tx.state.borrow().accounts().open_with_token(secret, &name),
            Credential::SignUp(password, proof) => {
                return self.queue_password(tx, applicant(password, Purpose::SignUp(proof), hello));
            }
            Credential::Password(password) => {
                return self.queue_password(tx, applicant(password, Purpose::SignIn, hello));
            }
        };
        // An owner is never kept out by what others at its address have tried.
        let is_attempt = match &opened {
            Ok((_, Access::FirstVisit(_))) => address.is_some_and(|it| !it.to_canonical().is_loopback()),
            Ok(_) => false,
            Err(_) => true,
        };
        let now = tx.now();
        let counted = if is_attempt {
            self.attempts.count(&Vec::from_iter(address.map(AttemptSource::address)), now)
        } else {
            Ok(())
        };
        let opened = counted.and(opened);
        let authenticated =
            |(name, access)| Authenticated { hello: Hello { name, ..hello }, access, token: None };
        Some(SignInVerdict { link, outcome: opened.map(authenticated).map_err(PlayerRefusal::from) })
    }

    /// Finishes a sign-up or a sign-in. The answer leaves with the next commit.
    pub(crate) fn password_done(
        &mut self,
        tx: &mut Transactions,
        outcome: PasswordOutcome,
    ) -> Option<SignInVerdict> {
        let (applicant, earlier) = self.waiting.remove(&outcome.number())?;
        let stored = stored_password(tx, &applicant.name);
        let verdict = match outcome.into_hash() {
            // The stored password changed while the job ran, so the check is repeated.
            _ if stored != earlier => return self.make_job(tx, applicant),
            None if matches!(applicant.purpose, Purpose::SignUp(_)) => Err(name_taken(&applicant.name)),
            None => Err(AdminError::new(AdminErrorKind::Unauthenticated, WRONG_CREDENTIALS)),
            Some(hash) => self.grant(tx, &applicant, hash),
        };
        deliver(tx, applicant, verdict)
    }

    fn queue_password(
        &mut self,
        tx: &mut Transactions,
        mut applicant: PasswordRequest,
    ) -> Option<SignInVerdict> {
        let checked = check_name(&applicant.name)
            .map_err(|why| AdminError::new(AdminErrorKind::Invalid, why.to_string()))
            .and_then(|()| {
                check_password_length(&applicant.password, !matches!(applicant.purpose, Purpose::SignIn))?;
                if self.waiting.len() >= MAX_WAITING {
                    return Err(AdminError::new(
                        AdminErrorKind::RateLimited,
                        tr!("too many are signing in; try again in a moment"),
                    ));
                }
                if matches!(applicant.purpose, Purpose::SignIn | Purpose::Change(_)) {
                    applicant.name = tx.state.borrow().accounts().resolve_name(&applicant.name);
                }
                let now = tx.now();
                self.attempts.count(&applicant.sources(), now)
            });
        match checked {
            Ok(()) => self.make_job(tx, applicant),
            Err(refusal) => deliver(tx, applicant, Err(refusal)),
        }
    }

    fn make_job(&mut self, tx: &mut Transactions, applicant: PasswordRequest) -> Option<SignInVerdict> {
        let stored = stored_password(tx, &applicant.name);
        let (number, password) = (self.last_number + 1, applicant.password.clone());
        let job = match (&stored, &applicant.purpose) {
            (_, Purpose::Reset(_)) => PasswordJob::hash(number, password, &mut self.secrets),
            (Some(hash), Purpose::Change(old)) => {
                PasswordJob::replace(number, password, (old.clone(), hash.clone()), &mut self.secrets)
            }
            (Some(hash), _) => PasswordJob::verify(number, password, hash.clone()),
            (None, Purpose::SignUp(proof)) => {
                let access = tx.state.borrow().accounts().guest_access(&applicant.name, proof);
                if let Err(refusal) = access {
                    return deliver(tx, applicant, Err(refusal));
                }
                PasswordJob::hash(number, password, &mut self.secrets)
            }
            (None, _) => {
                return deliver(
                    tx,
                    applicant,
                    Err(AdminError::new(AdminErrorKind::Unauthenticated, WRONG_CREDENTIALS)),
                );
            }
        };
        self.last_number = number;
        self.jobs.push_back(job);
        self.waiting.insert(self.last_number, (applicant, stored));
        None
    }

    /// Lets in an applicant whose password is right, or is to have this hash.
    fn grant(
        &mut self,
        tx: &mut Transactions,
        applicant: &PasswordRequest,
        hash: String,
    ) -> Result<Grant, AdminError> {
        let name = &applicant.name;
        tx.state.borrow().accounts().check_ban(name)?;
        // Making accounts counts against an address, unless that is the server's own.
        let mut counts = false;
        // Proofs are checked again, since a name may have been taken, or a code replaced, during the hashing.
        match &applicant.purpose {
            Purpose::SignUp(proof) if stored_password(tx, name).is_none() => {
                let access = tx.state.borrow().accounts().guest_access(name, proof)?;
                tx.change(|state| state.accounts_mut().sign_up(name, access, hash));
                counts = applicant.address.is_some_and(|it| !it.to_canonical().is_loopback());
            }
            Purpose::SignUp(_) | Purpose::SignIn => {}
            Purpose::Change(_) => tx.change(|state| state.accounts_mut().replace_password(name, hash)),
            Purpose::Reset(code) => {
                tx.state.borrow().accounts().account_to_reset(code)?;
                tx.change(|state| state.accounts_mut().replace_password(name, hash));
                tx.audit(name, name, "set a password with a reset link");
            }
        }
        let refunded = applicant
            .sources()
            .into_iter()
            .filter(|source| !counts || matches!(source, AttemptSource::Account(_)));
        refunded.for_each(|source| self.attempts.refund(&source));
        Ok(self.start_session(tx, name))
    }

    fn start_session(&mut self, tx: &mut Transactions, name: &str) -> Grant {
        tx.change(|state| state.accounts_mut().start_session(&mut self.secrets, name))
    }

    /// Signs in with a provider's ticket, to a new account of this name if its identity has none.
    pub(crate) fn redeem_ticket(
        &mut self,
        tx: &mut Transactions,
        ticket: &Secret,
        name: &str,
        address: Option<IpAddr>,
    ) -> Result<Grant, AdminError> {
        let is_new = tx.state.borrow().accounts().is_newcomer(ticket);
        let counted =
            address.filter(|it| is_new && !it.to_canonical().is_loopback()).map(AttemptSource::address);
        self.attempts.count(counted.as_slice(), tx.now())?;
        let name = tx.change(|state| state.accounts_mut().redeem_ticket(ticket, name))?;
        Ok(self.start_session(tx, &name))
    }

    /// Takes an admin request, which is answered once the provider has been asked unless it is refused at once.
    pub(crate) fn ask_provider(
        &mut self,
        tx: &Transactions,
        (step, address): (ProviderStep, Option<IpAddr>),
        reply_to: (NodeId, RequestId),
    ) -> Result<(), AdminError> {
        self.providers.push(tx, &mut self.attempts, (step, address), reply_to)
    }

    pub(crate) fn take_provider_job(&mut self) -> Option<ProviderJob> {
        self.providers.take_job()
    }

    pub(crate) fn provider_done(&mut self, tx: &mut Transactions, outcome: ProviderOutcome) {
        self.providers.finish(tx, &mut self.attempts, &mut self.secrets, outcome);
    }
}

fn stored_password(tx: &Transactions, name: &str) -> Option<String> {
    tx.state.borrow().accounts().password_hash(name).map(str::to_owned)
}

fn verdict_on(link: Link, hello: Hello, grant: Result<Grant, AdminError>) -> SignInVerdict {
    let authenticated = |Grant { name, token, .. }| Authenticated {
        hello: Hello { name, ..hello },
        access: Access::Proven,
        token: Some(token),
    };
    SignInVerdict { link, outcome: grant.map(authenticated).map_err(PlayerRefusal::from) }
}

/// Answers an admin request, or gives the verdict on a connection.
fn deliver(
    tx: &mut Transactions,
    applicant: PasswordRequest,
    verdict: Result<Grant, AdminError>,
) -> Option<SignInVerdict> {
    match applicant.requester {
        Requester::Client(link, hello) => Some(verdict_on(link, hello, verdict)),
        Requester::Command(manager, request) => {
            tx.journal.reply(manager, ToManager::Answer(request, verdict.map(AdminReply::Grant)));
            None
        }
    }
}
