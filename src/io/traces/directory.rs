//! A directory with a file for each VM and a percentage on each line, as PlanetLab's days are.

use std::fs;
use std::path::{Path, PathBuf};

use super::series::Series;
use crate::io::{ReadError, Source};
use crate::simulation::replay::Traces;

/// What file managers leave in a directory, besides hidden files.
const SYSTEM_FILES: [&str; 2] = ["thumbs.db", "desktop.ini"];

/// The name and the values of each VM, in the order of the names.
pub(super) fn read(directory: &Path, max_sample: f64) -> Result<Vec<Series>, ReadError> {
    let error =
        |cause: String, remedy| ReadError::new(&directory.display().to_string(), cause, remedy);
    let paths =
        fs::read_dir(directory).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(|cause| {
        error(format!("cannot read the folder: {cause}"), "give one that you may read")
    })?;
    paths.retain(|path| {
        let name = name_of(path).to_lowercase();
        !name.starts_with('.') && !SYSTEM_FILES.contains(&name.as_str()) && path.is_file()
    });
    if paths.is_empty() {
        let remedy = "give the folder of one day, which has a file for each VM";
        return Err(error("the folder has no files".to_owned(), remedy));
    }
    paths.sort();
    let read = |path: &PathBuf| {
        let values = values(&Source::open(path)?, max_sample)?;
        Traces::within_limits(paths.len(), values.len())
            .map_err(|e| ReadError::from_invalid(directory, e))?;
        Ok(Series::new(name_of(path), values))
    };
    paths.iter().map(read).collect()
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn values(source: &Source, max_sample: f64) -> Result<Vec<f64>, ReadError> {
    let lines = source.text().split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let value = |line: &str| match line.parse::<f64>() {
        Ok(sample) if (0.0..=max_sample).contains(&sample) => Ok(sample),
        _ => Err(source.error(
            source.span_of(line),
            "this is not a percentage from 0 to 100",
            "keep only traces in the folder, with one number on each line",
        )),
    };
    lines.map(value).collect()
}
