//! Findings as Warning Events on their objects.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Event;
use kube::api::{Api, DynamicObject, Patch, PatchParams, PostParams};
use serde_json::json;

use crate::check::stuck::STUCK;
use crate::error::{Error, Result};
use crate::finding::{Finding, RuleId};
use crate::input::cluster::client::{CONFLICT, Cluster, NOT_FOUND, name};
use crate::openshift::Kind;
use crate::openshift::machine_api::names::is_subdomain;
use crate::output::sentence;

const CONCURRENT_WRITES: usize = 8;
/// Leaves room for a hash within the 253 characters of an event's name.
const MAX_NAME_STEM: usize = 200;
/// The API server's limit on an event's note, in bytes.
const MAX_MESSAGE: usize = 1024;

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
    // This one's message tells an age, which grows.
    let message = Some(&finding.message).filter(|_| *finding.rule != STUCK);
    (&object.metadata.uid, finding.rule.id, field, message.map_or("", String::as_str)).hash(&mut identity);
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
