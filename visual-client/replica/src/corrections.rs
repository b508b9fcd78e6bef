//! Keeps count of how far the server's states have been from the predicted ones.

/// The most errors that wait to be taken. Later ones are dropped.
const MAX_RECORDED_ERRORS: usize = 4096;

/// How often, and how far, the server has corrected the predicted avatar, or what it steers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Corrections {
    pub count: u64,
    /// The furthest that one has moved it.
    pub largest_m: f64,
}

/// How a state from the server compared with the prediction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Verdict {
    Agreed,
    /// The prediction has been moved by so many metres.
    Corrected(f64),
    /// There was nothing to compare: the state was stale, the rules had moved the avatar, or none was predicted.
    Unjudged,
}

#[derive(Debug, Default)]
pub(crate) struct CorrectionLog {
    totals: Corrections,
    /// `None` until they are first asked for.
    errors_m: Option<Vec<f64>>,
}

impl CorrectionLog {
    pub(crate) fn record(&mut self, verdict: Verdict) {
        let error_m = match verdict {
            Verdict::Unjudged => return,
            Verdict::Agreed => 0.0,
            Verdict::Corrected(metres) => {
                self.totals.count += 1;
                self.totals.largest_m = self.totals.largest_m.max(metres);
                metres
            }
        };
        if let Some(errors_m) = self.errors_m.as_mut().filter(|it| it.len() < MAX_RECORDED_ERRORS) {
            errors_m.push(error_m);
        }
    }

    pub(crate) fn totals(&self) -> Corrections {
        self.totals
    }

    pub(crate) fn take_errors(&mut self) -> Vec<f64> {
        self.errors_m.replace(Vec::new()).unwrap_or_default()
    }
}
