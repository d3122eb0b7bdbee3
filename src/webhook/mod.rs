//! The validating admission webhook: its socket, its certificate and its end.

mod cache;
mod decide;
mod metrics;
mod review;
mod routes;

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;
use std::{fs, io};

use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
pub use cache::Source;
use routes::App;
use tracing::{Level, info, warn};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::check::Context;
use crate::error::{Error, Result};
use crate::finding::Catalogue;
use crate::settings::Settings;

const RELOAD_EVERY: Duration = Duration::from_secs(1);
/// The longest that an API server waits for a review.
const FINISH_WITHIN: Duration = Duration::from_secs(30);

pub struct Server {
    pub listen: String,
    pub identity: Identity,
    pub source: Source,
    pub cache_for: Duration,
    pub drain_for: Duration,
    pub context: Context,
    pub settings: Settings,
    pub catalogue: &'static Catalogue,
}

pub struct Identity {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Server {
    /// Serves until a signal asks it to stop.
    pub fn run(self) -> Result<()> {
        // Only our own events: an SDK's may quote credentials.
        let log =
            tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false).with_writer(io::stderr);
        let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
        _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(log).with(own));
        let runtime = tokio::runtime::Runtime::new();
        let runtime = runtime.map_err(|cause| Error::Refused(format!("cannot start the server: {cause}")))?;
        let served = runtime.block_on(self.serve());
        runtime.shutdown_background();
        served
    }

    async fn serve(self) -> Result<()> {
        let Self { listen, identity, source, cache_for, drain_for, context, settings, catalogue } = self;
        let pem = identity.read()?;
        let tls = identity.load(&pem).await?;
        let metrics = metrics::Metrics::new();
        let decider = decide::Decider::new(
            cache::Cache::new(source, cache_for, metrics.rounds.clone()),
            context,
            settings,
            catalogue,
        );
        let app = Arc::new(App { decider, metrics, stopping: false.into() });

        let failed = |cause: io::Error| Error::Refused(format!("cannot listen on {listen}: {cause}"));
        // Go programs write "all addresses" as `:8443`.
        let address = if listen.starts_with(':') { format!("0.0.0.0{listen}") } else { listen.clone() };
        let listener = TcpListener::bind(address).map_err(failed)?;
        listener.set_nonblocking(true).map_err(failed)?;
        let (handle, stop) = (axum_server::Handle::new(), stop_signal().map_err(failed)?);
        info!(address = %listener.local_addr().map_err(failed)?, version = env!("CARGO_PKG_VERSION"), "listening");

        tokio::spawn(identity.watch(pem, tls.clone(), app.clone()));
        let (ending, closing) = (app.clone(), handle.clone());
        tokio::spawn(async move {
            stop.await;
            ending.stopping.store(true, Ordering::Relaxed);
            info!("stopping");
            tokio::time::sleep(drain_for).await;
            closing.graceful_shutdown(Some(FINISH_WITHIN));
        });
        let acceptor = RustlsAcceptor::new(tls).acceptor(NoDelayAcceptor::new());
        let server = axum_server::from_tcp(listener).map_err(failed)?.acceptor(acceptor).handle(handle);
        server.serve(routes::router(app).into_make_service()).await.map_err(failed)
    }
}

type Pem = (Vec<u8>, Vec<u8>);

impl Identity {
    fn read(&self) -> Result<Pem> {
        let read = |path: &PathBuf| fs::read(path).map_err(Error::io("read", path));
        Ok((read(&self.certificate)?, read(&self.key)?))
    }

    async fn load(&self, (certificate, key): &Pem) -> Result<RustlsConfig> {
        // The parser's own words may quote the key.
        RustlsConfig::from_pem(certificate.clone(), key.clone()).await.map_err(|_| {
            let (certificate, key) = (self.certificate.display(), self.key.display());
            Error::Refused(format!("{certificate} and {key} are not a PEM certificate and its unencrypted key"))
        })
    }

    /// Compares contents, since the kubelet renews a Secret by swapping a link.
    async fn watch(self, mut seen: Pem, tls: RustlsConfig, app: Arc<App>) {
        loop {
            tokio::time::sleep(RELOAD_EVERY).await;
            let Some(pem) = self.read().ok().filter(|pem| *pem != seen) else { continue };
            match self.load(&pem).await {
                Ok(renewed) => {
                    tls.reload_from_config(renewed.get_inner());
                    info!("certificate reloaded");
                }
                Err(error) => {
                    app.metrics.reload_failures.inc();
                    warn!(%error, "certificate kept");
                }
            }
            seen = pem;
        }
    }
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
