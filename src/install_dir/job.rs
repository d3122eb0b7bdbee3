//! Makes a directory agree with its plan: `render --install-dir`, which is also the second half of `prepare`.

use super::directory::Defect;
use super::inspect::inspect_manifests;
use super::planned_findings::remove_planned;
use super::reconcile::{installer_sets, reconcile};
use super::same_config::plan_difference;
use super::{Directory, before_install};
use crate::check::{Context, Outcome, Policy, check_files};
use crate::clouds::FactSource;
use crate::error::{Result, refuse};
use crate::files::FolderLock;
use crate::generate::manifests;
use crate::openshift::install_config::{Architecture, InstallerRun};
use crate::provider::InstallPlan;
use crate::yaml::SourceFile;
use crate::yaml::edit::value_of;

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

pub struct JobOutcome {
    pub outcome: Outcome,
    /// What was changed, in words. `None` if the outcome allowed nothing to be written.
    pub changes: Option<Vec<String>>,
}

impl Job<'_> {
    pub fn run(self, policy: Policy, context: Context, fact_source: &mut FactSource) -> Result<JobOutcome> {
        let directory = self.directory;
        self.refuse_unusable(&context)?;
        let context = self.with_installers_choices(context)?;
        let policy = policy.with_override(before_install(directory));
        let config = std::slice::from_ref(self.config.unwrap_or(&directory.config));
        let config_outcome = policy.check_files(config, &context, fact_source)?;
        let Some(verified) = config_outcome.verified() else {
            return Ok(JobOutcome { outcome: config_outcome, changes: None });
        };
        let plan = verified.plan()?;
        if self.config.is_some() {
            self.refuse_other_machines(plan, &context, fact_source)?;
        }
        let installer_sets = fact_source.settle(|facts| installer_sets(directory, plan, &context, facts))?;
        let manifests = manifests(verified, &context.health_checks)?;
        let reconciled = reconcile(directory, verified, &manifests, &installer_sets, self.force)?;

        // What reconciling leaves alone, such as the user's own MachineSets, has to hold too.
        let results = fact_source.settle(|facts| {
            let mut of_files = inspect_manifests(&reconciled.directory, plan, &context, facts);
            if !of_files.findings.is_empty() {
                let rendered = inspect_manifests(&reconciled.rendered, plan, &context, facts);
                remove_planned(&mut of_files.findings, &rendered.findings, &config_outcome);
            }
            Ok(check_files(config, &context, facts).merge(of_files))
        })?;
        let outcome = policy.apply(results, &context, fact_source)?;
        if outcome.verified().is_none() {
            return Ok(JobOutcome { outcome, changes: None });
        }
        reconciled.changes.commit(self.lock)?;
        Ok(JobOutcome { outcome, changes: Some(reconciled.notes) })
    }

    fn refuse_unusable(&self, context: &Context) -> Result<()> {
        let directory = self.directory;
        if let Some(Defect { why, help }) = directory.defects().first() {
            refuse!("{why}; {help}");
        }
        if context.bootstrap_size.is_some() && !directory.has_cluster_api() {
            refuse!("{NO_CLUSTER_API}");
        }
        if self.made_earlier
            && let Some(config) = self.config
            && let Ok(own) = value_of(&config.text)
        {
            refuse_other(directory, directory.setting_difference(&own))?;
        }
        Ok(())
    }

    /// `plan` is that of the user's own config. The consumed one must come to the same machines.
    fn refuse_other_machines(&self, plan: &InstallPlan, context: &Context, fact_source: &mut FactSource) -> Result<()> {
        let consumed = std::slice::from_ref(&self.directory.config);
        let results = fact_source.settle(|facts| Ok(check_files(consumed, context, facts)))?;
        let difference = match results.plans.first() {
            Some(consumed_plan) => plan_difference(plan, consumed_plan),
            None => Some("the platform".into()),
        };
        refuse_other(self.directory, difference)
    }

    fn with_installers_choices(&self, mut context: Context) -> Result<Context> {
        context.infra_id = Some(self.directory.infra_id.clone());
        context.installer_run = InstallerRun::Done;
        context.installer_choices = self.directory.installer_choices();
        // The consumed config states the architecture that the installer took for its default.
        let consumed = value_of(&self.directory.config.text)?;
        if let Some(architecture) = consumed["controlPlane"]["architecture"].as_str().and_then(Architecture::parse) {
            context.default_architecture = architecture;
        }
        Ok(context)
    }
}

pub fn refuse_other(directory: &Directory, difference: Option<String>) -> Result<()> {
    let Some(difference) = difference else { return Ok(()) };
    refuse!(
        "{} belongs to another install-config: they differ in {difference}. Name the config that it was made from, or start again in an empty directory",
        directory.path.display()
    )
}
