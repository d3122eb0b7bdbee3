//! What a set will do to its Machines: the replacements, the quota that they need, and what is worth a warning.

use std::collections::BTreeMap;

use serde::Serialize;

use super::change::Changeable;
use super::rules::{CREATE_REFUSED, FEWER_ZONES, MISSING, STALLS};
use super::set::{DOMAINS, Machine, Set, TEMPLATE, is_active, place_in, replicas};
use super::simulate::{Seating, Step};
use super::{ControlPlane, Member, Outline, Variant, hazards, simulate};
use crate::finding::{Report, suggest};
use crate::machine_api::StrategyKind;
use crate::machine_api::compare::Comparable;
use crate::machine_api::rules::fleet::DRIFT;
use crate::plan::quota::{Charge, Demand};
use crate::release::Release;
use crate::source::{Location, Origin};

#[derive(Default)]
pub struct Forecast {
    pub rollout: Vec<Replacement>,
    pub quota: Vec<Peak>,
    pub active: bool,
    pub on_delete: bool,
}

#[derive(Serialize)]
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

/// The most of a quota that the rollout takes at any moment, beyond what is in use now.
#[derive(Serialize)]
pub struct Peak {
    pub quota: String,
    pub needed: i64,
    /// `None` when it is unlimited or unknown.
    pub free: Option<i64>,
}

pub struct Forecaster<'a, 'd, C: Changeable> {
    pub facts: &'a C::Facts,
    /// `None` when the user did not say.
    pub release: Option<Release>,
    /// About the resulting set.
    pub report: &'a mut Report<'d>,
    pub notes: &'a mut Vec<String>,
}

