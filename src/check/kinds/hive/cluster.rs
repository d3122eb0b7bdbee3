//! One cluster on one cloud: its install-config, then its pools, then what they need together.

use super::super::install_config::{self, PlannedInstall};
use super::super::provider_spec::account_for;
use super::super::{Checker, Judging};
use super::cluster_pool::Implied;
use super::owner::decode_platform;
use super::pool::{self, Cluster, PoolSets};
use super::{Group, quota};
use crate::check::Results;
use crate::clouds::Listed;
use crate::finding::Report;
use crate::input::Definition;
use crate::openshift::hive::rules::{MISMATCH, NamedPlatform};
use crate::openshift::hive::{ClusterPoolSpec, DeploymentSpec};
use crate::openshift::install_config::InstallConfig;
use crate::openshift::machine_api::Object;
use crate::openshift::platform::HivePlatforms;
use crate::openshift::{Platform, Role};
use crate::provider::hive::{HivePlatform, PlannedCluster};
use crate::yaml::{Field, Flag, Node, Origin, Text};

pub(super) enum Owner {
    Deployment(Box<Object<DeploymentSpec>>),
    Pool(Box<Object<ClusterPoolSpec>>),
}

impl Owner {
    pub fn name(&self) -> &Text {
        match self {
            Self::Deployment(deployment) => &deployment.metadata.name,
            Self::Pool(pool) => &pool.metadata.name,
        }
    }

    pub fn platforms(&self) -> &Field<HivePlatforms> {
        match self {
            Self::Deployment(deployment) => &deployment.spec.platform,
            Self::Pool(pool) => &pool.spec.platform,
        }
    }

    pub fn config_link(&self) -> &Text {
        match self {
            Self::Deployment(deployment) => &deployment.spec.provisioning.install_config_secret_ref.name,
            Self::Pool(pool) => &pool.spec.install_config_secret_template_ref.name,
        }
    }

    pub fn image_set_link(&self) -> &Text {
        match self {
            Self::Deployment(deployment) => &deployment.spec.provisioning.image_set_ref.name,
            Self::Pool(pool) => &pool.spec.image_set_ref.name,
        }
    }

    fn deployment(&self) -> Option<&DeploymentSpec> {
        if let Self::Deployment(deployment) = self { Some(&deployment.spec) } else { None }
    }

    pub fn manages_dns(&self) -> Flag {
        self.deployment().map(|spec| spec.manage_dns.clone()).unwrap_or_default()
    }

    pub fn is_installed(&self) -> bool {
        self.deployment().is_some_and(|spec| spec.installed.value)
    }

    /// A placeholder is no gap in a field that Hive replaces.
    fn as_hive_reads<'d>(&self, config: &Definition<'d>) -> Definition<'d> {
        let mut config = config.clone();
        if matches!(self, Self::Pool(_)) {
            for replaced in ["metadata.name", "baseDomain"].into_iter().filter_map(|path| config.node.find(path)) {
                config.unknowns.placeholders.remove(&Origin::from(replaced).id());
            }
        }
        config
    }

    /// Hive gives each cluster of a pool a name and a domain of its own, whatever the template says.
    fn decode_config(&self, judging: &mut Judging) -> InstallConfig {
        let Judging { checker, report, .. } = judging;
        let mut config = InstallConfig::decode(&checker.decoder, checker.context.default_architecture, report);
        if let Self::Pool(pool) = self {
            let in_the_pools_words = |field: &Text, value: String| {
                let mut own = field.with_default(value);
                // What is wrong with the pool's own field has been reported.
                if !field.is_non_empty() {
                    own = Text::default();
                    own.invalidate();
                }
                own
            };
            config.metadata.name =
                in_the_pools_words(&pool.metadata.name, format!("{}-xxxxx", pool.metadata.name.value));
            config.base_domain = in_the_pools_words(&pool.spec.base_domain, pool.spec.base_domain.value.clone());
        }
        config
    }
}

