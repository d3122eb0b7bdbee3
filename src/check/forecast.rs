//! What a set will do to its Machines: the replacements, the quota that they need, and what is worth a warning.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::fleet::DRIFT;
use super::hazards;
use crate::clouds::Listed;
use crate::facts::Account;
use crate::finding::{Report, suggest};
use crate::openshift::Release;
use crate::openshift::machine_api::paths::CPMS_PROVIDER_SPEC;
use crate::provider::compare::Comparable;
use crate::provider::quota::{Ledger, QuotaRow, Turnover};
use crate::provider::rollout::change::Changeable;
use crate::provider::rollout::{
    ComparedSpec, ControlPlane, ControlPlaneMachine, Cpms, ExistingMachine, MachineIndexes, Outline, Step, place_in,
    simulate,
};
use crate::provider::{MachineRules, Offerings, ProviderSpec};
use crate::yaml::Location;

#[derive(Default)]
pub struct Forecast {
    pub rollout: Vec<Replacement>,
    /// Empty until it has been checked.
    pub quota: Vec<QuotaRow>,
    pub active: bool,
    pub on_delete: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Replacement {
    pub index: usize,
    /// `None` for a machine that does not exist yet, or is only assumed.
    pub machine: Option<String>,
    pub from: Outline,
    pub to: Outline,
    /// The providerSpec's fields that differ.
    pub fields: Vec<String>,
    pub why: String,
    /// The current set would replace it too.
    pub drifted: bool,
}

pub struct Forecaster<'a, 'd, C: Listed> {
    pub facts: &'a C::Facts,
    /// `None` when the user did not say.
    pub release: Option<Release>,
    /// About the resulting set.
    pub report: &'a mut Report<'d>,
    pub notes: &'a mut Vec<String>,
}

impl Forecast {
    pub fn turnovers(&self) -> impl Iterator<Item = Turnover<'_>> {
        self.rollout.iter().map(|step| Turnover { taken: &step.to.quota_uses, freed: &step.from.quota_uses })
    }

    /// Holds the rollout alone against what is free. `report` is about the resulting set.
    pub fn check_quota<F: Offerings>(&mut self, account: &Account<F>, report: &mut Report) {
        let mut ledger = Ledger::default();
        ledger.claim_in_turn(self.turnovers(), place_in(report.subject, CPMS_PROVIDER_SPEC));
        let rows = ledger.balance("at the peak of the rollout", &account.facts, report);
        let placed = rows.into_iter().map(|row| row.of_account(account));
        self.quota = placed.map(|row| QuotaRow { quota: row.label.clone(), ..row }).collect();
    }
}

impl<C: Listed> Forecaster<'_, '_, C> {
    pub fn forecast(&mut self, current: &Cpms<C>, result: &Cpms<C>, existing: &[ExistingMachine<C>]) -> Forecast {
        let mut before = self.control_plane(current);
        let after = self.control_plane(result);
        let machines =
            if existing.is_empty() { self.assume_machines(&before) } else { self.compared_machines(existing) };
        let machines: Vec<&ControlPlaneMachine> = machines.iter().collect();
        // Only now, so that an assumed Machine is replaced when the change gives such a field a value.
        for spec in &mut before.specs_by_domain {
            spec.comparable.pass_over(&current.unread);
        }
        let indexes = after.assign_indexes(&machines);
        let steps = simulate(&after, &machines);

        hazards::check_indexes(&after, &indexes, &steps, self.report);
        hazards::check_owners(existing, &steps, self.report);
        hazards::check_replacements(&after, existing, &machines, self.report);
        hazards::check_balancers(current, result, existing, self.facts, self.report);
        hazards::check_zone_failures(&indexes, &steps, self.report);
        let drifted = self.check_drift(&simulate(&before, &machines), &steps);
        self.note_replacement_under_way(&indexes, machines.len());
        self.note_boot_image(&steps);

        let mut rollout: Vec<Replacement> = steps.iter().map(|step| replacement(step, &drifted)).collect();
        if existing.is_empty() {
            // The names of assumed Machines are made up.
            for replacement in &mut rollout {
                replacement.machine = None;
            }
        }
        Forecast { rollout, quota: Vec::new(), active: after.active, on_delete: after.on_delete }
    }

    /// An unknown release is taken for one that compares the most.
    fn compared_release(&self) -> Release {
        self.release.unwrap_or(Release::OLDEST)
    }

