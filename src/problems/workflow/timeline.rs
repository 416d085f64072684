//! When one VM is free.

/// A run of gaps is split at this length.
const LONGEST_RUN: usize = 64;

/// The gaps between a VM's tasks, in runs that a search for a long one can skip.
#[derive(Clone, Debug, Default)]
pub(super) struct Timeline {
    runs: Vec<Gaps>,
    /// When its last task ends.
    end: f64,
}

#[derive(Clone, Debug)]
struct Gaps {
    /// The start and end of each, in order.
    gaps: Vec<[f64; 2]>,
    until: f64,
    widest: f64,
}

impl Gaps {
    fn new(gaps: Vec<[f64; 2]>) -> Option<Self> {
        let widest = gaps.iter().map(|[start, end]| end - start).fold(0.0, f64::max);
        Some(Self { until: gaps.last()?[1], widest, gaps })
    }
}

impl Timeline {
    /// The first moment from `ready` on at which the VM is free for so many seconds.
    #[inline]
    pub fn earliest(&self, ready: f64, seconds: f64) -> f64 {
        if ready >= self.end {
            return ready;
        }
        let runs = &self.runs[self.runs.partition_point(|run| run.until < ready + seconds)..];
        let gaps = runs
            .iter()
            .filter(|run| run.widest >= seconds)
            .flat_map(|run| &run.gaps[run.gaps.partition_point(|gap| gap[1] < ready + seconds)..]);
        let mut fits = gaps.filter(|&&[start, end]| start.max(ready) + seconds <= end);
        fits.next().map_or(self.end, |gap| gap[0].max(ready))
    }

    /// Takes a stretch that [`earliest`](Self::earliest) has found.
    pub fn take(&mut self, start: f64, end: f64) {
        let is_open = |gap: &[f64; 2]| gap[0] < gap[1];
        let (index, mut gaps);
        if start >= self.end {
            let gap = [std::mem::replace(&mut self.end, end), start];
            if !is_open(&gap) {
                return;
            }
            gaps = self.runs.pop().map(|run| run.gaps).unwrap_or_default();
            gaps.push(gap);
            index = self.runs.len();
        } else {
            index = self.runs.partition_point(|run| run.until < end);
            gaps = self.runs.remove(index).gaps;
            let at = gaps.partition_point(|gap| gap[1] < end);
            let around = [[gaps[at][0], start], [end, gaps[at][1]]];
            gaps.splice(at..=at, around.into_iter().filter(is_open));
        }
        let later =
            gaps.split_off(if gaps.len() < LONGEST_RUN { gaps.len() } else { LONGEST_RUN / 2 });
        self.runs.splice(index..index, [gaps, later].into_iter().filter_map(Gaps::new));
    }
}
