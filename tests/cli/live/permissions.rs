//! The policy and the role in docs/credentials.md grant what the collectors call, and nothing else.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

use crate::support::ROOT;
use crate::support::mock::Mock;

/// The list at `pointer` in the one JSON block of the page that has it.
pub fn granted(pointer: &str) -> BTreeSet<String> {
    let page = include_str!("../../../docs/credentials.md");
    let blocks = page
        .split("```json")
        .skip(1)
        .map(|rest| serde_json::from_str::<Value>(rest.split("```").next().unwrap()).unwrap());
    serde_json::from_value(blocks.filter_map(|block| block.pointer(pointer).cloned()).next().unwrap()).unwrap()
}

/// The groups of each match in a cloud's source, joined by slashes.
fn in_source(cloud: &str, pattern: &str) -> BTreeSet<String> {
    let pattern = Regex::new(pattern).unwrap();
    let files = walkdir::WalkDir::new(format!("{ROOT}/src/clouds/{cloud}")).into_iter().flatten();
    // That file names what an installer does, not what shiftvet calls.
    let files = files.filter(|entry| entry.file_name() != "permissions.rs");
    let source: String = files.filter_map(|entry| std::fs::read_to_string(entry.path()).ok()).collect();
    let joined = |found: regex::Captures| {
        found.iter().skip(1).flatten().map(|group| group.as_str()).collect::<Vec<_>>().join("/")
    };
    pattern.captures_iter(&source).map(joined).collect()
}

#[test]
fn the_aws_policy_lists_exactly_the_calls() {
    let mut named = in_source("aws", r#""([a-z0-9]+:[A-Z][A-Za-z0-9]+)""#);
    named.remove("tag:Name");
    // A call is named in messages as IAM names it, so no SDK method may go without a name.
    let plain = |name: &str| name.rsplit(':').next().unwrap().replace('_', "").to_lowercase();
    let methods = in_source("aws", r"\.((?:describe|get|list|simulate)_(?:[a-z0-9_]+))\(\)")
        .into_iter()
        .map(|method| plain(&method));
    assert_eq!(methods.collect::<BTreeSet<_>>(), named.iter().map(|name| plain(name)).collect());
    // This one needs no permission.
    named.remove("sts:GetCallerIdentity");
    assert_eq!(granted("/Statement/0/Action"), named);
}

#[test]
fn the_azure_role_lists_exactly_the_reads() {
    let by_name = in_source("azure", r#""(Microsoft\.\w+)",\s*"([a-z]+[A-Z]\w+)""#);
    let others = [
        "Microsoft.Compute/diskEncryptionSets",
        "Microsoft.Compute/galleries/images",
        "Microsoft.Compute/galleries/images/versions",
        "Microsoft.Compute/images",
        "Microsoft.Compute/locations/publishers/artifacttypes/offers/skus/versions",
        "Microsoft.Compute/locations/usages",
        "Microsoft.Compute/skus",
        "Microsoft.Features/providers/features",
        "Microsoft.Network/dnszones",
        "Microsoft.Network/dnszones/A",
        "Microsoft.Network/dnszones/AAAA",
        "Microsoft.Network/dnszones/CNAME",
        "Microsoft.Network/locations/usages",
        "Microsoft.PolicyInsights/checkPolicyRestrictions",
        "Microsoft.Resources/subscriptions/providers",
        "Microsoft.MarketplaceOrdering/offerTypes/publishers/offers/plans/agreements",
        "Microsoft.Resources/subscriptions/locations",
        "Microsoft.Resources/subscriptions/resourceGroups",
        "Microsoft.Resources/subscriptions/resourceGroups/resources",
    ];
    let kinds = by_name.into_iter().filter(|kind| !kind.ends_with("/offerTypes")).chain(others.map(str::to_owned));
    let role = granted("/Actions");
    assert_eq!(role, kinds.map(|kind| format!("{kind}/read")).collect());

    let mock = Mock::new("azure");
    mock.sandbox.edit("examples/azure/install-config.yaml", "region: westeurope", "region: atlantis");
    mock.sandbox.edit("examples/azure/existing-network.yaml", "region:", "resourceGroupName: dns\n    region:");
    mock.run("check examples/azure").exits(1);
    for request in mock.server.requests().iter().filter(|request| !request.is_sign_in()) {
        // Kinds and names take turns in an address.
        let path = request.url.path();
        let (provider, rest) = path
            .rsplit_once("/providers/")
            .and_then(|(_, rest)| rest.split_once('/'))
            .unwrap_or(("microsoft.resources", &path[1..]));
        let action = format!("{provider}/{}/read", rest.split('/').step_by(2).collect::<Vec<_>>().join("/"));
        assert!(role.iter().any(|granted| granted.eq_ignore_ascii_case(&action)), "{action}");
    }
}

#[test]
fn deploy_asks_for_those_roles_and_mounts_no_other_secret() {
    let read = |cloud| std::fs::read_to_string(format!("{ROOT}/deploy/credentials/{cloud}/request.yaml")).unwrap();
    let requests: [Value; 4] =
        ["aws", "azure", "gcp", "openstack"].map(|cloud| serde_yaml::from_str(&read(cloud)).unwrap());
    let roles = [
        ("/statementEntries/0/action", "/Statement/0/Action"),
        ("/permissions", "/Actions"),
        ("/permissions", "/includedPermissions"),
    ];
    for (request, (asked, documented)) in requests.iter().zip(roles) {
        let asked = request["spec"]["providerSpec"].pointer(asked).unwrap().clone();
        assert_eq!(serde_json::from_value::<BTreeSet<String>>(asked).unwrap(), granted(documented));
    }
    for name in ["webhook", "audit"] {
        let pod = std::fs::read_to_string(format!("{ROOT}/deploy/{name}.yaml")).unwrap();
        assert_eq!(pod.matches("-cloud-credentials").count(), 1);
        for spec in requests.iter().map(|request| &request["spec"]) {
            assert!(pod.contains(spec["secretRef"]["name"].as_str().unwrap()));
            assert!(spec["serviceAccountNames"].as_array().unwrap().contains(&format!("shiftvet-{name}").into()));
        }
    }
}
