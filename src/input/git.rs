//! A revision of the repository, copied out by the real `git`. Nothing in the repository is written to.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use super::file_names::without_dots;
use crate::error::{Error, Result, refuse};
use crate::process::{Failure, Program};

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// The first two could name programs to run. The others would write beside the index, or leave files out.
const SETTINGS: [&str; 5] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "index.sparse=false",
];
const SUBMODULE_MODE: &[u8] = b"160000 ";

/// A work tree.
pub struct Checkout {
    top: PathBuf,
    working_folder: PathBuf,
}

/// The files of a revision. They have the work tree's own path below a temporary folder, so that from the working
/// folder's counterpart every file has the same name in both.
pub struct Export<'c> {
    checkout: &'c Checkout,
    scratch: TempDir,
}

fn git(program: Program, folder: &Path, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<u8>, Failure> {
    let mut all = vec![OsStr::new("-C"), folder.as_os_str()];
    all.extend(SETTINGS.iter().flat_map(|setting| ["-c", setting]).map(OsStr::new));
    all.extend(arguments.iter().map(AsRef::as_ref));
    program.capture(&all, TIME_LIMIT)
}

/// The one line that it prints.
fn ask(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, Failure> {
    let mut line = git(Program::on_path("git"), folder, arguments)?;
    line.pop_if(|last| *last == b'\n');
    Ok(line)
}

fn complaint(failure: &Failure) -> String {
    match failure {
        Failure::Complaint(text) => format!("git says: {}", text.lines().next().unwrap_or_default()),
        Failure::TooSlow(limit) => format!("`git` took more than {limit:?}"),
        other => format!("`git` {other}"),
    }
}

impl Checkout {
    /// The one that `path` lies in, or did before it was deleted.
    pub fn around(path: &Path) -> Result<Self> {
        let working_folder = std::env::current_dir().map_err(Error::io("read", Path::new(".")))?;
        let whole = working_folder.join(path);
        let folder = whole.ancestors().find(|above| above.is_dir()).unwrap_or(&whole);
        match ask(folder, &["rev-parse", "--show-toplevel"]) {
            Ok(top) => Ok(Self { top: OsStr::from_bytes(&top).into(), working_folder }),
            Err(failure) => {
                refuse!("`plan` needs a Git repository, and found none at {}; {}", path.display(), complaint(&failure))
            }
        }
    }

    /// The commit that `revision` names.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        if revision.is_empty() || revision.starts_with('-') {
            refuse!("--base takes a Git revision, such as origin/main, and not {revision:?}");
        }
        match ask(&self.top, &["rev-parse", "--verify", "--quiet", &format!("{revision}^{{commit}}")]) {
            Ok(commit) => Ok(String::from_utf8_lossy(&commit).into_owned()),
            Err(Failure::Complaint(_)) if self.is_shallow() => refuse!(
                "this clone is shallow, and lacks {revision:?}; fetch that, or clone with all history (`fetch-depth: 0`)"
            ),
            Err(Failure::Complaint(_)) => {
                refuse!(
                    "Git has no commit {revision:?} here; correct --base, or fetch it, as in `git fetch origin main`"
                )
            }
            Err(failure) => refuse!("cannot look up {revision:?}: {}", complaint(&failure)),
        }
    }

    fn is_shallow(&self) -> bool {
        ask(&self.top, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == b"true")
    }

    /// Whether `commit` surely has history that the work tree's branch lacks.
    pub fn is_behind(&self, commit: &str) -> bool {
        ask(&self.top, &["merge-base", "--is-ancestor", commit, "HEAD"]).is_err() && !self.is_shallow()
    }

    /// A name that means the same file in an export. `None` if it is outside the repository.
    pub fn portable_name(&self, path: &Path) -> Option<PathBuf> {
        let whole = without_dots(&self.working_folder.join(path));
        if path.is_relative() && whole.starts_with(&self.top) {
            return Some(path.to_owned());
        }
        let real = self.working_folder.join(path).canonicalize().unwrap_or(whole);
        let shared = self.working_folder.ancestors().find(|above| real.starts_with(above))?;
        let upwards: PathBuf = self.working_folder.strip_prefix(shared).ok()?.iter().map(|_| "..").collect();
        let name = without_dots(&upwards.join(real.strip_prefix(shared).ok()?));
        real.starts_with(&self.top).then_some(name)
    }

    pub fn export(&self, commit: &str) -> Result<Export<'_>> {
        let scratch = TempDir::with_prefix("shiftvet-").map_err(Error::io("write to", &std::env::temp_dir()))?;
        let export = Export { checkout: self, scratch };
        for folder in [&self.top, &self.working_folder].map(|folder| export.counterpart(folder)) {
            std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        }
        export.copy_out(&self.top, commit)?;
        Ok(export)
    }
}

