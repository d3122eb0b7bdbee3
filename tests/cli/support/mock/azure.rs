//! Microsoft Entra's token endpoint, and Resource Manager.

use serde_json::{Value, json};

use super::{Reply, Request, SUBSCRIPTION, TOKEN, entries, items, page, refusal};

pub fn answer(request: &Request, facts: &Value) -> Reply {
    if request.is_sign_in() {
        return Reply::new(200, json!({"access_token": TOKEN, "token_type": "Bearer"}));
    }
    if (request.method != "GET" && !request.url.path().ends_with("/checkpolicyrestrictions"))
        || request.header("authorization") != format!("Bearer {TOKEN}")
    {
        return refusal(request, 401);
    }
    let missing = |code: &str| Reply::new(404, json!({"error": {"code": code, "message": "There is none."}}));
    let Some(path) = request.url.path().strip_prefix(&format!("/subscriptions/{SUBSCRIPTION}")) else {
        return missing("SubscriptionNotFound");
    };
    let list = |all: Vec<Value>| {
        let (listed, more) = page(request, all);
        Reply::new(200, json!({"value": listed, "nextLink": more.then(|| format!("{}&$skiptoken=2", request.url))}))
    };
    match path.rsplit('/').next().unwrap_or_default() {
        "locations" => list(vec![json!({"name": "northeurope"}), json!({"name": "westeurope"})]),
        "skus" if request.parameter("$filter").contains("atlantis") => list(Vec::new()),
        "skus" => {
            let filter = request.parameter("$filter");
            let region = filter.split('\'').nth(1).unwrap_or_default();
            list(entries(&facts["sizes"]["found"]).map(|(_, size)| sku(size, region)).collect())
        }
        "usages" => {
            let usage = |(_, it): (_, &Value)| {
                json!({
                    "name": {"value": it["name"], "localizedValue": it["label"]},
                    "limit": it["limit"],
                    "currentValue": it["used"],
                    "unit": "Count",
                })
            };
            let fact = if path.contains("/microsoft.network/") { "networkUsages" } else { "usages" };
            list(entries(&facts[fact]["found"]).map(usage).collect())
        }
        "checkpolicyrestrictions" => Reply::new(200, restrictions(path, &request.json(), facts)),
        "versions" if path.contains("/galleries/") => {
            let regions = &facts["images"][path.trim_end_matches("/versions")]["found"]["regions"];
            list(vec![version(regions, false), version(&json!(["westeurope"]), true)])
        }
        "virtualnetworks" => {
            let network = |(id, _): (&String, _)| {
                let mut body = resource(id, facts).unwrap();
                (body["id"], body["name"]) =
                    (json!(format!("/subscriptions/{SUBSCRIPTION}{id}")), json!(id.rsplit('/').next()));
                body
            };
            list(entries(&facts["networks"]).map(network).collect())
        }
        "dnszones" => {
            let zone = |it: &Value| {
                let (group, name) = it.as_str().unwrap().split_once('/').unwrap();
                json!({"id": format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/{group}/providers/x"), "name": name})
            };
            list(items(&facts["dnsZones"]["found"]).map(zone).collect())
        }
        "resources" => list(Vec::new()),
        "versions" => Reply::new(200, json!([{"name": "1.0.0"}])),
        _ => resource(path, facts).map_or_else(|| missing("ResourceNotFound"), |body| Reply::new(200, body)),
    }
}

fn version(regions: &Value, is_excluded: bool) -> Value {
    let regions: Value =
        items(regions).map(|name| json!({"name": name.as_str().unwrap().replace("europe", " Europe")})).collect();
    json!({"location": "westeurope", "properties": {"publishingProfile": {"targetRegions": regions, "excludeFromLatest": is_excluded}}})
}

fn restrictions(path: &str, question: &Value, facts: &Value) -> Value {
    let machine = &question["resourceDetails"]["resourceContent"];
    let group = path.split("/providers/").next();
    let key =
        json!({"group": group, "size": machine["properties"]["hardwareProfile"]["vmSize"], "tags": machine["tags"]});
    let denials = || items(&facts["policyDenials"][key.to_string()]["found"]);
    let policy =
        |it: &Value| json!({"policyAssignmentId": format!("/policyAssignments/{}", it["policy"].as_str().unwrap())});
    let field = |(pending, of): (&Value, &str)| {
        let own = denials().filter(|it| it["of"] == of);
        let rules: Value =
            own.map(|it| json!({"result": "Deny", "values": pending["values"], "policy": policy(it)})).collect();
        json!({"field": pending["field"], "restrictions": rules})
    };
    let evaluations: Value =
        denials().map(|it| json!({"policyInfo": policy(it), "evaluationResult": "NonCompliant"})).collect();
    json!({
        "fieldRestrictions": items(&question["pendingFields"]).zip(["size", "location"]).map(field).collect::<Value>(),
        "contentEvaluationResult": {"policyEvaluations": evaluations},
    })
}

fn sku(size: &Value, region: &str) -> Value {
    let capabilities: Value =
        entries(&size["capabilities"]).map(|(name, value)| json!({"name": name, "value": value})).collect();
    let closed = size
        .get("restrictedZones")
        .map(|zones| json!({"type": "Zone", "values": [region], "restrictionInfo": {"zones": zones}}));
    let barred = size.get("restricted").map(|_| json!({"type": "Location", "values": [region], "reasonCode": "Novel"}));
    let ultra = json!({"name": null, "Name": size["ultraZones"], "capabilities": [{"name": "UltraSSDAvailable", "value": "True"}]});
    json!({
        "resourceType": "virtualMachines",
        "name": size["name"],
        "family": size["family"],
        "locationInfo": [{"location": region.to_uppercase(), "zones": size["zones"], "zoneDetails": [ultra]}],
        "capabilities": capabilities,
        "restrictions": closed.into_iter().chain(barred).collect::<Value>(),
    })
}

fn resource(path: &str, facts: &Value) -> Option<Value> {
    let found = |table: &str| facts[table][path].get("found");
    let network = found("networks").map(|it| {
        let subnet = |it: &Value| {
            let taken: Value = (0..it["addressesInUse"].as_u64().unwrap_or(0)).map(|n| json!({"id": format!("/nic-{n}/ip")})).collect();
            json!({"name": it["name"], "properties": {"addressPrefixes": it["prefixes"], "ipConfigurations": taken}})
        };
        json!({"location": it["location"], "properties": {"subnets": items(&it["subnets"]).map(subnet).collect::<Value>()}})
    });
    let image = found("images").map(|it| {
        let plan = it.get("plan").map(|plan| json!({"publisher": plan[0], "product": plan[1], "name": plan[2]}));
        json!({"name": "image", "location": "westeurope", "properties": {
            "hyperVGeneration": it["generation"],
            "architecture": it["architecture"],
            "osDiskImage": {"operatingSystem": "Linux", "sizeInGb": it["diskGib"]},
            "plan": plan,
            "purchasePlan": plan.as_ref().filter(|_| path.contains("/galleries/")),
            "osState": if it["specialized"] == true { "Specialized" } else { "Generalized" },
        }})
    });
    let agreement = found("agreements").map(|accepted| json!({"properties": {"accepted": accepted}}));
    let gallery_version = found("images").filter(|_| path.contains("/galleries/") && path.contains("/versions/"));
    let gallery_version = gallery_version.map(|it| version(&it["regions"], false));
    let record = found("dnsRecords").map(|_| json!({"name": "api"}));
    let registration = found("registrations").map(|state| {
        if path.contains("/features/") {
            json!({"properties": {"state": state}})
        } else {
            json!({"registrationState": state})
        }
    });
    network.or(gallery_version).or(image).or(agreement).or(record).or(registration).or(found("resources").cloned())
}
