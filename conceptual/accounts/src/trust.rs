//! An account's trust, from 0 to 1. Violations and reports lower it, and time restores it.

use std::time::Duration;

use dee_cluster_protocol::message::Violation;
use dee_model::time::Time;
use serde::{Deserialize, Serialize};

const REGAINED_PER_HOUR: f64 = 0.02;
/// After a violation a client is fully checked for at least this long, whatever trust it has left.
const PROBATION: Duration = Duration::from_secs(600);
/// One fault often shows several times over, so violations of one kind count once in this long.
const VIOLATION_INTERVAL: Duration = Duration::from_secs(1);
/// What a report costs, times the reporter's own trust.
const REPORT_COST: f64 = 0.05;
/// Accounts cost nothing to make, so no number of reports takes trust below this.
const REPORTED_FLOOR: f64 = 0.5;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Trust {
    /// How much was lacking at `since`.
    lost: f64,
    since: Time,
    last_violation: Option<(Violation, Time)>,
}

impl Trust {
    pub(crate) fn is_valid(&self) -> bool {
        (0.0..=1.0).contains(&self.lost)
    }

    pub(crate) fn at(&self, now: Time) -> f64 {
        1.0 - (self.lost - REGAINED_PER_HOUR * now.since(self.since).as_secs_f64() / 3600.0).max(0.0)
    }

    pub(crate) fn meets(&self, min_trust: f64, now: Time) -> bool {
        self.at(now) >= min_trust && self.violation_within(PROBATION, now).is_none()
    }

    /// `None` if the violation repeats one that has just been counted.
    pub(crate) fn after_violation(self, violation: Violation, now: Time) -> Option<Self> {
        let cost = match violation {
            Violation::FalseMove => 0.15,
            Violation::FastClock => 0.1,
            Violation::FalseShot => 0.05,
            Violation::Probing | Violation::Flooding => 0.02,
        };
        (self.violation_within(VIOLATION_INTERVAL, now) != Some(violation))
            .then(|| Self { last_violation: Some((violation, now)), ..self.lowered(cost, 0.0, now) })
    }

    pub(crate) fn after_report(self, reporter: Self, now: Time) -> Self {
        self.lowered(REPORT_COST * reporter.at(now), REPORTED_FLOOR, now)
    }

    fn lowered(self, cost: f64, floor: f64, now: Time) -> Self {
        let trust = self.at(now);
        Self { lost: 1.0 - (trust - cost).max(floor).min(trust), since: now, ..self }
    }

    fn violation_within(&self, span: Duration, now: Time) -> Option<Violation> {
        self.last_violation.filter(|(_, then)| now.since(*then) < span).map(|(violation, _)| violation)
    }
}
