//! Trust: lowered by violations and by reports, regained with time, and what it earns.

use std::time::Duration;

use dee_admin_protocol::accounts::StaffLog;
use dee_cluster_protocol::message::Violation;
use dee_model::ids::EntityId;
use dee_model::time::Time;
use serde::{Deserialize, Serialize};

use crate::state::State;

const REGAINED_PER_HOUR: f64 = 0.02;
/// A client that has been caught is fully checked for at least this long, whatever trust it has left.
pub(crate) const PROBATION: Duration = Duration::from_secs(600);
/// One fault often shows several times over, so those of one kind count once in this long.
pub(crate) const VIOLATION_INTERVAL: Duration = Duration::from_secs(1);

/// What a report costs, times the reporter's own trust.
const REPORT_COST: f64 = 0.05;
/// Accounts cost nothing to make, so no number of reports takes trust below this.
const REPORTED_FLOOR: f64 = 0.5;
/// One player's reports of another count once in this long.
const REPORT_INTERVAL: Duration = Duration::from_secs(86_400);
/// The players that one may report in that time.
const MAX_REPORTS: usize = 20;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Trust {
    /// How much was lacking at `since`.
    lost: f64,
    since: Time,
    pub(crate) caught: Option<(Violation, Time)>,
}

impl Trust {
    pub(crate) fn is_valid(&self) -> bool {
        (0.0..=1.0).contains(&self.lost)
    }

    pub(crate) fn at(&self, now: Time) -> f64 {
        1.0 - (self.lost - REGAINED_PER_HOUR * now.since(self.since).as_secs_f64() / 3600.0).max(0.0)
    }

    pub(crate) fn lower(&mut self, cost: f64, floor: f64, now: Time) {
        let trust = self.at(now);
        (self.lost, self.since) = (1.0 - (trust - cost).max(floor).min(trust), now);
    }

    pub(crate) fn caught_within(&self, span: Duration, now: Time) -> Option<Violation> {
        self.caught.filter(|(_, then)| now.since(*then) < span).map(|(violation, _)| violation)
    }
}

pub(crate) fn cost(violation: Violation) -> f64 {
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

    pub(crate) fn trust(&self, name: &str) -> Trust {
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
