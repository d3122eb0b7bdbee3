//! `webhook` and `audit`, against stand-ins on loopback.

mod admission;
mod audit;
#[cfg(all(feature = "aws", feature = "azure", feature = "gcp"))]
mod credentials;
pub mod harness;
mod hub;
mod kubeconfig;
#[cfg(feature = "openstack")]
mod live_facts;
mod running;
mod server;
