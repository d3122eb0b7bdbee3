//! Chooses each pool's zones and type as the installer does, and the bootstrap's place.

use std::cmp::Reverse;

use super::config::{PoolConfig, Use};
use super::facts::{Facts, Zone};
use super::rules::subnets::{ExistingVpc, ListedSubnet, Network};
use super::rules::zones::ZONE_NOT_FOUND;
use super::{Aws, defaults};
use crate::finding::{Report, Severity, rules, suggest};
use crate::openshift::Role;
use crate::openshift::install_config::rules::distinct_zones;
use crate::provider::zones::DefaultZones;
use crate::provider::{Install, MachinePool, Remedy};
use crate::yaml::Text;

rules! {
    DEFAULT_FAILS = Error "aws-default-fails" {
        class: InstallerDefault,
        finds: "A choice left to the installer that could fail: a default type that no zone offers, or a subnet for nodes or the bootstrap whose zone lacks the type. `render` and `prepare` choose what works, and warn.",
        breaks: "The installer crashes, or machines fail to launch, on every run or on some.",
        fix: "Add the lines that the message gives, or use `shiftvet prepare`.",
    }
}

pub struct Placer<'a> {
    pub install: &'a Install<'a, Aws>,
    pub network: Network<'a>,
    pub facts: &'a Facts,
}

/// One zone of a pool, and the type of the pool's machines there.
pub struct ZoneAndType {
    pub zone: Text,
    pub instance_type: Text,
}

/// One of the installer's default types.
struct Candidate {
    name: &'static str,
    /// How many of the pool's zones offer it.
    zone_count: usize,
}