impl<C: Changeable> Forecaster<'_, '_, C> {
    pub fn forecast(&mut self, current: &Set<C>, result: &Set<C>, machines: &[Machine<C>]) -> Forecast {
        let (mut before, after) = (self.control_plane(current), self.control_plane(result));
        let members = if machines.is_empty() { self.assume(&before) } else { self.members(machines) };
        let members: Vec<&Member> = members.iter().collect();
        // Only now, so that an assumed Machine is replaced when the change gives such a field a value.
        for variant in &mut before.variants {
            variant.spec.pass_over(&current.unread);
        }
        let (seating, steps) = (after.seat(&members), simulate(&after, &members));
        self.check_seating(&after, &seating, members.len(), !steps.is_empty());
        hazards::check_owners(machines, !steps.is_empty(), self.report);
        hazards::check_replacements(&after, machines, &members, self.report);
        hazards::check_balancers(current, result, machines, self.facts, self.report);
        self.check_zones(&seating, &steps);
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
    pub fn check_creation(&mut self, set: &Set<C>, machines: &[Machine<C>], certain: bool) {
        let listed: Vec<String> = set.places().iter().map(C::domain_key).collect();
        let used: Vec<String> = machines.iter().map(|machine| C::domain_key(&machine.spec)).collect();
        let crowded = used.iter().enumerate().any(|(index, domain)| used[..index].contains(domain));
        let fault = if used.is_empty() {
            return;
        } else if is_active(&set.spec) && replicas(&set.spec) != used.len() as i64 {
            "it is Active, and `replicas` is not the number of Machines"
        } else if used.iter().any(|domain| !listed.contains(domain)) {
            "a Machine is in none of its failure domains"
        } else if crowded && listed.iter().any(|domain| !used.contains(domain)) {
            "one failure domain has no Machine while another has several"
        } else {
            return;
        };
        let (at, text) = (self.at(DOMAINS), format!("the cluster refuses to create this set, because {fault}"));
        let help = "create the set that `shiftvet cpms` generates without flags, then apply this one as an update";
        self.report.add(&CREATE_REFUSED, at, text).help(help).warning_if(!certain);
    }

    fn at(&self, path: &str) -> Origin {
        place_in(self.report.subject, path)
    }

    /// An unknown release is taken for one that compares the most.
    fn variant(&self, spec: &C::Spec, reduce: fn(&C::Spec, Release) -> Comparable) -> Variant {
        let (shape, zone) = (C::shape(spec), C::zone(spec, self.facts, self.report));
        let outline = Outline {
            size: shape.size.value,
            disk: shape.disk.value.trim().to_owned(),
            disk_zone: Some(C::disk_zone(spec)).filter(|own| !own.is_empty()).unwrap_or(&zone).to_owned(),
            zone,
            charges: C::charges(spec, self.facts),
        };
        Variant { outline, ..Variant::new::<C>(spec, reduce(spec, self.release.unwrap_or(Release::OLDEST))) }
    }

    fn control_plane(&self, set: &Set<C>) -> ControlPlane {
        ControlPlane {
            replicas: if replicas(&set.spec) == 5 { 5 } else { 3 },
            active: is_active(&set.spec),
            on_delete: set.spec.strategy.kind.value == StrategyKind::OnDelete,
            selector: set.spec.selector.value.clone(),
            variants: set.places().iter().map(|place| self.variant(place, Comparable::desired::<C>)).collect(),
            template_at: Location::default(),
        }
    }

    fn members(&self, machines: &[Machine<C>]) -> Vec<Member> {
        let member = |machine: &Machine<C>| Member {
            name: machine.name.clone(),
            created: machine.created.clone(),
            deleting: machine.deleting,
            variant: self.variant(&machine.spec, Comparable::existing::<C>),
        };
        machines.iter().map(member).collect()
    }

    /// Machines as the installer would have made them from the current set.
    fn assume(&mut self, current: &ControlPlane) -> Vec<Member> {
        self.notes.push(format!(
            "No Machines of this set were given. The forecast assumes {} that match the current set, dealt over its \
             failure domains in the order listed.",
            current.replicas
        ));
        let mut distinct: Vec<&Variant> = Vec::new();
        for variant in &current.variants {
            distinct.extend(distinct.iter().all(|other| other.domain != variant.domain).then_some(variant));
        }
        let dealt = distinct.into_iter().cloned().cycle().take(current.replicas).enumerate();
        let member = |(index, variant)| Member {
            name: format!("assumed-{index}"),
            created: String::new(),
            deleting: false,
            variant,
        };
        dealt.map(member).collect()
    }

    fn check_seating(&mut self, set: &ControlPlane, seating: &Seating, machines: usize, has_work: bool) {
        let (at, Seating { seated, strays }) = (self.at("spec.replicas"), seating);
        let names = suggest::list(seated.values().map(|member| &member.name));
        if !strays.is_empty() {
            let text = format!(
                "the operator stops at {}: the name ends in no index, and the failure domain has no free one",
                suggest::list(strays.iter().map(|member| &member.name))
            );
            self.report.add(&STALLS, at, text).warning_if(!has_work);
        } else if seated.len() > set.replicas {
            let text = format!("is {}, but {names} have {} indexes, so the operator stops", set.replicas, seated.len());
            self.report.add(&STALLS, at, text).warning_if(!has_work);
        } else if seated.len() < set.replicas {
            let text = format!("is {}, but the input has only {names}, so the forecast adds the rest", set.replicas);
            self.report.add(&MISSING, at, text).help("give all of the control plane's Machines");
        }
        if machines > seated.len() + strays.len() {
            self.notes.push("A replacement is under way. The forecast starts from where that one ends.".into());
        }
    }

    fn check_zones(&mut self, seating: &Seating, steps: &[Step]) {
        let before: BTreeMap<usize, &Outline> =
            seating.seated.iter().map(|(index, member)| (*index, &member.variant.outline)).collect();
        let mut after = before.clone();
        after.extend(steps.iter().map(|step| (step.index, &step.to.outline)));
        let survived = |layout: &BTreeMap<usize, &Outline>, of_disks: bool| {
            failures_survived(layout.values().map(|it| if of_disks { &it.disk_zone } else { &it.zone }))
        };
        let kinds = [("zone failure", false), ("volume zone failure", true)];
        let counts = kinds.map(|(noun, of_disks)| (noun, survived(&before, of_disks), survived(&after, of_disks)));
        if let Some((noun, old, new)) = counts.into_iter().find(|(_, old, new)| new < old) {
            let (at, old) = (self.at(DOMAINS), suggest::count(old, noun));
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
            let at = self.at(TEMPLATE);
            self.report.add(&DRIFT, at, text);
        }
        names
    }

    fn note_boot_image(&mut self, steps: &[Step]) {
        let Some(image) = C::COMPARISON.boot_image.filter(|_| self.release.is_none()) else { return };
        if steps.iter().flat_map(|step| &step.differences).any(|path| path.split('.').next() == Some(image)) {
            self.notes.push(format!(
                "The boot image (`{image}`) differs. That replaces machines before OpenShift 4.21 only; the forecast \
                 assumes that it does. Name the release with --openshift-version."
            ));
        }
    }

    /// Each new machine exists beside the one that it replaces, and after all earlier replacements.
    fn check_quota(&mut self, steps: &[Step]) -> Vec<Peak> {
        let mut levels: BTreeMap<&str, (i64, i64)> = BTreeMap::new();
        for step in steps {
            let taken = step.to.outline.charges.iter().map(|charge| (charge, 1));
            let freed = step.from.into_iter().flat_map(|from| &from.outline.charges).map(|charge| (charge, -1));
            for (charge, sign) in taken.chain(freed) {
                let (level, peak) = levels.entry(&charge.quota).or_default();
                *level = level.saturating_add(charge.amount.saturating_mul(sign));
                *peak = (*peak).max(*level);
            }
        }
        let needed = levels.into_iter().filter(|(_, (_, peak))| *peak > 0);
        let charges: Vec<Charge> = needed.map(|(quota, (_, peak))| Charge::new(quota, peak)).collect();
        let mut demand = Demand::default();
        demand.add(&charges, 1, self.at(TEMPLATE));
        demand.check::<C>("at the peak of the rollout", self.facts, self.report);
        let peak = |Charge { quota, amount }| match C::allowance(&quota, self.facts) {
            Ok(it) => {
                let free = (it.limit >= 0).then(|| it.limit.saturating_sub(it.used).max(0));
                Peak { quota: it.label, needed: amount, free }
            }
            Err(_) => Peak { quota, needed: amount, free: None },
        };
        charges.into_iter().map(peak).collect()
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
