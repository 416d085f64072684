//! The instances of a suite.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::{SetEntry, Text};
use super::generated::Generator;
use super::references::{Known, References};
use super::variants::{labelled, variants};
use crate::engine::parallel;
use crate::formats::{Adjustments, FrontOptions, Instance, Model, Tradeoff};
use crate::io::{Format, ReadError, Source};
use crate::problems::Invalid;

/// Standings minimise, so a front scores the share of its reference box that it does not dominate.
const FRONT_UNIT: &str = "1 - hypervolume";

/// An instance that was found valid. It is loaded again for its runs, so that only one is in memory.
pub(in crate::leaderboard) struct Case {
    pub set: String,
    pub name: String,
    pub hash: String,
    pub problem: &'static str,
    pub unit: &'static str,
    pub item_count: usize,
    pub bin_count: usize,
    pub known: Known,
    /// The number of points, if solvers compare by the hypervolume of a front.
    pub front_point_count: Option<usize>,
    origin: Origin,
    adjustments: Arc<Adjustments>,
}

/// An instance that is ready to be solved.
pub(in crate::leaderboard) struct Loaded {
    pub instance: Instance,
    pub model: Box<dyn Model>,
    /// The instance as native JSON.
    pub json: Vec<u8>,
}

#[derive(Clone)]
enum Origin {
    File(PathBuf, Option<Format>),
    /// The error has the place in the suite file, and awaits a cause.
    Drawn {
        generator: Arc<Generator>,
        size: usize,
        seed: u64,
        place: ReadError,
    },
}

impl Case {
    pub fn load(&self) -> Result<Loaded, ReadError> {
        let loaded = self.origin.load(&self.adjustments)?;
        (loaded.hash(self.front_point_count) == self.hash).then_some(loaded).ok_or_else(|| {
            let file = self.origin.path().display().to_string();
            ReadError::new(&file, "the file changed during the campaign", "run the command again")
        })
    }

    /// The instances of `set`, whose `files` lie in `folder`, if the suite can `afford` so many.
    pub(super) fn all_of(
        set: &SetEntry,
        source: &Source,
        folder: &Path,
        data: Option<&Path>,
        afford: impl Fn(usize) -> Result<(), ReadError>,
    ) -> Result<Vec<Self>, ReadError> {
        let fault = |cause, remedy| source.error(set.name.span(), cause, remedy);
        let drawn = set.generate.as_ref().map_or(0, |generator| generator.get_ref().count());
        afford(drawn.saturating_mul(set.deadlines.len().max(1)))?;
        let origins = origins(set, source, folder, data)?;
        let table = set.references.as_ref().map(|name| Source::open(&folder.join(name.get_ref())));
        let table = table.map(|table| References::read(&table?)).transpose()?;

        let paths: Vec<_> = origins.iter().map(Origin::path).collect();
        let first = paths.first().ok_or_else(|| fault("this set is empty", "give it instances"))?;
        let holds_all = |root: &&Path| paths.iter().all(|path| path.starts_with(root));
        let root = first.ancestors().skip(1).find(holds_all).unwrap_or(Path::new(""));
        let mut seen = rustc_hash::FxHashSet::default();
        let variants = variants(set, source, folder)?;
        let mut found = Vec::new();
        for (origin, path) in origins.iter().zip(&paths) {
            for adjustments in &variants {
                let path = labelled(path, adjustments);
                let known = table.as_ref().and_then(|table| table.of(&path));
                if seen.insert(path.clone()) {
                    found.push((origin, path, known, adjustments));
                }
            }
        }
        if (table.is_some() || set.referenced_only) && found.iter().all(|one| one.2.is_none()) {
            let cause = "no table of `references` names an instance of this set";
            let remedy = format!("give a table with a row such as `{}`", name(&found[0].1, root));
            return Err(source.error(set.name.span(), cause, remedy));
        }
        found.retain(|one| one.2.is_some() || !set.referenced_only);

        // An instance that is sampled keeps all its deadlines.
        let instances = found.chunk_by(|one, next| std::ptr::eq(one.0, next.0));
        let sample: Vec<_> =
            instances.step_by(set.every.map_or(1, usize::from)).flatten().collect();
        afford(sample.len())?;
        parallel::try_map_indices(sample.len(), &|index| {
            let &(origin, ref path, known, adjustments) = sample[index];
            let loaded = origin.load(adjustments)?;
            let front_point_count = set.front.as_ref().map(|count| *count.get_ref());
            if let Some(count) = &set.front {
                let options =
                    FrontOptions { point_count: *count.get_ref(), ..FrontOptions::default() };
                (options.validate().and_then(|()| Tradeoff::of(&loaded.instance)))
                    .map_err(|why| source.error(count.span(), why.cause, why.remedy))?;
            }
            let (item_count, bin_count) = loaded.model.dimensions();
            Ok(Self {
                set: set.name.get_ref().clone(),
                name: name(path, root),
                hash: loaded.hash(front_point_count),
                problem: loaded.model.problem(),
                unit: front_point_count.map_or(loaded.model.objective_unit(), |_| FRONT_UNIT),
                front_point_count,
                item_count,
                bin_count,
                known: known.unwrap_or_default(),
                origin: origin.clone(),
                adjustments: adjustments.clone(),
            })
        })
    }
}

