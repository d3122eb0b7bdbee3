//! Paths that the user has left out, with gitignore patterns.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::file_names::without_dots;
use crate::error::{Error, Result};

#[derive(Clone, Default)]
pub struct Excludes(Vec<Patterns>);

#[derive(Clone)]
struct Patterns {
    /// The folder that a pattern with a slash starts from. It is absolute.
    root: PathBuf,
    working_folder: PathBuf,
    matcher: Gitignore,
}

impl Excludes {
    pub fn add(&mut self, root: &Path, patterns: &[String]) -> Result<()> {
        if patterns.is_empty() {
            return Ok(());
        }
        let invalid = |error: ignore::Error| Error::Refused(format!("cannot exclude: {error}"));
        let mut builder = GitignoreBuilder::new(".");
        for pattern in patterns {
            // A shell completes a path with `./`, which git would never match.
            let anchored = pattern.strip_prefix("./").map(|rest| format!("/{rest}"));
            builder.add_line(None, anchored.as_deref().unwrap_or(pattern)).map_err(invalid)?;
        }
        let working_folder = std::env::current_dir().map_err(Error::io("read", Path::new(".")))?;
        let root = without_dots(&working_folder.join(root));
        self.0.push(Patterns { root, working_folder, matcher: builder.build().map_err(invalid)? });
        Ok(())
    }

    /// For a walk, which has asked about the folders above already.
    pub fn matches(&self, path: &Path, is_folder: bool) -> bool {
        self.0.iter().any(|patterns| patterns.matcher.matched(patterns.relative(path), is_folder).is_ignore())
    }

    /// Whether the file, or a folder above it, is left out.
    pub fn covers(&self, file: &Path) -> bool {
        self.0.iter().any(|patterns| {
            let relative = patterns.relative(file);
            let mut folders = relative.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
            patterns.matcher.matched(&relative, false).is_ignore()
                || folders.any(|folder| patterns.matcher.matched(folder, true).is_ignore())
        })
    }
}

impl Patterns {
    /// A path outside the root keeps all its folders, so only patterns without a slash can match it.
    fn relative(&self, path: &Path) -> PathBuf {
        let whole = without_dots(&self.working_folder.join(path));
        whole.strip_prefix(&self.root).or_else(|_| whole.strip_prefix("/")).unwrap_or(&whole).to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_with_a_slash_starts_at_its_own_folder() {
        let mut excludes = Excludes::default();
        excludes.add(Path::new("fleet"), &["old/a.yaml".into(), "vendor/".into(), "./attic".into()]).unwrap();
        for path in ["fleet/old/a.yaml", "./fleet/x/../attic/b.yaml", "/elsewhere/vendor/c.yaml"] {
            assert!(excludes.covers(Path::new(path)), "{path}");
        }
        for path in ["old/a.yaml", "fleet/x/attic/b.yaml", "fleet/vendor"] {
            assert!(!excludes.covers(Path::new(path)), "{path}");
        }
    }
}
