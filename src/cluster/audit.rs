//! What an audit adds to a check: which findings matter for a machine that exists, and events.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Event;
use kube::api::{Api, DynamicObject, Patch, PatchParams, PostParams};
use serde_json::json;

use super::client::{Cluster, name};
use crate::cloud::{Cloud, on_cloud};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::finding::{Finding, Report, Severity};
use crate::judge::{Options, Verdict};
use crate::machine_api::ObjectKind;
use crate::plan::quota::Demand;
use crate::rollout::set::{Set, TEMPLATE, place_in, platform_at};
use crate::source::SourceFile;

const AT_ONCE: usize = 8;
/// The API server's limit on an event's note, in bytes.
const MAX_MESSAGE: usize = 1024;

/// A ControlPlaneMachineSet creates before it deletes, so a repair needs quota for one more machine. Nothing is broken
/// yet, so a lack is a warning.
pub fn check_headroom(files: &[SourceFile], options: &Options, facts: &Facts) -> Verdict {
    let mut verdict = Verdict::default();
    let sets = files.iter().filter(|file| file.name.starts_with(ObjectKind::ControlPlaneMachineSet.name()));
    for document in sets.flat_map(SourceFile::chunks).filter_map(|chunk| chunk.parse().ok()) {
        let Some(platform) = platform_at(document.root(), TEMPLATE) else { continue };
        let mut report = Report::new(document.root());
        on_cloud!(platform, C => check_one_more::<C>(options, facts, &mut report));
        verdict.absorb(report, options);
    }
    verdict.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    verdict
}

fn check_one_more<C: Cloud>(options: &Options, facts: &Facts, report: &mut Report) {
    for place in Set::<C>::read(report.subject).places() {
        let account = C::accounts(facts).get(C::spec_scope(&place, &options.os_cloud));
        let mut demand = Demand::default();
        demand.add(&C::charges(&place, &account.facts), 1, place_in(report.subject, TEMPLATE));
        demand.check::<C>("to replace a control-plane machine", &account.facts, report);
    }
}

/// A running or departing Machine that has a set is replaced from the set's template, so what has gone stale in its own
/// providerSpec (an old image, say) cannot stop that.
pub fn excuse_replaceable(objects: &[DynamicObject], findings: &mut [Finding]) {
    let sets: HashSet<&String> = objects.iter().filter_map(|object| object.metadata.uid.as_ref()).collect();
    let is_created =
        |it: &&DynamicObject| it.data["status"]["phase"] == "Running" || it.metadata.deletion_timestamp.is_some();
    let replaceable = objects.iter().filter(is_created).filter_map(|it| {
        let mut owners = it.metadata.owner_references.iter().flatten();
        let owner = owners.find(|owner| owner.controller == Some(true) && sets.contains(&owner.uid))?;
        Some((name(it), format!("{}/{}", owner.kind, owner.name)))
    });
    let owners: HashMap<String, String> = replaceable.collect();
    for finding in findings.iter_mut().filter(|finding| finding.is_error()) {
        let in_spec = finding.location.as_ref().filter(|at| at.field.starts_with("spec.providerSpec"));
        if let Some(owner) = in_spec.and_then(|at| owners.get(&*at.file)) {
            finding.severity = Severity::Warning;
            finding.help = Some(format!("{owner} replaces this machine from its own template"));
        }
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
    let field = finding.location.as_ref().map(|at| &at.field);
    (&metadata.uid, finding.rule.id, field, &finding.message).hash(&mut identity);
    let stem: String = metadata.name.iter().flat_map(|name| name.chars()).take(200).collect();
    let mut message = super::sentence(finding);
    message.truncate(message.floor_char_boundary(MAX_MESSAGE));
    let words = finding.rule.id.split('-').filter_map(|word| word.split_at_checked(1));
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
