//! Trust: lowered by violations and by reports, regained with time, and what it earns.

use std::time::Duration;

use dee_admin_protocol::accounts::StaffLog;
use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{ToGateway, Violation};
use dee_model::ids::EntityId;
use dee_model::time::Time;
use serde::{Deserialize, Serialize};

use crate::Conceptual;
use crate::players::Link;
use crate::state::State;

const REGAINED_PER_HOUR: f64 = 0.02;
/// A client that has been caught is fully checked for at least this long, whatever trust it has left.
const PROBATION: Duration = Duration::from_secs(600);
/// One fault often shows several times over, so those of one kind count once in this long.
const VIOLATION_INTERVAL: Duration = Duration::from_secs(1);
const STALE_VERB_GRACE: Duration = Duration::from_secs(60);

/// What a report costs, times the reporter's own trust.
const REPORT_COST: f64 = 0.05;
/// Accounts cost nothing to make, so no number of reports takes trust below this.
const REPORTED_FLOOR: f64 = 0.5;
/// One player's reports of another count once in this long.
const REPORT_INTERVAL: Duration = Duration::from_secs(86_400);
/// The players that one may report in that time.
const MAX_REPORTS: usize = 20;

/// How often those who are fully checked are looked at again.
const REVIEW_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Trust {
    /// How much was lacking at `since`.
    lost: f64,
    since: Time,
    caught: Option<(Violation, Time)>,
}

impl Trust {
    pub(super) fn is_valid(&self) -> bool {
        (0.0..=1.0).contains(&self.lost)
    }

    pub(super) fn at(&self, now: Time) -> f64 {
        1.0 - (self.lost - REGAINED_PER_HOUR * now.since(self.since).as_secs_f64() / 3600.0).max(0.0)
    }

    fn lower(&mut self, cost: f64, floor: f64, now: Time) {
        let trust = self.at(now);
        (self.lost, self.since) = (1.0 - (trust - cost).max(floor).min(trust), now);
    }

    fn caught_within(&self, span: Duration, now: Time) -> Option<Violation> {
        self.caught.filter(|(_, then)| now.since(*then) < span).map(|(violation, _)| violation)
    }
}

fn cost(violation: Violation) -> f64 {
    match violation {
        Violation::FalseMove => 0.15,
        Violation::FastClock => 0.1,
        Violation::FalseShot => 0.05,
        Violation::Probing | Violation::Flooding => 0.02,
    }
}

impl State {
    /// The name of an avatar's account.
    pub(crate) fn account_of(&self, avatar: EntityId) -> Option<&str> {
        self.get(avatar).filter(|entity| entity.avatar)?.name.as_deref()
    }

    fn trust(&self, name: &str) -> Trust {
        self.profile(name).map(|profile| profile.trust).unwrap_or_default()
    }

    /// Files a report, or says why it does not count.
    pub(crate) fn report(&mut self, by: &str, name: &str, reason: &str) -> Result<(), &'static str> {
        let (now, cost) = (self.now, REPORT_COST * self.trust(by).at(self.now));
        let mut reported = self.profile(by).map(|profile| profile.reported.clone()).unwrap_or_default();
        reported.retain(|(_, then)| now.since(*then) < REPORT_INTERVAL);
        if by == name {
            return Err("You cannot report yourself.");
        } else if reported.iter().any(|(other, _)| other == name) {
            return Err("You have reported that player already.");
        } else if reported.len() >= MAX_REPORTS {
            return Err("You have made too many reports today.");
        }
        reported.push((name.to_owned(), now));
        self.edit_profile(by, |profile| profile.reported = reported);
        self.edit_profile(name, |profile| profile.trust.lower(cost, REPORTED_FLOOR, now));
        self.write_down(StaffLog::Reports, by, name, reason);
        Ok(())
    }
}

impl Conceptual {
    pub(crate) fn take_violation(&mut self, link: Link, violation: Violation) {
        self.actor_on(link).into_iter().for_each(|avatar| self.catch(avatar, violation));
    }

    /// An actor has asked for a verb that there is not, which an honest one does only just after a reload.
    pub(crate) fn catch_guessing(&mut self, actor: EntityId) {
        if self.accounts.content_changed.is_none_or(|then| self.now().since(then) > STALE_VERB_GRACE) {
            self.catch(actor, Violation::Probing);
        }
    }

    /// Lowers the trust of an avatar's account. A creature has none.
    fn catch(&mut self, avatar: EntityId, violation: Violation) {
        self.change(|state| {
            let (name, now) = (state.account_of(avatar)?.to_owned(), state.now);
            (state.trust(&name).caught_within(VIOLATION_INTERVAL, now) != Some(violation)).then(|| {
                state.edit_profile(&name, |profile| {
                    profile.trust.lower(cost(violation), 0.0, now);
                    profile.trust.caught = Some((violation, now));
                });
            })
        });
    }

    /// Tells a connected client whether its own moves are taken, if that has changed or it has just been admitted.
    pub(super) fn review_trust(&mut self, avatar: EntityId, admitted: bool) {
        let (now, terms) = (self.now(), self.rules.content.trusted_movement);
        let Some((gateway, connection)) = self.link_of(avatar) else { return };
        let state = self.state.borrow();
        let trust = state.account_of(avatar).map(|name| state.trust(name)).unwrap_or_default();
        let earned = terms
            .map(|terms| trust.at(now) >= terms.min_trust && trust.caught_within(PROBATION, now).is_none());
        let trusted = earned == Some(true);
        let changed = if trusted {
            self.accounts.trusted.insert(avatar)
        } else {
            self.accounts.trusted.remove(&avatar)
        };
        if changed || admitted && terms.is_some() {
            self.journal.reply(gateway, ToGateway::Client(connection, ToClient::Trusted(trusted)));
        }
        if earned == Some(false) {
            self.accounts.next_review.get_or_insert(now + REVIEW_INTERVAL);
        }
    }

    /// Reviews everyone, if the game's terms may have changed or some may have regained enough.
    pub(super) fn review_all_trust(&mut self) {
        let (now, version) = (self.now(), self.history.version());
        let due = self.accounts.next_review.take_if(|due| *due <= now).is_some();
        let earlier = std::mem::replace(&mut self.accounts.reviewed, version);
        if earlier != version && earlier.0 > 0 {
            self.accounts.content_changed = Some(now);
        }
        if earlier != version || due {
            let online = Vec::from_iter(self.state.borrow().online());
            online.into_iter().for_each(|avatar| self.review_trust(avatar, false));
        }
    }
}
