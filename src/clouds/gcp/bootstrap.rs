//! The bootstrap machine's zone. The installer names none, and Cluster API then takes the first in the alphabet,
//! without asking whether that zone is up or has the machine's type.

use std::collections::BTreeSet;

use super::facts::Facts;
use super::rules::zone::{DEFAULT_FAILS, hindrance};
use super::{Gcp, PoolConfig};
use crate::finding::Report;
use crate::provider::{ControlPlanePlan, Install, Mode, Remedy};
use crate::yaml::Text;

/// The zones that an install-config lists, in all its pools.
pub struct ListedZones {
    all: BTreeSet<String>,
    in_defaults: bool,
    in_every_pool: bool,
}

impl ListedZones {
    pub fn new(defaults: &PoolConfig) -> Self {
        let all: BTreeSet<String> = defaults.zones.iter().map(|zone| zone.value.clone()).collect();
        Self { in_defaults: !all.is_empty(), in_every_pool: true, all }
    }

    /// `pool` is without what it inherits.
    pub fn add(&mut self, pool: &PoolConfig) {
        self.in_every_pool &= !pool.zones.is_empty();
        self.all.extend(pool.zones.iter().map(|zone| zone.value.clone()));
    }

    /// Where the bootstrap goes if nobody interferes. Empty if that is not known.
    pub fn implied_zone(&self, facts: &Facts) -> String {
        let first = if self.in_defaults || self.in_every_pool {
            self.all.first()
        } else {
            facts.locations.peek().and_then(|locations| locations.zones.keys().next())
        };
        first.cloned().unwrap_or_default()
    }
}

/// The zone for the bootstrap machine. When checking, that is the `implied` one, since the user may go on to run the
/// installer alone. When choosing, or when that one fails and is reported, it is one of the control plane's.
pub fn zone(
    install: &Install<Gcp>,
    control_plane: &ControlPlanePlan<Gcp>,
    implied: &str,
    facts: &Facts,
    report: &mut Report,
) -> Text {
    let spec = &control_plane.template;
    let machine_type = install.bootstrap_size.unwrap_or(&spec.machine_type);
    let disk_type = spec.boot_disk().and_then(|(_, disk)| disk.disk_type.if_present());
    let hindrance_in = |zone: &str| hindrance(zone, machine_type, disk_type.map(|name| name.as_str()), facts);

    let of_masters: Vec<&Text> = control_plane.domains.iter().map(|domain| &domain.zone).collect();
    let working: Vec<&Text> = of_masters.iter().copied().filter(|zone| hindrance_in(zone).is_none()).collect();
    if let Some(&shared) = working.iter().find(|zone| zone.as_str() == implied) {
        return shared.clone();
    }
    let Some(&first_working) = working.first() else {
        // The masters cannot be created either, and their findings say why.
        return of_masters.first().map(|zone| (*zone).clone()).unwrap_or_default();
    };
    // These two faults are told of the pool that lists the zone.
    let is_no_zone = facts.locations.peek().is_some_and(|locations| !locations.zones.contains_key(implied));
    let fails_a_master = install.bootstrap_size.is_none() && of_masters.iter().any(|zone| zone.as_str() == implied);
    let is_own_question = !implied.is_empty() && !is_no_zone && !fails_a_master;
    if is_own_question {
        match hindrance_in(implied) {
            Some(hindrance) => report_failing(install.mode, implied, &hindrance, &working, report),
            None if install.mode == Mode::Check => return Text::derived(implied),
            None => {}
        }
    }
    first_working.clone()
}

fn report_failing(mode: Mode, implied: &str, hindrance: &str, working: &[&Text], report: &mut Report) {
    let Some(&chosen) = working.first() else { return };
    let working: Vec<&str> = working.iter().map(|zone| zone.as_str()).collect();
    let text = format!("the installer leaves the bootstrap machine to zone {implied}, which {hindrance}");
    let remedy = Remedy {
        advice: format!(
            "it goes to the first of all listed zones, if every pool has some: add `zones: {working:?}` to \
             `defaultMachinePlatform` and list no earlier one, or use `shiftvet prepare`"
        ),
        choice: format!("`prepare` and `render --install-dir` put it in zone {}", chosen.value),
    };
    mode.offer(remedy, report.add(&DEFAULT_FAILS, chosen, text).about("bootstrap"));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::List;

    fn implied(defaults: &[&str], pools: [&[&str]; 2]) -> String {
        let pool = |zones: &[&str]| PoolConfig {
            zones: List::of(zones.iter().map(|zone| zone.to_string())),
            ..PoolConfig::default()
        };
        let mut listed = ListedZones::new(&pool(defaults));
        pools.into_iter().for_each(|zones| listed.add(&pool(zones)));
        listed.implied_zone(&Facts::default())
    }

    #[test]
    fn listed_zones_count_only_if_every_pool_has_some() {
        assert_eq!(implied(&["c"], [&["b"], &[]]), "b");
        assert_eq!(implied(&[], [&["f", "c"], &["d"]]), "c");
        assert_eq!(implied(&[], [&["c"], &[]]), "", "the region's first, which is not known here");
    }
}
