//! The server's certificate, and its renewal.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use axum_server::tls_rustls::RustlsConfig;
use prometheus_client::metrics::counter::Counter;
use tracing::{info, warn};

use crate::error::{Error, Result};

const RELOAD_EVERY: Duration = Duration::from_secs(1);

pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// The contents of the files.
#[derive(PartialEq)]
pub(super) struct Pem {
    certificate: Vec<u8>,
    key: Vec<u8>,
}

impl TlsFiles {
    pub(super) fn read(&self) -> Result<Pem> {
        let read = |path: &PathBuf| fs::read(path).map_err(Error::io("read", path));
        Ok(Pem { certificate: read(&self.certificate)?, key: read(&self.key)? })
    }

    pub(super) async fn load(&self, pem: &Pem) -> Result<RustlsConfig> {
        // The parser's own words may quote the key.
        let loaded = RustlsConfig::from_pem(pem.certificate.clone(), pem.key.clone()).await.map_err(|_| {
            Error::Refused(format!(
                "{} and {} are not a PEM certificate and its unencrypted key",
                self.certificate.display(),
                self.key.display()
            ))
        })?;
        let mut config = (*loaded.get_inner()).clone();
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(RustlsConfig::from_config(config.into()))
    }

    /// Compares contents, since the kubelet renews a Secret by swapping a link.
    pub(super) async fn reload_on_change(self, mut seen: Pem, tls: RustlsConfig, failures: Counter) {
        loop {
            tokio::time::sleep(RELOAD_EVERY).await;
            let Ok(pem) = self.read() else { continue };
            if pem == seen {
                continue;
            }
            match self.load(&pem).await {
                Ok(renewed) => {
                    tls.reload_from_config(renewed.get_inner());
                    info!("certificate reloaded");
                }
                Err(error) => {
                    failures.inc();
                    warn!(%error, "certificate kept");
                }
            }
            seen = pem;
        }
    }
}