impl Placer<'_> {
    /// `merged` is the pool's block with what it inherits. While the zones are unknown there is one without a name.
    pub fn place(&self, pool: &MachinePool<Aws>, merged: &PoolConfig, report: &mut Report) -> Vec<ZoneAndType> {
        let has_default_zones = merged.zones.is_blank();
        let mut zones = if has_default_zones {
            self.candidate_zones(pool.role, merged, report)
        } else {
            self.listed_zones(pool.role, merged, report)
        };
        // An edge pool gets a type for each zone.
        let shared_type = match pool.role {
            Role::Edge => None,
            _ => Some(self.instance_type(pool, merged, &zones, report)),
        };
        if has_default_zones {
            zones = self.default_zones(pool.role, &zones, shared_type.as_ref(), merged, report);
        }
        if zones.is_empty() {
            zones.push(merged.zones.with(String::new()).or_absent());
        }
        let mut places = Vec::new();
        for zone in zones {
            let instance_type = match &shared_type {
                Some(shared_type) => shared_type.clone(),
                None => self.instance_type(pool, merged, std::slice::from_ref(&zone), report),
            };
            places.push(ZoneAndType { zone, instance_type });
        }
        places
    }

    /// The installer drops the zones that lack the type if they came from the region's list, but not from subnets.
    fn default_zones(
        &self,
        role: Role,
        candidates: &[Text],
        instance_type: Option<&Text>,
        merged: &PoolConfig,
        report: &mut Report,
    ) -> Vec<Text> {
        let found = match instance_type {
            Some(name) if name.is_non_empty() => self.facts.instance_type(name).unwrap_or_default(),
            _ => None,
        };
        let candidates = candidates.iter().map(|zone| zone.as_str()).collect();
        let zones = DefaultZones::new(candidates, found, self.install.installer_choices(role));
        if let Some(name) = instance_type
            && !zones.failing.is_empty()
            && matches!(self.network, Network::Existing(_))
        {
            let failing = suggest::list(&zones.failing);
            let text =
                format!("the installer would use every zone of the subnets, and {name} is not offered in {failing}");
            let remedy = Remedy {
                advice: format!("add `zones: [{}]` to the pool", zones.usable.join(", ")),
                choice: format!("only {} will be used", suggest::list(&zones.usable)),
            };
            self.install.mode.offer(remedy, report.add(&DEFAULT_FAILS, &merged.zones, text).related(name, "the type"));
        }
        zones.as_fields(&merged.zones)
    }

    /// The zones that the installer starts from when the pool lists none.
    fn candidate_zones(&self, role: Role, merged: &PoolConfig, report: &mut Report) -> Vec<Text> {
        let mut names: Vec<&str> = match &self.network {
            Network::Existing(vpc) => vpc.node_subnets(role).map(|subnet| subnet.facts.zone.as_str()).collect(),
            Network::Created if role == Role::Edge => {
                report.missing(&ZONE_NOT_FOUND, merged.zones.origin, "in an edge pool without edge subnets");
                Vec::new()
            }
            Network::Created => self.zones_of_region(report),
            Network::Unknown => Vec::new(),
        };
        if names.is_empty() && role == Role::Edge && matches!(self.network, Network::Existing(_)) {
            let text = "the edge pool has no zone: none of the subnets is in a Local or Wavelength Zone";
            report.add(&ZONE_NOT_FOUND, &merged.zones, text);
        }
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(|name| merged.zones.with_default(name)).collect()
    }

    /// The zones in which the installer would create subnets.
    fn zones_of_region(&self, report: &mut Report) -> Vec<&str> {
        let Some(region) = self.install.platform.region.if_non_empty() else { return Vec::new() };
        let Some(zones) = report.require_fact(self.facts.zones.get(), "the zones of region", region) else {
            return Vec::new();
        };
        let names = self.zones_for_new_subnets(zones);
        if names.is_empty() {
            report.add(&ZONE_NOT_FOUND, region, format!("region {region} has no zone that the installer can use"));
        }
        names
    }

    pub fn zones_for_new_subnets<'z>(&self, zones: &'z [Zone]) -> Vec<&'z str> {
        let usable = zones.iter().filter(|zone| zone.is_usable() && !zone.is_edge()).map(|zone| zone.name.as_str());
        usable.filter(|name| !defaults::skips_zone(self.install.release, name)).collect()
    }

    /// A zone that is refused here is marked invalid, so that it is not checked again.
    fn listed_zones(&self, role: Role, merged: &PoolConfig, report: &mut Report) -> Vec<Text> {
        let mut zones = distinct_zones(&merged.zones, Severity::Error, report);
        for zone in &mut zones {
            if !self.check_listed_zone(role, zone, report) {
                zone.invalidate();
            }
        }
        zones
    }

    /// Returns whether the pool may list the zone. Whether the zone exists is left to the machine's rules.
    fn check_listed_zone(&self, role: Role, zone: &Text, report: &mut Report) -> bool {
        self.facts.zones.want();
        if zone.is_blank() {
            report.add(&ZONE_NOT_FOUND, zone, "a zone's name cannot be empty");
            return false;
        }
        if matches!(self.network, Network::Created) && defaults::skips_zone(self.install.release, zone) {
            report.add(&ZONE_NOT_FOUND, zone, format!("the installer refuses {zone} in a VPC that it creates"));
            return false;
        }
        let Some(known) = self.facts.peek_zone(zone) else { return true };
        if known.is_edge() != (role == Role::Edge) {
            let text = format!("{zone} is of type {}, which the {} pool cannot use", known.kind, role.name());
            report.add(&ZONE_NOT_FOUND, zone, text);
            return false;
        }
        if let Network::Existing(vpc) = &self.network
            && vpc.node_subnet(role, zone).is_none()
        {
            let subnet_zones = suggest::list(vpc.node_subnets(role).map(|subnet| &subnet.facts.zone));
            let text = format!("none of the subnets for nodes is in {zone}");
            report.add(&ZONE_NOT_FOUND, zone, text).help(format!("they are in {subnet_zones}"));
            return false;
        }
        true
    }

    /// The pool's own type, or else the first of the installer's defaults that all the zones offer.
    fn instance_type(&self, pool: &MachinePool<Aws>, merged: &PoolConfig, zones: &[Text], report: &mut Report) -> Text {
        let field = &merged.instance_type;
        if !field.is_blank() {
            return field.clone();
        }
        // A zone that does not exist is reported as such, and has no say in the choice.
        let zones: Vec<&Text> = zones.iter().filter(|zone| self.may_exist(zone)).collect();
        let candidates = self.default_types(pool, &zones);
        if let Some(everywhere) = candidates.iter().find(|candidate| candidate.zone_count == zones.len()) {
            return field.with_default(everywhere.name);
        }

        // Failing that the installer takes the first, whatever is offered.
        let Some(first) = candidates.first() else { return field.clone() };
        let best = candidates.iter().min_by_key(|candidate| Reverse(candidate.zone_count)).unwrap_or(first);
        let may_drop_zones = merged.zones.is_blank() && pool.role != Role::Edge;
        if may_drop_zones && first.zone_count == 0 && best.zone_count > 0 {
            let text = format!("the installer would default to {}, which none of the pool's zones offers", first.name);
            let remedy = Remedy {
                advice: format!("add `type: {}`", best.name),
                choice: format!("{} is used instead", best.name),
            };
            self.install.mode.offer(remedy, report.add(&DEFAULT_FAILS, field, text));
            return field.with_default(best.name);
        }
        field.with_default(first.name)
    }

    fn may_exist(&self, zone: &Text) -> bool {
        let zones_are_known = self.facts.zones.peek().is_some();
        zone.is_non_empty() && (!zones_are_known || self.facts.peek_zone(zone).is_some())
    }

    /// In the installer's order.
    fn default_types(&self, pool: &MachinePool<Aws>, zones: &[&Text]) -> Vec<Candidate> {
        let is_single_master = pool.role == Role::Master && pool.replicas.value == 1;
        let mut candidates = Vec::new();
        for name in defaults::instance_types(self.install.release, pool.architecture.value, is_single_master) {
            let offered = self.facts.offered_zones(name).unwrap_or_default();
            let zone_count = zones.iter().filter(|zone| offered.contains(zone)).count();
            candidates.push(Candidate { name, zone_count });
        }
        candidates
    }

    /// A zone of the masters that offers the type: the one that the installer has chosen, or else the first.
    pub fn bootstrap_zone(&self, instance_type: &str, masters: &[ZoneAndType]) -> Text {
        let offered = self.facts.offered_zones(instance_type).unwrap_or_default();
        let zones: Vec<&Text> = masters.iter().map(|place| &place.zone).collect();
        let fitting: Vec<&Text> = zones.iter().copied().filter(|zone| offered.contains(zone)).collect();
        // The name of a created subnet ends in its zone.
        let installers_subnet = self.install.installer_choices.bootstrap_subnet.as_deref().unwrap_or_default();
        let installers_zone = fitting.iter().find(|zone| installers_subnet.ends_with(zone.as_str()));
        installers_zone.or(fitting.first()).or(zones.first()).copied().cloned().unwrap_or_default()
    }

    /// In an existing VPC the installer draws the bootstrap's subnet at random.
    pub fn bootstrap_subnet<'v, 'f>(
        &self,
        vpc: &'v ExistingVpc<'f>,
        instance_type: &str,
        preferred_zone: &str,
        report: &mut Report,
    ) -> Option<&'v ListedSubnet<'f>> {
        let offered = self.facts.offered_zones(instance_type);
        let may_offer_type = |subnet: &&ListedSubnet| offered.is_none_or(|zones| zones.contains(&subnet.facts.zone));
        let (fitting, failing): (Vec<_>, Vec<_>) = vpc.with_use(Use::BootstrapNode).partition(may_offer_type);
        // With no subnet to choose instead, the machine's rules report the type.
        let Some(first) = fitting.first() else { return failing.first().copied() };

        let installers_id = self.install.installer_choices.bootstrap_subnet.as_ref();
        if let Some(installers) = fitting.iter().find(|subnet| installers_id == Some(&subnet.facts.id)) {
            return Some(installers);
        }
        let chosen = *fitting.iter().find(|subnet| subnet.facts.zone == preferred_zone).unwrap_or(first);
        for subnet in failing {
            let text = format!(
                "the installer may put the bootstrap in subnet {}, and its zone {} does not offer {instance_type}",
                subnet.id, subnet.facts.zone
            );
            let remedy = self.bootstrap_remedy(vpc, subnet, chosen);
            self.install.mode.offer(remedy, report.add(&DEFAULT_FAILS, &subnet.id, text));
        }
        Some(chosen)
    }

    fn bootstrap_remedy(&self, vpc: &ExistingVpc, failing: &ListedSubnet, chosen: &ListedSubnet) -> Remedy {
        let advice = if vpc.has_roles {
            "take the role BootstrapNode from this subnet, or use `shiftvet prepare`".to_owned()
        } else if self.install.release < defaults::SUBNET_ROLES {
            format!("leave out the subnets in {}, or use `shiftvet prepare`", failing.facts.zone)
        } else {
            format!(
                "give the subnets roles, with `roles: [{{type: BootstrapNode}}]` on {} only; or use `shiftvet prepare`",
                chosen.id
            )
        };
        Remedy { advice, choice: format!("subnet {} in {} is used instead", chosen.id, chosen.facts.zone) }
    }
}
