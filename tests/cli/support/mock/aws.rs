//! EC2, IAM, KMS, STS, Elastic Load Balancing and Service Quotas.

use serde_json::{Value, json};

use super::{Reply, Request, entries, items, page};

pub fn answer(request: &Request, facts: &Value) -> Reply {
    let action = request.call();
    let query = |result: Value| {
        Reply::new(
            200,
            format!("<{action}Response><{action}Result>{}</{action}Result></{action}Response>", xml(&result, "member")),
        )
    };
    let asked = |table: &str, name: &str| facts[table][name].get("found");
    match action.as_str() {
        "GetCallerIdentity" => query(json!({"Account": facts["account"]["found"]})),
        "GetInstanceProfile" => match asked("profiles", &request.parameter("InstanceProfileName")) {
            Some(roles) => {
                let roles: Value = items(roles).map(|name| json!({"RoleName": name})).collect();
                query(json!({"InstanceProfile": {"Roles": roles}}))
            }
            None => error(request, 404, "NoSuchEntity", "none"),
        },
        "GetRole" => match asked("roles", &request.parameter("RoleName")) {
            Some(arn) => query(json!({"Role": {"Arn": arn}})),
            None => error(request, 404, "NoSuchEntity", "none"),
        },
        "DescribeLoadBalancers" => {
            let all = items(&facts["networkLoadBalancers"]["found"]).map(|name| json!({"LoadBalancerName": name}));
            let (listed, more) = page(request, all);
            query(json!({"LoadBalancers": listed, "NextMarker": more.then_some("2")}))
        }
        "DescribeKey" => match asked("keys", request.json()["KeyId"].as_str().unwrap_or_default()) {
            Some(state) => Reply::new(200, json!({"KeyMetadata": {"KeyId": "key", "KeyState": state}})),
            None => error(request, 400, "NotFoundException", "none"),
        },
        "GetServiceQuota" | "GetAWSDefaultServiceQuota" => {
            match asked("quotas", request.json()["QuotaCode"].as_str().unwrap_or_default()) {
                Some(limit) => Reply::new(200, json!({"Quota": {"Value": limit}})),
                None => error(request, 400, "NoSuchResourceException", "none"),
            }
        }
        _ => ec2(request, &action, facts),
    }
}

