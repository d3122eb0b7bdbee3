//! What one GCP project has in one region. The field names are the facts file's format.
//! In a key, an empty project is the account's own.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::series::is_custom;
use crate::facts::{Fact, Table};
use crate::finding::Lookup;

pub type Zones = BTreeSet<String>;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Facts {
    pub locations: Fact<Locations>,
    /// The listed types that the input names.
    pub types: Table<Type>,
    /// Every listed type. It is long, and asked for only to suggest from or to record.
    pub all_types: Fact<BTreeMap<String, Type>>,
    /// By `ZONE/NAME`.
    pub custom_types: Table<CustomType>,
    pub disk_types: Table<Zones>,
    /// For each model, the most cards that one machine can have, by zone.
    pub gpus: Table<BTreeMap<String, i64>>,
    /// By [`super::names::image_address`].
    pub images: Table<Image>,
    /// By project, and then by name.
    pub subnets: Table<BTreeMap<String, Subnet>>,
    /// By project.
    pub networks: Table<BTreeSet<String>>,
    pub attachment: Fact<Attachment>,
    /// True for each that exists.
    pub target_pools: Table<bool>,
    /// Whether each is enabled, by e-mail address.
    pub service_accounts: Table<bool>,
    /// The state of each key's primary version, by [`super::names::key_path`].
    pub keys: Table<String>,
    /// The id of each tag value, by `PARENT/KEY/VALUE`.
    pub tags: Table<String>,
    /// Those that the project has or inherits.
    pub project_tags: Fact<BTreeSet<String>>,
    /// The name of each, by its domain without the last dot.
    pub public_dns_zones: Fact<BTreeMap<String, String>>,
    /// True for each that exists, by `ZONE/HOST`.
    pub dns_records: Table<bool>,
    /// The APIs that are enabled, without `.googleapis.com`.
    pub services: Fact<BTreeSet<String>>,
    /// Whether the caller has each of an installer's permissions.
    pub permissions: Fact<BTreeMap<String, bool>>,
    pub region_quotas: Fact<BTreeMap<String, Usage>>,
    pub project_quotas: Fact<BTreeMap<String, Usage>>,
    /// The region's vCPU limits for newer series, by their names in capitals.
    pub family_limits: Fact<BTreeMap<String, i64>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Locations {
    /// Empty if there is no such project.
    pub regions: BTreeSet<String>,
    /// Whether each zone of the account's region is up. Empty if there is no such region.
    pub zones: BTreeMap<String, bool>,
}

impl Locations {
    pub fn zones_up(&self) -> impl Iterator<Item = &str> {
        self.zones.iter().filter(|(_, is_up)| **is_up).map(|(zone, _)| zone.as_str())
    }

    pub fn is_up(&self, zone: &str) -> bool {
        self.zones.get(zone) == Some(&true)
    }
}

/// A machine type.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Type {
    pub vcpus: i64,
    pub memory_mib: i64,
    /// As Compute Engine spells it or, for the older types of which it says nothing, as the series implies.
    pub architecture: String,
    /// Some may be down, or closed to the project.
    pub zones: Zones,
    /// The count of each model that it comes with.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub gpus: BTreeMap<String, i64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CustomType {
    Offered(Type),
    /// The series has no such shape, as Compute Engine explains.
    Refused(String),
}

pub enum TypeAnswer<'f> {
    Offered(Cow<'f, Type>),
    /// No zone of the region has it.
    Absent,
    BadShape(&'f str),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub architecture: Option<String>,
    pub disk_gib: Option<i64>,
    pub has_uefi: bool,
    /// `DEPRECATED`, `OBSOLETE` or `DELETED`.
    pub deprecation: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Subnet {
    pub network: String,
    /// An IPv6-only subnet has none.
    pub range: Option<ipnet::IpNet>,
    /// `None` where it is for machines.
    pub purpose: Option<String>,
}

/// Of the account's project to a shared VPC.
#[derive(Clone, Serialize, Deserialize)]
pub struct Attachment {
    pub project: String,
    /// Empty if there is none.
    pub host: String,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    pub limit: i64,
    pub used: i64,
}

impl Facts {
    pub fn machine_type(&self, name: &str) -> Lookup<TypeAnswer<'_>> {
        if is_custom(name) {
            return self.custom_type(name);
        }
        let listed = match self.all_types.peek() {
            Some(all) => all.get(name),
            None => self.types.get(name)?,
        };
        Ok(listed.map_or(TypeAnswer::Absent, |listed| TypeAnswer::Offered(Cow::Borrowed(listed))))
    }

    /// The type, if it is known to exist.
    pub fn offered_type(&self, name: &str) -> Option<Cow<'_, Type>> {
        match self.machine_type(name) {
            Ok(TypeAnswer::Offered(offered)) => Some(offered),
            _ => None,
        }
    }

    /// Whether the type is known not to exist.
    pub fn lacks_type(&self, name: &str) -> bool {
        matches!(self.machine_type(name), Ok(TypeAnswer::Absent))
    }

    /// Put together from the answer of each zone that is up.
    fn custom_type(&self, name: &str) -> Lookup<TypeAnswer<'_>> {
        let ask = |zone: &str| self.custom_types.get(&format!("{zone}/{name}"));
        // All zones are asked before the first gap is acted on, so that they share a round.
        let answers: Vec<_> = self.locations.get()?.zones_up().map(ask).collect();
        let mut whole: Option<Type> = None;
        let mut refusal = None;
        for answer in answers {
            match answer? {
                Some(CustomType::Offered(in_zone)) => {
                    whole.get_or_insert_with(|| in_zone.clone()).zones.extend(in_zone.zones.iter().cloned());
                }
                Some(CustomType::Refused(why)) => refusal = Some(TypeAnswer::BadShape(why)),
                None => {}
            }
        }
        Ok(whole.map(|whole| TypeAnswer::Offered(Cow::Owned(whole))).or(refusal).unwrap_or(TypeAnswer::Absent))
    }

    /// Whether the zone is known to lack the disk type.
    pub fn lacks_disk_type(&self, disk_type: &str, zone: &str) -> bool {
        self.disk_types.get(disk_type).is_ok_and(|zones| zones.is_none_or(|zones| !zones.contains(zone)))
    }

    /// Whether the project or the region is known not to exist.
    pub fn is_nowhere(&self) -> bool {
        self.locations.peek().is_some_and(|locations| locations.zones.is_empty())
    }
}
