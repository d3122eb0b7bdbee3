//! An install-config: its machines are planned, and then each is checked like any other.

use std::sync::Arc;

use super::provider_spec::{account_for, forget_questions};
use super::{Checker, MAX_POOL_ZONES, MAX_SPREAD};
use crate::check::declaration::{Clusters, Declaration, MachineGroup, Makes};
use crate::check::{Context, Results};
use crate::clouds::{Facts, Listed, limits_of, on_cloud};
use crate::decode::Decoder;
use crate::error::{Error, Result};
use crate::facts::{Account, Scope};
use crate::finding::Report;
use crate::openshift::install_config::{InstallConfig, InstallTarget, InstallerRun, Pool, releases, rules};
use crate::openshift::{Platform, Role};
use crate::provider::quota::{Ledger, QuotaRow};
use crate::provider::{
    Cloud, Install, InstallPlan, MachinePool, MachineRequest, MachineRules, Plan, Planner, PlatformBlock, ProviderSpec,
    share,
};
use crate::yaml::{Field, Int, Origin, State, Text};

/// Completes "44 needed …".
pub const INSTALL_PEAK: &str = "at the peak of the install, bootstrap included";

/// There is no plan when a finding says why no cloud is named.
pub(super) fn check(checker: &Checker, report: &mut Report, results: &mut Results) -> Result<()> {
    let config = InstallConfig::decode(&checker.decoder, checker.context.default_architecture, report);
    let mut declaration = checker.declare(Makes::Clusters(Clusters::one()), None);
    let checked = check_decoded(checker, &config, declaration.as_deref_mut(), report, results);
    results.installs.extend(declaration.map(|declaration| *declaration));
    let context = checker.context;
    if matches!(context.installer_run, InstallerRun::Later | InstallerRun::Next) {
        releases::refuse_unknown_keys(context.release, context.is_release_named, report);
    }
    checked
}

pub(super) fn check_decoded(
    checker: &Checker,
    config: &InstallConfig,
    declaration: Option<&mut Declaration>,
    report: &mut Report,
    results: &mut Results,
) -> Result<()> {
    let Some(platform) = platform_of(checker, config, report)? else { return Ok(()) };
    on_cloud!(platform, C => {
        let Some(planned) = plan_on::<C>(checker, config, true, report)? else { return Ok(()) };
        if !planned.platform.has_unknown_scope() {
            results.install_quota.extend(planned.hold_alone(config, report));
        }
        if let Some(declaration) = declaration {
            planned.declare(config, |_| true, declaration, checker.facts, report);
        }
        results.plans.push(planned.summary(config, checker.context, report));
    });
    Ok(())
}

pub(super) fn platform_of(checker: &Checker, config: &InstallConfig, report: &mut Report) -> Result<Option<Platform>> {
    let named = match rules::named_platform(config, report) {
        Err(_) if checker.context.takes_other_platforms => {
            rules::check_for_other_platform(config, checker.context.installer(), report);
            None
        }
        named => named?,
    };
    // The installer decodes the blocks of the other clouds too.
    for other in Platform::all().filter(|platform| Some(*platform) != named) {
        on_cloud!(other, C => {
            CloudBlocks::<C>::decode(config, &checker.decoder, report);
        });
    }
    Ok(named)
}

/// One cloud's parts of an install-config.
struct CloudBlocks<C: Cloud> {
    platform: Field<C::Config>,
    control_plane: MachinePool<C>,
    compute: Vec<MachinePool<C>>,
}

impl<C: Cloud> CloudBlocks<C> {
    fn decode(config: &InstallConfig, decoder: &Decoder, report: &mut Report) -> Self {
        let platform = decoder.decode(config.platform.block(C::PLATFORM), report);
        let mut decode_pool = |pool: &Pool| MachinePool::<C> {
            role: pool.role(),
            name: pool.name.value.clone(),
            replicas: pool.replicas.clone(),
            architecture: pool.architecture.clone(),
            platform: decoder.decode(pool.platform.block(C::PLATFORM), report).value,
        };
        let control_plane = decode_pool(&config.control_plane);
        let mut compute: Vec<MachinePool<C>> = Vec::new();
        for pool in config.compute.iter() {
            let pool = decode_pool(pool);
            // A pool of another's name has been reported, and is not planned.
            if pool.role != Role::Master && compute.iter().all(|earlier| earlier.role != pool.role) {
                compute.push(pool);
            }
        }
        Self { platform, control_plane, compute }
    }
}

/// An install whose machines have been checked, though not yet against the quotas.
pub(super) struct PlannedInstall<C: Cloud> {
    pub platform: Field<C::Config>,
    pub plan: Plan<C>,
    implied_bootstrap_zone: Option<String>,
    /// `None` if the cloud is not asked.
    scope: Option<Scope>,
    account: Arc<Account<C::Facts>>,
}

