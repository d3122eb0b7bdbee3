//! Holds what the clusters of one account declare, or add, against its quotas.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::Results;
use super::census::Census;
use super::declaration::{Declaration, MachineGroup, Makes};
use crate::clouds::{Facts, Listed, on_cloud};
use crate::facts::Scope;
use crate::finding::{Finding, Reason, Rule, Severity, Unverified, suggest};
use crate::openshift::Platform;
use crate::provider::quota::{Balance, Claim, Ledger, LimitKind, MAY_NOT_COUNT, OnTopOf, QuotaRow, QuotaUse};
use crate::provider::{Cloud, Offerings};
use crate::yaml::Location;

/// A finding names this many of those who share the blame.
const MAX_BLAMED: usize = 6;

/// One cluster's results, or those of the files of no cluster.
pub struct Tenant<'a> {
    pub cluster: Option<Arc<str>>,
    pub results: &'a mut Results,
}

/// The ledgers of one account.
pub struct Accounting<'a> {
    /// Its key in the settings.
    account: Option<&'a str>,
    facts: &'a Facts,
    /// Each with a scope in which to ask about it.
    ledgers: BTreeMap<Region, (Scope, Ledger<ClaimantId>)>,
    claimants: Vec<Claimant<'a>>,
}

/// Where a quota holds, as the cloud names it. Inputs may spell one place in several ways.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Region {
    platform: Platform,
    project: String,
    /// `None` for the quotas that all regions share.
    name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ClaimantId(usize);

pub(super) struct Claimant<'a> {
    /// Its place among the tenants.
    pub tenant: usize,
    pub declaration: &'a Declaration,
    pub at: &'a Location,
    /// The base would have claimed as much for its autoscaler.
    pub is_as_before: bool,
}

/// `check` has no base, so all that the manifests declare is held against the whole limit.
pub fn hold_against_limits(account: Option<&str>, tenants: &mut [Tenant], facts: &Facts) {
    let censuses: Vec<Census> = tenants.iter_mut().map(|tenant| Census::take_from(tenant.results)).collect();
    for row in tenants.iter_mut().flat_map(|tenant| &mut tenant.results.install_quota) {
        row.account = account.map(str::to_owned);
    }
    let mut accounting = Accounting::new(account, facts);
    for (tenant, census) in censuses.iter().enumerate() {
        let is_held_alone = |one: &&Declaration| matches!(one.makes, Makes::Pool { awaits_install: true });
        for declaration in census.running().into_iter().filter(|one| !is_held_alone(one)) {
            list_gap(declaration, declaration.gap(), tenants[tenant].results);
            if declaration.groups.iter().all(|group| group.count <= 0 && group.most <= 0) {
                continue;
            }
            let claimant = accounting.admit(Claimant { tenant, declaration, at: &declaration.at, is_as_before: false });
            for group in &declaration.groups {
                accounting.claim(group, &group.uses, group.count, group.most, claimant);
            }
        }
    }
    accounting.settle(OnTopOf::Nothing, "by the manifests", tenants);
}

/// What a cluster holds has its quota already, so only the autoscalers can want more. A hub does not know how far its
/// pools have grown.
pub fn hold_autoscalers_against_what_is_free(results: &mut Results, facts: &Facts) {
    let census = Census::take_from(results);
    let mut accounting = Accounting::new(None, facts);
    census.running().into_iter().for_each(|declaration| accounting.declare(declaration));
    for declaration in census.running().into_iter().filter(|one| matches!(one.makes, Makes::Set { .. })) {
        let claimant = accounting.admit(Claimant { tenant: 0, declaration, at: &declaration.at, is_as_before: false });
        for group in &declaration.groups {
            accounting.claim(group, &group.uses, 0, group.most - group.count, claimant);
        }
    }
    accounting.settle(OnTopOf::UsageOrDeclared, "", &mut [Tenant { cluster: None, results }]);
}

/// Warns if the one set among `results` cannot grow from `before` machines to its count.
#[cfg_attr(not(feature = "cluster"), allow(dead_code))]
pub fn warn_of_growth(results: &mut Results, before: i64, facts: &Facts) {
    let census = Census::take_from(results);
    let mut accounting = Accounting::new(None, facts);
    for declaration in census.all() {
        let claimant = accounting.admit(Claimant { tenant: 0, declaration, at: &declaration.at, is_as_before: false });
        for group in &declaration.groups {
            let added = (group.count - before).max(0);
            accounting.claim(group, &group.uses, added, added, claimant);
        }
    }
    let known = results.findings.len();
    accounting.settle(OnTopOf::UsageOrDeclared, "for the new machines", &mut [Tenant { cluster: None, results }]);
    results.findings[known..].iter_mut().for_each(|finding| finding.severity = Severity::Warning);
}

