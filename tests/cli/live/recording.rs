//! `shiftvet facts`, and `--facts`.

use serde_json::Value;

use crate::support::CLOUDS;
use crate::support::mock::{Mock, SECRET, refusal};

const EXAMPLES: [&str; 4] = ["install-config", "existing-network", "broken", "cluster"];

fn record(mock: &Mock, example: &str) -> String {
    mock.run(&format!("facts examples/{}/{example}.yaml --out own.json", mock.cloud)).exits(0);
    mock.sandbox.read("own.json")
}

#[test]
fn a_recording_gives_the_findings_of_a_live_run_and_opens_no_connection() {
    for mock in CLOUDS.map(Mock::new) {
        for example in EXAMPLES {
            let live = mock.check(example);
            record(&mock, example);
            mock.server.connections();
            let recorded = mock.check(&format!("{example} --facts own.json")).exits(live.code).json();
            assert_eq!(mock.server.connections(), 0);
            for part in ["findings", "unverified", "machines"] {
                assert_eq!(recorded[part], live.json()[part], "{} {example}", mock.cloud);
            }
        }
    }
}

/// The stand-ins serve the example facts in two pages, so this also shows that every page is read.
#[test]
fn a_recording_is_stamped_sorted_and_holds_the_catalogues() {
    let catalogues: [&[&str]; 4] = [
        &["allTypes", "zones", "subnets", "routeTables", "vpcs", "securityGroups", "networkLoadBalancers", "running"],
        &["sizes", "usages"],
        &["locations", "allTypes", "diskTypes", "regionQuotas", "projectQuotas", "familyLimits", "publicDnsZones"],
        &["flavors", "computeZones", "volumeZones", "volumeTypes", "images", "networks", "subnets", "computeQuota"],
    ];
    for (mock, catalogues) in CLOUDS.map(Mock::new).into_iter().zip(catalogues) {
        let text = record(&mock, "install-config");
        let served = mock.sandbox.read(format!("examples/{}/facts.json", mock.cloud));
        let [own, served] =
            [&text, &served].map(|text| serde_json::from_str::<Value>(text).unwrap()["accounts"][0].take());
        for key in ["cloud", "name", "region", "project"] {
            assert_eq!(own[key], served[key]);
        }
        own["recorded"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        for name in catalogues {
            assert_eq!(own["facts"][name], served["facts"][name], "{name}");
        }
        assert!(!text.contains(SECRET));

        // The same cloud, answering in another order.
        let mut file: Value =
            serde_json::from_str(&mock.sandbox.read(format!("examples/{}/facts.json", mock.cloud))).unwrap();
        let facts = file["accounts"][0]["facts"].as_object_mut().unwrap().values_mut();
        facts.filter_map(|fact| fact.get_mut("found")?.as_array_mut()).for_each(|list| list.reverse());
        mock.sandbox.write(format!("examples/{}/facts.json", mock.cloud), file.to_string());
        let timeless = |text: &str| text.lines().filter(|line| !line.contains("\"recorded\"")).collect::<String>();
        assert_eq!(timeless(&record(&mock, "install-config")), timeless(&text));
    }
}

#[test]
fn a_later_change_of_size_or_zone_is_judged_from_the_recording() {
    for mock in CLOUDS.map(Mock::new) {
        record(&mock, "install-config");
        let recorded = mock.check("broken --facts own.json").exits(1).json();
        assert_eq!(recorded["findings"], mock.check("broken").json()["findings"]);
    }
}

#[test]
fn a_refusal_is_recorded_without_its_secrets_and_never_replaces_a_good_file() {
    for mock in CLOUDS.map(Mock::new) {
        let (reference, quota) = super::calls(mock.cloud);
        mock.intercept(
            move |request, reply| if request.call().contains(quota) { refusal(request, 400) } else { reply },
        );
        let command = format!("facts examples/{}/existing-network.yaml --out own.json", mock.cloud);
        mock.run(&command).exits(0).says("Not recorded: ").says(quota);
        let text = mock.sandbox.read("own.json");
        assert!(text.contains("\"unknown\"") && !text.contains(SECRET), "{text}");
        mock.intercept(
            move |request, reply| if request.call().contains(reference) { refusal(request, 403) } else { reply },
        );
        mock.run(&command).exits(3);
        assert_eq!(mock.sandbox.read("own.json"), text);
    }
}

#[test]
fn an_account_signs_in_with_the_file_that_the_settings_name() {
    for (cloud, key, usual) in
        [("azure", "azureAuthLocation", "osServicePrincipal.json"), ("gcp", "gcpCredentials", "gcp.json")]
    {
        let mock = Mock::new(cloud);
        mock.sandbox.write("keys/own.json", mock.sandbox.read(usual));
        mock.sandbox.write(usual, "not the credentials");
        let clusters = format!("clusters: [{{name: a, paths: [examples/{cloud}/cluster.yaml], account: own}}]");
        mock.sandbox.write(
            "shiftvet.yaml",
            format!("accounts: {{own: {{{key}: keys/own.json, facts: own.json}}}}\n{clusters}\n"),
        );
        mock.run("facts").exits(0);
        mock.run("check --strict").exits(0).says("recorded facts");
    }
}
