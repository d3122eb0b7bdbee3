//! Whether the Machine API's objects together make the cluster that install-config asks for.

use super::{Inspector, RECONCILE};
use crate::finding::Severity;
use crate::openshift::machine_api::{ROLE_LABEL, TYPE_LABEL};
use crate::openshift::{Kind, Role};
use crate::yaml::FieldPath;

const DEFAULT_CPMS_REPLICAS: u64 = 3;

impl Inspector<'_> {
    pub(super) fn check_master_labels(&mut self) {
        for master in self.masters {
            for label in [ROLE_LABEL, TYPE_LABEL] {
                if master.file.label(label) != Some(Role::Master.name()) {
                    let text = format!("{label} must be \"master\", or the cluster does not count this one");
                    self.report_disagreement(Severity::Error, master.file, "metadata.labels", text);
                }
            }
        }
    }

    pub(super) fn check_master_count(&mut self) {
        let count = self.masters.len();
        let Some(first) = self.masters.first() else {
            self.report_unusable(format!("{} has no master Machine", self.directory.path.display()), RECONCILE);
            return;
        };
        if let Some(cpms) = self.directory.cpms() {
            if cpms.spec()["replicas"].as_u64().unwrap_or(DEFAULT_CPMS_REPLICAS) != count as u64 {
                let text = format!("disagrees with the {count} master Machines");
                self.report_disagreement(Severity::Error, cpms, "spec.replicas", text);
            }
        } else if count > 1 {
            let text = "the masters have no ControlPlaneMachineSet, so a failed one is not replaced";
            self.report_disagreement(Severity::Warning, first.file, "metadata.name", text);
        }
    }

    pub(super) fn check_has_workers(&mut self) {
        let wants_workers = self.plan.sets.iter().any(|set| set.replicas.value > 0);
        if wants_workers
            && self.directory.objects(Kind::MachineSet).next().is_none()
            && let Some(master) = self.masters.first()
        {
            let text = "install-config asks for workers, and the directory has no MachineSet";
            self.report_disagreement(Severity::Warning, master.file, FieldPath::default(), text);
        }
    }
}
