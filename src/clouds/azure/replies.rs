//! From Resource Manager's JSON to facts. What a reply lacks is left out, and fails nothing else in it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::defaults::short_name;
use super::facts::{Denial, Denied, Image, Network, Resource, Size, Subnet, Usage};

/// The capabilities that rules read.
const CAPABILITIES: [&str; 17] = [
    "AcceleratedNetworkingEnabled",
    "CachedDiskBytes",
    "ConfidentialComputingType",
    "CpuArchitectureType",
    "EncryptionAtHostSupported",
    "EphemeralOSDiskSupported",
    "GPUs",
    "HyperVGenerations",
    "LowPriorityCapable",
    "MaxDataDiskCount",
    "MaxResourceVolumeMB",
    "MemoryGB",
    "PremiumIO",
    "TrustedLaunchDisabled",
    "UltraSSDAvailable",
    "vCPUs",
    "vCPUsAvailable",
];

/// Every resource has one, so a reply without it is about no resource.
pub fn location(body: &Value) -> Option<String> {
    body["location"].as_str().map(short_name)
}

/// `GROUP/NAME`, from an id that reads `/subscriptions/ID/resourceGroups/GROUP/…`.
pub fn group_and_name(body: &Value) -> Option<String> {
    Some(format!("{}/{}", body["id"].as_str()?.split('/').nth(4)?, body["name"].as_str()?))
}

pub fn network(body: Value) -> Option<Network> {
    let subnets = items(&body["properties"]["subnets"]).filter_map(subnet).collect();
    Some(Network { location: location(&body)?, subnets })
}

fn subnet(body: &Value) -> Option<Subnet> {
    let properties = &body["properties"];
    let prefixes = text(&properties["addressPrefix"]).into_iter().chain(texts(&properties["addressPrefixes"]));
    Some(Subnet {
        name: text(&body["name"])?,
        prefixes: prefixes.filter_map(|prefix| prefix.parse().ok()).collect(),
        nat_gateway: properties["natGateway"].is_object(),
        addresses_in_use: Some(addresses_in_use(properties)),
    })
}

/// A dual-stack interface has a configuration for each IP family, and only one of them takes an IPv4 address.
fn addresses_in_use(subnet: &Value) -> i64 {
    let ids = items(&subnet["ipConfigurations"]).filter_map(|one| one["id"].as_str());
    let is_dual_stack = texts(&subnet["addressPrefixes"]).any(|prefix| prefix.contains(':'));
    let holder = |id: &str| id.rsplit_once('/').filter(|_| is_dual_stack).map_or(id, |(holder, _)| holder).to_owned();
    ids.map(holder).collect::<BTreeSet<_>>().len() as i64
}

pub fn usage(row: &Value) -> Option<(String, Usage)> {
    let name = text(&row["name"]["value"])?;
    let label = text(&row["name"]["localizedValue"]).unwrap_or_default();
    Some((
        name.to_ascii_lowercase(),
        Usage { name, label, limit: row["limit"].as_i64()?, used: row["currentValue"].as_i64()? },
    ))
}

/// The regions that a version of a gallery image serves, by its own number or `as_latest`.
pub fn regions_of_version(version: &Value, as_latest: bool) -> Vec<String> {
    let (properties, profile) = (&version["properties"], &version["properties"]["publishingProfile"]);
    if properties["provisioningState"] == "Failed" {
        return Vec::new();
    }
    // A region's own setting wins over the version's.
    let is_excluded = |region: &Value| region["excludeFromLatest"].as_bool().or(profile["excludeFromLatest"].as_bool());
    let regions = items(&profile["targetRegions"]).filter(|region| !as_latest || is_excluded(region) != Some(true));
    regions.filter_map(|region| region["name"].as_str().map(short_name)).collect()
}