/// A change that belongs to no cluster of the settings is in no account of theirs.
pub fn list_unknown_account(results: &mut Results) {
    let Some(at) = results.changes.iter().filter(|change| change.makes_machines()).find_map(|change| change.at.clone())
    else {
        return;
    };
    let why = Reason::Limitation("its account is not known; list its files under a cluster's `paths`");
    let entry =
        Unverified::not_checked("the quota that a change outside every cluster shares with them", why, Some(at));
    results.add_unverified([entry]);
}

/// Unknown is not zero.
pub(super) fn list_gap(declaration: &Declaration, gap: Option<Reason>, results: &mut Results) {
    let Some(why) = gap else { return };
    let entry =
        Unverified::not_checked(format!("the quota for {}", describe(declaration)), why, Some(declaration.at.clone()));
    results.add_unverified([entry]);
}

fn describe(declaration: &Declaration) -> String {
    match (&declaration.makes, declaration.name.cluster.as_str()) {
        (Makes::ControlPlane { .. }, "") => "the control plane".into(),
        (Makes::ControlPlane { .. }, infra_id) => format!("the control plane of {infra_id}"),
        _ => format!("{} {}", declaration.name.kind.name(), declaration.name.name),
    }
}

impl<'a> Accounting<'a> {
    pub(super) fn new(account: Option<&'a str>, facts: &'a Facts) -> Self {
        Self { account, facts, ledgers: BTreeMap::new(), claimants: Vec::new() }
    }

    pub(super) fn admit(&mut self, claimant: Claimant<'a>) -> ClaimantId {
        self.claimants.push(claimant);
        ClaimantId(self.claimants.len() - 1)
    }

    /// Notes that all of it runs.
    pub(super) fn declare(&mut self, declaration: &Declaration) {
        for group in &declaration.groups {
            self.enter(group, &group.uses, |ledger, uses| ledger.declare(uses, group.count));
        }
    }

    /// Claims `uses` in the account and region of `group`, `count` times; `most` times at the autoscaler's maximum.
    pub(super) fn claim(&mut self, group: &MachineGroup, uses: &[QuotaUse], count: i64, most: i64, blame: ClaimantId) {
        if count > 0 || most > 0 {
            self.enter(group, uses, |ledger, uses| ledger.claim_up_to(uses, count, most, blame));
        }
    }

    fn enter(&mut self, group: &MachineGroup, uses: &[QuotaUse], enter: impl Fn(&mut Ledger<ClaimantId>, &[QuotaUse])) {
        let Some((platform, scope)) = &group.account else { return };
        let region = on_cloud!(platform, C => region_of::<C>(scope, self.facts));
        let (everywhere, here): (Vec<QuotaUse>, Vec<QuotaUse>) = uses
            .iter()
            .cloned()
            .partition(|taken| on_cloud!(platform, C => <C as Cloud>::Facts::is_quota_of_all_regions(&taken.quota)));
        let new_ledger = || (scope.clone(), Ledger::default());
        if !everywhere.is_empty() {
            let (_, ledger) = self.ledgers.entry(Region { name: None, ..region.clone() }).or_insert_with(new_ledger);
            enter(ledger, &everywhere);
        }
        let (_, ledger) = self.ledgers.entry(region).or_insert_with(new_ledger);
        enter(ledger, &here);
    }

    /// Gives each finding to the tenant that is most to blame. `purpose` completes "44 needed …".
    pub(super) fn settle(mut self, on_top_of: OnTopOf, purpose: &str, tenants: &mut [Tenant]) {
        for (region, (scope, ledger)) in std::mem::take(&mut self.ledgers) {
            let (rule, balances) = on_cloud!(region.platform, C => {
                let account = C::accounts(self.facts).get(scope);
                (<C as Cloud>::Facts::QUOTA_EXCEEDED, ledger.balances(on_top_of, &account.facts))
            });
            for mut balance in balances {
                balance.row.account = self.account.map(str::to_owned);
                balance.row.project.clone_from(&region.project);
                balance.row.region = region.name.clone().unwrap_or_default();
                self.report(balance, rule, purpose, tenants);
            }
        }
    }

