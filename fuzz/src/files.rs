//! One input as several files.

use std::path::PathBuf;

use tempfile::TempDir;

/// The parts of `text` between form feeds. Those that it lacks are empty.
pub fn parts<const N: usize>(text: &str) -> [&str; N] {
    let mut parts = text.splitn(N, '\x0c');
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

/// Writes the parts of `text` under these `names`, in a folder that lasts until it is dropped.
pub fn write<const N: usize>(text: &str, names: [&str; N]) -> (TempDir, [PathBuf; N]) {
    let folder = TempDir::new().unwrap();
    let paths = names.map(|name| folder.path().join(name));
    for (path, part) in paths.iter().zip(parts::<N>(text)) {
        std::fs::write(path, part).unwrap();
    }
    (folder, paths)
}