/// `fields` are those that were asked about, each with its value. `None` for a reply of another kind.
pub fn denials(reply: &Value, fields: &[(&str, &str, Denied)]) -> Option<Vec<Denial>> {
    reply.get("fieldRestrictions").or(reply.get("contentEvaluationResult"))?;
    let name = |policy: &Value| {
        let id = policy["policyAssignmentId"].as_str().unwrap_or_default();
        id.rsplit('/').next().unwrap_or_default().to_owned()
    };
    let mut denials = Vec::new();
    for (field, value, of) in fields {
        let is_own = |entry: &&Value| entry["field"].as_str().is_some_and(|named| named.eq_ignore_ascii_case(field));
        for rule in items(&reply["fieldRestrictions"]).filter(is_own).flat_map(|entry| items(&entry["restrictions"])) {
            let is_listed = texts(&rule["values"]).any(|listed| short_name(&listed) == short_name(value));
            let needs_another = rule["result"] == "Required" && items(&rule["values"]).next().is_some() && !is_listed;
            if (rule["result"] == "Deny" && is_listed) || needs_another {
                denials.push(Denial { policy: name(&rule["policy"]), of: *of });
            }
        }
    }
    for evaluation in items(&reply["contentEvaluationResult"]["policyEvaluations"]) {
        let policy = name(&evaluation["policyInfo"]);
        if evaluation["evaluationResult"] == "NonCompliant" && denials.iter().all(|told| told.policy != policy) {
            denials.push(Denial { policy, of: Denied::Machine });
        }
    }
    Some(denials)
}

pub fn resource(body: Value) -> Option<Resource> {
    Some(Resource {
        location: location(&body)?,
        kind: text(&body["properties"]["encryptionType"]).or(text(&body["sku"]["name"])),
        cluster_tags: cluster_tags(&body["tags"]),
    })
}

pub fn cluster_tags(tags: &Value) -> Vec<String> {
    let Some(tags) = tags.as_object() else { return Vec::new() };
    tags.keys().filter(|key| key.starts_with("kubernetes.io_cluster")).cloned().collect()
}

/// What every kind of image says in the same place.
pub fn image(body: &Value) -> Image {
    let properties = &body["properties"];
    let plan = |key: &str| text(&properties["purchasePlan"][key]).unwrap_or_default();
    Image {
        generation: text(&properties["hyperVGeneration"]),
        architecture: text(&properties["architecture"]),
        disk_gib: properties["storageProfile"]["osDisk"]["diskSizeGB"].as_i64(),
        plan: Some(["publisher", "product", "name"].map(plan)).filter(|[.., name]| !name.is_empty()),
        specialized: properties["osState"] == "Specialized",
        ..Image::default()
    }
}

/// `None` for the SKU of anything but a VM.
pub fn size(sku: &Value, region: &str) -> Option<Size> {
    if sku["resourceType"] != "virtualMachines" {
        return None;
    }
    let in_region = items(&sku["locationInfo"]).find(|info| is_region(&info["location"], region));
    let in_region = in_region.unwrap_or(&Value::Null);
    let mut size = Size {
        name: text(&sku["name"])?,
        family: text(&sku["family"]),
        zones: texts(&in_region["zones"]).collect(),
        restricted: false,
        restricted_zones: Vec::new(),
        ultra_zones: ultra_zones(&in_region["zoneDetails"]),
        capabilities: capabilities(&sku["capabilities"]),
    };
    // Azure is silent about a size without any, and an older facts file about all.
    size.capabilities.entry("GPUs".into()).or_insert_with(|| "0".into());
    for restriction in items(&sku["restrictions"]).filter(|restriction| applies_in(restriction, region)) {
        match restriction["type"].as_str() {
            Some("Location") => size.restricted = true,
            Some("Zone") => size.restricted_zones.extend(texts(&restriction["restrictionInfo"]["zones"])),
            _ => {}
        }
    }
    Some(size)
}

fn capabilities(list: &Value) -> BTreeMap<String, String> {
    let mut capabilities = BTreeMap::new();
    for capability in items(list) {
        if let Some(name) = capability["name"].as_str()
            && CAPABILITIES.contains(&name)
            && let Some(value) = text(&capability["value"])
        {
            capabilities.insert(name.to_owned(), value);
        }
    }
    capabilities
}

