//! What a bot without a brain does: it walks or drives, turns every two seconds, and may use a verb on itself.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_model::input::Input;
use dee_model::time::Time;
use dee_replica::{Event, Replica};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

const TURN_EVERY: Duration = Duration::from_secs(2);
const ACT_EVERY: Duration = Duration::from_secs(5);

/// Drives one bot. It has no socket or clock, and a seed decides all that it does.
#[derive(Debug)]
pub struct Wanderer {
    random: Pcg32,
    verb: Option<String>,
    /// When it next turns and next acts; nothing until it is in the world.
    due: Option<(Time, Time)>,
    /// When each unanswered verb was used.
    pending: BTreeMap<u64, Time>,
}

impl Wanderer {
    /// A bot that uses `verb`, if there is one, on its own avatar every five seconds.
    pub fn new(seed: u64, verb: Option<String>) -> Self {
        Self { random: Pcg32::seed_from_u64(seed), verb, due: None, pending: BTreeMap::new() }
    }

    /// Does what is due.
    pub fn think(&mut self, now: Time, replica: &mut Replica) {
        let Some(avatar) = replica.avatar().filter(|_| replica.is_admitted()) else { return };
        let (mut turn_at, mut act_at) = self.due.unwrap_or_else(|| {
            // Each starts at its own point in the cycle, so that a crowd does not turn as one.
            self.turn(replica);
            (now + TURN_EVERY.mul_f64(self.random.random()), now + ACT_EVERY.mul_f64(self.random.random()))
        });
        if advance_deadline(&mut turn_at, TURN_EVERY, now) {
            self.turn(replica);
        }
        if let Some(verb) = &self.verb
            && advance_deadline(&mut act_at, ACT_EVERY, now)
        {
            self.pending.insert(replica.act(avatar, verb, Vec::new()), now);
        }
        self.due = Some((turn_at, act_at));
    }

    /// Takes the replica's events, and tells `replied` how long each verb took and whether it was refused.
    pub fn poll_events(&mut self, now: Time, replica: &mut Replica, mut replied: impl FnMut(Duration, bool)) {
        while let Some(event) = replica.poll_event() {
            if let Event::Reply(reply) = event
                && let Some(sent_at) = self.pending.remove(&reply.number)
            {
                replied(now.since(sent_at), reply.refusal.is_some());
            }
        }
    }

    /// How long each verb that is still unanswered has waited.
    pub fn waits(&self, now: Time) -> impl Iterator<Item = Duration> {
        self.pending.values().map(move |&sent_at| now.since(sent_at))
    }

    fn turn(&mut self, replica: &mut Replica) {
        replica.set_input(Input { heading: self.random.random(), throttle: u8::MAX, ..Input::default() });
    }
}

/// Whether `due` has come. If so it moves on by whole periods, so that a pause does not change its phase.
fn advance_deadline(due: &mut Time, period: Duration, now: Time) -> bool {
    let has_come = *due <= now;
    while *due <= now {
        *due += period;
    }
    has_come
}
