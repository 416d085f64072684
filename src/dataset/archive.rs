//! Extracts members of `.zip` and `.tar.gz` archives in memory.

use std::io::{self, Cursor, Read};

use super::Files;

const TAR_BLOCK_SIZE: usize = 512;

/// Returns those of the `members` that the archive with this `name` and `content` has.
pub(super) fn extract_members(name: &str, content: &[u8], members: &[&str]) -> io::Result<Files> {
    if name.ends_with(".zip") {
        return extract_zip(content, members);
    }
    let mut tar = Vec::new();
    flate2::read::GzDecoder::new(content).read_to_end(&mut tar)?;
    extract_tar(&tar, members).ok_or_else(|| io::Error::other("a tar header is malformed"))
}

fn extract_zip(content: &[u8], members: &[&str]) -> io::Result<Files> {
    let mut archive = zip::ZipArchive::new(Cursor::new(content))?;
    let mut files = Files::new();
    for &member in members {
        if let Ok(mut file) = archive.by_name(member) {
            file.read_to_end(files.entry(member.to_owned()).or_default())?;
        }
    }
    Ok(files)
}

/// Reads names of up to 100 bytes, which is all that the pinned archives have.
fn extract_tar(mut tar: &[u8], members: &[&str]) -> Option<Files> {
    let mut files = Files::new();
    while tar.first().is_some_and(|&byte| byte != 0) {
        let (header, body) = tar.split_at_checked(TAR_BLOCK_SIZE)?;
        let name = read_field(&header[..100])?;
        let size = usize::from_str_radix(read_field(&header[124..136])?.trim(), 8).ok()?;
        if members.contains(&name) {
            files.insert(name.to_owned(), body.get(..size)?.to_vec());
        }
        tar = body.get(size.checked_next_multiple_of(TAR_BLOCK_SIZE)?..)?;
    }
    Some(files)
}

fn read_field(field: &[u8]) -> Option<&str> {
    str::from_utf8(field.split(|&byte| byte == 0).next()?).ok()
}
