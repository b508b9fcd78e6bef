//! A client's verbs that have no reply yet. They are sent again if the rules restart, and measured again while
//! they wait, so that each is judged by where its actor is when it runs.

use std::collections::VecDeque;
use std::time::Duration;

use dee_client_protocol::message::Act;
use dee_cluster_protocol::message::Vantage;
use dee_model::time::Time;

use crate::client::reach::Observer;

/// Nearly every verb is answered sooner than this, and so is measured only once.
const REMEASURE_AFTER: Duration = Duration::from_millis(40);

#[derive(Debug)]
struct Sent {
    act: Act,
    /// As the rules last heard it.
    vantage: Vantage,
    at: Time,
}

#[derive(Debug, Default)]
pub(crate) struct Unanswered(VecDeque<Sent>);

impl Unanswered {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn push(&mut self, act: Act, vantage: Vantage, now: Time) {
        self.0.push_back(Sent { act, vantage, at: now });
    }

    pub(crate) fn remove(&mut self, number: u64) {
        self.0.retain(|sent| sent.act.number != number);
    }

    /// Every verb, measured afresh.
    pub(crate) fn resend(&mut self, observer: Observer<'_>) -> impl Iterator<Item = (Act, Vantage)> {
        self.0.iter_mut().map(move |sent| {
            sent.vantage = observer.for_verb(&sent.act);
            (sent.act.clone(), sent.vantage.clone())
        })
    }

    /// The numbers of the waiting verbs whose measurements have changed, each with the new one.
    pub(crate) fn remeasure(&mut self, observer: Observer<'_>) -> impl Iterator<Item = (u64, Vantage)> {
        let waiting = self.0.iter_mut().filter(move |sent| observer.now.since(sent.at) >= REMEASURE_AFTER);
        waiting.filter_map(move |sent| {
            let vantage = observer.for_verb(&sent.act);
            (std::mem::replace(&mut sent.vantage, vantage.clone()) != vantage)
                .then_some((sent.act.number, vantage))
        })
    }
}
