use std::num::NonZeroUsize;

use super::run::Run;
use super::{
    Bin, Bound, Clock, Context, Effort, Item, Meter, Outcome, Problem, Settings, parallel,
};

/// The most that the first bound may take. It is not charged to an evaluation budget.
const BOUND_EFFORT: Effort = 25_000_000;

/// From so many pairs of an item and a bin, a one-pass solver runs beside the bound.
const MIN_PAIRS_FOR_PARALLEL_BOUND: usize = 100_000;

/// The minimum item count at which a search under a time limit runs beside the bound.
const MIN_ITEMS_FOR_PARALLEL_BOUND: usize = 4_000;

/// A way to search the problem `P`.
pub trait Solver<P: Problem>: Send + Sync {
    /// Searches until the context's budget ends, offering it the answers found.
    fn search(&self, context: &mut Context<P>) -> Result<(), SolveError>;

    /// Whether it builds one answer whatever the budget and the bound, and so need not wait for these.
    fn is_one_pass(&self) -> bool {
        false
    }

    /// Whether its first step proves what the problem's own bound would, which then gets no time.
    fn proves_bound(&self, _problem: &P) -> bool {
        false
    }
}

/// Why a solver could not run. Finding no answer is not an error but an [`Outcome`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SolveError {
    /// The solver cannot take this instance.
    #[error("{0}")]
    Unsupported(String),
    /// The warm start does not have one entry for each item.
    #[error("the start has {given} entries for {items} items; give a bin for each")]
    StartLength {
        /// Its length.
        given: usize,
        /// The number of items.
        items: usize,
    },
    /// The warm start leaves an item out, or puts it in a bin that does not exist.
    #[error("the start has item {item} in none of the {bins} bins; give it one, counting from 0")]
    StartBin {
        /// The first such item.
        item: Item,
        /// The number of bins.
        bins: usize,
    },
    /// The threads could not be started.
    #[error("cannot start the threads: {0}; ask for fewer")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

/// Bounds `problem`, runs `solver` on it, and returns the best answer with its check.
pub fn solve<P: Problem>(
    problem: &P,
    solver: &(impl Solver<P> + ?Sized),
    settings: &Settings,
) -> Result<Outcome<P::Answer>, SolveError> {
    solve_with_clock(problem, solver, settings, Clock::System)
}

/// Like [`solve`], but reads the time from `clock`.
#[doc(hidden)]
pub fn solve_with_clock<P: Problem>(
    problem: &P,
    solver: &(impl Solver<P> + ?Sized),
    settings: &Settings,
    clock: Clock,
) -> Result<Outcome<P::Answer>, SolveError> {
    settings.start.map_or(Ok(()), |start| validate_start(start, problem))?;
    let started = settings.started.unwrap_or_else(|| clock.now());
    let meter = Meter::new(&settings.budget, problem.items(), started, settings.cancel.clone())
        .with_clock(clock)
        .with_delta_effort(problem.delta_effort());
    let run = Run::new(settings);
    let pool_size = settings.threads.map_or_else(rayon::current_num_threads, NonZeroUsize::get);
    let threads = parallel::limit_thread_count(pool_size, &settings.budget);
    let mut context = Context::new(problem, &run, meter, threads);
    let mut result = Ok(());
    let mut search = || result = bound_and_search(&mut context, solver, &run);
    // Starting threads would take longer than a small pass, which uses none.
    if (solver.is_one_pass() && !is_large(problem)) || pool_size == rayon::current_num_threads() {
        search();
    } else {
        parallel::run_in_pool(&parallel::build_pool(threads)?, &mut search);
    }
    result.map(|()| context.into_outcome())
}

fn bound_and_search<P: Problem>(
    context: &mut Context<P>,
    solver: &(impl Solver<P> + ?Sized),
    run: &Run,
) -> Result<(), SolveError> {
    let problem = context.problem;
    let effort = if solver.proves_bound(problem) { 0 } else { get_bound_effort(&context.meter) };
    let mut bound_meter = context.meter.fork_child(effort);
    let mut compute_bound = || match run.settings.bound {
        true => problem.lower_bound(&mut bound_meter),
        false => Bound::Unknown,
    };
    // Under an evaluation budget, a search must not depend on when the bound arrives.
    let shares_bound = !context.meter.is_counted()
        && context.threads() > 1
        && problem.items() >= MIN_ITEMS_FOR_PARALLEL_BOUND;
    if is_large(problem) && (solver.is_one_pass() || shares_bound) {
        let search = || {
            context.offer_starts();
            let has_no_time = context.objective().is_some() && context.meter.is_late();
            if has_no_time && !solver.is_one_pass() { Ok(()) } else { solver.search(context) }
        };
        let share_bound = || {
            let bound = compute_bound();
            if !solver.is_one_pass() {
                run.first_bound.get_or_init(|| bound.clone());
            }
            bound
        };
        let (result, bound) = rayon::join(search, share_bound);
        context.prove(bound);
        return result;
    }
    context.prove(compute_bound());
    context.offer_starts();
    if problem.items() == 0 {
        context.offer(&[]);
    } else if problem.bins() > 0 && !context.is_proved_infeasible() {
        return solver.search(context);
    }
    Ok(())
}

fn is_large(problem: &impl Problem) -> bool {
    problem.items() * problem.bins() >= MIN_PAIRS_FOR_PARALLEL_BOUND
}

fn validate_start(start: &[Bin], problem: &impl Problem) -> Result<(), SolveError> {
    let (items, bins) = (problem.items(), problem.bins());
    if start.len() != items {
        return Err(SolveError::StartLength { given: start.len(), items });
    }
    let stray = start.iter().position(|&bin| bin >= bins);
    stray.map_or(Ok(()), |item| Err(SolveError::StartBin { item, bins }))
}

fn get_bound_effort(meter: &Meter) -> Effort {
    if meter.is_counted() { BOUND_EFFORT } else { BOUND_EFFORT.min(meter.left() / 4) }
}
