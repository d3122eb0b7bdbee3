//! Spoils every request of a run in turn, and holds the verdict against that of the unspoilt run.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use crate::support::mock::{Delivery, Mock, Reply, Request, Server, refusal};
use crate::support::pools::{example_set, prepare, set_fact};
use crate::support::{CLOUDS, Run};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Unauthorised,
    Denied,
    Throttled,
    ServerError,
    Hang,
    Reset,
    /// The connection closes half way through the body.
    CutOff,
    /// Half the body, with a length to match.
    Truncated,
    Html,
    EmptyObject,
    Redirect,
    LinkLoops,
    LinkLeadsAway,
}

use Fault::*;

/// One of these costs nothing but time.
const PASSING: [Fault; 7] = [Throttled, ServerError, Hang, Reset, CutOff, Truncated, Html];
const LASTING: [Fault; 6] = [Unauthorised, Denied, EmptyObject, Redirect, LinkLoops, LinkLeadsAway];

/// Calls without which a run may pass, provided that it says what went unchecked.
const ADVISORY: [&str; 5] = [
    "PublicIpv4Pools|DescribeKey|/features/|/galleries/.*/versions$",
    "Quota|Describe(Instances|Vpcs|VpcAttribute|Addresses|InternetGateways|NatGateways)|HostedZone|RecordSets|GetCaller|Simulate|DefaultKms",
    "/usages|/resources|/resourcegroups/dns|/checkpolicyrestrictions|/providers/microsoft.[a-z]+$",
    "/rrsets|/services$|:testIamPermissions|/compute/v1/projects/[^/]+(/regions/[^/]+)?$",
    "quota|/ports$",
];

/// The calls that a finding of the broken inputs rests on, besides the sign-in.
const GROUNDS: [(&str, &[&str]); 6] = [
    ("aws-zone-not-offered", &["DescribeInstanceType", "DescribeAvailabilityZones"]),
    ("azure-default-fails", &["/skus"]),
    ("azure-zone-not-found", &["/skus"]),
    ("gcp-zone-not-found", &["/zones"]),
    ("openstack-zone-not-found", &["/os-availability-zone"]),
    ("openstack-flavor-not-found", &["/flavors/detail"]),
];

impl Fault {
    fn applies_to(self, request: &Request) -> bool {
        match self {
            // Where XML is due, this is the same fault as HTML. To two of Google's calls it is an empty list.
            EmptyObject => {
                let is_xml = !request.call().starts_with('/') && request.header("x-amz-target").is_empty();
                !is_xml && !["/rrsets", ":testIamPermissions"].iter().any(|end| request.call().ends_with(end))
            }
            LinkLoops => request.is_later_page(),
            // AWS and GCP page by token, so they have no link to lead anywhere.
            LinkLeadsAway => {
                request.is_later_page() && request.method == "GET" && request.parameter("pageToken").is_empty()
            }
            _ => true,
        }
    }

    fn spoil(self, request: &Request, mut reply: Reply, elsewhere: &str) -> Reply {
        let away = format!("{elsewhere}{}", &request.url[url::Position::BeforePath..]);
        match self {
            Unauthorised => return refusal(request, 401),
            Denied => return refusal(request, 403),
            Throttled => return refusal(request, 429).header("retry-after", "0"),
            ServerError => return refusal(request, 500),
            Html => return Reply::new(200, "<!doctype html><html><body>Sign in to the network<br/></body></html>"),
            EmptyObject => return Reply::new(200, "{}"),
            Redirect => return Reply::new(307, "").header("location", &away),
            Hang => reply.delivery = Delivery::Never,
            Reset => reply.delivery = Delivery::Dropped,
            CutOff => reply.delivery = Delivery::Half,
            Truncated => reply.body.truncate(reply.body.floor_char_boundary(reply.body.len() / 2)),
            LinkLoops if !request.parameter("Marker").is_empty() => {
                reply.body = reply.body.replace("<IsTruncated>false", "<Marker>2</Marker><IsTruncated>true");
            }
            LinkLoops if request.method == "POST" => {
                let token = format!("<nextToken>{}</nextToken>", request.parameter("NextToken"));
                reply.body.insert_str(reply.body.rfind("</").unwrap(), &token);
            }
            LinkLoops | LinkLeadsAway => {
                let link = if self == LinkLoops { request.url.to_string() } else { away };
                let mut body: Value = serde_json::from_str(&reply.body).unwrap();
                (body["next"], body["nextLink"]) = (link.clone().into(), link.into());
                body["nextPageToken"] = request.parameter("pageToken").into();
                reply.body = body.to_string();
            }
        }
        reply
    }
}

