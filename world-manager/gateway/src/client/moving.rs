//! One player's moves between gateways: away from this one, and to it.

use std::time::Duration;

use dee_model::ids::ContentVersion;
use dee_model::time::Time;

/// How long a player stays after arriving, and after a move that failed. Each failure doubles it.
const MIN_STAY: Duration = Duration::from_secs(8);
/// A client that has failed this often cannot reach the others, and stays for good.
const MAX_ATTEMPTS: u32 = 4;
/// How long after an offer a client may still be on its way. Its inputs are passed on until then, although the
/// rules have given its session to the other gateway.
const MOVE_TIMEOUT: Duration = Duration::from_secs(5);
/// How long an arriving client's view must have been whole, which lets every zone and the rules answer.
const SETTLING_ROUNDS: u32 = 2;

#[derive(Debug, Default)]
pub(super) struct Moving {
    is_able: bool,
    attempts: u32,
    stay_until: Time,
    under_way_until: Time,
    is_superseded: bool,
    /// While it is arriving: the catalog that it has, and the rounds for which its view has been whole.
    arrival: Option<(ContentVersion, u32)>,
}

impl Moving {
    pub(super) fn arriving(now: Time, version: ContentVersion) -> Self {
        Self { is_able: true, stay_until: now + MIN_STAY, arrival: Some((version, 0)), ..Self::default() }
    }

    pub(super) fn allow(&mut self) {
        self.is_able = true;
    }

    pub(super) fn can_move(&self) -> bool {
        self.is_able && self.attempts < MAX_ATTEMPTS
    }

    pub(super) fn is_due(&self, now: Time) -> bool {
        self.can_move() && now >= self.stay_until && self.arrival.is_none() && !self.is_superseded
    }

    pub(super) fn offered(&mut self, now: Time) {
        (self.stay_until, self.under_way_until) = (now + MIN_STAY * (1 << self.attempts), now + MOVE_TIMEOUT);
        self.attempts += 1;
    }

    /// Notes that the session has connected elsewhere, and says whether that is its move.
    pub(super) fn supersede(&mut self, now: Time) -> bool {
        self.is_superseded = now < self.under_way_until;
        self.is_superseded
    }

    pub(super) fn is_superseded(&self) -> bool {
        self.is_superseded
    }

    /// Whether it has lost its session here and has not left, so that it must connect again.
    pub(super) fn is_stranded(&self, now: Time) -> bool {
        self.is_superseded && now >= self.under_way_until
    }

    /// The version of an arriving client's catalog.
    pub(super) fn arriving_with(&self) -> Option<ContentVersion> {
        self.arrival.map(|(version, _)| version)
    }

    /// Counts a round of an arrival, and says whether that ends it.
    pub(super) fn settle(&mut self, is_view_whole: bool) -> bool {
        let settle = |(_, rounds): &mut (_, u32)| {
            *rounds += u32::from(is_view_whole);
            is_view_whole && *rounds > SETTLING_ROUNDS
        };
        self.arrival.take_if(settle).is_some()
    }
}
