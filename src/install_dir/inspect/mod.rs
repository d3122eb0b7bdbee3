//! Checks an install directory as it stands, hand edits included.

mod bootstrap;
mod cluster_api;
mod files;
mod machine_api;
mod quota;

use std::collections::HashSet;
use std::sync::Arc;

use super::cluster_api::MachineName;
use super::directory::{Directory, INFRASTRUCTURE};
use super::file::InstallFile;
use crate::check::fleet::{DRIFT, DUPLICATE};
use crate::check::{Adjustment, Context, Counting, Results, check_files};
use crate::clouds::{Facts, on_cloud};
use crate::finding::{Class, Finding, Report, Severity, rules};
use crate::openshift::install_config::InstallerRun;
use crate::openshift::{Kind, Role};
use crate::provider::{InstallPlan, Mode};
use crate::yaml::{FieldPath, Location, Node, SourceFile};

rules! {
    UNUSABLE = Error "install-dir-unusable" {
        class: Reference,
        finds: "An install directory that still holds install-config.yaml or a file that the installer cannot load, or lacks a user-data secret or a Cluster API machine.",
        breaks: "The installer silently drops the manifests, or cannot provision.",
        fix: "Do what the message says; usually, start again with `shiftvet prepare`.",
    }
    STALE = Error "install-dir-stale-id" {
        class: Reference,
        finds: "A file that names the infra ID of another run of the installer.",
        breaks: "It is shipped all the same, and points at things that will never exist.",
        fix: "Run `shiftvet render --install-dir`.",
    }
    DISAGREES = Error "install-dir-disagrees" {
        finds: "Master Machines, the ControlPlaneMachineSet and the Cluster API machines that do not say the same. It is a warning for a bootstrap that differs from the masters, and for the installer's own two random spreads on AWS.",
        breaks: "The masters are built from the Cluster API files, and the cluster then replaces them or misdescribes them.",
        fix: "Run `shiftvet render --install-dir`, or make the same edit in all three places.",
    }
}

const RECONCILE: &str = "`shiftvet render --install-dir` mends it";

pub fn inspect(directory: &Directory, context: &Context, facts: &Facts) -> Results {
    let context = Context {
        infra_id: Some(directory.infra_id.clone()),
        installer_choices: directory.installer_choices(),
        mode: Mode::Choose,
        installer_run: InstallerRun::Done,
        bootstrap_size: None,
        ..context.clone()
    };
    // The manifests now stand for the pools' machines. The rest of the config is still to be acted on.
    let mut results = check_files(std::slice::from_ref(&directory.config), &context, facts);
    results.retain(|at| !describes_machines(&at.field));
    results.findings.retain(|finding| !matches!(finding.class, Class::Quota | Class::InstallerDefault));
    // The config has declared the install, and the manifests are held alone against what is free.
    results.install_quota.clear();
    let context = Context { counting: Counting::Off, ..context };
    let of_files = match results.plans.pop() {
        Some(plan) => inspect_manifests(directory, &plan, &context, facts),
        None => check_each_file(directory, &directory.files, &context, facts),
    };
    results.merge(of_files)
}

/// Whether a field of install-config gives the size, zones or disk of a pool.
fn describes_machines(field: &FieldPath) -> bool {
    let keys: Vec<&str> = field.keys().collect();
    matches!(keys[..], ["controlPlane" | "compute", "platform", ..] | ["platform", _, "defaultMachinePlatform", ..])
}

/// Checks `files`, and those of the directory that describe no machines, as each would be checked alone.
fn check_each_file<'d>(
    directory: &'d Directory,
    files: impl IntoIterator<Item = &'d InstallFile>,
    context: &Context,
    facts: &Facts,
) -> Results {
    let sources = files.into_iter().map(|file| &file.source).chain(&directory.other_files);
    let mut results = check_files(&sources.cloned().collect::<Vec<SourceFile>>(), context, facts);
    // The install goes ahead on what the installer wrote by itself.
    let generated = directory.files.iter().filter(|file| directory.has_generated_name(file));
    let generated: HashSet<&str> = generated.map(|file| &*file.source.name).collect();
    for finding in &mut results.findings {
        if finding.class == Class::InstallerDefault && generated.contains(finding.file()) {
            finding.severity = Severity::Warning;
        }
    }
    results
}

