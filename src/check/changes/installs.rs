//! Tells the installs that a change brings from those that the base had.

use std::collections::HashSet;

use super::Sides;
use crate::check::Context;
use crate::check::census::Census;
use crate::check::declaration::Declaration;
use crate::check::quota::Tenant;
use crate::finding::{Class, DefinitionId, Finding, Severity};
use crate::openshift::Kind;

/// The install-configs that a revision's objects of Hive name. One that its owner leaves behind is no new install.
pub(super) struct HivesConfigs<'c>(HashSet<&'c str>);

impl<'c> HivesConfigs<'c> {
    pub fn of(census: &'c Census) -> Self {
        Self(census.all().filter_map(|one| one.written.as_ref()?.config.as_deref()).collect())
    }

    pub fn include(&self, one: &Declaration) -> bool {
        one.name.kind == Kind::InstallConfig && one.written.as_ref().is_some_and(|own| self.0.contains(own.text()))
    }
}

/// Whether it is an install-config that is committed after its install.
pub(super) fn has_run(one: &Declaration, context: &Context) -> bool {
    one.name.kind == Kind::InstallConfig && context.stage.runs()
}

/// Those whose cluster is another one than the base's, though it has the same name.
fn in_another_domain(before: &Census, after: &Census) -> HashSet<DefinitionId> {
    let with_domain = |census: &Census| -> HashSet<(DefinitionId, String)> {
        let configs = census.all().filter(|one| one.name.kind == Kind::InstallConfig);
        let domain = |one: &Declaration| Some(one.written.as_ref()?.object()["baseDomain"].as_str()?.to_lowercase());
        configs.map(|one| (one.name.id(), domain(one).unwrap_or_default())).collect()
    };
    with_domain(after).difference(&with_domain(before)).map(|(id, _)| *id).collect()
}

/// `check` holds each install alone against what is free. One that the base had takes nothing more, so an
/// install-config's finding is an old one, and Hive's gives way to the ledger. So is one about its own DNS
/// records, and the like. Returns those about the quota of the new installs.
pub(super) fn take_findings_about_quota(sides: &mut Sides, after: &Census) -> Vec<Finding> {
    let ids_of = |wanted: fn(Kind) -> bool| -> HashSet<DefinitionId> {
        sides.before.all().filter(|one| wanted(one.name.kind)).map(|one| one.name.id()).collect()
    };
    let (configs, mut of_hive) = (ids_of(|kind| kind == Kind::InstallConfig), ids_of(Kind::is_of_hive));
    let hives_configs = HivesConfigs::of(sides.before);
    of_hive.extend(after.all().filter(|one| hives_configs.include(one)).map(|one| one.name.id()));
    let moved = in_another_domain(sides.before, after);
    for finding in sides.head.findings.iter_mut().filter(|finding| finding.may_be_own && finding.class != Class::Quota)
    {
        let definition = finding.fingerprint.map(|print| print.definition);
        if definition.is_some_and(|id| (configs.contains(&id) && !moved.contains(&id)) || of_hive.contains(&id)) {
            (finding.severity, finding.existed_before) = (Severity::Warning, true);
        }
    }
    let is_of_a_definition = |finding: &mut Finding| finding.class == Class::Quota && finding.fingerprint.is_some();
    let findings: Vec<Finding> = sides.head.findings.extract_if(.., is_of_a_definition).collect();
    let mut of_new_installs = Vec::new();
    for finding in findings {
        let is_among = |ids: &HashSet<_>| finding.fingerprint.is_some_and(|print| ids.contains(&print.definition));
        if is_among(&configs) {
            sides.head.findings.push(Finding { severity: Severity::Warning, existed_before: true, ..finding });
        } else if !is_among(&of_hive) {
            of_new_installs.push(finding);
        }
    }
    of_new_installs
}

/// The installer may start more workers than Hive then keeps.
pub(super) fn restore_what_the_ledger_missed(held_alone: Vec<Vec<Finding>>, tenants: &mut [Tenant]) {
    let all = tenants.iter().flat_map(|tenant| &tenant.results.findings);
    let of_ledger = all.filter(|finding| finding.class == Class::Quota && finding.fingerprint.is_none());
    let told: Vec<(String, bool)> = of_ledger.map(|finding| (finding.about.clone(), finding.is_error())).collect();
    let is_told = |finding: &Finding| {
        told.iter().any(|(quota, is_error)| *quota == finding.about && (*is_error || !finding.is_error()))
    };
    for (findings, tenant) in held_alone.into_iter().zip(tenants) {
        tenant.results.findings.extend(findings.into_iter().filter(|finding| !is_told(finding)));
    }
}
