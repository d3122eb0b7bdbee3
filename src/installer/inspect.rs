//! Judges an install directory as it stands, hand edits included.

use std::collections::HashSet;

use serde_json::Value;

use super::bootstrap;
use super::directory::{CLUSTER_API, Directory, Entry, INFRASTRUCTURE, at};
use crate::cloud::{Cloud, Platform, on_cloud};
use crate::facts::Facts;
use crate::finding::{Class, Finding, Report, Severity, rules};
use crate::judge::{self, Options, Outcome, Verdict};
use crate::machine_api::rules::fleet::{DRIFT, DUPLICATE};
use crate::machine_api::{ROLE_LABEL, TEMPLATE_KEY, TYPE_LABEL};
use crate::plan::quota::Demand;
use crate::plan::{Blueprint, Mode, Role};
use crate::source::read::read;
use crate::source::{Dialect, Field, Location, Node, Origin, SourceFile};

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

pub(super) const MEND: &str = "`shiftvet render --install-dir` mends it";

pub fn inspect(directory: &Directory, options: &Options, facts: &Facts) -> Verdict {
    let (infra_id, precedent) = (Some(directory.infra_id.clone()), directory.precedent());
    let options = Options { infra_id, precedent, mode: Mode::Choose, bootstrap_size: None, ..options.clone() };
    // The manifests now stand for the pools' machines. The rest of the config is still to be acted on.
    let mut verdict = judge::judge(std::slice::from_ref(&directory.config), &options, facts);
    verdict.retain(|at| !describes_machines(&at.field));
    verdict.findings.retain(|finding| !matches!(finding.class, Class::Quota | Class::InstallerDefault));
    let plan = verdict.blueprints.pop();
    verdict.merge(inspect_manifests(directory, plan.as_ref(), &options, facts))
}

/// Whether a field of install-config gives the size, zones or disk of a pool.
fn describes_machines(field: &str) -> bool {
    let keys: Vec<&str> = field.split('.').map(|key| key.split('[').next().unwrap_or(key)).collect();
    matches!(keys[..], ["controlPlane" | "compute", "platform", ..] | ["platform", _, "defaultMachinePlatform", ..])
}

/// Judges every file but the consumed config. `plan` is what that comes to, if it can be planned at all.
pub fn inspect_manifests(directory: &Directory, plan: Option<&Blueprint>, options: &Options, facts: &Facts) -> Verdict {
    let Some(plan) = plan else {
        let files: Vec<SourceFile> = directory.entries.iter().map(|entry| entry.file.clone()).collect();
        return judge::judge(&files, options, facts).merge(judge::judge(&directory.other_files, options, facts));
    };
    let os_cloud = crate::source::edit::value_of(&directory.config.text)
        .ok()
        .and_then(|it| Some(at(&it, "platform.openstack.cloud").as_str()?.to_owned()));
    let os_cloud = os_cloud.unwrap_or_else(|| options.os_cloud.clone());
    let options = Options { creates: plan.creates.clone(), os_cloud, ..options.clone() };

    let open_zones = plan.choices.iter().any(|choice| choice.role == Role::Master && choice.zones.is_some());
    let mut inspector =
        Inspector { directory, platform: plan.platform, options: &options, verdict: Verdict::default() };
    for (why, help) in directory.defects() {
        inspector.unusable(why, &help);
    }
    let current = inspector.report_stale();
    let files: Vec<SourceFile> =
        current.iter().map(|entry| entry.file.clone()).chain(directory.other_files.iter().cloned()).collect();
    inspector.verdict = std::mem::take(&mut inspector.verdict).merge(judge::judge(&files, &options, facts));
    inspector.check_counts();
    inspector.check_strays(plan.sets.iter().any(|set| set.replicas > 0));
    let bootstrap =
        directory.has_cluster_api().then(|| inspector.check_cluster_api(&current, open_zones, facts)).flatten();
    on_cloud!(plan.platform, C => inspector.check_quota::<C>(bootstrap, facts));
    inspector.verdict
}

