//! `shiftvet webhook`

use std::path::PathBuf;

use super::shared::Shared;
use crate::check::Status;
use crate::error::Result;

/// Refuse bad machine objects at `oc apply`, as a validating admission webhook
#[derive(clap::Args)]
#[command(after_help = "Reviews go to /validate. It also serves /healthz, /readyz and /metrics.\n\n\
    Example:\n  shiftvet webhook --listen 0.0.0.0:8443 --tls-cert tls.crt --tls-key tls.key")]
pub struct Webhook {
    /// The address and port to serve on
    #[arg(long, default_value = "0.0.0.0:8443", value_name = "ADDR")]
    listen: String,
    /// The server's PEM certificate chain; reloaded when it changes
    #[arg(long, value_name = "FILE")]
    tls_cert: PathBuf,
    /// The certificate's PEM key
    #[arg(long, value_name = "FILE")]
    tls_key: PathBuf,
    /// Ask only this region, on a cloud that has public ones; may repeat [default: any region of the provider's public cloud]
    #[arg(long, value_name = "NAME")]
    region: Vec<String>,
    /// How long an answer from the cloud may admit objects; a refusal always asks again
    #[arg(long, default_value_t = 60, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(..=900))]
    cache_seconds: u64,
    /// How long to go on serving after SIGTERM, while the Service drops this pod
    #[arg(long, default_value_t = 0, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(..=300))]
    drain_seconds: u64,
}

impl Webhook {
    #[cfg(feature = "cluster")]
    pub fn run(self, shared: &Shared) -> Result<Status> {
        use std::time::Duration;

        use crate::clouds::Facts;
        use crate::webhook::{Server, Source, TlsFiles};

        let source = if shared.facts.is_empty() {
            Source::Cloud { access: shared.access(), regions: self.region }
        } else {
            Source::Recording(Box::new(Facts::load(&shared.facts)?))
        };
        let settings = shared.settings()?;
        let server = Server {
            listen: self.listen,
            tls_files: TlsFiles { certificate: self.tls_cert, key: self.tls_key },
            source,
            cache_for: Duration::from_secs(self.cache_seconds),
            drain_for: Duration::from_secs(self.drain_seconds),
            context: shared.context(&settings),
            settings,
            catalogue: &super::catalogue::CATALOGUE,
        };
        server.run()?;
        Ok(Status::Passed)
    }

    #[cfg(not(feature = "cluster"))]
    pub fn run(self, _: &Shared) -> Result<Status> {
        Err(crate::input::cluster::omitted())
    }
}