fn ec2(request: &Request, action: &str, facts: &Value) -> Reply {
    let found = |name: &str| &facts[name]["found"];
    let filter: Vec<String> = request
        .parameters()
        .into_iter()
        .filter(|(key, _)| key.starts_with("Filter.1.Value."))
        .map(|(_, value)| value)
        .collect();
    let selected = |(name, _): &(&String, &Value)| filter.is_empty() || filter.contains(name);
    let tags = |of: &Value| entries(of).map(|(key, value)| json!({"key": key, "value": value})).collect::<Value>();
    let types = entries(found("allTypes")).filter(selected);
    let (set, all): (&str, Vec<Value>) = match action {
        "DescribeRegions" => (
            "regionInfo",
            vec![
                json!({"regionName": "eu-west-1"}),
                json!({"regionName": "af-south-1", "optInStatus": "not-opted-in"}),
            ],
        ),
        _ if !request.header("authorization").contains("/eu-west-1/") => {
            return error(request, 401, "AuthFailure", "no");
        }
        "DescribeAvailabilityZones" => {
            let zone = |it: &Value| json!({"zoneName": it["name"], "zoneType": it["kind"], "zoneState": "available"});
            ("availabilityZoneInfo", items(found("zones")).map(zone).collect())
        }
        "DescribeInstanceTypes" => {
            let kind = |(name, it): (&String, &Value)| {
                json!({
                    "instanceType": name,
                    "vCpuInfo": {"defaultVCpus": it["vcpus"]},
                    "memoryInfo": {"sizeInMiB": it["memoryMib"]},
                    "processorInfo": {"supportedArchitectures": it["architectures"]},
                })
            };
            ("instanceTypeSet", types.map(kind).collect())
        }
        "DescribeInstanceTypeOfferings" => {
            let pairs = types.flat_map(|(name, it)| items(&it["zones"]).map(move |zone| (name, zone)));
            (
                "instanceTypeOfferingSet",
                pairs.map(|(name, zone)| json!({"instanceType": name, "location": zone})).collect(),
            )
        }
        "DescribeImages" => {
            let image = |(id, it): (&String, &Value)| {
                json!({
                    "imageId": id,
                    "imageState": it["found"]["state"],
                    "architecture": it["found"]["architecture"],
                    "rootDeviceName": "/dev/xvda",
                    "blockDeviceMapping": [{"deviceName": "/dev/xvda", "ebs": {"volumeSize": it["found"]["rootGib"]}}],
                })
            };
            ("imagesSet", entries(&facts["images"]).filter(selected).map(image).collect())
        }
        "DescribeVpcs" => {
            ("vpcSet", entries(found("vpcs")).map(|(id, it)| json!({"vpcId": id, "tagSet": tags(it)})).collect())
        }
        "DescribeSubnets" => {
            let subnet = |it: &Value| {
                json!({
                    "subnetId": it["id"],
                    "vpcId": it["vpc"],
                    "availabilityZone": it["zone"],
                    "cidrBlock": it["cidr"],
                    "availableIpAddressCount": it["freeAddresses"],
                    "tagSet": tags(&it["tags"]),
                })
            };
            ("subnetSet", items(found("subnets")).map(subnet).collect())
        }
        "DescribeRouteTables" => {
            let table = |it: &Value| {
                let subnets = items(&it["subnets"]).map(|id| json!({"subnetId": id}));
                let associations: Value = subnets.chain([json!({"main": it["main"]})]).collect();
                let gateway = if it["public"] == true { "igw-1" } else { "local" };
                json!({"vpcId": it["vpc"], "associationSet": associations, "routeSet": [{"gatewayId": gateway}]})
            };
            ("routeTableSet", items(found("routeTables")).map(table).collect())
        }
        "DescribeSecurityGroups" => {
            let group = |it: &Value| json!({"groupId": it["id"], "groupName": it["name"], "vpcId": it["vpc"], "tagSet": tags(&it["tags"])});
            ("securityGroupInfo", items(found("securityGroups")).map(group).collect())
        }
        "DescribeInstances" => {
            let on_demand = entries(found("running")).flat_map(|(kind, count)| {
                (0..count.as_u64().unwrap())
                    .map(move |n| json!({"instanceId": format!("i-{kind}-{n}"), "instanceType": kind}))
            });
            let spot = json!({"instanceId": "i-spot", "instanceType": "m5.xlarge", "instanceLifecycle": "spot"});
            ("reservationSet", on_demand.chain([spot]).map(|instance| json!({"instancesSet": [instance]})).collect())
        }
        _ => return error(request, 400, "InvalidAction", action),
    };
    let unpaged = ["DescribeRegions", "DescribeAvailabilityZones"].contains(&action);
    let (listed, more) = if unpaged { (all, false) } else { page(request, all) };
    let body = xml(&json!({set: listed, "nextToken": more.then_some("2")}), "item");
    Reply::new(200, format!("<{action}Response>{body}</{action}Response>"))
}

pub fn error(request: &Request, status: u16, code: &str, message: &str) -> Reply {
    let error = format!("<Error><Code>{code}</Code><Message>{message}</Message></Error>");
    if request.headers.contains_key("x-amz-target") {
        Reply::new(status, json!({"__type": code, "message": message}))
    } else if request.header("authorization").contains("/ec2/") {
        Reply::new(status, format!("<Response><Errors>{error}</Errors></Response>"))
    } else {
        Reply::new(status, format!("<ErrorResponse>{error}</ErrorResponse>"))
    }
}

fn xml(value: &Value, item: &str) -> String {
    let element = |name: &str, inside: &Value| format!("<{name}>{}</{name}>", xml(inside, item));
    match value {
        Value::Object(members) => {
            members.iter().filter(|(_, it)| !it.is_null()).map(|(name, it)| element(name, it)).collect()
        }
        Value::Array(list) => list.iter().map(|it| element(item, it)).collect(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
