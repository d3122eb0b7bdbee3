//! Tells from its bytes whether a file may hold a definition. Most of a repository's do not, and are never parsed.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::files::{self, FileId};

const CHUNK_BYTES: usize = 64 << 10;
/// Longer than any sign, so that none is lost between two chunks.
const OVERLAP_BYTES: usize = 64;

/// Plain words, which are searched for fastest. A definition has several, so one slip of spelling hides nothing.
const SIGNS: [&str; 14] = [
    "machine.openshift.io",
    "hive.openshift.io",
    "autoscaling.openshift.io",
    "MachineSet",
    "MachineHealthCheck",
    "providerSpec",
    "install-config",
    "baseDomain",
    "basedomain",
    "BaseDomain",
    "controlPlane",
    "controlplane",
    "pullSecret",
    "PolicyGenerator",
];

pub fn has_sign(bytes: &[u8]) -> bool {
    static ANY_SIGN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&SIGNS.map(regex::escape).join("|")).ok());
    ANY_SIGN.as_ref().is_none_or(|signs| signs.is_match(bytes))
}

/// A file that has a sign.
pub struct Sighting<'b> {
    pub file: FileId,
    /// All its bytes, if it is so short that they came at once.
    pub whole: Option<&'b [u8]>,
}

/// Reads a file of any size in little memory. `buffer` is for use again.
pub fn look_for_sign<'b>(path: &Path, buffer: &'b mut Vec<u8>) -> io::Result<Option<Sighting<'b>>> {
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    files::note_input(FileId::of(&metadata));
    buffer.resize(CHUNK_BYTES, 0);
    let mut kept = 0;
    let mut total = 0;
    while total < metadata.len() {
        let read = file.read(&mut buffer[kept..])?;
        let chunk = &buffer[..kept + read];
        let is_utf16 = total == 0 && matches!(chunk, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        if is_utf16 || has_sign(chunk) {
            let whole = (total == 0 && read as u64 == metadata.len()).then(|| &buffer[..read]);
            return Ok(Some(Sighting { file: FileId::of(&metadata), whole }));
        }
        if read == 0 {
            break;
        }
        total += read as u64;
        let end = kept + read;
        kept = end.min(OVERLAP_BYTES);
        buffer.copy_within(end - kept..end, 0);
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_is_found_across_two_chunks() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.yaml");
        for before in [0, CHUNK_BYTES - 4, 3 * CHUNK_BYTES] {
            std::fs::write(&path, "x".repeat(before) + "MachineSet").unwrap();
            let mut buffer = Vec::new();
            let sighting = look_for_sign(&path, &mut buffer).unwrap().unwrap();
            assert_eq!(sighting.whole, (before == 0).then_some(&b"MachineSet"[..]));
            std::fs::write(&path, "x".repeat(before) + "Machine Set").unwrap();
            assert!(look_for_sign(&path, &mut buffer).unwrap().is_none());
        }
    }
}