impl Export<'_> {
    fn counterpart(&self, absolute: &Path) -> PathBuf {
        self.scratch.path().join("tree").join(absolute.strip_prefix("/").unwrap_or(absolute))
    }

    /// Goes through an index of its own. Filters and line endings apply as they did to the work tree.
    fn copy_out(&self, repository: &Path, commit: &str) -> Result<()> {
        let run = |arguments: &[&OsStr]| {
            let program = Program::on_path("git")
                .with_variable("GIT_INDEX_FILE", self.scratch.path().join("index"))
                .with_variable("GIT_LFS_SKIP_SMUDGE", "1");
            git(program, repository, arguments).map_err(|failure| {
                Error::Refused(format!(
                    "cannot read commit {commit} of {}: {}",
                    repository.display(),
                    complaint(&failure)
                ))
            })
        };
        let prefix = self.counterpart(repository).join("");
        run(&["read-tree", commit].map(OsStr::new))?;
        run(&[OsStr::new("checkout-index"), OsStr::new("--all"), OsStr::new("--prefix"), prefix.as_os_str()])?;
        let entries = run(&["ls-files", "--stage", "-z"].map(OsStr::new))?;
        for (commit, path) in entries.split(|byte| *byte == 0).filter_map(submodule) {
            // One that is not checked out is missing from the work tree too.
            if repository.join(path).join(".git").exists() {
                self.copy_out(&repository.join(path), commit)?;
            }
        }
        Ok(())
    }

    /// Calls `read` with the export in the place of the work tree. No other thread may use a relative path meanwhile.
    pub fn within<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let enter = |folder: &Path| std::env::set_current_dir(folder).map_err(Error::io("enter", folder));
        enter(&self.counterpart(&self.checkout.working_folder))?;
        let result = read();
        enter(&self.checkout.working_folder)?;
        result
    }
}

/// The commit and the path, if an entry of the index is a submodule. An entry is `MODE OBJECT STAGE\tPATH`.
fn submodule(entry: &[u8]) -> Option<(&str, &Path)> {
    let mut parts = entry.strip_prefix(SUBMODULE_MODE)?.splitn(2, |byte| *byte == b'\t');
    let (commit, _stage) = std::str::from_utf8(parts.next()?).ok()?.split_once(' ')?;
    Some((commit, Path::new(OsStr::from_bytes(parts.next()?))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_gets_a_name_that_is_the_same_in_an_export() {
        let checkout = Checkout { top: "/nowhere/fleet".into(), working_folder: "/nowhere/fleet/eu".into() };
        let name = |path: &str| checkout.portable_name(Path::new(path)).map(|name| name.display().to_string());
        assert_eq!(name("./a.yaml").as_deref(), Some("./a.yaml"));
        assert_eq!(name("/nowhere/fleet/us/b.yaml").as_deref(), Some("../us/b.yaml"));
        assert_eq!(name("/nowhere/fleet/eu").as_deref(), Some("."));
        assert_eq!([name("../../other"), name("/nowhere/fleeting")], [None, None]);
    }
}