fn name(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace('\\', "/")
}

impl Loaded {
    fn new(instance: Instance, model: Box<dyn Model>) -> Result<Self, Invalid> {
        let json = serde_json::to_vec(&instance)
            .map_err(|error| Invalid::new(error.to_string(), "give it as native JSON"))?;
        Ok(Self { instance, model, json })
    }

    /// A front is another question than the instance alone, so its runs get other keys.
    fn hash(&self, front_point_count: Option<usize>) -> String {
        let suffix = front_point_count.map(|count| format!("-front-{count}")).unwrap_or_default();
        format!("{:032x}{suffix}", xxhash_rust::xxh3::xxh3_128(&self.json))
    }
}

impl Origin {
    fn path(&self) -> PathBuf {
        match self {
            Self::File(path, _) => path.clone(),
            Self::Drawn { size, seed, .. } => format!("size-{size}-seed-{seed}").into(),
        }
    }

    fn load(&self, adjustments: &Adjustments) -> Result<Loaded, ReadError> {
        match self {
            Self::File(path, format) => {
                let file = adjustments.load(path, *format)?;
                Loaded::new(file.instance, file.model)
                    .map_err(|why| ReadError::new(&path.to_string_lossy(), why.cause, why.remedy))
            }
            Self::Drawn { generator, size, seed, place } => generator
                .instance(*size, *seed)
                .and_then(|instance| adjustments.apply(instance))
                .and_then(|instance| {
                    let model = instance.model()?;
                    Loaded::new(instance, model)
                })
                .map_err(|Invalid { cause, remedy, .. }| ReadError {
                    cause,
                    remedy,
                    ..place.clone()
                }),
        }
    }
}

fn origins(
    set: &SetEntry,
    source: &Source,
    folder: &Path,
    data: Option<&Path>,
) -> Result<Vec<Origin>, ReadError> {
    let fault = |cause, remedy| source.error(set.name.span(), cause, remedy);
    let (patterns, base) = match (&set.files, &set.data, &set.generate) {
        (Some(patterns), None, None) => (patterns, folder),
        (None, Some(patterns), None) => {
            let missing = || fault("this set has `data`", "say where that lies with --data DIR");
            (patterns, data.ok_or_else(missing)?)
        }
        (None, None, Some(generator)) => {
            let (place, generator) = (source.error(generator.span(), "", ""), generator.get_ref());
            let generator = Arc::new(generator.clone());
            let drawn = |(size, seed)| Origin::Drawn {
                generator: generator.clone(),
                size,
                seed,
                place: place.clone(),
            };
            return Ok(generator.draws().map(drawn).collect());
        }
        _ => {
            let remedy = "give exactly one of `files`, `data` and `generate`";
            return Err(fault("this set needs one source of instances", remedy));
        }
    };
    let format = set.format.as_ref().map(|name| {
        let unknown = |choices| source.error(name.span(), "unknown format", format!("{choices}"));
        name.get_ref().parse::<Format>().map_err(unknown)
    });
    let format = format.transpose()?;
    let mut origins = Vec::new();
    for pattern in patterns {
        let files = matches(pattern, base, source)?;
        origins.extend(files.into_iter().map(|file| Origin::File(file, format)));
    }
    Ok(origins)
}

/// The files that `pattern` names, in alphabetical order.
fn matches(pattern: &Text, base: &Path, source: &Source) -> Result<Vec<PathBuf>, ReadError> {
    let fault = |cause: String, remedy| source.error(pattern.span(), cause, remedy);
    let whole = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(pattern.get_ref());
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let mut files = glob::glob_with(&whole.to_string_lossy(), options)
        .map_err(|error| fault(error.msg.to_owned(), "use `*`, `?`, `[a-z]`, or `**` as a folder"))?
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| fault(error.to_string(), "name folders that you may read"))?;
    files.retain(|file| file.is_file());
    if files.is_empty() {
        let cause = format!("this matches no file in {}", base.display());
        return Err(fault(cause, "correct it: `files` start at the suite, and `data` at --data"));
    }
    Ok(files)
}
