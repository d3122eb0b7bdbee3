//! How much is asked, and in how many round trips.

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex};

use super::assert_clean;
use crate::support::CLOUDS;
use crate::support::mock::{Mock, Request};

/// What a run asked, sorted. It signed in at most once, and asked nothing twice.
#[track_caller]
pub fn questions(mock: &Mock) -> BTreeSet<String> {
    let requests = mock.server.requests();
    let distinct: BTreeSet<String> = requests.iter().map(Request::question).collect();
    assert_eq!(distinct.len(), requests.len(), "{distinct:#?}");
    assert_eq!(requests.iter().filter(|request| request.is_sign_in()).count(), usize::from(mock.cloud != "aws"));
    distinct
}

/// No reply of a round is sent until all its requests are in, so a client that waited for one would never finish.
fn answer_in_rounds(mock: &Mock, sizes: &'static [usize]) {
    let (arrived, changed) = (Mutex::new(0), Condvar::new());
    mock.intercept(move |request, reply| {
        if !request.is_later_page() {
            let mut count = arrived.lock().unwrap();
            *count += 1;
            let mut ends = (1..=sizes.len()).map(|rounds| sizes[..rounds].iter().sum::<usize>());
            let end = ends.find(|end| *end >= *count).unwrap_or_default();
            changed.notify_all();
            drop(changed.wait_while(count, |count| *count < end));
        }
        reply
    });
}

#[test]
fn requests_go_side_by_side_in_few_rounds() {
    // The requests of each round, later pages aside. Except on AWS, the first is the sign-in.
    let cases: [(&str, &str, &[usize]); 16] = [
        ("aws", "install-config", &[17, 3]),
        ("aws", "existing-network", &[12, 4]),
        ("aws", "broken", &[17, 5]),
        ("aws", "cluster", &[12]),
        ("azure", "install-config", &[1, 12, 2]),
        ("azure", "existing-network", &[1, 13, 2]),
        ("azure", "broken", &[1, 12, 2]),
        ("azure", "cluster", &[1, 8, 2]),
        ("gcp", "install-config", &[1, 9, 1]),
        ("gcp", "existing-network", &[1, 11, 1]),
        ("gcp", "broken", &[1, 10, 2]),
        ("gcp", "cluster", &[1, 8]),
        ("openstack", "install-config", &[1, 7]),
        ("openstack", "existing-network", &[1, 11, 1]),
        ("openstack", "broken", &[1, 7]),
        ("openstack", "cluster", &[1, 12]),
    ];
    for (cloud, example, sizes) in cases {
        let mock = Mock::new(cloud);
        let expected = mock.check(example);
        let asked: Vec<String> =
            mock.server.requests().iter().filter(|it| !it.is_later_page()).map(Request::call).collect();
        assert_eq!(asked.len(), sizes.iter().sum::<usize>(), "{cloud} {example}: {asked:#?}");
        answer_in_rounds(&mock, sizes);
        assert_eq!(mock.check(example).stdout, expected.stdout, "{cloud} {example}");
        questions(&mock);
    }
}

#[test]
fn connections_are_kept_between_rounds_and_pages() {
    for mock in CLOUDS.map(Mock::new) {
        assert_clean(mock.check("existing-network"));
        let (connections, requests) = (mock.server.connections(), mock.server.requests().len());
        assert!(connections < requests, "{}: {connections} for {requests}", mock.cloud);
    }
}

#[test]
fn a_thousand_manifests_ask_what_one_does() {
    for mock in CLOUDS.map(Mock::new) {
        let cluster = mock.sandbox.read(format!("examples/{}/cluster.yaml", mock.cloud));
        let set = cluster.split("---\n").find(|document| document.contains("\nkind: MachineSet\n")).unwrap();
        let name = set.lines().find_map(|line| line.strip_prefix("  name: ")).unwrap();
        // No quota would hold them all.
        let set = set.replace("replicas: 3", "replicas: 0");
        let [one, thousand] = [1, 1000].map(|count| {
            let copies = (0..count).map(|index| format!("---\n{}", set.replace(name, &format!("set-{index}"))));
            mock.sandbox.write("sets.yaml", copies.collect::<String>());
            assert_eq!(mock.run("check sets.yaml --format json").exits(0).json()["summary"]["objects"], count);
            questions(&mock)
        });
        assert_eq!(one, thousand);
    }
}

#[test]
fn a_whole_folder_and_a_recording_repeat_nothing_either() {
    for mock in CLOUDS.map(Mock::new) {
        let inputs = ["install-config", "existing-network", "broken", "cluster"];
        let inputs = inputs.map(|name| format!("examples/{}/{name}.yaml", mock.cloud)).join(" ");
        mock.run(&format!("check {inputs}")).exits(1);
        questions(&mock);
        mock.run(&format!("facts {inputs} --out own.json")).exits(0);
        // The list of all types answers for the named ones.
        assert!(!questions(&mock).iter().any(|question| question.contains("Name=instance-type")));
    }
}

#[test]
fn offline_opens_no_connection() {
    for mock in CLOUDS.map(Mock::new) {
        mock.check("install-config --offline").exits(0);
        assert_eq!(mock.server.connections(), 0);
    }
}
