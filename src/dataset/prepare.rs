//! Fetches, converts and verifies the files of one part of a data set.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use xxhash_rust::xxh3::Xxh3;

use super::Files;
use super::archive::extract_members;
use super::catalog::{Output, Part};
use super::git::Repository;
use crate::io::ReadError;

/// Returns the verified files of `part` that `data_directory` lacks, or has with another hash.
///
/// The first of `sources` that has the commit is read, or with none the part's own repository.
pub fn prepare_part(
    part: &Part,
    sources: &[OsString],
    data_directory: &Path,
) -> Result<Files, ReadError> {
    let is_outdated =
        |output: &&Output| hash_stored(output, data_directory).ok().as_ref() != Some(&output.hash);
    let outputs: Vec<_> = part.outputs.iter().filter(is_outdated).collect();
    let mut files = Files::new();
    if outputs.is_empty() {
        return Ok(files);
    }
    let paths: Vec<_> = outputs.iter().flat_map(|output| &output.inputs).map(|p| &**p).collect();
    let inputs = read_inputs(&open_repository(part, sources)?, part, &paths).map_err(|error| {
        let cause = format!("cannot read commit {}: {error}", part.commit);
        ReadError::new(&part.repository, cause, "give --source a complete clone")
    })?;
    for output in outputs {
        files.extend(convert_output(part, output, &inputs)?);
        refuse_extra_files(output, &files, data_directory)?;
    }
    Ok(files)
}

fn open_repository(part: &Part, sources: &[OsString]) -> Result<Repository, ReadError> {
    let default_source = [OsString::from(&part.repository)];
    let mut causes = Vec::new();
    for source in if sources.is_empty() { &default_source } else { sources } {
        match Repository::open(source, &part.commit) {
            Ok(repository) => return Ok(repository),
            Err(error) => causes.push(format!("from {}: {error}", source.display())),
        }
    }
    let cause = format!("cannot get commit {} {}", part.commit, causes.join("; "));
    let remedy = "check git and the network, or give --source a clone or mirror with this commit";
    Err(ReadError::new(&part.repository, cause, remedy))
}

fn read_inputs(repository: &Repository, part: &Part, paths: &[&str]) -> io::Result<Files> {
    let Some(archive) = &part.archive else { return repository.read_files(paths) };
    let content = repository.read_files(&[archive])?.remove(archive);
    let content = content.ok_or_else(|| io::Error::other(format!("it has no {archive}")))?;
    extract_members(archive, &content, paths)
}

fn convert_output(part: &Part, output: &Output, inputs: &Files) -> Result<Files, ReadError> {
    let create_error = |cause: String| {
        let remedy = "run `git fsck` in the source; if that passes, report this as a bug";
        ReadError::new(&output.path, cause, remedy)
    };
    let mut selected = Vec::new();
    for input in &output.inputs {
        let previous_count = selected.len();
        selected.extend(inputs.iter().filter_map(|(path, content)| {
            let name = path.strip_prefix(input)?;
            (name.is_empty() || input.ends_with('/')).then_some((name, content.as_slice()))
        }));
        if selected.len() == previous_count {
            return Err(create_error(format!("commit {} has no {input}", part.commit)));
        }
    }
    let files: Files = if output.path.ends_with('/') {
        selected.iter().map(|&(name, content)| (name.to_owned(), content.to_vec())).collect()
    } else {
        let contents: Vec<_> = selected.iter().map(|&(_, content)| content).collect();
        let content = (part.converter.convert(&contents, output.max_moves)).map_err(|error| {
            create_error(format!("cannot convert {}: {error}", output.inputs.join(", ")))
        })?;
        [(String::new(), content)].into()
    };
    let hash = hash_files(&files);
    if hash != output.hash {
        return Err(create_error(format!("its hash is {hash}, but {} is expected", output.hash)));
    }
    Ok(files.into_iter().map(|(name, content)| (output.path.clone() + &name, content)).collect())
}

fn hash_stored(output: &Output, data_directory: &Path) -> io::Result<String> {
    let path = data_directory.join(&output.path);
    let mut files = Files::new();
    if output.path.ends_with('/') {
        for name in list_visible_names(&path)? {
            let content = fs::read(path.join(&name))?;
            files.insert(name, content);
        }
    } else {
        files.insert(String::new(), fs::read(path)?);
    }
    Ok(hash_files(&files))
}

/// Refuses a stored directory that has a file which is not in `files`, since its hash stays wrong.
fn refuse_extra_files(
    output: &Output,
    files: &Files,
    data_directory: &Path,
) -> Result<(), ReadError> {
    let directory = data_directory.join(&output.path);
    let names = list_visible_names(&directory).unwrap_or_default();
    let extra = names.into_iter().find(|name| !files.contains_key(&(output.path.clone() + name)));
    extra.map_or(Ok(()), |name| {
        let path = directory.join(name).display().to_string();
        Err(ReadError::new(&path, "this file is not part of the data set", "move it elsewhere"))
    })
}

fn list_visible_names(directory: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(directory)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| !name.starts_with('.'));
    Ok(names)
}

/// A single file has the empty name, so its hash is that of its content.
fn hash_files(files: &Files) -> String {
    let mut hasher = Xxh3::new();
    for (name, content) in files {
        hasher.update(name.as_bytes());
        hasher.update(content);
    }
    format!("{:032x}", hasher.digest128())
}
