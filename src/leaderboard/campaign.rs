//! Makes the runs of a suite that its log still lacks.

use std::collections::hash_map::Entry;
use std::path::Path;
use std::time::Duration;
use std::{fs, ptr};

use rayon::ThreadPool;
use rustc_hash::{FxHashMap, FxHashSet};
use tempfile::NamedTempFile;

use super::job::{Job, Key};
use super::log::Log;
use super::suite::Loaded;
use super::{CampaignError, End, Run, Shard, Suite, built_in, outside};
use crate::engine::{Cancel, SolveError, parallel};
use crate::formats::{FrontOptions, compute_reference};
use crate::io::ReadError;
use crate::problems::Named;

/// A suite and its log.
pub struct Campaign<'a> {
    suite: &'a Suite,
    shard: Option<Shard>,
    log: Log,
    done: FxHashMap<Key, Run>,
}

/// Where a campaign stands as a run starts.
#[derive(Clone, Copy, Debug)]
pub struct Stage<'a> {
    /// The run, without its result.
    pub run: &'a Run,
    /// The runs made since the start.
    pub made: usize,
    /// The runs that were missing at the start.
    pub missing: usize,
}

impl<'a> Campaign<'a> {
    /// Locks the log in `folder`, and counts the runs of the other logs there as made. Without a
    /// `shard`, they are copied into this log.
    pub fn open(
        suite: &'a Suite,
        folder: &Path,
        shard: Option<Shard>,
    ) -> Result<Self, CampaignError> {
        fs::create_dir_all(folder).map_err(|error| CampaignError::write(folder, error))?;
        let path = folder.join(shard.map_or_else(|| "runs.jsonl".to_owned(), Shard::log_name));
        let (log, runs) = Log::open(&path)?;
        let mut campaign = Self { suite, shard, log, done: FxHashMap::default() };
        campaign.take_in(runs, false)?;
        for other in Log::all_in(folder)?.iter().filter(|&other| *other != path) {
            if shard.is_none() {
                Log::ensure_idle(other)?;
            }
            campaign.take_in(Log::read(other)?, shard.is_none())?;
        }
        Ok(campaign)
    }

    /// Copies in the new runs of a log, or of the logs in a folder.
    pub fn merge(&mut self, path: &Path) -> Result<(), CampaignError> {
        let logs = if path.is_dir() { Log::all_in(path)? } else { vec![path.to_owned()] };
        if logs.is_empty() {
            let (name, remedy) = (path.display().to_string(), "name the folder of a campaign");
            return Err(ReadError::new(&name, "this folder holds no log", remedy).into());
        }
        logs.iter().try_for_each(|log| self.take_in(Log::read(log)?, true))
    }

    /// Makes and logs the missing runs, one at a time, and returns how many it made. It stops when
    /// cancelled, and drops the run that was cut short.
    pub fn run(
        &mut self,
        cancel: &Cancel,
        mut watch: impl FnMut(Stage),
    ) -> Result<usize, CampaignError> {
        let mut planned = FxHashSet::default();
        let mut is_missing = |key| !self.done.contains_key(&key) && planned.insert(key);
        let jobs: Vec<_> = self.jobs().filter(|job| is_missing(job.key())).collect();
        for command in jobs.iter().filter_map(|job| job.entrant.command.as_ref()) {
            command.program.as_ref().map_err(ReadError::clone)?;
        }
        let pool = parallel::build_pool(self.suite.threads).map_err(SolveError::from)?;
        let mut made = 0;
        for on_instance in jobs.chunk_by(|a, b| ptr::eq(a.case, b.case)) {
            let context = RunContext::new(on_instance, self.suite, &pool, cancel)?;
            for job in on_instance {
                let mut run = job.blank();
                watch(Stage { run: &run, made, missing: jobs.len() });
                context.perform(job, &mut run);
                if cancel.is_cancelled() {
                    return Ok(made);
                }
                self.take_in([run], true)?;
                made += 1;
            }
        }
        Ok(made)
    }

    /// The logged runs that the suite, or this shard of it, asks for, under its present names.
    pub fn runs(&self) -> Vec<Run> {
        self.jobs()
            .filter_map(|job| Some(job.labelled(self.done.get(&job.key())?.clone())))
            .collect()
    }

    /// The number of logged runs that another version of wattpack made. The tables omit them.
    pub fn count_other_version_runs(&self) -> usize {
        self.done.values().filter(|run| run.version != env!("CARGO_PKG_VERSION")).count()
    }

    /// How many runs the suite, or this shard of it, asks for.
    pub fn size(&self) -> usize {
        self.jobs().count()
    }

    fn jobs(&self) -> impl Iterator<Item = Job<'a>> + use<'a> {
        let shard = self.shard;
        self.suite.jobs().filter(move |job| shard.is_none_or(|shard| shard.takes(job.heat)))
    }

    /// The first result of a run stands, so that repeating it cannot better it.
    fn take_in(
        &mut self,
        runs: impl IntoIterator<Item = Run>,
        logs: bool,
    ) -> Result<(), CampaignError> {
        for run in runs {
            if let Entry::Vacant(place) = self.done.entry(Key::of(&run)) {
                if logs {
                    self.log.append(&run)?;
                }
                place.insert(run);
            }
        }
        Ok(())
    }
}

/// All that the runs on one instance share, made ready before any clock starts.
struct RunContext<'a> {
    suite: &'a Suite,
    pool: &'a ThreadPool,
    cancel: &'a Cancel,
    loaded: Loaded,
    /// The reference point of the hypervolume, in a set with `front`.
    reference: Option<[f64; 2]>,
    /// The instance as native JSON, if an outside solver needs it.
    file: Option<NamedTempFile>,
}

impl<'a> RunContext<'a> {
    fn new(
        jobs: &[Job],
        suite: &'a Suite,
        pool: &'a ThreadPool,
        cancel: &'a Cancel,
    ) -> Result<Self, CampaignError> {
        let loaded = jobs[0].case.load()?;
        let write = || {
            let file = NamedTempFile::with_suffix(".json")?;
            fs::write(&file, &loaded.json).map(|()| file)
        };
        let file = jobs.iter().any(|job| job.entrant.command.is_some()).then(write).transpose();
        let file = file.map_err(|error| CampaignError::write(&std::env::temp_dir(), error))?;
        let is_front = jobs[0].case.front_point_count.is_some();
        let reference = is_front.then(|| compute_reference(&loaded.instance, cancel)).flatten();
        Ok(Self { suite, pool, cancel, loaded, reference, file })
    }

    fn perform(&self, job: &Job, run: &mut Run) {
        let (model, cancel) = (&*self.loaded.model, self.cancel);
        if let Some((command, file)) = job.entrant.command.as_ref().zip(self.file.as_ref()) {
            return outside::run(run, command, file.path(), model, self.suite, cancel);
        }
        let budget = job.entrant.budget;
        parallel::run_in_pool(self.pool, &mut || match job.case.front_point_count {
            Some(point_count) => {
                let options = FrontOptions {
                    point_count,
                    reference: self.reference,
                    ..FrontOptions::default()
                };
                built_in::run_front(run, budget, &self.loaded.instance, options, cancel);
            }
            None => built_in::run(run, budget, model, cancel),
        });
        let taken = Duration::from_secs_f64(run.seconds);
        if run.time_limit.is_some_and(|limit| taken > self.suite.allowance(limit)) {
            (run.end, run.objective, run.returned_start) = (End::Overran, None, false);
            run.set_trace(&[]);
            run.set_breakdown(Named::default());
            run.message = Some(format!("it took {:.2} s", run.seconds));
        }
    }
}
