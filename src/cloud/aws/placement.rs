//! Chooses each pool's zones and type as the installer does, and the bootstrap's place.

use super::config::{PoolConfig, Use};
use super::defaults;
use super::facts::Facts;
use super::rules::compute::{ZONE_NOT_FOUND, offered_zones};
use super::rules::subnets::{Existing, Network};
use crate::finding::{Report, rules, suggest};
use crate::install_config::rules::distinct_zones;
use crate::plan::{Install, Mode, Role};
use crate::source::Text;

rules! {
    DEFAULT_FAILS = Error "aws-default-fails" {
        class: InstallerDefault,
        finds: "A choice left to the installer that could fail: a default type that no zone offers, or a subnet for nodes or the bootstrap whose zone lacks the type. `render` and `prepare` choose what works, and warn.",
        breaks: "The installer crashes, or machines fail to launch, on every run or on some.",
        fix: "Add the lines that the message gives, or use `shiftvet prepare`.",
    }
}

pub struct Placer<'a> {
    pub install: &'a Install<'a>,
    pub network: &'a Network<'a>,
    pub facts: &'a Facts,
}

impl Placer<'_> {
    /// Each zone of the pool, with its type. While the zones are unknown there is one without a name.
    pub fn place(&self, role: Role, pool: &PoolConfig, report: &mut Report) -> Vec<(Text, Text)> {
        let mut zones = if pool.zones.is_blank() {
            self.default_zones(role, pool, report)
        } else {
            self.listed_zones(role, pool, report)
        };
        let kind = match role {
            Role::Edge => None,
            _ => Some(self.instance_type(role, pool, &zones, report)),
        };
        if let Some(kind) = kind.as_ref().filter(|_| pool.zones.is_blank()) {
            self.keep_offered(role, &mut zones, kind, pool, report);
        }
        if zones.is_empty() {
            zones.push(pool.zones.with(String::new()).or_absent());
        }
        let type_in =
            |zone: &Text, report: &mut Report| self.instance_type(role, pool, std::slice::from_ref(zone), report);
        zones
            .into_iter()
            .map(|zone| (kind.clone().unwrap_or_else(|| type_in(&zone, report)), zone))
            .map(|(kind, zone)| (zone, kind))
            .collect()
    }

    /// The installer drops the zones that lack the type if they came from the region's list, but not from subnets.
    fn keep_offered(&self, role: Role, zones: &mut Vec<Text>, kind: &Text, pool: &PoolConfig, report: &mut Report) {
        let offered = offered_zones(kind, self.facts).unwrap_or_default();
        let (good, bad): (Vec<Text>, Vec<Text>) = zones.iter().cloned().partition(|zone| offered.contains(zone));
        if good.is_empty() || bad.is_empty() {
            return;
        }
        let settled = self.install.precedent(role).is_some_and(|it| !bad.iter().any(|zone| it.zones.contains(zone)));
        if matches!(self.network, Network::Existing(_)) && !settled {
            let names = |zones: &[Text]| zones.iter().map(|zone| zone.value.clone()).collect::<Vec<_>>();
            let text = format!(
                "the installer would use every zone of the subnets, and {kind} is not offered in {}",
                suggest::list(names(&bad))
            );
            let help = match self.install.mode {
                Mode::Choose => format!("only {} will be used", suggest::list(names(&good))),
                Mode::Check => format!("add `zones: [{}]` to the pool", names(&good).join(", ")),
            };
            let draft = report.add(&DEFAULT_FAILS, &pool.zones, text).related(kind, "the type");
            draft.help(help).warning_if(self.install.mode == Mode::Choose);
        }
        *zones = good;
    }

    fn default_zones(&self, role: Role, pool: &PoolConfig, report: &mut Report) -> Vec<Text> {
        let (install, region) = (self.install, &self.install.config.platform.aws.region);
        let mut names: Vec<&str> = match self.network {
            Network::Existing(existing) => {
                existing.node_subnets(role).map(|subnet| subnet.facts.zone.as_str()).collect()
            }
            Network::Created if role == Role::Edge => {
                report.missing(&ZONE_NOT_FOUND, pool.zones.origin, "in an edge pool without edge subnets");
                Vec::new()
            }
            Network::Created => {
                let listed =
                    region.given().and_then(|_| report.need(self.facts.zones.get(), "the zones of region", region));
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
        install.default_zones(role, &pool.zones, names).value
    }

    /// A zone that is refused here is marked, so that it is not judged again.
    fn listed_zones(&self, role: Role, pool: &PoolConfig, report: &mut Report) -> Vec<Text> {
        let mut zones = distinct_zones(&pool.zones, false, report);
        for zone in &mut zones {
            let known = self.facts.zones.get().ok().and_then(|all| all.iter().find(|it| it.name == zone.value));
            let (text, help) = match (self.network, known) {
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

    fn instance_type(&self, role: Role, pool: &PoolConfig, zones: &[Text], report: &mut Report) -> Text {
        let (install, field) = (self.install, &pool.instance_type);
        if !field.is_blank() {
            return field.clone();
        }
        let single_master = role == Role::Master && install.config.control_plane.replicas.value == 1;
        let candidates =
            defaults::instance_types(install.release, install.config.pool(role).architecture.value, single_master);
        // A zone that does not exist is reported as such, and has no say in the choice.
        let exists = |zone: &&Text| {
            zone.is_given() && self.facts.zones.peek().is_none_or(|all| all.iter().any(|it| it.name == zone.value))
        };
        let zones: Vec<&Text> = zones.iter().filter(exists).collect();
        let coverage = |name: &&str| {
            offered_zones(name, self.facts)
                .map_or(0, |offered| zones.iter().filter(|zone| offered.contains(zone)).count())
        };
        let covered: Vec<usize> = candidates.iter().map(coverage).collect();
        let first = candidates.first().copied().unwrap_or_default();
        if let Some(everywhere) = covered.iter().position(|count| *count == zones.len()) {
            return field.standing_for(candidates[everywhere]);
        }
        // Failing that the installer takes the first, whatever is offered.
        let best = covered.iter().enumerate().rev().max_by_key(|(_, count)| **count).filter(|(_, count)| **count > 0);
        let zones_open = pool.zones.is_blank() && role != Role::Edge;
        match best.filter(|_| zones_open && covered.first() == Some(&0)).map(|(index, _)| candidates[index]) {
            Some(works) => {
                let text = format!("the installer would default to {first}, which none of the pool's zones offers");
                let help = if install.mode == Mode::Choose {
                    format!("{works} is used instead")
                } else {
                    format!("add `type: {works}`")
                };
                report.add(&DEFAULT_FAILS, field, text).help(help).warning_if(install.mode == Mode::Choose);
                field.standing_for(works)
            }
            None => field.standing_for(first),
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
        let earlier = good.iter().find(|it| install.precedent.bootstrap_subnet.as_ref() == Some(&it.facts.id));
        let chosen = earlier.or(good.iter().find(|it| it.facts.zone == near)).or(good.first()).or(bad.first())?;
        for subnet in bad.iter().filter(|_| !good.is_empty() && earlier.is_none()) {
            let text = format!(
                "the installer may put the bootstrap in subnet {}, and its zone {} does not offer {kind}",
                subnet.id, subnet.facts.zone
            );
            let help = match install.mode {
                Mode::Choose => format!("subnet {} in {} is used instead", chosen.id, chosen.facts.zone),
                Mode::Check if existing.has_roles => {
                    "take the role BootstrapNode from this subnet, or use `shiftvet prepare`".to_owned()
                }
                Mode::Check if install.release < defaults::SUBNET_ROLES => {
                    format!("leave out the subnets in {}, or use `shiftvet prepare`", subnet.facts.zone)
                }
                Mode::Check => format!(
                    "give the subnets roles, with `roles: [{{type: BootstrapNode}}]` on {} only; or use `shiftvet prepare`",
                    chosen.id
                ),
            };
            report.add(&DEFAULT_FAILS, &subnet.id, text).help(help).warning_if(install.mode == Mode::Choose);
        }
        Some((chosen.id.clone(), chosen.id.with(chosen.facts.zone.clone())))
    }
}