/// What is only unwise between a running cluster's files is wrong before the install.
pub fn harden(outcome: &mut Outcome, directory: &Directory) {
    let is_shipped = |at: &Location| directory.entries.iter().any(|entry| entry.file.name == at.file);
    for finding in outcome.findings.iter_mut().filter(|it| it.location.as_ref().is_some_and(is_shipped)) {
        let twice_here = finding.rule.id == DUPLICATE.id
            && directory.entries.iter().any(|entry| finding.message.contains(&format!(" at {}:", entry.file.name)));
        if finding.rule.id == DRIFT.id || twice_here {
            (finding.severity, finding.help) = (Severity::Error, Some(MEND.into()));
        }
    }
}

pub(super) struct Inspector<'a> {
    pub directory: &'a Directory,
    pub platform: Platform,
    pub options: &'a Options,
    pub verdict: Verdict,
}

impl<'a> Inspector<'a> {
    /// Reports on one file. `judge` gets the node at `path`, or the nearest above it that exists.
    pub fn within(&mut self, entry: &Entry, path: &str, judge: impl FnOnce(Node, &mut Report)) {
        let Some(document) =
            entry.file.chunks().into_iter().filter_map(|chunk| chunk.parse().ok()).find(|it| !it.root().is_null())
        else {
            return;
        };
        let root = document.root();
        let mut paths = std::iter::successors(Some(path), |path| Some(path.rsplit_once('.')?.0));
        let mut report = Report::new(root);
        judge(paths.find_map(|path| root.find(path)).unwrap_or(root), &mut report);
        self.verdict.absorb(report, self.options);
    }

    fn unusable(&mut self, why: String, help: &str) {
        let file = self.directory.path.join(INFRASTRUCTURE).to_string_lossy().into();
        let location = Location { file, line: 1, column: 1, ..Location::default() };
        self.verdict.findings.push(Finding::new(&UNUSABLE, Some(location), why).with_help(help));
    }