/// Checks every file but the consumed config, which comes to `plan`.
pub fn inspect_manifests(directory: &Directory, plan: &InstallPlan, context: &Context, facts: &Facts) -> Results {
    let mut context = Context { creates: plan.creates.clone(), ..context.clone() };
    if !plan.account_name.is_empty() {
        context.account_name.clone_from(&plan.account_name);
    }
    let masters = masters(directory);
    let mut inspector =
        Inspector { directory, plan, masters: &masters, context: &context, facts, results: Results::default() };

    for defect in directory.defects() {
        inspector.report_unusable(defect.why, defect.help);
    }
    let current = inspector.check_infra_ids();
    inspector.results = inspector.results.merge(check_each_file(directory, current.iter().copied(), &context, facts));
    // A file that cannot be read has been reported, and may be the master that seems to be missing.
    if directory.files.iter().all(InstallFile::is_readable) {
        inspector.check_master_labels();
        inspector.check_master_count();
    }
    inspector.check_loadable();
    inspector.check_has_workers();
    let bootstrap = if directory.has_cluster_api() { inspector.check_cluster_api(&current) } else { None };
    on_cloud!(plan.platform, C => inspector.check_quota::<C>(bootstrap.as_ref()));
    inspector.results
}

/// The override for a directory's files: what is only unwise between those of a running cluster is wrong before the install.
pub fn before_install(directory: &Directory) -> impl Fn(&Finding) -> Option<Adjustment> + use<> {
    let shipped: HashSet<Arc<str>> = directory.files.iter().map(|file| file.source.name.clone()).collect();
    move |finding| {
        let is_shipped_twice = *finding.rule == DUPLICATE && shipped.contains(finding.about.as_str());
        let is_wrong = shipped.contains(finding.file()) && (*finding.rule == DRIFT || is_shipped_twice);
        is_wrong.then(|| Adjustment { severity: Severity::Error, help: Some(RECONCILE.into()) })
    }
}

/// A Machine that is named as a master of this install.
struct Master<'d> {
    name: MachineName,
    file: &'d InstallFile,
}

fn masters(directory: &Directory) -> Vec<Master<'_>> {
    let prefix = directory.name_prefix(Role::Master);
    let mut masters = Vec::new();
    for file in directory.objects(Kind::Machine) {
        if let Some(index) = file.object_name().strip_prefix(&prefix) {
            masters.push(Master { name: MachineName::master(index), file });
        }
    }
    masters
}

struct Inspector<'a> {
    directory: &'a Directory,
    plan: &'a InstallPlan,
    masters: &'a [Master<'a>],
    context: &'a Context,
    facts: &'a Facts,
    results: Results,
}

impl Inspector<'_> {
    /// Reports on one file. `add` gets the node at `path`, or the nearest above it that exists.
    fn report_at(&mut self, file: &InstallFile, path: impl Into<FieldPath>, add: impl FnOnce(Node, &mut Report)) {
        let Some(document) = file.document() else { return };
        let mut report = Report::new(document.root());
        add(document.root().nearest(&path.into()), &mut report);
        self.results.absorb(report, self.context);
    }

    /// Reports a disagreement that `render --install-dir` resolves.
    fn report_disagreement(
        &mut self,
        severity: Severity,
        file: &InstallFile,
        path: impl Into<FieldPath>,
        text: impl Into<String>,
    ) {
        self.report_at(file, path, |node, report| {
            report.add(&DISAGREES, node, text).help(RECONCILE).warning_if(severity == Severity::Warning);
        });
    }

    /// For a fault of the directory as a whole. The finding points at the file that makes it an install directory.
    fn report_unusable(&mut self, why: String, help: &str) {
        let file = self.directory.path.join(INFRASTRUCTURE).to_string_lossy().into();
        let location = Location { file, line: 1, column: 1, ..Location::default() };
        self.results.findings.push(Finding::new(&UNUSABLE, Some(location), why).with_help(help));
    }
}
