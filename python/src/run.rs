//! Runs a search without the GIL, while the calling thread serves callbacks and signals.

use std::num::NonZeroUsize;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use wattpack::engine::SolveError;
use wattpack::problems::limits;
use wattpack::{Budget, Cancel, Progress, RunError, Settings};

use crate::errors::{IntoPyErr, refuse_argument};

/// How long a signal may go unnoticed.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The pools that no call is using, each with the id of the process that has its threads. Rayon's
/// global pool would hang in a forked child, and would let one search wait for another.
static IDLE_POOLS: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());

/// Calls `work` with a pool of `thread_count` threads, by default one for each core.
pub fn with_pool<T>(
    thread_count: Option<NonZeroUsize>,
    work: impl FnOnce(&ThreadPool) -> T,
) -> PyResult<T> {
    static CORE_COUNT: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    let thread_count = thread_count.map_or(*CORE_COUNT, usize::from);
    let process_id = std::process::id();
    let lock_pools = || IDLE_POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let is_suitable = |entry: &mut (u32, ThreadPool)| {
        entry.0 == process_id && entry.1.current_num_threads() == thread_count
    };
    let idle = lock_pools().extract_if(.., is_suitable).next();
    let pool = match idle {
        Some((_, pool)) => pool,
        None => (ThreadPoolBuilder::new().num_threads(thread_count).build())
            .map_err(|error| RunError::from(SolveError::from(error)).into_py_err())?,
    };
    let result = work(&pool);
    lock_pools().push((process_id, pool));
    Ok(result)
}

/// The solver and the settings of one run.
#[pyclass(frozen, module = "wattpack._native")]
pub struct RunOptions {
    pub solver: String,
    pub parameters: Vec<(String, String)>,
    budget: Budget,
    seed: u64,
    threads: Option<NonZeroUsize>,
    start: Option<Vec<usize>>,
    callback: Option<Py<PyAny>>,
}

#[pymethods]
impl RunOptions {
    #[new]
    #[pyo3(signature = (
        *, solver = "auto".to_owned(), parameters = Vec::new(), time_limit = None,
        evaluations = None, target = None, seed = 1, threads = None, start = None, callback = None
    ))]
    #[allow(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn new(
        solver: String,
        parameters: Vec<(String, String)>,
        time_limit: Option<f64>,
        evaluations: Option<i128>,
        target: Option<f64>,
        seed: i128,
        threads: Option<i128>,
        start: Option<Vec<isize>>,
        callback: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let convert_count = |name, count: i128| {
            u64::try_from(count).map_err(|_| refuse_argument(name, "give 0 to 2**64 - 1"))
        };
        let convert_threads = |count: i128| {
            let count = usize::try_from(count).ok().filter(|&count| count <= limits::THREADS);
            let remedy = || format!("give 1 to {}", limits::THREADS);
            count.and_then(NonZeroUsize::new).ok_or_else(|| refuse_argument("threads", remedy()))
        };
        let time = time_limit.map(Duration::try_from_secs_f64).transpose();
        let budget = Budget {
            time: time.map_err(|_| refuse_argument("time_limit", "give 0 or more seconds"))?,
            evaluations: evaluations
                .map(|count| convert_count("evaluations", count))
                .transpose()?,
            target,
        };
        Ok(Self {
            solver,
            parameters,
            budget,
            seed: convert_count("seed", seed)?,
            threads: threads.map(convert_threads).transpose()?,
            // A negative index becomes one past every bin, which the library refuses.
            start: start.map(|bins| bins.into_iter().map(isize::cast_unsigned).collect()),
            callback,
        })
    }
}

impl RunOptions {
    /// Returns what `search` does, and the exception, such as `KeyboardInterrupt`, that cancelled it.
    pub fn run_search<T: Send, E: IntoPyErr + Send>(
        &self,
        py: Python,
        search: impl FnOnce(&Settings) -> Result<T, E> + Send,
    ) -> PyResult<(T, Option<PyErr>)> {
        let cancel = Cancel::default();
        let mut result = None;
        let mut exception = None;
        py.detach(|| {
            let (sender, receiver) = mpsc::channel();
            let run = || {
                // The channel closes when this closure ends.
                let sender = sender;
                let observe = |progress: Progress| _ = sender.send(progress);
                result = Some(search(&Settings {
                    seed: self.seed,
                    threads: self.threads,
                    cancel: cancel.clone(),
                    observer: self.callback.as_ref().map(|_| &observe as _),
                    start: self.start.as_deref(),
                    ..self.budget.into()
                }));
            };
            with_pool(self.threads, |pool| {
                pool.in_place_scope(|scope| {
                    scope.spawn(|_| run());
                    exception = self.serve_events(&receiver, &cancel);
                })
            })
        })?;
        let result = result.expect("the scope waits for the search");
        Ok((result.map_err(E::into_py_err)?, exception))
    }

    /// Passes on the progress until the search ends or Python raises.
    fn serve_events(&self, receiver: &mpsc::Receiver<Progress>, cancel: &Cancel) -> Option<PyErr> {
        loop {
            let progress = match receiver.recv_timeout(POLL_INTERVAL) {
                Err(RecvTimeoutError::Disconnected) => return None,
                progress => progress.ok(),
            };
            let served = Python::attach(|py| {
                if let Some((callback, it)) = self.callback.as_ref().zip(progress) {
                    let arguments = (it.best, it.bound, it.evaluations, it.elapsed.as_secs_f64());
                    if callback.bind(py).call1(arguments)?.is_truthy()? {
                        cancel.cancel();
                    }
                }
                py.check_signals()
            });
            if let Err(exception) = served {
                cancel.cancel();
                return Some(exception);
            }
        }
    }
}
