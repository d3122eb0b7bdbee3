//! EC2, IAM, KMS, STS, Route 53, Elastic Load Balancing and Service Quotas.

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
        "GetCallerIdentity" => query(json!({"Account": facts["account"]["found"], "Arn": facts["caller"]["found"]})),
        "SimulatePrincipalPolicy" => {
            let [principal, instance_type] = ["PolicySourceArn", "ContextEntries.member.2.ContextKeyValues.member.1"]
                .map(|key| request.parameter(key));
            let refusals = &facts["refusals"][format!("{principal} {instance_type}")]["found"];
            let actions = request.parameters().into_iter().filter(|(key, _)| key.starts_with("ActionNames."));
            let results = actions.map(|(_, action)| {
                json!({
                    "EvalActionName": action,
                    "EvalDecision": if refusals[&action].is_null() { "allowed" } else { "implicitDeny" },
                    "OrganizationsDecisionDetail": {"AllowedByOrganizations": refusals[&action] != "organization"},
                })
            });
            let (listed, more) = page(request, results);
            query(json!({"EvaluationResults": listed, "IsTruncated": more, "Marker": more.then_some("2")}))
        }
        "ListHostedZonesByName" | "ListResourceRecordSets" | "GetHostedZone" => route53(request, &action, facts),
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
            let all = items(&facts["networkLoadBalancers"]["found"]).map(|name| {
                let zones = items(&facts["networkBalancerZones"]["found"][name.as_str().unwrap()]);
                json!({"LoadBalancerName": name, "AvailabilityZones": zones.map(|zone| json!({"ZoneName": zone})).collect::<Value>()})
            });
            let (listed, more) = page(request, all);
            query(json!({"LoadBalancers": listed, "NextMarker": more.then_some("2")}))
        }
        "DescribeKey" => match asked("keys", request.json()["KeyId"].as_str().unwrap_or_default()) {
            Some(state) => Reply::new(
                200,
                json!({"KeyMetadata": {"KeyId": "key", "KeyState": state, "KeySpec": asked("keySpecs", request.json()["KeyId"].as_str().unwrap())}}),
            ),
            None => error(request, 400, "NotFoundException", "none"),
        },
        "GetServiceQuota" | "GetAWSDefaultServiceQuota" => {
            let code = request.json()["QuotaCode"].as_str().unwrap_or_default().to_owned();
            let service =
                if ["L-F678F1CE", "L-A4707A72", "L-FE5A380F"].contains(&code.as_str()) { "vpc" } else { "ec2" };
            match asked("quotas", &code).filter(|_| request.json()["ServiceCode"] == service) {
                Some(limit) => Reply::new(200, json!({"Quota": {"Value": limit}})),
                None => error(request, 400, "NoSuchResourceException", "none"),
            }
        }
        _ => ec2(request, &action, facts),
    }
}

