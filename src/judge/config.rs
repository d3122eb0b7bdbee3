//! Judges an install-config: plans its machines, then judges each like any other.

use super::{Judge, MAX_POOL_ZONES, MAX_SPREAD};
use crate::cloud::{Cloud, on_cloud};
use crate::error::{Error, Result};
use crate::finding::Report;
use crate::install_config::{InstallConfig, rules};
use crate::plan::quota::Demand;
use crate::plan::{Blueprint, Install, Plan, Request, Role, share};
use crate::source::{Int, Origin, State, Text};

impl Judge<'_> {
    pub(super) fn install_config(self, report: &mut Report) -> Result<Option<Blueprint>> {
        let options = self.options;
        let config = InstallConfig::read(options.architectures.0, report);
        let Some(platform) = rules::platform(&config, report)? else { return Ok(None) };
        crate::cloud::azure::refuse_unsupported(&config, report)?;
        refuse_vast_spread(report)?;
        rules::check(&config, platform, options.architectures.1, report);
        // The installer picks the last five characters at random, later.
        let infra_id = options.infra_id.clone().unwrap_or_else(|| format!("{}-xxxxx", config.infra_prefix()));
        let install = Install {
            config: &config,
            infra_id: &infra_id,
            release: options.release,
            mode: options.mode,
            stream: options.stream.as_ref(),
            bootstrap_size: options.bootstrap_size.as_deref(),
            precedent: &options.precedent,
        };
        Ok(Some(on_cloud!(platform, C => self.install::<C>(&install, report))))
    }

    fn install<C: Cloud>(self, install: &Install, report: &mut Report) -> Blueprint {
        let config = install.config;
        let account = C::accounts(self.facts).get(C::config_scope(config, &self.options.os_cloud));
        let facts = &account.facts;
        let mut plan = C::plan(install, facts, report);
        if let Some(size) = install.bootstrap_size {
            let origin =
                Origin { id: report.reserve_absent(Origin::NOWHERE, &["--bootstrap-type"]), state: State::Derived };
            C::set_size(&mut plan.bootstrap, Text { value: size.to_owned(), origin });
        }
        let masters = plan.master_variants();
        for role in [Role::Master, Role::Bootstrap, Role::Worker, Role::Edge] {
            let specs: Vec<&C::Spec> = match role {
                Role::Master => masters.iter().collect(),
                Role::Bootstrap => vec![&plan.bootstrap],
                Role::Worker | Role::Edge => {
                    plan.sets.iter().filter(|set| set.role == role).map(|set| &set.spec).collect()
                }
            };
            let pool = config.pool(role);
            let peers = if role == Role::Bootstrap && is_like_a_master::<C>(&plan.bootstrap, &masters) {
                masters.iter().collect()
            } else {
                specs.clone()
            };
            let pool_zones: Vec<Text> = peers.iter().take(MAX_POOL_ZONES).map(|spec| C::shape(spec).zone).collect();
            for spec in specs {
                let architecture = Some(&pool.architecture);
                C::judge(
                    &Request { role, spec, architecture, creates: &plan.creates, pool_zones: &pool_zones },
                    facts,
                    report,
                );
            }
        }
        peak_demand(install, &plan, &masters, facts, report).check::<C>(
            "at the peak of the install, bootstrap included",
            facts,
            report,
        );
        Blueprint::new(install, plan, report)
    }
}

/// A bootstrap of a master's size and zone is judged as one of that pool, so that a fault of both is told once.
fn is_like_a_master<C: Cloud>(bootstrap: &C::Spec, masters: &[C::Spec]) -> bool {
    let own = C::shape(bootstrap);
    masters.iter().map(C::shape).any(|master| master.size.origin == own.size.origin && master.zone == own.zone)
}

/// Each zone, or volume type, gets a copy of its pool.
fn refuse_vast_spread(report: &Report) -> Result<()> {
    let document = report.document;
    let keys = report.subject.subtree().filter_map(|id| document.node(id)).filter(|node| node.is_key());
    let lists = keys.filter(|key| ["zones", "types"].iter().any(|name| key.text().eq_ignore_ascii_case(name)));
    let places: usize = lists.map(|key| key.value().items().count()).sum();
    if places * (document.node_count() as usize - places) > MAX_SPREAD {
        let limit = format!("its zones times its other values may come to {MAX_SPREAD}");
        return Err(Error::Limit { place: format!("the install-config {}", document.chunk.file.name), limit });
    }
    Ok(())
}

fn peak_demand<C: Cloud>(
    install: &Install,
    plan: &Plan<C>,
    masters: &[C::Spec],
    facts: &C::Facts,
    report: &Report,
) -> Demand {
    let control_plane = &install.config.control_plane;
    let blame = |replicas: &Int, spec: &C::Spec| -> Origin {
        let size = C::shape(spec).size;
        if size.is_written() && !replicas.is_written() { size.origin } else { replicas.origin }
    };
    // A count that is unreadable or absurd has been reported, and the least that it could mean is charged.
    let master_count = if report.is_unresolved_at(&control_plane.replicas) { 1 } else { control_plane.replicas.value };
    let mut demand = Demand::default();
    for (index, spec) in masters.iter().enumerate() {
        let count = share(master_count, index, masters.len());
        demand.add(&C::charges(spec, facts), count, blame(&control_plane.replicas, spec));
    }
    demand.add(&C::charges(&plan.bootstrap, facts), 1, blame(&control_plane.replicas, &plan.bootstrap));
    for set in plan.sets.iter().filter(|set| !report.is_unresolved_at(&set.replicas)) {
        demand.add(&C::charges(&set.spec, facts), set.replicas.value, blame(&set.replicas, &set.spec));
    }
    demand.add(&plan.charges, 1, install.config.platform.origin);
    demand
}
