//! From Google's JSON to facts. `None` means that a reply is not what was asked for, and so says nothing.

use std::collections::BTreeMap;

use serde_json::Value;

use super::facts::{Image, Locations, Subnet, Type, Usage, Zones};
use super::series::Series;

/// A page of one of Compute Engine's lists. An empty one has no `items`, but still says that it is a list.
pub fn compute_items(mut page: Value) -> Option<Vec<Value>> {
    page["kind"].as_str().filter(|kind| kind.ends_with("List"))?;
    members(page["items"].take())
}

/// A page of an aggregated list. Each item is given the name of its zone.
pub fn zonal_items(mut page: Value) -> Option<Vec<Value>> {
    page["kind"].as_str().filter(|kind| kind.ends_with("AggregatedList"))?;
    if list(&page["unreachables"]).next().is_some() {
        return None;
    }
    let by_scope = match page["items"].take() {
        Value::Object(by_scope) => by_scope,
        Value::Null => return Some(Vec::new()),
        _ => return None,
    };
    let mut items = Vec::new();
    for (scope, entry) in &by_scope {
        let Some(zone) = scope.strip_prefix("zones/") else { continue };
        // The items are under the name of their collection, beside or in place of a `warning`.
        for item in entry.as_object()?.values().flat_map(list) {
            let mut item = item.as_object()?.clone();
            item.insert("zone".into(), zone.into());
            items.push(item.into());
        }
    }
    Some(items)
}

/// The other services leave out an empty list, and may have nothing else in the reply.
pub fn optional_members(mut page: Value, key: &str) -> Option<Vec<Value>> {
    members(page.as_object_mut()?.remove(key).unwrap_or_default())
}

fn members(list: Value) -> Option<Vec<Value>> {
    match list {
        Value::Array(items) => Some(items),
        Value::Null => Some(Vec::new()),
        _ => None,
    }
}

/// Every project has zones, so a list of none is no answer.
pub fn locations(zones: &[Value], region: &str) -> Option<Locations> {
    let mut locations = Locations::default();
    for zone in zones {
        let its_region = last_part(&zone["region"])?;
        if its_region == region {
            locations.zones.insert(text(&zone["name"])?, zone["status"].as_str()? == "UP");
        }
        locations.regions.insert(its_region);
    }
    (!zones.is_empty()).then_some(locations)
}

/// From one item for each type and zone. A type that is obsolete in a zone is not offered there.
pub fn types(items: &[Value]) -> Option<BTreeMap<String, Type>> {
    let mut types: BTreeMap<String, Type> = BTreeMap::new();
    for item in items.iter().filter(|item| !matches!(deprecation(item).as_deref(), Some("OBSOLETE" | "DELETED"))) {
        let zone = last_part(&item["zone"])?;
        types.entry(text(&item["name"])?).or_insert(machine_type(item)?).zones.insert(zone);
    }
    Some(types)
}

/// Without its zones.
pub fn machine_type(item: &Value) -> Option<Type> {
    let stated = text(&item["architecture"]).filter(|stated| stated != "ARCHITECTURE_UNSPECIFIED");
    let implied = Series::of(item["name"].as_str()?).architecture().name();
    let gpu = |gpu: &Value| Some((text(&gpu["guestAcceleratorType"])?, gpu["guestAcceleratorCount"].as_i64()?));
    Some(Type {
        vcpus: item["guestCpus"].as_i64()?,
        memory_mib: item["memoryMb"].as_i64()?,
        architecture: stated.unwrap_or_else(|| implied.to_owned()),
        zones: Zones::new(),
        gpus: list(&item["accelerators"]).filter_map(gpu).collect(),
    })
}

pub fn image(body: &Value) -> Option<Image> {
    body["name"].as_str()?;
    Some(Image {
        architecture: text(&body["architecture"]),
        disk_gib: long_number(&body["diskSizeGb"]),
        has_uefi: list(&body["guestOsFeatures"]).any(|feature| feature["type"] == "UEFI_COMPATIBLE"),
        deprecation: deprecation(body),
    })
}

