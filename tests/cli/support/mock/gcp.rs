//! Google's token endpoint, Compute Engine, and the other services that are asked.

use serde_json::{Value, json};

use super::{Reply, Request, TOKEN, entries, items, page, refusal};

const PROJECT: &str = "example-project";

pub fn answer(request: &Request, facts: &Value) -> Reply {
    if request.is_sign_in() {
        let issued = "urn:ietf:params:oauth:token-type:access_token";
        let grant =
            json!({"access_token": TOKEN, "token_type": "Bearer", "expires_in": 3600, "issued_token_type": issued});
        return Reply::new(200, grant);
    }
    // A service account signs its own token.
    let bearer = request.header("authorization").strip_prefix("Bearer ").unwrap_or_default();
    if (request.method != "GET" && !request.url.path().ends_with(":testIamPermissions"))
        || !(bearer == TOKEN || bearer.starts_with("eyJ"))
    {
        return refusal(request, 401);
    }
    let parts = request
        .url
        .path_segments()
        .unwrap()
        .map(|part| part.replace("%2F", "/").replace("%40", "@"))
        .collect::<Vec<_>>();
    let parts: Vec<&str> = parts.iter().map(String::as_str).collect();
    let body = match parts[..] {
        ["compute", "v1", "projects", project, "global", "images", ..] => image(project, &parts[6..], facts),
        ["compute", "v1", "projects", PROJECT, ..] => compute(request, &parts[4..], facts),
        ["compute", "v1", "projects", other, ..] => return missing(&format!("projects/{other}")),
        _ => other_service(request, &parts, facts),
    };
    body.map_or_else(|| missing(request.url.path()), |body| Reply::new(200, body))
}

fn missing(resource: &str) -> Reply {
    let message = format!("The resource '{resource}' was not found");
    Reply::new(404, json!({"error": {"code": 404, "message": message, "errors": [{"reason": "notFound"}]}}))
}

fn list(request: &Request, kind: &str, key: &str, all: impl IntoIterator<Item = Value>) -> Value {
    let (listed, more) = page(request, all);
    json!({"kind": kind, key: listed, "nextPageToken": more.then_some("2")})
}

/// `all` are the items of every name, each with its `zone`.
fn aggregated(request: &Request, collection: &str, all: impl Iterator<Item = Value>) -> Value {
    let filter = request.parameter("filter");
    let wanted = filter.split('"').nth(1);
    let mut page =
        list(request, "compute#AggregatedList", "items", all.filter(|it| wanted.is_none_or(|name| it["name"] == name)));
    let mut by_scope = json!({"zones/us-central1-a": {"warning": {"code": "NO_RESULTS_ON_PAGE"}}});
    for item in items(&page["items"]) {
        let in_scope = &mut by_scope[format!("zones/{}", item["zone"].as_str().unwrap())][collection];
        *in_scope = items(in_scope).chain([item]).cloned().collect();
    }
    page["items"] = by_scope;
    page
}

fn compute(request: &Request, path: &[&str], facts: &Value) -> Option<Value> {
    let simple_list = |all: Vec<Value>| list(request, "compute#List", "items", all);
    let subnets = || entries(&facts["subnets"][""]["found"]);
    Some(match path {
        [] => quotas(&facts["projectQuotas"]),
        ["regions", _] => quotas(&facts["regionQuotas"]),
        ["getXpnHost"] => json!({"kind": "compute#project"}),
        ["zones"] => {
            let zone = |name: &str, is_up: bool| {
                let region = format!("https://www.googleapis.com/regions/{}", &name[..name.len() - 2]);
                json!({"name": name, "region": region, "status": if is_up { "UP" } else { "DOWN" }})
            };
            let own = entries(&facts["locations"]["found"]["zones"]).map(|(name, is_up)| zone(name, *is_up == true));
            simple_list(own.chain([zone("us-central1-a", true)]).collect())
        }
        ["aggregated", "machineTypes"] => {
            let listed = entries(&facts["allTypes"]["found"]);
            let all = listed.flat_map(|(name, it)| items(&it["zones"]).map(move |zone| machine_type(name, it, zone)));
            aggregated(request, "machineTypes", all)
        }
        ["aggregated", "diskTypes"] => {
            let all = entries(&facts["diskTypes"])
                .flat_map(|(name, zones)| items(&zones["found"]).map(move |zone| json!({"name": name, "zone": zone})));
            aggregated(request, "diskTypes", all)
        }
        ["aggregated", "acceleratorTypes"] => {
            let all = entries(&facts["gpus"]).flat_map(|(name, by_zone)| {
                entries(&by_zone["found"])
                    .map(move |(zone, most)| json!({"name": name, "zone": zone, "maximumCardsPerInstance": most}))
            });
            aggregated(request, "acceleratorTypes", all)
        }
        ["zones", zone, "machineTypes", name] => {
            let offered = facts["customTypes"][format!("{zone}/{name}")]["found"].get("offered")?;
            machine_type(name, offered, &json!(zone))
        }
        ["regions", _, "subnetworks"] => {
            let subnet = |(name, it): (_, &Value)| {
                let network = format!("https://www.googleapis.com/networks/{}", it["network"].as_str().unwrap());
                json!({"name": name, "network": network, "ipCidrRange": it["range"], "purpose": "PRIVATE"})
            };
            simple_list(subnets().map(subnet).collect())
        }
        ["global", "networks"] => simple_list(subnets().map(|(_, it)| json!({"name": it["network"]})).collect()),
        _ => return None,
    })
}

