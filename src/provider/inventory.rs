//! What an account has, as `list` shows it and `init` chooses from it.

use serde::Serialize;

use super::{MachineType, Offerings};
use crate::facts::Scope;
use crate::finding::Lookup;
use crate::openshift::install_config::Architecture;

pub trait Inventory: Offerings {
    /// `account_name` is the one that the user named outside the input, or empty.
    fn scope_in(region: &str, account_name: &str) -> Scope;

    /// Those that the account can use. There are none in a region that does not exist.
    fn zones(&self) -> Lookup<Vec<ZoneItem>>;

    fn networks(&self) -> Lookup<Vec<NetworkItem>>;

    /// Those that [`Offerings::quota`] may know.
    fn quota_names(&self) -> Lookup<Vec<String>>;

    /// Whether the region is known not to exist, or to be closed to the account.
    fn lacks_region(&self, _region: &str) -> bool {
        false
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ZoneKind {
    Compute,
    /// For the edge pool only.
    Edge,
    Volume,
}

#[derive(Serialize)]
pub struct ZoneItem {
    pub name: String,
    pub kind: ZoneKind,
}

#[derive(Serialize)]
pub struct NetworkItem {
    pub name: String,
    /// What else tells it apart, such as its label or its group.
    pub detail: String,
    pub subnets: Vec<SubnetItem>,
}

#[derive(Serialize)]
pub struct SubnetItem {
    pub name: String,
    pub detail: String,
    pub range: Option<ipnet::IpNet>,
}

#[derive(Serialize)]
pub struct TypeItem {
    pub name: String,
    pub cpus: Option<i64>,
    #[serde(rename = "memoryGiB")]
    pub memory_gib: Option<f64>,
    pub gpus: Option<i64>,
    #[serde(rename = "gpuModel")]
    pub gpu_model: Option<String>,
    pub architecture: Option<&'static str>,
    pub zones: Vec<String>,
}

#[derive(Serialize)]
pub struct QuotaItem {
    pub name: String,
    pub label: String,
    /// `None` if it is unlimited.
    pub limit: Option<i64>,
    pub used: Option<i64>,
}

#[derive(Default)]
pub struct TypeFilter {
    pub min_cpus: i64,
    pub min_memory_gib: f64,
    pub gpu: bool,
    pub architecture: Option<Architecture>,
    /// It is offered in all of them.
    pub zones: Vec<String>,
}

impl ZoneItem {
    pub fn compute(name: &str) -> Self {
        Self { name: name.to_owned(), kind: ZoneKind::Compute }
    }
}

/// The names of the zones in which ordinary machines can run.
pub fn compute_zones(facts: &impl Inventory) -> Lookup<Vec<String>> {
    Ok(facts.zones()?.into_iter().filter(|zone| zone.kind == ZoneKind::Compute).map(|zone| zone.name).collect())
}

impl TypeFilter {
    /// What a cloud does not say about a type does not rule it out, except that it has a GPU.
    fn keeps(&self, one: &impl MachineType) -> bool {
        let is_large_enough = match one.dimensions() {
            Some(has) => has.vcpus >= self.min_cpus && has.memory_mib as f64 >= self.min_memory_gib * 1024.0,
            None => self.min_cpus == 0 && self.min_memory_gib == 0.0,
        };
        is_large_enough
            && !one.is_barred()
            && (!self.gpu || one.has_gpu() == Some(true))
            && self.architecture.is_none_or(|wanted| one.runs(wanted) != Some(false))
            && self.zones.iter().all(|zone| one.is_open_in(zone))
    }
}

/// The smallest first.
pub fn types(facts: &impl Inventory, filter: &TypeFilter) -> Lookup<Vec<TypeItem>> {
    let (zones, mut types) = (facts.zones(), facts.machine_types()?);
    let zones: Vec<ZoneItem> = zones?.into_iter().filter(|zone| zone.kind != ZoneKind::Volume).collect();
    types.retain(|(_, one)| filter.keeps(*one));
    types.sort_by_key(|(name, one)| (one.dimensions(), *name));
    let item = |(name, one): (&str, &_)| {
        let (dimensions, gpus) = (MachineType::dimensions(one), MachineType::gpus(one));
        TypeItem {
            name: name.to_owned(),
            cpus: dimensions.map(|has| has.vcpus),
            memory_gib: dimensions.map(|has| has.memory_mib as f64 / 1024.0),
            gpus: gpus.as_ref().map(|gpus| gpus.count),
            gpu_model: gpus.and_then(|gpus| gpus.model),
            architecture: MachineType::architecture(one).map(Architecture::name),
            zones: zones
                .iter()
                .map(|zone| zone.name.clone())
                .filter(|zone| MachineType::is_open_in(one, zone))
                .collect(),
        }
    };
    Ok(types.into_iter().map(item).collect())
}
