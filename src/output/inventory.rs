//! The tables of `list`.

use super::table::table;
use crate::provider::inventory::{NetworkItem, QuotaItem, TypeItem, ZoneItem};

#[derive(serde::Serialize)]
#[serde(untagged)]
pub enum Items {
    Types(Vec<TypeItem>),
    Zones(Vec<ZoneItem>),
    Networks(Vec<NetworkItem>),
    Quota(Vec<QuotaItem>),
}

fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

impl Items {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Types(items) => items.is_empty(),
            Self::Zones(items) => items.is_empty(),
            Self::Networks(items) => items.is_empty(),
            Self::Quota(items) => items.is_empty(),
        }
    }

    pub fn json(&self) -> String {
        format!("{:#}\n", serde_json::json!({"version": 1, "items": self}))
    }

    pub fn text(&self) -> String {
        match self {
            Self::Types(items) => table(["NAME", "CPUS", "GIB", "GPUS", "ARCH", "ZONES"], items.iter().map(type_row)),
            Self::Zones(items) => {
                table(["NAME", "KIND"], items.iter().map(|zone| [zone.name.clone(), zone.kind.to_string()]))
            }
            Self::Networks(items) => {
                table(["NETWORK AND SUBNETS", "RANGE", "DETAIL"], items.iter().flat_map(network_rows))
            }
            Self::Quota(items) => table(["NAME", "LIMIT", "IN USE", "LABEL"], items.iter().map(quota_row)),
        }
    }
}

fn type_row(item: &TypeItem) -> [String; 6] {
    let gpus = match (item.gpus, &item.gpu_model) {
        (Some(0), Some(model)) => format!("part of {model}"),
        (Some(count), Some(model)) => format!("{count} {model}"),
        (count, _) => or_blank(count.filter(|count| *count > 0)),
    };
    let memory = item.memory_gib.map(|gib| (gib * 100.0).round() / 100.0);
    [item.name.clone(), or_blank(item.cpus), or_blank(memory), gpus, or_blank(item.architecture), item.zones.join(" ")]
}

fn network_rows(network: &NetworkItem) -> Vec<[String; 3]> {
    let subnets = network
        .subnets
        .iter()
        .map(|subnet| [format!("  {}", subnet.name), or_blank(subnet.range), subnet.detail.clone()]);
    [[network.name.clone(), String::new(), network.detail.clone()]].into_iter().chain(subnets).collect()
}

fn quota_row(item: &QuotaItem) -> [String; 4] {
    let limit = item.limit.map_or("none".to_owned(), |limit| limit.to_string());
    // A label is often the name, with more words in brackets.
    let words = item.label.split_once('(').map_or("", |(_, words)| words.strip_suffix(')').unwrap_or(words));
    [item.name.clone(), limit, or_blank(item.used), words.to_owned()]
}
