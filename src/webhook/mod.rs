//! The validating admission webhook: starting, listening and stopping.

mod assessment;
mod body;
mod cache;
mod catalogues;
mod connections;
mod decide;
mod heavy;
mod metrics;
mod own_cluster;
mod review;
mod routes;
mod tls;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum_server::Handle;
use axum_server::tls_rustls::RustlsAcceptor;
use body::Bodies;
use cache::Cache;
pub use cache::Source;
use connections::Connections;
use decide::Decider;
use metrics::Metrics;
use own_cluster::OwnCluster;
use routes::App;
pub use tls::TlsFiles;
use tracing::{Level, info};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::check::Context;
use crate::error::{Error, Result};
use crate::finding::Catalogue;
use crate::settings::Settings;

const READ_BUFFER_BYTES: usize = 64 << 10;

pub struct Server {
    pub listen: String,
    pub tls_files: TlsFiles,
    pub source: Source,
    pub cache_for: Duration,
    pub drain_for: Duration,
    pub context: Context,
    pub settings: Settings,
    pub catalogue: &'static Catalogue,
}

impl Server {
    /// Serves until a signal asks it to stop.
    pub fn run(self) -> Result<()> {
        start_logging();
        let runtime = tokio::runtime::Runtime::new()
            .map_err(|cause| Error::Refused(format!("cannot start the server: {cause}")))?;
        let served = runtime.block_on(self.serve());
        runtime.shutdown_background();
        served
    }

    async fn serve(self) -> Result<()> {
        let Self { listen, tls_files, source, cache_for, drain_for, context, settings, catalogue } = self;
        let pem = tls_files.read()?;
        let tls = tls_files.load(&pem).await?;
        let metrics = Metrics::new();
        let cache = Cache::new(source, cache_for, metrics.rounds.clone());
        let cluster = Arc::new(OwnCluster::default());
        cluster.read().await;
        tokio::spawn(cluster.clone().keep_reading());
        let decider = Decider::new(cache, cluster, context, settings, catalogue);
        let app = Arc::new(App { bodies: Bodies::new(), decider, metrics, stopping: false.into() });

        let cannot_listen = |cause: io::Error| Error::Refused(format!("cannot listen on {listen}: {cause}"));
        let listener = bind(&listen).map_err(cannot_listen)?;
        let stop = stop_signal().map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        info!(%address, version = env!("CARGO_PKG_VERSION"), "listening");

        let handle = Handle::new();
        tokio::spawn(tls_files.reload_on_change(pem, tls.clone(), app.metrics.reload_failures.clone()));
        tokio::spawn(shut_down_after(stop, drain_for, app.clone(), handle.clone()));
        let acceptor = RustlsAcceptor::new(tls).acceptor(Connections::default());
        let server = axum_server::from_tcp(listener).map_err(cannot_listen)?.acceptor(acceptor).handle(handle);
        // With HTTP/2, one connection could hold any number of bodies.
        let mut server = server.http1_only();
        server.http_builder().http1().max_buf_size(READ_BUFFER_BYTES);
        server.serve(routes::router(app).into_make_service()).await.map_err(cannot_listen)
    }
}

fn start_logging() {
    let json = tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false).with_writer(io::stderr);
    // An SDK's events may quote credentials.
    let only_our_events = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(json).with(only_our_events));
}

fn bind(listen: &str) -> io::Result<TcpListener> {
    // Go programs write "all addresses" as `:8443`.
    let address = if listen.starts_with(':') { format!("0.0.0.0{listen}") } else { listen.to_owned() };
    let listener = TcpListener::bind(address)?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

/// Reports itself unready, serves on while the Service drops the pod, and then finishes the reviews in hand.
async fn shut_down_after(
    stop: impl Future<Output = ()>,
    drain_for: Duration,
    app: Arc<App>,
    server: Handle<SocketAddr>,
) {
    stop.await;
    app.stopping.store(true, Ordering::Relaxed);
    info!("stopping");
    tokio::time::sleep(drain_for).await;
    server.graceful_shutdown(Some(routes::MAX_TIMEOUT));
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
