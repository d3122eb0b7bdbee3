//! What an audit adds to a check: which findings matter for a machine that exists, and events.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Event;
use kube::api::{Api, DynamicObject, Patch, PatchParams, PostParams};
use serde_json::json;

use crate::check::{Adjustment, Context, Outcome, Policy, Results, check_files};
use crate::clouds::{FactSource, Facts, Listed, on_cloud, platform_at};
use crate::error::{Error, Result};
use crate::finding::{Class, Finding, Report, Severity};
use crate::input::cluster::client::{self, Cluster, name};
use crate::openshift::Kind;
use crate::openshift::machine_api::paths::CPMS_PROVIDER_SPEC;
use crate::output::sentence;
use crate::provider::quota::Ledger;
use crate::provider::rollout::{Cpms, place_in};
use crate::provider::{MachineRules, ProviderSpec};
use crate::yaml::SourceFile;

const AT_ONCE: usize = 8;
/// The API server's limit on an event's note, in bytes.
const MAX_MESSAGE: usize = 1024;

pub fn run(
    objects: &[DynamicObject],
    policy: Policy,
    context: &Context,
    fact_source: &mut FactSource,
) -> Result<Outcome> {
    let files = objects.iter().map(client::source).collect::<Result<Vec<_>>>()?;
    let is_cpms = |object: &DynamicObject| object.types.as_ref().is_some_and(|types| types.kind == Kind::Cpms.name());
    let sets: Vec<&SourceFile> =
        objects.iter().zip(&files).filter(|(object, _)| is_cpms(object)).map(|(_, file)| file).collect();
    let results = fact_source
        .settle(|facts| Ok(check_files(&files, context, facts).merge(check_headroom(&sets, context, facts))))?;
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
        ledger.claim(&spec.quota_uses(&account.facts), 1, place_in(report.subject, CPMS_PROVIDER_SPEC));
        ledger.balance("to replace a control-plane machine", &account.facts, report);
    }
}

/// Nothing is broken yet, so too little quota for a repair is a warning.
fn lack_of_headroom(finding: &Finding) -> Option<Adjustment> {
    (finding.class == Class::Quota).then_some(Adjustment { severity: Severity::Warning, help: None })
}

/// A running or departing Machine that has a set is replaced from the set's template, so what has gone stale in its own
/// providerSpec (an old image, say) cannot stop that.
fn replaceable_machines(objects: &[DynamicObject]) -> impl Fn(&Finding) -> Option<Adjustment> + use<> {
    let sets: HashSet<&String> = objects.iter().filter_map(|object| object.metadata.uid.as_ref()).collect();
    let is_created =
        |it: &&DynamicObject| it.data["status"]["phase"] == "Running" || it.metadata.deletion_timestamp.is_some();
    let replaceable = objects.iter().filter(is_created).filter_map(|it| {
        let mut owners = it.metadata.owner_references.iter().flatten();
        let owner = owners.find(|owner| owner.controller == Some(true) && sets.contains(&owner.uid))?;
        Some((name(it), format!("{}/{}", owner.kind, owner.name)))
    });
    let owners: HashMap<String, String> = replaceable.collect();
    move |finding| {
        let at =
            finding.location.as_ref().filter(|at| finding.is_error() && at.field.starts_with("spec.providerSpec"))?;
        let help = format!("{} replaces this machine from its own template", owners.get(&*at.file)?);
        Some(Adjustment { severity: Severity::Warning, help: Some(help) })
    }
}

/// Records each finding as a Warning Event on its object, and returns their number.
pub fn record(cluster: &Cluster, objects: &[DynamicObject], findings: &[Finding]) -> Result<usize> {
    let objects: HashMap<String, &DynamicObject> = objects.iter().map(|object| (name(object), object)).collect();
    let api = &Api::<Event>::namespaced(cluster.client.clone(), &cluster.namespace);
    let placed = findings.iter().filter_map(|it| Some((*objects.get(&*it.location.as_ref()?.file)?, it)));
    let events = placed.map(|(object, finding)| event(object, finding)).collect::<Result<Vec<_>>>()?;
    let writes = futures::stream::iter(&events).map(Ok).try_for_each_concurrent(AT_ONCE, |event| async move {
        if cluster.call("create", "events", 409, api.create(&PostParams::default(), event)).await?.is_none() {
            // Touching it also keeps it from expiring.
            let seen = Patch::Merge(json!({"lastTimestamp": event.last_timestamp, "message": event.message}));
            let name = event.metadata.name.as_deref().unwrap_or_default();
            cluster.call("patch", "events", 404, api.patch(name, &PatchParams::default(), &seen)).await?;
        }
        Ok(())
    });
    cluster.runtime.block_on(writes).map_err(Error::Refused)?;
    Ok(events.len())
}

/// The same finding on the same object always gets the same name, so a rerun cannot add a duplicate.
fn event(object: &DynamicObject, finding: &Finding) -> Result<Event> {
    let (metadata, types) = (&object.metadata, object.types.clone().unwrap_or_default());
    let mut identity = DefaultHasher::new();
    let field = finding.location.as_ref().map(|at| at.field.to_string());
    (&metadata.uid, finding.rule.id, field, &finding.message).hash(&mut identity);
    let stem: String = metadata.name.iter().flat_map(|name| name.chars()).take(200).collect();
    let mut message = sentence(finding);
    message.truncate(message.floor_char_boundary(MAX_MESSAGE));
    let id = finding.rule.id.to_string();
    let words = id.split('-').filter_map(|word| word.split_at_checked(1));
    let now = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
    let event = json!({
        "metadata": {"name": format!("{}.{:016x}", stem.trim_end_matches(['.', '-']), identity.finish())},
        "involvedObject": {
            "apiVersion": types.api_version, "kind": types.kind,
            "namespace": metadata.namespace, "name": metadata.name, "uid": metadata.uid,
        },
        "type": "Warning",
        "reason": words.map(|(first, rest)| first.to_uppercase() + rest).collect::<String>(),
        "message": message,
        "source": {"component": "shiftvet"},
        "reportingComponent": "shiftvet",
        "count": 1, "firstTimestamp": now, "lastTimestamp": now,
    });
    serde_json::from_value(event).map_err(|cause| Error::Refused(format!("cannot write an event: {cause}")))
}
