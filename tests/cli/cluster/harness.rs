//! A running webhook, a stand-in HTTP server, and objects to review.

use std::fs::File;
use std::process::Child;
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::Duration;

use axum::http::{HeaderMap, Method, StatusCode, Uri};
use serde_json::{Value, json};

use crate::support::{BINARY, Sandbox};

pub static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
/// The providerSpec of a Machine, a MachineSet and a ControlPlaneMachineSet, and the failure domains of the last.
pub const MACHINE: &str = "/spec/providerSpec/value";
pub const SET: &str = "/spec/template/spec/providerSpec/value";
pub const CONTROL_PLANE: &str = "/spec/template/machines_v1beta1_machine_openshift_io/spec/providerSpec/value";
pub const DOMAINS: &str = "/spec/template/machines_v1beta1_machine_openshift_io/failureDomains/openstack";

#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let pause = || thread::sleep(Duration::from_millis(50));
    (0..1200).find_map(|_| attempt().or_else(|| (pause(), None).1)).expect("it never happened")
}

/// The first object of this kind in a YAML stream.
pub fn object(yaml: &str, kind: &str) -> Value {
    let mut documents = yaml.split("\n---\n").filter(|text| text.lines().any(|line| line == format!("kind: {kind}")));
    serde_saphyr::from_str(documents.next().unwrap()).unwrap()
}

pub fn example(sandbox: &Sandbox, cloud: &str, kind: &str) -> Value {
    object(&sandbox.read(format!("examples/{cloud}/cluster.yaml")), kind)
}

/// A copy in which the member `path` of the block at `base` is set.
pub fn with(object: &Value, base: &str, path: &str, value: impl Into<Value>) -> Value {
    let mut copy = object.clone();
    let place = path.split('/').fold(copy.pointer_mut(base).unwrap(), |place, key| match key.parse::<usize>() {
        Ok(index) => &mut place[index],
        Err(_) => &mut place[key],
    });
    *place = value.into();
    copy
}

/// Writes tls.crt and tls.key, and returns the certificate.
pub fn issue_certificate(sandbox: &Sandbox) -> String {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    sandbox.write("tls.key", issued.signing_key.serialize_pem());
    sandbox.write("tls.crt", issued.cert.pem());
    issued.cert.pem()
}

pub fn trusting(certificate: &str) -> reqwest::Client {
    let builder = reqwest::Client::builder().no_proxy().tls_built_in_root_certs(false);
    builder.add_root_certificate(reqwest::Certificate::from_pem(certificate.as_bytes()).unwrap()).build().unwrap()
}

pub struct Webhook<'s> {
    pub process: Child,
    pub url: String,
    pub certificate: String,
    pub client: reqwest::Client,
    sandbox: &'s Sandbox,
}

impl<'s> Webhook<'s> {
    pub fn start(sandbox: &'s Sandbox, flags: &str) -> Self {
        let certificate = issue_certificate(sandbox);
        let arguments = format!("webhook --listen 127.0.0.1:0 --tls-cert tls.crt --tls-key tls.key {flags}");
        let log = File::create(sandbox.path("webhook.log")).unwrap();
        let process = sandbox.command(BINARY).args(arguments.split_whitespace()).stderr(log).spawn().unwrap();
        let mut webhook = Self { process, url: String::new(), client: trusting(&certificate), certificate, sandbox };
        webhook.url = format!("https://{}", webhook.logged("listening")["address"].as_str().unwrap());
        webhook
    }

    pub fn log(&self) -> String {
        self.sandbox.read("webhook.log")
    }

    /// Waits for a line with this message. Every line must be JSON.
    pub fn logged(&self, message: &str) -> Value {
        eventually(|| {
            let log = self.log();
            let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
            lines.map(|line| serde_json::from_str::<Value>(line).expect(line)).find(|it| it["message"] == message)
        })
    }

    /// A GET, or a POST if there is a body.
    pub fn send(&self, path: &str, body: Option<String>) -> reqwest::Result<(u16, String)> {
        let url = format!("{}{path}", self.url);
        let request = body.map_or(self.client.get(&url), |body| self.client.post(&url).body(body));
        RUNTIME.block_on(async {
            let reply = request.send().await?;
            Ok((reply.status().as_u16(), reply.text().await?))
        })
    }

    pub fn review(&self, timeout: &str, mut request: Value) -> Answer {
        request["uid"] = "the-uid".into();
        let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
        let (status, text) = self.send(&format!("/validate?timeout={timeout}"), Some(review.to_string())).unwrap();
        assert_eq!(status, 200, "{text}");
        let reply: Value = serde_json::from_str(&text).unwrap();
        assert_eq!([&reply["apiVersion"], &reply["kind"]], [&review["apiVersion"], &review["kind"]]);
        let response = &reply["response"];
        assert_eq!(response["uid"], "the-uid");
        let warnings = response["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str);
        Answer {
            allowed: response["allowed"].as_bool().unwrap(),
            refusal: response["status"]["message"].as_str().unwrap_or_default().to_owned(),
            warnings: warnings.collect::<Vec<_>>().join("\n"),
        }
    }

    pub fn create(&self, object: &Value) -> Answer {
        self.review("30s", json!({"operation": "CREATE", "object": object, "oldObject": null}))
    }

    pub fn update(&self, old: &Value, new: &Value) -> Answer {
        self.review("30s", json!({"operation": "UPDATE", "object": new, "oldObject": old}))
    }
}

impl Drop for Webhook<'_> {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[derive(Debug)]
pub struct Answer {
    pub allowed: bool,
    pub refusal: String,
    pub warnings: String,
}

impl Answer {
    #[track_caller]
    pub fn passes(self) {
        assert!(self.allowed && self.warnings.is_empty(), "{self:?}");
    }

    #[track_caller]
    pub fn warns(self, text: &str) -> Self {
        assert!(self.allowed && self.warnings.contains(text), "no warning of {text:?}: {self:?}");
        self
    }

    #[track_caller]
    pub fn refuses(self, text: &str) -> Self {
        assert!(!self.allowed && self.refusal.contains(text), "no refusal of {text:?}: {self:?}");
        self
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    pub url: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    #[cfg_attr(not(feature = "openstack"), expect(dead_code, reason = "only the proxy to the lab passes it on"))]
    pub body: String,
}

impl Call {
    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }
}

/// A plain HTTP server on loopback that remembers its calls.
pub struct StandIn {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
    server: tokio::task::JoinHandle<()>,
}

impl StandIn {
    /// `answer` gives the status, the body, and a Keystone token or nothing.
    pub fn start(answer: impl Fn(&Call) -> (u16, Value, String) + Send + Sync + 'static) -> Self {
        let (calls, answer) = (Arc::<Mutex<Vec<Call>>>::default(), Arc::new(answer));
        let seen = calls.clone();
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
            let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().to_owned()));
            let call = Call { method: method.to_string(), url: uri.to_string(), headers: headers.collect(), body };
            seen.lock().unwrap().push(call.clone());
            let (status, body, token) = tokio::task::spawn_blocking(move || answer(&call)).await.unwrap();
            (StatusCode::from_u16(status).unwrap(), [("x-subject-token", token)], axum::Json(body))
        };
        let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = RUNTIME.spawn(async { _ = axum::serve(listener, axum::Router::new().fallback(handler)).await });
        Self { url, calls, server }
    }

    /// The calls whose URL contains `text`.
    pub fn calls(&self, text: &str) -> Vec<Call> {
        self.calls.lock().unwrap().iter().filter(|call| call.url.contains(text)).cloned().collect()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.abort();
    }
}