    fn with_outline(&self, spec: &C::Spec, comparable: Comparable) -> ComparedSpec {
        let shape = spec.shape();
        let zone = C::Spec::zone(spec, self.facts, self.report);
        let disk_zone = match C::Spec::disk_zone(spec) {
            "" => zone.clone(),
            own_zone => own_zone.to_owned(),
        };
        let outline = Outline {
            size: shape.size.value,
            zone,
            disk: shape.disk.value.trim().to_owned(),
            disk_zone,
            quota_uses: spec.all_uses(self.facts),
        };
        ComparedSpec { outline, ..ComparedSpec::new(spec, comparable) }
    }

    fn control_plane(&self, cpms: &Cpms<C>) -> ControlPlane {
        let compared = |spec: &C::Spec| self.with_outline(spec, Comparable::desired(spec, self.compared_release()));
        cpms.control_plane(cpms.specs_by_domain().iter().map(compared).collect(), Location::default())
    }

    fn compared_machines(&self, existing: &[ExistingMachine<C>]) -> Vec<ControlPlaneMachine> {
        let compared = |machine: &ExistingMachine<C>| ControlPlaneMachine {
            name: machine.name.clone(),
            created: machine.created.clone(),
            deleting: machine.deleting,
            spec: self.with_outline(&machine.spec, Comparable::existing(&machine.spec, self.compared_release())),
        };
        existing.iter().map(compared).collect()
    }

    /// Machines as the installer would have made them from the current set.
    fn assume_machines(&mut self, current: &ControlPlane) -> Vec<ControlPlaneMachine> {
        self.notes.push(format!(
            "No Machines of this set were given. The forecast assumes {} that match the current set, dealt over its \
             failure domains in the order listed.",
            current.replicas
        ));
        let mut distinct: Vec<&ComparedSpec> = Vec::new();
        for spec in &current.specs_by_domain {
            if distinct.iter().all(|other| other.domain != spec.domain) {
                distinct.push(spec);
            }
        }
        let specs = distinct.into_iter().cloned().cycle().take(current.replicas);
        let assumed = |(index, spec)| ControlPlaneMachine {
            name: format!("assumed-{index}"),
            created: String::new(),
            deleting: false,
            spec,
        };
        specs.enumerate().map(assumed).collect()
    }

    /// Returns the names of the Machines that are replaced with or without the change.
    fn check_drift(&mut self, steps_without_change: &[Step], steps: &[Step]) -> Vec<String> {
        let replaced: Vec<&String> =
            steps.iter().filter_map(Step::outdated_machine).map(|machine| &machine.name).collect();
        let mut names = Vec::new();
        let mut fields = BTreeSet::new();
        for step in steps_without_change {
            if let Some(machine) = step.outdated_machine()
                && replaced.contains(&&machine.name)
            {
                names.push(machine.name.clone());
                fields.extend(&step.differences);
            }
        }
        if !names.is_empty() {
            let text = format!(
                "already differs from {} in {}, so being Active is enough to replace {}",
                suggest::list(&names),
                suggest::list(fields),
                if names.len() == 1 { "it" } else { "them" }
            );
            let at = place_in(self.report.subject, CPMS_PROVIDER_SPEC);
            self.report.add(&DRIFT, at, text);
        }
        names
    }

    fn note_replacement_under_way(&mut self, indexes: &MachineIndexes, machine_count: usize) {
        let some_share_an_index = machine_count > indexes.by_index.len() + indexes.unindexed.len();
        if some_share_an_index {
            self.notes.push("A replacement is under way. The forecast starts from where that one ends.".into());
        }
    }

    fn note_boot_image(&mut self, steps: &[Step]) {
        let Some(image) = C::Spec::COMPARISON.boot_image else { return };
        let is_in_image = |path: &String| C::Spec::COMPARISON.is_in_boot_image(path);
        if self.release.is_none() && steps.iter().flat_map(|step| &step.differences).any(is_in_image) {
            self.notes.push(format!(
                "The boot image (`{image}`) differs. That replaces machines before OpenShift 4.21 only; the forecast \
                 assumes that it does. Name the release with --openshift-version."
            ));
        }
    }
}

fn replacement(step: &Step, drifted_names: &[String]) -> Replacement {
    let why = if step.from.is_none() {
        "it is missing".to_owned()
    } else if step.differences.is_empty() {
        "it is being deleted".to_owned()
    } else {
        step.differences.join(", ")
    };
    Replacement {
        index: step.index,
        machine: step.machine.map(|machine| machine.name.clone()),
        from: step.from.map(|from| from.outline.clone()).unwrap_or_default(),
        to: step.to.outline.clone(),
        fields: step.differences.clone(),
        why,
        drifted: step.machine.is_some_and(|machine| drifted_names.contains(&machine.name)),
    }
}
