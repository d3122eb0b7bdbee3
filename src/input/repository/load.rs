//! Reads the files that may hold a definition, and holds no more of their text than is worth it.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Error, Result};
use crate::input::discover::Identity;
use crate::input::file_names::is_manifest_name;
use crate::input::sign::{Sighting, look_for_sign};
use crate::input::{SourceText, Strictly};
use crate::yaml::SourceFile;

/// The files of a repository with more text than this are read again when they are needed.
const MAX_HELD_BYTES: usize = 32 << 20;

pub(super) struct Loader {
    /// The files will be gone when they are checked, as those of a revision are.
    holds_all: bool,
    read_bytes: AtomicUsize,
}

/// A file that may hold a definition.
pub(super) struct Wanted {
    pub identity: Identity,
    /// `None` if it has yet to be read.
    pub text: Option<SourceText>,
}

impl Loader {
    pub fn new(holds_all: bool) -> Self {
        Self { holds_all, read_bytes: AtomicUsize::new(0) }
    }

    /// `None` for a file that is none of our business. `buffer` is for use again.
    pub fn look_at(&self, path: &Path, strictly: Strictly, buffer: &mut Vec<u8>) -> Result<Option<Wanted>> {
        let is_named_as_one =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"install-config"));
        if strictly == Strictly::AsNamed || is_named_as_one {
            return Ok(Some(Wanted { identity: Identity::of(path), text: None }));
        }
        let Some(Sighting { file, whole }) = look_for_sign(path, buffer).map_err(Error::io("read", path))? else {
            return Ok(None);
        };
        let whole = whole.map(|bytes| SourceFile::from_bytes(&path.to_string_lossy(), bytes.to_vec()));
        let text = whole.filter(|file| !is_script(path, file)).map(|file| self.keep(path, file));
        Ok(Some(Wanted { identity: Identity::File(file), text }))
    }

    /// `None` for a script.
    pub fn read(&self, path: &Path, strictly: Strictly) -> Result<Option<SourceText>> {
        let file = SourceFile::read(path)?;
        Ok((strictly == Strictly::AsNamed || !is_script(path, &file)).then(|| self.keep(path, file)))
    }

    fn keep(&self, path: &Path, file: SourceFile) -> SourceText {
        self.read_bytes.fetch_add(file.text.len(), Ordering::Relaxed);
        self.drop_if_too_much(path, SourceText::held(file))
    }

    /// Also for the files that came first, once all have been read.
    pub fn drop_if_too_much(&self, path: &Path, text: SourceText) -> SourceText {
        let is_too_much = self.read_bytes.load(Ordering::Relaxed) > MAX_HELD_BYTES;
        let can_be_read_again = || !self.holds_all && path != Path::new("-") && path.is_file();
        match &text {
            SourceText::Held(file) if is_too_much && can_be_read_again() => SourceText::left_on_disk(file),
            _ => text,
        }
    }
}

fn is_script(path: &Path, file: &SourceFile) -> bool {
    !is_manifest_name(path) && file.content().starts_with("#!/")
}
