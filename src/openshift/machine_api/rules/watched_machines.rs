//! Rules about a MachineHealthCheck and the machines that it selects.

use std::collections::{BTreeSet, HashMap};

use super::health_check::{NEVER_ACTS, SLOW_START};
use crate::finding::{Finding, suggest};
use crate::openshift::machine_api::labels::ShortKey;
use crate::openshift::machine_api::{Labels, ROLE_LABEL, Selector, TYPE_LABEL};
use crate::yaml::Location;

/// What is kept of a health check until the machines that it selects are known.
#[derive(Clone)]
pub struct HealthCheckSummary {
    pub(super) selector: Selector,
    pub(super) selector_at: Location,
    /// `maxUnhealthy`, if it is a percentage above zero.
    pub(super) percentage: Option<(i64, Location)>,
    /// `nodeStartupTimeout`, if it is the default or less.
    pub(super) short_startup_at: Option<Location>,
}

/// The machines given, by each label that they have, so that a fleet's health checks need not each look at all.
#[derive(Default)]
pub struct MachineCounts<'a> {
    all: Vec<MachineGroup<'a>>,
    by_label: HashMap<(ShortKey<'a>, &'a str), Vec<MachineGroup<'a>>>,
}

/// The machines of one object.
#[derive(Clone, Copy)]
struct MachineGroup<'a> {
    labels: &'a Labels,
    count: i64,
}

impl<'a> FromIterator<(&'a Labels, i64)> for MachineCounts<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a Labels, i64)>>(machines: I) -> Self {
        let mut counts = Self::default();
        for (labels, count) in machines {
            let group = MachineGroup { labels, count };
            counts.all.push(group);
            for label in labels.entries() {
                counts.by_label.entry(label).or_default().push(group);
            }
        }
        counts
    }
}

impl<'a> MachineCounts<'a> {
    fn with_label(&self, key: &'a str, value: &'a str) -> &[MachineGroup<'a>] {
        self.by_label.get(&(ShortKey::new(key), value)).map_or(&[], Vec::as_slice)
    }

    /// `None` if no object matches, as against objects that match and have no replicas.
    fn selected_by(&self, selector: &'a Selector) -> Option<i64> {
        let required = selector.needed_labels().filter(|(key, values)| !is_added_later(key) && !values.is_empty());
        let meeting_each = required.map(|(key, values)| {
            let values: BTreeSet<&str> = values.iter().map(|value| value.as_str()).collect();
            values.into_iter().map(|value| self.with_label(key, value)).collect::<Vec<_>>()
        });
        let meeting_rarest = meeting_each.min_by_key(|lists| lists.iter().map(|groups| groups.len()).sum::<usize>());
        let candidates = meeting_rarest.unwrap_or(vec![&self.all]).into_iter().flatten();
        let selected = candidates.filter(|group| may_select(selector, group.labels));
        selected.map(|group| group.count).reduce(|sum, count| sum + count)
    }
}

/// Whether controllers add the label to a running Machine, so that a template lacks it.
fn is_added_later(key: &str) -> bool {
    let name = key.strip_prefix("machine.openshift.io/");
    matches!(name, Some("instance-type" | "region" | "zone" | "interruptible-instance"))
}

fn may_select(selector: &Selector, labels: &Labels) -> bool {
    let label = labels.for_many_look_ups();
    selector.misses(&label).all(|(key, _)| is_added_later(key) && label(key).is_none())
}

impl HealthCheckSummary {
    pub fn check<'a>(&'a self, machines: &MachineCounts<'a>) -> Option<Finding> {
        match machines.selected_by(&self.selector) {
            Some(0) => None,
            Some(count) => {
                self.check_percentage(count, &format!("the {} selected", suggest::count(count as usize, "machine")))
            }
            None if self.should_select_any_of(machines) => {
                let text = "matches none of the Machines and MachineSets given";
                Some(Finding::new(&NEVER_ACTS, Some(self.selector_at.clone()), text))
            }
            None => self.check_percentage(3, "a pool of the default 3 machines"),
        }
    }

    pub fn check_startup_time<'a>(&'a self, slow_machines: &MachineCounts<'a>) -> Option<Finding> {
        let at = self.short_startup_at.as_ref()?;
        slow_machines.selected_by(&self.selector)?;
        let text = "is 10 minutes or less, and the metal instances that this selects can take longer to start";
        Some(Finding::new(&SLOW_START, Some(at.clone()), text).with_help("set `nodeStartupTimeout: 25m`"))
    }

    /// The masters are often not among the manifests given, so a health check for them may well match nothing.
    fn should_select_any_of(&self, machines: &MachineCounts) -> bool {
        let label_of_a_master = |key: &str| [ROLE_LABEL, TYPE_LABEL].contains(&key).then_some("master");
        let is_for_masters = !self.selector.is_empty() && self.selector.first_miss(label_of_a_master).is_none();
        if is_for_masters { !machines.with_label(ROLE_LABEL, "master").is_empty() } else { !machines.all.is_empty() }
    }

    fn check_percentage(&self, count: i64, machines: &str) -> Option<Finding> {
        let (percentage, at) = self.percentage.as_ref()?;
        if percentage * count >= 100 {
            return None;
        }
        let text = format!("{percentage}% of {machines} rounds down to zero, so remediation would be blocked");
        let least_percentage = (100 + count - 1) / count;
        let help = format!("use 1, or at least {least_percentage}%");
        Some(Finding::new(&NEVER_ACTS, Some(at.clone()), text).with_help(help))
    }
}
