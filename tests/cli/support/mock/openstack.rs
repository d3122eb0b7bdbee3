//! Keystone, Nova, Cinder, Glance and Neutron.

use serde_json::{Value, json};

use super::{Reply, Request, TOKEN, entries, items, page, refusal};

const PROJECT: &str = "00000000000000000000000000000000";

pub fn answer(request: &Request, facts: &Value) -> Reply {
    if request.url.path() == "/identity/v3/auth/tokens" {
        return token(request);
    }
    if request.method != "GET" || request.header("x-auth-token") != TOKEN {
        return refusal(request, 401);
    }
    let whole = |key: &str, fact: &str, convert: fn(&Value) -> Value| {
        Reply::new(200, json!({key: items(&facts[fact]["found"]).map(convert).collect::<Value>()}))
    };
    let paged = |key: &str, fact: &str, convert: fn(&Value) -> Value| {
        let (listed, more) = page(request, items(&facts[fact]["found"]).map(convert));
        let next = format!("{}?marker=2", request.url.path());
        let mut body = json!({key: listed});
        if more && key == "images" {
            body["next"] = next.into();
        } else if more {
            body[format!("{key}_links")] = json!([{"rel": "next", "href": request.url.join(&next).unwrap().as_str()}]);
        }
        Reply::new(200, body)
    };
    let quota = |key: &str, fact: &str, used: &str| {
        let rows =
            entries(&facts[fact]["found"]).map(|(name, it)| (name, json!({"limit": it["limit"], used: it["used"]})));
        Reply::new(200, json!({key: rows.collect::<Value>()}))
    };
    let zone = |it: &Value| json!({"zoneName": it["name"], "zoneState": {"available": it["available"]}});
    let path = request.url.path().replace(PROJECT, "{}");
    // The region and the interface come first.
    match path.splitn(4, '/').last().unwrap_or_default() {
        "compute/v2.1/flavors/detail" => paged(
            "flavors",
            "flavors",
            |it| json!({"id": it["id"], "name": it["name"], "vcpus": it["vcpus"], "ram": it["ramMib"], "disk": it["diskGib"], "extra_specs": it.get("extraSpecs").unwrap_or(&json!({}))}),
        ),
        "compute/v2.1/os-availability-zone" => whole("availabilityZoneInfo", "computeZones", zone),
        "compute/v2.1/os-server-groups" => whole(
            "server_groups",
            "serverGroups",
            |it| json!({"id": it["id"], "name": it["name"], "members": vec!["server"; it["members"].as_u64().unwrap_or(0) as usize]}),
        ),
        "network/v2.0/ports" => {
            let subnet = request.parameter("fixed_ips").replace("subnet_id=", "");
            let port = |address| json!({"fixed_ips": [{"subnet_id": subnet, "ip_address": address}]});
            Reply::new(
                200,
                json!({"ports": items(&facts["portAddresses"][&subnet]["found"]).map(port).collect::<Value>()}),
            )
        }
        "compute/v2.1/os-quota-sets/{}/detail" => quota("quota_set", "computeQuota", "in_use"),
        "volumev3/v3/{}/os-availability-zone" => whole("availabilityZoneInfo", "volumeZones", zone),
        "volumev3/v3/{}/types" => paged("volume_types", "volumeTypes", Value::clone),
        "volumev3/v3/{}/os-quota-sets/{}" => quota("quota_set", "volumeQuota", "in_use"),
        "image/v2/images" => paged(
            "images",
            "images",
            |it| json!({"id": it["id"], "name": it["name"], "status": it["status"], "min_disk": it["minDiskGib"]}),
        ),
        "network/v2.0/networks" => paged(
            "networks",
            "networks",
            |it| json!({"id": it["id"], "name": it["name"], "router:external": it["external"]}),
        ),
        "network/v2.0/subnets" => paged("subnets", "subnets", |it| {
            json!({
                "id": it["id"],
                "name": it["name"],
                "network_id": it["network"],
                "cidr": it["cidr"],
                "gateway_ip": it["gateway"],
                "allocation_pools": items(&it["pools"]).map(|pool| json!({"start": pool[0], "end": pool[1]})).collect::<Value>(),
            })
        }),
        "network/v2.0/security-groups" => paged("security_groups", "securityGroups", Value::clone),
        "network/v2.0/floatingips" => paged(
            "floatingips",
            "floatingIps",
            |it| json!({"floating_ip_address": it["address"], "floating_network_id": it["network"], "port_id": null}),
        ),
        "network/v2.0/extensions" => {
            let alias = if facts["trunks"]["found"] == true { "trunk" } else { "qos" };
            Reply::new(200, json!({"extensions": [{"alias": "router"}, {"alias": alias}]}))
        }
        "network/v2.0/quotas/{}/details" => quota("quota", "networkQuota", "used"),
        _ => refusal(request, 404),
    }
}

/// Any credentials will do. The catalog has two regions with two interfaces each, and an endpoint without a region.
fn token(request: &Request) -> Reply {
    let origin = request.url.origin().ascii_serialization();
    let service = |kind: &str| {
        let places = [("north", "public"), ("north", "internal"), ("south", "public"), ("south", "internal")];
        let endpoints = places.map(|(region, interface)| {
            json!({"region": region, "interface": interface, "url": format!("{origin}/{region}/{interface}/{kind}")})
        });
        json!({"type": kind, "endpoints": endpoints})
    };
    let mut catalog = ["compute", "network", "image", "volumev3"].map(service).to_vec();
    catalog.push(json!({"type": "identity", "endpoints": [{"region": null, "interface": "public", "url": origin}]}));
    Reply::new(201, json!({"token": {"project": {"id": PROJECT}, "catalog": catalog}})).header("x-subject-token", TOKEN)
}
