//! Judges an install directory as it stands, hand edits included.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::bootstrap;
use super::directory::{CLUSTER_API, Directory, INFRASTRUCTURE, InstallFile, at};
use crate::check::fleet::{DRIFT, DUPLICATE};
use crate::check::{Adjustment, Context, INSTALL_PEAK, Results, check_files};
use crate::clouds::{Facts, Listed, on_cloud};
use crate::decode::{Strictness, decode};
use crate::finding::{Class, Finding, Report, Severity, rules};
use crate::openshift::machine_api::{ROLE_LABEL, TYPE_LABEL, paths};
use crate::openshift::{Platform, Role};
use crate::provider::quota::Ledger;
use crate::provider::{Cloud, InstallPlan, MachineRules, Mode, ProviderSpec};
use crate::yaml::{Document, Field, FieldPath, Location, Node, SourceFile};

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

pub(super) const RECONCILE: &str = "`shiftvet render --install-dir` mends it";

pub fn inspect(directory: &Directory, context: &Context, facts: &Facts) -> Results {
    let (infra_id, installer_choices) = (Some(directory.infra_id.clone()), directory.installer_choices());
    let context = Context { infra_id, installer_choices, mode: Mode::Choose, bootstrap_size: None, ..context.clone() };
    // The manifests now stand for the pools' machines. The rest of the config is still to be acted on.
    let mut results = check_files(std::slice::from_ref(&directory.config), &context, facts);
    results.retain(|at| !describes_machines(&at.field));
    results.findings.retain(|finding| !matches!(finding.class, Class::Quota | Class::InstallerDefault));
    let plan = results.plans.pop();
    results.merge(inspect_manifests(directory, plan.as_ref(), &context, facts))
}

/// Whether a field of install-config gives the size, zones or disk of a pool.
fn describes_machines(field: &FieldPath) -> bool {
    let keys: Vec<&str> = field.keys().collect();
    matches!(keys[..], ["controlPlane" | "compute", "platform", ..] | ["platform", _, "defaultMachinePlatform", ..])
}

/// Judges every file but the consumed config. `plan` is what that comes to, if it can be planned at all.
pub fn inspect_manifests(
    directory: &Directory,
    plan: Option<&InstallPlan>,
    context: &Context,
    facts: &Facts,
) -> Results {
    let Some(plan) = plan else {
        let files: Vec<SourceFile> = directory.entries.iter().map(|entry| entry.file.clone()).collect();
        return check_files(&files, context, facts).merge(check_files(&directory.other_files, context, facts));
    };
    let account_name = if plan.account_name.is_empty() { &context.account_name } else { &plan.account_name }.clone();
    let context = Context { creates: plan.creates.clone(), account_name, ..context.clone() };

    let open_zones = plan.has_default_zones(Role::Master);
    let mut inspector =
        Inspector { directory, platform: plan.platform, context: &context, results: Results::default() };
    for (why, help) in directory.defects() {
        inspector.unusable(why, &help);
    }
    let current = inspector.report_stale();
    let files: Vec<SourceFile> =
        current.iter().map(|entry| entry.file.clone()).chain(directory.other_files.iter().cloned()).collect();
    inspector.results = std::mem::take(&mut inspector.results).merge(check_files(&files, &context, facts));
    inspector.check_counts();
    inspector.check_strays(plan.sets.iter().any(|set| set.replicas.value > 0));
    let bootstrap =
        directory.has_cluster_api().then(|| inspector.check_cluster_api(&current, open_zones, facts)).flatten();
    on_cloud!(plan.platform, C => inspector.check_quota::<C>(bootstrap, facts));
    inspector.results
}

/// The override for a directory's files: what is only unwise between those of a running cluster is wrong before the install.
pub fn before_install(directory: &Directory) -> impl Fn(&Finding) -> Option<Adjustment> + use<> {
    let shipped: HashSet<Arc<str>> = directory.entries.iter().map(|entry| entry.file.name.clone()).collect();
    move |finding| {
        let is_twice_here = *finding.rule == DUPLICATE && shipped.contains(finding.about.as_str());
        let is_wrong = shipped.contains(finding.file()) && (*finding.rule == DRIFT || is_twice_here);
        is_wrong.then(|| Adjustment { severity: Severity::Error, help: Some(RECONCILE.into()) })
    }
}

pub(super) struct Inspector<'a> {
    pub directory: &'a Directory,
    pub platform: Platform,
    pub context: &'a Context,
    pub results: Results,
}

impl<'a> Inspector<'a> {
    /// Reports on one file. `judge` gets the node at `path`, or the nearest above it that exists.
    pub fn within(&mut self, entry: &InstallFile, path: &str, judge: impl FnOnce(Node, &mut Report)) {
        let Some(document) = entry.document() else { return };
        let mut report = Report::new(document.root());
        judge(document.root().nearest(&path.into()), &mut report);
        self.results.absorb(report, self.context);
    }

