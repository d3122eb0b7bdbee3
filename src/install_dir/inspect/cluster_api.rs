//! Whether the Cluster API machines, from which the masters are built, say what the masters' Machines say.

use std::collections::HashSet;

use serde_json::Value;

use super::{Inspector, Master};
use crate::clouds::on_cloud;
use crate::finding::Severity;
use crate::install_dir::cluster_api::{
    ClusterApiMachine, MachineName, SubnetReference, WrongReference, mapped_value, own_path,
};
use crate::install_dir::file::{Folder, InstallFile};
use crate::openshift::{Kind, Role};

impl<'a> Inspector<'a> {
    /// `current` are the files without a stale infra ID. Returns the bootstrap as a providerSpec.
    pub(super) fn check_cluster_api(&mut self, current: &[&InstallFile]) -> Option<Value> {
        let zones_are_shuffled = self.installer_shuffled_zones();
        let subnet_severity = if zones_are_shuffled { Severity::Warning } else { Severity::Error };
        for master in self.masters {
            if let Some(machine) = self.find_comparable(&master.name, master.file, current) {
                self.check_references(machine, &master.name, master.file);
                self.compare(machine, master, subnet_severity);
            }
        }
        let mut bootstrap = None;
        if let Some(first) = self.masters.first()
            && let Some(machine) = self.find_comparable(&MachineName::Bootstrap, first.file, current)
        {
            self.check_references(machine, &MachineName::Bootstrap, first.file);
            let master = first.file.provider_spec();
            bootstrap = Some(on_cloud!(self.plan.platform, C => self.check_bootstrap::<C>(machine, master)));
        }
        self.check_each_has_a_machine(current);
        bootstrap
    }

    /// The machine of this name, unless it is missing, which is reported, or it or `master` has a stale infra ID.
    fn find_comparable(
        &mut self,
        name: &MachineName,
        master: &InstallFile,
        current: &[&InstallFile],
    ) -> Option<ClusterApiMachine<'a>> {
        let Some(machine) = self.directory.cluster_api_machine(name) else {
            // A file that cannot be read has been reported, and may be the missing one.
            if current.iter().all(|file| file.value.is_object()) {
                let folder = self.directory.path.join(Folder::ClusterApi.path());
                let why = format!("{} lacks the Cluster API files of {name}", folder.display());
                self.report_unusable(why, "start again in an empty directory");
            }
            return None;
        };
        let is_current = |file: &InstallFile| current.iter().any(|other| other.is_at(file.folder, &file.name));
        (is_current(master) && machine.files().into_iter().all(is_current)).then_some(machine)
    }

    fn check_references(&mut self, machine: ClusterApiMachine, name: &MachineName, master: &InstallFile) {
        let wrong =
            machine.wrong_references(self.plan.platform, &self.directory.infra_id, name, master.provider_spec());
        for WrongReference { file, path, right } in wrong {
            self.report_disagreement(Severity::Error, file, path, format!("must be {right} for {name} to be built"));
        }
    }

    fn compare(&mut self, machine: ClusterApiMachine, master: &Master, subnet_severity: Severity) {
        let provider_spec = master.file.provider_spec();
        for mapping in machine.differences(self.plan.platform, provider_spec) {
            let text = format!(
                "{} is built with {} {}, which disagrees with {} in {}",
                master.name,
                mapping.own,
                machine.value(&mapping),
                mapped_value(&mapping, provider_spec),
                master.file.name
            );
            let severity = if mapping.own == "subnet" { subnet_severity } else { Severity::Error };
            self.report_disagreement(severity, machine.file_with(&mapping), own_path(&mapping), text);
        }
    }

    fn check_each_has_a_machine(&mut self, current: &[&InstallFile]) {
        let described: HashSet<&str> = self.directory.objects(Kind::Machine).map(InstallFile::object_name).collect();
        for file in current.iter().filter(|file| file.is_paired_machine()) {
            let name = file.object_name();
            if !name.ends_with("-bootstrap") && !described.contains(name) {
                let text = "this machine is built, but has no Machine in openshift/";
                self.report_disagreement(Severity::Error, file, "metadata.name", text);
            }
        }
    }

    /// Left to itself on AWS, the installer orders the zones at random once for each description. Both spreads work.
    fn installer_shuffled_zones(&self) -> bool {
        if !self.plan.has_default_zones(Role::Master) {
            return false;
        }
        let directory = self.directory;
        let domains = directory.objects(Kind::Cpms).flat_map(|cpms| cpms.failure_domains(self.plan.platform));
        let listed: HashSet<SubnetReference> = domains.map(SubnetReference::of).collect();
        let described: HashSet<SubnetReference> =
            self.masters.iter().map(|master| SubnetReference::of(master.file.provider_spec())).collect();
        let built: HashSet<SubnetReference> = (0..self.masters.len())
            .filter_map(|index| directory.infrastructure_spec(&MachineName::master(index)))
            .map(SubnetReference::of)
            .collect();

        // A single master has no ControlPlaneMachineSet to list its subnets.
        let is_of_the_pool = |subnet: &SubnetReference| {
            let Some(name) = subnet.id_or_name() else { return false };
            listed.contains(subnet) || (self.masters.len() == 1 && self.context.creates.contains(name))
        };
        built.len() == described.len() && built.union(&described).all(is_of_the_pool)
    }
}