struct Case {
    input: String,
    unspoilt: Arc<Run>,
    target: Request,
    fault: Fault,
    always: bool,
}

impl Case {
    fn run(&self, mock: &Mock, elsewhere: &Server) -> Result<(), String> {
        let (fault, always, question, away) = (self.fault, self.always, self.target.question(), elsewhere.url.clone());
        let hits = Arc::new(AtomicUsize::new(0));
        let seen = hits.clone();
        mock.intercept(move |request, reply| {
            let due = request.question() == question && (seen.fetch_add(1, Ordering::SeqCst) == 0 || always);
            if due { fault.spoil(request, reply, &away) } else { reply }
        });
        let run =
            mock.run(&format!("check {} --format json --timeout {}", self.input, if fault == Hang { 6 } else { 60 }));
        let fault = match hits.load(Ordering::SeqCst) {
            _ if elsewhere.connections() > 0 => Some("another host was contacted"),
            0 => Some("the request was never made"),
            7.. => Some("the request was tried too often"),
            2.. if LASTING.contains(&fault) => Some("a lasting fault was tried again"),
            _ => self.misjudged(&run),
        };
        let Self { input, target, fault: spoilt, always, .. } = self;
        fault.map_or(Ok(()), |what| {
            Err(format!(
                "{input}, {spoilt:?} (always: {always}) on {}: {what}\n{:.1500}",
                target.question(),
                run.output()
            ))
        })
    }

    fn misjudged(&self, run: &Run) -> Option<&'static str> {
        if !self.always && PASSING.contains(&self.fault) {
            return (run.stdout != self.unspoilt.stdout || run.code != self.unspoilt.code)
                .then_some("it did not recover");
        }
        let told = |run: &Run| -> BTreeSet<(String, String)> {
            run.findings().iter().map(|it| (it["rule"].as_str().unwrap().to_owned(), it["field"].to_string())).collect()
        };
        let (now, before, call) = (told(run), told(&self.unspoilt), self.target.call());
        let is = |calls: &[&str]| calls.iter().any(|part| call.contains(part));
        let rests_on_it = |(rule, _): &(String, String)| {
            GROUNDS.iter().any(|(own, calls)| own == rule && (is(calls) || self.target.is_sign_in()))
        };
        let unverified = run.json()["unverified"].as_array().unwrap().clone();
        let named = unverified.iter().any(|entry| entry["why"].as_str().unwrap().contains(&call));
        let for_advice = regex::Regex::new(&ADVISORY.join("|")).unwrap().is_match(&call);
        let expected_code = if now.is_empty() { if for_advice { 0 } else { 3 } } else { 1 };
        let checks = [
            (now.is_subset(&before), "a finding was invented"),
            (before.difference(&now).all(rests_on_it), "a finding that does not rest on the call was lost"),
            (run.code == expected_code, "the exit code is wrong"),
            (named || !now.is_empty() && now == before, "the failed call is not named"),
        ];
        checks.into_iter().find(|(holds, _)| !holds).map(|(_, what)| what)
    }
}

/// Runs the cases that `keep` selects by their number, and returns how many that was.
pub fn matrix(new: impl Fn() -> Mock + Sync, inputs: [String; 2], keep: impl Fn(usize) -> bool) -> usize {
    matrix_of_calls(new, inputs, "", keep)
}

/// Only for the calls that match a pattern.
fn matrix_of_calls(
    new: impl Fn() -> Mock + Sync,
    inputs: [String; 2],
    calls: &str,
    keep: impl Fn(usize) -> bool,
) -> usize {
    let calls = regex::Regex::new(calls).unwrap();
    let (mock, mut cases) = (new(), Vec::new());
    for (input, code) in inputs.into_iter().zip([0, 1]) {
        let unspoilt = Arc::new(mock.run(&format!("check {input} --format json")).exits(code));
        let mut requests = mock.server.requests();
        requests.retain(|request| calls.is_match(&request.call()));
        requests.sort_by_key(Request::question);
        for target in requests {
            for fault in PASSING.into_iter().chain(LASTING).filter(|fault| fault.applies_to(&target)) {
                let case = |always| Case {
                    input: input.clone(),
                    unspoilt: unspoilt.clone(),
                    target: target.clone(),
                    fault,
                    always,
                };
                cases.extend([false, true].map(case));
            }
        }
    }
    let cases: Vec<&Case> =
        cases.iter().enumerate().filter(|(number, _)| keep(*number)).map(|(_, case)| case).collect();
    let (next, wrong) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    // Most of a run's time is spent waiting to try again.
    thread::scope(|scope| {
        for _ in 0..cases.len().min(6) {
            scope.spawn(|| {
                let (mock, elsewhere) = (new(), Server::start(None, |_| Reply::new(200, "{}")));
                while let Some(case) = cases.get(next.fetch_add(1, Ordering::SeqCst)) {
                    let verdict = case.run(&mock, &elsewhere);
                    wrong.lock().unwrap().extend(verdict.err());
                }
            });
        }
    });
    let wrong = wrong.into_inner().unwrap();
    let headlines: Vec<&str> = wrong.iter().filter_map(|text| text.lines().next()).collect();
    assert!(
        wrong.is_empty(),
        "{} of {} went wrong:\n{}\n\n{}",
        wrong.len(),
        cases.len(),
        headlines.join("\n"),
        wrong[0]
    );
    cases.len()
}

