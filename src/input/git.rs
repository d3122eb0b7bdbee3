//! What the real `git` tracks, and a revision that it copies out. Nothing in the repository is written to.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use super::file_names::without_dots;
use crate::error::{Error, Result, refuse};
use crate::files::{folder_of, is_same_file};
use crate::process::{Failure, Program};

const TIME_LIMIT: Duration = Duration::from_secs(600);
const LISTING_TIME_LIMIT: Duration = Duration::from_secs(60);
/// The first two could name programs to run. The others would write beside the index, or leave files out.
const SETTINGS: [&str; 5] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "index.sparse=false",
];
const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";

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
    /// What it lacks, each completing "the revision ...".
    pub gaps: Vec<String>,
}

/// A line of `git ls-files --stage`.
struct Entry<'l> {
    mode: &'l str,
    object: &'l str,
    path: &'l Path,
}

fn git(program: Program, folder: &Path, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<u8>, Failure> {
    program.capture(&command_line(folder, arguments), TIME_LIMIT)
}

fn command_line<'a>(folder: &'a Path, arguments: &'a [impl AsRef<OsStr>]) -> Vec<&'a OsStr> {
    let mut all = vec![OsStr::new("-C"), folder.as_os_str()];
    all.extend(SETTINGS.iter().flat_map(|setting| ["-c", setting]).map(OsStr::new));
    all.extend(arguments.iter().map(AsRef::as_ref));
    all
}

/// Those below `folder`. None if `git` cannot say.
pub(super) fn tracked_files(folder: &Path) -> Vec<PathBuf> {
    let listing = Program::on_path("git").capture(&command_line(folder, &["ls-files", "-z"]), LISTING_TIME_LIMIT);
    let listing = listing.unwrap_or_default();
    let names = listing.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    names.map(|name| folder.join(OsStr::from_bytes(name))).collect()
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

    pub fn is_shallow(&self) -> bool {
        ask(&self.top, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == b"true")
    }

    /// In a shallow clone, the history that would show it may be missing.
    pub fn descends_from(&self, commit: &str) -> bool {
        ask(&self.top, &["merge-base", "--is-ancestor", commit, "HEAD"]).is_ok()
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
        let mut export = Export { checkout: self, scratch, gaps: Vec::new() };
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
    fn copy_out(&mut self, repository: &Path, commit: &str) -> Result<()> {
        let index = self.scratch.path().join("index");
        let run = |arguments: &[&OsStr]| {
            let program = Program::on_path("git")
                .with_variable("GIT_INDEX_FILE", &index)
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
        let sparse = left_out_by_sparse_checkout(repository);
        if !sparse.is_empty() {
            self.gaps.push("is read without what this sparse checkout leaves out".into());
        }
        for entry in entries.split(|byte| *byte == 0).filter_map(Entry::parse) {
            let original = repository.join(entry.path);
            match entry.mode {
                SUBMODULE_MODE if original.join(".git").exists() => {
                    self.copy_out(&original, entry.object).map_err(|error| {
                        Error::Refused(format!("{error}; if the submodule is shallow, fetch its history"))
                    })?
                }
                SUBMODULE_MODE if is_still_pinned(repository, &entry) => {}
                SUBMODULE_MODE => self.gaps.push(format!(
                    "has a submodule at {} that has changed, and is not checked out there; what it holds is not compared",
                    entry.path.display()
                )),
                _ if sparse.contains(entry.path) => {
                    let copy = self.counterpart(&original);
                    std::fs::remove_file(&copy).map_err(Error::io("remove", &copy))?;
                }
                LINK_MODE => self.redirect_link(&original)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// An absolute link would lead back into the work tree, and one that leaves the repository would lead nowhere.
    fn redirect_link(&self, original: &Path) -> Result<()> {
        let copy = self.counterpart(original);
        let Ok(written) = copy.read_link() else { return Ok(()) };
        let (top, target) = (&self.checkout.top, without_dots(&folder_of(original).join(&written)));
        if written.is_relative() && target.starts_with(top) {
            return Ok(());
        }
        // The repository may be reached through another link.
        let real_top = target.ancestors().find(|above| is_same_file(above, top));
        let within = real_top.and_then(|real_top| target.strip_prefix(real_top).ok());
        let target = within.map_or_else(|| target.clone(), |within| self.counterpart(&top.join(within)));
        std::fs::remove_file(&copy).and_then(|()| symlink(target, &copy)).map_err(Error::io("create", &copy))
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

impl<'l> Entry<'l> {
    /// The line is `MODE OBJECT STAGE\tPATH`.
    fn parse(line: &'l [u8]) -> Option<Self> {
        let mut parts = line.splitn(2, |byte| *byte == b'\t');
        let mut words = std::str::from_utf8(parts.next()?).ok()?.split(' ');
        Some(Self { mode: words.next()?, object: words.next()?, path: Path::new(OsStr::from_bytes(parts.next()?)) })
    }
}

/// Whether the repository's own index has the same commit for a submodule.
fn is_still_pinned(repository: &Path, submodule: &Entry) -> bool {
    let in_index = format!(":0:{}", submodule.path.display());
    ask(repository, &["rev-parse", "--verify", "--quiet", &in_index])
        .is_ok_and(|own| own == submodule.object.as_bytes())
        && repository.join(submodule.path).is_dir()
}

/// They are missing from the work tree, and have not been deleted.
fn left_out_by_sparse_checkout(repository: &Path) -> HashSet<PathBuf> {
    let listing = git(Program::on_path("git"), repository, &["ls-files", "-t", "-z"]).unwrap_or_default();
    let skipped = listing.split(|byte| *byte == 0).filter_map(|line| line.strip_prefix(b"S "));
    skipped.map(|path| PathBuf::from(OsStr::from_bytes(path))).filter(|path| !repository.join(path).exists()).collect()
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