fn ultra_zones(zone_details: &Value) -> Vec<String> {
    let mut zones = Vec::new();
    for detail in items(zone_details) {
        let capabilities = capabilities(&detail["capabilities"]);
        if capabilities.get("UltraSSDAvailable").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            // Azure spells this key both ways.
            zones.extend(texts(&detail["Name"]));
            zones.extend(texts(&detail["name"]));
        }
    }
    zones
}

/// A restriction without `values` applies everywhere.
fn applies_in(restriction: &Value, region: &str) -> bool {
    let names_region = |list: &Value| items(list).any(|name| is_region(name, region));
    items(&restriction["values"]).next().is_none()
        || names_region(&restriction["values"])
        || names_region(&restriction["restrictionInfo"]["locations"])
}

fn is_region(name: &Value, region: &str) -> bool {
    name.as_str().is_some_and(|name| short_name(name) == region)
}

pub fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn texts(value: &Value) -> impl Iterator<Item = String> {
    items(value).filter_map(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn size_with(key: &str, value: Value) -> Size {
        size(&json!({"resourceType": "virtualMachines", "name": "Standard_D4s_v3", key: value}), "eastus2").unwrap()
    }

    #[test]
    fn a_sku_gives_its_zones_in_this_region_however_azure_spells_them() {
        let ultra = |value| json!([{"name": "UltraSSDAvailable", "value": value}]);
        let details = json!([
            {"Name": ["3"], "capabilities": ultra("True")},
            {"name": ["1"], "capabilities": ultra("true")},
            {"name": ["2"], "capabilities": ultra("False")},
        ]);
        let regions = json!([
            {"location": "westus", "zones": ["9"]},
            {"location": "East US 2", "zones": ["3", "1", "2"], "zoneDetails": details},
        ]);
        let size = size_with("locationInfo", regions);
        assert_eq!(size.zones, ["3", "1", "2"]);
        assert_eq!(size.ultra_zones, ["3", "1"]);
    }

    #[test]
    fn only_restrictions_of_this_region_or_of_none_count() {
        let restrictions = json!([
            {"type": "Location", "values": ["westus"]},
            {"type": "Zone", "values": ["westus"], "restrictionInfo": {"zones": ["1"]}},
            {"type": "Zone", "values": ["EastUS2"], "restrictionInfo": {"zones": ["2"]}, "reasonCode": "Novel"},
        ]);
        let size = size_with("restrictions", restrictions);
        assert!(!size.restricted);
        assert_eq!(size.restricted_zones, ["2"]);
        assert!(size_with("restrictions", json!([{"type": "Location"}])).restricted);
    }

    #[test]
    fn only_the_capabilities_that_rules_read_are_kept() {
        let listed = json!([{"name": "vCPUs", "value": "4"}, {"name": "ACUs", "value": "160"}, {"name": "MemoryGB"}]);
        assert_eq!(
            size_with("capabilities", listed).capabilities,
            BTreeMap::from([("GPUs".into(), "0".into()), ("vCPUs".into(), "4".into())])
        );
    }

    #[test]
    fn a_disks_sku_is_no_size() {
        assert!(size(&json!({"resourceType": "disks", "name": "Premium_LRS"}), "eastus2").is_none());
    }

    #[test]
    fn a_subnet_has_one_prefix_or_a_list() {
        let prefixes = |properties: Value| -> Vec<String> {
            let subnet = subnet(&json!({"name": "workers", "properties": properties})).unwrap();
            subnet.prefixes.iter().map(ToString::to_string).collect()
        };
        assert_eq!(prefixes(json!({"addressPrefix": "10.0.0.0/24"})), ["10.0.0.0/24"]);
        assert_eq!(prefixes(json!({"addressPrefixes": ["10.0.0.0/24", "fd00::/64"]})), ["10.0.0.0/24", "fd00::/64"]);
    }
}