fn deprecation(body: &Value) -> Option<String> {
    text(&body["deprecated"]["state"]).filter(|state| state != "ACTIVE")
}

pub fn subnet(item: &Value) -> Option<(String, Subnet)> {
    let subnet = Subnet {
        network: last_part(&item["network"])?,
        range: item["ipCidrRange"].as_str().and_then(|range| range.parse().ok()),
        purpose: text(&item["purpose"]).filter(|purpose| !matches!(purpose.as_str(), "PRIVATE" | "PRIVATE_RFC_1918")),
    };
    Some((text(&item["name"])?, subnet))
}

/// Of a project or a region. They are floating-point numbers, and the largest stands for no limit.
pub fn quotas(body: &Value) -> Option<BTreeMap<String, Usage>> {
    const UNLIMITED: f64 = 9e18;
    let quota = |quota: &Value| {
        let limit = quota["limit"].as_f64()?;
        let limit = if limit >= UNLIMITED { -1 } else { limit as i64 };
        Some((text(&quota["metric"])?, Usage { limit, used: quota["usage"].as_f64()? as i64 }))
    };
    Some(body["quotas"].as_array()?.iter().filter_map(quota).collect())
}

/// By family. A limit for the region takes the place of one for all regions.
pub fn family_limits(body: &Value, region: &str) -> Option<BTreeMap<String, i64>> {
    let limits = body["consumerQuotaLimits"].as_array()?;
    let mut by_family = BTreeMap::new();
    for bucket in limits.iter().flat_map(|limit| list(&limit["quotaBuckets"])) {
        let dimensions = &bucket["dimensions"];
        let Some(family) = text(&dimensions["vm_family"]).filter(|_| dimensions["zone"].is_null()) else { continue };
        // A limit of zero is left out of the reply.
        let limit = long_number(&bucket["effectiveLimit"]).unwrap_or(0);
        match dimensions["region"].as_str() {
            Some(named) if named == region => drop(by_family.insert(family, limit)),
            Some(_) => {}
            None => drop(by_family.entry(family).or_insert(limit)),
        }
    }
    Some(by_family)
}

pub fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

/// The name at the end of a resource's URL.
fn last_part(url: &Value) -> Option<String> {
    url.as_str()?.rsplit('/').next().map(str::to_owned)
}

/// Google writes 64-bit numbers as text.
fn long_number(value: &Value) -> Option<i64> {
    value.as_str()?.parse().ok()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_aggregated_list_is_whole_or_no_answer() {
        let items = json!({"zones/a": {"warning": {"data": [1]}}, "zones/b": {"diskTypes": [{"name": "pd-ssd"}]}});
        let mut page = json!({"kind": "compute#diskTypeAggregatedList", "items": items});
        assert_eq!(zonal_items(page.clone()).unwrap(), [json!({"name": "pd-ssd", "zone": "b"})]);
        page["unreachables"] = json!(["zones/c"]);
        assert_eq!(zonal_items(page), None);
        assert_eq!(zonal_items(json!({})), None);
        assert_eq!(compute_items(json!([])), None);
    }

    #[test]
    fn a_regions_own_limit_wins_in_either_order() {
        let bucket = |dimensions, limit| json!({"dimensions": dimensions, "effectiveLimit": limit});
        let mut buckets = vec![
            bucket(json!({"vm_family": "C4", "region": "here"}), "24"),
            bucket(json!({"vm_family": "C4", "region": "there"}), "96"),
            bucket(json!({"vm_family": "C4"}), "8"),
        ];
        for _ in 0..2 {
            let body = json!({"consumerQuotaLimits": [{"quotaBuckets": buckets}]});
            assert_eq!(family_limits(&body, "here").unwrap()["C4"], 24);
            buckets.reverse();
        }
    }
}