/// For a cluster on a platform that shiftvet cannot ask, or that is not known.
pub(super) fn check_without_cloud(
    group: &Group,
    owner: &Owner,
    named: NamedPlatform,
    judging: &mut Judging,
) -> Results {
    let Checker { group: members, context, facts, .. } = judging.checker;
    let mut results = Results::default();
    if let Some(definition) = group.found_config() {
        let mut of_config = Judging::begin(definition, members, context, facts).on_behalf_of(judging);
        let config = owner.decode_config(&mut of_config);
        of_config.results.configs += 1;
        let Judging { checker, report, .. } = &mut of_config;
        if let Some(own) = named.key() {
            check_platform(owner, own, report.node(&config.platform), &mut judging.report);
        }
        let planned = install_config::check_decoded(checker, &config, None, report, &mut Results::default());
        results.append(of_config.finish_unless(planned.err()));
    }
    for pool in &group.pools {
        results.append(pool::check_without_cloud(pool, named, &judging.checker));
    }
    results
}

/// The install-config of a cluster, while its report is still open.
pub(super) struct Install<'a, C: Listed> {
    pub judging: Judging<'a>,
    pub config: InstallConfig,
    pub planned: PlannedInstall<C>,
}

pub(super) fn check<C: Listed>(group: &Group, owner: &Owner, judging: &mut Judging) -> Results {
    let platform = decode_platform::<C>(owner, judging);
    let (context, facts) = (judging.checker.context, judging.checker.facts);
    let implied_texts = Implied::of::<C>(owner, &mut judging.report);
    let implied_documents = implied_texts.documents();
    let (implied_config, implied_pool) = Implied::definitions(&implied_documents);
    let members: Vec<Definition> =
        judging.checker.group.iter().chain(&implied_config).chain(&implied_pool).cloned().collect();

    let mut results = Results::default();
    let own_config = group.found_config().map(|config| owner.as_hive_reads(config));
    let config = own_config.as_ref().or(implied_config.as_ref());
    let config = config.map(|definition| {
        Judging::begin(definition, &members, context, facts).implied_if(implied_config.is_some()).on_behalf_of(judging)
    });
    let mut install = config.and_then(|of_config| plan::<C>(of_config, owner, &mut judging.report, &mut results));
    let regions_agree = install
        .as_ref()
        .is_none_or(|install| check_regions::<C>(&platform, &install.planned.platform, &mut judging.report));

    let config = install.as_ref().map(|install| &install.planned.platform.value);
    let scope = platform.scope(config, &context.account_name);
    let has_account = scope.is_some();
    let account = account_for::<C>(scope.clone(), facts);
    let metadata = owner.deployment().map(|spec| &spec.cluster_metadata);
    let known_infra_id =
        metadata.and_then(|metadata| metadata.infra_id.if_non_empty()).filter(|_| owner.is_installed());
    let masters = install.as_ref().map(|install| &install.config.control_plane.architecture);
    let cluster = Cluster::<C> {
        platform: &platform,
        config,
        install: install.as_ref().filter(|_| regions_agree).map(|Install { planned, .. }| PlannedCluster {
            config: &planned.platform.value,
            plan: &planned.plan,
            is_done: owner.is_installed(),
        }),
        metadata: metadata.and_then(|metadata| judging.report.node(&metadata.platform)?.get(C::PLATFORM.key())),
        infra_id: known_infra_id.map(|id| id.as_str()),
        architecture: masters
            .map_or(context.release_architecture, |masters| masters.if_present().map(|masters| masters.value)),
        facts: &account.facts,
        scope,
        awaits_install: !owner.is_installed(),
    };
    let mut pools: Vec<PoolSets<C>> = Vec::new();
    let mut implied_workers = Vec::new();
    for definition in group.pools.iter().copied().chain(&implied_pool) {
        let mut of_pool = Judging::begin(definition, &members, context, facts).implied_if(implied_pool.is_some());
        pools.extend(pool::check_on(&mut of_pool, &cluster));
        if of_pool.is_implied {
            implied_workers.extend(of_pool.results.declarations_mut().flat_map(|pool| pool.groups.drain(..)));
            of_pool = of_pool.on_behalf_of(judging);
        }
        results.append(of_pool.finish());
    }

    if has_account && regions_agree {
        quota::check(owner, install.as_mut(), &pools, &account.facts, context, &mut judging.report);
    }
    let is_taken_over = pools.iter().any(|pool| pool.takes_over);
    let is_installers = |role: Role| !is_taken_over || role != Role::Worker;
    if let Some(install) = install.as_ref().filter(|_| !owner.is_installed())
        && let Some(declaration) = judging.results.declarations_mut().next()
    {
        declaration.groups = implied_workers;
        install.planned.declare(&install.config, is_installers, declaration, facts, &install.judging.report);
    }
    if let Some(Install { mut judging, config, planned }) = install {
        let mut plan = planned.summary(&config, context, &judging.report);
        plan.machines.retain(|machine| is_installers(machine.role));
        judging.results.plans.extend(Some(plan).filter(|_| !owner.is_installed()));
        results = judging.finish().merge(results);
    }
    results
}

