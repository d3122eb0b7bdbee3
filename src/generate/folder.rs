//! Writes rendered manifests into a folder of their own.

use std::path::Path;

use super::{Manifest, is_rendered_name, was_rendered};
use crate::error::Result;
use crate::files::{Allowed, Changes, FolderLock, Inputs, Owner, names_in};
use crate::yaml::secrets::one_line;

/// Removes what an earlier render left and this one has no place for. Returns the user's files that are named like it.
pub fn write_manifests(folder: &Path, lock: &FolderLock, manifests: &[Manifest], force: bool) -> Result<Vec<String>> {
    let mut changes = Changes::protecting(Inputs::read_so_far()).forced(force);
    let mut kept = Vec::new();
    for name in names_in(folder)? {
        let path = folder.join(&name);
        if !is_rendered_name(&name) || manifests.iter().any(|manifest| name == *manifest.file.name) {
            continue;
        }
        if std::fs::read_to_string(&path).is_ok_and(|text| was_rendered(&name, &text)) {
            changes.remove(path, Allowed::Owned(Owner::Shiftvet));
        } else {
            kept.push(one_line(&name));
        }
    }
    for Manifest { file, .. } in manifests {
        changes.replace(folder.join(&*file.name), file.text.clone(), Allowed::Owned(Owner::Shiftvet));
    }
    changes.commit(lock)?;
    Ok(kept)
}
