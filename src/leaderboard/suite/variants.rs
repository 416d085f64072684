//! The forms in which a set poses each of its instances: one for each of its deadlines.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toml::{Spanned, Value};

use super::file::SetEntry;
use crate::formats::{Adjustments, Deadline, Platform};
use crate::io::{ReadError, Source};

/// The adjustments of each form. The set's `platform` lies in `folder`.
pub(super) fn variants(
    set: &SetEntry,
    source: &Source,
    folder: &Path,
) -> Result<Vec<Arc<Adjustments>>, ReadError> {
    let platform = set.platform.as_ref().map(|name| Platform::open(&folder.join(name)));
    let platform = platform.transpose()?;
    let parse = |value: &Spanned<Value>| {
        let text = value.get_ref().as_str().map_or(value.get_ref().to_string(), str::to_owned);
        let fault = |remedy| source.error(value.span(), "this is no deadline", format!("{remedy}"));
        text.parse::<Deadline>().map(Some).map_err(fault)
    };
    let mut deadlines = set.deadlines.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    if deadlines.is_empty() {
        deadlines.push(None);
    }
    let variant = |deadline| Adjustments {
        platform: platform.clone(),
        deadline,
        objective: set.objective,
        ..Adjustments::default()
    };
    Ok(deadlines.into_iter().map(variant).map(Arc::new).collect())
}

/// `path` with the deadline before its extension, so that names and references tell forms apart.
pub(super) fn labelled(path: &Path, adjustments: &Adjustments) -> PathBuf {
    let Some(deadline) = adjustments.deadline else { return path.to_owned() };
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("@{deadline}"));
    name.extend(path.extension().into_iter().flat_map(|extension| [".".as_ref(), extension]));
    path.with_file_name(name)
}
