//! Cancels work that would finish whatever its budget.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use crate::engine::Cancel;

const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Runs `work` with a flag that is raised after `timeout`, or when `parent` is. `None` if no thread
/// can be started to watch it.
pub(super) fn run_with_timeout<T>(
    timeout: Duration,
    parent: &Cancel,
    work: impl FnOnce(Cancel) -> T,
) -> Option<T> {
    let started = Instant::now();
    let cancel = Cancel::default();
    let (_sender, receiver) = channel::<()>();
    let flags = [parent.clone(), cancel.clone()];
    let watch = move || {
        let [parent, cancel] = flags;
        while !parent.is_cancelled() && started.elapsed() < timeout {
            if receiver.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Disconnected) {
                return;
            }
        }
        cancel.cancel();
    };
    std::thread::Builder::new().spawn(watch).ok()?;
    Some(work(cancel))
}
