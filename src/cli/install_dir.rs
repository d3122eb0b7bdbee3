//! `shiftvet render --install-dir`, which is also the second half of `prepare`.

use super::render::write_nothing;
use super::shared::{Shared, examine};
use crate::error::{Result, refuse};
use crate::facts::Oracle;
use crate::files::FolderLock;
use crate::finding::{Class, Finding};
use crate::install_config::Architecture;
use crate::installer::{Directory, Mended, harden, inspect_manifests, mend, plan_difference};
use crate::judge::{self, Options, Outcome, Status};
use crate::render::manifests;
use crate::source::SourceFile;
use crate::source::edit::value_of;

pub const NO_CLUSTER_API: &str = "--bootstrap-type needs Cluster API files, and this release has none: it builds the bootstrap like the first master";

pub struct Job<'a> {
    pub directory: &'a Directory,
    pub lock: &'a FolderLock,
    /// The user's own file, if it was named.
    pub config: Option<&'a SourceFile>,
    /// The directory was there before this run, and so may have been made from another config.
    pub made_earlier: bool,
    pub force: bool,
}

impl Job<'_> {
    pub fn run(self, shared: &Shared, options: Options, oracle: &mut Oracle) -> Result<Status> {
        let directory = self.directory;
        self.refuse_unusable(&options)?;
        let options = self.with_installers_choices(options)?;
        let settings = shared.settings()?;
        let config = std::slice::from_ref(self.config.unwrap_or(&directory.config));
        let plan_outcome = examine(config, &options, oracle, &settings)?;
        let Some(verified) = plan_outcome.verified() else { return write_nothing(shared, &plan_outcome) };
        let plan = verified.blueprint()?;
        if self.config.is_some() {
            let consumed = std::slice::from_ref(&directory.config);
            let theirs = oracle.settle(|facts| Ok(judge::judge(consumed, &options, facts)))?;
            match theirs.blueprints.first() {
                Some(theirs) => refuse_other(directory, plan_difference(plan, theirs))?,
                None => refuse_other(directory, Some("the platform".into()))?,
            }
        }
        let mended = mend(directory, verified, &manifests(verified, &settings.health_checks)?, self.force)?;

        // What mending leaves alone, such as the user's own MachineSets, has to hold too.
        let verdict = oracle.settle(|facts| {
            let mut of_files = inspect_manifests(&mended.directory, Some(plan), &options, facts);
            of_files.findings.retain(|finding| !is_told_by_the_plan(finding, &mended, &plan_outcome));
            Ok(judge::judge(config, &options, facts).merge(of_files))
        })?;
        let mut outcome = Outcome::new(verdict, &options, oracle, &settings)?;
        harden(&mut outcome, directory);
        if outcome.verified().is_none() {
            return write_nothing(shared, &outcome);
        }

        mended.changes.commit(self.lock)?;
        shared.report(&outcome)?;
        let path = directory.path.display();
        match mended.notes.as_slice() {
            [] => shared.say(&format!("{path} already agrees with the plan; nothing was changed."))?,
            notes => shared.say(&format!("Changed in {path}:\n  {}", notes.join("\n  ")))?,
        }
        Ok(Status::Passed)
    }

    fn refuse_unusable(&self, options: &Options) -> Result<()> {
        let directory = self.directory;
        if let Some((why, help)) = directory.defects().first() {
            refuse!("{why}; {help}");
        }
        if options.bootstrap_size.is_some() && !directory.has_cluster_api() {
            refuse!("{NO_CLUSTER_API}");
        }
        if self.made_earlier
            && let Some(Ok(own)) = self.config.map(|config| value_of(&config.text))
        {
            refuse_other(directory, directory.setting_difference(&own))?;
        }
        Ok(())
    }

    fn with_installers_choices(&self, mut options: Options) -> Result<Options> {
        options.infra_id = Some(self.directory.infra_id.clone());
        options.precedent = self.directory.precedent();
        // The consumed config states the architecture that the installer took for its default.
        let consumed = value_of(&self.directory.config.text)?;
        if let Some(architecture) = consumed["controlPlane"]["architecture"].as_str().and_then(Architecture::parse) {
            options.architectures.0 = architecture;
        }
        Ok(options)
    }
}

/// Whether a finding in a file that the plan has just set is one that the config was already given, and passed with.
/// The user's own files get no such excuse.
fn is_told_by_the_plan(finding: &Finding, mended: &Mended, plan_outcome: &Outcome) -> bool {
    if !finding.location.as_ref().is_some_and(|at| mended.planned_files.contains(&at.file)) {
        return false;
    }
    let accepted = plan_outcome.suppressed.iter().chain(&plan_outcome.findings);
    let mut of_same_rule = accepted.filter(|accepted| accepted.rule.id == finding.rule.id);
    if !finding.is_error() {
        return true;
    }
    match finding.class {
        // A name that the plan only warned of, such as the release's own image. A name added by hand is another.
        Class::Reference | Class::Existence => of_same_rule.any(|accepted| accepted.about == finding.about),
        _ => of_same_rule.any(Finding::is_error),
    }
}

pub fn refuse_other(directory: &Directory, difference: Option<String>) -> Result<()> {
    let Some(difference) = difference else { return Ok(()) };
    refuse!(
        "{} belongs to another install-config: they differ in {difference}. Name the config that it was made from, or start again in an empty directory",
        directory.path.display()
    )
}