fn against_stand_in(cloud: &'static str, keep: impl Fn(usize) -> bool) -> usize {
    matrix(
        || Mock::new(cloud),
        ["existing-network", "broken"].map(|name| format!("examples/{cloud}/{name}.yaml")),
        &keep,
    ) + rarer_calls(cloud, keep)
}

/// The look-ups that the examples do not need, with a good and a broken input that do.
fn rarer_calls(cloud: &'static str, keep: impl Fn(usize) -> bool) -> usize {
    let subnets = "platform vpc: {subnets: [{id: subnet-0aaaaaaaaaaaaaaa1}, {id: subnet-0bbbbbbbbbbbbbbb1}]}";
    let (calls, good, broken) = match cloud {
        "aws" => (
            "GetHostedZone|PublicIpv4Pools|DescribeKey|AllowedImages|VpcAssociations",
            format!(
                r#"{subnets}, hostedZone: Z9, publicIpv4Pool: p | facts addressPools {{"found": {{"p": 99, "q": 1}}}} | facts hostedZones {{"Z9": {{"found": {{"domain": "example.com", "vpcs": ["vpc-0123456789abcdef0"]}}}}}} | facts defaultKey>found "k" | facts keys {{"k": {{"found": "Enabled"}}}}"#
            ),
            format!(
                r#"{subnets} | worker amiID: ami-0000000000000000a, additionalSecurityGroupIDs: [sg-0ccccccccccccccc4] | facts securityGroups>found>3>vpc "vpc-2""#
            ),
        ),
        "azure" => {
            ("/features/|/galleries/.*/versions$", "worker encryptionAtHost: true".into(), "worker type: none".into())
        }
        _ => return 0,
    };
    let new = || {
        let mock = Mock::new(cloud);
        for (name, changes) in [("good.yaml", &good), ("broken.yaml", &broken)] {
            prepare(&mock.sandbox, cloud, changes);
            mock.sandbox.write(name, mock.sandbox.read("case.yaml"));
        }
        if cloud == "azure" {
            let id = "/resourcegroups/g/providers/microsoft.compute/galleries/a/images/b";
            set_fact(&mock.sandbox, cloud, &format!("images>{id}"), json!({"found": {"regions": ["westeurope"]}}));
            let mut set = example_set(&mock.sandbox, cloud);
            set["spec"]["template"]["spec"]["providerSpec"]["value"]["image"] = json!({"resourceID": id});
            mock.sandbox.write("good.yaml", format!("{}---\n{set}", mock.sandbox.read("good.yaml")));
        }
        mock
    };
    matrix_of_calls(new, ["good.yaml".into(), "broken.yaml".into()], calls, keep)
}

#[test]
fn a_sample_of_the_matrix() {
    thread::scope(|scope| {
        for cloud in CLOUDS {
            scope.spawn(move || assert!(against_stand_in(cloud, |number| number % 29 == 0) > 8));
        }
    });
}

#[test]
#[ignore = "takes minutes"]
fn the_whole_matrix_has_the_size_that_the_docs_give() {
    let counts = thread::scope(|scope| {
        CLOUDS.map(|cloud| scope.spawn(move || against_stand_in(cloud, |_| true))).map(|run| run.join().unwrap())
    });
    let row = format!("| {} | {} |", counts.map(|count| count.to_string()).join(" | "), counts.iter().sum::<usize>());
    assert!(include_str!("../../../docs/faults.md").contains(&row), "docs/faults.md should have {row}");
}

#[test]
fn a_slow_reply_counts_although_a_second_request_went_out() {
    let mock = Mock::new("azure");
    let (seen, both) = (AtomicUsize::new(0), std::sync::Barrier::new(2));
    mock.intercept(move |request, reply| {
        if !request.is_sign_in() {
            return reply;
        }
        let delivery = if seen.fetch_add(1, Ordering::SeqCst) == 0 { Delivery::Whole } else { Delivery::Never };
        both.wait();
        Reply { delivery, ..reply }
    });
    super::assert_clean(mock.check("install-config --timeout 6"));
}
