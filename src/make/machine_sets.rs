//! `machineset`: one set for each zone, derived from a cluster's workers.

use std::collections::BTreeSet;

use askama::Template;
use serde::Serialize;
use serde_json::Value;

use super::models::{Models, infra_id_of, name_of};
use super::object::NewSet;
use super::provider_spec::{Copier, find_type, typed, zone_of};
use super::{Attempt, Draft, answered, refusal};
use crate::check::{Census, Context};
use crate::clouds::{Facts, Listed, on_cloud, platform_of};
use crate::error::Error;
use crate::finding::suggest;
use crate::openshift::install_config::Architecture;
use crate::openshift::machine_api::names::{MAX_LABEL_LENGTH, is_subdomain};
use crate::openshift::machine_api::{CLUSTER_LABEL, paths};
use crate::openshift::{Kind, Platform};
use crate::provider::rollout::Cpms;
use crate::provider::stream::Stream;
use crate::provider::tailor::Tailor;
use crate::provider::{MachineType, Offerings, ProviderSpec, share};
use crate::yaml::{Document, FieldPath, SourceFile, to_text, without_nulls};

/// How the template starts.
pub const HEADING: &str = "# Derived by shiftvet ";

/// What the user asks for. What is left out stays as the model has it.
pub struct Wishes {
    pub name: String,
    pub from: Option<String>,
    pub size: Option<String>,
    pub zones: Vec<String>,
    /// Of all the sets together.
    pub replicas: Option<i64>,
    pub role: Option<String>,
    pub labels: Vec<(String, String)>,
    pub taints: Vec<Taint>,
    pub as_spot: bool,
    pub disk_size: Option<i64>,
    /// The bounds of each set.
    pub autoscale: Option<(i64, i64)>,
    pub stream: Option<Stream>,
}

#[derive(Clone, Serialize)]
pub struct Taint {
    pub key: String,
    pub value: Option<String>,
    pub effect: String,
}

#[derive(Template)]
#[template(path = "derived-sets.yaml", escape = "none")]
struct Page {
    objects: Vec<String>,
}

/// A set to take after.
struct Model<'c> {
    set: &'c Value,
    zone: String,
}

fn provider_spec(set: &Value) -> &Value {
    &set["spec"]["template"]["spec"]["providerSpec"]["value"]
}

/// `census` is that of the cluster. The draft gets the name `file`.
pub fn draft(wishes: &Wishes, census: &Census, file: &str, context: &Context, facts: &Facts) -> Attempt<Draft> {
    let sets: Vec<Value> = census.objects(Kind::MachineSet).collect();
    let models = Models::among(&sets, wishes.from.as_deref())?;
    let first = models.named.or(models.workers.first().copied()).unwrap_or(&Value::Null);
    let Some(platform) =
        platform_of(Document::from_value(&file.into(), provider_spec(first)).map_err(Error::from)?.root())
    else {
        return Err(refusal(format!(
            "MachineSet {} is for another platform; shiftvet knows {}",
            name_of(first),
            Platform::supported()
        )));
    };
    let mut notes = Vec::new();
    let new_sets = on_cloud!(platform, C => {
        let account = C::accounts(facts).get(typed::<C>(provider_spec(first))?.scope(&context.account_name));
        let others = machines_of::<C>(models.infra_id, census, file)?;
        let copier = Copier::<C> { wishes, release: context.release, facts: &account.facts, others: &others };
        derive(&copier, &models, &mut notes)?
    });

    let mut objects = Vec::new();
    for set in &new_sets {
        refuse_name(&set.name, &sets)?;
        objects.push(set.machine_set(wishes));
        objects.extend(wishes.autoscale.map(|bounds| set.autoscaler(bounds)));
    }
    if wishes.autoscale.is_some() {
        notes.push("The MachineAutoscalers act only if the cluster has a ClusterAutoscaler.".into());
    }
    let page =
        Page { objects: objects.iter().map(|object| to_text(&without_nulls(object))).collect::<Result<_, _>>()? };
    let text = page.render().map_err(|cause| refusal(format!("cannot render the sets: {cause}")))?;
    Ok(Draft { file: SourceFile::new(file, text), notes })
}

fn refuse_name(name: &str, existing: &[Value]) -> Attempt<()> {
    let fault = if existing.iter().any(|set| name_of(set) == name) {
        "exists already".to_owned()
    } else if name.len() > MAX_LABEL_LENGTH {
        format!("would be a label's value too, which takes {MAX_LABEL_LENGTH} characters at most")
    } else if !is_subdomain(name) {
        "may have only lower-case letters, digits, `-` and `.`".to_owned()
    } else {
        return Ok(());
    };
    Err(refusal(format!("the MachineSet {name:?} {fault}; choose another --name")))
}

/// The providerSpecs of all the cluster's sets and Machines.
fn machines_of<C: Listed>(infra_id: &str, census: &Census, file: &str) -> Attempt<Vec<C::Spec>> {
    let mut specs = Vec::new();
    for set in census.objects(Kind::MachineSet).filter(|set| infra_id_of(set) == infra_id) {
        specs.push(typed::<C>(provider_spec(&set))?);
    }
    let labels = FieldPath::from(paths::CPMS_MACHINE_LABELS);
    for set in census.objects(Kind::Cpms).filter(|set| labels.value_in(set)[CLUSTER_LABEL] == infra_id) {
        specs.extend(
            Cpms::<C>::read(Document::from_value(&file.into(), &set).map_err(Error::from)?.root()).specs_by_domain(),
        );
    }
    for machine in census.objects(Kind::Machine).filter(|one| one["metadata"]["labels"][CLUSTER_LABEL] == infra_id) {
        specs.push(typed::<C>(&machine["spec"]["providerSpec"]["value"])?);
    }
    Ok(specs)
}

