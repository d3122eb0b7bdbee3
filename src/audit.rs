//! What an audit adds to a check: which findings matter for a machine that exists, and events.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Event;
use kube::api::{Api, DynamicObject, Patch, PatchParams, PostParams};
use serde_json::json;

use crate::check::{Adjustment, Context, Counting, Outcome, Policy, Results, Sight, check_files, quota};
use crate::clouds::{FactSource, Facts, Listed, on_cloud, platform_at};
use crate::error::{Error, Result};
use crate::finding::{Class, Finding, Report, RuleId, Severity};
use crate::finding::{Reason, Unverified};
use crate::input::cluster::client::{self, CONFLICT, Cluster, NOT_FOUND, is_cpms, name};
use crate::openshift::Kind;
use crate::openshift::machine_api::names::is_subdomain;
use crate::openshift::machine_api::paths::CPMS_PROVIDER_SPEC;
use crate::output::sentence;
use crate::provider::quota::Ledger;
use crate::provider::rollout::{Cpms, place_in};
use crate::provider::{MachineRules, ProviderSpec};
use crate::yaml::SourceFile;

const CONCURRENT_WRITES: usize = 8;
/// Leaves room for a hash within the 253 characters of an event's name.
const MAX_NAME_STEM: usize = 200;
/// The API server's limit on an event's note, in bytes.
const MAX_MESSAGE: usize = 1024;

pub fn run(
    objects: &[DynamicObject],
    unread: &[(Kind, Option<String>)],
    policy: Policy,
    context: Context,
    fact_source: &mut FactSource,
) -> Result<Outcome> {
    let unread_kinds = unread.iter().map(|(kind, _)| *kind).collect();
    let context = &Context {
        counting: Counting::Machines,
        sight: Sight::Cluster,
        unread_kinds,
        takes_other_platforms: true,
        ..context
    };
    let files = objects.iter().map(client::source).collect::<Result<Vec<_>>>()?;
    let sets: Vec<&SourceFile> =
        objects.iter().zip(&files).filter(|(object, _)| is_cpms(object)).map(|(_, file)| file).collect();
    let mut results = fact_source.settle(|facts| {
        let mut results = check_files(&files, context, facts);
        quota::hold_autoscalers_against_what_is_free(&mut results, facts);
        Ok(results.merge(check_headroom(&sets, context, facts)))
    })?;
    results.add_unverified(unread.iter().filter_map(|(kind, why)| {
        Some(Unverified::not_checked(format!("the {}s", kind.name()), Reason::Unlinked(why.clone()?), None))
    }));
    let policy = policy.with_override(lack_of_headroom).with_override(replaceable_machines(objects));
    policy.apply(results, context, fact_source)
}

/// A ControlPlaneMachineSet creates before it deletes, so a repair needs quota for one more machine.
fn check_headroom(sets: &[&SourceFile], context: &Context, facts: &Facts) -> Results {
    let mut results = Results::default();
    for document in sets.iter().flat_map(|set| set.documents()).filter_map(|text| text.parse().ok()) {
        let Some(platform) = platform_at(document.root(), CPMS_PROVIDER_SPEC) else { continue };
        let mut report = Report::new(document.root());
        on_cloud!(platform, C => check_one_more::<C>(context, facts, &mut report));
        results.absorb(report, context);
    }
    results
}

fn check_one_more<C: Listed>(context: &Context, facts: &Facts, report: &mut Report) {
    for spec in Cpms::<C>::read(report.subject).specs_by_domain() {
        let account = C::accounts(facts).get(spec.scope(&context.account_name));
        let mut ledger = Ledger::default();
        ledger.claim(&spec.all_uses(&account.facts), 1, place_in(report.subject, CPMS_PROVIDER_SPEC));
        ledger.balance("to replace a control-plane machine", &account.facts, report);
    }
}

/// Nothing is broken yet, so too little quota for a repair is a warning.
fn lack_of_headroom(finding: &Finding) -> Option<Adjustment> {
    if finding.class == Class::Quota { Some(Adjustment { severity: Severity::Warning, help: None }) } else { None }
}

/// A running or departing Machine that has a set is replaced from the set's template, so what has gone stale in its own
/// providerSpec (an old image, say) cannot stop that.
fn replaceable_machines(objects: &[DynamicObject]) -> impl Fn(&Finding) -> Option<Adjustment> + use<> {
    let owners = owners_of_created_machines(objects);
    move |finding| {
        let location = finding.location.as_ref()?;
        if !finding.is_error() || !location.field.starts_with("spec.providerSpec") {
            return None;
        }
        let owner = owners.get(&*location.file)?;
        let help = format!("{owner} replaces this machine from its own template");
        Some(Adjustment { severity: Severity::Warning, help: Some(help) })
    }
}