/// Unless it `asks_the_cloud`, only the rules that need none apply.
pub(super) fn plan_on<C: Listed>(
    checker: &Checker,
    config: &InstallConfig,
    asks_the_cloud: bool,
    report: &mut Report,
) -> Result<Option<PlannedInstall<C>>> {
    let context = checker.context;
    let blocks = CloudBlocks::<C>::decode(config, &checker.decoder, report);
    if blocks.platform.is_unread() {
        return Ok(None);
    }
    rules::refuse_unsupported(config, context.release, report)?;
    blocks.platform.refuse_unsupported(report)?;
    refuse_vast_spread(report)?;
    let target = InstallTarget {
        platform: C::PLATFORM,
        installer: context.installer(),
        limits_of,
        release_architecture: context.release_architecture,
    };
    rules::check(config, target, report);

    let infra_id = infra_id(config, context);
    let install = install::<C>(config, &blocks.platform, &infra_id, context);
    let has_account = asks_the_cloud && !blocks.platform.has_unknown_scope();
    let scope = has_account.then(|| blocks.platform.scope(&context.account_name));
    let account = account_for::<C>(scope.clone(), checker.facts);
    let (plan, implied_bootstrap_zone) = expand_pools(&install, &blocks, &account.facts, report);
    check_planned_machines(&install, &plan, &account.facts, report);
    if !has_account {
        forget_questions(report);
    }
    Ok(Some(PlannedInstall { platform: blocks.platform, plan, implied_bootstrap_zone, scope, account }))
}

/// The installer picks the last five characters at random, later.
fn infra_id(config: &InstallConfig, context: &Context) -> String {
    context.infra_id.clone().unwrap_or_else(|| format!("{}-xxxxx", config.infra_prefix()))
}

fn install<'a, C: Cloud>(
    config: &'a InstallConfig,
    platform: &'a C::Config,
    infra_id: &'a str,
    context: &'a Context,
) -> Install<'a, C> {
    Install {
        config,
        platform,
        infra_id,
        release: context.release,
        run: context.installer_run,
        mode: context.mode,
        makes_dns_zone: context.makes_dns_zone,
        stream: context.stream.as_ref(),
        bootstrap_size: context.bootstrap_size.as_deref(),
        installer_choices: &context.installer_choices,
    }
}

impl<C: Listed> PlannedInstall<C> {
    /// Holds the peak of this install against what is free.
    pub fn hold_alone(&self, config: &InstallConfig, report: &mut Report) -> Vec<QuotaRow> {
        let rows = claims(config, &self.plan, &self.account.facts, report).balance_install(
            INSTALL_PEAK,
            &self.account.facts,
            report,
        );
        rows.into_iter().map(|row| row.of_account(&self.account)).collect()
    }

    /// Gives `declaration` the masters, the bootstrap, and the sets of the roles that `keeps` accepts.
    pub fn declare(
        &self,
        config: &InstallConfig,
        keeps: impl Fn(Role) -> bool,
        declaration: &mut Declaration,
        facts: &Facts,
        report: &Report,
    ) {
        let group = |spec: &C::Spec, count| MachineGroup::of_install::<C>(spec, count, self.scope.clone(), facts);
        let known = |count: &Int| (!count.is_unknown() && !report.is_unresolved_at(count)).then_some(count.value);
        let master_count = known(&config.control_plane.replicas);
        let masters = self.plan.control_plane.specs_by_domain();
        for (index, spec) in masters.iter().enumerate() {
            declaration.groups.push(group(spec, share(master_count.unwrap_or_default(), index, masters.len())));
        }
        let mut is_known = master_count.is_some();
        for set in self.plan.sets.iter().filter(|set| keeps(set.role)) {
            is_known &= known(&set.replicas).is_some();
            declaration.groups.push(group(&set.spec, known(&set.replicas).unwrap_or_default()));
        }
        declaration.count = is_known.then(|| declaration.groups.iter().map(|group| group.count).sum());
        if let Makes::Clusters(clusters) = &mut declaration.makes {
            clusters.bootstrap = Some(group(&self.plan.control_plane.bootstrap, 1));
            clusters.other_uses.clone_from(&self.plan.quota_uses);
        }
    }

    pub fn summary(self, config: &InstallConfig, context: &Context, report: &Report) -> InstallPlan {
        let infra_id = infra_id(config, context);
        InstallPlan::new(
            &install::<C>(config, &self.platform, &infra_id, context),
            self.plan,
            self.implied_bootstrap_zone,
            report,
        )
    }
}

