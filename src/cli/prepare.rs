//! `shiftvet prepare`

use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use super::render::{report_job, write_nothing};
use super::shared::{Shared, lock_folder, policy};
use super::terminal;
use crate::check::{Context, Status, Verified};
use crate::clouds::limits_of;
use crate::error::{Result, refuse};
use crate::files::{Allowed, Changes, FolderLock, Inputs, Owner, is_same_file};
use crate::finding::suggest;
use crate::install_dir::{CONFIG_FILE, Directory, Installer, Job, NO_CLUSTER_API, pinned_copy, refuse_other};
use crate::openshift::install_config::InstallerRun;
use crate::provider::Mode;
use crate::yaml::SourceFile;
use crate::yaml::edit::{lost_comments, value_of};

/// The installer's exit code for an install-config that it refuses.
const BAD_CONFIG: i32 = 3;

/// Check an install-config, then leave a directory ready for `openshift-install create cluster`
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shiftvet prepare install-config.yaml --dir cluster && openshift-install create cluster --dir cluster"
)]
pub struct Prepare {
    /// The install-config. It is neither changed nor consumed
    #[arg(id = "install_config", value_name = "CONFIG")]
    config: PathBuf,
    /// The install directory to make
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// The installer [default: openshift-install on PATH]
    #[arg(long, value_name = "PATH")]
    installer: Option<PathBuf>,
    /// The bootstrap's size [default: the control plane's]
    #[arg(long, value_name = "TYPE")]
    bootstrap_type: Option<String>,
    /// Replace or remove files in the directory that shiftvet did not write, or that have been edited since
    #[arg(long)]
    force: bool,
}

impl Prepare {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        let config = SourceFile::read(&self.config)?;
        let installer = self.find_installer()?;
        let lock = lock_folder(&self.dir)?;
        let generated = self.is_generated()?;
        let settings = shared.settings()?;
        let mut context = Context {
            mode: Mode::Choose,
            installer_run: InstallerRun::Next,
            bootstrap_size: self.bootstrap_type.clone(),
            ..shared.context(&settings)
        };
        installer.inform(&mut context)?;
        let mut fact_source = shared.fact_source()?;

        if !generated {
            let outcome = policy(&settings).check_files(std::slice::from_ref(&config), &context, &mut fact_source)?;
            let Some(verified) = outcome.verified() else { return write_nothing(shared, &outcome) };
            refuse_fixed_bootstrap(verified, &context)?;
            self.write_copy(&config, verified, &lock)?;
            let exit = installer.create_manifests(&self.dir, &context.account_name)?;
            if !exit.success() {
                return Ok(report_failure(exit));
            }
        }
        let directory = Directory::read(&self.dir)?;
        if generated {
            refuse_other(&directory, value_of(&config.text).ok().and_then(|own| directory.secret_difference(&own)))?;
        }
        let job = Job {
            directory: &directory,
            lock: &lock,
            config: Some(&config),
            made_earlier: generated,
            force: self.force,
        };
        let status = report_job(job.run(policy(&settings), context, &mut fact_source)?, &directory, shared)?;
        if status == Status::Passed {
            let program = shell_word(installer.path());
            shared.say(&format!("Next: {program} create cluster --dir {}", shell_word(&self.dir)))?;
        }
        Ok(status)
    }

    fn find_installer(&self) -> Result<Installer> {
        if let Some(installer) = Installer::find(self.installer.as_deref())? {
            return Ok(installer);
        }
        let name = match &self.installer {
            Some(path) => format!("installer at {}", path.display()),
            None => "openshift-install on PATH".to_owned(),
        };
        let dir = self.dir.display();
        let argument = shell_word(&self.dir);
        refuse!(
            "there is no {name}. Name it with --installer, or take the two steps yourself, with a copy of the config in {dir}:\n  \
             openshift-install create manifests --dir {argument}\n  shiftvet render --install-dir {argument}"
        )
    }

    fn write_copy(&self, config: &SourceFile, verified: Verified, lock: &FolderLock) -> Result<()> {
        let copy = pinned_copy(config, verified)?;
        let lost = lost_comments(config, &copy);
        let mut changes = Changes::protecting(Inputs::read_so_far()).forced(self.force);
        changes.replace_private(self.dir.join(CONFIG_FILE), copy, Allowed::Owned(Owner::Shiftvet));
        changes.commit(lock)?;
        if !lost.is_empty() {
            let lines = suggest::list(lost);
            terminal::note(&format!(
                "The installer's copy cannot keep the comments on line {lines}. Your file has them.\n"
            ));
        }
        Ok(())
    }

    /// Whether an earlier run got past `create manifests`. A directory that holds other work is refused.
    fn is_generated(&self) -> Result<bool> {
        let dir = self.dir.display();
        let copy = self.dir.join(CONFIG_FILE);
        let resumable = copy.exists() || Directory::is_one(&self.dir);
        if Directory::has_installed(&self.dir) || Directory::is_used(&self.dir) && !resumable {
            refuse!(
                "{dir} holds the files of an earlier install, which may be all that can destroy it; name an empty --dir"
            );
        }
        if copy.exists() {
            if is_same_file(&self.config, &copy) || copy.is_symlink() {
                refuse!(
                    "{} is your own file, and the installer would consume it; keep it outside, and name an empty --dir",
                    copy.display()
                );
            }
            return Ok(false);
        }
        Ok(Directory::is_one(&self.dir))
    }
}

/// Before Cluster API, nothing can give the bootstrap a size of its own.
fn refuse_fixed_bootstrap(verified: Verified, context: &Context) -> Result<()> {
    let has_cluster_api = context.release >= limits_of(verified.plan()?.platform).cluster_api_since;
    if context.bootstrap_size.is_some() && !has_cluster_api {
        refuse!("{NO_CLUSTER_API}");
    }
    Ok(())
}

fn report_failure(exit: ExitStatus) -> Status {
    terminal::note(&format!(
        "error: `openshift-install create manifests` failed ({exit}); mend the cause, and run this again\n"
    ));
    if exit.code() == Some(BAD_CONFIG) { Status::Wrong } else { Status::CouldNotRun }
}

fn shell_word(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}
