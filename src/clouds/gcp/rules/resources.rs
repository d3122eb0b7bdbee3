//! The service accounts, keys, tags and target pools that a machine names.

use crate::clouds::gcp::Spec;
use crate::clouds::gcp::facts::Facts;
use crate::clouds::gcp::provider_spec::{EncryptionKey, KmsKey, Tag};
use crate::finding::{Report, rules};
use crate::provider::MachineRequest;
use crate::yaml::{Field, List, Text};

rules! {
    SERVICE_ACCOUNT = Error "gcp-service-account" {
        class: Existence,
        finds: "A service account that does not exist or is disabled.",
        breaks: "The instance is never created, or its Node cannot sign in.",
        fix: "Use an enabled one from `gcloud iam service-accounts list`.",
    }
    KEY = Error "gcp-kms-key" {
        class: Existence,
        finds: "A KMS key that is named in part only, does not exist, is not enabled, or is in another region.",
        breaks: "The disk, and so the instance, is never created.",
        fix: "Use an enabled key of the machine's region, of a multi-region, or of `global`.",
    }
    TAG = Error "gcp-tag" {
        class: Existence,
        finds: "A Resource Manager tag that is named in part only, does not exist or repeats a key; more than 50 of them; or, in an install, one that the project already has.",
        breaks: "The installer refuses it, or the Machine goes to Failed.",
        fix: "Create the tag's key and value first, or remove the tag.",
    }
    TARGET_POOL = Error "gcp-target-pool-not-found" {
        class: Existence,
        finds: "A target pool that the region does not have.",
        breaks: "The machine never joins the API's public load balancer.",
        fix: "Use one from `gcloud compute target-pools list`. Clusters installed with 4.17 or later have none.",
    }
}

pub fn check(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    for email in spec.service_accounts.iter().filter_map(|account| machine.existing(&account.email)) {
        check_service_account(email, facts, report);
    }
    for encryption in spec.disks.iter().filter_map(|disk| disk.encryption_key.if_present()) {
        check_encryption(machine, encryption, facts, report);
    }
    check_tags(&spec.resource_manager_tags, facts, report);
    for name in spec.target_pools.iter() {
        if let Some(None) = machine.look_up("target pool", name, |name| facts.target_pools.get(name), report) {
            report.add(&TARGET_POOL, name, format!("target pool {name} does not exist in {}", spec.region.value));
        }
    }
}

fn check_service_account(email: &Text, facts: &Facts, report: &mut Report) {
    // Compute Engine's word for the project's own account.
    if email.as_str() == "default" {
        return;
    }
    if let Some(is_enabled) = report.require_fact(facts.service_accounts.get(email), "service account", email) {
        report_unusable_account(email, is_enabled, report);
    }
}

fn report_unusable_account(email: &Text, is_enabled: Option<&bool>, report: &mut Report) {
    let (fault, help) = match is_enabled {
        Some(true) => return,
        Some(false) => ("is disabled", "enable it with `gcloud iam service-accounts enable`"),
        None => ("does not exist", "use an e-mail address from `gcloud iam service-accounts list`"),
    };
    report.add(&SERVICE_ACCOUNT, email, format!("service account {email} {fault}")).help(help);
}

fn check_encryption(machine: &MachineRequest<Spec>, encryption: &EncryptionKey, facts: &Facts, report: &mut Report) {
    // Google's own agents live in projects that nobody else may read.
    let is_agent =
        |email: &&Text| email.strip_prefix("service-").is_some_and(|rest| rest.starts_with(char::is_numeric));
    if let Some(email) = machine.existing(&encryption.service_account).filter(|email| !is_agent(email))
        && let Some(is_enabled) =
            report.optional_fact(facts.service_accounts.get(email), format_args!("service account {email}"))
    {
        report_unusable_account(email, is_enabled, report);
    }
    if encryption.kms_key.is_present() {
        check_key(&encryption.kms_key, machine.spec, facts, report);
    }
}

fn check_key(key: &Field<KmsKey>, spec: &Spec, facts: &Facts, report: &mut Report) {
    let KmsKey { name, key_ring, location, project } = &key.value;
    let given = [name, key_ring, location].map(|part| report.require_reference(&KEY, part, "to name a key"));
    if given.contains(&false) || project.is_unread() {
        return;
    }
    let is_a_region = facts.locations.peek().is_some_and(|known| known.regions.contains(location.as_str()));
    if is_a_region && *location != spec.region {
        let text = format!("a key in {location} cannot encrypt a disk in {}", spec.region.value);
        let help = format!("use a key of {}, or of `global`", spec.region.value);
        report.add(&KEY, location, text).related(&spec.region, "the machine's region").help(help);
        return;
    }
    let Some(state) = report.require_fact(facts.keys.get(&key.path()), "KMS key", name) else { return };
    let text = match state.map(String::as_str) {
        Some("ENABLED") => return,
        Some(state) => format!("key {name} cannot encrypt: its primary version is {state}"),
        None => format!("key {name} does not exist in key ring {key_ring} of location {location}"),
    };
    let help = "use an enabled one from `gcloud kms keys list --keyring RING --location LOCATION`";
    report.add(&KEY, name, text).related(key_ring, "the ring").help(help);
}

pub fn check_tags(tags: &List<Tag>, facts: &Facts, report: &mut Report) {
    const MOST_TAGS: usize = 50;
    if tags.len() > MOST_TAGS {
        report.add(&TAG, tags, format!("has {} tags; the most is {MOST_TAGS}", tags.len()));
        return;
    }
    for (index, tag) in tags.iter().map(|tag| &tag.value).enumerate() {
        for part in [&tag.parent, &tag.key, &tag.value] {
            report.require_as(&TAG, part, "to name a tag");
        }
        let Some(name) = tag.namespaced_name() else { continue };
        let has_other_value =
            |other: &&Field<Tag>| other.parent == tag.parent && other.key == tag.key && other.value.value != tag.value;
        if let Some(earlier) = tags[..index].iter().find(has_other_value) {
            let text = format!("gives tag key {} a second value; a machine can have one", tag.key);
            report.add(&TAG, &name, text).related(earlier, "the first").help("remove one of the two");
        }
        if let Some(None) = report.require_fact(facts.tags.get(&name), "tag", &name) {
            let help = "use one from `gcloud resource-manager tags values list --parent PARENT/KEY`";
            report.add(&TAG, &name, format!("tag {name} does not exist")).help(help);
        }
    }
}
