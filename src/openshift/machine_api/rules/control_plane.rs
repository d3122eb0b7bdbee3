//! Rules about a ControlPlaneMachineSet by itself.

use super::machine::{REFUSED, check_unique};
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::finding::{Report, rules, suggest};
use crate::openshift::machine_api::names::is_subdomain;
use crate::openshift::machine_api::{
    CLUSTER_LABEL, ControlPlaneSpec, ControlPlaneTemplate, ROLE_LABEL, TEMPLATE_KEY, TYPE_LABEL,
};
use crate::openshift::platform::FailureDomains;
use crate::yaml::{Field, State, StringMap};

rules! {
    DOMAINS = Warning "cpms-failure-domains" {
        finds: "Failure domains that repeat, or whose values the template cannot take.",
        breaks: "The machines are not spread as the list suggests.",
        fix: "List each domain once, and set the same keys in all.",
    }
}

/// Returns whether there is a template to go on with.
pub fn check(spec: &Field<ControlPlaneSpec>, report: &mut Report) -> bool {
    if !report.require_present(spec) {
        return false;
    }
    if spec.replicas.is_present() && ![3, 5].contains(&spec.replicas.value) {
        report.add(&NOT_ALLOWED, &spec.replicas, format!("{} is not allowed; it must be 3 or 5", spec.replicas));
    }
    let prefix = &spec.machine_name_prefix;
    report.allow(prefix, prefix.len() <= 245 && is_subdomain(prefix), "a lower-case DNS name of up to 245 characters");
    report.require_present(&spec.selector);
    report.require_present(&spec.template) && check_template(&spec.template, report)
}

/// Returns whether it has a Machine's spec.
fn check_template(template: &ControlPlaneTemplate, report: &mut Report) -> bool {
    let ControlPlaneTemplate { machine_type, machines } = template;
    if report.require_present(machine_type) {
        report.allow(machine_type, machine_type.as_str() == TEMPLATE_KEY, TEMPLATE_KEY);
    }
    if !report.require_present(machines) {
        return false;
    }
    if report.require_present(&machines.metadata) && report.require_present(&machines.metadata.labels) {
        check_labels(&machines.metadata.labels, report);
    }
    if machines.failure_domains.is_present() {
        check_domains(&machines.failure_domains, report);
    }
    report.require_present(&machines.spec)
}

fn check_labels(labels: &StringMap, report: &mut Report) {
    for key in [CLUSTER_LABEL, ROLE_LABEL, TYPE_LABEL] {
        if report.lacks_key(labels, key) {
            report.add(&REQUIRED, labels, format!("must have the label {key}")).about(key);
        } else if key != CLUSTER_LABEL
            && let Some(value) = labels.get(key)
        {
            report.allow(value, value.as_str() == "master", "master");
        }
    }
}

fn check_domains(domains: &FailureDomains, report: &mut Report) {
    let platform = &domains.platform;
    let lists = domains.lists();
    if !report.require_present(platform) {
        return;
    }
    if !domains.has_valid_platform() {
        let help = suggest::choices(platform, "failure domains exist for", lists.map(|(name, _)| name));
        report.add(&NOT_ALLOWED, platform, format!("{platform} is not a platform")).help(help);
        return;
    }
    for (name, list) in lists {
        let is_in_use = platform.as_str() == name;
        if is_in_use && list.state == State::Absent {
            report.add(&REQUIRED, list, format!("is required when platform is {name}"));
        } else if !is_in_use && list.state == State::Written {
            report.add(&NOT_ALLOWED, list, format!("is allowed only when platform is {name}, and it is {platform}"));
        }
    }
    if platform.is_non_empty() && !lists.iter().any(|(name, _)| *name == platform.as_str()) {
        report.add(&REFUSED, platform, format!("{platform} has no failure domains"));
    }
    check_named_domains(domains, report);
}

/// The lists of the platforms that have no folder in `clouds/`.
fn check_named_domains(domains: &FailureDomains, report: &mut Report) {
    for named in [&domains.vsphere, &domains.nutanix] {
        for domain in named.iter() {
            report.require_present(&domain.name);
        }
        check_unique(named.iter().map(|domain| &domain.name), report);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::Strictness;
    use crate::decode::testing::Input;

    #[test]
    fn a_patch_lacks_only_the_labels_that_it_sets_to_null() {
        let text = format!("template: {{{TEMPLATE_KEY}: {{metadata: {{labels: {{{ROLE_LABEL}: null, team: a}}}}}}}}");
        let messages = Input::new(&text, Strictness::Kubernetes).patch().check(|spec, report| {
            check(spec, report);
        });
        assert_eq!(messages, [format!("`labels` must have the label {ROLE_LABEL}")]);
    }
}