/// Each zone, or volume type, gets a copy of its pool.
fn refuse_vast_spread(report: &Report) -> Result<()> {
    let config = report.subject;
    let keys = config.descendants().filter(|node| node.is_key());
    let lists = keys.filter(|key| ["zones", "types"].iter().any(|name| key.text().eq_ignore_ascii_case(name)));
    let places: usize = lists.map(|key| key.value().items().count()).sum();
    if places * (config.subtree().len() - places) > MAX_SPREAD {
        let limit = format!("its zones times its other values may come to {MAX_SPREAD}");
        return Err(Error::Limit { place: format!("the install-config {}", config.document.source.name()), limit });
    }
    Ok(())
}

/// Returns the plan, and the planner's implied zone for the bootstrap.
fn expand_pools<'a, C: Cloud>(
    install: &'a Install<'a, C>,
    blocks: &CloudBlocks<C>,
    facts: &'a C::Facts,
    report: &mut Report,
) -> (Plan<C>, Option<String>) {
    let mut planner = C::Planner::new(install, facts, report);
    let control_plane = planner.control_plane(&blocks.control_plane, report);
    let mut sets = Vec::new();
    for pool in &blocks.compute {
        sets.extend(planner.machine_sets(pool, report));
    }
    let implied_bootstrap_zone = planner.implied_bootstrap_zone();
    let mut plan = planner.finish(control_plane, sets, report);
    if let Some(size) = install.bootstrap_size {
        let origin = report.absent_keys(Origin::NOWHERE, &["--bootstrap-type"]).with_state(State::Derived);
        plan.control_plane.bootstrap.set_size(Text { value: size.to_owned(), origin });
    }
    (plan, implied_bootstrap_zone)
}

fn check_planned_machines<C: Cloud>(install: &Install<C>, plan: &Plan<C>, facts: &C::Facts, report: &mut Report) {
    let Install { config, release, .. } = *install;
    let mut check_pool = |role: Role, specs: &[&C::Spec], peers: &[&C::Spec]| {
        let pool_zones: Vec<Text> = peers.iter().take(MAX_POOL_ZONES).map(|spec| spec.shape().zone).collect();
        let architecture = &config.pool(role).architecture;
        // A default size follows from the architecture.
        let has_known_size = |spec: &&&C::Spec| !architecture.is_unknown() || spec.shape().size.is_written();
        for spec in specs.iter().filter(has_known_size) {
            let request = MachineRequest {
                role,
                spec: *spec,
                release,
                is_installers: true,
                architecture: Some(architecture),
                creates: &plan.creates,
                pool_zones: &pool_zones,
            };
            C::Spec::check_machine(&request, facts, report);
        }
    };
    let masters = plan.control_plane.specs_by_domain();
    let masters: Vec<&C::Spec> = masters.iter().collect();
    check_pool(Role::Master, &masters, &masters);

    let bootstrap = &plan.control_plane.bootstrap;
    // It is then checked as one of that pool, so that a fault of both is told once.
    let peers = if is_like_a_master(bootstrap, &masters) { masters } else { vec![bootstrap] };
    check_pool(Role::Bootstrap, &[bootstrap], &peers);

    for role in [Role::Worker, Role::Edge] {
        let specs: Vec<&C::Spec> = plan.sets.iter().filter(|set| set.role == role).map(|set| &set.spec).collect();
        check_pool(role, &specs, &specs);
    }
}

fn is_like_a_master<S: ProviderSpec>(bootstrap: &S, masters: &[&S]) -> bool {
    let own = bootstrap.shape();
    masters
        .iter()
        .map(|master| master.shape())
        .any(|master| master.size.origin == own.size.origin && master.zone == own.zone)
}

/// At the peak, all machines and the bootstrap exist together.
fn claims<C: Cloud>(config: &InstallConfig, plan: &Plan<C>, facts: &C::Facts, report: &Report) -> Ledger {
    let mut ledger = Ledger::default();
    let mut claim = |spec: &C::Spec, count: i64, replicas: &Int| {
        let size = spec.shape().size;
        let blame = if size.is_written() && !replicas.is_written() { size.origin } else { replicas.origin };
        ledger.claim(&spec.quota_uses(facts), count, blame);
    };
    let replicas = &config.control_plane.replicas;
    // A count that is unreadable or absurd has been reported, and the least that it could mean is claimed.
    let master_count = if report.is_unresolved_at(replicas) { 1 } else { replicas.value };
    let masters = plan.control_plane.specs_by_domain();
    for (index, spec) in masters.iter().enumerate() {
        claim(spec, share(master_count, index, masters.len()), replicas);
    }
    claim(&plan.control_plane.bootstrap, 1, replicas);
    for set in plan.sets.iter().filter(|set| !report.is_unresolved_at(&set.replicas)) {
        claim(&set.spec, set.replicas.value, &set.replicas);
    }
    ledger.claim(&plan.quota_uses, 1, config.platform.origin);
    ledger
}