/// `None` if there is no plan on this cloud. The config's results are then complete, and are added to `results`.
fn plan<'a, C: Listed>(
    mut judging: Judging<'a>,
    owner: &Owner,
    of_owner: &mut Report,
    results: &mut Results,
) -> Option<Install<'a, C>> {
    if judging.is_implied {
        C::HivePlatform::KEYS_FROM_CREDENTIALS.iter().for_each(|key| judging.report.excuse_missing(key));
    }
    let config = owner.decode_config(&mut judging);
    judging.results.configs += usize::from(!judging.is_implied);
    let Judging { checker, report, .. } = &mut judging;
    let refusal = match install_config::platform_of(checker, &config, report) {
        Ok(Some(platform)) if platform == C::PLATFORM => {
            // A cluster that exists has taken its quota, its subnets and its DNS records already.
            match install_config::plan_on::<C>(checker, &config, !owner.is_installed(), report) {
                Ok(Some(planned)) => return Some(Install { judging, config, planned }),
                unplanned => unplanned.err(),
            }
        }
        other => {
            check_platform(owner, C::PLATFORM.key(), report.node(&config.platform), of_owner);
            other.err()
        }
    };
    results.append(judging.finish_unless(refusal));
    None
}

/// `configs` is the `platform` of the install-config. Only the clouds have the same key in both.
fn check_platform(owner: &Owner, own: &str, configs: Option<Node>, report: &mut Report) {
    let is_cloud = |key: &str| Platform::all().any(|cloud| cloud.key().eq_ignore_ascii_case(key));
    let mut blocks = configs
        .into_iter()
        .flat_map(Node::entries)
        .filter(|(key, value)| !key.is_unknown() && value.scalar().is_none());
    let differs = |key: &str| !key.eq_ignore_ascii_case(own) && (is_cloud(own) || is_cloud(key));
    if let Some((key, _)) = blocks.find(|(key, _)| differs(key.text())) {
        let text = format!("is {own}, but the install-config is for {:?}", key.text());
        report.add(&MISMATCH, owner.platforms(), text).related(key, "the install-config's").unresolved();
    }
}

/// Returns whether nothing is known against them.
fn check_regions<C: Listed>(platform: &C::HivePlatform, config: &C::Config, report: &mut Report) -> bool {
    match platform.regions(config) {
        Some([own, configs]) if own.is_non_empty() && configs.is_non_empty() && own != configs => {
            let text = format!("is {own}, but the install-config's is {configs}");
            report.add(&MISMATCH, own, text).related(configs, "the install-config's");
            false
        }
        _ => true,
    }
}
