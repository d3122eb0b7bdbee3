//! What a set will do to its Machines: the replacements, the quota that they need, and what is worth a warning.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::cpms_update::{CREATE_REFUSED, FEWER_ZONES, MISSING, STALLS};
use super::fleet::DRIFT;
use super::hazards;
use crate::clouds::Listed;
use crate::finding::{Report, suggest};
use crate::openshift::Release;
use crate::openshift::machine_api::paths::{CPMS_FAILURE_DOMAINS, CPMS_PROVIDER_SPEC};
use crate::provider::compare::Comparable;
use crate::provider::quota::{Ledger, QuotaRow, Turnover};
use crate::provider::rollout::change::Changeable;
use crate::provider::rollout::{
    ComparedSpec, ControlPlane, ControlPlaneMachine, Cpms, ExistingMachine, MachineIndexes, Outline, Step, place_in,
    simulate,
};
use crate::provider::{MachineRules, ProviderSpec};
use crate::yaml::{Location, Origin};

#[derive(Default)]
pub struct Forecast {
    pub rollout: Vec<Replacement>,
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

impl<C: Listed> Forecaster<'_, '_, C> {
    pub fn forecast(&mut self, current: &Cpms<C>, result: &Cpms<C>, machines: &[ExistingMachine<C>]) -> Forecast {
        let (mut before, after) = (self.control_plane(current), self.control_plane(result));
        let members = if machines.is_empty() { self.assume(&before) } else { self.members(machines) };
        let members: Vec<&ControlPlaneMachine> = members.iter().collect();
        // Only now, so that an assumed Machine is replaced when the change gives such a field a value.
        for variant in &mut before.variants {
            variant.spec.pass_over(&current.unread);
        }
        let (indexes, steps) = (after.assign_indexes(&members), simulate(&after, &members));
        self.check_indexes(&after, &indexes, members.len(), !steps.is_empty());
        hazards::check_owners(machines, !steps.is_empty(), self.report);
        hazards::check_replacements(&after, machines, &members, self.report);
        hazards::check_balancers(current, result, machines, self.facts, self.report);
        self.check_zones(&indexes, &steps);
        let drifted = self.check_drift(&simulate(&before, &members), &steps);
        self.note_boot_image(&steps);
        let rollout = steps.iter().map(|step| Replacement {
            index: step.index,
            machine: step.machine.filter(|_| !machines.is_empty()).map(|member| member.name.clone()),
            from: step.from.map(|from| from.outline.clone()).unwrap_or_default(),
            to: step.to.outline.clone(),
            fields: step.differences.clone(),
            why: match step.from {
                None => "it is missing".into(),
                Some(_) if step.differences.is_empty() => "it is being deleted".into(),
                Some(_) => step.differences.join(", "),
            },
            drifted: step.machine.is_some_and(|member| drifted.contains(&member.name)),
        });
        let quota = self.check_quota(&steps);
        Forecast { rollout: rollout.collect(), quota, active: after.active, on_delete: after.on_delete }
    }

    /// The webhook's rules for a set that is created rather than updated. `certain` says that none exists.
    pub fn check_creation(&mut self, set: &Cpms<C>, machines: &[ExistingMachine<C>], certain: bool) {
        let listed: Vec<String> = set.specs_by_domain().iter().map(C::Spec::domain_key).collect();
        let used: Vec<String> = machines.iter().map(|machine| machine.spec.domain_key()).collect();
        let crowded = used.iter().enumerate().any(|(index, domain)| used[..index].contains(domain));
        let fault = if used.is_empty() {
            return;
        } else if set.spec.is_active() && set.spec.replica_count() != used.len() as i64 {
            "it is Active, and `replicas` is not the number of Machines"
        } else if used.iter().any(|domain| !listed.contains(domain)) {
            "a Machine is in none of its failure domains"
        } else if crowded && listed.iter().any(|domain| !used.contains(domain)) {
            "one failure domain has no Machine while another has several"
        } else {
            return;
        };
        let (at, text) =
            (self.at(CPMS_FAILURE_DOMAINS), format!("the cluster refuses to create this set, because {fault}"));
        let help = "create the set that `shiftvet cpms` generates without flags, then apply this one as an update";
        self.report.add(&CREATE_REFUSED, at, text).help(help).warning_if(!certain);
    }

    fn at(&self, path: &str) -> Origin {
        place_in(self.report.subject, path)
    }

    /// An unknown release is taken for one that compares the most.
    fn variant(&self, spec: &C::Spec, reduce: fn(&C::Spec, Release) -> Comparable) -> ComparedSpec {
        let (shape, zone) = (spec.shape(), C::Spec::zone(spec, self.facts, self.report));
        let outline = Outline {
            size: shape.size.value,
            disk: shape.disk.value.trim().to_owned(),
            disk_zone: Some(C::Spec::disk_zone(spec)).filter(|own| !own.is_empty()).unwrap_or(&zone).to_owned(),
            zone,
            quota_uses: spec.quota_uses(self.facts),
        };
        ComparedSpec { outline, ..ComparedSpec::new(spec, reduce(spec, self.release.unwrap_or(Release::OLDEST))) }
    }

    fn control_plane(&self, set: &Cpms<C>) -> ControlPlane {
        let variants = set.specs_by_domain().iter().map(|spec| self.variant(spec, Comparable::desired)).collect();
        set.control_plane(variants, Location::default())
    }

    fn members(&self, machines: &[ExistingMachine<C>]) -> Vec<ControlPlaneMachine> {
        let member = |machine: &ExistingMachine<C>| ControlPlaneMachine {
            name: machine.name.clone(),
            created: machine.created.clone(),
            deleting: machine.deleting,
            variant: self.variant(&machine.spec, Comparable::existing),
        };
        machines.iter().map(member).collect()
    }