/// Like Route 53, each list goes on past what was asked for.
fn route53(request: &Request, action: &str, facts: &Value) -> Reply {
    if !request.header("authorization").contains("/us-east-1/route53/") {
        return error(request, 403, "SignatureDoesNotMatch", "Credential should be scoped to a valid region");
    }
    let id = request.url.path().split('/').nth(3).unwrap_or_default();
    let zone = |id: &str, domain: &str, is_private: bool| json!({"Id": format!("/hostedzone/{id}"), "Name": format!("{domain}."), "CallerReference": "r", "Config": {"PrivateZone": is_private}});
    let body = match action {
        "ListHostedZonesByName" => {
            let domain = request.parameter("dnsname");
            let own =
                items(&facts["publicZones"][&domain]["found"]).map(|id| zone(id.as_str().unwrap(), &domain, false));
            let others = [zone("ZPRIVATE", &domain, true), zone("ZBELOW", &format!("ci.{domain}"), false)];
            xml(&json!({"HostedZones": own.chain(others).collect::<Value>(), "MaxItems": 100}), "HostedZone")
        }
        "ListResourceRecordSets" => {
            let domain = request.parameter("name");
            let below = items(&facts["records"][format!("{id}/{domain}")]["found"])
                .map(|name| name.as_str().unwrap().replace('*', "\\052"));
            let names = [domain.clone()].into_iter().chain(below).chain([format!("api.x{domain}")]);
            let records: Value = names.map(|name| json!({"Name": format!("{name}."), "Type": "A"})).collect();
            xml(&json!({"ResourceRecordSets": records, "MaxItems": 300}), "ResourceRecordSet")
        }
        _ => {
            let Some(it) = facts["hostedZones"][id].get("found") else {
                return error(request, 404, "NoSuchHostedZone", "none");
            };
            let vpcs: Value = items(&it["vpcs"]).map(|id| json!({"VPCId": id})).collect();
            xml(&json!({"HostedZone": zone(id, it["domain"].as_str().unwrap(), true), "VPCs": vpcs}), "VPC")
        }
    };
    Reply::new(200, format!("<{action}Response>{body}</{action}Response>"))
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
    let single = |body: Value| Reply::new(200, format!("<{action}Response>{}</{action}Response>", xml(&body, "item")));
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
        "GetEbsDefaultKmsKeyId" => return single(json!({"kmsKeyId": found("defaultKey")})),
        "GetAllowedImagesSettings" => return single(json!({"state": found("allowedImages")})),
        "DescribeVpcAttribute" => {
            let name = request.parameter("Attribute");
            let value = &facts["vpcAttributes"][format!("{}/{name}", request.parameter("VpcId"))]["found"];
            return single(json!({name: {"value": value}}));
        }
        "DescribeAddresses" => {
            let own = (0..found("elasticIps").as_u64().unwrap()).map(|_| json!({"publicIpv4Pool": "amazon"}));
            let uncounted = [json!({"publicIpv4Pool": "ipv4pool-ec2-1"}), json!({"serviceManaged": "alb"})];
            return single(json!({"addressesSet": own.chain(uncounted).collect::<Value>()}));
        }
        "DescribePlacementGroups" => {
            let group = |(name, count): (_, &Value)| json!({"groupName": name, "strategy": if *count == 0 { "cluster" } else { "partition" }, "partitionCount": count});
            return single(json!({"placementGroupSet": entries(found("partitions")).map(group).collect::<Value>()}));
        }
        "DescribeInternetGateways" => {
            let gateway = |(id, owner)| json!({"internetGatewayId": id, "ownerId": owner});
            ("internetGatewaySet", entries(found("gatewayOwners")).map(gateway).collect())
        }
        "DescribeNatGateways" => {
            let gateway = |(n, subnet), state| json!({"natGatewayId": format!("nat-{state}-{n}"), "subnetId": subnet, "state": state});
            let listed = items(found("natGateways")).enumerate();
            ("natGatewaySet", listed.flat_map(|it| [gateway(it, "available"), gateway(it, "deleted")]).collect())
        }
        "DescribePublicIpv4Pools" => {
            let pool = |(id, free)| json!({"poolId": id, "totalAvailableAddressCount": free});
            ("publicIpv4PoolSet", entries(found("addressPools")).map(pool).collect())
        }
        "DescribeSecurityGroupVpcAssociations" => {
            let vpcs = items(&facts["groupAssociations"][&filter[0]]["found"]);
            ("securityGroupVpcAssociationSet", vpcs.map(|vpc| json!({"vpcId": vpc, "state": "associated"})).collect())
        }
        "DescribeCapacityReservations" => {
            let reservation = |(id, it): (_, &Value)| {
                json!({
                    "capacityReservationId": id,
                    "state": it["state"],
                    "instanceType": it["instanceType"],
                    "availabilityZone": it["zone"],
                    "tenancy": it["tenancy"],
                    "totalInstanceCount": it["places"],
                    "availableInstanceCount": it["freePlaces"],
                })
            };
            ("capacityReservationSet", entries(found("reservationTerms")).map(reservation).collect())
        }
        "DescribeHosts" => {
            let host = |(id, zone): (&String, _)| {
                let served = found("hostTypes")[id].as_str().unwrap();
                let key = if served.contains('.') { "instanceType" } else { "instanceFamily" };
                json!({"hostId": id, "availabilityZone": zone, "hostProperties": {key: served}})
            };
            ("hostSet", entries(found("hosts")).map(host).collect())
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
                    "networkInfo": {"efaSupported": it["efa"], "ipv6Supported": it["ipv6"]},
                    "gpuInfo": it["gpuModel"].as_str().and_then(|model| model.split_once(' ')).map(|(maker, name)| {
                        json!({"gpus": [{"manufacturer": maker, "name": name, "count": it["gpus"]}]})
                    }),
                    "supportedUsageClasses": it["usageClasses"],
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
                    "imageAllowed": it["found"]["allowed"],
                    "imageState": it["found"]["state"],
                    "architecture": it["found"]["architecture"],
                    "rootDeviceName": "/dev/xvda",
                    "blockDeviceMapping": [{"deviceName": "/dev/xvda", "ebs": {"volumeSize": it["found"]["rootGib"]}}],
                })
            };
            ("imagesSet", entries(&facts["images"]).filter(selected).map(image).collect())
        }
        "DescribeVpcs" => (
            "vpcSet",
            entries(found("vpcs"))
                .map(|(id, it)| json!({"vpcId": id, "ownerId": found("vpcOwners")[id], "tagSet": tags(it)}))
                .collect(),
        ),
        "DescribeSubnets" => {
            let subnet = |it: &Value| {
                json!({
                    "subnetId": it["id"],
                    "vpcId": it["vpc"],
                    "availabilityZone": it["zone"],
                    "cidrBlock": it["cidr"],
                    "mapPublicIpOnLaunch": it["givesPublicIps"],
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