    fn report(&self, balance: Balance<ClaimantId>, rule: &'static Rule, purpose: &str, tenants: &mut [Tenant]) {
        let Balance { row, claims, gap, is_doubtful } = balance;
        let is_listed = row.kind == LimitKind::Quota;
        let is_too_low = row.shortfall(row.needed).is_some();
        let mut shares = self.shares(&claims, |claim| if is_too_low { claim.peak } else { claim.ceiling });
        if !is_too_low {
            // A warning is shown at what is new, if anything is.
            shares.sort_by_key(|(claimant, _)| claimant.is_as_before);
        }
        let Some(&(largest, _)) = shares.first() else {
            // Nothing more is wanted of it, so nothing about it is missed.
            let with_definitions = tenants.iter_mut().find(|tenant| is_listed && !tenant.results.is_empty());
            return with_definitions.into_iter().for_each(|tenant| tenant.results.quota.push(row.clone()));
        };
        let mut finding = if is_too_low {
            let verdict = format!("{}: {} needed {purpose}", row.too_low(&row.place()), row.needed);
            Some(self.finding(rule, &row, verdict, &shares, tenants))
        } else {
            let name = format!("{}{}{}", if is_listed { "quota " } else { "" }, row.label, row.place());
            row.shortfall(row.ceiling).map(|_| Finding {
                severity: Severity::Warning,
                existed_before: shares.iter().all(|(claimant, _)| claimant.is_as_before),
                ..self.finding(
                    rule,
                    &row,
                    format!("{name} stops the autoscalers: {} needed at their maximum", row.ceiling),
                    &shares,
                    tenants,
                )
            })
        };
        if let Some(finding) = &mut finding {
            finding.help = Some(row.remedy().map_or_else(|| help(&row), str::to_owned));
            if is_too_low && is_doubtful {
                finding.severity = Severity::Warning;
                finding.add_help(MAY_NOT_COUNT.into());
            }
        }
        let results = &mut *tenants[largest.tenant].results;
        results.findings.extend(finding);
        let gap = gap.map(|(what, why)| Unverified::not_checked(what + &row.place(), why, None));
        results.add_unverified(gap);
        results.quota.extend(is_listed.then_some(row));
    }

    /// The largest first.
    fn shares(
        &self,
        claims: &[Claim<ClaimantId>],
        of: impl Fn(&Claim<ClaimantId>) -> i64,
    ) -> Vec<(&Claimant<'a>, i64)> {
        let mut totals: BTreeMap<ClaimantId, i64> = BTreeMap::new();
        for claim in claims.iter().filter(|claim| of(claim) > 0) {
            let total = totals.entry(claim.blame).or_default();
            *total = total.saturating_add(of(claim));
        }
        let mut shares: Vec<_> = totals.into_iter().map(|(id, total)| (&self.claimants[id.0], total)).collect();
        shares.sort_by_key(|(_, total)| Reverse(*total));
        shares
    }

    fn finding(
        &self,
        rule: &'static Rule,
        row: &QuotaRow,
        verdict: String,
        shares: &[(&Claimant, i64)],
        tenants: &[Tenant],
    ) -> Finding {
        let share = |(claimant, amount): &(&Claimant, i64)| {
            let cluster = tenants[claimant.tenant].cluster.as_ref().map(|name| format!(" in cluster {name}"));
            format!("{amount} for {}{}", describe(claimant.declaration), cluster.unwrap_or_default())
        };
        let (named, others) = shares.split_at(shares.len().min(MAX_BLAMED));
        let rest = (!others.is_empty()).then(|| format!("the rest for {}", suggest::count(others.len(), "other")));
        let blamed = suggest::list(named.iter().map(share).chain(rest));
        let text = format!("{verdict}, and {}; {blamed}", row.room());
        let at = named.first().map(|(claimant, _)| claimant.at);
        // Clusters may share a file.
        let is_elsewhere =
            |one: &&(&Claimant, i64)| at.is_some_and(|at| (&at.file, at.line) != (&one.0.at.file, one.0.at.line));
        Finding {
            about: row.quota.clone(),
            location: at.cloned(),
            related: named.iter().filter(is_elsewhere).map(|one| (one.0.at.clone(), share(one))).collect(),
            ..Finding::new(rule, None, text)
        }
    }
}

fn region_of<C: Listed>(scope: &Scope, facts: &Facts) -> Region {
    let account = C::accounts(facts).get(scope.clone());
    let or = |told: &String, written: &String| if told.is_empty() { written.clone() } else { told.clone() };
    let project = or(&account.info.project, &scope.name);
    Region { platform: C::PLATFORM, project, name: Some(or(&account.info.region, &scope.region)) }
}

fn help(row: &QuotaRow) -> String {
    let [for_now, at_most] = [row.needed, row.ceiling].map(|amount| row.limit_for(amount));
    let quota = &row.quota;
    match row.shortfall(row.needed) {
        None => format!("raise {quota} to {at_most}, or lower the autoscalers' maximum"),
        Some(_) if at_most > for_now => format!("raise {quota} to {for_now}, or to {at_most} for the autoscalers"),
        Some(_) => format!("raise {quota} to {for_now}, or use fewer or smaller machines"),
    }
}