    fn unusable(&mut self, why: String, help: &str) {
        let file = self.directory.path.join(INFRASTRUCTURE).to_string_lossy().into();
        let location = Location { file, line: 1, column: 1, ..Location::default() };
        self.results.findings.push(Finding::new(&UNUSABLE, Some(location), why).with_help(help));
    }

    /// Returns the other files. All that a stale one names is missing, which would be one cause told many times.
    fn report_stale(&mut self) -> Vec<&'a InstallFile> {
        let (own, mut current) = (&self.directory.infra_id, Vec::new());
        for entry in &self.directory.entries {
            let Some(stale) = entry.stale_ids(self.directory).pop() else {
                current.push(entry);
                continue;
            };
            self.within(entry, "", |root, report| {
                let mut nodes = root.subtree().filter_map(|id| root.document.node(id));
                let first = nodes.find(|node| node.text().contains(&stale)).unwrap_or(root);
                report
                    .add(&STALE, first, format!("has the stale infra ID {stale:?}; this directory's is {own:?}"))
                    .help(RECONCILE);
            });
        }
        current
    }

    fn masters(&self) -> Vec<&'a InstallFile> {
        let prefix = format!("{}-master-", self.directory.infra_id);
        self.directory.objects("Machine").filter(|it| it.object_name().starts_with(&prefix)).collect()
    }

    fn check_counts(&mut self) {
        let (masters, directory) = (self.masters(), self.directory);
        // A file that cannot be read has been reported, and may be the missing one.
        if directory.entries.iter().any(|entry| entry.value.is_null()) {
            return;
        }
        for (master, label) in masters.iter().flat_map(|master| [(master, ROLE_LABEL), (master, TYPE_LABEL)]) {
            if master.value["metadata"]["labels"][label] != "master" {
                self.within(master, "metadata.labels", |node, report| {
                    report
                        .add(
                            &DISAGREES,
                            node,
                            format!("{label} must be \"master\", or the cluster does not count this one"),
                        )
                        .help(RECONCILE);
                });
            }
        }
        let count = masters.len();
        match (directory.objects("ControlPlaneMachineSet").next(), masters.as_slice()) {
            (_, []) => self.unusable(format!("{} has no master Machine", directory.path.display()), RECONCILE),
            (Some(set), _) if set.value["spec"]["replicas"].as_u64().unwrap_or(3) != count as u64 => {
                self.within(set, "spec.replicas", |node, report| {
                    report.add(&DISAGREES, node, format!("disagrees with the {count} master Machines")).help(RECONCILE);
                })
            }
            (None, [first, _, ..]) => self.within(first, "metadata.name", |node, report| {
                report
                    .add(
                        &DISAGREES,
                        node,
                        "the masters have no ControlPlaneMachineSet, so a failed one is not replaced",
                    )
                    .help(RECONCILE)
                    .warning();
            }),
            _ => {}
        }
    }

    fn check_strays(&mut self, wants_workers: bool) {
        let directory = self.directory;
        for (index, entry) in directory.entries.iter().enumerate().filter(|(_, entry)| !entry.value.is_null()) {
            let same = |other: &InstallFile| {
                (other.folder, &other.value["kind"], other.object_name())
                    == (CLUSTER_API, &entry.value["kind"], entry.object_name())
            };
            let fault = match entry.folder {
                _ if !entry.value["kind"].is_string() => {
                    "holds no Kubernetes object, and the installer stops at such a file"
                }
                CLUSTER_API if directory.entries[..index].iter().any(same) => {
                    "describes the same machine as another file here"
                }
                _ => continue,
            };
            self.within(entry, "", |node, report| {
                _ = report.add(&UNUSABLE, node, format!("{} {fault}", entry.name)).help("move it out")
            });
        }
        if let (true, None, Some(master)) =
            (wants_workers, directory.objects("MachineSet").next(), self.masters().first())
        {
            self.within(master, "", |node, report| {
                report
                    .add(&DISAGREES, node, "install-config asks for workers, and the directory has no MachineSet")
                    .help(RECONCILE)
                    .warning();
            });
        }
    }

    /// Left to itself on AWS, the installer orders the zones at random once for each description. Both spreads work.
    fn installer_shuffled_zones(&self) -> bool {
        let (directory, masters) = (self.directory, self.masters());
        let domains = format!("{}.{}", paths::CPMS_FAILURE_DOMAINS, self.platform.key());
        let sets = directory.objects("ControlPlaneMachineSet").filter_map(|set| at(&set.value, &domains).as_array());
        let subnet = |of: &Value| format!("{}{}", of["subnet"]["id"], of["subnet"]["filters"]);
        let listed: HashSet<String> = sets.flatten().map(subnet).collect();
        let pairs = (0..masters.len()).filter_map(|index| directory.pair(&format!("master-{index}")));
        let built: HashSet<String> = pairs.map(|pair| subnet(&pair.infrastructure.value["spec"])).collect();
        let described: HashSet<String> = masters.iter().map(|master| subnet(master.provider_spec())).collect();
        built.len() == described.len()
            && built.union(&described).all(|it| {
                listed.contains(it)
                    || masters.len() == 1 && self.context.creates.iter().any(|name| it.contains(&format!("{name:?}")))
            })
    }

    /// Returns the bootstrap as a providerSpec.
    fn check_cluster_api(&mut self, current: &[&InstallFile], open_zones: bool, facts: &Facts) -> Option<Value> {
        let drawn_twice = open_zones && self.installer_shuffled_zones();
        let (directory, masters) = (self.directory, self.masters());
        let is_current = |entry: &InstallFile| current.iter().any(|it| std::ptr::eq(*it, entry));
        let mut bootstrap = None;
        let named = masters.iter().map(|it| (&it.object_name()[directory.infra_id.len() + 1..], *it));
        for (name, master) in named.chain(masters.first().map(|first| ("bootstrap", *first))) {
            let Some(pair) = directory.pair(name) else {
                if current.iter().all(|entry| entry.value.is_object()) {
                    self.unusable(
                        format!("{} lacks the Cluster API files of {name}", directory.path.join(CLUSTER_API).display()),
                        "start again in an empty directory",
                    );
                }
                continue;
            };
            if ![master, pair.infrastructure, pair.paired].into_iter().all(is_current) {
                continue;
            }
            for (entry, path, right) in
                pair.wrong_references(self.platform, &directory.infra_id, name, master.provider_spec())
            {
                self.within(entry, path, |node, report| {
                    report.add(&DISAGREES, node, format!("must be {right} for {name} to be built")).help(RECONCILE);
                });
            }
            if name == "bootstrap" {
                bootstrap = Some(
                    on_cloud!(self.platform, C => bootstrap::check::<C>(self, pair, master.provider_spec(), facts)),
                );
                continue;
            }
            for link in pair.differences(self.platform, master.provider_spec()) {
                let (own, other) = (pair.value(&link), at(master.provider_spec(), &link.provider_spec));
                self.within(pair.holder(&link), &format!("spec.{}", link.own), |node, report| {
                    let text = format!(
                        "{name} is built with {} {own}, which disagrees with {other} in {}",
                        link.own, master.name
                    );
                    report.add(&DISAGREES, node, text).help(RECONCILE).warning_if(drawn_twice && link.own == "subnet");
                });
            }
        }
        let known = |entry: &InstallFile| {
            entry.object_name().ends_with("-bootstrap")
                || directory.objects("Machine").any(|it| it.object_name() == entry.object_name())
        };
        for entry in current.iter().filter(|it| it.folder == CLUSTER_API && it.value["kind"] == "Machine" && !known(it))
        {
            self.within(entry, "metadata.name", |node, report| {
                report.add(&DISAGREES, node, "this machine is built, but has no Machine in openshift/").help(RECONCILE);
            });
        }
        bootstrap
    }

    fn check_quota<C: Listed>(&mut self, bootstrap: Option<Value>, facts: &Facts) {
        let masters = self.masters();
        let replicas =
            |entry: &InstallFile| entry.value["spec"]["replicas"].as_i64().unwrap_or(1).clamp(0, i32::MAX.into());
        let machines: Vec<&InstallFile> = masters.iter().copied().chain(self.directory.objects("MachineSet")).collect();
        let bootstrap = bootstrap.or_else(|| Some(masters.first()?.provider_spec().clone()));
        let counted =
            machines.iter().map(|it| (it.provider_spec(), replicas(it))).chain(bootstrap.iter().map(|spec| (spec, 1)));
        let specs: Vec<(C::Spec, i64)> = counted.filter_map(|(spec, count)| Some((typed::<C>(spec)?, count))).collect();
        let (Some((first, _)), Some(largest)) = (specs.first(), machines.iter().max_by_key(|it| replicas(it))) else {
            return;
        };
        let account = C::accounts(facts).get(first.scope(&self.context.account_name));
        self.within(largest, "spec.replicas", |node, report| {
            let mut ledger = Ledger::default();
            for (spec, count) in &specs {
                ledger.claim(&spec.quota_uses(&account.facts), *count, node.into());
            }
            ledger.balance(INSTALL_PEAK, &account.facts, report);
        });
    }
}

/// Whatever is wrong with it has been reported where it is written.
fn typed<C: Cloud>(spec: &Value) -> Option<C::Spec> {
    let name = Arc::default();
    let document = Document::from_value(&name, spec).ok()?;
    let spec: Field<C::Spec> = decode(document.root(), Strictness::ProviderSpec, &mut Report::new(document.root()));
    Some(spec.value)
}