fn derive<'c, C: Listed>(copier: &Copier<C>, models: &Models<'c>, notes: &mut Vec<String>) -> Attempt<Vec<NewSet<'c>>> {
    let Copier { wishes, facts, .. } = *copier;
    let model = |set: &&'c Value| Ok(Model { set, zone: zone_of::<C>(provider_spec(set), facts)? });
    let workers: Vec<Model> = plainest::<C>(models, facts)?.iter().map(model).collect::<Attempt<_>>()?;
    let named = models.named.as_ref().map(model).transpose()?;
    let Some(first) = named.as_ref().or(workers.first()) else { return Ok(Vec::new()) };
    let size = wishes.size.clone().unwrap_or(typed::<C>(provider_spec(first.set))?.shape().size.value);
    let candidates = if workers.is_empty() { std::slice::from_ref(first) } else { &workers };
    let zones = choose_zones(wishes, &size, candidates, facts, notes)?;

    let mut sets = Vec::new();
    for (index, zone) in zones.iter().enumerate() {
        let of_zone = workers.iter().find(|worker| worker.zone == *zone);
        let model = named.as_ref().or(of_zone).unwrap_or(first).set;
        let copied = copier.copy(provider_spec(model), zone)?;
        let (old, new) = (typed::<C>(provider_spec(model))?, typed::<C>(&copied.written)?);
        let ending = Some(new.zone_in_name()).filter(|ending| !ending.is_empty()).unwrap_or(zone.to_lowercase());
        let each = wishes.autoscale.map_or(1, |(least, _)| least);
        if let Some(architecture) = copied.new_architecture.filter(|_| index == 0) {
            notes.push(format!(
                "{} machines need the cluster to run the multi-architecture release.",
                architecture.name()
            ));
        }
        sets.push(NewSet {
            name: format!("{}-{}-{ending}", models.infra_id, wishes.name)
                .trim_end_matches('-')
                .replace(['_', ' '], "-"),
            infra_id: models.infra_id,
            model,
            has_new_type: old.shape().size != new.shape().size,
            accelerator: gpu_model::<C>(&new, facts).map(|model| as_label(&model)),
            has_new_zone: old.shape().zone != new.shape().zone,
            provider_spec: copied.written,
            replicas: wishes.replicas.map_or(each, |total| share(total, index, zones.len())),
        });
    }
    let copied: BTreeSet<&str> = sets.iter().map(|set| name_of(set.model)).collect();
    notes.push(format!("Copied from {}.", suggest::list(copied)));
    Ok(sets)
}

/// The installer's own sets if there are any, and else the workers with the least that is special about them.
fn plainest<'c, C: Listed>(models: &Models<'c>, facts: &C::Facts) -> Attempt<Vec<&'c Value>> {
    let stem = format!("{}-worker-", models.infra_id);
    let mut ranked = Vec::new();
    for &set in &models.workers {
        let spec = typed::<C>(provider_spec(set))?;
        let ending = name_of(set).strip_prefix(&stem);
        let is_installers = ending.is_some_and(|ending| ending == spec.zone_in_name() || ending.parse::<u8>().is_ok());
        let is_arm =
            find_type(&spec.shape().size, facts).and_then(MachineType::architecture) == Some(Architecture::Arm64);
        ranked.push(([!is_installers, gpu_model::<C>(&spec, facts).is_some(), spec.is_spot(), is_arm], set));
    }
    let best = ranked.iter().map(|(rank, _)| *rank).min();
    Ok(ranked.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, set)| set).collect())
}

/// Those that were asked for, or else the workers' that offer the type.
fn choose_zones<F: Offerings>(
    wishes: &Wishes,
    size: &str,
    workers: &[Model],
    facts: &F,
    notes: &mut Vec<String>,
) -> Attempt<Vec<String>> {
    // The architecture and the GPUs of a new type decide what else changes.
    if wishes.size.is_some() || wishes.autoscale.is_some() {
        answered(facts.machine_types(), &format!("{} {size:?}", F::TYPE_NOUN))?;
    }
    let mut zones = if wishes.zones.is_empty() {
        workers.iter().map(|worker| worker.zone.clone()).collect()
    } else {
        wishes.zones.clone()
    };
    zones.sort();
    zones.dedup();
    // The check of the result tells of a type that does not exist, or that none of them offers.
    let Some(found) = find_type(size, facts).filter(|_| wishes.zones.is_empty()) else { return Ok(zones) };
    let (open, closed): (Vec<String>, Vec<String>) =
        zones.iter().cloned().partition(|zone| zone.is_empty() || found.is_open_in(zone));
    if open.is_empty() {
        return Ok(zones);
    }
    if !closed.is_empty() {
        notes.push(format!("{size} is not offered in {}, so no set is made there.", suggest::list(closed)));
    }
    Ok(open)
}

fn gpu_model<C: Listed>(spec: &C::Spec, facts: &C::Facts) -> Option<String> {
    let of_type = || {
        let machine_type = find_type(&spec.shape().size, facts).filter(|one| one.has_gpu() == Some(true))?;
        Some(machine_type.gpus()?.model.unwrap_or("gpu".into()))
    };
    spec.added_gpu().map(str::to_owned).or_else(of_type)
}

/// Such as `nvidia-t4`.
fn as_label(gpu_model: &str) -> String {
    let model = gpu_model.to_lowercase();
    let words =
        model.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty() && *word != "tesla");
    words.collect::<Vec<_>>().join("-")
}
