//! A loopback HTTP server that can also misbehave in ways that a library would not let it.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;
use url::Url;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub url: Url,
    /// By name in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Request {
    /// The query's parameters and the form's.
    pub fn parameters(&self) -> BTreeMap<String, String> {
        self.url
            .query_pairs()
            .chain(url::form_urlencoded::parse(self.body.as_bytes()))
            .map(|(key, value)| (key.into(), value.into()))
            .collect()
    }

    pub fn parameter(&self, name: &str) -> String {
        self.parameters().remove(name).unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    /// AWS's name for the action, or else the path.
    pub fn call(&self) -> String {
        let target = self.header("x-amz-target").rsplit_once('.').map(|(_, action)| action.to_owned());
        let of_route53 = self.url.path().strip_prefix("/2013-04-01/").map(|path| match path.rsplit('/').next() {
            Some("hostedzonesbyname") => "ListHostedZonesByName".to_owned(),
            Some("rrset") => "ListResourceRecordSets".to_owned(),
            _ => "GetHostedZone".to_owned(),
        });
        target.or(of_route53).or(self.parameters().remove("Action")).unwrap_or_else(|| self.url.path().to_owned())
    }

    /// Equal for two requests that ask the same.
    pub fn question(&self) -> String {
        let (call, path) = (self.call(), self.url.path());
        let path = if call == path || path == "/" { "" } else { path };
        format!("{call}{path} {} {}", self.url.query().unwrap_or_default(), self.body)
    }

    pub fn is_sign_in(&self) -> bool {
        self.url.path().ends_with("/token") || self.url.path().ends_with("/tokens")
    }

    pub fn is_later_page(&self) -> bool {
        let marks = ["nexttoken", "pagetoken", "marker", "skiptoken", "$skiptoken"];
        self.parameters().keys().any(|name| marks.contains(&name.to_lowercase().as_str()))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Delivery {
    #[default]
    Whole,
    /// The connection closes half way through the body.
    Half,
    /// It closes without a word.
    Dropped,
    /// It stays open and silent.
    Never,
}

impl Reply {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, body: body.to_string(), ..Self::default() }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }
}

struct Shared {
    handler: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    log: Mutex<Vec<Request>>,
    connections: AtomicUsize,
    stopped: AtomicBool,
}

pub struct Server {
    pub url: String,
    address: SocketAddr,
    shared: Arc<Shared>,
}

impl Server {
    pub fn start(tls: Option<ServerConfig>, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let url = format!("{}://{address}", if tls.is_some() { "https" } else { "http" });
        let shared = Arc::new(Shared {
            handler: Box::new(handler),
            log: Mutex::default(),
            connections: 0.into(),
            stopped: false.into(),
        });
        let (state, tls, base) = (shared.clone(), tls.map(Arc::new), Url::parse(&url).unwrap());
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !state.stopped.load(Ordering::SeqCst)) {
                state.connections.fetch_add(1, Ordering::SeqCst);
                let (state, tls, base) = (state.clone(), tls.clone(), base.clone());
                _ = stream.set_nodelay(true);
                thread::spawn(move || match tls {
                    Some(tls) => serve(StreamOwned::new(ServerConnection::new(tls).unwrap(), stream), &base, &state),
                    None => serve(stream, &base, &state),
                });
            }
        });
        Self { url, address, shared }
    }

    /// The requests since this was last asked.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.shared.log.lock().unwrap())
    }

    /// How many were opened since this was last asked.
    pub fn connections(&self) -> usize {
        self.shared.connections.swap(0, Ordering::SeqCst)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        _ = TcpStream::connect(self.address);
    }
}

/// A new certificate authority in PEM, and a server that holds its certificate for `host`.
pub fn certified(host: &str) -> (String, ServerConfig) {
    let mut authority = rcgen::CertificateParams::new([]).unwrap();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, "test authority");
    let authority = rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap()).unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = rcgen::CertificateParams::new([host.to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
    (authority.pem(), serving(&certificate, &key))
}

/// As `openssl req -x509` makes it: the server's own certificate is marked as a CA. It ends in `last_year`.
pub fn self_signed(host: &str, last_year: i32) -> (String, ServerConfig) {
    let mut settings = rcgen::CertificateParams::new([host.to_owned()]).unwrap();
    settings.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    settings.not_after = rcgen::date_time_ymd(last_year, 1, 1);
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = settings.self_signed(&key).unwrap();
    (certificate.pem(), serving(&certificate, &key))
}

fn serving(certificate: &rcgen::Certificate, key: &rcgen::KeyPair) -> ServerConfig {
    #[expect(deprecated, reason = "ring is the one provider that the project builds")]
    let builder = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let key = key.serialize_der().try_into().unwrap();
    builder.with_single_cert(vec![certificate.der().clone()], key).unwrap()
}

fn serve(stream: impl Read + Write, base: &Url, state: &Shared) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    while let Some(request) = read(&mut stream, base) {
        state.log.lock().unwrap().push(request.clone());
        let Reply { status, headers, body, delivery } = (state.handler)(&request);
        let sent = match delivery {
            Delivery::Whole => body.len(),
            Delivery::Half => body.len() / 2,
            Delivery::Dropped => break,
            Delivery::Never => return io::copy(&mut stream, &mut io::sink()).map(drop),
        };
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!("HTTP/1.1 {status} Mock\r\n{headers}content-length: {}\r\n\r\n", body.len());
        stream.get_mut().write_all(&[head.as_bytes(), &body.as_bytes()[..sent]].concat())?;
        stream.get_mut().flush()?;
        if delivery == Delivery::Half {
            break;
        }
    }
    Ok(())
}

fn read(stream: &mut impl BufRead, base: &Url) -> Option<Request> {
    let mut lines = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let (method, target) = first.rsplit_once(' ')?.0.split_once(' ')?;
    let header =
        |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()));
    let headers: BTreeMap<_, _> = lines.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(Some(0), |length| length.parse().ok())?];
    stream.read_exact(&mut body).ok()?;
    Some(Request { method: method.into(), url: base.join(target).ok()?, headers, body: String::from_utf8(body).ok()? })
}