/// The set of each running or departing Machine, if that set is among the objects. Both are given as `Kind/name`.
fn owners_of_created_machines(objects: &[DynamicObject]) -> HashMap<String, String> {
    let uids: HashSet<&String> = objects.iter().filter_map(|object| object.metadata.uid.as_ref()).collect();
    let mut owners = HashMap::new();
    for object in objects {
        let was_created = object.data["status"]["phase"] == "Running" || object.metadata.deletion_timestamp.is_some();
        let mut references = object.metadata.owner_references.iter().flatten();
        if was_created
            && let Some(owner) = references.find(|owner| owner.controller == Some(true) && uids.contains(&owner.uid))
        {
            owners.insert(name(object), format!("{}/{}", owner.kind, owner.name));
        }
    }
    owners
}

/// Records each finding as a Warning Event on its object, and returns their number.
pub fn record_events(cluster: &Cluster, objects: &[DynamicObject], findings: &[Finding]) -> Result<usize> {
    let objects_by_name: HashMap<String, &DynamicObject> =
        objects.iter().map(|object| (name(object), object)).collect();
    let mut events = Vec::new();
    for finding in findings {
        // An event lives in its object's namespace.
        if let Some(object) = objects_by_name.get(finding.file()).filter(|object| !is_cluster_scoped(object)) {
            events.push(event(object, finding)?);
        }
    }
    let writes = futures::stream::iter(&events)
        .map(Ok)
        .try_for_each_concurrent(CONCURRENT_WRITES, |event| create_or_renew(cluster, event));
    cluster.runtime.block_on(writes).map_err(Error::Refused)?;
    Ok(events.len())
}

fn is_cluster_scoped(object: &DynamicObject) -> bool {
    Kind::served()
        .any(|kind| kind.is_cluster_scoped() && object.types.as_ref().is_some_and(|types| types.kind == kind.name()))
}

async fn create_or_renew(cluster: &Cluster, event: &Event) -> Result<(), String> {
    // It becomes part of a URL.
    let of_object = event.involved_object.namespace.as_deref().filter(|namespace| is_subdomain(namespace));
    let is_of_hive = event.involved_object.api_version.as_deref() == Some(Kind::MachinePool.api_version());
    let namespace = of_object.filter(|_| is_of_hive).unwrap_or(&cluster.namespace);
    let api = Api::<Event>::namespaced(cluster.client.clone(), namespace);
    let created =
        cluster.call("create", "events", Some(namespace), CONFLICT, api.create(&PostParams::default(), event)).await?;
    if created.is_none() {
        // Touching it also keeps it from expiring.
        let renewal = Patch::Merge(json!({"lastTimestamp": event.last_timestamp, "message": event.message}));
        let name = event.metadata.name.as_deref().unwrap_or_default();
        cluster
            .call("patch", "events", Some(namespace), NOT_FOUND, api.patch(name, &PatchParams::default(), &renewal))
            .await?;
    }
    Ok(())
}

/// The same finding on the same object always gets the same name, so a rerun cannot add a duplicate.
fn event_name(object: &DynamicObject, finding: &Finding) -> String {
    let mut identity = DefaultHasher::new();
    let field = finding.location.as_ref().map(|at| at.field.to_string());
    (&object.metadata.uid, finding.rule.id, field, &finding.message).hash(&mut identity);
    let object_name = object.metadata.name.as_deref().unwrap_or_default();
    let stem: String = object_name.chars().take(MAX_NAME_STEM).collect();
    format!("{}.{:016x}", stem.trim_end_matches(['.', '-']), identity.finish())
}

/// The id in UpperCamelCase, as Kubernetes writes reasons.
fn event_reason(rule: RuleId) -> String {
    let id = rule.to_string();
    let words = id.split('-').filter_map(|word| word.split_at_checked(1));
    words.map(|(initial, rest)| initial.to_uppercase() + rest).collect()
}

fn event(object: &DynamicObject, finding: &Finding) -> Result<Event> {
    let metadata = &object.metadata;
    let types = object.types.clone().unwrap_or_default();
    let mut message = sentence(finding);
    message.truncate(message.floor_char_boundary(MAX_MESSAGE));
    let now = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
    let event = json!({
        "metadata": {"name": event_name(object, finding)},
        "involvedObject": {
            "apiVersion": types.api_version, "kind": types.kind,
            "namespace": metadata.namespace, "name": metadata.name, "uid": metadata.uid,
        },
        "type": "Warning",
        "reason": event_reason(finding.rule.id),
        "message": message,
        "source": {"component": "shiftvet"},
        "reportingComponent": "shiftvet",
        "count": 1, "firstTimestamp": now, "lastTimestamp": now,
    });
    serde_json::from_value(event).map_err(|cause| Error::Refused(format!("cannot write an event: {cause}")))
}
