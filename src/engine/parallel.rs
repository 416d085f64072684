//! Coarse-grained parallelism. rayon is instantiated for each closure type that it is given, so
//! most of these functions give it trait objects, and it is compiled once for all their callers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use super::Budget;

type Task<'a> = &'a mut (dyn FnMut() + Send);

/// `thread_count`, but under a time budget at most the number of cores: the threads of a round
/// would otherwise share their time, and each search would get too little.
pub fn limit_thread_count(thread_count: usize, budget: &Budget) -> usize {
    static CORE_COUNT: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(usize::MAX, usize::from));
    let is_exempt = budget.evaluations.is_some() || thread_count <= 1;
    if is_exempt { thread_count } else { thread_count.min(*CORE_COUNT) }
}

pub fn build_pool(thread_count: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
    ThreadPoolBuilder::new().num_threads(thread_count).build()
}

/// Runs `task`, and all parallel work that it starts, on the threads of `pool`.
pub fn run_in_pool(pool: &ThreadPool, task: Task) {
    pool.install(task);
}

/// The results of `first` and `second`, which run in parallel if `is_parallel`.
pub fn join_if<A: Send, B: Send>(
    is_parallel: bool,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if is_parallel { rayon::join(first, second) } else { (first(), second()) }
}

/// Calls `work` with each index in `0..count`, in parallel.
fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
    match count {
        0 | 1 => (0..count).for_each(work),
        _ => (0..count).into_par_iter().for_each(work),
    }
}

/// Calls `work` with each of `values` and its index, in parallel.
pub fn for_each_mut<T: Send>(values: &mut [T], work: &(dyn Fn(usize, &mut T) + Sync)) {
    // Each mutex is locked once, to get a mutable reference in a shared closure.
    let slots: Vec<_> = values.iter_mut().map(Mutex::new).collect();
    for_each_index(slots.len(), &|index| {
        work(index, &mut slots[index].lock().unwrap_or_else(PoisonError::into_inner));
    });
}

/// The result of `work` for each index in `0..count`, computed in parallel, without the `None`s.
pub fn filter_map_indices<T: Send>(
    count: usize,
    work: &(dyn Fn(usize) -> Option<T> + Sync),
) -> Vec<T> {
    let mut results: Vec<_> = (0..count).map(|_| None).collect();
    for_each_mut(&mut results, &|index, result| *result = work(index));
    results.into_iter().flatten().collect()
}

/// The result of `work` for each index in `0..count`, computed in parallel, or the error of the
/// lowest index that fails. No index above a failed one is started.
pub fn try_map_indices<T: Send, E: Send>(
    count: usize,
    work: &(dyn Fn(usize) -> Result<T, E> + Sync),
) -> Result<Vec<T>, E> {
    let first_failure = AtomicUsize::new(count);
    let results = filter_map_indices(count, &|index| {
        let record_failure = |_: &E| _ = first_failure.fetch_min(index, Ordering::Relaxed);
        let is_needed = index < first_failure.load(Ordering::Relaxed);
        is_needed.then(|| work(index).inspect_err(record_failure))
    });
    results.into_iter().collect()
}