    /// Returns the other files. All that a stale one names is missing, which would be one cause told many times.
    fn report_stale(&mut self) -> Vec<&'a Entry> {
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
                    .help(MEND);
            });
        }
        current
    }

    fn masters(&self) -> Vec<&'a Entry> {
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
                        .help(MEND);
                });
            }
        }
        let count = masters.len();
        match (directory.objects("ControlPlaneMachineSet").next(), masters.as_slice()) {
            (_, []) => self.unusable(format!("{} has no master Machine", directory.path.display()), MEND),
            (Some(set), _) if set.value["spec"]["replicas"].as_u64().unwrap_or(3) != count as u64 => {
                self.within(set, "spec.replicas", |node, report| {
                    report.add(&DISAGREES, node, format!("disagrees with the {count} master Machines")).help(MEND);
                })
            }
            (None, [first, _, ..]) => self.within(first, "metadata.name", |node, report| {
                report
                    .add(
                        &DISAGREES,
                        node,
                        "the masters have no ControlPlaneMachineSet, so a failed one is not replaced",
                    )
                    .help(MEND)
                    .warning();
            }),
            _ => {}
        }
    }

    fn check_strays(&mut self, wants_workers: bool) {
        let directory = self.directory;
        for (index, entry) in directory.entries.iter().enumerate().filter(|(_, entry)| !entry.value.is_null()) {
            let same = |other: &Entry| {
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
                    .help(MEND)
                    .warning();
            });
        }
    }

    /// Left to itself on AWS, the installer orders the zones at random once for each description. Both spreads work.
    fn are_zones_drawn_twice(&self) -> bool {
        let (directory, masters) = (self.directory, self.masters());
        let domains = format!("spec.template.{TEMPLATE_KEY}.failureDomains.aws");
        let sets = directory.objects("ControlPlaneMachineSet").filter_map(|set| at(&set.value, &domains).as_array());
        let subnet = |of: &Value| format!("{}{}", of["subnet"]["id"], of["subnet"]["filters"]);
        let listed: HashSet<String> = sets.flatten().map(subnet).collect();
        let pairs = (0..masters.len()).filter_map(|index| directory.pair(&format!("master-{index}")));
        let built: HashSet<String> = pairs.map(|pair| subnet(&pair.infrastructure.value["spec"])).collect();
        let described: HashSet<String> = masters.iter().map(|master| subnet(master.provider_spec())).collect();
        built.len() == described.len()
            && built.union(&described).all(|it| {
                listed.contains(it)
                    || masters.len() == 1 && self.options.creates.iter().any(|name| it.contains(&format!("{name:?}")))
            })
    }

    /// Returns the bootstrap as a providerSpec.
    fn check_cluster_api(&mut self, current: &[&Entry], open_zones: bool, facts: &Facts) -> Option<Value> {
        let drawn_twice = open_zones && self.are_zones_drawn_twice();
        let (directory, masters) = (self.directory, self.masters());
        let is_current = |entry: &Entry| current.iter().any(|it| std::ptr::eq(*it, entry));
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
            for (entry, path, right) in pair.miswired(self.platform, &directory.infra_id, name, master.provider_spec())
            {
                self.within(entry, path, |node, report| {
                    report.add(&DISAGREES, node, format!("must be {right} for {name} to be built")).help(MEND);
                });
            }
            if name == "bootstrap" {
                bootstrap = Some(bootstrap::check(self, pair, master.provider_spec(), facts));
                continue;
            }
            for link in pair.differences(self.platform, master.provider_spec()) {
                let (own, other) = (pair.value(&link), at(master.provider_spec(), &link.provider_spec));
                self.within(pair.holder(&link), &format!("spec.{}", link.own), |node, report| {
                    let text = format!(
                        "{name} is built with {} {own}, which disagrees with {other} in {}",
                        link.own, master.name
                    );
                    report.add(&DISAGREES, node, text).help(MEND).warning_if(drawn_twice && link.own == "subnet");
                });
            }
        }
        let known = |entry: &Entry| {
            entry.object_name().ends_with("-bootstrap")
                || directory.objects("Machine").any(|it| it.object_name() == entry.object_name())
        };
        for entry in current.iter().filter(|it| it.folder == CLUSTER_API && it.value["kind"] == "Machine" && !known(it))
        {
            self.within(entry, "metadata.name", |node, report| {
                report.add(&DISAGREES, node, "this machine is built, but has no Machine in openshift/").help(MEND);
            });
        }
        bootstrap
    }

    fn check_quota<C: Cloud>(&mut self, bootstrap: Option<Value>, facts: &Facts) {
        let masters = self.masters();
        let replicas = |entry: &Entry| entry.value["spec"]["replicas"].as_i64().unwrap_or(1).clamp(0, i32::MAX.into());
        let machines: Vec<&Entry> = masters.iter().copied().chain(self.directory.objects("MachineSet")).collect();
        let bootstrap = bootstrap.or_else(|| Some(masters.first()?.provider_spec().clone()));
        let counted =
            machines.iter().map(|it| (it.provider_spec(), replicas(it))).chain(bootstrap.iter().map(|spec| (spec, 1)));
        let specs: Vec<(C::Spec, i64)> = counted.filter_map(|(spec, count)| Some((typed::<C>(spec)?, count))).collect();
        let (Some((first, _)), Some(largest)) = (specs.first(), machines.iter().max_by_key(|it| replicas(it))) else {
            return;
        };
        let account = C::accounts(facts).get(C::spec_scope(first, &self.options.os_cloud));
        self.within(largest, "spec.replicas", |node, report| {
            let mut demand = Demand::default();
            specs
                .iter()
                .for_each(|(spec, count)| demand.add(&C::charges(spec, &account.facts), *count, Origin::from(node)));
            demand.check::<C>("at the peak of the install, bootstrap included", &account.facts, report);
        });
    }
}

/// Whatever is wrong with it has been reported where it is written.
fn typed<C: Cloud>(spec: &Value) -> Option<C::Spec> {
    let file = SourceFile::new("", spec.to_string());
    let document = file.chunks().first()?.parse().ok()?;
    let spec: Field<C::Spec> = read(&mut Report::new(document.root()), document.root(), Dialect::ProviderSpec);
    Some(spec.value)
}