    /// Machines as the installer would have made them from the current set.
    fn assume(&mut self, current: &ControlPlane) -> Vec<ControlPlaneMachine> {
        self.notes.push(format!(
            "No Machines of this set were given. The forecast assumes {} that match the current set, dealt over its \
             failure domains in the order listed.",
            current.replicas
        ));
        let mut distinct: Vec<&ComparedSpec> = Vec::new();
        for variant in &current.variants {
            distinct.extend(distinct.iter().all(|other| other.domain != variant.domain).then_some(variant));
        }
        let dealt = distinct.into_iter().cloned().cycle().take(current.replicas).enumerate();
        let member = |(index, variant)| ControlPlaneMachine {
            name: format!("assumed-{index}"),
            created: String::new(),
            deleting: false,
            variant,
        };
        dealt.map(member).collect()
    }

    fn check_indexes(&mut self, set: &ControlPlane, indexes: &MachineIndexes, machines: usize, has_work: bool) {
        let (at, MachineIndexes { by_index, unindexed }) = (self.at("spec.replicas"), indexes);
        let names = suggest::list(by_index.values().map(|member| &member.name));
        if !unindexed.is_empty() {
            let text = format!(
                "the operator stops at {}: the name ends in no index, and the failure domain has no free one",
                suggest::list(unindexed.iter().map(|member| &member.name))
            );
            self.report.add(&STALLS, at, text).warning_if(!has_work);
        } else if by_index.len() > set.replicas {
            let text =
                format!("is {}, but {names} have {} indexes, so the operator stops", set.replicas, by_index.len());
            self.report.add(&STALLS, at, text).warning_if(!has_work);
        } else if by_index.len() < set.replicas {
            let text = format!("is {}, but the input has only {names}, so the forecast adds the rest", set.replicas);
            self.report.add(&MISSING, at, text).help("give all of the control plane's Machines");
        }
        if machines > by_index.len() + unindexed.len() {
            self.notes.push("A replacement is under way. The forecast starts from where that one ends.".into());
        }
    }

    fn check_zones(&mut self, indexes: &MachineIndexes, steps: &[Step]) {
        let before: BTreeMap<usize, &Outline> =
            indexes.by_index.iter().map(|(index, member)| (*index, &member.variant.outline)).collect();
        let mut after = before.clone();
        after.extend(steps.iter().map(|step| (step.index, &step.to.outline)));
        let survived = |layout: &BTreeMap<usize, &Outline>, of_disks: bool| {
            failures_survived(layout.values().map(|it| if of_disks { &it.disk_zone } else { &it.zone }))
        };
        let kinds = [("zone failure", false), ("volume zone failure", true)];
        let counts = kinds.map(|(noun, of_disks)| (noun, survived(&before, of_disks), survived(&after, of_disks)));
        if let Some((noun, old, new)) = counts.into_iter().find(|(_, old, new)| new < old) {
            let (at, old) = (self.at(CPMS_FAILURE_DOMAINS), suggest::count(old, noun));
            let text = format!("the control plane keeps its quorum through {old} now, and through {new} afterwards");
            self.report.add(&FEWER_ZONES, at, text);
        }
    }

    /// Returns the Machines that are replaced with or without the change.
    fn check_drift(&mut self, unchanged: &[Step], steps: &[Step]) -> Vec<String> {
        let outdated = |step: &Step| step.machine.filter(|_| !step.differences.is_empty()).map(|it| it.name.clone());
        let replaced: Vec<String> = steps.iter().filter_map(outdated).collect();
        let drifted = unchanged.iter().filter_map(|step| Some((outdated(step)?, &step.differences)));
        let (names, fields): (Vec<_>, Vec<_>) = drifted.filter(|(name, _)| replaced.contains(name)).unzip();
        if !names.is_empty() {
            let fields: std::collections::BTreeSet<_> = fields.into_iter().flatten().collect();
            let text = format!(
                "already differs from {} in {}, so being Active is enough to replace {}",
                suggest::list(&names),
                suggest::list(fields),
                if names.len() == 1 { "it" } else { "them" }
            );
            let at = self.at(CPMS_PROVIDER_SPEC);
            self.report.add(&DRIFT, at, text);
        }
        names
    }

    fn note_boot_image(&mut self, steps: &[Step]) {
        let Some(image) = C::Spec::COMPARISON.boot_image.filter(|_| self.release.is_none()) else { return };
        if steps.iter().flat_map(|step| &step.differences).any(|path| path.split('.').next() == Some(image)) {
            self.notes.push(format!(
                "The boot image (`{image}`) differs. That replaces machines before OpenShift 4.21 only; the forecast \
                 assumes that it does. Name the release with --openshift-version."
            ));
        }
    }

    fn check_quota(&mut self, steps: &[Step]) -> Vec<QuotaRow> {
        let turnovers = steps.iter().map(|step| Turnover {
            taken: &step.to.outline.quota_uses,
            freed: step.from.map_or(&[], |from| &from.outline.quota_uses),
        });
        let mut ledger = Ledger::default();
        ledger.claim_in_turn(turnovers, self.at(CPMS_PROVIDER_SPEC));
        ledger.balance("at the peak of the rollout", self.facts, self.report)
    }
}

/// How many zones can fail, the fullest first, with more than half of the machines left.
fn failures_survived<'a>(zones: impl Iterator<Item = &'a String>) -> usize {
    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    zones.for_each(|zone| *counts.entry(zone).or_default() += 1);
    let mut counts: Vec<usize> = counts.into_values().collect();
    counts.sort_unstable_by(|a, b| b.cmp(a));
    let total: usize = counts.iter().sum();
    (1..=counts.len()).take_while(|failed| 2 * counts[..*failed].iter().sum::<usize>() < total).count()
}
