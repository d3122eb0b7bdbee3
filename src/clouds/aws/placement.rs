//! Chooses each pool's zones and type as the installer does, and the bootstrap's place.

use super::config::{PoolConfig, Use};
use super::facts::Facts;
use super::rules::compute::{ZONE_NOT_FOUND, offered_zones};
use super::rules::subnets::{Existing, Network};
use super::{Aws, defaults};
use crate::finding::{Report, rules, suggest};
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

impl Placer<'_> {
    /// Each zone of the pool, with its type. While the zones are unknown there is one without a name.
    pub fn place(&self, pool: &MachinePool<Aws>, merged: &PoolConfig, report: &mut Report) -> Vec<(Text, Text)> {
        let role = pool.role;
        let has_default_zones = merged.zones.is_blank();
        let mut zones = if has_default_zones {
            self.candidate_zones(role, merged, report)
        } else {
            self.listed_zones(role, merged, report)
        };
        // An edge pool gets a type for each zone.
        let shared_type = (role != Role::Edge).then(|| self.instance_type(pool, merged, &zones, report));
        if has_default_zones {
            zones = self.default_zones(role, &zones, shared_type.as_ref(), merged, report);
        }
        if zones.is_empty() {
            zones.push(merged.zones.with(String::new()).or_absent());
        }
        let mut places = Vec::new();
        for zone in zones {
            let kind = shared_type
                .clone()
                .unwrap_or_else(|| self.instance_type(pool, merged, std::slice::from_ref(&zone), report));
            places.push((zone, kind));
        }
        places
    }

    /// The installer drops the zones that lack the type if they came from the region's list, but not from subnets.
    fn default_zones(
        &self,
        role: Role,
        candidates: &[Text],
        kind: Option<&Text>,
        pool: &PoolConfig,
        report: &mut Report,
    ) -> Vec<Text> {
        let found = kind.and_then(Text::if_non_empty).and_then(|kind| self.facts.instance_type(kind).ok().flatten());
        let candidates = candidates.iter().map(|zone| zone.as_str()).collect();
        let zones = DefaultZones::new(candidates, found, self.install.installer_choices(role));
        if let Some(kind) = kind
            && !zones.failing.is_empty()
            && matches!(self.network, Network::Existing(_))
        {
            let failing = suggest::list(&zones.failing);
            let text =
                format!("the installer would use every zone of the subnets, and {kind} is not offered in {failing}");
            let remedy = Remedy {
                advice: format!("add `zones: [{}]` to the pool", zones.usable.join(", ")),
                choice: format!("only {} will be used", suggest::list(&zones.usable)),
            };
            self.install.mode.offer(remedy, report.add(&DEFAULT_FAILS, &pool.zones, text).related(kind, "the type"));
        }
        zones.as_fields(&pool.zones)
    }

    fn candidate_zones(&self, role: Role, pool: &PoolConfig, report: &mut Report) -> Vec<Text> {
        let (install, region) = (self.install, &self.install.platform.region);
        let mut names: Vec<&str> = match &self.network {
            Network::Existing(existing) => {
                existing.node_subnets(role).map(|subnet| subnet.facts.zone.as_str()).collect()
            }
            Network::Created if role == Role::Edge => {
                report.missing(&ZONE_NOT_FOUND, pool.zones.origin, "in an edge pool without edge subnets");
                Vec::new()
            }
            Network::Created => {
                let listed = region
                    .if_non_empty()
                    .and_then(|_| report.require_fact(self.facts.zones.get(), "the zones of region", region));
                let usable = listed.into_iter().flatten().filter(|zone| zone.is_usable() && !zone.is_edge());
                let names: Vec<&str> = usable
                    .map(|zone| zone.name.as_str())
                    .filter(|name| !defaults::skips_zone(install.release, name))
                    .collect();
                if listed.is_some() && names.is_empty() {
                    report.add(
                        &ZONE_NOT_FOUND,
                        region,
                        format!("region {region} has no zone that the installer can use"),
                    );
                }
                names
            }
            Network::Unknown => Vec::new(),
        };
        if names.is_empty() && role == Role::Edge && matches!(self.network, Network::Existing(_)) {
            report.add(
                &ZONE_NOT_FOUND,
                &pool.zones,
                "the edge pool has no zone: none of the subnets is in a Local or Wavelength Zone",
            );
        }
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(|name| pool.zones.with_default(name)).collect()
    }

    /// A zone that is refused here is marked, so that it is not judged again.
    fn listed_zones(&self, role: Role, pool: &PoolConfig, report: &mut Report) -> Vec<Text> {
        let mut zones = distinct_zones(&pool.zones, false, report);
        for zone in &mut zones {
            let known = self.facts.zones.get().ok().and_then(|all| all.iter().find(|it| it.name == zone.value));
            let (text, help) = match (&self.network, known) {
                _ if zone.is_blank() => ("a zone's name cannot be empty".to_owned(), None),
                (Network::Created, _) if defaults::skips_zone(self.install.release, zone) => {
                    (format!("the installer refuses {zone} in a VPC that it creates"), None)
                }
                (_, Some(known)) if known.is_edge() != (role == Role::Edge) => {
                    (format!("{zone} is of type {}, which the {} pool cannot use", known.kind, role.name()), None)
                }
                (Network::Existing(existing), Some(_)) if existing.node_subnet(role, zone).is_none() => {
                    let have = suggest::list(existing.node_subnets(role).map(|subnet| &subnet.facts.zone));
                    (format!("none of the subnets for nodes is in {zone}"), Some(format!("they are in {have}")))
                }
                _ => continue,
            };
            report.add(&ZONE_NOT_FOUND, &*zone, text).maybe_help(help);
            zone.invalidate();
        }
        zones
    }

    fn instance_type(&self, pool: &MachinePool<Aws>, merged: &PoolConfig, zones: &[Text], report: &mut Report) -> Text {
        let install = self.install;
        let field = &merged.instance_type;
        if !field.is_blank() {
            return field.clone();
        }
        let single_master = pool.role == Role::Master && pool.replicas.value == 1;
        let candidates = defaults::instance_types(install.release, pool.architecture.value, single_master);
        // A zone that does not exist is reported as such, and has no say in the choice.
        let exists = |zone: &&Text| {
            zone.is_non_empty() && self.facts.zones.peek().is_none_or(|all| all.iter().any(|it| it.name == zone.value))
        };
        let zones: Vec<&Text> = zones.iter().filter(exists).collect();
        let coverage = |name: &&str| {
            offered_zones(name, self.facts)
                .map_or(0, |offered| zones.iter().filter(|zone| offered.contains(zone)).count())
        };
        let covered: Vec<usize> = candidates.iter().map(coverage).collect();
        let first = candidates.first().copied().unwrap_or_default();
        if let Some(everywhere) = covered.iter().position(|count| *count == zones.len()) {
            return field.with_default(candidates[everywhere]);
        }
        // Failing that the installer takes the first, whatever is offered.
        let best = covered.iter().enumerate().rev().max_by_key(|(_, count)| **count).filter(|(_, count)| **count > 0);
        let zones_open = merged.zones.is_blank() && pool.role != Role::Edge;
        match best.filter(|_| zones_open && covered.first() == Some(&0)).map(|(index, _)| candidates[index]) {
            Some(works) => {
                let text = format!("the installer would default to {first}, which none of the pool's zones offers");
                let remedy =
                    Remedy { advice: format!("add `type: {works}`"), choice: format!("{works} is used instead") };
                install.mode.offer(remedy, report.add(&DEFAULT_FAILS, field, text));
                field.with_default(works)
            }
            None => field.with_default(first),
        }
    }

    /// In an existing VPC the installer draws the bootstrap's subnet at random. Returns a subnet's id and its zone.
    pub fn bootstrap_subnet(
        &self,
        existing: &Existing,
        kind: &str,
        near: &str,
        report: &mut Report,
    ) -> Option<(Text, Text)> {
        let install = self.install;
        let candidates: Vec<_> = existing.with_use(Use::BootstrapNode).collect();
        let offered = offered_zones(kind, self.facts);
        let (good, bad): (Vec<_>, Vec<_>) =
            candidates.iter().copied().partition(|it| offered.is_none_or(|zones| zones.contains(&it.facts.zone)));
        let earlier = good.iter().find(|it| install.installer_choices.bootstrap_subnet.as_ref() == Some(&it.facts.id));
        let chosen = earlier.or(good.iter().find(|it| it.facts.zone == near)).or(good.first()).or(bad.first())?;
        for subnet in bad.iter().filter(|_| !good.is_empty() && earlier.is_none()) {
            let text = format!(
                "the installer may put the bootstrap in subnet {}, and its zone {} does not offer {kind}",
                subnet.id, subnet.facts.zone
            );
            let advice = if existing.has_roles {
                "take the role BootstrapNode from this subnet, or use `shiftvet prepare`".to_owned()
            } else if install.release < defaults::SUBNET_ROLES {
                format!("leave out the subnets in {}, or use `shiftvet prepare`", subnet.facts.zone)
            } else {
                format!(
                    "give the subnets roles, with `roles: [{{type: BootstrapNode}}]` on {} only; or use `shiftvet prepare`",
                    chosen.id
                )
            };
            let choice = format!("subnet {} in {} is used instead", chosen.id, chosen.facts.zone);
            install.mode.offer(Remedy { advice, choice }, report.add(&DEFAULT_FAILS, &subnet.id, text));
        }
        Some((chosen.id.clone(), chosen.id.with(chosen.facts.zone.clone())))
    }
}
