use std::sync::{Mutex, OnceLock, PoisonError};

use super::{Bound, Meter, Progress, Settings};

/// What the threads of one run share.
pub(super) struct Run<'a> {
    pub settings: &'a Settings<'a>,
    /// The problem's own bound, once the thread that computes it beside the search has finished.
    pub first_bound: OnceLock<Bound>,
    shown: Mutex<Progress>,
}

impl<'a> Run<'a> {
    pub fn new(settings: &'a Settings<'a>) -> Self {
        Self { settings, first_bound: OnceLock::new(), shown: Mutex::default() }
    }

    /// Tells the observer of one thread's results, where they improve on all that it has heard.
    pub fn observe(&self, best: Option<f64>, bound: Option<f64>, meter: &Meter) {
        let Some(observer) = self.settings.observer else { return };
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        let best = best.into_iter().chain(shown.best).reduce(f64::min);
        let bound = bound.into_iter().chain(shown.bound).reduce(f64::max);
        if (best, bound) != (shown.best, shown.bound) {
            let evaluations = meter.evaluations().max(shown.evaluations);
            let elapsed = meter.elapsed().max(shown.elapsed);
            *shown = Progress { best, bound, evaluations, elapsed };
            observer(*shown);
        }
    }
}
