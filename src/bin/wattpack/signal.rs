//! Ctrl-C and its kin. They end a search gently, and the process without a draft left behind.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, process};

use wattpack::engine::Cancel;

/// The exit status after a signal.
pub const INTERRUPTED: u8 = 130;
/// Signals this close together count as one: `timeout` and some shells send each twice.
const ECHO: Duration = Duration::from_millis(250);

static SEARCH: OnceLock<Cancel> = OnceLock::new();
static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);

/// From now on, the first signal ends this `search` with its best answer, and a later one the process.
pub fn on_signal(search: &Cancel) {
    SEARCH.get_or_init(|| search.clone());
    listen();
}

/// As [`on_signal`], for a search that is yet to be set up.
pub fn cancel_on_signal() -> Cancel {
    let search = Cancel::default();
    on_signal(&search);
    search
}

/// Has the file that `create` makes removed if a signal ends the process.
pub fn remove_on_signal<F: AsRef<Path>, E>(create: impl FnOnce() -> Result<F, E>) -> Result<F, E> {
    listen();
    let mut draft = draft();
    create().inspect(|file| *draft = Some(file.as_ref().to_owned()))
}

fn draft() -> MutexGuard<'static, Option<PathBuf>> {
    DRAFT.lock().unwrap_or_else(PoisonError::into_inner)
}

fn listen() {
    static LISTENING: Once = Once::new();
    let mut first = None;
    let respond = move || match SEARCH.get() {
        Some(search) if first.get_or_insert_with(Instant::now).elapsed() <= ECHO => search.cancel(),
        _ => {
            // The lock is kept, so that no other draft is begun. This one may be in place already.
            let draft = draft();
            let _ = draft.as_ref().map(fs::remove_file);
            process::exit(INTERRUPTED.into())
        }
    };
    // Without a handler, a signal ends the process as usual.
    LISTENING.call_once(|| drop(set_handler(respond)));
}

#[cfg(unix)]
fn set_handler(mut respond: impl FnMut() + Send + 'static) -> std::io::Result<()> {
    use std::io::{IsTerminal, stderr, stdout};
    use std::sync::mpsc;
    use std::thread;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;

    // `nohup` takes both streams off the terminal, and its wish to ignore a hang-up must stand.
    let hang_up = (stdout().is_terminal() || stderr().is_terminal()).then_some(SIGHUP);
    // The thread comes first: with no one to respond, signals that are caught would be lost.
    let (sender, receiver) = mpsc::channel::<Signals>();
    thread::Builder::new().spawn(move || {
        for mut signals in receiver {
            // Once SIGXFSZ is caught, a write past the size limit fails like one to a full disk.
            signals.forever().filter(|&signal| signal != SIGXFSZ).for_each(|_| respond());
        }
    })?;
    let signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hang_up))?;
    sender.send(signals).map_err(std::io::Error::other)
}

#[cfg(not(unix))]
use ctrlc::set_handler;