fn machine_type(name: &str, it: &Value, zone: &Value) -> Value {
    let gpu = |(model, count)| json!({"guestAcceleratorType": model, "guestAcceleratorCount": count});
    let gpus: Value = entries(&it["gpus"]).map(gpu).collect();
    json!({"name": name, "zone": zone, "guestCpus": it["vcpus"], "memoryMb": it["memoryMib"], "accelerators": gpus})
}

fn quotas(fact: &Value) -> Value {
    let quota =
        |(name, it): (_, &Value)| json!({"metric": name, "limit": it["limit"].as_f64(), "usage": it["used"].as_f64()});
    json!({"quotas": entries(&fact["found"]).map(quota).collect::<Value>()})
}

fn image(project: &str, name: &[&str], facts: &Value) -> Option<Value> {
    let it = facts["images"][format!("{project}/{}", name.join("/"))].get("found")?;
    Some(json!({
        "name": name.last(),
        "architecture": it["architecture"],
        "diskSizeGb": it["diskGib"].to_string(),
        "guestOsFeatures": [{"type": "UEFI_COMPATIBLE"}],
    }))
}

fn other_service(request: &Request, path: &[&str], facts: &Value) -> Option<Value> {
    Some(match path {
        ["dns", "v1", "projects", PROJECT, "managedZones"] => {
            let public = entries(&facts["publicDnsZones"]["found"])
                .map(|(domain, name)| json!({"name": name, "dnsName": format!("{domain}."), "visibility": "public"}));
            let private = json!({"name": "inner", "dnsName": "inner.test.", "visibility": "private"});
            list(request, "dns#managedZonesListResponse", "managedZones", [private].into_iter().chain(public))
        }
        ["dns", "v1", "projects", PROJECT, "managedZones", _, "rrsets"] | ["v3", "effectiveTags"] => json!({}),
        ["v1", "projects", _, "serviceAccounts", email] => {
            json!({"email": email, "disabled": facts["serviceAccounts"][email].get("found")? == false})
        }
        ["v1", "projects", _, "locations", ..] => {
            json!({"name": "key", "primary": {"state": facts["keys"][path[1..].join("/")].get("found")?}})
        }
        ["v1beta1", "projects", _, "services"] => {
            let service = |name: &Value| json!({"config": {"name": format!("{}.googleapis.com", name.as_str().unwrap())}, "state": "ENABLED"});
            let (listed, more) = page(request, items(&facts["services"]["found"]).map(service));
            json!({"services": listed, "nextPageToken": more.then_some("2")})
        }
        ["v3", "projects", _] => {
            let is_held = |name: &&Value| facts["permissions"]["found"][name.as_str().unwrap()] == true;
            json!({"permissions": items(&request.json()["permissions"]).filter(is_held).collect::<Vec<_>>()})
        }
        ["v3", "tagValues", "namespaced"] => json!({"name": facts["tags"][request.parameter("name")].get("found")?}),
        ["v1beta1", .., "compute.googleapis.com/cpus_per_vm_family"] => {
            let bucket = |(family, limit): (_, &Value)| json!({"dimensions": {"vm_family": family}, "effectiveLimit": limit.to_string()});
            json!({"consumerQuotaLimits": [{"quotaBuckets": entries(&facts["familyLimits"]["found"]).map(bucket).collect::<Value>()}]})
        }
        _ => return None,
    })
}
