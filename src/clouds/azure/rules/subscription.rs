//! What the subscription allows: Azure Policy, and the providers and features that are registered.

use serde_json::json;

use super::resources::group_path;
use crate::clouds::azure::Spec;
use crate::clouds::azure::facts::{Denial, Denied, Facts, PolicyQuestion, path};
use crate::finding::{Report, rules};
use crate::provider::MachineRequest;
use crate::yaml::Text;

rules! {
    POLICY = Error "azure-policy" {
        finds: "A VM that Azure Policy denies. It is a warning unless the size or the region is the cause, since Azure is asked about a VM with only a size, a region and tags.",
        breaks: "RequestDisallowedByPolicy, and the VM is never created.",
        fix: "Meet the assignment that the message names, or ask for an exemption.",
    }
    NOT_REGISTERED = Error "azure-not-registered" {
        finds: "Encryption at host in a subscription that has not registered the feature. A resource provider that is not registered gets a warning, since a client may register it.",
        breaks: "The VM is never created.",
        fix: "Run the command that the message gives.",
    }
}

const REGISTERED: &str = "Registered";

pub fn check_providers(at: &Text, facts: &Facts, report: &mut Report) {
    for provider in ["Microsoft.Compute", "Microsoft.Network", "Microsoft.Storage"] {
        let lookup = facts.registrations.get(&path(["providers", provider]));
        let state = report.optional_fact(lookup, "that the resource providers are registered").flatten();
        if let Some(state) = state.filter(|state| *state != REGISTERED) {
            let help = format!("run `az provider register --namespace {provider}`");
            report
                .add(&NOT_REGISTERED, at, format!("the provider {provider} is {state}"))
                .about(provider)
                .help(help)
                .warning();
        }
    }
}

pub fn check_machine(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    check_encryption_at_host(machine.spec, facts, report);
    check_policy(machine, facts, report);
}

fn check_encryption_at_host(spec: &Spec, facts: &Facts, report: &mut Report) {
    let Some(setting) = spec.security_profile.encryption_at_host.if_non_empty() else { return };
    let address =
        path(["providers", "Microsoft.Features", "providers", "Microsoft.Compute", "features", "EncryptionAtHost"]);
    let state =
        report.optional_fact(facts.registrations.get(&address), "that encryption at host is registered").flatten();
    if let Some(state) = state.filter(|state| *state != REGISTERED) {
        let help = "run `az feature register --namespace Microsoft.Compute --name EncryptionAtHost`";
        report
            .add(&NOT_REGISTERED, setting, format!("the subscription's feature EncryptionAtHost is {state}"))
            .help(help);
    }
}

fn check_policy(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let Spec { vm_size: size, location, tags, resource_group: group, .. } = machine.spec;
    let is_listed = facts.size(size).is_some();
    if !is_listed
        || !location.is_non_empty()
        || group.is_unread()
        || report.is_unresolved_at(group)
        || report.has_errors_at(tags)
    {
        return;
    }
    let question = PolicyQuestion {
        group: machine.existing(group).map(|group| group_path(group)).unwrap_or_default(),
        size: size.to_ascii_lowercase(),
        tags: tags.iter().map(|(key, value)| (key.clone(), value.value.clone())).collect(),
    };
    let lookup = facts.policy_denials.get(&json!(question).to_string());
    let denials = report.optional_fact(lookup, format_args!("that Azure Policy allows size {size}")).flatten();
    for Denial { policy, of } in denials.into_iter().flatten() {
        let (at, what) = match of {
            Denied::Size => (size, format!("size {size}")),
            Denied::Location => (location, format!("VMs in {location}")),
            Denied::Machine => (location, "a VM with these tags and no further settings".to_owned()),
        };
        let text = format!("Azure Policy denies {what}, by the assignment {policy:?}");
        report.add(&POLICY, at, text).about(policy).warning_if(*of == Denied::Machine);
    }
}
