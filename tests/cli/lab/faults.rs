//! The fault matrix, through a proxy in front of the lab's clouds.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::{cases, sandbox, variables};
use crate::live::faults::matrix;
use crate::support::mock::{Mock, Reply, Request};

/// A lab, asked each question once.
struct Upstream {
    client: reqwest::Client,
    runtime: tokio::runtime::Runtime,
    /// Azure's and GCP's speak TLS, so their requests come to the proxy directly. Empty for the others.
    origin: String,
    replies: Mutex<HashMap<String, Reply>>,
}

impl Upstream {
    fn new(cloud: &str) -> Self {
        let lab: HashMap<String, String> = variables(cloud).into_iter().collect();
        let bundle = lab
            .get("SSL_CERT_FILE")
            .or(lab.get("LAB_GCP_CA"))
            .map(|path| std::fs::read(path).unwrap())
            .unwrap_or_default();
        let roots = reqwest::Certificate::from_pem_bundle(&bundle).unwrap().into_iter();
        let client = roots.fold(reqwest::Client::builder().no_proxy(), reqwest::ClientBuilder::add_root_certificate);
        let origin =
            lab.get("SHIFTVET_AZURE_ENDPOINT").or(lab.get("SHIFTVET_GCP_ENDPOINT")).cloned().unwrap_or_default();
        Self {
            client: client.build().unwrap(),
            runtime: tokio::runtime::Runtime::new().unwrap(),
            origin,
            replies: Mutex::default(),
        }
    }

    fn answer(&self, request: &Request) -> Reply {
        // Only the signature tells one AWS region from another.
        let region = request.header("authorization").split('/').nth(2).unwrap_or_default();
        let mut replies = self.replies.lock().unwrap();
        let mut reply = replies
            .entry(request.question() + region)
            .or_insert_with(|| self.runtime.block_on(self.fetch(request)))
            .clone();
        if !self.origin.is_empty() {
            reply.body = reply.body.replace(&self.origin, &request.url.origin().ascii_serialization());
        }
        reply
    }

    async fn fetch(&self, request: &Request) -> Reply {
        let url = match self.origin.as_str() {
            "" => request.url.to_string(),
            origin => format!("{origin}{}", &request.url[url::Position::BeforePath..]),
        };
        let builder = self.client.request(request.method.parse().unwrap(), url).body(request.body.clone());
        let headers = request.headers.iter().filter(|(name, _)| *name != "host");
        let response =
            headers.fold(builder, |builder, (name, value)| builder.header(name, value)).send().await.unwrap();
        let token = response
            .headers()
            .get("x-subject-token")
            .map(|token| ("x-subject-token".into(), token.to_str().unwrap().into()));
        Reply {
            headers: token.into_iter().collect(),
            ..Reply::new(response.status().as_u16(), response.text().await.unwrap())
        }
    }
}

/// Every eleventh case, or all of them with `SHIFTVET_ALL_FAULTS=1`.
#[test]
#[ignore = "needs the lab"]
fn no_fault_misleads() {
    let step = if std::env::var_os("SHIFTVET_ALL_FAULTS").is_some() { 1 } else { 11 };
    let inputs = [
        ("aws", "aws-existing-subnets", "aws-type-not-in-zone"),
        ("azure", "azure-existing-network", "azure-zone-4"),
        ("gcp", "gcp-zones-and-types", "gcp-bad-zone"),
        ("openstack", "openstack-existing-network", "openstack-bad-zone"),
    ];
    for (cloud, good, broken) in inputs {
        let upstream = Arc::new(Upstream::new(cloud));
        let new = || {
            let upstream = upstream.clone();
            let mut mock = Mock::in_front_of(cloud, sandbox(&[cloud]), None, move |request| upstream.answer(request));
            let names: &[&str] = match cloud {
                "azure" => &["SHIFTVET_AZURE_ENDPOINT", "AZURE_AUTHORITY_HOST"],
                "gcp" => &["SHIFTVET_GCP_ENDPOINT"],
                _ => &["HTTP_PROXY"],
            };
            for name in names {
                mock.sandbox.env(name, &mock.server.url);
            }
            for (name, path) in
                [("good", format!("golden/{good}/install-config")), ("broken", format!("faults/{broken}"))]
            {
                mock.sandbox
                    .write(format!("{name}.yaml"), std::fs::read(cases(cloud).join(format!("{path}.yaml"))).unwrap());
            }
            mock
        };
        let count =
            matrix(new, ["good", "broken"].map(|name| format!("{name}.yaml --openshift-version 4.20")), |number| {
                number % step == 0
            });
        assert!(count * step > 100, "{cloud} had {count} cases");
    }
}
